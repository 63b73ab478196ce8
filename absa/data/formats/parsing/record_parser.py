"""Conversion of raw records, from JSON or a table, to sentences."""

import json
from collections.abc import Iterable
from itertools import chain, islice

from absa.data.formats.invalid_records import MissingTextError, ReadResults, try_parse
from absa.data.formats.options import ReadOptions
from absa.data.formats.parsing.annotation_tools import flatten_exports
from absa.data.formats.parsing.duplicates import merge_duplicates
from absa.data.formats.parsing.field_lookup import (
    LABEL_FIELDS,
    TERM_FIELDS,
    UNNAMED_COLUMN,
    LocatedRecord,
    RawRecord,
    UncomputedCell,
    find_key,
    get_field,
    pop_field,
    to_snake_case,
)
from absa.data.formats.parsing.label_filter import LabelFilter
from absa.data.formats.parsing.span_parser import (
    check_single_term_column,
    is_json_span_list,
    pop_aspects,
)
from absa.data.formats.parsing.text_field import (
    STANDARD_TEXT_FIELDS,
    find_text_field,
    format_field_names,
)
from absa.data.sentence import Sentence, Span, check_text_length
from absa.utils.errors import AbsaError, prefix_errors

_SAMPLE_RECORDS = 100
_NATIVE_FIELDS = ("id", "text", "aspects", "review_id")


def parse_records(
    file_name: str,
    records: Iterable[LocatedRecord],
    read_options: ReadOptions,
    label_filter: LabelFilter,
) -> ReadResults:
    """Yield a sentence or an error for each of the `records` of the file `file_name`.

    The first records determine the text field, and whether the file has one row per term. If it
    has, the rows of each text are merged.

    Raises:
        AbsaError: The text field is missing or ambiguous, or there are several term columns.
    """
    flat_records = flatten_exports(file_name, records, read_options.labelled)
    head = list(islice(flat_records, _SAMPLE_RECORDS))
    sample = [record for _, record in head if isinstance(record, dict)]
    with prefix_errors(file_name):
        text_field = find_text_field(sample, read_options.column) if sample else "text"
    span_fields = _find_span_fields(sample) if read_options.labelled else set()

    def iter_sentences() -> ReadResults:
        for number, (location, record) in enumerate(chain(head, flat_records), start=1):
            if isinstance(record, AbsaError):
                yield AbsaError(f"{location}: {record}")
                continue
            # In a column of spans, an empty cell is an empty list.
            record |= {name: [] for name in span_fields if record.get(name) == ""}
            yield try_parse(
                location, parse_record, record, text_field, number, read_options, label_filter
            )

    if read_options.labelled and _has_row_per_term(sample):
        with prefix_errors(file_name):
            check_single_term_column(name for record in sample for name in record)
        return merge_duplicates(iter_sentences(), read_options.keep_repeats)
    return iter_sentences()


def parse_record(
    record: RawRecord,
    text_field: str,
    record_number: int,
    read_options: ReadOptions,
    label_filter: LabelFilter,
) -> Sentence:
    """Convert `record` to a sentence. Unrecognised fields become its `other_fields`.

    Args:
        record: The fields of the record. They are not modified.
        text_field: The name of the field with the text, or with a list of its tokens.
        record_number: The 1-based position of the record in its file, which is the default id.
        read_options: The options for reading the file.
        label_filter: The filter that decides which spans are aspects.

    Raises:
        AbsaError: The text is missing, or a field is invalid.
    """
    fallback_names = () if read_options.column else STANDARD_TEXT_FIELDS
    text_key = find_key(record, text_field, *fallback_names)
    if text_key is None:
        raise MissingTextError(
            f'the field "{text_field}" is missing. The fields are: {format_field_names(record)}.'
        )
    fields = dict(record)
    text_value = fields.pop(text_key)
    _check_cell_computed(text_value)
    if read_options.labelled:
        _check_cell_computed(get_field(fields, *TERM_FIELDS))

    tokens = None
    if isinstance(text_value, list) and all(isinstance(token, str) for token in text_value):
        tokens = text_value
        text = " ".join(tokens)
    elif _is_scalar(text_value):
        text = "" if text_value is None else str(text_value)
    else:
        raise AbsaError(f'"{text_field}" must be a string.')
    check_text_length(text)

    record_id = pop_field(fields, "id")
    review_id = pop_field(fields, "review_id")
    if not (_is_scalar(record_id) and _is_scalar(review_id)):
        raise AbsaError('"id" and "review_id" must each be a string or a number.')

    aspects: tuple[Span, ...] = ()
    if read_options.labelled:
        aspects = pop_aspects(fields, text, tokens, label_filter, read_options.offset_unit)
    else:
        _discard_existing_spans(fields)
    other_fields = {
        f"input_{name}" if name in _NATIVE_FIELDS else name: value
        for name, value in fields.items()
        if value is not None or not UNNAMED_COLUMN.fullmatch(name)
    }
    return Sentence(
        id=str(record_number) if record_id is None else record_id,
        text=text,
        aspects=aspects,
        review=None if review_id == "" else review_id,
        other_fields=other_fields,
    )


def _find_span_fields(sample: Iterable[RawRecord]) -> set[str]:
    return {
        name
        for record in sample
        for name, value in record.items()
        if to_snake_case(name) in LABEL_FIELDS and is_json_span_list(value)
    }


def _has_row_per_term(sample: Iterable[RawRecord]) -> bool:
    names = {to_snake_case(name) for record in sample for name in record}
    return "aspects" not in names and not names.isdisjoint(TERM_FIELDS)


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | int | float | None)


def _check_cell_computed(cell: object) -> None:
    if isinstance(cell, UncomputedCell):
        raise AbsaError(
            f'the cell "{cell[:60]}" is a formula without a result. Open and save the file in '
            "a spreadsheet program, or format the cell as text."
        )


def _discard_existing_spans(fields: RawRecord) -> None:
    """Remove "aspects" if it holds spans. Any other value is the user's data, and is kept."""
    value = get_field(fields, "aspects")
    if is_json_span_list(json.dumps(value) if isinstance(value, list) else value):
        pop_field(fields, "aspects")
