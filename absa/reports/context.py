"""The input of a view's renderer, and the display names of metrics."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from absa.experiments.definition import Experiment, View
from absa.experiments.results import ExperimentResults
from absa.reports.document import Block
from absa.tracking.queries import StoredRun

_METRIC_LABELS = {
    "test_f1": "test F1",
    "test_precision": "precision",
    "test_recall": "recall",
    "dev_f1": "dev F1",
    "columns": "selected columns",
    "colony_best_fitness": "fitness",
    "colony_evaluations": "evaluated masks",
    "time/train_cpu_seconds": "training, CPU seconds",
    "time/sentences_per_cpu_second": "sentences per CPU second",
}

# Returns the URL of one or more runs, which have the type of the runs in the `RunIndex`.
type LinkFactory = Callable[[Sequence[Any]], str]
type ViewRenderer = Callable[[ViewContext], Iterator[Block]]


@dataclass(frozen=True)
class ViewContext:
    """The input for rendering one view of an experiment.

    Attributes:
        results: The experiment's results.
        view: The view's definition.
        file_stem: The stem of the view's output files.
        link_factory: The source of links to runs, or None for a report without links.
    """

    results: ExperimentResults
    view: View
    file_stem: str
    link_factory: LinkFactory | None

    @property
    def experiment(self) -> Experiment:
        """The experiment's definition."""
        return self.results.experiment

    @property
    def datasets(self) -> list[str]:
        """The names of the datasets that the view shows."""
        selected_names = self.view.datasets or self.results.datasets
        return [name for name in self.results.datasets if name in selected_names]

    @property
    def measured_datasets(self) -> list[str]:
        """The view's datasets on which any row has a run."""
        return [name for name in self.datasets if self.results.has_runs(name)]

    def make_link(self, runs: Sequence[StoredRun]) -> str:
        """Return the URL of `runs`, or an empty string if the report has no links."""
        return self.link_factory(runs) if self.link_factory else ""


def get_metric_label(metric: str) -> str:
    """Return the display name of `metric`, which defaults to `metric` itself."""
    return _METRIC_LABELS.get(metric, metric)
