"""The primary tests of an experiment's claims and ablation steps, with Holm's correction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from absa.experiments import evidence
from absa.experiments.cells import Cell, RunIndex
from absa.experiments.definition import Claim, Experiment
from absa.experiments.verdicts import PrimaryResult, PrimaryTest, Verdict, decide_verdict
from absa.metrics.significance import apply_holm_correction

type _Results = Mapping[PrimaryTest, PrimaryResult]


@dataclass(frozen=True)
class ClaimResult:
    """The verdict on a claim.

    Attributes:
        text: The claim's statement.
        results: The result of its primary test against each rival.
        verdict: The verdict against all rivals.
        deciding_result: The one of `results` that represents the claim in a summary.
    """

    text: str
    results: Sequence[PrimaryResult]
    verdict: Verdict
    deciding_result: PrimaryResult


@dataclass(frozen=True)
class FamilyResults:
    """The results of tests that are corrected for multiple comparisons together.

    Attributes:
        additional_dataset: The dataset of all tests, or None for the experiment's own datasets.
        claims: The verdicts on the claims.
        steps: The result of each row that sets `against`.
    """

    additional_dataset: str | None
    claims: Sequence[ClaimResult]
    steps: Sequence[PrimaryResult]


def run_hypothesis_tests(experiment: Experiment, run_index: RunIndex) -> list[FamilyResults]:
    """Test the claims and ablation steps of `experiment` on the runs in `run_index`.

    Returns:
        A family for the experiment's datasets, followed by one for each additional dataset with
        runs, so that a user's dataset doesn't change the other verdicts.
    """
    additional_datasets = [
        name for name in run_index.get_dataset_names(experiment) if name not in experiment.datasets
    ]
    return [_run_family(experiment, run_index, name) for name in (None, *additional_datasets)]


def _run_family(
    experiment: Experiment, run_index: RunIndex, additional_dataset: str | None
) -> FamilyResults:
    additional_datasets = (additional_dataset,) if additional_dataset else ()
    claim_tests = [
        (claim, _list_claim_tests(experiment, claim, additional_datasets or claim.datasets))
        for claim in experiment.claims
        if additional_dataset not in claim.datasets  # Otherwise the first family has tested it.
    ]
    step_tests = [
        _make_difference_test(experiment, additional_datasets, row.label, row.against)
        for row in experiment.expanded_rows
        if row.against
    ]
    primary_tests = [test for _, tests in claim_tests for test in tests]
    uncorrected_results = {
        test: _run_test(test, experiment, run_index)
        for test in dict.fromkeys([*primary_tests, *step_tests])
    }
    # Steps don't reduce the power of the claims' tests. A step that a claim tests has its result.
    results = {
        **_correct_results(uncorrected_results.values()),
        **_correct_results(uncorrected_results[test] for test in dict.fromkeys(primary_tests)),
    }
    claims = []
    for claim, tests in claim_tests:
        rival_results = [results[test] for test in tests]
        # An unrelated run can fill one cell on an additional dataset, which tests no claim.
        if not additional_dataset or any(map(_has_runs, rival_results)):
            claims.append(ClaimResult(claim.claim, rival_results, *decide_verdict(rival_results)))
    return FamilyResults(additional_dataset, claims, [results[test] for test in step_tests])


def _has_runs(result: PrimaryResult) -> bool:
    return any(measurement != evidence.MISSING_RUNS for measurement in result.evidence.values())


def _list_claim_tests(
    experiment: Experiment, claim: Claim, datasets: tuple[str, ...]
) -> list[PrimaryTest]:
    """Return the tests of `claim` on `datasets`, which default to the experiment's."""
    if claim.correlates:
        return [
            PrimaryTest(datasets or experiment.datasets, claim.row, correlates=claim.correlates)
        ]
    return [
        _make_difference_test(experiment, datasets, claim.row, rival, claim.statistic)
        for rival in claim.beats
    ]


def _make_difference_test(
    experiment: Experiment,
    datasets: tuple[str, ...],
    row: str,
    rival: str,
    statistic: str = evidence.F1,
) -> PrimaryTest:
    """Return a test on those `datasets` (default: the experiment's) where `rival` can score."""
    rival_row = experiment.get_row(rival)
    scored_datasets = tuple(
        dataset
        for dataset in datasets or experiment.datasets
        if rival_row.is_measurable or dataset in rival_row.published.get("test_f1", {})
    )
    return PrimaryTest(scored_datasets, row, rival, statistic)


def _run_test(test: PrimaryTest, experiment: Experiment, run_index: RunIndex) -> PrimaryResult:
    measurements, published_differences = {}, {}
    for dataset in test.datasets:
        cell = Cell(experiment, experiment.get_row(test.row), dataset)
        if test.correlates:
            measurements[dataset] = evidence.measure_correlation(cell, test.correlates, run_index)
            continue
        cells = cell, Cell(experiment, experiment.get_row(test.rival), dataset)
        measurements[dataset] = evidence.measure_difference(*cells, test.statistic, run_index)
        difference = evidence.compute_published_difference(*cells, test.statistic)
        if difference is not None:
            published_differences[dataset] = difference
    return PrimaryResult(test, measurements, published_differences)


def _correct_results(uncorrected_results: Iterable[PrimaryResult]) -> _Results:
    """Set the Holm-corrected p-value of each result whose runs support a verdict."""
    results = {result.test: result for result in uncorrected_results}
    p_values = {
        test: result.effect.p_value
        for test, result in results.items()
        if result.effect and not result.problem
    }
    corrected_p_values = apply_holm_correction(list(p_values.values()))
    for test, p_value in zip(p_values, corrected_p_values, strict=True):
        results[test] = replace(results[test], p_value=p_value, family_size=len(p_values))
    return results
