"""Stores named items, such as datasets and corpora, as directories under `ABSA_HOME`."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from absa.files import read_versioned_json, write_versioned_json
from absa.utils.atomic import write_directory_atomically
from absa.utils.errors import AbsaError
from absa.utils.locks import lock_path
from absa.utils.paths import get_home_directory

FORMAT_VERSION = 1

_VALID_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
_DESCRIPTION_FILE = "description.json"


class NameConflictError(AbsaError):
    """A different item is already stored under the name."""


class _AlreadyStoredError(Exception):
    """Aborts the atomic write of an item that equals the stored item."""


@dataclass(frozen=True)
class LocalStore:
    """The items of one kind, each a directory with a description file. Names are case-insensitive.

    Attributes:
        kind: The noun for an item in error messages, such as "dataset".
        directory_name: The subdirectory of `ABSA_HOME` that contains the items.
    """

    kind: str
    directory_name: str

    def validate_name(self, name: str) -> None:
        """Raise AbsaError unless `name` is safe to use as a directory name."""
        if not _VALID_NAME.fullmatch(name):
            raise AbsaError(
                f'"{name}" cannot name a {self.kind}. Use up to 64 letters, digits, dots, '
                "dashes and underscores, and start with a letter or a digit."
            )

    def get_directory(self, name: str) -> Path:
        """Validate `name`, and return the directory of that item, which need not exist."""
        self.validate_name(name)
        return get_home_directory() / self.directory_name / name.lower()

    def read_description(self, name: str) -> dict[str, Any] | None:
        """Return the description of the item `name`, or None if there is no such item."""
        path = self.get_directory(name) / _DESCRIPTION_FILE
        return read_versioned_json(path, FORMAT_VERSION) if path.exists() else None

    def list_names(self) -> list[str]:
        """Return the names of the stored items, in alphabetical order."""
        root_directory = get_home_directory() / self.directory_name
        paths = sorted(root_directory.glob(f"[!.]*/{_DESCRIPTION_FILE}"))
        return [read_versioned_json(path, FORMAT_VERSION)["name"] for path in paths]

    def contains_identical(self, name: str, description: Mapping[str, object]) -> bool:
        """Return whether an item with `description` is stored under `name`.

        Raises:
            NameConflictError: An item with a different description is stored under `name`.
        """
        stored_description = self.read_description(name)
        if not stored_description:
            return False
        stored_name = stored_description["name"]
        if stored_description != {**description, "name": stored_name}:
            raise NameConflictError(
                f'Another {self.kind} is already called "{stored_name}". '
                "Choose a new name, or pass --replace."
            )
        return True

    def store(
        self, name: str, write_files: Callable[[Path], Mapping[str, object]], replace: bool
    ) -> None:
        """Store an item atomically. Storing an identical item again changes nothing.

        Args:
            name: The item's name.
            write_files: Writes the item to the directory that it receives, and returns a
                description that identifies the content.
            replace: Replace any item of this name.

        Raises:
            NameConflictError: A different item has this name, and `replace` is false.
        """
        directory = self.get_directory(name)
        with (
            lock_path(directory),
            suppress(_AlreadyStoredError),
            write_directory_atomically(directory) as staging_directory,
        ):
            description = write_files(staging_directory)
            if not replace and self.contains_identical(name, description):
                raise _AlreadyStoredError
            write_versioned_json(
                staging_directory / _DESCRIPTION_FILE, FORMAT_VERSION, {"name": name, **description}
            )
