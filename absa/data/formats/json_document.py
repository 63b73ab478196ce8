"""A JSON document: a list of records, an object keyed by number, or a wrapper around either."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from absa.data.formats.invalid_records import ReadResults
from absa.data.formats.jsonl import OBJECT_START
from absa.data.formats.options import ReadOptions
from absa.data.formats.parsing.field_lookup import (
    LocatedRecord,
    RawRecord,
    is_text_field_name,
    to_alphanumeric,
)
from absa.data.formats.parsing.label_filter import LabelFilter
from absa.data.formats.parsing.record_parser import parse_records
from absa.data.formats.parsing.serialization import parse_json, serialize_sentence
from absa.data.formats.parsing.text_field import has_text_field, is_prose, is_token_list
from absa.data.formats.source import Source
from absa.data.sentence import Sentence
from absa.utils.errors import AbsaError, prefix_errors

# The start of a list of objects, lists or strings. A review such as "[Verified] Fine" fails it.
_LIST_START = re.compile(r'\s*\[\s*(\{\s*("|$)|\[\s*("|\d+\s*,)|"([^"\\]|\\.)*+"\s*[,\]]|\]\s*$|$)')
_WRAPPER_FIELDS = ("reviews", "data", "records", "results", "rows")


def detect(source: Source, read_options: ReadOptions) -> bool:
    """Return whether `source` is JSON, but not JSON Lines."""
    head = source.head
    if not head:
        return False
    if not OBJECT_START.match(head[0]):
        return bool(_LIST_START.match(head[0]))
    for line in head[:2]:
        try:
            value = parse_json(line)
        except AbsaError:
            continue
        # A line that is valid JSON is a document only if it is the only line and wraps records.
        with prefix_errors(source.name):
            return len(head) == 1 and _extract_records(value) != [value]
    return len(head) > 1 and not head[1].startswith("{")


def read(source: Source, read_options: ReadOptions, label_filter: LabelFilter) -> ReadResults:
    """Parse the document in memory, and yield its records."""
    return parse_records(source.name, _parse_document(source), read_options, label_filter)


def write(sentences: Iterable[Sentence], file: TextIO) -> None:
    """Write a JSON list with one record per line."""
    file.write("[")
    separator = "\n"
    for sentence in sentences:
        file.write(separator + json.dumps(serialize_sentence(sentence)))
        separator = ",\n"
    file.write("\n]\n")


def _parse_document(source: Source) -> Iterator[LocatedRecord]:
    text = source.read_text()
    with prefix_errors(source.name):
        items = _extract_records(parse_json(text))
    for record_number, item in enumerate(items, start=1):
        location = f"{source.name}, record {record_number}"
        if isinstance(item, dict):
            yield location, item
        elif isinstance(item, str):
            yield location, {"text": item}
        else:
            yield location, AbsaError('expected an object, such as {"text": "The soup was hot."}.')


def _extract_records(document: Any) -> list[Any]:
    """Return the records in `document`, or `[document]` if it is a single record."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return [document]
    if records := _convert_columns_to_rows(document) or _as_list(document):
        return records
    if any(
        to_alphanumeric(name) in ("text", "review") and isinstance(value, str)
        for name, value in document.items()
    ):
        return [document]
    lists = {name: items for name, value in document.items() if (items := _as_list(value))}
    # Next to a wrapper, a field such as "comment" describes the file. Otherwise it is a review.
    wrapper_names = [name for name in lists if to_alphanumeric(name) in _WRAPPER_FIELDS]
    if has_text_field(document) and not wrapper_names:
        return [document]
    candidates = (
        [name for name, items in lists.items() if _contains_reviews(name, items)]
        or wrapper_names
        or [name for name, items in lists.items() if has_text_field(items[0])]
    )
    if len(candidates) > 1:
        raise AbsaError(
            f"there are several lists of texts: {', '.join(candidates)}. Save them as one list."
        )
    return lists[candidates[0]] if candidates else [document]


def _as_list(value: object) -> list[Any]:
    """Return a list unchanged, the records of an object keyed by number, or else []."""
    if isinstance(value, dict) and all(
        key.isdecimal() and isinstance(record, dict) for key, record in value.items()
    ):
        return [{"id": key} | record for key, record in value.items()]
    return value if isinstance(value, list) else []


def _convert_columns_to_rows(document: RawRecord) -> list[RawRecord]:
    """Return the rows of a table that is stored by column, as pandas does by default, or []."""
    columns = {}
    for name, cells in document.items():
        if isinstance(cells, dict) and all(map(str.isdecimal, cells)):
            columns[name] = list(cells.values())
        elif isinstance(cells, list):
            columns[name] = cells
        else:
            return []
    has_text_column = any(_is_text_column(name, cells) for name, cells in columns.items())
    if not has_text_column or len(set(map(len, columns.values()))) > 1:
        return []
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _contains_reviews(name: str, items: list[Any]) -> bool:
    return _is_text_column(name, items) or any(
        is_prose([value]) or is_token_list(key, value)
        for item in items
        if isinstance(item, dict)
        for key, value in item.items()
    )


def _is_text_column(name: str, cells: list[Any]) -> bool:
    return is_text_field_name(name) and any(isinstance(cell, str) and " " in cell for cell in cells)
