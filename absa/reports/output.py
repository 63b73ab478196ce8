"""The implementation of `absa tables`: write a report's files, and log them in a run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from absa.experiments.cells import InstalledData, RunIndex
from absa.reports.directory import REPORT_PAGE, ExperimentSource, ReportDirectory
from absa.reports.document import Section
from absa.reports.latex import render_latex, render_latex_document
from absa.reports.markdown import escape_markdown, render_markdown
from absa.reports.report import LEGEND, build_report
from absa.reports.verdict_section import SECTION_NAME
from absa.tracking.queries import LazyRun, search_finished_runs
from absa.tracking.store import RunTarget, Store
from absa.tracking.tags import Role, Tag
from absa.tracking.ui import make_comparison_url
from absa.utils import progress
from absa.utils.html import write_page
from absa.utils.locks import lock_name
from absa.utils.spreadsheet import write_csv

_LEGEND_TITLE = "Reading the tables"


def make_tables(
    store: Store,
    sources: Sequence[ExperimentSource],
    output_directory: Path,
    launched_run_id: str | None = None,
) -> tuple[list[Section], str]:
    """Write the report to a directory, and log it as the artifacts of a run.

    Args:
        store: The store whose runs fill the tables.
        sources: The experiments to add. Those of an existing report are rebuilt too.
        output_directory: The directory for the report's files.
        launched_run_id: The id of the run that `mlflow run` has created, if any.

    Returns:
        The report's sections, and the URL of its run.

    Raises:
        AbsaError: A user's file, or a section of the existing report, would be lost.
    """
    target = RunTarget(run_id=launched_run_id)
    with (
        lock_name(f"report {output_directory.resolve()}"),
        store.start_run(target, "tables", {Tag.ROLE: Role.REPORT}) as run_logger,
    ):
        report_directory = ReportDirectory(output_directory)
        sources = report_directory.merge_sources(sources)
        with progress.track_stage("read runs"):
            run_index = RunIndex(search_finished_runs(store, include_trials=False), InstalledData())
        with (
            progress.track_stage("make tables"),
            run_logger.open_artifact_directory() as artifact_directory,
        ):
            experiments = [source.experiment for source in sources]
            sections = build_report(experiments, run_index, partial(_make_runs_url, store))
            write_report(sections, artifact_directory)
            report_directory.replace_files(artifact_directory, sources)
    return sections, run_logger.link


def render_markdown_report(
    sections: Sequence[Section], preamble: str, image_prefix: str = ""
) -> str:
    """Return a complete report as one Markdown document.

    Args:
        sections: The report's sections.
        preamble: The Markdown before the first section, including the title.
        image_prefix: The text before the file name of each chart, such as a directory.
    """
    parts = [render_markdown(section, image_prefix) for section in sections]
    parts.insert(_get_legend_index(sections), f"## {_LEGEND_TITLE}\n\n{escape_markdown(LEGEND)}\n")
    return "\n".join([f"{preamble}\n", *parts])


def write_report(sections: Sequence[Section], directory: Path) -> None:
    """Write `sections` to the existing `directory` as HTML, Markdown, LaTeX, CSV, PNG and PDF."""
    texts = {
        "report.md": render_markdown_report(sections, "# Results"),
        "report.tex": render_latex_document(sections),
    }
    records_by_name: dict[str, list[Mapping[str, object]]] = defaultdict(list)
    for section in sections:
        texts[f"{section.name}.md"] = render_markdown(section)
        texts[f"{section.name}.tex"] = render_latex(section)
        for table in section.tables:
            records_by_name[table.name] += table.to_records()
        for name, section_records in section.csv_records.items():
            records_by_name[name] += section_records
        for chart in section.charts:
            (directory / f"{chart.name}.png").write_bytes(chart.png)
            chart.figure.savefig(directory / f"{chart.name}.pdf")
    for file_name, text in texts.items():
        (directory / file_name).write_text(text, encoding="utf-8")
    for name, records in records_by_name.items():
        header = list(dict.fromkeys(key for record in records for key in record))
        rows = ([record.get(key) for key in header] for record in records)
        write_csv(directory / f"{name}.csv", header, rows)
    write_page(
        directory / REPORT_PAGE,
        "report",
        title="Results",
        sections=sections,
        legend=LEGEND,
        legend_title=_LEGEND_TITLE,
        legend_index=_get_legend_index(sections),
    )


def _get_legend_index(sections: Sequence[Section]) -> int:
    """Return the index of the first experiment's section, which the legend of cells precedes."""
    return 1 if sections and sections[0].name == SECTION_NAME else 0


def _make_runs_url(store: Store, runs: Sequence[LazyRun]) -> str:
    """Return the URL of a single run's page in the MLflow UI, or of a comparison of several."""
    if len(runs) == 1:
        return store.get_run_url(runs[0].experiment_id, runs[0].id)
    experiment_ids = [run.experiment_id for run in runs]
    return make_comparison_url(store.ui_address, experiment_ids, [run.id for run in runs])
