"""Parquet files."""

import json
from collections.abc import Iterator

from absa.data.formats.invalid_records import ReadResults
from absa.data.formats.options import ReadOptions
from absa.data.formats.parsing.field_lookup import LocatedRecord
from absa.data.formats.parsing.label_filter import LabelFilter
from absa.data.formats.parsing.record_parser import parse_records
from absa.data.formats.parsing.serialization import format_cell, parse_json
from absa.data.formats.source import Source

_BATCH_ROWS = 1024


def detect(source: Source, read_options: ReadOptions) -> bool:
    """Return whether `source` has Parquet's signature."""
    return source.starts_with(b"PAR1")


def read(source: Source, read_options: ReadOptions, label_filter: LabelFilter) -> ReadResults:
    """Yield one record per row."""
    return parse_records(source.name, _read_rows(source), read_options, label_filter)


def _read_rows(source: Source) -> Iterator[LocatedRecord]:
    from pyarrow.parquet import ParquetFile

    with source.translate_parser_errors("Parquet"):
        batches = ParquetFile(source.rewind()).iter_batches(_BATCH_ROWS)
        rows = (row for batch in batches for row in batch.to_pylist())
        for row_number, row in enumerate(rows, start=1):
            # The round trip converts nested dates, bytes and NaN to JSON values.
            record = parse_json(json.dumps(row, default=format_cell))
            yield f"{source.name}, row {row_number}", record
