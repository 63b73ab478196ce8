"""Detection of the separator, header and text column of unlabelled tables."""

import csv

import pytest

from absa.utils.errors import AbsaError
from tests.data.formats.support import (
    REVIEW_TEXTS,
    SPECIAL_TEXTS,
    TABLE_FILES,
    InvalidRecord,
    get_texts,
    make_csv,
)

PANDAS_CSV = """,review,type
0,The soup was cold.,photo
1,Great staff here.,review
2,Nice view from the room.,text
3,Bad wifi,photo
"""
SURVEY_CSV = """Date,Channel,Please tell us about your stay
2026-05-01,Text,The soup was cold.
2026-05-02,Mail,Great staff here.
2026-05-03,Text,Nice view from the room.
2026-05-04,Mail,Bad wifi
"""


@pytest.mark.parametrize("variant", TABLE_FILES)
def test_records_are_independent_of_table_format(read_unlabelled, variant):
    actual = [
        (record.id, record.text, record.other_fields)
        for record in read_unlabelled(TABLE_FILES[variant])
    ]
    assert actual == [(f"0{n}", text, {"Stars": "5"}) for n, text in enumerate(SPECIAL_TEXTS)]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", 'Review\nHot, hot soup\n"Two\nlines"\n', ["Hot, hot soup", "Two\nlines"]),
        ("a.csv", 'Hot, hot soup.\n"Cold, cold tea"\n', ["Hot, hot soup.", "Cold, cold tea"]),
        (
            "a",
            "nr,what_they_said\n1,The soup was hot\n2,The tea was not",
            ["The soup was hot", "The tea was not"],
        ),
        ("a", "review,comment\n5,Hot soup\n4,Cold tea", ["Hot soup", "Cold tea"]),
        (
            "a",
            'id\ttext\n1\t"Hot" soup\n2\t"Big\n3\tIt is 15"',
            ['"Hot" soup', '"Big', 'It is 15"'],
        ),
    ],
    ids=["one column", "no header", "an unknown name", "numeric review column", "unescaped quotes"],
)
def test_only_text_column_is_detected(read_unlabelled, name, content, expected):
    assert get_texts(read_unlabelled(content, name)) == expected


@pytest.mark.parametrize(
    "content",
    [
        "id\tticket\ttext\n1\tB-1\t{0}\n2\tB-2\t{1}",
        "Reviews;2024;\nid;stars;review\n1;5;{0}\n2;4;{1}",
        "id,type,message\n1,review,{0}\n2,text,{1}",
        ",text\n0,{0}\n1,{1}",
        "Name,How was your stay?,Review Text\nAnn,Good,{0}\nBob,Bad,{1}",
        "Text,Review\n1,{0}\n0,{1}",
        '{{"id": {{"0": 1, "1": 2}}, "text": {{"0": "{0}", "1": "{1}"}}}}',
        'id, text, stars\n1, "{0}", 5\n2, "{1}", 4',
        '{{"product": "A Fine Red Mouse", "reviews": [{{"text": "{0}"}}, {{"text": "{1}"}}]}}',
        '{{"text": ["{0}", "{1}"]}}',
        '{{"_id": {{"$oid": "a"}}, "Text": "{0}", "data": {{}}}}\n{{"reviewText": "{1}"}}',
    ],
)
def test_text_column_is_detected_despite_misleading_cells(read_unlabelled, content):
    reviews = ["The soup was hot", "The tea was not"]
    assert get_texts(read_unlabelled(content.format(*reviews), "a.csv")) == reviews


@pytest.mark.parametrize(
    "header", ["title,review", "review_title,review_text", "productName,review_body"]
)
def test_title_or_name_is_not_a_candidate_beside_review_column(read_unlabelled, header):
    content = "\n".join([header, *(f"The Grand Old Hotel,{text}" for text in REVIEW_TEXTS)])
    assert get_texts(read_unlabelled(content, "a.csv")) == REVIEW_TEXTS


