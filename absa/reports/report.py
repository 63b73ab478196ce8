"""Assembly of a report's sections from experiments and their runs."""

from collections import Counter
from collections.abc import Iterator, Sequence

from absa.experiments.cells import RunIndex
from absa.experiments.definition import Experiment
from absa.experiments.hypotheses import FamilyResults
from absa.experiments.results import ExperimentResults
from absa.reports import charts, detail_tables, score_tables, verdict_tables
from absa.reports.context import LinkFactory, ViewContext, ViewRenderer
from absa.reports.document import Block, Section
from absa.reports.verdict_section import CLAIMS_FILE_STEM, make_verdicts_section
from absa.utils.errors import make_unknown_name_error, prefix_errors

# The renderer of each `kind` of view.
VIEW_RENDERERS: dict[str, ViewRenderer] = {
    "scores": score_tables.make_score_tables,
    "scores-by-dataset": score_tables.make_dataset_score_tables,
    "steps": verdict_tables.make_steps_table,
    "datasets": detail_tables.make_datasets_table,
    "settings": detail_tables.make_settings_table,
    "neighbours": detail_tables.make_neighbours_table,
    "categories": detail_tables.make_category_tables,
    "bars": charts.plot_bars,
    "curves": charts.plot_curves,
    "convergence": charts.plot_convergence,
    "scatter": charts.plot_scatter,
}

LEGEND = (
    "A measured cell shows the mean ± sd over seeds, with the number of seeds in parentheses. A "
    "dash marks a cell without runs. Published scores have separate columns. A refitted row was "
    "retrained on train + dev. A tuned row uses settings that a study selected without the test "
    "set, except for encoder.layers, network.layers, k_levels and cluster_window: we fixed those "
    "beforehand, based on prototypes that had been scored on test."
)


def build_report(
    experiments: Sequence[Experiment], run_index: RunIndex, link_factory: LinkFactory | None = None
) -> list[Section]:
    """Build the sections of a report.

    Args:
        experiments: The experiments, in display order.
        run_index: The runs that fill their cells.
        link_factory: Returns the URL of a cell's runs. Default: cells have no links.

    Returns:
        A section per experiment, preceded by a section of verdicts if any experiment has claims.

    Raises:
        AbsaError: A view is invalid.
    """
    sections = []
    families: list[FamilyResults] = []
    for experiment in experiments:
        with prefix_errors(experiment.name):
            results = ExperimentResults.compute(experiment, run_index)
            blocks = list(_render_views(results, link_factory))
        sections.append(Section(experiment.name, experiment.title, experiment.description, blocks))
        families += results.families
    if any(family.claims for family in families):
        sections.insert(0, make_verdicts_section(families))
    return sections


def _render_views(results: ExperimentResults, link_factory: LinkFactory | None) -> Iterator[Block]:
    experiment = results.experiment
    kind_counts: Counter[str] = Counter()
    for index, view in enumerate(experiment.views):
        if view.kind not in VIEW_RENDERERS:
            raise make_unknown_name_error("kind of view", view.kind, VIEW_RENDERERS)
        kind_counts[view.kind] += 1
        # The files are named NAME for the first view, then NAME-KIND, NAME-KIND-2, and so on.
        file_stem = f"{experiment.name}-{view.kind}"
        if index == 0 and experiment.name.lower() != CLAIMS_FILE_STEM:
            file_stem = experiment.name
        if kind_counts[view.kind] > 1:
            file_stem += f"-{kind_counts[view.kind]}"
        yield from VIEW_RENDERERS[view.kind](ViewContext(results, view, file_stem, link_factory))
