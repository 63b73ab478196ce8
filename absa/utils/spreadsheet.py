"""Writes CSV files whose cells a spreadsheet application won't evaluate as formulas."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from absa.utils.atomic import write_file_atomically

# Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
CSV_ENCODING = "utf-8-sig"

# Also matches text that looks escaped already, so that `unescape_formula` is an exact inverse.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def escape_formula(value: object) -> object:
    """Return `value`, with a leading apostrophe if a spreadsheet would read it as a formula."""
    is_formula = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else value


def unescape_formula(text: str) -> str:
    """Return `text` without the apostrophe that `escape_formula` added, if any."""
    return text[1:] if text.startswith("'") and escape_formula(text[1:]) == text else text


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write `header` and `rows` to `path` atomically, with formulas escaped."""
    with (
        write_file_atomically(path) as temporary_path,
        temporary_path.open("w", encoding=CSV_ENCODING, errors="replace", newline="") as file,
    ):
        csv.writer(file).writerows(map(escape_formula, row) for row in chain([header], rows))
