"""Resolves references to stored runs and models, and downloads their files."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlflow.artifacts import download_artifacts
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from absa.tracking.location import describe_missing_store, get_store_directory, has_store
from absa.tracking.mlflow_defaults import override_mlflow_defaults
from absa.tracking.registry import resolve_model_version
from absa.tracking.relocation import relocate_encoder
from absa.tracking.store import Store
from absa.tracking.tags import Tag
from absa.utils.errors import AbsaError, format_error

_RUN_REFERENCE = re.compile(r"(?:runs:/)?([0-9a-f]{32})(?:/.*)?")
# A logged model's id, or a registered name with a version number.
_IMMUTABLE_MODEL_URI = re.compile(r"models:/(m-[0-9a-f]{32}|[^/@]+/\d+)/?")


def is_run_reference(reference: str) -> bool:
    """Return whether `reference` is a run id or a `runs:/` URI."""
    return bool(_RUN_REFERENCE.fullmatch(reference))


def is_immutable_reference(reference: str) -> bool:
    """Return whether `reference` always refers to one model, unlike a name, alias or "latest"."""
    return is_run_reference(reference) or bool(_IMMUTABLE_MODEL_URI.fullmatch(reference))


def open_existing_store() -> Store:
    """Open the store for a command that must not create one. Raise `AbsaError` if there is none."""
    if not has_store():
        raise AbsaError(describe_missing_store())
    store = Store()
    store.mark_killed_runs()
    return store


def get_run_by_reference(store: Store, reference: str) -> Run:
    """Return the run for a run id or `runs:/` URI. Raise `AbsaError` if `store` lacks it."""
    return store.get_run(_RUN_REFERENCE.sub(r"\1", reference))


@contextmanager
def fetch_model(reference: str) -> Iterator[Path]:
    """Yield a temporary directory with a copy of a stored model.

    Args:
        reference: A run id, a `runs:/` or `models:/` URI, or a registered `NAME` or `NAME@ALIAS`.

    Raises:
        AbsaError: There is no store, or `reference` names no model in it.
    """
    with _download(_resolve_model_uri(reference)) as directory:
        relocate_encoder(directory, get_store_directory())
        yield directory


@contextmanager
def fetch_artifact(reference: str, name: str) -> Iterator[Path]:
    """Yield a temporary copy of the artifact `name` of the run `reference`.

    Raises:
        AbsaError: The store, the run or the artifact does not exist.
    """
    run = get_run_by_reference(open_existing_store(), reference)
    with _download(f"runs:/{run.info.run_id}/{name}") as path:
        yield path


def _resolve_model_uri(reference: str) -> str:
    if is_run_reference(reference):
        return _get_run_model_uri(get_run_by_reference(open_existing_store(), reference))
    if reference.startswith("models:/"):
        open_existing_store()  # Updates the artifact locations of a store that has moved.
        return reference
    if not has_store():
        raise AbsaError(f'"{reference}" is not a model directory. {describe_missing_store()}')
    uri = resolve_model_version(open_existing_store(), reference)
    if not uri:
        raise AbsaError(
            f'"{reference}" is not a model directory, run id, registered model, runs:/ URI or '
            "models:/ URI. `absa train` prints the model's URI when it ends."
        )
    return uri


def _get_run_model_uri(run: Run) -> str:
    uri: str = run.data.tags.get(Tag.MODEL_URI, "")
    if not uri:
        raise AbsaError(
            f'The run "{run.info.run_name}" ({run.info.status}) has no model. '
            "Use a finished training run on one dataset."
        )
    return uri


@contextmanager
def _download(uri: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as temporary_directory:
        try:
            with override_mlflow_defaults():
                path = Path(download_artifacts(uri, dst_path=temporary_directory))
        except (MlflowException, OSError) as error:
            raise AbsaError(f"{uri} can't be read from the store.\n{format_error(error)}") from None
        yield path
