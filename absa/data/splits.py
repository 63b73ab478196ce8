"""Seeded splits that keep duplicates, and the sentences of a review, together."""

from collections.abc import Container, Sequence
from functools import cache
from typing import NamedTuple

from absa.data.sentence import MIN_DISTINCTIVE_WORDS, Sentence, get_match_keys, split_words
from absa.utils.errors import AbsaError
from absa.utils.hashing import hash_json

# A group is oversized if it has more sentences than this, and more than 1/20 of all sentences.
_MAX_GROUP_SIZE = 100


class Split(NamedTuple):
    """The sentences to train on, and the held-out sentences to score on."""

    train: list[Sentence]
    held_out: list[Sentence]


def split_holdout(sentences: Sequence[Sentence], fraction: float, seed: int = 0) -> Split:
    """Hold out about `fraction` of `sentences`, selected by `seed`. Both parts keep their order."""
    target_size = fraction * len(sentences)
    held_out_indices: set[int] = set()
    for group in _make_shuffled_groups(sentences, seed):
        # Skip a group that would move the holdout's size further from the target.
        if len(held_out_indices) + len(group) / 2 <= target_size:
            held_out_indices.update(group)
    return _partition_sentences(sentences, held_out_indices)


def assign_folds(sentences: Sequence[Sentence], fold_count: int, seed: int = 0) -> list[int]:
    """Return the fold index of each sentence, for `fold_count` folds of about equal size.

    Raises:
        AbsaError: There are fewer distinct sentences or reviews than folds.
    """
    groups = _make_shuffled_groups(sentences, seed)
    if len(groups) < fold_count:
        raise AbsaError(
            f"{fold_count} folds need as many distinct sentences or reviews, "
            f"and there are {len(groups)}. Label more data."
        )
    fold_indices, fold_sizes = [0] * len(sentences), [0] * fold_count
    for group in groups:
        smallest_fold = fold_sizes.index(min(fold_sizes))
        fold_sizes[smallest_fold] += len(group)
        for index in group:
            fold_indices[index] = smallest_fold
    return fold_indices


def split_folds(sentences: Sequence[Sentence], fold_count: int) -> list[Split]:
    """Return the cross-validation splits of `sentences`, one per fold of `assign_folds`."""
    indices_by_fold: list[set[int]] = [set() for _ in range(fold_count)]
    for index, fold in enumerate(assign_folds(sentences, fold_count)):
        indices_by_fold[fold].add(index)
    return [_partition_sentences(sentences, indices) for indices in indices_by_fold]


def remove_overlap(sentences: Sequence[Sentence], held_out: Sequence[Sentence]) -> list[Sentence]:
    """Return the `sentences` that share no text or distinctive sentence with `held_out`."""
    held_out_keys = {key for sentence in held_out for key in get_match_keys(sentence.text)}
    return [
        sentence
        for sentence in sentences
        if held_out_keys.isdisjoint(get_match_keys(sentence.text))
    ]


def _partition_sentences(sentences: Sequence[Sentence], held_out_indices: Container[int]) -> Split:
    split = Split([], [])
    for index, sentence in enumerate(sentences):
        if index in held_out_indices:
            split.held_out.append(sentence)
        else:
            split.train.append(sentence)
    return split


def _make_shuffled_groups(sentences: Sequence[Sentence], seed: int) -> list[list[int]]:
    groups = _group_connected_sentences(sentences, min_word_count=0)
    if max(map(len, groups), default=0) > max(_MAX_GROUP_SIZE, len(sentences) / 20):
        # Common short sentences, such as "Thanks!", have connected unrelated reviews.
        groups = _group_connected_sentences(sentences, MIN_DISTINCTIVE_WORDS)
    # Unlike a random generator, a hash gives the same order in every library version.
    return sorted(groups, key=lambda group: hash_json([seed, sentences[group[0]].text]))


def _group_connected_sentences(
    sentences: Sequence[Sentence], min_word_count: int
) -> list[list[int]]:
    """Group the indices of sentences that have the same review id or the same words.

    A sentence of a review is connected by its words only if it has at least `min_word_count`.
    """
    from scipy.cluster.hierarchy import DisjointSet

    @cache  # `fit_out_of_fold` passes a long record once for each of its sentences.
    def get_words(text: str) -> tuple[str, ...]:
        return tuple(split_words(text))

    components = DisjointSet(range(len(sentences)))
    first_index_by_key: dict[object, int] = {}
    for index, sentence in enumerate(sentences):
        words = get_words(sentence.text)
        if sentence.review is None or len(words) >= min_word_count:
            components.merge(index, first_index_by_key.setdefault(words, index))
        if sentence.review is not None:
            components.merge(index, first_index_by_key.setdefault(sentence.review, index))
    return sorted(map(sorted, components.subsets()))