def test_survey_export_is_detected_without_suffix(read_unlabelled):
    content = (
        "Timestamp,Any comments on your stay?\n2026-01-01,The soup was hot\n2026-01-02,It was not"
    )
    assert get_texts(read_unlabelled(content)) == ["The soup was hot", "It was not"]


def test_tsv_keeps_quoted_line_break_in_middle_column(read_unlabelled):
    assert get_texts(read_unlabelled('\ttext\tstars\n0\t"a\nb"\t5\n1\tc\t4')) == ["a\nb", "c"]


def test_unquoted_line_break_invalidates_both_parts_of_row(read_unlabelled):
    records = read_unlabelled("id,text,stars\n1,Good food\nand bad staff,5\n2,Tea,4\n3,Soup")
    assert get_texts(records) == [
        InvalidRecord("line 2: the row has 2 of 3 cells"),
        InvalidRecord("line 3: the row may continue"),
        "Tea",
        InvalidRecord("line 5: the row has 2 of 3 cells"),
    ]


@pytest.mark.parametrize(
    ("content", "candidates", "column"),
    [
        (
            "pros,cons\nThe soup was hot,Tea\nIt was all fine,But the tea was not at all",
            '"pros".*"cons"',
            "CONS",
        ),
        ("Anna,Tea\nAnna,The soup was hot", '2 ."Tea".', "2"),
        ("id,review,note\n1,good,Tea\n2,bad,The soup was much too hot", '"review", "note"', "note"),
        (
            "id,Guest review,Comments\n1,Tea,Thank you for your stay\n2,Hot soup,Do come back",
            '"Guest review", "Comments"',
            "guest review",
        ),
        ("title,review\nTea,good\nThe soup was much too hot,bad", '"title", "review"', "title"),
        ("review,comment\nSoup,Tea", '"review", "comment"', "comment"),
        ("1\tTea\n2\tSoup", r'1 \("1"\), 2 \("Tea"\)', "2"),
        ("When?,How was it all for you?\n1,Tea\n2,Soup", "How was it", "how was it all for you"),
    ],
)
def test_ambiguous_text_column_error_lists_candidates(read_unlabelled, content, candidates, column):
    with pytest.raises(AbsaError, match=f"--column.*{candidates}"):
        read_unlabelled(content, "a.csv")
    assert read_unlabelled(content, "a.csv", column=column)[0].text == "Tea"


def test_invalid_row_does_not_affect_other_rows(read_unlabelled):
    content = (
        'id,text\n1,Café\n2,"Never closed\n3,Tea\n4,Hot, hot\n5,"Soup"\n6,'.encode()
        + b"\xe9\n7,End"
    )
    assert get_texts(read_unlabelled(content, encoding="utf-8")) == [
        "Café",
        InvalidRecord("line 3: a quote is not closed"),
        "Tea",
        InvalidRecord("line 5: the row has 3 cells"),
        "Soup",
        InvalidRecord("line 7: some bytes are invalid"),
        "End",
    ]


@pytest.mark.parametrize(
    ("content", "column"),
    [(PANDAS_CSV, None), (PANDAS_CSV, "review"), (SURVEY_CSV, "Please tell us about your stay")],
)
def test_data_cell_with_value_text_is_not_a_header(read_unlabelled, content, column):
    assert get_texts(read_unlabelled(content, "a.csv", column=column)) == REVIEW_TEXTS


def test_unquoted_comma_is_detected_when_last_column_is_empty(read_unlabelled):
    content = "review,rating,reply\nFine.,4,\nThe soup was cold, and the bread stale,2,\nGood.,5,"
    assert get_texts(read_unlabelled(content, "a.csv")) == [
        "Fine.",
        InvalidRecord("line 3: the row has 4 cells"),
        "Good.",
    ]


@pytest.mark.parametrize("template", ["{n},{text}", "{text},{n}"])
def test_rows_may_omit_empty_trailing_cells(read_unlabelled, template):
    lines = [template.format(n="id", text="text") + ",reply"]
    lines += [template.format(n=n, text=text) for n, text in enumerate(REVIEW_TEXTS)]
    assert get_texts(read_unlabelled("\n".join(lines), "a.csv")) == REVIEW_TEXTS


