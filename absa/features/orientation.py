"""Semantic orientation: how much more often a word occurs near positive than negative words."""

import math
from collections import Counter
from collections.abc import Set
from pathlib import Path

from absa.cache import CacheEntry
from absa.data.corpus import Corpus
from absa.data.formats.source import read_lines
from absa.data.sentence import split_words
from absa.utils import progress
from absa.utils.errors import AbsaError

POSITIVE_SEEDS = frozenset(
    {"good", "great", "excellent", "nice", "best", "love", "perfect", "amazing", "wonderful"}
)
NEGATIVE_SEEDS = frozenset(
    {"bad", "poor", "terrible", "awful", "worst", "hate", "horrible", "wrong", "disappointing"}
)

_WINDOW_RADIUS = 5
_MIN_COOCCURRENCES = 3


def read_lexicon(path: Path) -> frozenset[str]:
    """Return the lower-cased words of the opinion lexicon at `path`, which has one word per line.

    Other lines are skipped, such as the `;` comments in Hu and Liu's lists.

    Raises:
        AbsaError: The file has no word.
    """
    entries = (line.strip().lower() for _, line in read_lines(path))
    words = frozenset(entry for entry in entries if entry.replace("_", "").isalnum())
    if not words:
        raise AbsaError(
            f"{path}: expected an opinion lexicon with one word per line, but found no such line."
        )
    return words


def compute_orientations(
    corpus: Corpus, positive_seeds: Set[str], negative_seeds: Set[str]
) -> dict[str, float]:
    """Compute each word's semantic orientation, or read the result from the cache.

    Args:
        corpus: The text in which co-occurrences are counted.
        positive_seeds: Words that mark a positive context.
        negative_seeds: Words that mark a negative context.

    Returns:
        PMI(word, positive context) - PMI(word, negative context) in bits, where PMI is pointwise
        mutual information. Words that rarely occur near a seed are omitted.
    """
    inputs = [corpus.fingerprint, sorted(positive_seeds), sorted(negative_seeds)]
    orientations: dict[str, float] = CacheEntry("orientation", 1, inputs).get_or_compute(
        lambda: _compute_pmi_differences(corpus, positive_seeds, negative_seeds)
    )
    return orientations


def _compute_pmi_differences(
    corpus: Corpus, positive_seeds: Set[str], negative_seeds: Set[str]
) -> dict[str, float]:
    positive_counts: Counter[str] = Counter()
    negative_counts: Counter[str] = Counter()
    counts_by_seed = dict.fromkeys(positive_seeds, positive_counts)
    counts_by_seed |= dict.fromkeys(negative_seeds, negative_counts)
    with progress.track_stage("count orientation", corpus.reviews) as advance:
        for words in map(split_words, corpus):
            for index, word in enumerate(words):
                if word in counts_by_seed:
                    left_context = words[max(index - _WINDOW_RADIUS, 0) : index]
                    right_context = words[index + 1 : index + 1 + _WINDOW_RADIUS]
                    counts_by_seed[word].update(left_context + right_context)
            advance(1)
    # P(word) cancels out in the difference. Smoothing by the prior odds keeps rare words near 0.
    prior_odds = (positive_counts.total() + 1) / (negative_counts.total() + 1)
    orientations = {}
    for word, count in (positive_counts + negative_counts).items():
        if count >= _MIN_COOCCURRENCES:
            odds_ratio = (positive_counts[word] / prior_odds + 1) / (negative_counts[word] + 1)
            orientations[word] = round(math.log2(odds_ratio), 3)
    return orientations
