"""Sentences and their aspect spans, with validation and duplicate matching."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from absa.utils.errors import AbsaError

MAX_TEXT_LENGTH = 1_000_000
# A shorter sentence, such as "The food was great", occurs in unrelated reviews by chance.
MIN_DISTINCTIVE_WORDS = 6

_WORD = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\.\.)\s+|\n")
# The space in "do n't", and "-LRB-" for a bracket.
_TOKENIZATION_ARTIFACTS = re.compile(r"(?i) (?=n['\u2019]t\b)|-[LR][RSC]B-")


@dataclass(frozen=True, slots=True)
class Span:
    """An aspect term in a text, such that `text[start:end] == term`.

    Attributes:
        term: The term as the text spells it.
        start: The offset of its first character, in code points from 0.
        end: The offset after its last character.
        confidence: The model's confidence from 0 to 1, or None for a gold span.
    """

    term: str
    start: int
    end: int
    confidence: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as a JSON object, without `confidence` if it is None."""
        fields = {"term": self.term, "start": self.start, "end": self.end}
        return fields if self.confidence is None else fields | {"confidence": self.confidence}


@dataclass(frozen=True, slots=True)
class Sentence:
    """One record of a file: usually a sentence, sometimes an entire review.

    Attributes:
        id: The record's identifier.
        text: The text, unmodified.
        aspects: The gold or predicted spans, ordered by offset.
        review: The identifier of the review that contains the record, if known.
        other_fields: The record's remaining fields, which are copied to the output.
    """

    id: str | int
    text: str
    aspects: tuple[Span, ...] = ()
    review: str | int | None = None
    other_fields: Mapping[str, Any] = field(default_factory=dict, hash=False)


def split_words(text: str) -> list[str]:
    """Return the lowercase words of `text`, without punctuation, for matching duplicates."""
    return _WORD.findall(text.lower())


def split_detokenized_words(text: str) -> list[str]:
    """Return `split_words(text)`, after undoing Penn Treebank tokenization such as "do n't"."""
    return split_words(_TOKENIZATION_ARTIFACTS.sub("", text))


def get_match_keys(text: str) -> set[tuple[str, ...]]:
    """Return the word sequences by which `text` is recognised in another split or a corpus.

    They are the words of the entire text, and those of each of its sentences that has at least
    `MIN_DISTINCTIVE_WORDS` words.
    """
    sentence_keys = (tuple(split_detokenized_words(part)) for part in _SENTENCE_END.split(text))
    keys = {key for key in sentence_keys if len(key) >= MIN_DISTINCTIVE_WORDS}
    if words := split_detokenized_words(text):
        keys.add(tuple(words))
    return keys


def is_inside_word(text: str, offset: int) -> bool:
    """Return whether the characters of `text` before and after `offset` are both alphanumeric."""
    return 0 < offset < len(text) and text[offset - 1 : offset + 1].isalnum()


def count_spans_inside_words(sentence: Sentence) -> int:
    """Count the spans of `sentence` that start or end inside a word, which taggers can't find."""
    text, spans = sentence.text, sentence.aspects
    return sum(is_inside_word(text, span.start) or is_inside_word(text, span.end) for span in spans)


def count_overlapping_spans(sentence: Sentence) -> int:
    """Count the spans of `sentence` that start inside an earlier span."""
    overlap_count = max_end = 0
    for span in sentence.aspects:
        if span.start < max_end:
            overlap_count += 1
        max_end = max(max_end, span.end)
    return overlap_count


def check_text_length(text: str) -> None:
    """Raise AbsaError if `text` has more than `MAX_TEXT_LENGTH` characters."""
    if len(text) > MAX_TEXT_LENGTH:
        raise AbsaError(
            f"the text has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}. "
            "Split it into several records."
        )


def validate_spans(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """Check the spans of an input file against their text, and normalize them.

    Args:
        text: The record's text.
        spans: The spans as read. A term may differ from the text in case and spacing.

    Returns:
        The distinct spans, ordered by offset, spelled as in `text` and without outer whitespace.

    Raises:
        AbsaError: A span is out of range, is blank, or doesn't match the text at its offsets.
    """
    spans_by_offsets: dict[tuple[int, int], Span] = {}
    for span in spans:
        subject = f'aspect "{span.term}"' if span.term else "a span"
        location = f"{subject} is at {span.start}-{span.end}"
        if not 0 <= span.start < span.end <= len(text):
            raise AbsaError(
                f"{location}, which is not a valid range in this text of {len(text)} characters. "
                "Offsets count characters from 0."
            )
        substring = text[span.start : span.end]
        if substring.casefold().split() != span.term.casefold().split():
            raise AbsaError(
                f'{location}, but the text there is "{substring}". Offsets count characters from 0.'
            )
        term = substring.strip()
        if not term:
            raise AbsaError(f"{location}, and contains only whitespace. Remove the span.")
        start = span.end - len(substring.lstrip())
        end = start + len(term)
        spans_by_offsets.setdefault((start, end), Span(term, start, end, span.confidence))
    return tuple(spans_by_offsets[offsets] for offsets in sorted(spans_by_offsets))
