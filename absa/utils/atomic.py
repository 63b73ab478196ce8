"""Atomic writes of files and directories."""

import errno
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from absa.utils.errors import AbsaError

_PROBE_BYTES = 1 << 18
_DISK_FULL_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_disk_space(temporary_path: Path) -> None:
    """Detect a full disk by a test write, since some libraries hide or misreport that error.

    Args:
        temporary_path: A file or directory that will be discarded. The test write modifies it.

    Raises:
        AbsaError: The disk is full, or a quota or file size limit is reached.
    """
    try:
        probe_path = temporary_path / ".probe" if temporary_path.is_dir() else temporary_path
        with probe_path.open("ab") as file:
            file.write(bytes(_PROBE_BYTES))
    except OSError as error:
        if error.errno in _DISK_FULL_ERRORS:
            raise AbsaError(
                f"There is no disk space left in {temporary_path.parent} ({error.strerror}). "
                "Free some space, for example with `absa cache prune`, and run the command again."
            ) from None


@contextmanager
def write_file_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` if the block succeeds.

    Raises:
        AbsaError: The block failed, and the disk is full.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield temporary_path
        temporary_path.replace(path)
    except Exception:
        check_disk_space(temporary_path)
        raise
    finally:
        temporary_path.unlink(missing_ok=True)


@contextmanager
def write_directory_atomically(path: Path) -> Iterator[Path]:
    """Yield an empty staging directory, which replaces `path` if the block succeeds.

    The caller must hold `lock_path(path)`, because the staging directory has a fixed name.

    Raises:
        AbsaError: The block failed, and the disk is full.
    """
    staging_directory = path.with_name(f".{path.name}.partial")
    replaced_directory = path.with_name(f".{path.name}.replaced")
    for stale_directory in (staging_directory, replaced_directory):
        shutil.rmtree(stale_directory, ignore_errors=True)
    staging_directory.mkdir()
    try:
        yield staging_directory
        if path.exists():
            path.rename(replaced_directory)
        staging_directory.rename(path)
        shutil.rmtree(replaced_directory, ignore_errors=True)
    except Exception:
        check_disk_space(staging_directory)
        raise
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)
