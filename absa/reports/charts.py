"""The chart views. Each chart has one panel per dataset that has runs."""

import math
from collections.abc import Callable, Iterator
from functools import wraps
from typing import TYPE_CHECKING, Any

import numpy as np

from absa.reports.context import ViewContext, ViewRenderer, get_metric_label
from absa.reports.document import Chart
from absa.tracking.queries import StoredRun
from absa.utils.errors import AbsaError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PANEL_WIDTH_INCHES = 5.2
_PANEL_HEIGHT_INCHES = 3.6
_LEGEND_WIDTH_INCHES = 2
_MAX_PANEL_COLUMNS = 2
_LINE_STYLES = ("-", "--", ":")
_MARKERS = "osD^v"
# The length of matplotlib's default colour cycle. Each repetition of it gets another marker.
_COLOR_COUNT = 10
_CONVERGENCE_POINT_COUNT = 100


def _draw_per_dataset(draw_panel: Callable[[ViewContext, str, Axes], None]) -> ViewRenderer:
    """Turn a function that draws one dataset's panel into the renderer of a complete chart."""

    @wraps(draw_panel)
    def render_chart(context: ViewContext) -> Iterator[Chart]:
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        datasets = context.measured_datasets
        if not datasets:
            return
        column_count = min(len(datasets), _MAX_PANEL_COLUMNS)
        row_count = math.ceil(len(datasets) / column_count)
        width = _PANEL_WIDTH_INCHES * column_count + _LEGEND_WIDTH_INCHES
        # Dollar signs in a label are text, not math delimiters.
        with rc_context({"text.parse_math": False, "font.size": 9}):
            figure = Figure(figsize=(width, _PANEL_HEIGHT_INCHES * row_count), layout="constrained")
            handles_by_label: dict[str, Any] = {}
            for index, dataset in enumerate(datasets, start=1):
                axes = figure.add_subplot(row_count, column_count, index, title=dataset)
                axes.spines[["top", "right"]].set_visible(False)
                draw_panel(context, dataset, axes)
                handles, labels = axes.get_legend_handles_labels()
                handles_by_label.update(zip(labels, handles, strict=True))
            if len(handles_by_label) > 1:
                figure.legend(
                    handles_by_label.values(), handles_by_label.keys(), loc="outside right upper"
                )
        yield Chart(context.file_stem, context.view.caption, figure)

    return render_chart


@_draw_per_dataset
def plot_bars(context: ViewContext, dataset: str, axes: Axes) -> None:
    """Plot each row's mean of the first metric as a bar, and its published score as a marker."""
    metric = context.view.metrics[0]
    labels: list[str] = []
    for row in context.experiment.expanded_rows:
        summary = context.results.summarize_metric(row, dataset, metric)
        published_score = context.results.get_cell(row, dataset).get_published_score(metric)
        if summary:
            axes.barh(len(labels), summary.mean, xerr=summary.sd, color="C0", label="measured")
        if published_score is not None:
            axes.plot(published_score, len(labels), "D", color="C1", label="published")
        if summary or published_score is not None:
            labels.append(row.label)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel=get_metric_label(metric), ylim=(len(labels) - 0.4, -0.6))


@_draw_per_dataset
def plot_curves(context: ViewContext, dataset: str, axes: Axes) -> None:
    """Plot the mean and sd of each metric against each row's swept parameter."""
    metrics = context.view.metrics
    for index, row in enumerate(context.experiment.rows):
        for metric, style in zip(metrics, _LINE_STYLES, strict=False):
            points = []
            for value, swept_row in row.expand_sweep().items():
                if summary := context.results.summarize_metric(swept_row, dataset, metric):
                    points.append((value, summary.mean, summary.sd or 0))
            if not points:
                continue
            x, mean, sd = np.array(points).T
            label = f"{row.label}, {get_metric_label(metric)}" if len(metrics) > 1 else row.label
            axes.errorbar(x, mean, sd, fmt=f"o{style}", ms=3, color=f"C{index}", label=label)
            axes.set_xlabel(next(iter(row.sweep)))
    axes.set_ylabel(", ".join(map(get_metric_label, metrics)))


@_draw_per_dataset
def plot_convergence(context: ViewContext, dataset: str, axes: Axes) -> None:
    """Plot the mean and sd of the best fitness against the number of evaluated masks."""
    for index, row in enumerate(context.experiment.expanded_rows):
        runs = context.results.summarize_metric(row, dataset, "colony_evaluations").runs
        if not runs:
            continue
        evaluation_curves = [_get_curve_values(run, "colony_evaluations") for run in runs]
        fitness_curves = [_get_curve_values(run, "colony_best_fitness") for run in runs]
        # The seeds log at different evaluation counts, so interpolate on the range that all cover.
        start = max(curve[0] for curve in evaluation_curves)
        stop = min(curve[-1] for curve in evaluation_curves)
        x = np.linspace(start, stop, _CONVERGENCE_POINT_COUNT)
        curves = zip(evaluation_curves, fitness_curves, strict=True)
        y = np.array([np.interp(x, evaluations, fitness) for evaluations, fitness in curves])
        mean, sd = y.mean(axis=0), y.std(axis=0, ddof=min(1, len(runs) - 1))
        axes.plot(x, mean, color=f"C{index}", label=row.label)
        axes.fill_between(x, mean - sd, mean + sd, color=f"C{index}", alpha=0.12, lw=0)
    axes.set(xlabel="distinct masks evaluated", ylabel="best fitness so far")


@_draw_per_dataset
def plot_scatter(context: ViewContext, dataset: str, axes: Axes) -> None:
    """Plot a point per run, which is hollow if it was not timed on the most common processor.

    Raises:
        AbsaError: The view doesn't have exactly two metrics.
    """
    metrics = context.view.metrics
    if len(metrics) != 2:
        raise AbsaError(f"A scatter view needs two `metrics`, x and y, but has {list(metrics)}.")
    x_metric, y_metric = metrics
    minority_processors = context.results.list_processors(dataset, x_metric)[1:]
    for index, row in enumerate(context.experiment.expanded_rows):
        summary = context.results.summarize_metric(row, dataset, x_metric)
        runs = [run for run in summary.runs if y_metric in run.metrics]
        if not runs:
            continue
        x = [run.metrics[x_metric] for run in runs]
        y = [run.metrics[y_metric] for run in runs]
        marker = _MARKERS[index // _COLOR_COUNT % len(_MARKERS)]
        face_color = "none" if summary.processor in minority_processors else None
        axes.plot(x, y, marker, color=f"C{index}", mfc=face_color, ms=5, label=row.label)
    x_label = get_metric_label(x_metric)
    if minority_processors:
        x_label += " (hollow: on another processor)"
    axes.set(xlabel=x_label, ylabel=get_metric_label(y_metric))
    if x_metric.endswith(("_second", "_seconds")) and axes.lines:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")


def _get_curve_values(run: StoredRun, metric: str) -> list[float]:
    return [value for _, value in run.get_curve(metric)]
