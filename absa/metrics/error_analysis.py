"""Classifies spans as correct, missed, spurious or having a wrong boundary."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum

from absa.data.sentence import Sentence, Span, split_words

_LONG_TERM_WORDS = 3
_SEEN, _UNSEEN = "seen", "unseen"

SEEN_GROUPS = (_SEEN, _UNSEEN)
LENGTH_GROUPS = ("1 word", "2 words", f"{_LONG_TERM_WORDS} or more words")


class OutcomeKind(StrEnum):
    """How a span was predicted.

    Attributes:
        CORRECT: A prediction has exactly the offsets of the gold span.
        MISSED: No prediction overlaps the gold span.
        WRONG_BOUNDARY: Predictions overlap the gold span, but none has its offsets.
        SPURIOUS: The predicted span overlaps no gold span.
    """

    CORRECT = "correct"
    MISSED = "missed"
    WRONG_BOUNDARY = "wrong boundary"
    SPURIOUS = "spurious"


@dataclass(frozen=True)
class SpanOutcome:
    """The classification of a gold span, or of a spurious predicted span.

    Attributes:
        sentence_index: The index of the span's sentence.
        span: The gold span or, if `kind` is `SPURIOUS`, the predicted span.
        kind: How the span was predicted.
        is_seen: Whether the term is labelled in the training data.
        overlapping_spans: The predicted spans that overlap the gold span.
    """

    sentence_index: int
    span: Span
    kind: OutcomeKind
    is_seen: bool
    overlapping_spans: tuple[Span, ...] = ()

    @property
    def groups(self) -> tuple[str, str]:
        """The span's item of `SEEN_GROUPS`, and its item of `LENGTH_GROUPS`."""
        word_count = min(len(self.span.term.split()), _LONG_TERM_WORDS)
        return _SEEN if self.is_seen else _UNSEEN, LENGTH_GROUPS[word_count - 1]


def collect_terms(sentences: Iterable[Sentence]) -> set[tuple[str, ...]]:
    """Return the distinct gold terms of `sentences`, each as a tuple of lowercase words."""
    return {_normalize_term(span) for sentence in sentences for span in sentence.aspects}


def classify_spans(
    gold: Sequence[Sentence],
    predicted: Sequence[Sequence[Span]],
    training_terms: Set[tuple[str, ...]],
) -> Iterator[SpanOutcome]:
    """Yield the outcome of each gold span and of each spurious predicted span.

    Args:
        gold: The labelled sentences.
        predicted: The predicted spans of each sentence.
        training_terms: The result of `collect_terms` for the training sentences.
    """
    for index, (sentence, predicted_spans) in enumerate(zip(gold, predicted, strict=True)):
        for gold_span in sentence.aspects:
            overlapping = tuple(span for span in predicted_spans if _has_overlap(span, gold_span))
            kind = _classify_gold_span(gold_span, overlapping)
            is_seen = _normalize_term(gold_span) in training_terms
            yield SpanOutcome(index, gold_span, kind, is_seen, overlapping)
        for span in predicted_spans:
            if not any(_has_overlap(span, gold_span) for gold_span in sentence.aspects):
                is_seen = _normalize_term(span) in training_terms
                yield SpanOutcome(index, span, OutcomeKind.SPURIOUS, is_seen)


def _classify_gold_span(gold_span: Span, overlapping_spans: Sequence[Span]) -> OutcomeKind:
    if not overlapping_spans:
        return OutcomeKind.MISSED
    if (gold_span.start, gold_span.end) in {(span.start, span.end) for span in overlapping_spans}:
        return OutcomeKind.CORRECT
    return OutcomeKind.WRONG_BOUNDARY


def _normalize_term(span: Span) -> tuple[str, ...]:
    return tuple(split_words(span.term))


def _has_overlap(first: Span, second: Span) -> bool:
    return first.start < second.end and second.start < first.end
