"""Sampling uncertainty of single runs' scores, and Holm's correction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from absa.metrics.counts import Counts
from absa.metrics.resampling import RESAMPLE_COUNT, compute_f1, resample_statistic

ALPHA = 0.05
# A smaller value is rounding error, and counts as 0.
ZERO_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Estimate:
    """An estimated effect and its uncertainty.

    Attributes:
        value: The observed value.
        low: The lower bound of its 95% confidence interval.
        high: The upper bound of that interval.
        p_value: The two-sided p-value for the null hypothesis that the true value is 0.
    """

    value: float
    low: float
    high: float
    p_value: float


def estimate_f1_interval(counts: Counts) -> tuple[float, float]:
    """Estimate a 95% interval of one run's F1, by a Bayesian bootstrap over sentences.

    The prior is half a sentence that is all correct and half a sentence that is all wrong, which
    generalises the Jeffreys interval of a proportion. Without it, a perfect score would have the
    interval 100 to 100. The interval does not include the variance between seeds.

    Args:
        counts: The gold, predicted and correct span counts of each sentence.

    Returns:
        The lower and upper bound in percent, which enclose the observed F1. They are 0 and 100 if
        no sentence has a gold or predicted span.
    """
    counts = counts[counts.any(axis=1)]
    if not len(counts):
        return 0.0, 100.0
    # F1 is the sum of the numerators divided by the sum of the denominators.
    gold, predicted, correct = counts.T
    numerators, denominators = 2 * correct, gold + predicted
    # A sum of n exponential weights is one gamma variate, so equal sentences need only one draw.
    weights = Counter(zip(numerators.tolist(), denominators.tolist(), strict=True))
    mean_denominator = float(denominators.mean())
    prior = [((0, mean_denominator), 0.5), ((mean_denominator, mean_denominator), 0.5)]
    rng = np.random.RandomState(0)
    totals = np.zeros((2, RESAMPLE_COUNT))  # The numerator and the denominator of each resample.
    for fraction, weight in [*sorted(weights.items()), *prior]:
        totals += np.outer(fraction, rng.standard_gamma(weight, RESAMPLE_COUNT))
    low, high = np.quantile(100 * totals[0] / totals[1], [ALPHA / 2, 1 - ALPHA / 2])
    observed = 100 * numerators.sum() / denominators.sum()
    return float(min(low, observed)), float(max(high, observed))


def run_paired_bootstrap(first: Counts, second: Counts) -> Estimate:
    """Compare two runs by a percentile bootstrap over their test sentences.

    Args:
        first: The span counts of the first run.
        second: The span counts of the second run on the same sentences.

    Returns:
        The estimate of the first run's F1 minus the second's.
    """
    values, resamples = resample_statistic(np.stack([first, second]), compute_f1)
    differences = resamples[:, 0] - resamples[:, 1]
    low, high = np.quantile(differences, [ALPHA / 2, 1 - ALPHA / 2])
    tail_count = min(np.sum(differences <= ZERO_TOLERANCE), np.sum(differences >= -ZERO_TOLERANCE))
    p_value = min(1.0, 2 * (tail_count + 1) / (len(differences) + 1))
    return Estimate(float(values[0] - values[1]), float(low), float(high), float(p_value))


def apply_holm_correction(p_values: Sequence[float]) -> list[float]:
    """Return `p_values` in their order, adjusted for multiple comparisons by Holm's method."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.maximum.accumulate(scaled).clip(max=1)
    return [float(p_value) for p_value in adjusted[order.argsort()]]
