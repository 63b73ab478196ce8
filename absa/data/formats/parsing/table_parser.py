"""Conversion of table rows, from CSV or a workbook, to sentences."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import multimode

from absa.data.formats.invalid_records import ReadResults
from absa.data.formats.options import ReadOptions
from absa.data.formats.parsing.field_lookup import (
    UNNAMED_COLUMN,
    LocatedRecord,
    RawRecord,
    is_text_field_name,
    to_alphanumeric,
)
from absa.data.formats.parsing.label_filter import LabelFilter
from absa.data.formats.parsing.record_parser import parse_records
from absa.data.formats.parsing.serialization import (
    EXACT_TEXT_COLUMN,
    TERMS_COLUMN,
    join_terms,
    parse_json,
    restore_text,
)
from absa.data.formats.parsing.span_parser import is_json_span_list
from absa.data.formats.parsing.table_header import (
    HEADER_SEARCH_ROWS,
    Cells,
    count_filled_cells,
    find_header_index,
    has_text_name,
    is_filled,
)
from absa.utils import progress
from absa.utils.errors import AbsaError, prefix_errors

# The location of a row in its file, and its cells or its error.
type LocatedRow = tuple[str, Cells | AbsaError]

_SHORT_ROW_HINT = "Quote a cell that has a line break, and keep the separator before an empty cell."


def parse_rows(
    file_name: str, rows: Iterable[LocatedRow], read_options: ReadOptions, label_filter: LabelFilter
) -> ReadResults:
    """Yield a sentence or an error for each non-empty row below the header of `file_name`.

    Raises:
        AbsaError: The header or the text column is ambiguous.
    """
    non_empty_rows = (
        (location, cells)
        for location, cells in rows
        if isinstance(cells, AbsaError) or count_filled_cells(cells)
    )
    head = list(islice(non_empty_rows, HEADER_SEARCH_ROWS))
    head_cells = [[] if isinstance(cells, AbsaError) else cells for _, cells in head]
    body: Iterable[LocatedRow]
    with prefix_errors(file_name):
        header_index = find_header_index(head_cells, read_options.column)
        if header_index is None:
            names = _make_default_column_names(head_cells, read_options.column)
            named_width = len(names)
            body_sample = head_cells
            body = chain(head, non_empty_rows)
        else:
            header = head_cells[header_index]
            names = _get_column_names(header)
            named_width = max(
                (number for number, cell in enumerate(header, start=1) if is_filled(cell)),
                default=len(names),
            )
            body_sample = head_cells[header_index + 1 :]
            body = _skip_repeated_headers(header, chain(head[header_index + 1 :], non_empty_rows))
            if header_index > 0 or not has_text_name(header, read_options.column):
                location, _ = head[header_index]
                progress.report_note(
                    "header", f"{location} is the header, and the data starts below."
                )
    # Some tools omit the last columns if they are empty in every row.
    widths = [len(cells) for cells in body_sample if cells] or [len(names)]
    records = _parse_body(
        names, body, min_width=min(named_width, max(widths)), usual_width=min(multimode(widths))
    )
    return parse_records(file_name, records, read_options, label_filter)


def _get_column_names(header: Cells) -> list[str]:
    """Return a unique name for each cell of `header`. Duplicate text columns are an error."""
    names: dict[str, None] = {}
    text_names = set()
    for number, cell in enumerate(header, start=1):
        name = str(cell).strip() if is_filled(cell) else f"column {number}"
        if name.lower() in text_names:
            raise AbsaError(f'two columns are called "{name}". Rename one.')
        if is_text_field_name(name):
            text_names.add(name.lower())
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)


def _make_default_column_names(rows: Sequence[Cells], column: str | None) -> list[str]:
    """Return the column names of a table without a header."""
    names = _get_column_names([None] * max(map(len, rows), default=0))
    if column is not None:
        return names
    # Without --column, `find_header_index` accepts only a table with one column in use.
    used_names = {
        name for row in rows for name, cell in zip(names, row, strict=False) if is_filled(cell)
    }
    text_name = min(used_names, default=None)
    return ["text" if name == text_name else name for name in names]


def _skip_repeated_headers(header: Cells, rows: Iterable[LocatedRow]) -> Iterator[LocatedRow]:
    """Skip rows that equal `header`, which occur in concatenated files."""
    for location, cells in rows:
        if cells == header:
            progress.report_note("header", f"{location} repeats the header, and is left out.")
        else:
            yield location, cells


def _parse_body(
    names: Sequence[str], rows: Iterable[LocatedRow], min_width: int, usual_width: int
) -> Iterator[LocatedRecord]:
    """Convert `rows` to raw records.

    An unquoted line break splits a row in two. So a row with fewer than `min_width` cells is
    invalid, and so is the next row if it has the remaining number of cells.
    """
    continuation_width = 0
    for location, cells in rows:
        record: RawRecord | AbsaError
        if isinstance(cells, AbsaError):
            record = cells
        elif len(cells) == continuation_width:
            continuation_width = 0
            record = AbsaError(f"the row may continue the short row before it. {_SHORT_ROW_HINT}")
        elif len(cells) < min_width:
            continuation_width = min_width - len(cells) + 1
            record = AbsaError(f"the row has {len(cells)} of {min_width} cells. {_SHORT_ROW_HINT}")
        else:
            continuation_width = 0
            try:
                record = _parse_row(names, cells, usual_width)
            except AbsaError as error:
                record = error
        yield location, record


def _parse_row(names: Sequence[str], cells: Cells, usual_width: int) -> RawRecord:
    # If the last column is empty, only the space after an unquoted comma shows a split text.
    has_split_text = len(cells) > max(len(names), usual_width) and any(
        isinstance(cell, str) and cell.startswith(" ") for cell in cells
    )
    if has_split_text or count_filled_cells(cells[len(names) :]):
        raise AbsaError(
            f"the row has {len(cells)} cells, but the header has {len(names)}. Quote a text that "
            "contains the separator."
        )
    record: RawRecord = {}
    for name, cell in zip(names, cells, strict=False):
        if cell not in (None, ""):
            record[name] = cell
        elif to_alphanumeric(name) == "id" or UNNAMED_COLUMN.fullmatch(name):
            record[name] = None
        else:
            record[name] = ""
    if "text" in record and is_json_span_list(record.get("aspects")):
        _remove_derived_columns(record)
    return record


def _remove_derived_columns(record: RawRecord) -> None:
    """Remove the columns that the CSV writer added, and restore the exact text."""
    try:
        terms = join_terms(span["term"] for span in parse_json(record["aspects"]))
    except AbsaError, LookupError, TypeError:
        terms = None
    # An edited cell is kept, so that `check_terms_column` can report it.
    if terms is not None and record.get(TERMS_COLUMN) == terms:
        del record[TERMS_COLUMN]
    exact_text = parse_json(str(record.pop(EXACT_TEXT_COLUMN, "") or "null"))
    record["text"] = restore_text(str(record["text"]), exact_text)
