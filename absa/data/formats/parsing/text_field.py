"""Detection of the field that holds the review text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from statistics import fmean
from typing import Any

from absa.data.formats.parsing.field_lookup import (
    TERM_FIELDS,
    TOKEN_FIELDS,
    RawRecord,
    UncomputedCell,
    is_text_field_name,
    to_alphanumeric,
    to_snake_case,
)
from absa.data.formats.parsing.serialization import TERMS_COLUMN
from absa.data.formats.parsing.span_parser import is_json_span_list
from absa.utils import progress
from absa.utils.errors import AbsaError

# The native format and Yelp use the first name, and Amazon uses the second.
STANDARD_TEXT_FIELDS = ("text", "reviewtext")

# The mean word count from which a column probably holds reviews.
_MIN_PROSE_WORDS = 3
# The mean word count from which a column could hold reviews.
_MIN_PHRASE_WORDS = 1.5
_MIN_FILLED_RATIO = 0.1
# The endings of column names that label a review, as in "review_title" or "productName".
_METADATA_SUFFIXES = ("title", "headline", "name")

# Maps each field name to its values in the sampled records.
type _Columns = Mapping[str, Sequence[Any]]


def find_text_field(sample: Sequence[RawRecord], column: str | None) -> str:
    """Return the name of the text field.

    Args:
        sample: The first records of the file.
        column: The value of --column: a name, a 1-based number, or None to detect the field.

    Raises:
        AbsaError: `column` doesn't exist, or it is None and there isn't exactly one candidate.
    """
    columns: dict[str, list[Any]] = {}
    for record in sample:
        for name, value in record.items():
            columns.setdefault(name, []).append(value)
    if column is None:
        return _detect_text_column(columns, len(sample))
    return _resolve_column(list(columns), column)


def has_text_field(record: object) -> bool:
    """Return whether `record` is an object with a string in a field that is named like a text."""
    return isinstance(record, dict) and any(
        is_text_field_name(name) and isinstance(value, str) for name, value in record.items()
    )


def is_token_list(name: str, value: object) -> bool:
    """Return whether the field `name` with this `value` is a sentence as a list of tokens."""
    return to_snake_case(name) in TOKEN_FIELDS and isinstance(value, list)


def is_prose(values: Sequence[Any]) -> bool:
    """Return whether the strings in `values` are long enough, on average, to be reviews."""
    return _compute_mean_word_count(values) >= _MIN_PROSE_WORDS


def format_field_names(names: Iterable[str]) -> str:
    """Return `names` as a quoted list of bounded length, for a message."""
    return ", ".join(f'"{name[:60]}"' for name in islice(names, 50))


def _resolve_column(names: Sequence[str], column: str) -> str:
    if column in names:
        return column
    for name in names:
        if to_alphanumeric(name) == to_alphanumeric(column):
            return name
    if column.isdecimal() and 0 < int(column) <= len(names):
        return names[int(column) - 1]
    raise AbsaError(f'there is no column "{column}". The columns are: {format_field_names(names)}.')


def _detect_text_column(columns: _Columns, record_count: int) -> str:
    if "text" in columns and "aspects" in columns:
        return "text"
    candidates = [name for name, values in columns.items() if _is_candidate(name, values)]
    for standard_name in STANDARD_TEXT_FIELDS:
        for name, values in columns.items():
            if name.strip().lower() != standard_name:
                continue
            if candidates in ([], [name]) or not _is_sparse_or_categorical(values):
                return name
    for name, values in columns.items():
        if is_token_list(name, values[0]):
            return name
    if any(is_text_field_name(name) and is_prose(columns[name]) for name in candidates):
        candidates = [name for name in candidates if not _is_metadata_name(name)]
    if not any(map(is_text_field_name, candidates)):
        _check_no_nested_texts(columns, record_count)
        if any(is_prose(columns[name]) for name in candidates):
            candidates += [name for name, values in columns.items() if _has_phrases(name, values)]
    if len({name.lower() for name in candidates}) != 1:
        raise AbsaError(
            "it is unclear which column holds the text. Name it with --column. "
            f"The candidates are: {format_field_names(dict.fromkeys(candidates or columns))}."
        )
    text_field = candidates[0]
    if not is_text_field_name(text_field):
        progress.report_note(
            "column", f"The text is read from the column {format_field_names([text_field])}."
        )
    return text_field


def _is_candidate(name: str, values: Sequence[Any]) -> bool:
    """Return whether a column may hold the reviews, judging by its name or its content."""
    filled_values = [value for value in values if value not in (None, "")]
    if is_text_field_name(name):  # A column named "review" may also hold a numeric rating.
        return not filled_values or any(
            isinstance(value, str) and any(map(str.isalpha, value)) for value in filled_values
        )
    if any(isinstance(value, UncomputedCell) for value in filled_values):
        return True
    name_has_text_word = any(map(is_text_field_name, re.findall("[a-z]+", name.lower())))
    return _has_phrases(name, values) and (name_has_text_word or is_prose(values))


def _is_metadata_name(name: str) -> bool:
    return to_alphanumeric(name).endswith(_METADATA_SUFFIXES)


def _has_phrases(name: str, values: Sequence[Any]) -> bool:
    if to_snake_case(name) in (*TERM_FIELDS, TERMS_COLUMN) or any(map(is_json_span_list, values)):
        return False
    return _compute_mean_word_count(values) >= _MIN_PHRASE_WORDS


def _is_sparse_or_categorical(values: Sequence[Any]) -> bool:
    """Return whether a column is mostly empty, or holds single words such as "yes"."""
    is_categorical = _compute_mean_word_count(values) < _MIN_PHRASE_WORDS
    return is_categorical or fmean(map(bool, values)) < _MIN_FILLED_RATIO


def _check_no_nested_texts(columns: _Columns, record_count: int) -> None:
    """Reject nested reviews, because a title next to them would be read as the text."""
    parent_fields = [
        name
        for name, values in columns.items()
        if sum(_contains_text(name, value) for value in values) > record_count / 2
    ]
    if parent_fields:
        raise AbsaError(
            f"the texts seem to be nested inside {format_field_names(parent_fields)}. Save one "
            "flat record per review or, if the text is in another field, name it with --column."
        )


def _contains_text(name: str, value: object) -> bool:
    """Return whether this field, or one nested in it, has the name and the length of a text."""
    if isinstance(value, dict):
        return any(_contains_text(key, child) for key, child in value.items())
    if isinstance(value, list):
        return any(_contains_text(name, child) for child in value)
    return is_text_field_name(name) and _compute_mean_word_count([value]) >= _MIN_PHRASE_WORDS


def _compute_mean_word_count(values: Sequence[Any]) -> float:
    """Return the mean word count of the strings in `values`, ignoring words with digits."""
    texts = [value[:200] for value in values if isinstance(value, str) and value.strip()]
    word_counts = [sum(not re.search(r"\d", word) for word in text.split()) for text in texts]
    return fmean(word_counts) if word_counts else 0
