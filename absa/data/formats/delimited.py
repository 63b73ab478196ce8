"""CSV and TSV."""

import csv
import json
import tempfile
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Self, TextIO

from absa.data.formats.invalid_records import ReadResults
from absa.data.formats.options import ReadOptions
from absa.data.formats.parsing.field_lookup import RawRecord
from absa.data.formats.parsing.label_filter import LabelFilter
from absa.data.formats.parsing.serialization import (
    EXACT_TEXT_COLUMN,
    TERMS_COLUMN,
    join_terms,
    replace_unwritable,
    serialize_sentence,
)
from absa.data.formats.parsing.table_header import (
    HEADER_SEARCH_ROWS,
    SEPARATORS,
    has_text_name,
    is_header_like,
    split_on_any_separator,
)
from absa.data.formats.parsing.table_parser import LocatedRow, parse_rows
from absa.data.formats.source import MAX_LINE_LENGTH, NumberedLines, Source, check_decoded
from absa.data.sentence import Sentence
from absa.utils.errors import AbsaError
from absa.utils.spreadsheet import escape_formula, unescape_formula

# A noncharacter, used as the separator of a one-column table so that its commas stay in the text.
_NO_SEPARATOR = "\ufffe"
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_SAMPLE_LINES = 50
_SAMPLE_CHARACTERS = 20_000
_MIN_MATCH_RATIO = 0.8
_MAX_REREAD_LINES = 100_000
_RESERVED_COLUMNS = ("text", TERMS_COLUMN, EXACT_TEXT_COLUMN)


def detect(source: Source, read_options: ReadOptions) -> bool:
    """Return whether `source` is a table rather than plain text."""
    return bool(source.head) and _detect_separator(source, read_options.column) is not None


def read(source: Source, read_options: ReadOptions, label_filter: LabelFilter) -> ReadResults:
    """Yield one record per row."""
    separator = _detect_separator(source, read_options.column) or _NO_SEPARATOR
    return parse_rows(source.name, _read_rows(source, separator), read_options, label_filter)


def write(sentences: Iterable[Sentence], file: TextIO) -> None:
    """Write one row per sentence. Rows are buffered on disk, since the header needs all fields."""
    column_names = dict.fromkeys(("id", "text", TERMS_COLUMN, "aspects"))
    with tempfile.TemporaryFile("w+", encoding="ascii") as buffer:
        for record in map(_make_output_record, sentences):
            column_names |= dict.fromkeys(record)
            buffer.write(json.dumps(record) + "\n")
        buffer.seek(0)
        writer = csv.writer(file)
        writer.writerow(map(_format_output_cell, column_names))
        for record in map(json.loads, buffer):
            writer.writerow([_format_output_cell(record.get(name)) for name in column_names])


def _make_output_record(sentence: Sentence) -> RawRecord:
    record = serialize_sentence(sentence)
    for name in sentence.other_fields:
        if name.strip().lower() in _RESERVED_COLUMNS:
            record[f"input_{name}"] = record.pop(name)
    record[TERMS_COLUMN] = join_terms(span.term for span in sentence.aspects)
    if replace_unwritable(sentence.text) != sentence.text:
        record[EXACT_TEXT_COLUMN] = json.dumps(sentence.text)
    return record


def _format_output_cell(value: object) -> object:
    if isinstance(value, list | dict):
        return json.dumps(value)
    return escape_formula(replace_unwritable(value) if isinstance(value, str) else value)


def _detect_separator(source: Source, column: str | None) -> str | None:
    """Return the separator, or None for plain text, whose commas and quotes are literal."""
    expects_table = source.suffix in _TABLE_SUFFIXES or column not in (None, "text")
    return (
        _detect_separator_from_header(source.head, column, expects_table)
        or _detect_separator_from_rows(source.head, expects_table)
        or (_NO_SEPARATOR if expects_table else None)
    )


def _detect_separator_from_header(
    lines: Sequence[str], column: str | None, expects_table: bool
) -> str | None:
    header_indices = [
        index
        for index, line in enumerate(lines[:HEADER_SEARCH_ROWS])
        if has_text_name(split_on_any_separator(line), column)
    ]
    for index in header_indices:
        header = lines[index]
        separator = _guess_separator(lines[index:], header)
        trusts_header = expects_table or (index == 0 and f"{separator} " not in header)
        if separator and _is_table(_split_rows(lines[index:], separator), trusts_header):
            return separator
    for index in header_indices:
        if has_text_name([lines[index]], column) and (expects_table or index == 0):
            return _NO_SEPARATOR
    return None


def _detect_separator_from_rows(lines: Sequence[str], expects_table: bool) -> str | None:
    separator = _guess_separator(lines, "".join(lines))
    if separator is None:
        return None
    rows = _split_rows(lines, separator)
    if not _is_table(rows, trusts_header=False):
        return None
    if separator == "\t":
        return separator
    has_quoted_cells = sum(f'{separator}"' in line for line in lines) >= len(lines) / 2
    is_likely_table = expects_table or has_quoted_cells
    has_header = any(map(is_header_like, rows[:HEADER_SEARCH_ROWS]))
    # A space after the separator suggests punctuation, so more evidence is required.
    if any(cell.startswith(" ") for row in rows for cell in row[1:]):
        if not is_likely_table:
            return None
        return separator if has_header else _NO_SEPARATOR
    return separator if is_likely_table or has_header else None


