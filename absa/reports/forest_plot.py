"""The forest plot of claims: a line per claim, and a panel per unit of measurement."""

import textwrap
from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from absa.experiments.evidence import UNPAIRED_METHOD
from absa.experiments.hypotheses import ClaimResult
from absa.experiments.verdicts import Verdict
from absa.reports.document import Chart, ChartLink, capitalize_first, make_anchor_link
from absa.reports.verdict_tables import format_verdict, get_quantity_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDTH_INCHES = 12
_LINE_HEIGHT_INCHES = 0.27
# The height of a panel's axis and its label, or of the legend.
_MARGIN_INCHES = 0.55
_MAX_LABEL_CHARACTERS = 80
_VERDICT_COLORS = {
    Verdict.HELD: "#00795c",
    Verdict.REVERSED: "#c4420a",
    Verdict.NEGLIGIBLE: "#17609c",
    Verdict.SMALLER_THAN_PUBLISHED: "#8a4a9e",
    Verdict.UNDECIDED: "#555555",
    Verdict.NONE: "#888888",
}
_CAPTION = "Our effect with its 95% interval, and the published effect."


def plot_claims(name: str, claims: Mapping[str, ClaimResult]) -> Chart:
    """Plot the deciding test of each claim.

    Args:
        name: The stem of the chart's files.
        claims: The claims, by the heading of the table that has their evidence.

    Returns:
        A chart in which each line links to that table.
    """
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    panels: dict[str, dict[str, ClaimResult]] = defaultdict(dict)
    f1_first = sorted(claims, key=lambda key: not claims[key].deciding_result.test.compares_f1)
    for heading in f1_first:
        panels[get_quantity_label(claims[heading].deciding_result.test)][heading] = claims[heading]
    height = _LINE_HEIGHT_INCHES * len(claims) + _MARGIN_INCHES * (len(panels) + 1)
    with rc_context({"text.parse_math": False, "font.size": 9}):
        figure = Figure(figsize=(_WIDTH_INCHES, height), layout="constrained")
        line_counts = [len(panel) for panel in panels.values()]
        all_axes = figure.subplots(len(panels), squeeze=False, height_ratios=line_counts)[:, 0]
        handles_by_label: dict[str, Any] = {}
        for axes, (quantity, panel) in zip(all_axes, panels.items(), strict=True):
            _draw_panel(axes, quantity, panel)
            handles, labels = axes.get_legend_handles_labels()
            handles_by_label.update(zip(labels, handles, strict=True))
        if handles_by_label:
            legend_entries = handles_by_label.values(), handles_by_label.keys()
            figure.legend(*legend_entries, loc="outside upper center", ncols=2, frameon=False)
        # Freeze the layout, so that the links stay aligned with the lines.
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
    links = []
    for axes, panel in zip(all_axes, panels.values(), strict=True):
        box = axes.get_position()
        line_height = box.height / len(panel)
        for index, (heading, claim) in enumerate(panel.items()):
            top = 1 - box.y1 + index * line_height
            links.append(ChartLink(make_anchor_link(heading), claim.text, top, line_height))
    return Chart(name, _CAPTION, figure, links)


def _draw_panel(axes: Axes, quantity: str, claims: Mapping[str, ClaimResult]) -> None:
    axes.axvline(0, color="black", lw=0.8)
    for index, claim in enumerate(claims.values()):
        _draw_claim(axes, index, claim)
    labels = [
        textwrap.shorten(f"{heading}. {claim.text}", _MAX_LABEL_CHARACTERS, placeholder="…")
        for heading, claim in claims.items()
    ]
    axes.set_yticks(range(len(claims)), labels)
    axes.set(xlabel=capitalize_first(quantity), ylim=(len(claims) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", color="#e8e8e8")
    axes.spines[["top", "right", "left"]].set_visible(False)


def _draw_claim(axes: Axes, index: int, claim: ClaimResult) -> None:
    result, color = claim.deciding_result, _VERDICT_COLORS[claim.verdict]
    if result.effect:
        axes.plot(result.effect.compute_interval(), (index, index), color=color, lw=2)
        axes.plot(result.effect.value, index, "o", color=color, ms=5)
    if result.published_difference is not None:
        label, face_color = "published", "black"
        if result.is_partly_published:
            label, face_color = "published for only some of the datasets", "none"
        axes.plot(result.published_difference, index, "kD", mfc=face_color, ms=5, label=label)
    text = format_verdict(claim.verdict, result)
    if any(evidence.method == UNPAIRED_METHOD for evidence in result.evidence.values()):
        text += " (unpaired)"
    axes.text(1.02, index, text, color=color, va="center", transform=axes.get_yaxis_transform())
