"""A run's scores as metrics and as text, each F1 with its 95% interval."""

from collections.abc import Mapping, Sequence

from absa.metrics.counts import make_counts
from absa.metrics.scores import Score
from absa.metrics.significance import estimate_f1_interval

INTERVAL_LABEL = "95% interval"


def compute_score_metrics(scores: Sequence[Score], prefix: str = "") -> dict[str, float]:
    """Compute micro-averaged metrics.

    Args:
        scores: The score of each sentence.
        prefix: The start of each metric's name, such as `test_`.

    Returns:
        `precision`, `recall`, `f1`, and F1's 95% interval as `f1_low` and `f1_high`.
    """
    counts = make_counts(scores)
    low, high = estimate_f1_interval(counts)
    total = Score(*counts.sum(axis=0).tolist())
    return total.to_metrics(prefix) | {f"{prefix}f1_low": low, f"{prefix}f1_high": high}


def format_interval(metrics: Mapping[str, float], name: str) -> str | None:
    """Format the interval of the metric `name`, or return None if `metrics` has none for it."""
    if f"{name}_low" not in metrics:
        return None
    return f"{metrics[f'{name}_low']:.1f} to {metrics[f'{name}_high']:.1f}"


def format_score(metrics: Mapping[str, float], name: str) -> str:
    """Format the metric `name`, followed by its interval if `metrics` has one."""
    value = f"{metrics[name]:.2f}"
    interval = format_interval(metrics, name)
    return f"{value} ({INTERVAL_LABEL} {interval})" if interval else value
