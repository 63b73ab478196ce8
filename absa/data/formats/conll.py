"""CoNLL: a token and its tag on each line, and a blank line between sentences."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple, TextIO

from absa.data.formats.invalid_records import ReadResults, try_parse
from absa.data.formats.options import ReadOptions
from absa.data.formats.parsing.duplicates import merge_duplicates
from absa.data.formats.parsing.label_filter import LabelFilter
from absa.data.formats.parsing.record_parser import parse_record
from absa.data.formats.parsing.serialization import parse_json, serialize_sentence
from absa.data.formats.parsing.table_header import is_header_line
from absa.data.formats.parsing.token_tags import (
    TAG_PATTERN,
    decode_tags,
    is_visible,
    locate_token_spans,
)
from absa.data.formats.source import Source
from absa.data.sentence import Sentence, validate_spans
from absa.text.bio import encode_offsets, iter_term_ranges
from absa.utils.errors import AbsaError

# Starts the comment with the exact text, the id, other fields, and terms that tags can't express.
_RECORD_PREFIX = "# record = "
_COMMENT = re.compile(r"#\s+\S+\s*=|-DOCSTART-")
_HEADER = re.compile(
    r"(?i)(?P<id>(sent\w*|id|doc\w*)( ?#| id)?\s+)?(token|word)s?\s+(\S+\s+)*(tag|label|ner)s?\s*"
)
_TABLE_SEPARATOR = re.compile(r"[\t,;]")
_TOKEN = re.compile(r"\w+|\S")
_POLARITY = re.compile(r"(?i)-?\d+|positive|negative|neutral|conflict")
_OUTPUT_TAGS = ("O", "B-ASP", "I-ASP")
_CHUNK_TAGS = {"B-NP", "I-NP"}
_DEFAULT_ASPECT_LABELS = ("ASP", "ASPECT")
_MIN_MATCH_RATIO = 0.8
_MAX_COLUMNS = 12

type _Rows = Sequence[Sequence[str]]


class _Block(NamedTuple):
    """Consecutive non-blank lines, and the number of the first."""

    line_number: int
    lines: list[str]


class _Layout(NamedTuple):
    """The indices of the columns with the tokens and with the aspect tags."""

    token_column: int
    tag_column: int


def detect(source: Source, read_options: ReadOptions) -> bool:
    """Return whether `source` starts with a record comment, or most lines are a token and a tag."""
    if not source.head:
        return False
    head = list(_normalize_lines(source.head, source.head[0]))
    first_line = head[0]
    if first_line.startswith(_RECORD_PREFIX):
        return True
    if not _HEADER.fullmatch(first_line) and is_header_line(first_line, read_options.column):
        return False
    rows = _split_rows(head)
    has_tokens = sum(" " not in "".join(row) for row in rows) >= _MIN_MATCH_RATIO * len(rows)
    has_enough_rows = len(rows) > 1 or "\t" in first_line
    return has_tokens and has_enough_rows and bool(_find_tag_columns(rows))


def read(source: Source, read_options: ReadOptions, label_filter: LabelFilter) -> ReadResults:
    """Yield one record per sentence. Raise an `AbsaError` if the tag column is ambiguous."""
    rows = _split_rows(_normalize_lines(source.head, source.head[0]))
    tags_by_column = _find_tag_columns(rows)
    layout = _Layout(
        token_column=_find_token_column(rows, min(tags_by_column, default=1)),
        tag_column=_select_tag_column(source.name, tags_by_column, read_options),
    )
    blocks = _read_blocks(source)
    if layout.token_column > 0:
        has_sentence_ids = _has_sentence_ids(rows)
        blocks = (part for block in blocks for part in _split_block(block, has_sentence_ids))
    records = (
        try_parse(
            source.format_location(block.line_number),
            _parse_sentence,
            block.lines,
            layout,
            record_number,
            read_options,
            label_filter,
        )
        for record_number, block in enumerate(filter(_has_sentence, blocks), start=1)
    )
    # PyABSA's .atepc has a polarity after the tag, and repeats a sentence for each of its terms.
    is_atepc = bool(rows) and all(len(row) == 3 and _POLARITY.fullmatch(row[2]) for row in rows)
    return merge_duplicates(records) if is_atepc else records


def write(sentences: Iterable[Sentence], file: TextIO) -> None:
    """Write BIO tags, with a comment before each sentence for the data that tags cannot express."""
    for sentence in sentences:
        token_offsets = list(_tokenize(sentence))
        starts = [start for start, _ in token_offsets]
        ends = [end for _, end in token_offsets]
        spans = {(span.start, span.end): span for span in sentence.aspects}
        start_set, end_set = set(starts), set(ends)
        aligned = [(start, end) for start, end in spans if start in start_set and end in end_set]
        tags = encode_offsets(starts, ends, aligned)
        tagged = {(starts[start], ends[stop - 1]) for start, stop in iter_term_ranges(tags)}
        untagged_spans = tuple(span for offsets, span in spans.items() if offsets not in tagged)
        record = serialize_sentence(replace(sentence, aspects=untagged_spans))
        file.write(f"{_RECORD_PREFIX}{json.dumps(record)}\n")
        file.writelines(
            f"{sentence.text[start:end]}\t{_OUTPUT_TAGS[tag]}\n"
            for (start, end), tag in zip(token_offsets, tags, strict=True)
        )
        file.write("\n")


def _tokenize(sentence: Sentence) -> Iterator[tuple[int, int]]:
    """Yield the offsets of words and punctuation marks, split at the boundaries of terms."""
    boundaries = {0, len(sentence.text)}
    for span in sentence.aspects:
        boundaries |= {span.start, span.end}
    text = "".join(character if is_visible(character) else " " for character in sentence.text)
    for start, end in pairwise(sorted(boundaries)):
        yield from (match.span() for match in _TOKEN.finditer(text, start, end))


def _normalize_lines(lines: Iterable[str], first_line: str) -> Iterator[str]:
    """Yield `lines`, tab-separated if `first_line` is the header of a table with a row per token.

    Such a table may give a sentence's id only on its first row, so the id is repeated.
    """
    header = _HEADER.fullmatch(_TABLE_SEPARATOR.sub("\t", first_line).replace('"', ""))
    separator = _TABLE_SEPARATOR.search(first_line)
    if not (header and separator):
        yield from lines
        return
    sentence_id = ""
    for line in lines:
        if line == first_line:
            yield header[0]
            continue
        # Tab-separated tokens are not quoted: a lone quotation mark is a token.
        if separator[0] == "\t" or '"' not in line or len(line) > csv.field_size_limit():
            cells = line.split(separator[0])
        else:
            cells = next(csv.reader([line], delimiter=separator[0]))
        if header["id"] and len(cells) > 1 and any(cells):
            cells[0] = sentence_id = "_".join(cells[0].split()) or sentence_id
        yield "\t".join(cells)


def _is_token_line(line: str) -> bool:
    return not (_COMMENT.match(line) or _HEADER.fullmatch(line))


def _split_rows(lines: Iterable[str]) -> list[list[str]]:
    return [_split_line(line) for line in lines if _is_token_line(line)]


def _split_line(line: str) -> list[str]:
    stripped = line.strip()
    if line[:1].isspace() and TAG_PATTERN.fullmatch(stripped):
        return ["", stripped]  # spaCy emits extra whitespace as a token.
    return [cell.strip() for cell in stripped.split("\t")] if "\t" in stripped else line.split()


def _find_tag_columns(rows: _Rows) -> dict[int, set[str]]:
    """Map the index of each column that mostly holds tags, except the first, to its tags."""
    tags_by_column = {}
    column_count = min(max(map(len, rows), default=0), _MAX_COLUMNS)
    for column in range(1, column_count):
        cells = [row[column] for row in rows if len(row) > column]
        tags = [cell.upper() for cell in cells if TAG_PATTERN.fullmatch(cell)]
        # Words such as "I", "e-mail" and "L" also match the pattern, so require an O or a B.
        has_o_or_b = any(tag.startswith(("O", "B")) for tag in tags)
        if has_o_or_b and len(tags) >= _MIN_MATCH_RATIO * len(rows):
            tags_by_column[column] = set(tags)
    return tags_by_column


def _select_tag_column(
    file_name: str, tags_by_column: dict[int, set[str]], read_options: ReadOptions
) -> int:
    """Return the column of aspect tags. Avoid phrase chunks, and prefer the selected labels."""
    labels = [label.upper() for label in read_options.labels] or _DEFAULT_ASPECT_LABELS
    without_chunks = [column for column, tags in tags_by_column.items() if not tags & _CHUNK_TAGS]
    candidates = without_chunks or list(tags_by_column)
    with_label = [
        column for column in candidates if any(tag[2:] in labels for tag in tags_by_column[column])
    ]
    candidates = with_label or candidates
    if len(candidates) > 1 and read_options.labelled:
        raise AbsaError(
            f"{file_name}: there are several columns of tags. Name the aspect label with --label."
        )
    return candidates[-1] if candidates else 1


def _find_token_column(rows: _Rows, first_tag_column: int) -> int:
    """Return the index of the first column that holds neither sentence ids nor token numbers."""
    for column in range(first_tag_column - 1):
        is_numeric = all(row[column].isdecimal() for row in rows if len(row) > first_tag_column)
        if not (is_numeric or (column == 0 and _has_sentence_ids(rows))):
            return column
    return first_tag_column - 1


def _has_sentence_ids(rows: _Rows) -> bool:
    """Return whether the first column mostly repeats from one row to the next."""
    repeat_count = sum(row[0] == next_row[0] for row, next_row in pairwise(rows))
    return len(rows) > 1 and repeat_count >= (len(rows) - 1) / 2


def _read_blocks(source: Source) -> Iterator[_Block]:
    line_number = 1
    all_lines = _normalize_lines((line for _, line in source.read_lines()), source.head[0])
    for is_blank, group in groupby(all_lines, key=lambda line: not line.strip()):
        lines = list(group)
        if not is_blank:
            yield _Block(line_number, lines)
        line_number += len(lines)


def _split_block(block: _Block, has_sentence_ids: bool) -> Iterator[_Block]:
    """Split `block` where the sentence id changes, or where the token numbers restart."""
    start = 0
    previous_key = None
    for index, line in enumerate(block.lines):
        if not _is_token_line(line):
            continue
        key = _split_line(line)[0]
        if previous_key is not None and (
            key != previous_key if has_sentence_ids else key.zfill(9) <= previous_key.zfill(9)
        ):
            yield _Block(block.line_number + start, block.lines[start:index])
            start = index
        previous_key = key
    yield _Block(block.line_number + start, block.lines[start:])


def _has_sentence(block: _Block) -> bool:
    return any(line.startswith(_RECORD_PREFIX) or _is_token_line(line) for line in block.lines)


def _parse_sentence(
    lines: Sequence[str],
    layout: _Layout,
    record_number: int,
    read_options: ReadOptions,
    label_filter: LabelFilter,
) -> Sentence:
    rows = _split_rows(lines)
    for row in rows:
        if len(row) <= layout.tag_column:
            raise AbsaError(f'in this sentence, "{" ".join(row)[:60]}" has no tag.')
    tokens = [row[layout.token_column] for row in rows]
    record = {"text": " ".join(filter(None, tokens)), "aspects": []}
    if lines[0].startswith(_RECORD_PREFIX):
        comment_fields = parse_json(lines[0].removeprefix(_RECORD_PREFIX))
        if isinstance(comment_fields, dict):
            record |= comment_fields
    sentence = parse_record(record, "text", record_number, read_options, label_filter)
    if not read_options.labelled:
        return sentence
    token_ranges = decode_tags([row[layout.tag_column] for row in rows], label_filter)
    spans = [*sentence.aspects, *locate_token_spans(sentence.text, tokens, token_ranges)]
    return replace(sentence, aspects=validate_spans(sentence.text, spans))
