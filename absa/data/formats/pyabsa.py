"""PyABSA's three lines per record: a sentence with `$T$`, the term and its polarity."""

import re
from collections.abc import Sequence
from itertools import batched

from absa.data.formats.invalid_records import ReadResults, try_parse
from absa.data.formats.options import ReadOptions
from absa.data.formats.parsing.duplicates import merge_duplicates
from absa.data.formats.parsing.label_filter import LabelFilter
from absa.data.formats.parsing.table_header import is_header_line
from absa.data.formats.parsing.token_tags import locate_token_spans
from absa.data.formats.source import Source, skip_blank_lines
from absa.data.sentence import Sentence
from absa.text.bio import TokenRange
from absa.utils.errors import AbsaError

_PLACEHOLDER = "$T$"
_LINES_PER_RECORD = 3


def detect(source: Source, read_options: ReadOptions) -> bool:
    """Return whether at least a quarter of the first lines have the placeholder."""
    matches = [_PLACEHOLDER in line for line in source.head]
    if len(matches) < 2 or sum(matches) < len(matches) / 4:
        return False
    return matches[0] or not is_header_line(source.head[0], read_options.column)


def read(source: Source, read_options: ReadOptions, label_filter: LabelFilter) -> ReadResults:
    """Yield one record per distinct sentence, with all of its terms."""
    return merge_duplicates(_read_single_term_records(source))


def _read_single_term_records(source: Source) -> ReadResults:
    batches = batched(skip_blank_lines(source.read_lines()), _LINES_PER_RECORD, strict=False)
    for record_number, batch in enumerate(batches, start=1):
        line_numbers, lines = zip(*batch, strict=True)
        location = source.format_location(line_numbers[0])
        yield try_parse(location, _parse_record, lines, record_number)


def _parse_record(lines: Sequence[str], record_number: int) -> Sentence:
    if [_PLACEHOLDER in line for line in lines] != [True, False, False]:
        raise AbsaError("a record has three lines: a sentence with $T$, the term and its polarity.")
    template, term, _ = (line.strip() for line in lines)
    parts = re.split(f"({re.escape(_PLACEHOLDER)})", template)
    token_ranges = [
        TokenRange(index, index + 1) for index, part in enumerate(parts) if part == _PLACEHOLDER
    ]
    tokens = [term if part == _PLACEHOLDER else part for part in parts]
    text = "".join(tokens)
    return Sentence(str(record_number), text, locate_token_spans(text, tokens, token_ranges))
