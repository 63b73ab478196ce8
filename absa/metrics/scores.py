"""The official score: micro precision, recall and F1 over exact character spans."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass

from absa.data.sentence import Sentence, Span
from absa.data.tagging import decode_spans, decode_texts, encode_spans
from absa.data.term_boundaries import split_spans
from absa.text.annotation import Depth, Tokens, annotate_for_training
from absa.text.bio import Tagging
from absa.utils.errors import AbsaError


@dataclass(frozen=True, slots=True)
class Score:
    """Span counts and their metrics. Adding the scores of sentences gives the micro average.

    Attributes:
        gold: The number of gold spans.
        predicted: The number of predicted spans.
        correct: The number of predicted spans with exactly the offsets of a gold span.
    """

    gold: int = 0
    predicted: int = 0
    correct: int = 0

    @property
    def precision(self) -> float:
        """The percentage of predicted spans that are correct, or 0 if there are none."""
        return 100 * self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        """The percentage of gold spans that were predicted, or 0 if there are none."""
        return 100 * self.correct / max(self.gold, 1)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall, in percent."""
        return 200 * self.correct / max(self.gold + self.predicted, 1)

    def __add__(self, other: Score) -> Score:
        return Score(
            self.gold + other.gold, self.predicted + other.predicted, self.correct + other.correct
        )

    def to_metrics(self, prefix: str = "") -> dict[str, float]:
        """Return precision, recall and F1, with `prefix` before each name."""
        return {f"{prefix}{name}": getattr(self, name) for name in ("precision", "recall", "f1")}

    def to_dict(self) -> dict[str, float]:
        """Return the three metrics and the three counts, by name."""
        return self.to_metrics() | asdict(self)


def score_offsets(gold: Iterable[tuple[int, int]], predicted: Iterable[tuple[int, int]]) -> Score:
    """Score the (start, end) offsets of one sentence. A repeated span counts once."""
    gold_offsets, predicted_offsets = set(gold), set(predicted)
    return Score(len(gold_offsets), len(predicted_offsets), len(gold_offsets & predicted_offsets))


def score_each_sentence(
    gold: Iterable[Sentence], predicted: Iterable[Iterable[Span]]
) -> list[Score]:
    """Return one score per `gold` sentence, given the `predicted` spans of each sentence."""
    return [
        score_offsets(
            ((span.start, span.end) for span in sentence.aspects),
            ((span.start, span.end) for span in spans),
        )
        for sentence, spans in zip(gold, predicted, strict=True)
    ]


def score_spans(gold: Iterable[Sentence], predicted: Iterable[Iterable[Span]]) -> Score:
    """Return the total score of the `gold` sentences, given the `predicted` spans of each."""
    return sum(score_each_sentence(gold, predicted), Score())


def score_records(gold: Sequence[Sentence], predicted: Sequence[Sentence]) -> list[Score]:
    """Return the score of each record of a `predicted` file against a `gold` file.

    Raises:
        AbsaError: The files don't have the same texts in the same order.
    """
    advice = "Predictions need one record for each gold record, in the same order."
    if len(gold) != len(predicted):
        raise AbsaError(
            f"There are {len(gold)} gold records, but {len(predicted)} predicted ones. {advice}"
        )
    record_pairs = zip(gold, predicted, strict=True)
    for record_number, (gold_record, predicted_record) in enumerate(record_pairs, start=1):
        if gold_record.text != predicted_record.text:
            raise AbsaError(
                f"Record {record_number} is {gold_record.text[:80]!r} in the gold file, "
                f"but {predicted_record.text[:80]!r} in the predictions. {advice}"
            )
    return score_each_sentence(gold, (sentence.aspects for sentence in predicted))


def score_taggings(
    gold: Sequence[Sentence],
    annotations: Mapping[str, Sequence[Tokens]],
    taggings: Iterable[Tagging],
) -> Score:
    """Score the tags as they are, without `split_spans`, as early stopping does.

    Args:
        gold: The labelled records.
        annotations: The tokens of each record's sentences, by text.
        taggings: The tagging of each sentence of all records, in order.
    """
    texts = [sentence.text for sentence in gold]
    return score_spans(gold, decode_texts(texts, [annotations[text] for text in texts], taggings))


def count_unreachable_spans(sentences: Sequence[Sentence], depth: Depth = Depth.WORDS) -> int:
    """Count the gold spans that `extract` misses even with perfect tags.

    Such a span cuts a token, overlaps another span, or is split by `split_spans`.

    Args:
        sentences: The labelled records.
        depth: The model's annotation depth, which determines the tokenizer.
    """
    token_depth = depth if depth is Depth.PLAIN else Depth.WORDS
    annotations = annotate_for_training([sentence.text for sentence in sentences], token_depth)
    unreachable_count = 0
    for sentence in sentences:
        unreachable_offsets = {(span.start, span.end) for span in sentence.aspects}
        for tokens in annotations[sentence.text]:
            gold_tagging = Tagging(encode_spans(tokens, sentence.aspects), [1.0] * len(tokens))
            spans = split_spans(decode_spans(sentence.text, tokens, gold_tagging))
            unreachable_offsets -= {(span.start, span.end) for span in spans}
        unreachable_count += len(unreachable_offsets)
    return unreachable_count
