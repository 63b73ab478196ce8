"""Text encodings, line endings and compression."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa.data.formats import ReadOptions, read_sentences
from absa.data.formats.parsing.serialization import serialize_sentence
from absa.utils.errors import AbsaError
from tests.data.formats.support import get_texts, read_labelled
from tests.support import make_sentence

FILE_ENCODERS = {
    "utf-8": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: ("\n \n" + text.replace("\n", "\n\n")).encode(),
    "upper-case keys": lambda text: (
        text.replace('"text"', '"Text"').replace('"end"', '"END"').encode()
    ),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("variant", FILE_ENCODERS)
def test_records_are_independent_of_encoding_and_line_endings(variant, tmp_path):
    sentences = [
        make_sentence("The [crème brûlée] at the café was perfect.", "1"),
        make_sentence("It\u2019s a £9 [soup], and “worth it”.", "2"),
    ]
    text = "".join(
        json.dumps(serialize_sentence(sentence), ensure_ascii=False) + "\n"
        for sentence in sentences
    )
    (tmp_path / "file").write_bytes(FILE_ENCODERS[variant](text))
    assert read_labelled(tmp_path / "file") == sentences


@given(texts=st.lists(st.text(), min_size=1, max_size=4), escaped=st.booleans())
def test_arbitrary_unicode_text_is_preserved(tmp_path_factory, texts, escaped):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    lines = (json.dumps({"text": text, "aspects": []}, ensure_ascii=escaped) for text in texts)
    path.write_bytes("\n".join(lines).encode())
    assert [sentence.text for sentence in read_labelled(path)] == texts


def test_invalid_bytes_in_explicit_encoding_raise_error(tmp_path):
    line = '{"text": "café", "aspects": []}\n'
    (tmp_path / "file").write_bytes(line.encode() + line.encode("cp1252"))
    with pytest.raises(AbsaError, match=r"line 2: .*invalid in the file's encoding"):
        list(read_sentences(tmp_path / "file", ReadOptions(encoding="utf-8")))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("padding", ["", "x", "xx", "xxx"])
def test_encoding_sample_does_not_split_multibyte_character(
    tmp_path, monkeypatch, encoding, padding
):
    monkeypatch.setattr("absa.data.formats.source._SAMPLE_BYTES", 16)
    text = padding + "😋" * 20 + " soup"
    (tmp_path / "file").write_bytes(text.encode(encoding))
    assert [
        record.text for record in read_sentences(tmp_path / "file", ReadOptions(labelled=False))
    ] == [text]


def test_windows_1252_with_one_valid_utf_8_sequence_is_detected(read_unlabelled):
    lines = ["The CAFÉ\u2019S soup was fine.", "We liked the crème brûlée at the café."]
    assert get_texts(read_unlabelled("\n".join(lines).encode("cp1252"))) == lines
