"""Protects existing files from the commands that write to a path given by the user."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from absa.utils.errors import AbsaError
from absa.utils.hashing import hash_file, hash_json
from absa.utils.paths import get_home_directory


@contextmanager
def guard_output(path: Path, command: str, force: bool = False) -> Iterator[None]:
    """Allow the block to write `path` only if no user data is lost.

    An existing file may be replaced if it is empty, or if `command` wrote it and it has not been
    edited since. Outputs are recognised by checksum, because JSON Lines and CSV have no header
    that could name their writer.

    Args:
        path: The output file. `-`, standard output, is not checked.
        command: The name of the writing command, such as "predict".
        force: Replace any file.

    Raises:
        AbsaError: `path` is not a regular file, or is a file that may not be replaced.
    """
    if str(path) == "-":
        yield
        return
    check_output_file(path)
    has_content = path.is_file() and path.stat().st_size > 0
    if has_content and not force and not _get_marker_path(path, command).exists():
        raise AbsaError(
            f"{path} exists and is not an unedited output of `absa {command}`. "
            "Choose another path, or pass --force to replace it."
        )
    yield
    # Without the marker, as with a read-only ABSA_HOME, the next run only needs --force.
    with suppress(OSError):
        marker_path = _get_marker_path(path, command)
        marker_path.parent.mkdir(parents=True, exist_ok=True)
        marker_path.touch()


def check_output_file(path: Path) -> None:
    """Raise `AbsaError` if `path` is `-`, or exists and is not a regular file."""
    if path.is_dir():
        raise AbsaError(f"{path} is a directory. Give the path of a file.")
    # An atomic write would replace a pipe or a device, such as /dev/null, with a regular file.
    if str(path) == "-" or (path.exists() and not path.is_file()):
        raise AbsaError(f'"{path}" is a stream or a device. Give the path of a regular file.')


def check_output_directory(path: Path) -> None:
    """Raise `AbsaError` if `path` is `-`, or exists and is not a directory."""
    if str(path) == "-" or (path.exists() and not path.is_dir()):
        raise AbsaError(f'"{path}" is not a directory. Give --out the path of a directory.')


def _get_marker_path(path: Path, command: str) -> Path:
    return get_home_directory() / "outputs" / hash_json([command, hash_file(path)])[:32]
