"""Parsing and checking of a record's labels: spans with offsets, token tags, or a single term."""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any

from absa.data.formats.invalid_records import MissingLabelsError
from absa.data.formats.parsing.field_lookup import (
    LABEL_FIELDS,
    TERM_FIELDS,
    TOKEN_FIELDS,
    RawRecord,
    find_key,
    get_field,
    pop_field,
    to_snake_case,
)
from absa.data.formats.parsing.label_filter import LabelFilter
from absa.data.formats.parsing.offset_units import RawSpan, resolve_offsets
from absa.data.formats.parsing.serialization import TERMS_COLUMN, join_terms, parse_json
from absa.data.formats.parsing.token_tags import TAG_PATTERN, decode_tags, locate_token_spans
from absa.data.sentence import Sentence, Span, validate_spans
from absa.utils.errors import AbsaError

# Such as "aspect_2", "term.1" or "term_(3)".
_NUMBERED_TERM_FIELD = re.compile(rf"({'|'.join(TERM_FIELDS)})[_.(]*\d+\)?")
_JSON_SPAN_LIST = re.compile(r'\s*\[\s*(\{\s*"|\[\s*\d|\]\s*$)')
_EXAMPLE_SPAN = '{"term": "soup", "start": 4, "end": 8}'


def pop_aspects(
    record: RawRecord,
    text: str,
    tokens: list[str] | None,
    label_filter: LabelFilter,
    offset_unit: str | None = None,
) -> tuple[Span, ...]:
    """Remove the label fields from `record`, and return the aspects that they mark in `text`.

    Args:
        record: The fields of the record, without its text.
        text: The text of the record.
        tokens: The tokens of `text`, if the file gave the text as a list of tokens.
        label_filter: The filter that decides which spans are aspects.
        offset_unit: The unit of the offsets. None infers it.

    Raises:
        MissingLabelsError: `record` has no label field.
        AbsaError: The labels are malformed, or don't match `text`.
    """
    field_name, items = _pop_label_list(record)
    is_native = field_name == "aspects"
    if items is None or (not items and not is_native and find_key(record, *TERM_FIELDS)):
        return _pop_single_term(record, text, label_filter)
    if is_native and not label_filter.selected_labels:
        label_filter = LabelFilter()  # All native spans are aspects, whatever their labels.
    if not items or not all(isinstance(item, str | int) for item in items):
        return _parse_spans(items, text, label_filter, offset_unit)
    tokens = tokens or pop_field(record, *TOKEN_FIELDS) or text.split()
    if not isinstance(tokens, list) or len(tokens) != len(items):
        raise AbsaError(
            f"the labels {json.dumps(items)[:60]} must be one tag for each token, or each "
            f"must look like {_EXAMPLE_SPAN}."
        )
    return locate_token_spans(text, list(map(str, tokens)), decode_tags(items, label_filter))


def is_json_span_list(cell: object) -> bool:
    """Return whether `cell` is a string that starts like a JSON list of spans, or is "[]"."""
    return isinstance(cell, str) and bool(_JSON_SPAN_LIST.match(cell))


def get_span_labels(span: RawRecord) -> list[Any]:
    """Return the labels of `span`. Label Studio names their field after the result type."""
    labels = []
    for key, value in span.items():
        name = to_snake_case(key)
        if name in ("label", "taxonomy") or name.endswith("labels"):
            labels += value if isinstance(value, list) else [value]
    return ["/".join(map(str, label)) if isinstance(label, list) else label for label in labels]


def check_no_conflicting_spans(sentence: Sentence) -> None:
    """Raise an `AbsaError` if another field of `sentence` has spans that differ from its aspects.

    Predictions that were corrected in an annotation tool are exported with both sets of spans.
    """
    field_name, items = _pop_label_list(dict(sentence.other_fields))
    if not items:
        return
    try:
        other_spans = pop_aspects({field_name: items}, sentence.text, None, LabelFilter())
    except AbsaError:
        return  # The list holds something other than spans.
    other_offsets = {(span.start, span.end) for span in other_spans}
    if other_offsets and other_offsets != {(span.start, span.end) for span in sentence.aspects}:
        raise AbsaError(
            f'the record {sentence.id} has a second set of spans, in "{field_name}". Remove the '
            'field that does not hold the labels: "aspects", if those are predictions.'
        )


def check_terms_column(sentences: Sequence[Sentence]) -> None:
    """Raise an `AbsaError` if `sentences` are predictions whose "terms" column has been edited.

    In a CSV file of predictions, users tend to correct that column, but only "aspects" is read.
    """
    if all(span.confidence is None for sentence in sentences for span in sentence.aspects):
        return
    for sentence in sentences:
        expected = join_terms(span.term for span in sentence.aspects)
        actual = sentence.other_fields.get(TERMS_COLUMN)
        if isinstance(actual, str) and actual != expected:
            raise AbsaError(
                f'the record {sentence.id} has "{actual[:60]}" in "{TERMS_COLUMN}", but its spans '
                f'are "{expected[:60]}". To correct terms in a table, use one row per term with a '
                f'column "term", and remove "aspects". Otherwise remove "{TERMS_COLUMN}".'
            )


