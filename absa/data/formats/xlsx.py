"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from absa.data.formats.invalid_records import ReadResults
from absa.data.formats.options import ReadOptions
from absa.data.formats.parsing.field_lookup import UncomputedCell
from absa.data.formats.parsing.label_filter import LabelFilter
from absa.data.formats.parsing.serialization import format_cell
from absa.data.formats.parsing.table_parser import LocatedRow, parse_rows
from absa.data.formats.source import Source
from absa.utils.errors import AbsaError, make_unknown_name_error

MAX_WORKBOOK_BYTES = 2_000_000_000

_WORKBOOK_PART = "xl/workbook.xml"
# Values of openpyxl's `Cell.data_type`.
_FORMULA_TYPE = "f"
_STRING_RESULT_TYPE = "str"
_ERROR_TYPE = "e"


def detect(source: Source, read_options: ReadOptions) -> bool:
    """Return whether `source` is a ZIP archive."""
    return source.starts_with(b"PK\x03\x04")


def read(source: Source, read_options: ReadOptions, label_filter: LabelFilter) -> ReadResults:
    """Yield one record per row of `read_options.sheet`, or of the only non-empty sheet."""
    rows = _read_rows(source, read_options.sheet)
    return parse_rows(source.name, rows, read_options, label_filter)


def _read_rows(source: Source, sheet_title: str | None) -> Iterator[LocatedRow]:
    with source.translate_parser_errors("an Excel workbook (.xlsx)"):
        size = sum(part.file_size for part in zipfile.ZipFile(source.rewind()).infolist())
        if size > MAX_WORKBOOK_BYTES:
            raise AbsaError(
                f"{source.name}: the workbook decompresses to {size:,} bytes, and the limit is "
                f"{MAX_WORKBOOK_BYTES:,}. Save it as CSV."
            )
        sheet = _select_sheet(source, sheet_title)
        width = 0
        for row_number, cells in enumerate(_read_values(source, sheet), start=1):
            width = max(width, len(cells))  # The file omits a row's trailing empty cells.
            yield f"{source.name}, row {row_number}", cells + [None] * (width - len(cells))


def _load_sheets(source: Source, data_only: bool) -> dict[str, Any]:
    """Return the sheets by title. With `data_only`, cells hold results instead of formulas."""
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # The warnings are about styles.
        workbook = load_workbook(source.rewind(), read_only=True, data_only=data_only)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # Some programs write wrong dimensions.
    return {sheet.title: sheet for sheet in workbook.worksheets}


def _select_sheet(source: Source, requested_title: str | None) -> Any:
    sheets = _load_sheets(source, data_only=False)
    if requested_title is not None:
        for title, sheet in sheets.items():
            if title.casefold() == requested_title.casefold():
                return sheet
        raise make_unknown_name_error("sheet", requested_title, sheets)
    non_empty_titles = [title for title, sheet in sheets.items() if any(map(any, sheet.values))]
    if len(non_empty_titles) > 1:
        raise AbsaError(
            f"{source.name}: several sheets have content. Name one with --sheet: "
            f"{', '.join(non_empty_titles)}."
        )
    return sheets[next(iter(non_empty_titles or sheets))]


def _read_values(source: Source, sheet: Any) -> Iterator[list[object]]:
    """Yield the values of each row.

    openpyxl returns either formulas or results, so from the first formula on, the sheet is read in
    both modes.
    """
    placeholders = _get_placeholders(source)
    result_rows = None
    for row_number, cells in enumerate(sheet.iter_rows(), start=1):
        if result_rows is None and any(cell.data_type == _FORMULA_TYPE for cell in cells):
            result_sheet = _load_sheets(source, data_only=True)[sheet.title]
            result_rows = result_sheet.iter_rows(min_row=row_number)
        result_cells = next(result_rows) if result_rows else cells
        yield [
            _get_value(cell, result_cell, placeholders)
            for cell, result_cell in zip(cells, result_cells, strict=True)
        ]


def _get_placeholders(source: Source) -> tuple[object, ...]:
    """Return the values that mean "not computed". XlsxWriter stores 0 and sets fullCalcOnLoad."""
    archive = zipfile.ZipFile(source.rewind())
    # openpyxl reports fullCalcOnLoad even if the file doesn't set it.
    settings = archive.read(_WORKBOOK_PART) if _WORKBOOK_PART in archive.namelist() else b""
    return (None, 0) if re.search(rb'fullCalcOnLoad="(1|true)"', settings) else (None,)


def _get_value(cell: Any, result_cell: Any, placeholders: tuple[object, ...]) -> object:
    from openpyxl.utils.escape import unescape

    value = result_cell.value
    if cell.data_type == _FORMULA_TYPE and result_cell.data_type != _STRING_RESULT_TYPE:
        formula = str(getattr(cell.value, "text", cell.value))
        if value == "#NAME?" and formula.startswith(("=-", "=+")):
            return formula[1:]  # Excel stores the typed text "-great pool" as "=-great pool".
        if value in placeholders:
            return UncomputedCell(formula)
    if result_cell.data_type == _ERROR_TYPE:
        return UncomputedCell(value)
    if isinstance(value, str):
        return unescape(value)  # A carriage return is stored as _x000D_.
    return value if isinstance(value, int | float | None) else format_cell(value)
