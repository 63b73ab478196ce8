"""Bootstrap resampling of test sentences, and the statistics of their span counts."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from absa.metrics.counts import Counts

RESAMPLE_COUNT = 10_000

# The number of sentence weights per block of resamples, which bounds the bootstrap's memory.
_MAX_BLOCK_SIZE = 8_000_000

type FloatArray = NDArray[np.float64]
# An elementwise function of the gold, predicted and correct span counts.
type Statistic = Callable[[FloatArray, FloatArray, FloatArray], FloatArray]


def compute_f1(gold: FloatArray, predicted: FloatArray, correct: FloatArray) -> FloatArray:
    """Compute F1 in percent from arrays of span counts."""
    return 200 * correct / np.maximum(gold + predicted, 1)


def compute_recall_minus_precision(
    gold: FloatArray, predicted: FloatArray, correct: FloatArray
) -> FloatArray:
    """Compute recall - precision in percentage points from arrays of span counts."""
    return 100 * (correct / np.maximum(gold, 1) - correct / np.maximum(predicted, 1))


def resample_statistic(
    counts: Counts, statistic: Statistic, seed: int = 0, resample_count: int = RESAMPLE_COUNT
) -> tuple[FloatArray, FloatArray]:
    """Compute a statistic of several runs, on the same resamples of their test sentences.

    Args:
        counts: The span counts, with shape (runs, sentences, 3).
        statistic: The metric to compute.
        seed: The seed of the resamples.
        resample_count: The number of resamples.

    Returns:
        The observed value of each run, and the resampled values with shape (resamples, runs).
    """
    run_count, sentence_count, _ = counts.shape
    columns = counts.transpose(1, 0, 2).reshape(sentence_count, -1).astype(np.float32)
    resamples_per_block = max(1, _MAX_BLOCK_SIZE // sentence_count)
    blocks = []
    for start in range(0, resample_count, resamples_per_block):
        block_size = min(resamples_per_block, resample_count - start)
        blocks.append(_draw_sentence_weights(sentence_count, block_size, seed ^ start) @ columns)
    totals = np.concatenate(blocks, dtype=np.float64).reshape(resample_count, run_count, 3)
    return statistic(*counts.sum(axis=1).T.astype(float)), statistic(*totals.transpose(2, 0, 1))


@lru_cache(maxsize=4)
def _draw_sentence_weights(
    sentence_count: int, resample_count: int, seed: int
) -> NDArray[np.float32]:
    """Return how often each resample draws each sentence, with shape (resamples, sentences)."""
    shape = (resample_count, sentence_count)
    # Unlike that of `Generator`, the stream of `RandomState` is stable across NumPy versions.
    indices = np.random.RandomState(seed).randint(sentence_count, size=shape)
    # Offset each row, so that one `bincount` counts all rows separately.
    indices += sentence_count * np.arange(resample_count)[:, np.newaxis]
    return np.bincount(indices.ravel(), minlength=indices.size).reshape(shape).astype(np.float32)
