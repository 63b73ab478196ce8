"""The paired comparison of two runs on the same test sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from absa.experiments.evidence import load_counts
from absa.files import write_json
from absa.metrics.significance import Estimate, estimate_f1_interval, run_paired_bootstrap
from absa.tracking.queries import LazyRun
from absa.tracking.tags import Tag
from absa.utils.atomic import write_file_atomically
from absa.utils.errors import AbsaError

INTERVAL_NOTE = (
    "The interval reflects only the sampling of test sentences, not the variation between seeds, "
    "so it is not a verdict on a stochastic method."
)


@dataclass(frozen=True)
class Comparison:
    """A paired comparison of two runs on the same test sentences.

    Attributes:
        runs: The two runs.
        estimate: The first run's test F1 minus the second's, with its interval and p-value.
        f1_intervals: The 95% interval of each run's test F1.
    """

    runs: tuple[LazyRun, LazyRun]
    estimate: Estimate
    f1_intervals: Sequence[tuple[float, float]]

    @classmethod
    def from_runs(cls, first: LazyRun, second: LazyRun) -> Self:
        """Compare `first` with `second` by a paired bootstrap over test sentences.

        Raises:
            AbsaError: A run has no test predictions, or the runs were scored on different data.
        """
        for run in (first, second):
            if "test_f1" not in run.metrics or load_counts([run]) is None:
                raise AbsaError(
                    f'The run "{run.name}" has no test predictions. '
                    "Specify a finished run on a single dataset."
                )
        if first.tags[Tag.DATA_FINGERPRINT] != second.tags[Tag.DATA_FINGERPRINT]:
            raise AbsaError(
                f"The runs were scored on different data ({first.dataset} and {second.dataset}), "
                "so they can't be paired. Use `absa evaluate` to score both on one dataset."
            )
        counts = load_counts([first, second]) or []
        intervals = [estimate_f1_interval(run_counts) for run_counts in counts]
        return cls((first, second), run_paired_bootstrap(*counts), intervals)

    def to_dict(self) -> dict[str, object]:
        """Return the difference and each run's test F1, with their 95% intervals."""
        runs = [
            {"run_id": run.id, "test_f1": run.metrics["test_f1"], "interval": list(interval)}
            for run, interval in zip(self.runs, self.f1_intervals, strict=True)
        ]
        return {
            "difference": self.estimate.value,
            "interval": [self.estimate.low, self.estimate.high],
            "p": self.estimate.p_value,
            "runs": runs,
        }

    def write_json(self, path: Path) -> None:
        """Write the result of `to_dict` to `path`."""
        with write_file_atomically(path) as temporary_path:
            write_json(temporary_path, self.to_dict(), indent=2)
