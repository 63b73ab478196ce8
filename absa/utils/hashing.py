"""SHA-256 digests of JSON values, files and directories."""

import hashlib
import json
from pathlib import Path


def hash_json(value: object) -> str:
    """Return the hex digest of a JSON-serializable `value`, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def hash_file(path: Path) -> str:
    """Return the hex digest of the content of the file `path`."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_path(path: Path) -> str:
    """Return the hex digest of the file `path` or, for a directory, of its top-level files."""
    return hash_json(hash_directory_files(path)) if path.is_dir() else hash_file(path)


def hash_directory_files(directory: Path, excluded_name: str = "") -> dict[str, str]:
    """Return the hex digest of each top-level file of `directory` but `excluded_name`, by name."""
    paths = (path for path in directory.iterdir() if path.is_file() and path.name != excluded_name)
    return {path.name: hash_file(path) for path in sorted(paths)}
