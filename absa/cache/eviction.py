"""Lists cache entries and checkpoints, and removes unused ones."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import Timeout

from absa.cache import get_cache_directory, get_checkpoints_directory
from absa.utils.locks import make_file_lock

_SECONDS_PER_DAY = 86_400


@dataclass(frozen=True)
class CacheItem:
    """A cache entry, the staging directory of one, or the checkpoints of an unfinished run.

    Attributes:
        step: The name of the cached step, or "checkpoints".
        directory: The item's directory.
        size: The total size of its files, in bytes.
        idle_days: The time since its last use.
    """

    step: str
    directory: Path
    size: int
    idle_days: float

    def remove(self) -> bool:
        """Delete the item unless a job holds its lock, and return whether it was deleted."""
        # The staging directory ".NAME.partial" is protected by the lock of the entry "NAME".
        entry_name = self.directory.name.strip(".").partition(".")[0]
        lock = make_file_lock(self.directory.with_name(entry_name))
        with suppress(Timeout, FileNotFoundError), lock.acquire(timeout=0):
            shutil.rmtree(self.directory)
            return True
        return False


def iter_cache_items() -> Iterator[CacheItem]:
    """Yield all cache entries and checkpoint directories, ordered by path."""
    directories = [*get_cache_directory().glob("*/*/"), *get_checkpoints_directory().glob("*/")]
    for directory in sorted(directories):
        with suppress(FileNotFoundError):  # A running job may rename or remove the directory.
            size = sum(path.stat().st_size for path in directory.iterdir())
            idle_seconds = max(0, time.time() - directory.stat().st_mtime)
            yield CacheItem(directory.parent.name, directory, size, idle_seconds / _SECONDS_PER_DAY)


def find_unused_items(min_idle_days: float, steps: Sequence[str] = ()) -> list[CacheItem]:
    """Return the items unused for `min_idle_days` or longer, of `steps` or by default all steps."""
    return [
        item
        for item in iter_cache_items()
        if item.idle_days >= min_idle_days and (not steps or item.step in steps)
    ]
