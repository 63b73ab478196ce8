"""The results of an experiment: its cells' metrics, aggregated over seeds, and its tests."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Self

from absa.experiments.cells import Cell, RunIndex
from absa.experiments.definition import Experiment, Row
from absa.experiments.hypotheses import FamilyResults, run_hypothesis_tests
from absa.tracking.queries import StoredRun


@dataclass(frozen=True)
class MetricSummary:
    """One metric over a cell's runs. A summary without values is falsy.

    Attributes:
        runs: The runs that contribute a value.
        values: The metric's value in each run.
        processor: For a timing metric, the processor of all `runs`.
    """

    runs: list[StoredRun]
    values: list[float]
    processor: str | None = None

    @property
    def mean(self) -> float:
        """The mean of the values, of which there must be at least one."""
        return fmean(self.values)

    @property
    def sd(self) -> float | None:
        """The sample standard deviation, or None with fewer than two values."""
        return stdev(self.values) if len(self.values) > 1 else None

    def __bool__(self) -> bool:
        return bool(self.values)


@dataclass(frozen=True)
class ExperimentResults:
    """An experiment with its runs and test results, from which a report is rendered.

    Attributes:
        experiment: The definition, including any rows that were added for external systems.
        run_index: The runs that fill the cells.
        datasets: The experiment's datasets, followed by any others on which it has runs.
        families: The results of the tests of its claims and ablation steps.
    """

    experiment: Experiment
    run_index: RunIndex
    datasets: list[str]
    families: list[FamilyResults]

    @classmethod
    def compute(cls, experiment: Experiment, run_index: RunIndex) -> Self:
        """Look up the runs of `experiment` in `run_index`, and run its significance tests."""
        experiment = experiment.with_system_rows(run_index.system_names)
        families = run_hypothesis_tests(experiment, run_index)
        return cls(experiment, run_index, run_index.get_dataset_names(experiment), families)

    def get_cell(self, row: Row, dataset: str) -> Cell:
        """Return the cell of `row` on `dataset`."""
        return Cell(self.experiment, row, dataset)

    def get_runs(self, row: Row, dataset: str) -> list[StoredRun]:
        """Return the runs of `row` on `dataset`, in seed order."""
        return self.run_index.get_runs(self.get_cell(row, dataset))

    def has_runs(self, dataset: str) -> bool:
        """Return whether any row has a run on `dataset`."""
        return any(self.get_runs(row, dataset) for row in self.experiment.expanded_rows)

    def summarize_metric(self, row: Row, dataset: str, metric: str) -> MetricSummary:
        """Aggregate `metric` over the runs of `row` on `dataset`.

        A timing metric (`time/*`) includes only the runs on the same processor as the newest run.
        """
        runs = [run for run in self.get_runs(row, dataset) if metric in run.metrics]
        processor = None
        if runs and metric.startswith("time/"):
            processor = max(runs, key=lambda run: run.started).processor
            runs = [run for run in runs if run.processor == processor]
        return MetricSummary(runs, [run.metrics[metric] for run in runs], processor)

    def list_processors(self, dataset: str, metric: str) -> list[str]:
        """Return the processors that timed the rows' `metric` on `dataset`, most common first."""
        rows = self.experiment.expanded_rows
        summaries = (self.summarize_metric(row, dataset, metric) for row in rows)
        row_counts = Counter(summary.processor for summary in summaries if summary.processor)
        return [processor for processor, _ in row_counts.most_common()]
