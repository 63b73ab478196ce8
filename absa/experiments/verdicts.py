"""The results of primary tests, and the rules that turn them into verdicts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean

from absa.experiments.evidence import F1, Evidence
from absa.metrics.effects import Effect, pool_effects
from absa.metrics.significance import ALPHA

# A difference is negligible if its interval at this level lies within this margin of 0.
_NEGLIGIBLE_CONFIDENCE = 0.9
_NEGLIGIBLE_F1_MARGIN = 1.0


class Verdict(StrEnum):
    """The conclusion on a claim or an ablation step. NONE means that it could not be tested."""

    HELD = "held"
    REVERSED = "reversed"
    NEGLIGIBLE = "negligible"
    SMALLER_THAN_PUBLISHED = "smaller than published"
    UNDECIDED = "undecided"
    NONE = "no verdict"


@dataclass(frozen=True)
class PrimaryTest:
    """A test that `row` outperforms `rival`, or that two metrics are correlated.

    Attributes:
        datasets: The datasets over which the effect is averaged.
        row: The label of the tested row.
        rival: The label of the row to compare with. Empty in a correlation test.
        statistic: The quantity to compare, as in `Claim`.
        correlates: The two metrics of a correlation test.
    """

    datasets: tuple[str, ...]
    row: str
    rival: str = ""
    statistic: str = F1
    correlates: tuple[str, str] | None = None

    @property
    def compares_f1(self) -> bool:
        """Whether the effect is a difference in F1."""
        return self.statistic == F1 and not self.correlates


@dataclass(frozen=True)
class PrimaryResult:
    """The result of a primary test.

    Attributes:
        test: The test.
        evidence: The measurement on each of the test's datasets.
        published_differences: The published difference on each dataset that has one.
        p_value: The Holm-corrected p-value, or None if the runs don't support a verdict.
        family_size: The number of tests that the correction covers.
    """

    test: PrimaryTest
    evidence: Mapping[str, Evidence]
    published_differences: Mapping[str, float]
    p_value: float | None = None
    family_size: int = 1

    @property
    def effect(self) -> Effect | None:
        """The mean effect over the test's datasets, or None unless all of them have an effect."""
        return self._pool_datasets(self.evidence)

    @property
    def published_difference(self) -> float | None:
        """The mean of the published differences, or None if there are none."""
        return fmean(self.published_differences.values()) if self.published_differences else None

    @property
    def comparable_effect(self) -> Effect | None:
        """The mean effect over only those datasets that have a published difference."""
        return self._pool_datasets(self.published_differences)

    @property
    def is_partly_published(self) -> bool:
        """Whether some, but not all, of the test's datasets have a published difference."""
        return 0 < len(self.published_differences) < len(self.evidence)

    @property
    def detectable_effect(self) -> float | None:
        """The smallest effect that the test would detect at Holm's strictest level."""
        effect = self.effect
        return effect.compute_detectable_value(ALPHA / self.family_size) if effect else None

    @property
    def problem(self) -> str:
        """The reason that there is no verdict, or an empty string if there is a verdict."""
        if not self.evidence:
            return f"{self.test.rival} has neither a model nor a published score"
        datasets_by_problem: dict[str, list[str]] = {}
        for dataset, evidence in self.evidence.items():
            if evidence.problem:
                datasets_by_problem.setdefault(evidence.problem, []).append(dataset)
        return "; ".join(
            f"{problem} on {', '.join(names)}" for problem, names in datasets_by_problem.items()
        )

    @property
    def verdict(self) -> Verdict:
        """The verdict against this rival alone."""
        return decide_verdict([self])[0]

    def _pool_datasets(self, datasets: Iterable[str]) -> Effect | None:
        effects = [self.evidence[dataset].effect for dataset in datasets]
        if not effects or None in effects:
            return None
        return pool_effects([effect for effect in effects if effect])


def decide_verdict(results: Sequence[PrimaryResult]) -> tuple[Verdict, PrimaryResult]:
    """Return the first verdict that applies to a claim.

    Args:
        results: The claim's primary tests, one per rival.

    Returns:
        The verdict, and the result with the smallest effect among those that lead to it.
    """
    unproven = [result for result in results if _get_significant_value(result) <= 0]
    all_negligible = all(map(_is_negligible, results))
    results_by_verdict = {
        Verdict.HELD: [] if unproven else results,
        Verdict.REVERSED: [result for result in results if _get_significant_value(result) < 0],
        Verdict.NONE: [result for result in results if result.p_value is None],
        Verdict.NEGLIGIBLE: results if all_negligible else [],
        Verdict.SMALLER_THAN_PUBLISHED: list(filter(_is_smaller_than_published, unproven)),
        Verdict.UNDECIDED: [result for result in unproven if not _is_negligible(result)]
        or unproven,
    }
    verdict = next(verdict for verdict, matches in results_by_verdict.items() if matches)
    return verdict, min(results_by_verdict[verdict], key=_get_value)


def _get_value(result: PrimaryResult) -> float:
    return result.effect.value if result.effect else 0.0


def _get_significant_value(result: PrimaryResult) -> float:
    """Return the effect of `result` if it is significant, and 0 otherwise."""
    return _get_value(result) if result.p_value is not None and result.p_value < ALPHA else 0.0


def _is_negligible(result: PrimaryResult) -> bool:
    if not result.effect or not result.test.compares_f1:
        return False
    low, high = result.effect.compute_interval(_NEGLIGIBLE_CONFIDENCE)
    return low > -_NEGLIGIBLE_F1_MARGIN and high < _NEGLIGIBLE_F1_MARGIN


def _is_smaller_than_published(result: PrimaryResult) -> bool:
    effect, published_difference = result.comparable_effect, result.published_difference
    if effect is None or published_difference is None:
        return False
    return effect.compute_interval()[1] < published_difference
