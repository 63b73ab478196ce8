"""Converts gold spans to tagged sentences, and predicted tags to spans."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter

from absa.data.sentence import Sentence, Span
from absa.data.splits import assign_folds
from absa.text.annotation import Tokens
from absa.text.bio import Tagging, encode_offsets, iter_term_ranges


@dataclass(frozen=True)
class TaggedSentence:
    """One sentence of a labelled record, which is the unit that taggers train on.

    Attributes:
        record: The record, which may contain several sentences.
        sentence_index: The index of this sentence in the record.
        tokens: The sentence's tokens.
        tags: The gold BIO tag of each token.
    """

    record: Sentence
    sentence_index: int
    tokens: Tokens
    tags: list[int]


def encode_spans(tokens: Tokens, spans: Sequence[Span]) -> list[int]:
    """Return the BIO tags of one sentence, by the rules of `encode_offsets`.

    Args:
        tokens: The sentence's tokens.
        spans: The spans of the entire text, ordered by `start`. Only the spans that start in this
            sentence are tagged.
    """
    ends = [start + len(word) for start, word in zip(tokens.starts, tokens.words, strict=True)]
    start_index = bisect_left(spans, tokens.starts[0], key=attrgetter("start"))
    stop_index = bisect_left(spans, ends[-1], key=attrgetter("start"))
    offsets = ((span.start, span.end) for span in spans[start_index:stop_index])
    return encode_offsets(tokens.starts, ends, offsets)


def decode_spans(text: str, tokens: Tokens, tagging: Tagging) -> Iterator[Span]:
    """Yield the spans that `tagging` marks in `tokens`, which are one sentence of `text`.

    A span's confidence is the lowest probability among its tags.
    """
    for start_index, stop_index in iter_term_ranges(tagging.tags):
        start = tokens.starts[start_index]
        end = tokens.starts[stop_index - 1] + len(tokens.words[stop_index - 1])
        confidence = round(min(tagging.probabilities[start_index:stop_index]), 4)
        yield Span(text[start:end], start, end, confidence)


def decode_texts(
    texts: Sequence[str], annotations: Sequence[Sequence[Tokens]], taggings: Iterable[Tagging]
) -> Iterator[list[Span]]:
    """Yield the predicted spans of each text.

    Args:
        texts: The texts.
        annotations: For each text, the tokens of its sentences.
        taggings: The tagging of each sentence of all texts, in order.
    """
    tagging_iterator = iter(taggings)
    for text, sentences in zip(texts, annotations, strict=True):
        yield [
            span
            for tokens in sentences
            for span in decode_spans(text, tokens, next(tagging_iterator))
        ]


def make_tagged_sentences(
    records: Sequence[Sentence], annotations: Mapping[str, Sequence[Tokens]]
) -> list[TaggedSentence]:
    """Return the sentences of `records` with gold tags. `annotations` maps a text to its tokens."""
    tagged_sentences = []
    for record in records:
        spans = sorted(record.aspects, key=attrgetter("start"))
        for index, tokens in enumerate(annotations[record.text]):
            tags = encode_spans(tokens, spans)
            tagged_sentences.append(TaggedSentence(record, index, tokens, tags))
    return tagged_sentences


def fit_out_of_fold[Fitted](
    tagged_sentences: Sequence[TaggedSentence],
    fold_count: int,
    fit: Callable[[Sequence[TaggedSentence]], Fitted],
) -> tuple[list[int], list[Fitted]]:
    """Fit a label-derived resource, such as a lexicon, once per fold on the other folds.

    A lexicon that included a sentence's labels would be always right on that sentence, and a model
    would learn to trust it too much.

    Args:
        tagged_sentences: The training sentences.
        fold_count: The number of folds.
        fit: Builds the resource from the sentences that it receives.

    Returns:
        For each sentence, its fold index, and the resource that was fitted without its fold.
    """
    fold_indices = assign_folds([sentence.record for sentence in tagged_sentences], fold_count)
    fitted_by_fold = []
    for held_out_fold in range(fold_count):
        training_sentences = [
            sentence
            for sentence, fold in zip(tagged_sentences, fold_indices, strict=True)
            if fold != held_out_fold
        ]
        fitted_by_fold.append(fit(training_sentences))
    return fold_indices, [fitted_by_fold[fold] for fold in fold_indices]
