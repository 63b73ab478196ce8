"""Labels after the text on one line: `text####word=TAG ...`, and ASTE's `text####[triplets]`."""

import ast
import re
import warnings

from absa.data.formats.invalid_records import ReadResults, try_parse
from absa.data.formats.options import ReadOptions
from absa.data.formats.parsing.label_filter import LabelFilter
from absa.data.formats.parsing.table_header import is_header_line
from absa.data.formats.parsing.token_tags import TAG_PATTERN, decode_tags, locate_token_spans
from absa.data.formats.source import Source, skip_blank_lines
from absa.data.sentence import Sentence
from absa.text.bio import TokenRange
from absa.utils.errors import AbsaError

_SEPARATOR = "####"
_HASH_RUN = re.compile("#{4,}")
_TRIPLETS_START = re.compile(r"\[\s*[(\[\]](?!=)")
_TAGGED_WORD = re.compile(r"(?i)=(O|[BIEST](-\w+)?)(\s|$)")
_MAX_LITERAL_LENGTH = 100_000


def detect(source: Source, read_options: ReadOptions) -> bool:
    """Return whether at least half of the first lines have labels after ####."""
    matches = [_has_labels(line) for line in source.head]
    if not matches or sum(matches) < len(matches) / 2:
        return False
    return matches[0] or not is_header_line(source.head[0], read_options.column)


def read(source: Source, read_options: ReadOptions, label_filter: LabelFilter) -> ReadResults:
    """Yield one record per non-blank line."""
    lines = skip_blank_lines(source.read_lines())
    for record_number, (line_number, line) in enumerate(lines, start=1):
        location = source.format_location(line_number)
        yield try_parse(location, _parse_line, line, record_number, label_filter)


def _has_labels(line: str) -> bool:
    parts = _split_line(line)
    if parts is None:
        return False
    _, annotation = parts
    return bool(_TRIPLETS_START.match(annotation) or _TAGGED_WORD.search(annotation))


def _split_line(line: str) -> tuple[str, str] | None:
    """Return the text and the annotation, or None if `line` has no separator."""
    hashes = _HASH_RUN.search(line)
    if hashes is None:
        return None
    # Extra hashes are the end of the text, or the first tagged word if "=" follows them.
    start = hashes.start() if line.startswith("=", hashes.end()) else hashes.end() - len(_SEPARATOR)
    return line[:start], line[start + len(_SEPARATOR) :].strip()


def _parse_line(line: str, record_number: int, label_filter: LabelFilter) -> Sentence:
    parts = _split_line(line)
    if parts is None:
        raise AbsaError("each line needs a text, then ####, then its labels.")
    text, annotation = parts
    if _TRIPLETS_START.match(annotation):
        words = text.split()
        token_ranges = _parse_triplets(annotation, len(words))
    else:
        words, tags = _parse_tagged_words(annotation)
        token_ranges = list(decode_tags(tags, label_filter))
    return Sentence(str(record_number), text, locate_token_spans(text, words, token_ranges))


def _parse_tagged_words(annotation: str) -> tuple[list[str], list[str]]:
    words, tags = [], []
    for item in annotation.split():
        word, _, tag = item.rpartition("=")
        # An upper-case suffix counts as a tag even if it is misspelt, so that it is reported.
        is_tagged = word and (TAG_PATTERN.fullmatch(tag) or re.fullmatch("[A-Z][A-Z-]+", tag))
        words.append(word if is_tagged else item)
        tags.append(tag if is_tagged else "O")
    return words, tags


def _parse_triplets(literal: str, token_count: int) -> list[TokenRange]:
    """Return the aspects of a list of (aspect indices, opinion indices, polarity) triplets."""
    try:
        with warnings.catch_warnings(action="ignore"):
            triplets = ast.literal_eval(literal[:_MAX_LITERAL_LENGTH])
        aspect_indices = [triplet[0] for triplet in triplets]
        bounds = [(min(indices), max(indices)) for indices in aspect_indices if indices]
    except ValueError, TypeError, LookupError, SyntaxError, MemoryError, RecursionError:
        raise AbsaError("after ####, expected a list such as [([2, 3], [5], 'POS')].") from None
    for first, last in bounds:
        if not (type(first) is type(last) is int and 0 <= first <= last < token_count):
            raise AbsaError(
                f"a term is at tokens {first} to {last}, but the text has {token_count}."
            )
    return [TokenRange(first, last + 1) for first, last in bounds]
