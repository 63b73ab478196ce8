"""Inter-process file locks."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from absa.utils import progress
from absa.utils.hashing import hash_json
from absa.utils.paths import get_home_directory

# A longer wait is reported as a progress stage, so that it doesn't look like a hang.
_SILENT_WAIT_SECONDS = 2


def make_file_lock(path: Path) -> BaseFileLock:
    """Return the unacquired lock for `path`, whose file is a hidden sibling of `path`."""
    return FileLock(path.with_name(f".{path.name}.lock"))


@contextmanager
def lock_path(path: Path) -> Iterator[None]:
    """Hold the lock for `path` during the block. The OS releases it if the process dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = make_file_lock(path)
    try:
        lock.acquire(timeout=_SILENT_WAIT_SECONDS)
    except Timeout:
        with progress.track_stage("wait for another job"):
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def lock_name(name: str) -> AbstractContextManager[None]:
    """Return a context that holds the lock `name`, for a resource that has no path."""
    return lock_path(get_home_directory() / "locks" / hash_json(name)[:32])
