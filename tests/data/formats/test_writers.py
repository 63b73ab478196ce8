"""Writing each output format, and reading it back."""

import csv
import json
from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from absa.data.formats import write_sentences
from absa.data.formats.parsing.serialization import serialize_sentence
from absa.data.sentence import Sentence, Span, validate_spans
from absa.utils.errors import AbsaError
from tests.data.formats.support import read_labelled
from tests.support import CASES, make_sentence

OUTPUT_SUFFIXES = [".jsonl", ".json", ".csv", ".conll", ".xml"]


@st.composite
def draw_sentence(draw):
    text = draw(st.text(st.characters() | st.sampled_from("\r\n\t ,;\"'=#<&"), max_size=20))
    offsets = draw(st.lists(st.tuples(st.integers(0, 20), st.integers(0, len(text))), max_size=3))
    spans = (Span(text[start:end], start, end) for start, end in offsets if text[start:end].strip())
    # JSON decodes a surrogate pair as a single character.
    assume(json.loads(json.dumps(text)) == text)
    return Sentence(draw(st.sampled_from(["1", "-a", "x y"])), text, validate_spans(text, spans))


@pytest.mark.parametrize("count", [0, 1, 2])
def test_json_output_is_a_json_list(tmp_path, count):
    sentences = [make_sentence("Hot [soup].")] * count
    write_sentences(iter(sentences), tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text()) == list(
        map(serialize_sentence, sentences)
    )


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_round_trip_preserves_special_characters_overlaps_and_other_fields(suffix, tmp_path):
    sentences = [
        *read_labelled(CASES / "awkward.jsonl"),
        *read_labelled(CASES / "semeval-2014.xml"),
        Sentence("7", "=Hot soup \ud83d", (Span("soup", 5, 9),), "r1", {"stars": "5"}),
    ]
    write_sentences(sentences, tmp_path / f"out{suffix}")
    actual = read_labelled(tmp_path / f"out{suffix}")
    assert [replace(record, other_fields={}) for record in actual[:-1]] == sentences[:-1]
    assert actual[-1] == sentences[-1]


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
@given(sentences=st.lists(draw_sentence(), min_size=1, max_size=3))
def test_round_trip_preserves_arbitrary_sentences(tmp_path_factory, suffix, sentences):
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    write_sentences(sentences, path)
    assert read_labelled(path) == sentences


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
@pytest.mark.parametrize("text", ["$T$", "a####a=O b", "<review>", "lid[-2]##it sticks"])
def test_round_trip_preserves_text_with_syntax_of_another_format(tmp_path, suffix, text):
    sentences = [Sentence("1", text), Sentence("2", text)]
    write_sentences(sentences, tmp_path / f"out{suffix}")
    assert read_labelled(tmp_path / f"out{suffix}") == sentences


def test_csv_output_escapes_formulas(tmp_path):
    texts = ["=1+1", "+x", "-2+3", "@A1", " =B2", "\t=1"]
    sentences = [
        Sentence(text, text, validate_spans(text, [Span(text, 0, len(text))]), text, {text: text})
        for text in texts
    ]
    write_sentences(sentences, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert [record.text for record in read_labelled(tmp_path / "out.csv")] == texts


def test_failed_write_preserves_existing_file(tmp_path):
    path = tmp_path / "out.jsonl"
    sentence = make_sentence("Hot [soup].")
    write_sentences([sentence], path)

    def yield_then_fail():
        yield replace(sentence, id="2")
        raise AbsaError("invalid record")

    with pytest.raises(AbsaError):
        write_sentences(yield_then_fail(), path)
    assert (read_labelled(path), list(tmp_path.iterdir())) == ([sentence], [path])
