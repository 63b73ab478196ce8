"""The comparison of two rows on one dataset, from their runs and from their published scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from absa.experiments.cells import Cell, RunIndex
from absa.metrics import effects, resampling
from absa.metrics.counts import COUNTS_FILE, Counts, deserialize_counts
from absa.metrics.effects import Effect
from absa.runner.scoring import restore_counts
from absa.tracking.queries import StoredRun
from absa.tracking.tags import NoteTopic, Tag

F1 = "f1"
RECALL_MINUS_PRECISION = "recall-less-precision"
UNPAIRED_METHOD = "unpaired test against the published score"

_BOOTSTRAP_STATISTICS = {
    F1: resampling.compute_f1,
    RECALL_MINUS_PRECISION: resampling.compute_recall_minus_precision,
}
# Fewer seeds say too little about the variance between seeds.
_MIN_SEEDS = 3
_MIN_CORRELATION_PAIRS = 8


@dataclass(frozen=True)
class Evidence:
    """A measured effect on one dataset.

    Attributes:
        effect: The difference or correlation, if it could be computed.
        problem: The reason that the runs don't support a verdict, or an empty string if they do.
        method: The test's method, unless it is the paired bootstrap.
    """

    effect: Effect | None = None
    problem: str = ""
    method: str = ""


MISSING_RUNS = Evidence(problem="missing runs")


def measure_difference(
    cell: Cell, rival_cell: Cell, statistic: str, run_index: RunIndex
) -> Evidence:
    """Measure `statistic` of `cell` minus that of `rival_cell`, from the runs in `run_index`."""
    runs, rival_runs = run_index.get_runs(cell), run_index.get_runs(rival_cell)
    # A published score is used only for a rival that can't be run, never for missing runs.
    published_f1 = None
    if statistic == F1 and not rival_cell.row.is_measurable:
        published_f1 = rival_cell.get_published_score("test_f1")
    if not runs or (not rival_runs and published_f1 is None):
        return MISSING_RUNS
    if confounder := _find_confounder([*runs, *rival_runs]):
        return Evidence(problem=confounder)
    if statistic not in _BOOTSTRAP_STATISTICS:
        return _measure_metric_difference(statistic, runs, rival_runs)
    counts = load_counts(runs)
    baseline = load_counts(rival_runs) if rival_runs else published_f1
    if counts is None or baseline is None:
        return Evidence(problem="the runs have no per-sentence counts")
    has_too_few_seeds = _has_too_few_seeds(cell, runs) or _has_too_few_seeds(rival_cell, rival_runs)
    return Evidence(
        effects.bootstrap_difference(
            counts, baseline, cell.dataset, _BOOTSTRAP_STATISTICS[statistic]
        ),
        problem=f"fewer than {_MIN_SEEDS} seeds" if has_too_few_seeds else "",
        method="" if rival_runs else UNPAIRED_METHOD,
    )


def measure_correlation(cell: Cell, metrics: tuple[str, str], run_index: RunIndex) -> Evidence:
    """Measure the rank correlation of two `metrics`, over the runs of `cell` in `run_index`."""
    runs = run_index.get_runs(cell)
    if not runs:
        return MISSING_RUNS
    runs = [run for run in runs if all(metric in run.metrics for metric in metrics)]
    if len(runs) < _MIN_CORRELATION_PAIRS:
        return Evidence(problem=f"fewer than {_MIN_CORRELATION_PAIRS} seeds")
    first, second = ([run.metrics[metric] for run in runs] for metric in metrics)
    effect = effects.estimate_rank_correlation(first, second)
    return Evidence(effect, method=f"Spearman's correlation over {len(runs)} runs")


def compute_published_difference(cell: Cell, rival_cell: Cell, statistic: str) -> float | None:
    """Return the published `statistic` of `cell` minus that of `rival_cell`, if both have one."""
    value, rival_value = (_compute_published_value(side, statistic) for side in (cell, rival_cell))
    return None if value is None or rival_value is None else value - rival_value


def load_counts(runs: Iterable[StoredRun]) -> list[Counts] | None:
    """Return the per-sentence test counts of each of `runs`, or None if any run has none."""
    documents = [restore_counts(run).get_document(COUNTS_FILE) for run in runs]
    if not all(documents):
        return None
    return [deserialize_counts(document) for document in documents if document]


def _compute_published_value(cell: Cell, statistic: str) -> float | None:
    if statistic == RECALL_MINUS_PRECISION:
        recall, precision = map(cell.get_published_score, ("test_recall", "test_precision"))
        return None if recall is None or precision is None else recall - precision
    return cell.get_published_score("test_f1" if statistic == F1 else statistic)


def _find_confounder(runs: Sequence[StoredRun]) -> str | None:
    """Describe anything other than the methods that could cause a difference between `runs`."""
    for kind, tag in (("data", Tag.DATA_FINGERPRINT), ("corpus", Tag.CORPUS_FINGERPRINT)):
        if len({run.tags.get(tag) for run in runs} - {None}) > 1:
            return f"the rows differ in their {kind}"
    if any(NoteTopic.OVERLAP in run.notes for run in runs):
        return "test sentences may have been seen in training"
    return None


def _measure_metric_difference(
    metric: str, runs: Sequence[StoredRun], rival_runs: Sequence[StoredRun]
) -> Evidence:
    values = {run.seed: run.metrics[metric] for run in runs if metric in run.metrics}
    rival_values = {run.seed: run.metrics[metric] for run in rival_runs if metric in run.metrics}
    differences = [values[seed] - rival_values[seed] for seed in values if seed in rival_values]
    if len(differences) < _MIN_SEEDS:
        return Evidence(problem=f"fewer than {_MIN_SEEDS} seeds have the metric {metric}")
    effect = effects.estimate_mean_difference(differences)
    return Evidence(effect, method=f"paired t-test over {len(differences)} seeds")


def _has_too_few_seeds(cell: Cell, runs: Sequence[StoredRun]) -> bool:
    return 0 < len(runs) < _MIN_SEEDS and not cell.is_deterministic
