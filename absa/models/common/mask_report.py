"""The report on a feature mask: `mask.json`, and a chart of each column's XGBoost score."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from absa.data.provenance import DataSource
from absa.features.columns import Column
from absa.selection.guidance import ColumnScores
from absa.selection.mask_file import MASK_FILE, write_mask
from absa.selection.problem import SelectionProblem

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SELECTED_COLOUR, _DROPPED_COLOUR = "#1f6fb2", "#c9c9c9"
_PANEL_COUNT = 3

# The columns of each category that one panel of the chart shows.
type _Panel = list[list[Column]]


def write_mask_report(
    directory: Path,
    candidates: Sequence[Column],
    selected_names: Sequence[str],
    problem: SelectionProblem | None,
    sources: Sequence[DataSource],
) -> None:
    """Write `mask.json` and `mask.png`.

    Args:
        directory: The output directory.
        candidates: All columns that could be selected.
        selected_names: The names of the selected columns.
        problem: The data for XGBoost's scores. With None, the scores and the chart are omitted.
        sources: The datasets whose labels influenced the selection.
    """
    scores = ColumnScores.compute(problem) if problem else None
    write_mask(directory / MASK_FILE, candidates, selected_names, scores, sources)
    if scores:
        feature_scores = dict(zip(candidates, scores.feature_score, strict=True))
        _draw_chart(directory / "mask.png", set(selected_names), feature_scores)


def _draw_chart(path: Path, selected_names: set[str], scores: dict[Column, float]) -> None:
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    figure = Figure(figsize=(13, 8.5), layout="constrained")
    panels = _split_into_panels(list(scores))
    row_count = max(sum(len(columns) + 1 for columns in panel) for panel in panels)
    for axes, panel in zip(figure.subplots(1, len(panels)), panels, strict=True):
        _draw_panel(axes, panel, selected_names, scores)
        axes.set(xlim=(-0.06, 1), ylim=(row_count, -1))
    legend = [
        Patch(color=_SELECTED_COLOUR, label="selected"),
        Patch(color=_DROPPED_COLOUR, label="dropped"),
    ]
    figure.legend(handles=legend, loc="outside upper right", ncols=2, frameon=False)
    figure.suptitle(f"{len(selected_names)} of {len(scores)} feature columns kept")
    figure.savefig(path, dpi=100)


def _draw_panel(
    axes: Axes, panel: _Panel, selected_names: set[str], scores: dict[Column, float]
) -> None:
    """Draw a heading row for each category, followed by a bar for each of its columns."""
    labels: dict[int, str] = {}
    row = 0
    for columns in panel:
        selected_count = sum(column.name in selected_names for column in columns)
        heading = f"{columns[0].category}: {selected_count} of {len(columns)}"
        axes.text(0, row, heading, weight="bold", size=9, va="center")
        row += 1
        for column in columns:
            colour = _SELECTED_COLOUR if column.name in selected_names else _DROPPED_COLOUR
            axes.barh(row, scores[column], color=colour)
            axes.plot(-0.03, row, "s", color=colour, markersize=6)  # Visible for a score of 0.
            labels[row] = column.name
            row += 1
    axes.set_yticks(list(labels), list(labels.values()), size=8)
    axes.set_xlabel("XGBoost's feature score (splits, scaled)")
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(left=False)


def _split_into_panels(candidates: Sequence[Column]) -> list[_Panel]:
    """Distribute `candidates` about evenly over the panels, without splitting a category."""
    panels: list[_Panel] = [[] for _ in range(_PANEL_COUNT)]
    start_index = 0
    for _, category_columns in groupby(candidates, lambda column: column.category):
        columns = list(category_columns)
        middle_index = start_index + len(columns) // 2
        panels[middle_index * _PANEL_COUNT // len(candidates)].append(columns)
        start_index += len(columns)
    return panels
