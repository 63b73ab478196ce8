"""An averaged structured perceptron over integer-coded features, compiled by Numba.

It approximates a CRF in the fitness, which trains thousands of taggers. It releases the GIL, and
its weights are integers, so its output is the same on any thread.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from absa.features.token_table import EMPTY_SLOT, Codes
from absa.selection.problem import Tags
from absa.text.bio import BEGIN, INSIDE, OUTSIDE, TAGS

_TAG_COUNT = len(TAGS)
_FORBIDDEN_SCORE = -(1 << 60)

# One column per tag. One row per code, followed by one row of transitions per previous tag.
type Weights = NDArray[np.int64]


@njit(cache=True, nogil=True)
def tag_out_of_fold(
    codes: Codes,
    slot_indices: NDArray[np.intp],
    code_count: int,
    sentence_bounds: Codes,
    gold_tags: Tags,
    folds: Codes,
    sentence_order: Codes,
) -> Tags:
    """Tag the sentences of each fold with a perceptron that is trained on the other folds.

    Args:
        codes: The (tokens, slots) matrix of a `TokenTable`.
        slot_indices: The slots to use as features.
        code_count: The number of possible codes.
        sentence_bounds: The first token of each sentence, followed by the number of tokens.
        gold_tags: The gold tag of each token.
        folds: The fold of each sentence, counted from 0.
        sentence_order: Sentence indices in training order, with all epochs concatenated.

    Returns:
        The predicted tag of each token.
    """
    offsets, features = _pack_features(codes, slot_indices)
    held_out_tags = np.zeros_like(gold_tags)
    training_tags = np.zeros_like(gold_tags)
    backpointers = np.zeros((len(gold_tags), _TAG_COUNT), np.int8)
    for fold in range(folds.max() + 1):
        weights = np.zeros((code_count + _TAG_COUNT, _TAG_COUNT), np.int64)
        # The sum of step * update, from which the averaged weights follow.
        weighted_updates = np.zeros_like(weights)
        step = 1
        for sentence in sentence_order:
            if folds[sentence] != fold:
                start, stop = sentence_bounds[sentence], sentence_bounds[sentence + 1]
                _decode_viterbi(
                    weights, offsets, features, start, stop, backpointers, training_tags
                )
                _update_weights(
                    weights,
                    weighted_updates,
                    step,
                    offsets,
                    features,
                    start,
                    stop,
                    gold_tags,
                    training_tags,
                )
                step += 1
        # The sum over all steps gives the same best path as the mean, and stays an integer.
        summed_weights = weights * step - weighted_updates
        for sentence in np.flatnonzero(folds == fold):
            start, stop = sentence_bounds[sentence], sentence_bounds[sentence + 1]
            _decode_viterbi(
                summed_weights, offsets, features, start, stop, backpointers, held_out_tags
            )
    return held_out_tags


@njit(cache=True, nogil=True)
def _pack_features(
    codes: Codes, slot_indices: NDArray[np.intp]
) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """Return (offsets, features): token t has the codes features[offsets[t] : offsets[t + 1]]."""
    offsets = np.zeros(len(codes) + 1, np.int64)
    features = np.empty(len(codes) * len(slot_indices) + 1, np.uint32)
    feature_count = 0
    for token in range(len(codes)):
        for slot in slot_indices:
            code = codes[token, slot]
            # Storing unconditionally lets the compiler avoid a branch. The next code overwrites
            # an empty slot.
            features[feature_count] = code
            if code != EMPTY_SLOT:
                feature_count += 1
        offsets[token + 1] = feature_count
    return offsets, features


@njit(cache=True, nogil=True)
def _decode_viterbi(
    weights: Weights,
    offsets: NDArray[np.int64],
    features: NDArray[np.uint32],
    start: int,
    stop: int,
    backpointers: Tags,
    output_tags: Tags,
) -> None:
    """Write the best valid tags to `output_tags[start:stop]`. The tag before `start` is O."""
    transitions = weights[-_TAG_COUNT:]
    path_scores = np.full(_TAG_COUNT, _FORBIDDEN_SCORE)
    path_scores[OUTSIDE] = 0
    next_scores = np.empty_like(path_scores)
    for token in range(start, stop):
        outside_score = begin_score = inside_score = 0
        for feature in features[offsets[token] : offsets[token + 1]]:
            outside_score += weights[feature, OUTSIDE]
            begin_score += weights[feature, BEGIN]
            inside_score += weights[feature, INSIDE]
        for tag, emission in enumerate((outside_score, begin_score, inside_score)):
            best_score, best_previous_tag = _FORBIDDEN_SCORE, BEGIN
            for previous_tag in range(_TAG_COUNT):
                score = path_scores[previous_tag] + transitions[previous_tag, tag]
                if score > best_score and not (previous_tag == OUTSIDE and tag == INSIDE):
                    best_score, best_previous_tag = score, previous_tag
            next_scores[tag] = best_score + emission
            backpointers[token, tag] = best_previous_tag
        path_scores, next_scores = next_scores, path_scores
    tag = int(path_scores.argmax())
    for token in range(stop - 1, start - 1, -1):
        output_tags[token] = tag
        tag = backpointers[token, tag]


@njit(cache=True, nogil=True)
def _update_weights(
    weights: Weights,
    weighted_updates: Weights,
    step: int,
    offsets: NDArray[np.int64],
    features: NDArray[np.uint32],
    start: int,
    stop: int,
    gold_tags: Tags,
    predicted_tags: Tags,
) -> None:
    """Move the weights towards one sentence's gold tags and away from its predicted tags."""
    first_transition_row = len(weights) - _TAG_COUNT
    for tags, sign in ((gold_tags, 1), (predicted_tags, -1)):
        previous_tag, was_wrong = OUTSIDE, False
        for token in range(start, stop):
            tag, is_wrong = tags[token], gold_tags[token] != predicted_tags[token]
            if is_wrong:
                for feature in features[offsets[token] : offsets[token + 1]]:
                    weights[feature, tag] += sign
                    weighted_updates[feature, tag] += sign * step
            if is_wrong or was_wrong:
                weights[first_transition_row + previous_tag, tag] += sign
                weighted_updates[first_transition_row + previous_tag, tag] += sign * step
            previous_tag, was_wrong = tag, is_wrong
