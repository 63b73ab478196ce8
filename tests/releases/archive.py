"""Packs the files that a release stored into an archive that can be unpacked in any directory.

SQLite databases are stored as SQL text, and the directory's absolute path as a placeholder.
"""

import io
import json
import sqlite3
import tarfile
from contextlib import closing

# The values that the release computed from its files, for later releases to compare with.
EXPECTED_FILE = "expected.json"

# Existing archives contain this value, so it cannot change.
_PATH_PLACEHOLDER = b"{folder}"
_TEXT_FILE_SUFFIXES = (".sql", ".json", ".yaml", "MLmodel")
# "code" is the copy of the package in each logged model.
_EXCLUDED_DIRECTORIES = {"cache", "locks", "checkpoints", "plots", "clusters", "code"}
_EXCLUDED_SUFFIXES = (".png", ".lock")
_ANONYMIZE_SQL = """
UPDATE runs SET user_id = '';
DELETE FROM tags WHERE key LIKE 'mlflow.source.%' OR key = 'mlflow.user';
DELETE FROM logged_model_tags;
"""


def pack_archive(directory, archive_path):
    """Write the files in `directory` to `archive_path`, without caches, images and user names."""
    with tarfile.open(archive_path, "w:xz") as archive:
        for path in sorted(directory.rglob("*")):
            member_path = path.relative_to(directory)
            if path.is_dir() or _is_excluded(member_path):
                continue
            if path.suffix == ".db":
                member_path, content = member_path.with_suffix(".sql"), _dump_database(path)
            else:
                content = path.read_bytes()
            if member_path.name.endswith(_TEXT_FILE_SUFFIXES):
                content = content.replace(bytes(directory), _PATH_PLACEHOLDER)
            member = tarfile.TarInfo(str(member_path))
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def unpack_archive(archive_path, directory):
    """Restore the files in `archive_path` as if the release had written them in `directory`."""
    with tarfile.open(archive_path) as archive:
        archive.extractall(directory, filter="data")
    for path in list(directory.rglob("*")):
        if path.name.endswith(_TEXT_FILE_SUFFIXES):
            path.write_bytes(path.read_bytes().replace(_PATH_PLACEHOLDER, bytes(directory)))
        if path.suffix == ".sql":
            with closing(sqlite3.connect(path.with_suffix(".db"))) as database:
                database.executescript(path.read_text(encoding="utf-8"))


def read_expected_values(archive_path):
    """Return the content of the archive's `EXPECTED_FILE`, without unpacking the other files."""
    with tarfile.open(archive_path) as archive:
        member = next(member for member in archive if member.name == EXPECTED_FILE)
        return json.load(archive.extractfile(member))


def _is_excluded(path):
    return path.suffix in _EXCLUDED_SUFFIXES or not _EXCLUDED_DIRECTORIES.isdisjoint(path.parts)


def _dump_database(path):
    with closing(sqlite3.connect(path)) as database:
        if path.name == "mlflow.db":
            database.executescript(_ANONYMIZE_SQL)
        return "\n".join(database.iterdump()).encode()
