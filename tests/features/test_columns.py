from collections import Counter

import numpy as np
import pytest

from absa.data.corpus import Corpus
from absa.features import orientation, similarity
from absa.features.columns import COLUMNS, Lexicons
from absa.features.token_table import EMPTY_SLOT, ColumnEncoder
from absa.text.annotation import Depth, annotate
from absa.utils.errors import AbsaError

SIMILAR_WORDS = similarity.SimilarWords({"screen screens": ["display", "panel", "monitor"]})
LEXICONS = Lexicons({"screen"}, SIMILAR_WORDS, {"screen": -1.1})


@pytest.fixture(scope="module")
def sentences():
    texts = ["The Screen is dim.", "The screen is big.", "Fine"]
    return [tokens for (tokens,) in annotate(texts, Depth.FULL)]


def test_category_sizes_match_the_paper():
    sizes = Counter(column.category for column in COLUMNS.values())
    assert list(sizes.values()) == [22, 15, 3, 3, 14, 1, 1, 1, 5, 5, 2, 21, 5, 4]


def test_attribute_values_of_a_token(sentences):
    expected = {
        "word": "Screen",
        "lower": "screen",
        "dep": "nsubj",
        "4-grams": ["scre", "cree", "reen"],
        "head_word": "is",
        "head_dep": "ROOT",
        "prefix": "scr",
        "suffix": "een",
        "frequent_aspect": True,
        "starts_with_digit": False,
        "starts_with_capital": True,
        "length": 6,
        "similar2": "panel",
        "orientation": -2,
        "shape": "Xxxxx",
        "is_stop": False,
    }
    actual = {
        name: COLUMNS[name].attribute.compute_values(sentences[0], LEXICONS)[1] for name in expected
    }
    assert actual == expected


def test_offset_columns_are_shifted_within_sentence_boundaries(sentences):
    fitted_encoder = ColumnEncoder.fit(list(COLUMNS), sentences, [LEXICONS] * 3, min_count=2)
    column_encoder = ColumnEncoder(["lower[-1]", "lower", "2-grams"], fitted_encoder.vocabularies)
    table = column_encoder.encode(sentences, [LEXICONS] * 3)
    dim_codes, big_codes, fine_codes = table.split_by_sentence(table.codes)
    # "dim" and "big" are both rare, so they share a code.
    assert np.array_equal(dim_codes[:, :2], big_codes[:, :2])
    assert dim_codes[0, 0] == fine_codes[0, 0] != dim_codes[1, 0]
    assert len(set(dim_codes[1:, 0] - dim_codes[:-1, 1])) == 1
    assert (fine_codes[0, 2:] != EMPTY_SLOT).sum() == 3
    assert not set(table.codes[:, 0]) & set(table.codes[:, 1])


def test_orientation_reflects_cooccurrence_with_seed_words(tmp_path):
    (tmp_path / "good.txt").write_text("; Hu and Liu's header\n\nYummy\n")
    corpus = Corpus.from_texts("c", ["yummy crisp fries"] * 5 + ["awful soggy fries"] * 5)
    positive_seeds = orientation.read_lexicon(tmp_path / "good.txt")
    scores = orientation.compute_orientations(corpus, positive_seeds, orientation.NEGATIVE_SEEDS)
    assert scores["soggy"] < scores["fries"] == 0 < scores["crisp"]


def test_similar_words_from_glove_are_ordered_by_cosine(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("a 1 0\nb 9 1\nc 1 1\nd 0 1\ne -1 0\n")
    assert similarity.load_from_glove(path).by_word["a"] == ["b", "c", "d"]


def test_malformed_glove_line_is_rejected(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("a 1 0\nb one 1\n")
    with pytest.raises(AbsaError, match="line 2"):
        similarity.load_from_glove(path)


def test_similar_words_from_spacy_cover_review_vocabulary():
    neighbours_by_word = similarity.load_from_spacy().by_word
    assert {"screen", "battery", "pizza", "trackpad", "the"} <= set(neighbours_by_word)
    assert "feta" in neighbours_by_word["lasagna"]
