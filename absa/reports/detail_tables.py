"""The table views of dataset sizes, settings, nearest neighbours and selected feature columns."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from absa.data.semeval import SEMEVAL
from absa.experiments.definition import Row
from absa.features import neighbours
from absa.features.columns import COLUMNS
from absa.files import strip_format_version
from absa.reports.context import ViewContext
from absa.reports.document import UNMEASURED, Table, TableCell
from absa.selection import mask_file
from absa.tracking.queries import StoredRun
from absa.tracking.tags import Tag
from absa.utils.settings import flatten

# The corpus size for which the settings table resolves size-dependent defaults.
_LARGE_CORPUS_WORDS = 10**7


def make_datasets_table(context: ViewContext) -> Iterator[Table]:
    """Yield the sentence and span counts that the first row's runs logged, and published ones."""
    row = context.experiment.expanded_rows[0]
    titles: list[str] = []
    body = {dataset: [TableCell(dataset)] for dataset in context.datasets}
    for split, unit in product(("train", "test"), ("sentences", "spans")):
        published_counts = row.published.get(f"{split}_{unit}")
        titles.append(f"{split} {unit}")
        if published_counts:
            titles.append("published")
        for dataset, cells in body.items():
            if runs := context.results.get_runs(row, dataset):
                count = runs[0].data_counts[split][unit]
                cells.append(TableCell(str(count), link=context.make_link(runs[:1])))
            else:
                cells.append(TableCell(UNMEASURED))
            if published_counts:
                published_count = published_counts.get(dataset)
                cells.append(TableCell("" if published_count is None else f"{published_count:g}"))
    yield Table(
        context.file_stem,
        context.view.caption,
        ["Dataset", *titles],
        list(body.values()),
        notes=[f"Published: {row.source or context.experiment.source}."] if row.published else [],
        csv_header=["Data set", *titles],
    )


def make_settings_table(context: ViewContext) -> Iterator[Table]:
    """Yield the published settings and each row's. A tuned row has one column per dataset."""
    experiment = context.experiment
    published_settings = flatten(experiment.published_settings)
    keys = list(published_settings)
    # By column title and config key, the formatted value on each of the column's datasets.
    columns: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    model_rows = [row for row in experiment.expanded_rows if row.model]
    for row, dataset in product(model_rows, experiment.datasets):
        cell = context.results.get_cell(row, dataset)
        title = f"{row.label}, {dataset}" if cell.is_tuned else row.label
        domain = SEMEVAL[dataset].domain if dataset in SEMEVAL else ""
        config = cell.config.resolve_for_data(domain, _LARGE_CORPUS_WORDS)
        for key, value in config.to_flat_dict().items():
            columns[title][key].append(_format_setting(value))
        if cell.is_tuned:
            keys.extend(cell.config.get_non_default_values())
    body = []
    for key in dict.fromkeys(keys):
        published_text = _format_setting(published_settings.get(key, ""))
        texts = [" or ".join(dict.fromkeys(column[key])) for column in columns.values()]
        body.append([TableCell(text) for text in (key, published_text, *texts)])
    header = ["Parameter", "published", *columns]
    notes = [f"Published: {experiment.source}."]
    yield Table(context.file_stem, context.view.caption, header, body, notes=notes)


def make_neighbours_table(context: ViewContext) -> Iterator[Table]:
    """Yield the nearest neighbours in the embeddings that each row's first run logged."""
    body: list[list[TableCell]] = []
    for row, dataset in product(context.experiment.expanded_rows, context.datasets):
        body += _make_neighbour_rows(context, row, dataset)
    header = ["Corpus", "Embedding", "Item", "Nearest"]
    yield Table(context.file_stem, context.view.caption, header, body)


def make_category_tables(context: ViewContext) -> Iterator[Table]:
    """Yield for each dataset the fraction of each feature category that each row selects."""
    category_sizes = Counter(column.category for column in COLUMNS.values())
    rows = context.experiment.expanded_rows
    header = ["Category", "Columns", *(row.label for row in rows)]
    for dataset in context.measured_datasets:
        body = [[TableCell(name), TableCell(str(size))] for name, size in category_sizes.items()]
        for row in rows:
            masks = _load_masks(context.results.get_runs(row, dataset), row.label)
            selected_counts = Counter(
                COLUMNS[name].category for mask in masks for name in mask if name in COLUMNS
            )
            for (category, size), cells in zip(category_sizes.items(), body, strict=True):
                if masks:
                    cells.append(TableCell(f"{selected_counts[category] / size / len(masks):.0%}"))
                else:
                    cells.append(TableCell(UNMEASURED))
        yield Table(context.file_stem, f"{dataset}. {context.view.caption}", header, body)


def _format_setting(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3g}"
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)


def _make_neighbour_rows(context: ViewContext, row: Row, dataset: str) -> list[list[TableCell]]:
    runs = context.results.get_runs(row, dataset)
    document = runs[0].get_document(neighbours.NEIGHBOURS_FILE) if runs else None
    if document is None:
        return [[TableCell(dataset), TableCell(), TableCell(), TableCell(UNMEASURED)]]
    run = runs[0]
    entries_by_word = strip_format_version(document, neighbours.FORMAT_VERSION, run.name)["words"]
    # Several words can map to one item, such as a shared stem, which is listed once.
    nearest_items = {
        (entry["embedding"], entry["item"]): ", ".join(item for item, _ in entry["nearest"])
        for entries in entries_by_word.values()
        for entry in entries
    }
    corpus_cell = TableCell(run.tags.get(Tag.CORPUS, dataset), link=context.make_link([run]))
    return [
        [corpus_cell, TableCell(embedding), TableCell(item), TableCell(nearest)]
        for (embedding, item), nearest in nearest_items.items()
    ]


def _load_masks(runs: Sequence[StoredRun], row_label: str) -> list[list[str]]:
    """Return the names of the selected columns, for each of `runs` that logged a mask."""
    documents = (run.get_document(mask_file.MASK_FILE) for run in runs)
    return [
        strip_format_version(document, mask_file.FORMAT_VERSION, row_label)["kept"]
        for document in documents
        if document
    ]