def _guess_separator(lines: Sequence[str], candidate_text: str) -> str | None:
    """Of the separators that occur in `candidate_text`, return the one that fits `lines` best."""
    candidates = [separator for separator in SEPARATORS if separator in candidate_text]
    if len(candidates) < 2:
        return candidates[0] if candidates else None
    from clevercsv import Detector

    sample = "\n".join(lines[:_SAMPLE_LINES])[:_SAMPLE_CHARACTERS].replace("\0", " ")
    sample = sample.encode(errors="replace").decode()  # Invalid bytes are reported per record.
    dialect = Detector().detect(sample, delimiters=list(candidates), method="consistency")
    return dialect.delimiter if dialect and dialect.delimiter in candidates else candidates[0]


def _is_table(rows: Sequence[Sequence[str]], trusts_header: bool) -> bool:
    """Return whether most rows have the same width or, below a trusted header, several cells."""
    widths = [len(row) for row in rows] or [0]
    width, row_count = Counter(widths).most_common(1)[0]
    is_uniform = (
        width > 1
        and row_count >= _MIN_MATCH_RATIO * len(widths) - 2
        and row_count > max(1, len(widths) / 2)
    )
    return is_uniform or (trusts_header and widths[0] > 1 and widths.count(1) < len(widths) / 2)


def _split_rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    reader = csv.reader(lines, delimiter=separator)
    return list(iter(lambda: _read_next_row(reader), None))


def _read_next_row(reader: Iterator[list[str]]) -> list[str] | None:
    """Return the next row or None. The field size limit is global, so it is raised only briefly."""
    previous_limit = csv.field_size_limit(MAX_LINE_LENGTH)
    try:
        return next(reader, None)
    finally:
        csv.field_size_limit(previous_limit)


class _PushbackLines:
    """An iterator over lines that can put back the lines of the current row.

    Attributes:
        row_lines: The lines that were consumed since `start_row`.
        row_line_number: The number of the first of `row_lines`.
        pushback_count: The total number of lines that were put back.
    """

    def __init__(self, lines: NumberedLines) -> None:
        self._lines = (line for _, line in lines)
        self._pending_lines: deque[str] = deque()
        self.row_lines: list[str] = []
        self.row_line_number = 1
        self.pushback_count = 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        line = self._pending_lines.popleft() if self._pending_lines else next(self._lines)
        self.row_lines.append(line)
        return line

    def start_row(self) -> None:
        self.row_line_number += len(self.row_lines)
        self.row_lines.clear()

    def keep_only_first_line(self) -> None:
        """Put back all lines of the current row but the first."""
        self.pushback_count += len(self.row_lines) - 1
        self._pending_lines.extendleft(reversed(self.row_lines[1:]))
        del self.row_lines[1:]


def _read_rows(source: Source, separator: str) -> Iterator[LocatedRow]:
    """Yield the rows. A stray quote affects only its line: the following lines are parsed again."""
    has_space_after_separator = f"{separator} " in source.head[0] and any(
        f'{separator} "' in line for line in source.head[1:]
    )
    tabs_per_row = max(line.count("\t") for line in source.head[:HEADER_SEARCH_ROWS])
    lines = _PushbackLines(source.read_raw_lines())
    reader = csv.reader(
        lines, delimiter=separator, strict=True, skipinitialspace=has_space_after_separator
    )
    while True:
        lines.start_row()
        location = source.format_location(lines.row_line_number)
        try:
            cells = _read_next_row(reader)
        except csv.Error:
            cells = None
        if not lines.row_lines:
            return
        # Two stray quotes in TSV join lines that are each a complete row.
        has_joined_rows = (
            separator == "\t"
            and len(lines.row_lines) > 1
            and all(line.count("\t") == tabs_per_row for line in lines.row_lines)
        )
        if cells is None or has_joined_rows:
            cells = _recover_from_stray_quote(lines, separator, location)
        try:
            check_decoded("".join(lines.row_lines))
        except AbsaError as error:
            yield location, error
            continue
        if cells is None:
            yield location, AbsaError("a quote is not closed, or one within a cell is not doubled.")
        else:
            yield location, [unescape_formula(cell) for cell in cells]


def _recover_from_stray_quote(
    lines: _PushbackLines, separator: str, location: str
) -> list[str] | None:
    """Reduce the current row to its first line, and return its cells or None if it is invalid."""
    last_line_number = lines.row_line_number + len(lines.row_lines) - 1
    lines.keep_only_first_line()
    # Without a limit, an unclosed quote on every line would take quadratic time.
    if lines.pushback_count > _MAX_REREAD_LINES + 10 * last_line_number:
        raise AbsaError(f"{location}: a quote is not closed, as on many lines before.")
    if separator in ("\t", _NO_SEPARATOR):  # These tables need no quoting, so the quote is literal.
        return lines.row_lines[0].rstrip("\r\n").split(separator)
    return None
