"""A resumable prediction job from an input file to an output file."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import astuple, dataclass
from itertools import islice
from pathlib import Path

from absa.data.formats import ReadOptions, get_writer, read_records
from absa.data.formats.source import STANDARD_STREAM, Source, open_source
from absa.data.sentence import Sentence
from absa.models.registry import load_manifest
from absa.prediction.journal import Journal, open_journal
from absa.prediction.stream import estimate_size, predict_chunks
from absa.utils import progress
from absa.utils.errors import AbsaError
from absa.utils.hashing import hash_json
from absa.utils.version import __version__


@dataclass(frozen=True)
class InputStatistics:
    """The result of validating an input file.

    Attributes:
        valid_count: The number of valid records.
        invalid_count: The number of invalid records.
        valid_size: The sum of `estimate_size` over the valid records.
    """

    valid_count: int
    invalid_count: int
    valid_size: int

    @property
    def are_all_invalid(self) -> bool:
        """Whether the file has records, none of which is valid."""
        return self.invalid_count > 0 and self.valid_count == 0


def predict_file(
    open_model: Callable[[], AbstractContextManager[Path]],
    input_path: Path,
    output_path: Path,
    read_options: ReadOptions,
) -> InputStatistics:
    """Write each valid input record with its predicted aspect terms, in input order.

    Invalid records are reported as progress notes and skipped. If all records are invalid, nothing
    is written. An interrupted job resumes if the model, input and options are unchanged.

    Args:
        open_model: Returns a context manager that yields the saved model's directory. It may
            download the model, so it is called only after the input has been validated.
        input_path: The input file, or `-` for standard input.
        output_path: The output file, or `-` for JSON Lines on standard output.
        read_options: How to read the input file.

    Returns:
        The numbers of valid and invalid records.

    Raises:
        AbsaError: The input or the model is unreadable, the output's suffix is unsupported, another
            job is writing the output, or a worker process died.
    """
    get_writer(output_path)  # Reject an unsupported suffix before any work.
    with open_source(input_path) as source, ExitStack() as stack:
        statistics = _validate_input(source, read_options)
        if statistics.are_all_invalid:
            return statistics
        model_directory = stack.enter_context(open_model())
        if output_path == STANDARD_STREAM:
            journal = Journal(sys.stdout, resumed_count=0)
        else:
            job_key = _compute_job_key(model_directory, source, read_options)
            journal = stack.enter_context(open_journal(output_path, job_key))
        if journal.resumed_count:
            progress.report_note(
                "resumed", f"Resuming after the {journal.resumed_count:,} records already done."
            )
        remaining_count = statistics.valid_count - journal.resumed_count
        remaining_size = statistics.valid_size * remaining_count // max(statistics.valid_count, 1)
        sentences = islice(_iter_valid_records(source, read_options), journal.resumed_count, None)
        with progress.track_stage("predict", remaining_count) as advance:
            for chunk in predict_chunks(model_directory, sentences, remaining_size):
                journal.append(chunk)
                advance(len(chunk))
    return statistics


def _validate_input(source: Source, read_options: ReadOptions) -> InputStatistics:
    """Read `source` once, to report errors before the slow pass and to give progress a total."""
    valid_count = invalid_count = valid_size = 0
    for record in read_records(source, read_options):
        if isinstance(record, AbsaError):
            progress.report_note("bad record", str(record))
            invalid_count += 1
        else:
            valid_count += 1
            valid_size += estimate_size(record)
    return InputStatistics(valid_count, invalid_count, valid_size)


def _compute_job_key(model_directory: Path, source: Source, read_options: ReadOptions) -> str:
    """Hash everything that the predictions depend on."""
    manifest = load_manifest(model_directory)
    return hash_json([__version__, manifest, source.compute_checksum(), astuple(read_options)])


def _iter_valid_records(source: Source, read_options: ReadOptions) -> Iterator[Sentence]:
    records = read_records(source, read_options)
    return (record for record in records if isinstance(record, Sentence))
