"""JSON Lines, the native format: one object per line."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from absa.data.formats.invalid_records import ReadResults
from absa.data.formats.options import ReadOptions
from absa.data.formats.parsing.field_lookup import RawRecord
from absa.data.formats.parsing.label_filter import LabelFilter
from absa.data.formats.parsing.record_parser import parse_records
from absa.data.formats.parsing.serialization import (
    deserialize_sentence,
    parse_json,
    serialize_sentence,
)
from absa.data.formats.source import Source, check_decoded, skip_blank_lines
from absa.data.sentence import Sentence
from absa.utils.errors import AbsaError

OBJECT_START = re.compile(r"""\s*\{\s*(["'}]|$)""")

_LINE_HINT = 'Each line needs one complete object, such as {"text": "The soup was hot."}.'


def detect(source: Source, read_options: ReadOptions) -> bool:
    """Return whether the first line, or at least half of the first lines, start an object."""
    matches = [bool(OBJECT_START.match(line)) for line in source.head]
    return bool(matches) and (matches[0] or sum(matches) >= len(matches) / 2)


def read(source: Source, read_options: ReadOptions, label_filter: LabelFilter) -> ReadResults:
    """Yield one record per non-blank line."""
    records = (
        (source.format_location(line_number), _parse_line(line))
        for line_number, line in skip_blank_lines(source.read_raw_lines())
    )
    return parse_records(source.name, records, read_options, label_filter)


def read_native(path: Path) -> Iterator[Sentence]:
    """Yield the sentences of an internal file that `write` produced, without any detection.

    Raises:
        AbsaError: A line of the file at `path` is corrupt.
    """
    with path.open("rb") as file:
        for line_number, line in enumerate(file, start=1):
            try:
                yield deserialize_sentence(json.loads(line))
            except ValueError, LookupError, TypeError:
                raise AbsaError(f"{path}, line {line_number}: the file is damaged.") from None


def write(sentences: Iterable[Sentence], file: TextIO) -> None:
    """Write one line per sentence."""
    for sentence in sentences:
        file.write(json.dumps(serialize_sentence(sentence)) + "\n")


def _parse_line(line: str) -> RawRecord | AbsaError:
    try:
        check_decoded(line)
        value = parse_json(line, _LINE_HINT)
    except AbsaError as error:
        return error
    return value if isinstance(value, dict) else AbsaError(f"not a JSON object. {_LINE_HINT}")
