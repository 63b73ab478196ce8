"""Opens a model by any reference. A local directory is opened without importing MLflow."""

import os
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from absa.models.registry import find_model_directory


def open_model_directory(reference: str | os.PathLike[str]) -> AbstractContextManager[Path]:
    """Return a context that provides the files of the model that `reference` names.

    A model in the store is copied to a temporary directory, which is deleted on exit.

    Raises:
        AbsaError: `reference` names no model.
    """
    if directory := find_model_directory(os.fspath(reference)):
        return nullcontext(directory)
    from absa.tracking.artifacts import fetch_model

    return fetch_model(os.fspath(reference))
