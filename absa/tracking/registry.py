"""Registers models in MLflow's model registry, and resolves their names."""

import re
import sys
from contextlib import redirect_stdout

import mlflow

from absa.tracking.mlflow_defaults import override_mlflow_defaults
from absa.tracking.pagination import fetch_all_pages
from absa.tracking.store import Store
from absa.utils.errors import AbsaError

_NAME_PATTERN = re.compile(r"\w[\w. -]{0,127}")


def check_registered_name(name: str) -> None:
    """Raise `AbsaError` if `name` is not valid for a registered model."""
    if not _NAME_PATTERN.fullmatch(name):
        raise AbsaError(
            f'"{name}" cannot name a registered model. Use letters, digits, dots and dashes.'
        )


def register_model(model_uri: str, name: str) -> str:
    """Register the model at `model_uri` as the next version of `name`, and return its URI."""
    # MLflow prints a confirmation, and stdout is reserved for results.
    with override_mlflow_defaults(), redirect_stdout(sys.stderr):
        version = mlflow.register_model(model_uri, name).version
    return f"models:/{name}/{version}"


def resolve_model_version(store: Store, reference: str) -> str:
    """Resolve a registered name to the URI of one version.

    Args:
        store: The store whose registry is searched.
        reference: `NAME`, for its newest version, or `NAME@ALIAS`.

    Returns:
        `models:/NAME/VERSION`, or "" if no model has the name.

    Raises:
        AbsaError: The model has no such alias.
    """
    name, separator, alias = reference.partition("@")
    if not _NAME_PATTERN.fullmatch(name):
        return ""
    versions = fetch_all_pages(store.client.search_model_versions, f"name = '{name}'")
    if not versions:
        return ""
    # MLflow reserves the alias "latest" for the newest version.
    if not separator or alias.lower() == "latest":
        return f"models:/{name}/{max(int(version.version) for version in versions)}"
    aliases = store.client.get_registered_model(name).aliases
    if alias not in aliases:
        raise AbsaError(
            f'The registered model "{name}" has no alias "{alias}". Its aliases: '
            f"{', '.join(sorted(aliases)) or 'none'}. Set one in `absa ui`, or name a version, as "
            f"in models:/{name}/{versions[0].version}."
        )
    return f"models:/{name}/{aliases[alias]}"
