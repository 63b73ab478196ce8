"""Where the tracking store is, according to MLflow's settings."""

from pathlib import Path
from urllib.parse import unquote

import mlflow

from absa.utils.paths import get_home_directory

_SQLITE_PREFIX = "sqlite:///"


def get_tracking_uri() -> str:
    """Return the URI of the default store, according to MLflow's settings."""
    return str(mlflow.get_tracking_uri())


def get_sqlite_path(uri: str) -> Path | None:
    """Return the absolute path of the database file in `uri`, or None if it is no SQLite URI."""
    if not uri.startswith(_SQLITE_PREFIX):
        return None
    return Path(unquote(uri.removeprefix(_SQLITE_PREFIX).partition("?")[0])).absolute()


def get_store_directory() -> Path:
    """Return the directory of the default store's SQLite file, or `ABSA_HOME` if it has none."""
    database = get_sqlite_path(get_tracking_uri())
    return database.parent if database else get_home_directory()


def has_store() -> bool:
    """Return False if MLflow's settings name a SQLite file that does not exist."""
    database = get_sqlite_path(get_tracking_uri())
    return database is None or database.exists()


def describe_missing_store() -> str:
    """Return the error message for a command that needs a store when `has_store` is False."""
    return (
        f"There is no tracking store at {get_sqlite_path(get_tracking_uri())}. Change to the "
        "directory where you trained, or set MLFLOW_TRACKING_URI. `absa train` and "
        "`absa runs import` create a store."
    )
