"""Effects over seeds and datasets: their estimation, pooling, intervals and t-tests."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, variance

import numpy as np

from absa.metrics.counts import Counts
from absa.metrics.resampling import RESAMPLE_COUNT, Statistic, compute_f1, resample_statistic
from absa.metrics.significance import ALPHA, ZERO_TOLERANCE

POWER = 0.8

# Fisher's z of a correlation of ±1 is infinite.
_MAX_CORRELATION = 1 - 1e-9
# Fisher's z of Spearman's correlation of n pairs has about the variance 1.06 / (n - 3).
_SPEARMAN_VARIANCE_FACTOR = 1.06


@dataclass(frozen=True)
class Effect:
    """An estimate whose error follows Student's t-distribution.

    A variance that is estimated from three seeds is itself uncertain. The Welch-Satterthwaite
    degrees of freedom account for that, whereas a percentile interval would be too narrow.

    Attributes:
        mean: The estimate. For a correlation, this is its Fisher's z.
        variance: The sampling variance of `mean`.
        seed_terms: The parts of `variance` that were estimated from seeds, each with its degrees
            of freedom.
        is_correlation: Whether the effect is a correlation, and not a difference.
    """

    mean: float
    variance: float
    seed_terms: tuple[tuple[float, int], ...] = ()
    is_correlation: bool = False

    @property
    def value(self) -> float:
        """The difference or the correlation."""
        return self._to_value(self.mean)

    @property
    def p_value(self) -> float:
        """The two-sided p-value for the null hypothesis that the true effect is 0."""
        from scipy.special import stdtr

        if self._standard_error < ZERO_TOLERANCE:  # Without variance, t is undefined.
            return 1.0 if abs(self.mean) < ZERO_TOLERANCE else 0.0
        return 2 * float(stdtr(self._degrees_of_freedom, -abs(self.mean) / self._standard_error))

    def compute_interval(self, confidence: float = 1 - ALPHA) -> tuple[float, float]:
        """Return the bounds of the two-sided interval with the level `confidence`."""
        margin = self._compute_error_quantile((1 + confidence) / 2)
        return self._to_value(self.mean - margin), self._to_value(self.mean + margin)

    def compute_detectable_value(self, alpha: float = ALPHA) -> float:
        """Return the smallest true effect that a test at the level `alpha` detects with `POWER`."""
        critical_mean = self._compute_error_quantile(1 - alpha / 2)
        return self._to_value(critical_mean + self._compute_error_quantile(POWER))

    @property
    def _standard_error(self) -> float:
        return math.sqrt(self.variance)

    @property
    def _degrees_of_freedom(self) -> float:
        denominator = sum(term**2 / degrees for term, degrees in self.seed_terms)
        return max(1, self.variance**2 / denominator) if denominator else math.inf

    def _compute_error_quantile(self, probability: float) -> float:
        from scipy.special import stdtrit

        return self._standard_error * float(stdtrit(self._degrees_of_freedom, probability))

    def _to_value(self, mean: float) -> float:
        return math.tanh(mean) if self.is_correlation else mean


def bootstrap_difference(
    first: Sequence[Counts],
    second: Sequence[Counts] | float,
    dataset: str,
    statistic: Statistic = compute_f1,
    resample_count: int = RESAMPLE_COUNT,
) -> Effect:
    """Compare two methods on one dataset, by a paired bootstrap over sentences and seeds.

    Both methods get the same resampled sentences. Their seeds are resampled independently.

    Args:
        first: The span counts of the first method, one array per seed.
        second: The span counts of the second method on the same sentences, or a constant to
            compare with, such as a published score.
        dataset: The dataset's name. It seeds the resamples, so that datasets get independent ones.
        statistic: The metric to compare.
        resample_count: The number of resamples.

    Returns:
        The effect first - second, each averaged over its seeds.
    """
    sentence_seed = zlib.crc32(dataset.encode())
    rng = np.random.RandomState([sentence_seed, 1])
    means, resampled_means, seed_terms = [], [], []
    for method in (first, second):
        if not isinstance(method, Sequence):
            means.append(method)
            resampled_means.append(np.full(resample_count, method))
            continue
        values, resamples = resample_statistic(
            np.stack(method), statistic, sentence_seed, resample_count
        )
        seed_count = len(method)
        # Draw n - 1 of n seeds: drawing n would understate the variance by the factor (n - 1) / n.
        indices = rng.randint(seed_count, size=(resample_count, max(seed_count - 1, 1)))
        means.append(float(values.mean()))
        resampled_means.append(np.take_along_axis(resamples, indices, axis=1).mean(axis=1))
        if seed_count > 1:
            seed_terms.append((float(values.var(ddof=1)) / seed_count, seed_count - 1))
    bootstrap_variance = float(np.var(resampled_means[0] - resampled_means[1], ddof=1))
    return Effect(means[0] - means[1], bootstrap_variance, tuple(seed_terms))


def estimate_mean_difference(differences: Sequence[float]) -> Effect:
    """Estimate the mean of two or more paired `differences`, one per seed, for a t-test."""
    mean_variance = variance(differences) / len(differences)
    return Effect(fmean(differences), mean_variance, ((mean_variance, len(differences) - 1),))


def estimate_rank_correlation(first: Sequence[float], second: Sequence[float]) -> Effect:
    """Estimate Spearman's correlation of four or more pairs. It is 0 if either side is constant."""
    from scipy.stats import spearmanrho

    correlation = 0.0
    if len(set(first)) > 1 and len(set(second)) > 1:
        correlation = spearmanrho(first, second).statistic
    fisher_z = math.atanh(np.clip(correlation, -_MAX_CORRELATION, _MAX_CORRELATION))
    return Effect(fisher_z, _SPEARMAN_VARIANCE_FACTOR / (len(first) - 3), is_correlation=True)


def pool_effects(effects: Sequence[Effect]) -> Effect:
    """Return the unweighted mean of one or more independent `effects` of the same quantity."""
    weight = len(effects) ** -2
    return Effect(
        fmean(effect.mean for effect in effects),
        weight * sum(effect.variance for effect in effects),
        tuple(
            (weight * term, degrees) for effect in effects for term, degrees in effect.seed_terms
        ),
        effects[0].is_correlation,
    )
