"""The address and URLs of the MLflow UI, and the tags that configure its table of runs."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlencode

from absa.utils.errors import redact_credentials
from absa.utils.hashing import hash_json
from absa.utils.paths import get_home_directory

DEFAULT_UI_ADDRESS = "http://127.0.0.1:5000"
_LOOPBACK_UI_ADDRESS = re.compile(r"http://127\.0\.0\.1:\d+(?=/#/(?:experiments/|compare-runs))")

# Without this query and the tag `experimentKind`, the UI opens its view for language models.
_WORKFLOW_QUERY = "?workflowType=machine_learning"
_VIEW_NAME = "scores"
_CHECKBOX_COLUMN = "0"
_NAME_COLUMN = "attributes.`Run Name`"
_SCORE_COLUMNS = [
    f"metrics.`{name}`" for name in ("dev_f1", "test_f1", "test_precision", "test_recall")
]
_VIEW_STATE = {
    "selectedColumns": _SCORE_COLUMNS,
    "columnOrder": [_CHECKBOX_COLUMN, _NAME_COLUMN, *_SCORE_COLUMNS],
    "columnWidths": {_NAME_COLUMN: 420} | dict.fromkeys(_SCORE_COLUMNS, 130),
}

EXPERIMENT_TAGS = {
    "mlflow.experimentKind": "custom_model_development",
    # By default, the table of runs shows no metric and truncates run names.
    f"mlflow.sharedViewState.{_VIEW_NAME}": json.dumps(_VIEW_STATE),
}


def get_ui_address_path(uri: str, database: Path | None) -> Path:
    """Return the file that records where `absa ui` last served a store.

    Args:
        uri: The store's tracking URI.
        database: The store's SQLite file, if it has one. The result is then beside it.
    """
    if database:
        database = database.resolve()
        return database.with_name(f".{database.name}.ui")
    return get_home_directory() / "ui" / hash_json(redact_credentials(uri))[:32]


def replace_ui_address(text: str, address: str) -> str:
    """Return `text` with each link to a UI on loopback changed to the UI at `address`."""
    return _LOOPBACK_UI_ADDRESS.sub(address, text)


def make_runs_url(address: str, experiment_id: str) -> str:
    """Return the URL of the table of runs of `experiment_id`, in the UI at `address`."""
    query = f"{_WORKFLOW_QUERY}&viewStateShareKey={_VIEW_NAME}"
    return f"{address}/#/experiments/{experiment_id}/runs{query}"


def make_run_url(address: str, experiment_id: str, run_id: str) -> str:
    """Return the URL of the page of `run_id` in `experiment_id`, in the UI at `address`."""
    return f"{address}/#/experiments/{experiment_id}/runs/{run_id}{_WORKFLOW_QUERY}"


def make_comparison_url(address: str, experiment_ids: Sequence[str], run_ids: Sequence[str]) -> str:
    """Return the URL that compares `run_ids` of `experiment_ids`, in the UI at `address`."""
    id_lists = {"runs": run_ids, "experiments": sorted(set(experiment_ids))}
    query = {key: json.dumps(ids, separators=(",", ":")) for key, ids in id_lists.items()}
    return f"{address}/#/compare-runs{_WORKFLOW_QUERY}&{urlencode(query)}"
