"""Sheets and formulas in Excel workbooks."""

import datetime
import io
import re
from zipfile import ZipFile

import openpyxl
import pytest

from absa.utils.errors import AbsaError
from tests.data.formats.support import TABLE_ROWS, InvalidRecord, get_texts, make_workbook


def save_with_results(workbook, results, data_type="str"):
    """Return the bytes of `workbook`, with `results` stored for its formulas as Excel would."""
    content = io.BytesIO()
    workbook.save(content)
    output = io.BytesIO()
    with ZipFile(content) as saved, ZipFile(output, "w") as target:
        for name in saved.namelist():
            part = saved.read(name).decode()
            for formula, value in results.items():
                cell = f"<f>{formula}</f>"
                part = re.sub(
                    f">{cell}<v ?(/|></v)>", f' t="{data_type}">{cell}<v>{value}</v>', part
                )
            target.writestr(name, part)
    return output.getvalue()


def test_sheet_option_selects_one_of_several_sheets(read_unlabelled):
    content = make_workbook(
        May=TABLE_ROWS, June=[["text", "day"], ["Tea", datetime.date(2026, 6, 1)]]
    )
    with pytest.raises(AbsaError, match="--sheet: May, June"):
        read_unlabelled(content)
    (record,) = read_unlabelled(content, sheet="june")
    assert (record.text, record.other_fields) == ("Tea", {"day": "2026-06-01T00:00:00"})


def test_sheet_without_recognised_header_counts_as_non_empty(read_unlabelled):
    content = make_workbook(
        May=[["Review"], *[["Hot soup"]] * 40], June=[["Opinion"], *[["Tea"]] * 400]
    )
    with pytest.raises(AbsaError, match="--sheet: May, June"):
        read_unlabelled(content)


def test_formula_is_read_as_stored_result_or_is_invalid(read_unlabelled):
    workbook = openpyxl.Workbook()
    for row in (["Review"], ["Hot soup."], [], ["=) Great wine"], ["=A2"], ['=""'], ["Cold tea."]):
        workbook.active.append(row)
    expected = [
        "Hot soup.",
        InvalidRecord('row 4: the cell "=) Great wine"'),
        "Hot soup.",
        "Cold tea.",
    ]
    content = save_with_results(workbook, {"A2": "Hot soup.", '""': ""})
    assert get_texts(read_unlabelled(content)) == expected


@pytest.mark.parametrize(
    ("formula", "stored_result", "data_type", "full_calc_on_load", "expected"),
    [
        ("Best ever", 0, "n", True, InvalidRecord('row 3: the cell "=Best ever"')),
        ("A9", "#REF!", "e", None, InvalidRecord('row 3: the cell "#REF!"')),
        ("-great pool", "#NAME?", "e", None, "-great pool"),
        ("1-1", 0, "n", None, "0"),
    ],
    ids=["XlsxWriter's placeholder", "an error value", "a dash typed in Excel", "a true zero"],
)
def test_placeholder_and_error_results_are_distinguished_from_values(
    read_unlabelled, formula, stored_result, data_type, full_calc_on_load, expected
):
    workbook = openpyxl.Workbook()
    workbook.calculation.fullCalcOnLoad = full_calc_on_load
    for cell in ("Review", "Hot soup.", f"={formula}"):
        workbook.active.append([cell])
    content = save_with_results(workbook, {formula: stored_result}, data_type)
    assert get_texts(read_unlabelled(content)) == ["Hot soup.", expected]


def test_uncomputed_formula_in_other_column_is_preserved(read_unlabelled):
    workbook = openpyxl.Workbook()
    for row in (["text", "length"], ["Hot soup.", "=LEN(A2)"]):
        workbook.active.append(row)
    (record,) = read_unlabelled(save_with_results(workbook, {}))
    assert (record.text, record.other_fields) == ("Hot soup.", {"length": "=LEN(A2)"})
