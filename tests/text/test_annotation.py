from types import SimpleNamespace

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from absa.data.tagging import decode_spans, encode_spans
from absa.metrics.scores import count_unreachable_spans
from absa.text import bio
from absa.text.annotation import Depth, annotate
from absa.text.pipelines import Pipeline
from absa.text.sentences import MAX_SENTENCE_LENGTH, iter_sentence_offsets
from absa.utils.errors import AbsaError
from tests.support import make_sentence


def split_sentences(text):
    return [text[start:end] for start, end in iter_sentence_offsets(text)]


def test_sentence_splitting_handles_abbreviations_quotes_and_line_breaks():
    text = 'Try the St. Louis ribs. "Wow!" It cost 2.50, i.e. little.\n\nhard\nwrapped'
    assert split_sentences(text) == [
        "Try the St. Louis ribs.",
        '"Wow!"',
        "It cost 2.50, i.e. little.",
        "hard\nwrapped",
    ]


@given(st.text("aB. \n,", max_size=30), st.integers(1, 400))
def test_sentences_are_bounded_and_cover_the_text(fragment, repeat_count):
    sentences = split_sentences(fragment * repeat_count)
    assert "".join("".join(sentences).split()) == "".join((fragment * repeat_count).split())
    assert all(0 < len(sentence) <= MAX_SENTENCE_LENGTH for sentence in sentences)


def test_overlong_sentence_is_not_split_inside_a_term():
    sentences = split_sentences("the extended battery life " * 500)
    assert sum(sentence.count("extended battery life") for sentence in sentences) == 500


@given(st.text(st.characters(), max_size=60))
def test_tokens_match_their_offsets(text):
    for tokens in annotate([text], Depth.FULL)[0]:
        for word, start in zip(tokens.words, tokens.starts, strict=True):
            assert text[start : start + len(word)] == word == word.strip()


def test_tags_round_trip_for_adjacent_terms():
    sentence = make_sentence("Good  [pizza] [fresh pasta],awful [service].Never again")
    (tokens,) = annotate([sentence.text], Depth.WORDS)[0]
    tags = encode_spans(tokens, sentence.aspects)
    assert "".join(bio.TAGS[tag] for tag in tags) == "OBBIOOBOOO"
    spans = decode_spans(
        sentence.text, tokens, bio.Tagging(tags, [index / 10 for index in range(10)])
    )
    assert [(span.term, span.confidence) for span in spans] == [
        ("pizza", 0.1),
        ("fresh pasta", 0.2),
        ("service", 0.6),
    ]


def test_span_inside_a_word_is_counted_as_unreachable():
    sentences = [make_sentence("Their [sushi]bar has [tea]."), make_sentence("")]
    assert count_unreachable_spans(sentences) == 1


def test_failed_pipeline_download_names_the_directory_to_copy(tmp_path, monkeypatch):
    def raise_connection_error(*arguments, **options):
        raise requests.ConnectionError

    monkeypatch.setattr(requests, "get", raise_connection_error)
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setenv("ABSA_PIPELINES", str(tmp_path))
    with pytest.raises(AbsaError, match=f"copy .* to {tmp_path / 'en_absent-1.0'}"):
        Pipeline("en_absent", "1.0", 1, "00").fetch_directory()
