"""The append-only file of finished predictions, from which an interrupted job resumes."""

import glob
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from filelock import Timeout

from absa.data.formats import get_writer, jsonl, write_sentences
from absa.data.sentence import Sentence
from absa.utils.errors import AbsaError
from absa.utils.locks import make_file_lock

# The number of hexadecimal digits of the job's key in a journal's file name.
_KEY_LENGTH = 16


class Journal:
    """An open stream of predictions in the native JSON Lines format.

    Attributes:
        resumed_count: The number of records that an earlier attempt wrote.
    """

    def __init__(self, file: TextIO, resumed_count: int) -> None:
        self._file = file
        self.resumed_count = resumed_count

    def append(self, sentences: Iterable[Sentence]) -> None:
        """Write `sentences` and flush them, so that they survive if the process is killed."""
        jsonl.write(sentences, self._file)
        self._file.flush()


@contextmanager
def open_journal(output_path: Path, job_key: str) -> Iterator[Journal]:
    """Open the job's journal, a hidden file in the directory of `output_path`.

    If the block succeeds, the journal becomes `output_path`, and the journals of other jobs for
    that path are deleted. If it fails, the journal is kept for the next attempt.

    Args:
        output_path: The output file, whose suffix selects its format.
        job_key: A hexadecimal hash of everything that the predictions depend on.

    Yields:
        The journal, positioned after the complete records of any earlier attempt.

    Raises:
        AbsaError: Another job is writing `output_path`.
    """
    output_path = output_path.resolve()
    output_path.parent.mkdir(parents=True, exist_ok=True)
    journal_path = output_path.with_name(f".{output_path.name}.{job_key[:_KEY_LENGTH]}.partial")
    with _lock_output(output_path):
        resumed_count = _truncate_to_complete_records(journal_path)
        try:
            with journal_path.open("a", encoding="ascii", newline="") as file:
                yield Journal(file, resumed_count)
        except BaseException:
            if not journal_path.stat().st_size:
                journal_path.unlink()
            raise
        if get_writer(output_path) is jsonl.write:
            journal_path.replace(output_path)
        else:
            write_sentences(jsonl.read_native(journal_path), output_path)
        _delete_journals(output_path)


@contextmanager
def _lock_output(output_path: Path) -> Iterator[None]:
    lock = make_file_lock(output_path)
    try:
        acquired_lock = lock.acquire(timeout=0)
    except Timeout:
        raise AbsaError(
            f"Another job is writing {output_path}. Wait for it, or choose another output path."
        ) from None
    with acquired_lock:
        try:
            yield
        finally:
            Path(lock.lock_file).unlink(missing_ok=True)


def _truncate_to_complete_records(journal_path: Path) -> int:
    """Remove what a kill or a power failure left incomplete, and return the record count."""
    journal_path.touch()
    record_count = byte_count = 0
    with journal_path.open("rb+") as file:
        for line in file:
            try:
                json.loads(line)
            except ValueError:
                break
            if line.endswith(b"\n"):
                record_count += 1
                byte_count += len(line)
        file.truncate(byte_count)
    return record_count


def _delete_journals(output_path: Path) -> None:
    pattern = f".{glob.escape(output_path.name)}.{'[0-9a-f]' * _KEY_LENGTH}.partial"
    for journal_path in output_path.parent.glob(pattern):
        journal_path.unlink()
