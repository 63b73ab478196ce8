"""Decoding emission scores into tags, in NumPy, so that exported models predict without torch."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from absa.text.bio import OUTSIDE, Tagging
from absa.text.subwords import FloatArray
from absa.utils.batching import batch_by_length


def decode_argmax(sentence_emissions: Sequence[FloatArray]) -> list[Tagging]:
    """Return the most probable tag of each word, with its softmax probability.

    Args:
        sentence_emissions: For each sentence, scores of shape (words, tags).
    """
    if not sentence_emissions:
        return []
    emissions = np.concatenate(sentence_emissions)
    best_tags = emissions.argmax(1)
    tags = best_tags.tolist()
    probabilities = _compute_tag_probabilities(emissions, best_tags).tolist()
    bounds = pairwise(accumulate(map(len, sentence_emissions), initial=0))
    return [Tagging(tags[start:end], probabilities[start:end]) for start, end in bounds]


def decode_viterbi(
    sentence_emissions: Sequence[FloatArray], transitions: FloatArray
) -> list[Tagging]:
    """Return each sentence's best path under a CRF, with the marginal probability of each tag.

    Args:
        sentence_emissions: For each sentence, scores of shape (words, tags).
        transitions: Scores indexed by [previous tag, next tag]. A sentence starts and ends as if
            next to an O.
    """
    taggings: dict[int, Tagging] = {}
    lengths = [len(emissions) for emissions in sentence_emissions]
    for batch in batch_by_length(lengths, len(lengths)):
        emissions = np.stack([sentence_emissions[index] for index in batch], axis=1)
        paths = _find_best_paths(emissions, transitions)
        forward = _compute_forward_scores(emissions, transitions)
        backward = _compute_forward_scores(emissions[::-1], transitions.T)[::-1]
        # Both passes include a word's emission, which must count once.
        marginals = _compute_tag_probabilities(forward + backward - emissions, paths)
        batch_taggings = map(Tagging, paths.T.tolist(), marginals.T.tolist(), strict=True)
        taggings.update(zip(batch, batch_taggings, strict=True))
    return [taggings[index] for index in range(len(lengths))]


def _compute_tag_probabilities(scores: FloatArray, tags: NDArray[np.intp]) -> FloatArray:
    """Return the softmax of `scores` over the last axis, evaluated at `tags`."""
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    tag_weights = np.take_along_axis(weights, tags[..., None], -1)[..., 0]
    probabilities: FloatArray = tag_weights / weights.sum(-1)
    return probabilities


def _compute_forward_scores(emissions: FloatArray, transitions: FloatArray) -> FloatArray:
    """Run the forward algorithm in log space, on `emissions` of shape (words, sentences, tags)."""
    scores = [transitions[OUTSIDE] + emissions[0]]
    for emission in emissions[1:]:
        scores.append(np.logaddexp.reduce(scores[-1][:, :, None] + transitions, 1) + emission)
    return np.stack(scores)


def _find_best_paths(emissions: FloatArray, transitions: FloatArray) -> NDArray[np.intp]:
    """Run the Viterbi algorithm on `emissions` of shape (words, sentences, tags)."""
    best_scores = [transitions[OUTSIDE] + emissions[0]]
    for emission in emissions[1:]:
        best_scores.append((best_scores[-1][:, :, None] + transitions).max(1) + emission)
    next_tags = np.full(emissions.shape[1], OUTSIDE)
    reversed_paths = []
    for scores in reversed(best_scores):
        next_tags = (scores + transitions.T[next_tags]).argmax(1)
        reversed_paths.append(next_tags)
    return np.stack(reversed_paths[::-1])
