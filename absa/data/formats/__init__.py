"""Reading and writing files of sentences.

The input format is detected from a file's content, and the output format from its suffix. Each
format has a module in this package, `registry` lists them, and `parsing` holds their shared code.
"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from absa.data.formats import delimited
from absa.data.formats.invalid_records import (
    MissingLabelsError,
    ReadResults,
    TruncatedReadError,
    filter_valid_records,
)
from absa.data.formats.options import ReadOptions
from absa.data.formats.parsing.label_filter import LabelFilter
from absa.data.formats.parsing.span_parser import check_no_conflicting_spans, check_terms_column
from absa.data.formats.registry import detect_format, get_writer
from absa.data.formats.source import STANDARD_STREAM, Source, open_source
from absa.data.sentence import Sentence
from absa.utils import progress
from absa.utils.atomic import write_file_atomically
from absa.utils.errors import AbsaError, prefix_errors
from absa.utils.spreadsheet import CSV_ENCODING

__all__ = [
    "ConversionCounts",
    "ReadOptions",
    "convert_file",
    "get_writer",
    "read_gold",
    "read_records",
    "read_sentences",
    "write_sentences",
]


class ConversionCounts(NamedTuple):
    """The numbers of records and spans that `convert_file` wrote."""

    record_count: int
    span_count: int


def read_records(source: Source, read_options: ReadOptions) -> ReadResults:
    """Yield a `Sentence` for each valid record of `source`, and an `AbsaError` for each other.

    If the file becomes unreadable after its first record, the last item is a `TruncatedReadError`.

    Raises:
        AbsaError: The file is unreadable or ambiguous, or labels are required and it is empty.
    """
    if read_options.encoding:
        source.encoding = read_options.encoding
    label_filter = LabelFilter(read_options.labels)
    records = detect_format(source, read_options).read(source, read_options, label_filter)
    has_records = False
    try:
        for record in records:
            has_records = True
            yield record
    except AbsaError as error:
        if not has_records:
            raise
        yield TruncatedReadError(f"{error} The rest of the file can't be read.")
    if read_options.labelled:
        if not has_records:
            raise AbsaError(f"{source.name}: the file is empty. Expected labelled records.")
        label_filter.check_selection(source.name)


def read_sentences(path: Path, read_options: ReadOptions | None = None) -> Iterator[Sentence]:
    """Yield the valid records of the file at `path`. By default, labels are required.

    Raises:
        AbsaError: The file is unreadable or ambiguous, or it has invalid records. Invalid records
            are reported after the last valid record.
    """
    with open_source(path) as source:
        yield from _read_valid_records(source, read_options or ReadOptions())


def read_gold(path: Path, read_options: ReadOptions | None = None) -> list[Sentence]:
    """Return the sentences of the labelled file at `path`, for training or scoring.

    Raises:
        AbsaError: As in `read_sentences`, or a record has two sets of labels that disagree.
    """
    sentences = list(read_sentences(path, read_options))
    with prefix_errors(str(path)):
        check_terms_column(sentences)
        for sentence in sentences:
            check_no_conflicting_spans(sentence)
    return sentences


def write_sentences(sentences: Iterable[Sentence], path: Path) -> None:
    """Write `sentences` atomically to `path`, or to standard output if `path` is "-".

    Raises:
        AbsaError: The suffix of `path` names no output format.
    """
    write = get_writer(path)
    if path == STANDARD_STREAM:
        write(sentences, sys.stdout)
        return
    encoding = CSV_ENCODING if write is delimited.write else "utf-8"
    with (
        write_file_atomically(path) as temporary_path,
        temporary_path.open("w", encoding=encoding, newline="") as file,
    ):
        write(sentences, file)


def convert_file(
    input_path: Path, output_path: Path, read_options: ReadOptions
) -> ConversionCounts:
    """Write the records of `input_path` to `output_path`, with their labels if they have any.

    Raises:
        AbsaError: As in `read_sentences` and `write_sentences`. Nothing is written in that case.
    """
    get_writer(output_path)  # Reject an unknown suffix before reading.
    with open_source(input_path) as source:
        read_options = replace(read_options, labelled=_has_labels(source, read_options))
        if not read_options.labelled:
            progress.report_note(
                "no labels", f"{source.name} holds no labels, so no record gets a term."
            )
        # Validate in a separate pass, because output to a pipe cannot be rolled back.
        span_counts = [
            len(sentence.aspects) for sentence in _read_valid_records(source, read_options)
        ]
        records = read_records(source, read_options)
        write_sentences((record for record in records if isinstance(record, Sentence)), output_path)
    return ConversionCounts(len(span_counts), sum(span_counts))


def _has_labels(source: Source, read_options: ReadOptions) -> bool:
    try:
        record_types = set(map(type, read_records(source, read_options)))
    except MissingLabelsError:
        return False
    return Sentence in record_types or MissingLabelsError not in record_types


def _read_valid_records(source: Source, read_options: ReadOptions) -> Iterator[Sentence]:
    records = read_records(source, read_options)
    return filter_valid_records(source.name, records, read_options.skip_invalid)
