"""Sample files and helpers for the tests of file formats."""

import csv
import gzip
import io
import json
from dataclasses import dataclass

import openpyxl
import pyarrow
import pyarrow.parquet

from absa.data.formats import ReadOptions, read_sentences
from absa.utils.errors import AbsaError

SPECIAL_TEXTS = [
    'Hot soup, "fine" café; slow.',
    "NA",
    "",
    "One line,\nand another",
    "=5 stars | really",
]
TABLE_ROWS = [
    ["ID", "Stars", "Review"],
    *([f"0{index}", "5", text] for index, text in enumerate(SPECIAL_TEXTS)),
]
TITLE_ROWS = [["Reviews, March 2026"], ["Review"], []]
TABLE_RECORDS = [dict(zip(TABLE_ROWS[0], row, strict=True)) for row in TABLE_ROWS[1:]]
REVIEW_TEXTS = ["The soup was cold.", "Great staff here.", "Nice view from the room.", "Bad wifi"]


def make_task(text, *annotations):
    return {"id": 1, "data": {"text": text, "aspects": []}, "annotations": list(annotations)}


def make_result(start, end, text, label="Aspect"):
    value = {"start": start, "end": end, "text": text, "labels": [label]}
    return {"type": "labels", "value": value}


def make_csv(rows=TABLE_ROWS, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def make_workbook(**sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


def make_parquet(records):
    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), content)
    return content.getvalue()


@dataclass(frozen=True, eq=False)
class InvalidRecord:
    """Compares equal to an `AbsaError` whose message, after the file name, starts with `prefix`."""

    prefix: str

    def __eq__(self, other):
        _, _, message = str(other).partition(", ")
        return isinstance(other, AbsaError) and message.startswith(self.prefix)


def get_texts(records):
    """Return the text of each valid record, and the error of each invalid one."""
    return [record if isinstance(record, AbsaError) else record.text for record in records]


def read_labelled(path):
    return list(read_sentences(path))


def read_bracketed(path, **options):
    """Return the text of each sentence in `path`, with its terms in [brackets]."""
    texts = []
    for sentence in read_sentences(path, ReadOptions(**options)):
        text = sentence.text
        for span in reversed(sentence.aspects):
            text = f"{text[: span.start]}[{span.term}]{text[span.end :]}"
        texts.append(text)
    return texts


# The same table in each supported format and dialect.
TABLE_FILES = {
    "commas": make_csv().encode(),
    "semicolons and a BOM": make_csv(delimiter=";").encode("utf-8-sig"),
    "tabs in UTF-16": make_csv(delimiter="\t").encode("utf-16"),
    "pipes in Windows-1252": make_csv(delimiter="|").encode("cp1252"),
    "all quoted": make_csv(quoting=csv.QUOTE_ALL, lineterminator="\n").encode(),
    "a title": make_csv([*TITLE_ROWS, *TABLE_ROWS], delimiter=";").encode(),
    "a padded title": make_csv([["Reviews", "", ""], ["", "", ""], *TABLE_ROWS]).encode(),
    "Excel's sep= line": f"sep=;\n{make_csv(delimiter=';')}".encode(),
    "empty rows": make_csv(
        [row for data_row in TABLE_ROWS for row in (data_row, [], ["", "", ""])]
    ).encode(),
    "a separator after each row": make_csv([[*row, ""] for row in TABLE_ROWS]).encode(),
    "gzip": gzip.compress(make_csv().encode()),
    "xlsx": make_workbook(Empty=[], Data=[*TITLE_ROWS, *TABLE_ROWS]),
    "parquet": make_parquet(TABLE_RECORDS),
    "json lines": "\n".join(map(json.dumps, TABLE_RECORDS)).encode(),
    "a json list": json.dumps(TABLE_RECORDS, indent=2).encode(),
    "a wrapped list": json.dumps({"count": 5, "reviews": TABLE_RECORDS}).encode(),
}
