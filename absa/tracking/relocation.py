"""Keeps the artifacts of a SQLite store beside its database, wherever the two are moved.

MLflow stores an absolute path for each experiment, run, logged model and model version, and has no
API to change one. This module updates those columns with SQL.
"""

import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mlflow.utils.file_utils import local_file_uri_to_path

from absa.files import read_json, write_json
from absa.models.base import MANIFEST_FILE
from absa.models.registry import get_data_directory, load_manifest
from absa.tracking.tags import NoteTopic
from absa.utils import progress
from absa.utils.atomic import write_directory_atomically
from absa.utils.hashing import hash_path
from absa.utils.locks import lock_path

_BUSY_TIMEOUT_SECONDS = 120
_DEFAULT_ROOT = "mlruns"
# The tables and columns whose values end in `RUN_ID/artifacts` or `MODEL_ID/artifacts`.
_ARTIFACT_COLUMNS = (
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)
# A model version may name a subdirectory of a run's artifacts.
_ARTIFACT_PATH = re.compile(r"(.+)/((?:m-)?[0-9a-f]{32}/artifacts(?:/.*)?)")


class _Update(NamedTuple):
    table: str
    column: str
    row_id: int
    new_path: Path


def get_artifact_root(database: Path) -> Path:
    """Return the directory that holds the artifacts of the store in the file `database`."""
    return database.resolve().parent / _DEFAULT_ROOT


def format_location(path: Path) -> str:
    """Return `path` as an artifact location. MLflow percent-decodes even a plain path."""
    return str(path) if local_file_uri_to_path(str(path)) == str(path) else path.as_uri()


def relocate_artifacts(database: Path) -> None:
    """Update the store's artifact locations after a move or a copy, in one transaction.

    No file is moved. The location of a run or model changes only to a directory that exists and
    has its id in the path. An experiment's location only decides where new runs go, so MLflow's
    default, `mlruns/ID` in its creator's working directory, always changes to `get_artifact_root`.

    Args:
        database: The store's SQLite file. If it is read-only, it stays unchanged.

    Raises:
        sqlite3.Error: The database can't be read or updated.
    """
    root = get_artifact_root(database)
    with closing(sqlite3.connect(database, timeout=_BUSY_TIMEOUT_SECONDS)) as connection:
        updates = list(_find_updates(connection, root))
        try:
            with connection:
                for update in updates:
                    statement = f"UPDATE {update.table} SET {update.column} = ? WHERE rowid = ?"
                    connection.execute(statement, (format_location(update.new_path), update.row_id))
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_READONLY"):
                raise
            if any(update.table != "experiments" for update in updates):
                progress.report_note(
                    NoteTopic.STORE,
                    f"{database} was moved or copied and is read-only, so artifacts are read from "
                    "their old location. Make it writable for one command.",
                )


def relocate_run(database: Path, run_id: str) -> None:
    """Move a run's artifact location under its experiment's, before more is written to the run.

    `mlflow run` creates its run with a location that may be outdated, and a resumed study's run may
    have its files in another store's directory. Existing files are copied, not moved.

    Args:
        database: The store's SQLite file, after `relocate_artifacts`.
        run_id: The run. An unknown id is ignored.

    Raises:
        sqlite3.Error: The database can't be read or updated.
    """
    query = (
        "SELECT artifact_uri, artifact_location FROM runs JOIN experiments USING (experiment_id) "
        "WHERE run_uuid = ?"
    )
    with (
        closing(sqlite3.connect(database, timeout=_BUSY_TIMEOUT_SECONDS)) as connection,
        connection,
    ):
        for locations in connection.execute(query, (run_id,)).fetchall():
            source, experiment_directory = map(_parse_local_path, locations)
            if source is None or experiment_directory is None:
                continue
            target = experiment_directory / run_id / "artifacts"
            if source == target:
                continue
            if source.is_dir() and not target.exists():
                with lock_path(target), write_directory_atomically(target) as temporary_directory:
                    shutil.copytree(source, temporary_directory, dirs_exist_ok=True)
            statement = "UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?"
            connection.execute(statement, (format_location(target), run_id))


def relocate_encoder(model_directory: Path, store_directory: Path) -> None:
    """Point a model at its local encoder, if that has moved with the store.

    BeeAE saves the absolute path and the checksum of its frozen encoder, not the weights.

    Args:
        model_directory: A temporary copy of a stored model, whose manifest is updated.
        store_directory: The directory of the store's database.
    """
    config = load_manifest(model_directory)["config"]
    recorded_path = Path(config.get("encoder.name", ""))
    checksum = config.get("encoder.revision")
    if not (checksum and recorded_path.is_absolute()) or recorded_path.is_dir():
        return
    for candidate in _find_candidates(recorded_path, store_directory):
        if candidate.name == recorded_path.name and hash_path(candidate) == checksum:
            path = get_data_directory(model_directory) / MANIFEST_FILE
            manifest = read_json(path)
            manifest["config"]["encoder.name"] = str(candidate)
            write_json(path, manifest)
            return


def _find_updates(connection: sqlite3.Connection, root: Path) -> Iterator[_Update]:
    # Thousands of runs share a parent directory, which is searched for once.
    find_candidates = cache(_find_candidates)
    moved_parents: dict[Path, Path] = {}
    for table, column in _ARTIFACT_COLUMNS:
        for row_id, path in _read_paths_outside(connection, table, column, root):
            if not (match := _ARTIFACT_PATH.fullmatch(path.as_posix())):
                continue
            parent, suffix = map(Path, match.groups())
            candidates = find_candidates(parent, root.parent)
            new_parent = next(
                (candidate for candidate in candidates if (candidate / suffix).is_dir()), parent
            )
            if new_parent != parent:
                moved_parents[parent] = new_parent
                yield _Update(table, column, row_id, new_parent / suffix)
    # An experiment's id is its row id.
    for row_id, path in _read_paths_outside(connection, "experiments", "artifact_location", root):
        if path.parts[-2:] == (_DEFAULT_ROOT, str(row_id)):
            yield _Update("experiments", "artifact_location", row_id, root / str(row_id))
        elif path in moved_parents:
            yield _Update("experiments", "artifact_location", row_id, moved_parents[path])


def _find_candidates(recorded_path: Path, store_directory: Path) -> list[Path]:
    """List the existing directories that `recorded_path` may have moved to, the best first.

    1. One below the store's directory. It comes first, so that a copy uses its own files.
    2. `recorded_path` itself.
    3. One below the working directory, where releases up to 0.3.0 wrote artifacts, or below a
       parent of the store's directory, which may have been that working directory.
    """
    suffixes = [
        Path(*recorded_path.parts[index:]) for index in range(1, len(recorded_path.parts) + 1)
    ]
    candidates = [store_directory / suffix for suffix in suffixes]
    bases = (Path.cwd(), *store_directory.parents)
    candidates += [recorded_path, *(base / suffix for base in bases for suffix in suffixes)]
    return [candidate for candidate in candidates if candidate.is_dir()]


def _read_paths_outside(
    connection: sqlite3.Connection, table: str, column: str, root: Path
) -> Iterator[tuple[int, Path]]:
    """Yield the row id and path of each local location that is not below `root`."""
    query = f"SELECT rowid, {column} FROM {table} WHERE instr({column}, ?) != 1"
    for row_id, location in connection.execute(query, (f"{format_location(root)}/",)).fetchall():
        if path := _parse_local_path(location):
            yield row_id, path


def _parse_local_path(location: str) -> Path | None:
    is_local = location.startswith(("/", "file:"))
    return Path(local_file_uri_to_path(location)) if is_local else None
