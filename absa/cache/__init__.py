"""The content-addressed cache of expensive, deterministic results, and runs' checkpoints."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from absa.files import read_json, write_json
from absa.utils import progress
from absa.utils.atomic import write_directory_atomically
from absa.utils.hashing import hash_directory_files, hash_json
from absa.utils.locks import lock_path
from absa.utils.paths import get_home_directory

_CHECKSUMS_FILE = "checksums.json"
_VALUE_FILE = "value.json"


def get_cache_directory() -> Path:
    """Return the directory of the cache entries, which has one subdirectory per step."""
    return get_home_directory() / "cache"


def get_checkpoints_directory() -> Path:
    """Return the directory of the checkpoints of unfinished runs."""
    return get_home_directory() / "checkpoints"


class CacheEntry:
    """The cached result of one step for one input: a directory that is complete or absent.

    Args:
        step: The step's name, such as "annotation".
        version: The version of the step's code. Increment it when the result changes.
        inputs: Everything that the result depends on, as a JSON-serializable value.

    Attributes:
        directory: The entry's directory, which need not exist.
    """

    def __init__(self, step: str, version: int, inputs: object) -> None:
        self.directory = get_cache_directory() / step / hash_json([version, inputs])[:32]

    def is_valid(self) -> bool:
        """Return whether the entry exists and matches its checksums, and mark it as used."""
        with suppress(OSError):
            os.utime(self.directory)
        try:
            expected_checksums: dict[str, str] = read_json(self.directory / _CHECKSUMS_FILE)
            return expected_checksums == hash_directory_files(self.directory, _CHECKSUMS_FILE)
        except OSError, ValueError:
            return False

    def get_or_build(self, build: Callable[[Path], object]) -> Path:
        """Return the entry's directory, after building the entry if it is absent or damaged.

        Args:
            build: Writes the result's files to the directory that it receives. Of concurrent
                callers, one builds the entry and the others wait.
        """
        with lock_path(self.directory):
            if not self.is_valid():
                with write_directory_atomically(self.directory) as staging_directory:
                    build(staging_directory)
                    checksums = hash_directory_files(staging_directory)
                    write_json(staging_directory / _CHECKSUMS_FILE, checksums)
        return self.directory

    def get_or_compute(self, compute: Callable[[], object]) -> Any:
        """Return the cached result of `compute`, which is stored and read back as JSON."""

        def write_value(directory: Path) -> None:
            write_json(directory / _VALUE_FILE, compute())

        return read_json(self.get_or_build(write_value) / _VALUE_FILE)


@contextmanager
def open_checkpoint_directory(run_key: str) -> Iterator[Path]:
    """Lock and yield the checkpoint directory of the run `run_key`, which need not exist yet.

    The directory is removed if the block succeeds or raises `EarlyStopError`. After any other
    exception it remains, so that the run can resume.
    """
    directory = get_checkpoints_directory() / run_key
    with lock_path(directory):
        try:
            yield directory
        except progress.EarlyStopError:
            shutil.rmtree(directory, ignore_errors=True)
            raise
        shutil.rmtree(directory, ignore_errors=True)
