"""Conversion of Label Studio and Prodigy exports to one flat record per annotated text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from absa.data.formats.parsing.field_lookup import (
    LABEL_FIELDS,
    LocatedRecord,
    RawRecord,
    is_text_field_name,
    to_snake_case,
)
from absa.data.formats.parsing.serialization import parse_json
from absa.data.formats.parsing.span_parser import get_span_labels
from absa.data.formats.parsing.text_field import has_text_field
from absa.utils import progress
from absa.utils.errors import AbsaError

# Label Studio's JSON has one record per task, with at least one of these fields.
_TASK_FIELDS = {"annotations", "predictions", "project"}
# Label Studio's CSV and JSON-MIN have one record per annotation, with both of these fields.
_ANNOTATION_FIELDS = {"annotation_id", "annotator"}
_REGION_LIST_CELL = re.compile(r"""(?s)\[\s*\{.*["']start["']""")
_PRODIGY_DISCARDED_ANSWERS = ("reject", "ignore")


def flatten_exports(
    file_name: str, records: Iterable[LocatedRecord], labelled: bool
) -> Iterator[LocatedRecord]:
    """Yield `records` in flat form, then report how many annotations were skipped.

    Args:
        file_name: The name of the file, for the report.
        records: The records of the file. Those of other tools are yielded unchanged.
        labelled: Whether labels are read. If False, no text is skipped.
    """
    skip_counts: Counter[str] = Counter()
    for location, record in _select_one_row_per_task(records, skip_counts):
        if isinstance(record, AbsaError):
            yield location, record
            continue
        try:
            flat_record = _flatten_record(record, labelled, skip_counts)
        except AbsaError as error:
            yield location, error
            continue
        if flat_record is not None:
            yield location, flat_record
    if skip_counts.total():
        summary = ", ".join(f"{count} {reason}" for reason, count in skip_counts.items() if count)
        progress.report_note("left out", f"{file_name}: left out {summary}.")


def _select_one_row_per_task(
    records: Iterable[LocatedRecord], skip_counts: Counter[str]
) -> Iterator[LocatedRecord]:
    """Keep each task's ground truth row, or else its last row.

    A task's rows need not be adjacent in a sorted export, so all tasks are buffered.
    """
    rows_by_task: dict[str, LocatedRecord] = {}
    tasks_with_ground_truth = set()
    for location, record in records:
        if isinstance(record, AbsaError) or not _is_annotation_row(record):
            yield location, record
            continue
        texts = [value for name, value in record.items() if is_text_field_name(name)]
        task_key = location if record.get("id") is None else str([record["id"], texts])
        if task_key in rows_by_task:
            skip_counts["other annotations of a task"] += 1
        if task_key not in tasks_with_ground_truth:
            rows_by_task[task_key] = location, record
        if _is_ground_truth(record):
            tasks_with_ground_truth.add(task_key)
    yield from rows_by_task.values()


def _flatten_record(
    record: RawRecord, labelled: bool, skip_counts: Counter[str]
) -> RawRecord | None:
    """Return `record` in flat form, or None to skip it."""
    data = record.get("data")
    if isinstance(data, dict) and not has_text_field(record):
        if _TASK_FIELDS.isdisjoint(record):
            outer_fields = {
                f"input_{name}" if name in data else name: value
                for name, value in record.items()
                if name != "data"
            }
            return outer_fields | data
        fields = ({"id": record["id"]} if "id" in record else {}) | data
        return _attach_spans(fields, _get_task_spans(record), skip_counts) if labelled else fields
    if not labelled:
        return record
    if _is_annotation_row(record):
        return _attach_spans(record, _pop_row_spans(record), skip_counts)
    return _apply_prodigy_answers(record, skip_counts)


def _apply_prodigy_answers(record: RawRecord, skip_counts: Counter[str]) -> RawRecord | None:
    """Return `record` without its discarded spans, or None if the record itself is discarded."""
    if _is_discarded(record):
        skip_counts["rejected or ignored records"] += 1
        return None
    if record.get("answer") == "accept" and "_task_hash" in record and "aspects" not in record:
        record = {"spans": []} | record  # Prodigy omits the field if there are no spans.
    spans = record.get("spans")
    if not isinstance(spans, list):
        return record
    accepted_spans = [span for span in spans if not _is_discarded(span)]
    skip_counts["rejected or ignored spans"] += len(spans) - len(accepted_spans)
    return record | {"spans": accepted_spans}


def _attach_spans(
    record: RawRecord, spans: list[Any] | None, skip_counts: Counter[str]
) -> RawRecord | None:
    if spans is None:
        skip_counts["tasks with no annotation"] += 1
        return None
    # Fields that were imported with the task must not be read as its annotation.
    fields = {
        f"input_{name}" if to_snake_case(name) in LABEL_FIELDS else name: value
        for name, value in record.items()
    }
    return fields | {"spans": spans}


def _get_task_spans(task: RawRecord) -> list[Any] | None:
    """Return the spans of the ground truth annotation, or else of the last uncancelled one."""
    annotations = [
        annotation
        for annotation in _filter_objects(task.get("annotations"))
        if not annotation.get("was_cancelled")
    ]
    if not annotations:
        return None
    annotation = next(filter(_is_ground_truth, annotations), annotations[-1])
    results = _filter_objects(annotation.get("result"))
    return _select_regions([result.get("value") for result in results])


def _pop_row_spans(row: RawRecord) -> list[Any] | None:
    """Remove and return the spans of `row`, or return None if it has no annotation.

    The user names the field of the spans, and Label Studio omits it if it is empty.
    """
    if row["annotation_id"] in (None, ""):
        return None
    spans = []
    for name, cell in list(row.items()):
        is_json = isinstance(cell, str) and _REGION_LIST_CELL.match(cell)
        value = parse_json(cell, f'"{name}" must be a list in JSON.') if is_json else cell
        if regions := _select_regions(value):
            spans += regions
            del row[name]
        elif cell == "" and to_snake_case(name) in LABEL_FIELDS:
            del row[name]
    return spans


def _select_regions(values: object) -> list[RawRecord]:
    """Return the results with offsets, except for ratings and choices on a labelled region."""
    regions = [value for value in _filter_objects(values) if "start" in value]
    labelled_keys = {_get_region_key(region) for region in regions if get_span_labels(region)}
    return [
        region
        for region in regions
        if get_span_labels(region) or _get_region_key(region) not in labelled_keys
    ]


def _get_region_key(region: RawRecord) -> str:
    return str([region.get(name) for name in ("start", "end", "globalOffsets")])


def _is_annotation_row(record: RawRecord) -> bool:
    # A converted export still has these fields, but its spans are in "aspects".
    return record.keys() >= _ANNOTATION_FIELDS and "aspects" not in record


def _is_ground_truth(annotation: RawRecord) -> bool:
    return str(annotation.get("ground_truth")).lower() == "true"


def _is_discarded(record_or_span: object) -> bool:
    return (
        isinstance(record_or_span, dict)
        and record_or_span.get("answer") in _PRODIGY_DISCARDED_ANSWERS
    )


def _filter_objects(value: object) -> list[RawRecord]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
