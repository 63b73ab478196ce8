"""Access to Optuna's storage, by default an SQLite file in the tracking store's directory."""

import os
from functools import cache

import optuna
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from absa.tracking.location import get_store_directory
from absa.utils.errors import AbsaError, format_error, redact_credentials
from absa.utils.locks import lock_name

STORAGE_VARIABLE = "ABSA_OPTUNA_STORAGE"

_SQLITE_BUSY_TIMEOUT_SECONDS = 120


def resolve_storage_url(url: str | None = None) -> str:
    """Return the SQLAlchemy URL for `url`, else for `ABSA_OPTUNA_STORAGE`, else for optuna.db."""
    url = url or os.environ.get(STORAGE_VARIABLE)
    if not url:
        return str(URL.create("sqlite", database=str(get_store_directory() / "optuna.db")))
    scheme, _, location = url.partition("://")
    if scheme in ("postgres", "postgresql"):
        # The `cluster` extra installs psycopg, which may not be SQLAlchemy's default driver.
        return f"postgresql+psycopg://{location}"
    return url


@cache
def open_storage(url: str) -> optuna.storages.RDBStorage:
    """Return this process's connection to the storage at `url`, creating its tables if needed.

    Raises:
        AbsaError: `url` is invalid, its driver is not installed, or the database is unreachable.
    """
    connect_args = {"timeout": _SQLITE_BUSY_TIMEOUT_SECONDS} if url.startswith("sqlite") else {}
    engine_kwargs = {"connect_args": connect_args, "pool_pre_ping": True}
    try:
        with lock_name(f"storage {url}"):  # Two processes must not create the tables concurrently.
            return optuna.storages.RDBStorage(url, engine_kwargs)
    except (SQLAlchemyError, ImportError, ValueError) as error:
        message = f"Cannot open the Optuna storage {redact_credentials(url)}."
        if isinstance(error, ImportError):
            message += ' For PostgreSQL, run `pip install ".[cluster]"`.'
        raise AbsaError(f"{message}\n{format_error(error)}") from None


def load_trial(study: optuna.Study, url: str, number: int) -> optuna.Trial:
    """Return trial `number` of `study` from the storage at `url`, whichever process created it."""
    storage = open_storage(url)
    study_id = storage.get_study_id_from_name(study.study_name)
    return optuna.Trial(study, storage.get_trial_id_from_study_id_trial_number(study_id, number))