@pytest.mark.parametrize(
    "title", ["Hotel Sol, May", "Reviews, May 2026", "Hotel:,Sol\nPeriod:,May"]
)
@pytest.mark.parametrize("header", ["text,stars", "Review,Stars"])
def test_full_width_title_requires_column_option(read_unlabelled, title, header):
    content = "\n".join([title, header, *(f"{text},5" for text in REVIEW_TEXTS)])
    name = header.split(",")[0]
    with pytest.raises(AbsaError, match=f'which row is the header.*; 1 ."{name}"'):
        read_unlabelled(content, "a.csv")
    actual = read_unlabelled(content, "a.csv", column=name)
    assert get_texts(actual) == REVIEW_TEXTS
    assert [*actual[0].other_fields] == header.split(",")[1:]


@pytest.mark.parametrize("header", ["Name,Review", "Kind,Opinion"])
def test_header_like_first_data_row_requires_column_option(read_unlabelled, header):
    first = "Ann,Comment" if header == "Name,Review" else "Review,Lovely"
    content = "\n".join([header, first, *(f"Bob,{text}" for text in REVIEW_TEXTS)])
    with pytest.raises(AbsaError, match="which row is the header"):
        read_unlabelled(content, "a.csv")
    actual = read_unlabelled(content, "a.csv", column=header.split(",")[1])
    assert get_texts(actual) == [first.split(",")[1], *REVIEW_TEXTS]


@pytest.mark.parametrize(
    ("rows_above", "name"), [([], "Opinion"), (["A survey."], "Review"), (REVIEW_TEXTS, "text")]
)
def test_ambiguous_header_of_single_column_requires_column_option(
    read_unlabelled, rows_above, name
):
    rows = [*rows_above, name, *REVIEW_TEXTS]
    with pytest.raises(AbsaError, match=f'--column.*"{name}"'):
        read_unlabelled("\n".join(rows), "a.csv")
    assert get_texts(read_unlabelled("\n".join(rows), "a.csv", column="1")) == rows
    assert get_texts(read_unlabelled("\n".join(rows), "a.csv", column=name)) == REVIEW_TEXTS


def test_repeated_header_of_concatenated_tables_is_skipped(read_unlabelled):
    assert get_texts(read_unlabelled(make_csv() * 2)) == SPECIAL_TEXTS * 2


def test_unclosed_quote_on_every_line_raises_error(read_unlabelled):
    with pytest.raises(AbsaError, match="as on many lines before"):
        read_unlabelled("id,text,stars\n" + '1",Tea,"5\n' * 2000, "a.csv")


@pytest.mark.parametrize("cells", [["yes"] * 12, [""] * 11 + ["See the mail."]])
def test_sparse_or_categorical_column_named_text_is_ambiguous(read_unlabelled, cells):
    with pytest.raises(AbsaError, match='candidates are: "Text", "Review"'):
        read_unlabelled(make_csv([["Text", "Review"], *zip(cells, REVIEW_TEXTS * 3, strict=True)]))


def test_column_named_text_is_preferred_despite_few_short_texts(read_unlabelled):
    cells = ["Great pool", "", ""] * 4
    assert (
        get_texts(
            read_unlabelled(
                make_csv([["text", "comment"], *zip(cells, REVIEW_TEXTS * 3, strict=True)])
            )
        )
        == cells
    )


def test_user_columns_named_aspects_and_terms_are_preserved(read_unlabelled):
    first, second = read_unlabelled(
        "text,aspects,terms\nHot soup.,[food] hot,\nCold tea.,[],my note"
    )
    assert first.other_fields == {"input_aspects": "[food] hot", "terms": ""}
    assert second.other_fields == {"terms": "my note"}


def test_long_cell_is_read_without_changing_global_csv_limit(read_unlabelled):
    text = "soup " * 1000
    original_limit = csv.field_size_limit(100)
    try:
        assert get_texts(read_unlabelled(f"id,text\n1,{text}")) == [text]
        assert csv.field_size_limit() == 100
    finally:
        csv.field_size_limit(original_limit)
