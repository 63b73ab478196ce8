"""The supported input and output formats."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol, TextIO

from absa.data.formats import (
    conll,
    delimited,
    inline_labels,
    json_document,
    jsonl,
    parquet,
    plain_text,
    pyabsa,
    semeval,
    unsupported,
    xlsx,
)
from absa.data.formats.invalid_records import ReadResults
from absa.data.formats.options import ReadOptions
from absa.data.formats.parsing.label_filter import LabelFilter
from absa.data.formats.source import STANDARD_STREAM, Source
from absa.data.sentence import Sentence
from absa.utils.errors import AbsaError

type Writer = Callable[[Iterable[Sentence], TextIO], None]


class Format(Protocol):
    """The interface of a format's module. An output format also has a `Writer` named `write`."""

    def detect(self, source: Source, read_options: ReadOptions) -> bool:
        """Return whether `source` has this format, given that no earlier format matched."""

    def read(
        self, source: Source, read_options: ReadOptions, label_filter: LabelFilter
    ) -> ReadResults:
        """Yield the records of `source`, with the spans that `label_filter` accepts."""


# In detection order: binary signatures, then syntax that review text cannot produce, then the rest.
FORMATS: tuple[Format, ...] = (
    xlsx,
    parquet,
    unsupported,
    json_document,
    jsonl,
    semeval,
    conll,
    inline_labels,
    pyabsa,
    delimited,
    plain_text,
)

WRITERS: dict[str, Writer] = {
    ".jsonl": jsonl.write,
    ".ndjson": jsonl.write,
    ".json": json_document.write,
    ".csv": delimited.write,
    ".conll": conll.write,
    ".bio": conll.write,
    ".xml": semeval.write,
}


def detect_format(source: Source, read_options: ReadOptions) -> Format:
    """Return the first of `FORMATS` that matches the content of `source`."""
    return next(module for module in FORMATS if module.detect(source, read_options))


def get_writer(path: Path) -> Writer:
    """Return the writer for the suffix of `path`. Standard output gets JSON Lines.

    Raises:
        AbsaError: The suffix names no output format.
    """
    writer = jsonl.write if path == STANDARD_STREAM else WRITERS.get(path.suffix.lower())
    if writer is None:
        raise AbsaError(
            f"{path}: give the output a name that ends in .jsonl, .json, .csv, .conll or .xml."
        )
    return writer