def check_single_term_column(column_names: Iterable[str]) -> None:
    """Raise an `AbsaError` for a second term column, whose terms would be learnt as non-terms."""
    for name in column_names:
        if _NUMBERED_TERM_FIELD.fullmatch(to_snake_case(name)):
            raise AbsaError(f'"{name}" is a second column of terms. Use one row per term.')


def _pop_label_list(record: RawRecord) -> tuple[str, list[Any] | None]:
    """Remove the list of spans or tags from `record`, and return its field name and its items.

    "aspects" takes precedence. Otherwise the first non-empty list is used, because doccano also
    writes an empty one. The items are None if `record` has no such list.
    """
    field_name, items = "", None
    for name in LABEL_FIELDS:
        is_native = name == "aspects"
        value = get_field(record, name)
        if isinstance(value, str) and (is_native or is_json_span_list(value)):  # A table cell.
            value = parse_json(value or "[]", f'"{name}" must be a list in JSON.')
        if isinstance(value, list) and (is_native or not _is_keyword_list(value)):
            pop_field(record, name)
            field_name, items = name, value
            if items or is_native:
                break
    return field_name, items


def _is_keyword_list(items: list[Any]) -> bool:
    return bool(items) and all(
        isinstance(item, str) and not TAG_PATTERN.fullmatch(item) for item in items
    )


def _parse_spans(
    items: list[Any], text: str, label_filter: LabelFilter, offset_unit: str | None
) -> tuple[Span, ...]:
    """Parse spans that are objects, or lists of the form [start, end, label]."""
    raw_spans = []
    aspect_mask = []
    for item in items:
        fields = dict(item) if isinstance(item, dict) else {}
        if isinstance(item, list):
            fields = dict(zip(("start", "end", "label"), item, strict=False))
        if get_field(fields, "term") is not None:
            offset_unit = "code-points"  # Only the native format has "term".
        html_offsets = fields.get("globalOffsets")
        start, end = _pop_offsets(dict(html_offsets) if isinstance(html_offsets, dict) else fields)
        term = get_field(fields, "term", "text")
        confidence = get_field(fields, "confidence")
        has_valid_types = isinstance(term, str | None) and isinstance(
            confidence, float | int | None
        )
        if start is None or end is None or not has_valid_types:
            raise AbsaError(
                f"an aspect must look like {_EXAMPLE_SPAN}, but found {json.dumps(item)[:80]}."
            )
        raw_spans.append(RawSpan(term, start, end, confidence, in_html=bool(html_offsets)))
        aspect_mask.append(label_filter.is_aspect(*get_span_labels(fields)))
    spans = resolve_offsets(text, raw_spans, offset_unit)
    return validate_spans(text, compress(spans, aspect_mask))


def _pop_single_term(record: RawRecord, text: str, label_filter: LabelFilter) -> tuple[Span, ...]:
    """Remove the term of a row in a table with one row per term, and return its span, if any."""
    term_key = find_key(record, *TERM_FIELDS)
    if term_key is None:
        raise MissingLabelsError(
            'the record has no labels. Expected a list "aspects", or a column "term". '
            "Write [] for a text without terms."
        )
    value = record.pop(term_key)
    start, end = _pop_offsets(record)
    term = "" if value in (None, "NULL") else str(value).strip()
    if not term:
        return ()
    if start is None or end is None:
        start, end = _find_unique_occurrence(term, text)
    spans = validate_spans(text, [Span(term, start, end)])
    label = get_field(record, "label")
    # A label such as "1" or "-1" is a polarity, not a span type.
    if isinstance(label, str) and label[:1].isalpha() and not label_filter.is_aspect(label):
        return ()
    return spans


def _find_unique_occurrence(term: str, text: str) -> tuple[int, int]:
    pattern = r"\s+".join(map(re.escape, term.split()))
    matches = list(re.finditer(rf"(?i)(?<!\w){pattern}(?!\w)", text))
    if len(matches) != 1:
        raise AbsaError(
            f'the term "{term}" is in the text {len(matches)} times. Use one row per term, spelt '
            'as in the text, or give its offsets in the columns "start" and "end".'
        )
    return matches[0].span()


def _pop_offsets(fields: RawRecord) -> tuple[int | None, int | None]:
    start = pop_field(fields, "start", "start_offset", "from")
    end = pop_field(fields, "end", "end_offset", "to")
    return _parse_offset(start), _parse_offset(end)


def _parse_offset(value: object) -> int | None:
    """Return `value` as a non-negative integer, or None. Tables also store 4 as 4.0 or "4"."""
    if type(value) is int and value >= 0:
        return value
    digits = str(value).strip().removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 20 else None
