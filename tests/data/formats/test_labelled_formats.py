"""Reading the labelled formats of datasets and annotation tools."""

import json
import re

import pytest

from absa.data.sentence import Span
from absa.utils.errors import AbsaError
from tests.data.formats.support import (
    get_texts,
    make_csv,
    make_result,
    make_task,
    read_bracketed,
    read_labelled,
)
from tests.support import CASES

CHOICE_RESULT = {"type": "choices", "value": {"choices": ["Good"]}}
TOKEN_RECORD = {"tokens": ["Fine", "wine", "list"], "tags": ["O", "B", "I"]}
KEYED_RECORDS = {"0": {"sentence": TOKEN_RECORD["tokens"], "label": TOKEN_RECORD["tags"]}}
LABEL_STUDIO_TASKS = [
    make_task("Fine wine", {"was_cancelled": True, "result": [make_result(0, 4, "Fine")]}),
    make_task(
        "Hot soup", {"result": [CHOICE_RESULT, make_result(4, 8, "soup")]}, {"was_cancelled": True}
    ),
    make_task("Never again", {"result": []}),
    make_task("Nobody looked"),
]
FORMAT_CASES = {
    "Label Studio's CSV": (
        'id,label,text\n1,"[{""start"": 4, ""end"": 8, ""labels"": [""A""]}]",Hot soup\n2,,Never',
        ["Hot [soup]", "Never"],
    ),
    "term with an empty list of tags": (
        '{"text": "Hot soup", "term": "soup", "tags": []}',
        ["Hot [soup]"],
    ),
    "bioes": ("a S-ASP\nb B-ASP\nc E-ASP\nd I-ASP\n", ["[a] [b c] [d]"]),
    "conll with a header": ("token\ttag\n#\tO\nsoup\tb\n\n#\tO\nsoup\tb\n", ["# [soup]"] * 2),
    "numbered, with polarities": (
        "0 wine B\n1 list I-POS\n2 menu I-NEG\n3 ! O",
        ["[wine list menu] !"],
    ),
    "two columns of tags": ("hot O B-OP\nsoup B-ASP O\n. O O", ["hot [soup] ."]),
    "native spans with labels": (
        '{"text": "a b", "aspects": [{"start": 0, "end": 1, "label": "X"}, [2, 3, "Y"]]}',
        ["[a] [b]"],
    ),
    "row per term, in two reviews": ("review_id,text,term\n1,Tea,tea\n2,Tea,tea", ["[Tea]"] * 2),
    "a first word that names a column": ("Body\tB-ASP\nfits\tO", ["[Body] fits"]),
    "aste that starts like a header": (
        "Text , fonts ok####[([0], [3], 'POS')]",
        ["[Text] , fonts ok"],
    ),
    "sentence numbers": ("1\tHot\tO\n1\tsoup\tB", ["Hot [soup]"]),
    "token numbers that restart": (
        "1 Hot O\n2 soup B\n1 Cold O\n2 tea B",
        ["Hot [soup]", "Cold [tea]"],
    ),
    "sentence ids and a header": (
        "sentence_id\twords\tlabels\ns1\tHot\tO\ns1\tsoup\tB\ns2\tCold\tO\ns2\ttea\tB",
        ["Hot [soup]", "Cold [tea]"],
    ),
    "a rejected span": (
        '{"text": "a b", "spans": [{"start": 0, "end": 1, "answer": "reject"}, [2, 3]]}',
        ["a [b]"],
    ),
    "Label Studio's JSON-MIN with a custom field": (
        '[{"text": "a b", "annotator": 1, "annotation_id": 1, "ner": [{"start": 2, "end": 3}]}]',
        ["a [b]"],
    ),
    "conll 2003": ("-DOCSTART- -X- O O\n\nHot JJ B-NP O\nsoup NN I-NP B-ASP\n", ["Hot [soup]"]),
    "atepc": (
        "soup B-ASP Positive\nand O -999\nwine B-ASP -999\n\n"
        "soup O -999\nand O -999\nwine B-ASP Negative\n",
        ["[soup] and [wine]"],
    ),
    "pyabsa": (
        "The $T$, and the wine list.\nsoup\nPositive\nThe soup , and the $T$ .\nwine list\n-1\n"
        "$T$ after $T$\ntea\n0\n",
        ["The [soup], and the [wine list].", "[tea] after [tea]"],
    ),
    "inline tags": (
        "The wine list, #1!####The=O wine=T-POS list=T-POS ,=O #1=O !\r\n"
        "a==b soup tea####a==b=O soup=T-NEG tea=T-POS\r\n"
        "Ouch, the Keys...####ouch=O PUNCT=O the=O keys=T-NEU PUNCT=O\r\n"
        "#1 soup #####=O 1=O soup=T-POS #=O\r\n",
        ["The [wine list], #1!", "a==b [soup] [tea]", "Ouch, the [Keys]...", "#1 [soup] "],
    ),
    "aste": (
        "The wine  list is long and dear####[([1, 2], [4], 'POS'), ([1, 2], [6], 'NEG')]\nNo####[]",
        ["The [wine  list] is long and dear", "No"],
    ),
    "token lists": (
        json.dumps(TOKEN_RECORD) + "\n" + json.dumps(TOKEN_RECORD),
        ["Fine [wine list]"] * 2,
    ),
    "keyed by number": (json.dumps(KEYED_RECORDS), ["Fine [wine list]"]),
    "keyed and indented": (json.dumps(KEYED_RECORDS, indent=2), ["Fine [wine list]"]),
    "doccano": (
        '{"text": "tea,  hot soup ", "label": [[9, 15, "A"], [0, 3, "A"]], "Comments": []}\n'
        '{"text": "No", "label": []}',
        ["[tea],  hot [soup] ", "No"],
    ),
    "doccano's entities": (
        '{"text": "Hot soup", "entities": [{"label": "A", "start_offset": 4, "end_offset": 8}]}',
        ["Hot [soup]"],
    ),
    "label studio": (json.dumps(LABEL_STUDIO_TASKS), ["Hot [soup]", "Never again"]),
    "label studio, indented": (
        json.dumps(LABEL_STUDIO_TASKS, indent=1),
        ["Hot [soup]", "Never again"],
    ),
    "row per term": (
        "Sentence;Aspect Term\nHot soup, cold tea;soup\nNo;\nHot soup, cold tea;Tea\n",
        ["Hot [soup], cold [tea]", "No"],
    ),
    "row per term, with offsets": ("text,term,from,to\ntea or tea,tea,7,10\n", ["tea or [tea]"]),
}
# Without labels, these files have more records: unannotated tasks, or one record per row.
LABEL_DEPENDENT_CASES = ("label studio", "label studio, indented", "row per term")


