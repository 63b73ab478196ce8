"""The table views that show measured scores next to published ones."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from absa.experiments.cells import Cell
from absa.experiments.definition import Row
from absa.experiments.results import MetricSummary
from absa.reports.context import ViewContext, get_metric_label
from absa.reports.document import UNMEASURED, Table, TableCell, capitalize_first
from absa.tracking.tags import NoteTopic

# The topics of a run's notes that affect how its score should be read.
_WARNING_TOPICS = (
    NoteTopic.SAMPLE,
    NoteTopic.NO_CORPUS,
    NoteTopic.OVERLAP,
    NoteTopic.TEACHER,
    NoteTopic.EXCLUDED,
    NoteTopic.UNCHECKED,
    NoteTopic.SHARED_SENTENCES,
)
_IMPORTED_NOTE = "Imported from another store."
# The largest gap that rounding explains, between a published F1 and its precision and recall.
_F1_ROUNDING_TOLERANCE = 0.02


class _Column(NamedTuple):
    dataset: str
    metric: str


def make_score_tables(context: ViewContext) -> Iterator[Table]:
    """Yield a table per metric, with a column per dataset."""
    for metric in context.view.metrics:
        columns = {dataset: _Column(dataset, metric) for dataset in context.datasets}
        caption = context.view.caption or f"{capitalize_first(get_metric_label(metric))}."
        yield _make_score_table(context, caption, columns)


def make_dataset_score_tables(context: ViewContext) -> Iterator[Table]:
    """Yield a table per dataset, with a column per metric."""
    metrics = context.view.metrics
    for dataset in context.datasets:
        columns = {get_metric_label(metric): _Column(dataset, metric) for metric in metrics}
        yield _make_score_table(context, f"{dataset}. {context.view.caption}".strip(), columns)


def _make_score_table(context: ViewContext, caption: str, columns: Mapping[str, _Column]) -> Table:
    results, rows = context.results, context.experiment.expanded_rows
    header = ["Model"]
    published_columns, mixed_processor_columns = set(), set()
    for title, column in columns.items():
        header.append(title)
        cells = (results.get_cell(row, column.dataset) for row in rows)
        if any(cell.get_published_score(column.metric) is not None for cell in cells):
            published_columns.add(column)
            header += ["published", "difference"]
        if len(results.list_processors(column.dataset, column.metric)) > 1:
            mixed_processor_columns.add(column)

    datasets = [column.dataset for column in columns.values()]
    body, records = [], []
    for row in rows:
        table_cells = []
        for column in columns.values():
            cell = results.get_cell(row, column.dataset)
            summary = results.summarize_metric(row, column.dataset, column.metric)
            measured_cell = _make_measured_cell(
                context, cell, summary, show_processor=column in mixed_processor_columns
            )
            table_cells.append(measured_cell)
            if column in published_columns:
                table_cells += _make_published_cells(cell, column.metric, summary)
            records.append(_make_record(cell, column.metric, summary, measured_cell.notes))
        if any(table_cell.text for table_cell in table_cells):
            body.append([_make_label_cell(context, row, datasets), *table_cells])
    return Table(context.file_stem, caption, header, body, records)


def _make_label_cell(context: ViewContext, row: Row, datasets: Sequence[str]) -> TableCell:
    cells = [context.results.get_cell(row, dataset) for dataset in datasets]
    qualifiers = []
    if cells[0].is_tuned and "tuned" not in row.label.lower():
        qualifiers.append("tuned")
    if row.model and cells[0].config.refit:
        qualifiers.append("refitted")
    notes = [row.note] if row.note else []
    if any(dataset in scores for dataset in datasets for scores in row.published.values()):
        notes.append(f"Published: {row.source or context.experiment.source}.")
    label = f"{row.label} ({', '.join(qualifiers)})" if qualifiers else row.label
    return TableCell(label, tuple(notes))


def _make_measured_cell(
    context: ViewContext, cell: Cell, summary: MetricSummary, show_processor: bool
) -> TableCell:
    if not summary:
        return TableCell(UNMEASURED if cell.row.is_measurable else "")
    runs = summary.runs
    notes = [run.notes[topic] for run in runs for topic in _WARNING_TOPICS if topic in run.notes]
    if not runs[0].is_own:
        notes.append(_IMPORTED_NOTE)
    if show_processor:
        notes.append(f"Timed on this processor: {summary.processor}.")
    if cell.is_tuned:
        tuning_dataset = cell.model_class.get_tuning_dataset(cell.dataset)
        if tuning_dataset != cell.dataset:
            notes.append(f"Tuned on {tuning_dataset}.")
    spread = "" if summary.sd is None else f" ± {summary.sd:.2f}"
    return TableCell(
        text=f"{summary.mean:.2f}{spread} ({len(runs)})",
        notes=tuple(dict.fromkeys(notes)),
        run_ids=tuple(run.id for run in runs),
        link=context.make_link(runs),
    )


def _make_published_cells(cell: Cell, metric: str, summary: MetricSummary) -> list[TableCell]:
    """Return the cells of the "published" and "difference" columns."""
    published_score = cell.get_published_score(metric)
    if published_score is None:
        return [TableCell(), TableCell()]
    notes: tuple[str, ...] = ()
    precision = cell.get_published_score("test_precision")
    recall = cell.get_published_score("test_recall")
    if metric == "test_f1" and precision and recall:
        implied_f1 = 2 * precision * recall / (precision + recall)
        if abs(implied_f1 - published_score) > _F1_ROUNDING_TOLERANCE:
            notes = (f"As published. The published precision and recall imply {implied_f1:.2f}.",)
    difference = f"{summary.mean - published_score:+.2f}" if summary else ""
    return [TableCell(f"{published_score:g}", notes), TableCell(difference)]


def _make_record(
    cell: Cell, metric: str, summary: MetricSummary, notes: Sequence[str]
) -> dict[str, object]:
    """Return the CSV row of one metric of `cell`."""
    row, published_score = cell.row, cell.get_published_score(metric)
    difference = None
    if summary and published_score is not None:
        difference = round(summary.mean - published_score, 2)
    return {
        "row": row.label,
        "dataset": cell.dataset,
        "metric": metric,
        "mean": round(summary.mean, 2) if summary else None,
        "sd": None if summary.sd is None else round(summary.sd, 2),
        "n": len(summary.values),
        "published": published_score,
        "difference": difference,
        "source": None if published_score is None else row.source or cell.experiment.source,
        "refitted": cell.config.refit if row.model else None,
        "tuned": cell.is_tuned,
        "imported": any(not run.is_own for run in summary.runs),
        "run_ids": " ".join(run.id for run in summary.runs),
        "notes": " ".join(notes),
    }
