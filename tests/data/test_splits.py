from operator import attrgetter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa.data.dataset import Dataset
from absa.data.sentence import Sentence
from absa.data.splits import split_folds, split_holdout
from absa.utils.errors import AbsaError
from tests.support import make_sentence


@given(st.lists(st.tuples(st.integers(0, 30), st.none() | st.integers(0, 30), st.booleans())))
def test_duplicates_and_reviews_stay_together(rows):
    sentences = [
        Sentence(index, f"TEXT {text}!" if is_uppercase else f"text {text}", review=review)
        for index, (text, review, is_uppercase) in enumerate(rows)
    ] + [Sentence(-number, f"other {number}") for number in (1, 2, 3)]
    folds = split_folds(sentences, 3)
    held_out_ids = [sentence.id for fold in folds for sentence in fold.held_out]
    assert sorted(held_out_ids) == sorted(sentence.id for sentence in sentences)
    for train, held_out in [split_holdout(sentences, 0.3), *folds]:
        assert len(train) + len(held_out) == len(sentences)
        for get_key in (lambda sentence: sentence.text.lower().rstrip("!"), attrgetter("review")):
            assert {*map(get_key, train)} & {*map(get_key, held_out)} <= {None}


def test_holdout_has_the_requested_size_and_depends_on_the_seed():
    sentences = [Sentence(number, f"text {number}") for number in range(200)]
    first, repeated, reseeded = (
        split_holdout(sentences, 0.15, seed).held_out for seed in (0, 0, 1)
    )
    assert len(first) == 30
    assert first == repeated != reseeded


def test_common_short_sentences_do_not_connect_reviews():
    sentences = [
        Sentence(f"{review}.{index}", text, review=review)
        for review in range(300)
        for index, text in enumerate([f"Review {review}", "Thanks!" if review % 3 else ":)"])
    ]
    assert [len(fold.held_out) for fold in split_folds(sentences, 5)] == [120] * 5


@given(*[st.lists(st.integers(0, 40))] * 3)
def test_training_excludes_exactly_the_sentences_of_a_later_split(train, dev, test):
    splits = [
        [Sentence(number, template.format(number)) for number in numbers]
        for template, numbers in (("text {}", train), ("Text {}.", dev), ("TEXT {}!", test))
    ]
    dataset = Dataset("shop", "shop", *splits)
    train_ids, dev_ids = ([sentence.id for sentence in split] for split in dataset.train_and_dev)
    expected_train = [number for number in train if number not in {*dev, *test}]
    expected_dev = [number for number in dev if number not in test]
    if dev:
        assert (train_ids, dev_ids) == (expected_train, expected_dev)
    assert sorted(train_ids + dev_ids) == sorted(expected_train + expected_dev)
    assert set(train_ids).isdisjoint(dev_ids)
    assert dataset.excluded_train_count == len(train + dev) - len(expected_train + expected_dev)


def test_review_containing_a_test_sentence_is_excluded():
    review = make_sentence("I love it. The [battery] lasts for two whole days.")
    unrelated = make_sentence("Nice [keys].")
    test = make_sentence("The [battery] lasts for two whole days")
    dataset = Dataset("shop", "shop", [review, unrelated], [make_sentence("Bad [fan].")], [test])
    assert dataset.train_and_dev.train == [unrelated]


@pytest.mark.parametrize("indices", [(0, 1, 0), (0, 0, 1), (0, 1, 1)])
def test_identical_splits_are_rejected(indices):
    splits = [[make_sentence("Nice [keys].")], [make_sentence("Bad [fan].")]]
    with pytest.raises(AbsaError, match='"shop" overlap: 1 sentences'):
        Dataset("shop", "shop", *(splits[index] for index in indices)).check_trainable()
