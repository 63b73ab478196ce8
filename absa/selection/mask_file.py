"""Reads and writes `mask.json`, which lists the feature columns that a run selected."""

from collections.abc import Sequence
from pathlib import Path

from absa.data.provenance import DataSource, get_source_names, parse_sources, serialize_sources
from absa.features.columns import Column
from absa.files import read_versioned_json, write_versioned_json
from absa.selection.guidance import ColumnScores
from absa.utils.errors import AbsaError, prefix_errors

FORMAT_VERSION = 1
MASK_FILE = "mask.json"


def write_mask(
    path: Path,
    candidate_columns: Sequence[Column],
    selected_names: Sequence[str],
    scores: ColumnScores | None,
    sources: Sequence[DataSource],
) -> None:
    """Write a mask file.

    Args:
        path: The output file.
        candidate_columns: All columns that the selector could choose from.
        selected_names: The names of the selected columns.
        scores: XGBoost's scores for `candidate_columns`, if they were computed.
        sources: The datasets whose labels determined the selection.
    """
    column_entries = []
    for index, column in enumerate(candidate_columns):
        entry: dict[str, object] = {"name": column.name, "category": column.category}
        if scores:
            entry["xgboost_gain"] = round(scores.gain[index], 2)
            entry["xgboost_splits"] = int(scores.splits[index])
        column_entries.append(entry)
    content = {
        "chosen_on": get_source_names(sources),
        "kept": selected_names,
        "columns": column_entries,
        "provenance": serialize_sources(sources),
    }
    write_versioned_json(path, FORMAT_VERSION, content)


def read_mask(path: Path) -> tuple[list[str], list[DataSource]]:
    """Read the mask file at `path`.

    Returns:
        The names of the selected columns, and the datasets whose labels determined the selection.

    Raises:
        AbsaError: The file is not a valid mask file.
    """
    content = read_versioned_json(path, FORMAT_VERSION)
    selected_names, source_names = content.get("kept"), content.get("chosen_on", [])
    if not (isinstance(selected_names, list) and isinstance(source_names, list)):
        raise AbsaError(
            f'{path} is not a mask file: expected "kept" and "chosen_on" to be lists. '
            f"Use the {MASK_FILE} of a run."
        )
    with prefix_errors(str(path)):
        return selected_names, parse_sources(source_names, content.get("provenance"))
