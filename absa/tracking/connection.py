"""Connects to a tracking store, and handles its failures."""

import socket
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from absa.tracking.mlflow_defaults import override_mlflow_defaults
from absa.tracking.relocation import relocate_artifacts
from absa.utils.atomic import write_file_atomically
from absa.utils.errors import StoreUnavailableError, format_error, redact_credentials
from absa.utils.locks import lock_name

# The exceptions with which a request to a store fails.
STORE_ERRORS = (MlflowException, SQLAlchemyError, OSError)

_CONNECT_TIMEOUT_SECONDS = 10
_DEFAULT_PORTS = {"http": 80, "https": 443}
# MLflow reports any violated database constraint as BAD_REQUEST.
_CONFLICT_ERROR_CODES = ("BAD_REQUEST", "RESOURCE_ALREADY_EXISTS")
_DEFAULT_ADVICE = "Check MLFLOW_TRACKING_URI, and run the command again. Interrupted work resumes."
_PARTIAL_SCHEMA_ADVICE = "If its first command was killed, it holds no runs, and you can delete it."


def open_client(uri: str, database: Path | None) -> MlflowClient:
    """Return a client of the store at `uri`.

    Args:
        uri: The tracking URI.
        database: The store's SQLite file, if it has one. A missing file is created, and the
            artifact locations in a moved file are updated.
    """
    # Two processes that create the tables concurrently would corrupt the database.
    with lock_name(f"store {uri}"), override_mlflow_defaults():
        if database and not database.exists():
            # Atomic, because MLflow can't complete a partly created schema.
            with write_file_atomically(database) as temporary_path:
                MlflowClient(str(URL.create("sqlite", database=str(temporary_path))))
        client = MlflowClient(uri)
        if database:
            relocate_artifacts(database)
    return client


def check_connection(uri: str) -> None:
    """Raise `OSError` if the server at `uri` accepts no TCP connection. Skip this behind a proxy.

    No request is sent, because only MLflow knows the credentials and certificates.
    """
    address = urlsplit(uri)
    if not getproxies().get(address.scheme):
        port = address.port or _DEFAULT_PORTS[address.scheme]
        socket.create_connection((address.hostname, port), _CONNECT_TIMEOUT_SECONDS).close()


def retry_on_conflict[Result](write: Callable[[], Result]) -> Result:
    """Return `write()`, with one retry if another process has inserted the same row.

    MLflow checks for a row and then inserts it, which is not atomic.
    """
    try:
        return write()
    except MlflowException as error:
        if error.error_code not in _CONFLICT_ERROR_CODES:
            raise
    return write()


@contextmanager
def translate_store_errors(uri: str, database: Path | None) -> Iterator[None]:
    """Convert a failure of the store in the block to `StoreUnavailableError`, with the fix.

    Args:
        uri: The tracking URI. The message omits its credentials.
        database: The store's SQLite file, if it has one.
    """
    try:
        yield
    except (*STORE_ERRORS, sqlite3.Error, ImportError, ValueError) as error:
        is_incomplete = database is not None and _has_partial_schema(database)
        advice = _PARTIAL_SCHEMA_ADVICE if is_incomplete else _DEFAULT_ADVICE
        raise StoreUnavailableError(
            f"The tracking store {redact_credentials(uri)} can't be used. {advice}\n"
            f"{format_error(error)}"
        ) from None


def _has_partial_schema(database: Path) -> bool:
    """Return whether `database` has MLflow's tables but no experiment, as after a killed setup."""
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection,
    ):
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        if "experiments" in tables:  # A complete setup ends by adding the default experiment.
            return not connection.execute("SELECT 1 FROM experiments").fetchone()
    return False
