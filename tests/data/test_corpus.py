import gzip
import json
import random

import pytest

from absa.data.corpus import Corpus, add_corpus
from absa.data.dataset import Dataset
from absa.data.sentence import Sentence
from absa.utils.errors import AbsaError

pytestmark = pytest.mark.usefixtures("new_home")

REVIEWS = [
    f"Review {number} says the {'Laptops' if number % 2 else 'soups'} here are fine."
    for number in range(400)
]


def add_and_read_corpus(tmp_path, content, name="mine", **options):
    (tmp_path / "file").write_bytes(content)
    add_corpus(name, [tmp_path / "file"], **options)
    return list(Corpus.load_installed(name))


def make_json_lines(text_field):
    records = [{text_field: review.replace(" says", "\nsays"), "stars": 3} for review in REVIEWS]
    return "\n".join(map(json.dumps, [{"stars": 1}, *records])).encode()


PLAIN_TEXT = "\n".join(REVIEWS).encode()
CSV_TEXT = "\n".join(["Stars;Review", *(f"5;{review}" for review in REVIEWS)]).encode()


@pytest.mark.parametrize(
    "content",
    [
        PLAIN_TEXT,
        gzip.compress(PLAIN_TEXT),
        make_json_lines("text"),
        gzip.compress(make_json_lines("reviewText")),
        CSV_TEXT,
    ],
    ids=["plain", "gzip", "yelp", "amazon", "csv"],
)
def test_each_format_gives_the_same_reviews(tmp_path, content):
    assert add_and_read_corpus(tmp_path, content) == REVIEWS


def test_sample_is_seeded_and_drawn_after_filtering(tmp_path):
    first, repeated, reseeded = (
        add_and_read_corpus(tmp_path, PLAIN_TEXT, name, sample=80, keywords=["laptop"], seed=seed)
        for name, seed in (("a", 0), ("b", 0), ("c", 1))
    )
    assert first == repeated != reseeded
    assert len(set(first)) == 80
    assert set(first) <= set(REVIEWS[1::2])
    assert 25 < len(set(first) & set(REVIEWS[200:])) < 55


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n \n", "empty"),
        (b"Good food.\n", "too small"),
        (random.Random(0).randbytes(20_000), "binary"),
        (bytes(20_000), "binary"),
        (gzip.compress(PLAIN_TEXT)[:-40], "truncated"),
        (b'{"business_id": "1"}\n', "which column holds the text"),
        (b'<?xml version="1.0"?>\n' + PLAIN_TEXT, "not well-formed XML"),
    ],
    ids=["empty", "tiny", "random", "zeros", "cut", "no text", "xml"],
)
def test_invalid_corpus_is_rejected(tmp_path, content, cause):
    with pytest.raises(AbsaError, match=cause):
        add_and_read_corpus(tmp_path, content)
    assert Corpus.load_installed("mine") is None


def test_reviews_containing_a_distinctive_test_sentence_are_excluded():
    corpus = Corpus.from_texts("c", ["Wow.THE soup was hot, and very spicy!", "The soup was hot."])
    test_texts = ["The soup was hot and very spicy.", "The soup was hot."]
    assert list(corpus.exclude_sentences(test_texts)) == ["The soup was hot."]
    assert len(list(corpus.exclude_sentences(["The soup was hot and very sweet."]))) == 2


def test_fingerprint_depends_only_on_the_excluded_reviews():
    corpus = Corpus.from_texts("c", REVIEWS)
    unchanged_corpora = [
        corpus.exclude_sentences([f"No review has these {number} words in it."])
        for number in (1, 2)
    ]
    assert unchanged_corpora[0].fingerprint == unchanged_corpora[1].fingerprint
    assert corpus.exclude_sentences(REVIEWS[:1]).fingerprint != corpus.fingerprint


@pytest.mark.parametrize(
    "test_text",
    [
        "I do n't like the battery -LRB- it is weak -RRB- .",
        "It came on Monday. I don't like the battery (it is weak).",
    ],
)
def test_sentence_matches_when_tokenized_or_inside_a_longer_record(test_text):
    review = "I don't like the battery (it is weak)."
    corpus = Corpus.from_texts("c", ["Fine.", review])
    assert list(corpus.exclude_sentences([test_text])) == ["Fine."]
    dataset = Dataset("d", "c", [Sentence(1, review)], [], [])
    assert dataset.source.count_matches([Sentence(2, test_text)]) == 1
