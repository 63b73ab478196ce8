"""Decoding of the tagging schemes in files, and alignment of their tokens with the text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from absa.data.formats.parsing.label_filter import LabelFilter, strip_polarity
from absa.data.sentence import Span, check_text_length, validate_spans
from absa.text.bio import BEGIN, INSIDE, OUTSIDE, TokenRange, iter_term_ranges
from absa.utils.errors import AbsaError

# BIO, BIOES, BILOU, and the scheme that tags every token of a term with T.
TAG_PATTERN = re.compile(r"(?i)O|(?P<prefix>[BIESLUT])(?:[-_](?P<label>\S+))?")

_CONTINUING_PREFIXES = ("I", "E", "L")
_CLOSING_PREFIXES = ("E", "S", "L", "U")
# Aligning a text with tokens that differ from it takes quadratic time.
_MAX_FUZZY_ALIGNMENT_LENGTH = 5000


def decode_tags(tags: Sequence[object], label_filter: LabelFilter) -> Iterator[TokenRange]:
    """Yield the token ranges of the terms in `tags` that `label_filter` accepts.

    Raises:
        AbsaError: One of `tags` doesn't match `TAG_PATTERN`.
    """
    bio_tags = []
    open_label = None  # The label of the term that the next token may continue.
    for tag in tags:
        match = TAG_PATTERN.fullmatch(str(tag))
        if match is None:
            raise AbsaError(
                f'"{tag}" is not a tag. Expected O, B, I, or a tag such as B-ASP or T-POS.'
            )
        prefix = (match["prefix"] or "O").upper()
        label = (match["label"] or "").upper()
        if open_label is not None and _is_continuation(prefix, label, open_label):
            bio_tags.append(INSIDE)
        elif prefix != "O" and label_filter.is_aspect(match["label"]):
            bio_tags.append(BEGIN)
            open_label = label
        else:
            bio_tags.append(OUTSIDE)
            open_label = None
        if prefix in _CLOSING_PREFIXES:
            open_label = None
    return iter_term_ranges(bio_tags)


def locate_token_spans(
    text: str, tokens: Sequence[str], token_ranges: Iterable[TokenRange]
) -> tuple[Span, ...]:
    """Return the span in `text` of each of the `token_ranges` of `tokens`.

    The tokens may differ from the text in whitespace and case, and outside the terms in any way.

    Raises:
        AbsaError: A term is not in `text`, or `text` is too long.
    """
    check_text_length(text)
    text_offsets = get_visible_offsets(text)
    visible_tokens = [remove_invisible(token) for token in tokens]
    token_starts = [0, *accumulate(map(len, visible_tokens))]
    visible_text = "".join(text[offset] for offset in text_offsets)
    alignment = _align_characters("".join(visible_tokens), visible_text)
    spans = []
    for token_range in token_ranges:
        first, last = token_starts[token_range.start], token_starts[token_range.stop] - 1
        is_aligned = first in alignment and alignment.get(last) == alignment[first] + last - first
        if last < first or not is_aligned:
            term = " ".join(tokens[token_range.start : token_range.stop])
            raise AbsaError(f'the term "{term}" is not in the text.')
        start, end = text_offsets[alignment[first]], text_offsets[alignment[last]] + 1
        spans.append(Span(text[start:end], start, end))
    return validate_spans(text, spans)


def is_visible(character: str) -> bool:
    """Return whether `character` is printable and not whitespace."""
    return character.isprintable() and not character.isspace()


def remove_invisible(text: str) -> str:
    """Return only the visible characters of `text`."""
    return "".join(filter(is_visible, text))


def get_visible_offsets(text: str) -> list[int]:
    """Return the offsets of the visible characters of `text`."""
    return [offset for offset, character in enumerate(text) if is_visible(character)]


def _is_continuation(prefix: str, label: str, open_label: str) -> bool:
    if prefix == "T":  # Only a change of polarity separates two adjacent terms in this scheme.
        return label == open_label
    if prefix not in _CONTINUING_PREFIXES:
        return False
    span_types = {strip_polarity(label), strip_polarity(open_label)} - {""}
    return len(span_types) <= 1


def _align_characters(token_text: str, text: str) -> dict[int, int]:
    """Map indices of `token_text` to indices of `text`. Tokenizers change case and punctuation."""
    token_text, text = _lower_keeping_length(token_text), _lower_keeping_length(text)
    if token_text == text:
        return {index: index for index in range(len(text))}
    if max(len(token_text), len(text)) > _MAX_FUZZY_ALIGNMENT_LENGTH:
        raise AbsaError("the tokens differ from the text.")
    blocks = SequenceMatcher(None, token_text, text, autojunk=False).get_matching_blocks()
    return {
        token_start + index: text_start + index
        for token_start, text_start, size in blocks
        for index in range(size)
    }


def _lower_keeping_length(text: str) -> str:
    return "".join(character.lower()[0] for character in text)
