"""Error messages for invalid files."""

import gzip
import json

import pytest

from absa.data.formats import read_gold, write_sentences
from absa.data.formats.invalid_records import TruncatedReadError
from absa.data.sentence import MAX_TEXT_LENGTH, Sentence, Span
from absa.utils.errors import AbsaError
from tests.data.formats.support import get_texts, read_labelled
from tests.support import CASES


def test_offset_error_reports_line_and_actual_text():
    with pytest.raises(AbsaError, match=r'line 2: .*"screen".*7-13.*"creen "'):
        read_labelled(CASES / "wrong-offsets.jsonl")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a", "aspects": []}\n{"text": ', "line 2: not valid JSON"),
        ('{"text": "a", "aspects": []}\n{"review": "a"}', '"text" is missing.*are: "review"'),
        ('{"text": "a"}', 'Expected a list "aspects"'),
        ('{"text": "ab", "aspects": [{"term": "b", "start": -1, "end": 2}]}', "must look like"),
        ('{"text": "ab", "aspects": [{"term": "b", "start": 1, "end": 9}]}', "1-9.*2 characters"),
        ('{"text": "a b", "aspects": ["b"]}', "must look like"),
        ('{"tokens": ["a", "b"], "tags": [0, 1]}', '"0" is not a tag'),
        ("a\tO\nb\tO\nc\tO\nd\tO\n\ne\tB\nf\n", 'line 6: in this sentence, "f" has no tag'),
        ("a $T$\nb\npositive\nc $T$\nd", "line 4: a record has three lines"),
        ("a b####[([7], [1], 'POS')]", "tokens 7 to 7, but the text has 2"),
        ("a b####[(__import__('os'))]", "expected a list such as"),
        ("text,term\nsoup and soup,soup", 'line 2: the term "soup" is in the text 2 times'),
        pytest.param(
            '{"text": "a", "x": ' + "[" * 101 + "]" * 101 + "}", "100 levels", id="101 levels"
        ),
        pytest.param("<review>" * 101 + "</review>" * 101, "100 levels", id="deep xml"),
        pytest.param('{"text": ' + "[" * 100_000, "nested too deeply", id="recursion limit"),
        pytest.param(json.dumps({"text": "a" * (MAX_TEXT_LENGTH + 1)}), "limit is", id="long text"),
        ("\n", "the file is empty"),
        ("{\\rtf1\\ansi The soup was hot.\\par}", "an RTF document"),
        ('```json\n[\n{"text": "a"}\n]\n```', "Remove the comment or code fence"),
        (
            "id,annotator,annotation_id,text,ner\n1,1,1,a b,[{'start': 0}]",
            'line 2: not valid JSON.*"ner" must be a list',
        ),
        ("a b####a=O b=POS", '"POS" is not a tag'),
        ("text,term\nHot tea,tea\nNo.", "line 3: the row has 1 of 2 cells"),
        ('<?xml version="1.0" encoding="hex"?><sentences/>', 'unknown encoding "hex"'),
        ("The soup was hot.", "not the start of a labelled format"),
        ("<sentences><sentence>", "not well-formed XML"),
        ("<html></html>", "no <sentence> elements"),
        ('<!DOCTYPE s [<!ENTITY a "aa">]><s>&a;</s>', "entity declarations are not allowed"),
        ("<sentence><text>a</text><aspectTerm term='a'/></sentence>", "needs integers"),
    ],
)
def test_error_message_states_cause(content, message, tmp_path):
    (tmp_path / "file").write_text(content)
    with pytest.raises(AbsaError, match=message):
        read_labelled(tmp_path / "file")


@pytest.mark.parametrize("predicted", [[], [{"start": 0, "end": 3}]])
def test_read_gold_rejects_conflicting_span_fields(tmp_path, predicted):
    record = {"text": "Hot soup", "aspects": predicted, "label": [[4, 8, "ASP"]]}
    path = tmp_path / "a.jsonl"
    path.write_text(json.dumps(record))
    with pytest.raises(AbsaError, match='second set of spans, in "label"'):
        read_gold(path)
    path.write_text(json.dumps(record | {"aspects": [{"start": 4, "end": 8}]}))
    assert [span.term for span in read_gold(path)[0].aspects] == ["soup"]


def test_read_gold_rejects_edited_terms_column(tmp_path):
    predicted = Sentence("1", "Hot soup and tea", (Span("soup", 4, 8, 0.9),))
    path = tmp_path / "a.csv"
    write_sentences([predicted], path)
    assert [span.term for span in read_gold(path)[0].aspects] == ["soup"]
    path.write_bytes(path.read_bytes().replace(b",soup,", b",soup; tea,"))
    with pytest.raises(AbsaError, match='"soup; tea" in "terms", but its spans are "soup"'):
        read_gold(path)


@pytest.mark.parametrize("names", ["term,term", "Aspect,Aspect 2", "term,term.1"])
def test_second_term_column_is_rejected(tmp_path, names):
    path = tmp_path / "a.csv"
    path.write_text(f"text,{names}\nHot soup and tea,soup,tea")
    with pytest.raises(AbsaError, match="second column of terms"):
        read_gold(path)


def test_records_before_truncation_are_yielded(read_unlabelled, monkeypatch):
    monkeypatch.setattr("absa.data.formats.source._SAMPLE_BYTES", 64)
    texts = [f"Review {number} is {number**3}." for number in range(5000)]
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    *sentences, error = read_unlabelled(gzip.compress(lines.encode(), 1)[:-100])
    assert len(sentences) > 4000
    assert get_texts(sentences) == texts[: len(sentences)]
    assert isinstance(error, TruncatedReadError)
    assert "truncated" in str(error)
