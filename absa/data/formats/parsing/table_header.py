"""Detection of a table's header row."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from statistics import multimode
from typing import Any

from absa.data.formats.parsing.field_lookup import is_text_field_name, to_alphanumeric
from absa.data.formats.parsing.token_tags import TAG_PATTERN
from absa.utils.errors import AbsaError

# The header must be among this many non-empty rows at the top of a table.
HEADER_SEARCH_ROWS = 30
SEPARATORS = ",;\t|"

type Cells = Sequence[Any]

_MAX_COLUMN_NAME_WORDS = 4
# Starts with a letter, ignoring punctuation, and doesn't end like a sentence. "#" also counts.
_COLUMN_NAME = re.compile(r"(?s)\W*[^\W\d].*[^.!]|[^\W\d]|#")
_COLUMN_HINT = "Give --column the name of the text column or, without a header, its number."


def find_header_index(rows: Sequence[Cells], column: str | None) -> int | None:
    """Return the index of the header in `rows`, or None if the table has no header.

    Rows above the header are a title only if they are narrower than the table.

    Args:
        rows: The first non-empty rows of the table.
        column: The value of --column.

    Raises:
        AbsaError: `column` is None, and the rows don't determine the header.
    """
    width = max(multimode(map(count_filled_cells, rows)), default=0)
    if not width:
        return None
    indices_with_name = [index for index, row in enumerate(rows) if has_text_name(row, column)]
    candidates = [index for index in indices_with_name if is_header_like(rows[index]) or width == 1]
    if column is not None and not column.isdecimal() and indices_with_name:
        return (candidates or indices_with_name)[0]
    first_index = next(index for index, row in enumerate(rows) if _is_full_width(row, width))
    later_candidates = [
        index for index in candidates if index > first_index and rows[index] != rows[first_index]
    ]
    if later_candidates and column is None:
        row_list = "; ".join(_format_row(rows[index]) for index in (first_index, *later_candidates))
        raise AbsaError(
            f"it is unclear which row is the header. {_COLUMN_HINT} The candidates are: {row_list}."
        )
    if first_index in indices_with_name or _has_name_above_numbers(rows[first_index:]):
        return first_index
    if column is None and (width > 1 or any(map(_is_column_name, rows[first_index]))):
        raise AbsaError(
            "it is unclear which column holds the text, and whether there is a header. "
            f"{_COLUMN_HINT} The candidates are: {_format_row(rows[first_index])}."
        )
    return None


def is_header_line(line: str, column: str | None) -> bool:
    """Return whether `line` is a delimited table's header, given the value of --column.

    Format detection uses this, because the cells below a header may contain any format's syntax.
    """
    cells = split_on_any_separator(line)
    is_token_and_tag = TAG_PATTERN.fullmatch(cells[-1])  # Such as "Body<tab>B-ASP".
    return has_text_name(cells, column) and is_header_like(cells) and not is_token_and_tag


def split_on_any_separator(line: str) -> list[str]:
    """Split `line` at each of `SEPARATORS`, ignoring quotes."""
    return re.split(f"[{SEPARATORS}]", line)


def is_filled(cell: object) -> bool:
    """Return whether `cell` is neither None nor blank."""
    return cell is not None and str(cell).strip() != ""


def count_filled_cells(cells: Cells) -> int:
    """Return the number of `cells` that are neither None nor blank."""
    return sum(map(is_filled, cells))


def has_text_name(cells: Cells, column: str | None) -> bool:
    """Return whether a cell names the text column: `column` if it is a name, or a common name."""
    names = (cell[:1000] for cell in cells if isinstance(cell, str))
    if column is None or column.isdecimal():
        return any(map(is_text_field_name, names))
    return to_alphanumeric(column) in map(to_alphanumeric, names)


def is_header_like(cells: Cells) -> bool:
    """Return whether several `cells` are non-empty, and all of those could be column names."""
    non_empty_cells = [cell for cell in cells if cell not in (None, "")]
    return len(non_empty_cells) > 1 and all(map(_is_column_name, non_empty_cells))


def _is_full_width(row: Cells, width: int) -> bool:
    if count_filled_cells(row) >= width:
        return True
    # The first column may have no name, like the index of a pandas table.
    return (
        len(row) >= width
        and count_filled_cells(row[1:]) == width - 1
        and all(map(_is_column_name, row[1:width]))
    )


def _is_column_name(cell: object) -> bool:
    """Return whether `cell` is a few words, or a survey question."""
    if not isinstance(cell, str):
        return False
    name = cell.strip()
    if name.endswith("?"):
        return True
    return len(name.split()) <= _MAX_COLUMN_NAME_WORDS and bool(_COLUMN_NAME.fullmatch(name))


def _has_name_above_numbers(rows: Sequence[Cells]) -> bool:
    """Return whether the first row is header-like, with a name above a column of numbers."""
    first_row = rows[0]
    if any(str(cell).endswith((".", "!")) and " " in str(cell) for cell in first_row):
        return False
    for name, *cells in zip_longest(*rows, fillvalue=""):
        values = list(filter(is_filled, cells))
        if values and all(map(_has_digit, values)) and not _has_digit(name):
            return count_filled_cells(first_row) > 1 and is_header_like(first_row)
    return False


def _has_digit(cell: object) -> bool:
    return bool(re.search(r"\d", str(cell)))


def _format_row(cells: Cells) -> str:
    return ", ".join(
        f'{number} ("{str(cell)[:40]}")' for number, cell in enumerate(cells[:50], start=1)
    )