def get_terms(sentences):
    return [[span.term for span in sentence.aspects] for sentence in sentences]


@pytest.mark.parametrize("name", FORMAT_CASES)
def test_format_is_detected_from_content(name, tmp_path):
    content, expected = FORMAT_CASES[name]
    (tmp_path / "file").write_bytes(content.encode())
    assert read_bracketed(tmp_path / "file") == expected


@pytest.mark.parametrize(
    "name", [name for name in FORMAT_CASES if name not in LABEL_DEPENDENT_CASES]
)
def test_labels_are_ignored_if_not_required(name, read_unlabelled):
    content, bracketed_texts = FORMAT_CASES[name]
    records = read_unlabelled(content)
    assert get_texts(records) == [re.sub(r"[][]", "", text) for text in bracketed_texts]


def test_semeval_2014_keeps_conflict_terms_and_overlapping_spans():
    sentences = read_labelled(CASES / "semeval-2014.xml")
    assert get_terms(sentences) == [["display"], ["battery", "battery life", "SSD"], []]
    assert [sentence.id for sentence in sentences] == ["1", "2", "3"]


def test_semeval_2016_drops_null_and_repeated_targets():
    sentences = read_labelled(CASES / "semeval-2016.xml")
    assert get_terms(sentences) == [["ramen"], [], ["Fish & chips", "staff"], []]
    assert {sentence.review for sentence in sentences} == {"1"}


def test_whitespace_around_span_is_trimmed(tmp_path):
    record = {"text": "A  soup .", "aspects": [{"term": " soup ", "start": 2, "end": 8}]}
    (tmp_path / "file").write_text(json.dumps(record))
    assert read_labelled(tmp_path / "file")[0].aspects == (Span("soup", 3, 7),)


def test_b_after_b_and_i_after_o_start_new_terms():
    expected = ["Good [pizza] [pasta] .", "The [hard drive] failed", "Slow [service]"]
    assert read_bracketed(CASES / "tags.conll") == expected


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(
            [
                make_task(
                    "Hot soup",
                    {"result": [make_result(0, 3, "Hot", "OP"), make_result(4, 8, "soup")]},
                )
            ]
        ),
        '{"text": "Hot soup", "labels": [[0, 3, "OP"], [4, 8, "Aspect"]]}',
        "Hot B-OP\nsoup B-Aspect",
        "text,term,label\nHot soup,Hot,OP\nHot soup,soup,Aspect",
    ],
)
def test_multiple_labels_require_label_option(content, tmp_path):
    (tmp_path / "file").write_text(content)
    with pytest.raises(AbsaError, match=r"several labels: Aspect, OP\. .*--label"):
        read_bracketed(tmp_path / "file")
    with pytest.raises(AbsaError, match='no span has the label "aspekt"'):
        read_bracketed(tmp_path / "file", labels=("aspekt",))
    assert read_bracketed(tmp_path / "file", labels=("aspect",)) == ["Hot [soup]"]


def test_keep_repeats_separates_identical_texts_with_different_ids(tmp_path):
    rows = ["1,Fine food and wine,food", "1,Fine food and wine,wine", "2,Fine food and wine,food"]
    path = tmp_path / "a.csv"
    path.write_text("\n".join(["id,text,term", *rows]))
    assert read_bracketed(path) == ["Fine [food] and [wine]"]
    assert read_bracketed(path, keep_repeats=True) == [
        "Fine [food] and [wine]",
        "Fine [food] and wine",
    ]


def test_misspelt_label_among_several_raises_error(tmp_path):
    path = tmp_path / "a.conll"
    path.write_text("soup B-FOOD\nand O\nwine B-DRINK")
    with pytest.raises(AbsaError, match='no span has the label "drinks"'):
        read_bracketed(path, labels=("food", "drinks"))


@pytest.mark.parametrize("cell", ['[{"start": 4, "end": 8}]', "[[4, 8]]"])
def test_csv_aspects_need_neither_term_field_nor_terms_column(tmp_path, cell):
    path = tmp_path / "a.csv"
    path.write_bytes(make_csv([["text", "aspects"], ["Hot soup", cell]]).encode())
    assert read_bracketed(path) == ["Hot [soup]"]


def test_malformed_csv_aspects_are_an_invalid_record(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(make_csv([["text", "aspects"], ["Hot soup", '[{"start": 4']]).encode())
    with pytest.raises(AbsaError, match="line 2: not valid JSON"):
        read_bracketed(path)
