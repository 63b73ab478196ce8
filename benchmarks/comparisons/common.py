"""Shared by all comparisons: the peers' input format, scoring, and the result table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any, Protocol

from absa.data.sentence import Sentence, Span
from absa.metrics.scores import score_spans, score_taggings
from absa.runner.spec import RunSpec
from absa.text.annotation import Tokens
from absa.text.bio import Tagging
from measure import ResourceUsage
from performance_tables import format_markdown_table, format_memory


class Comparison(Protocol):
    """A benchmark whose constructor does all the preparation that is not timed."""

    def run(self) -> str:
        """Measure every implementation, and return the results as a Markdown table."""


@dataclass(frozen=True)
class ComparisonResult:
    """One implementation's row: its label, its F1 for each seed, and its resource usage."""

    label: str
    scores: Sequence[float]
    usage: ResourceUsage


def serialize_splits(spec: RunSpec) -> dict[str, list[Any]]:
    """Return train and dev of `spec` as (text, term offsets) pairs, and test as texts only."""

    def serialize_labelled(sentences: Sequence[Sentence]) -> list[Any]:
        return [
            (sentence.text, [(span.start, span.end) for span in sentence.aspects])
            for sentence in sentences
        ]

    return {
        "train": serialize_labelled(spec.training.train),
        "dev": serialize_labelled(spec.training.dev),
        "test": [sentence.text for sentence in spec.dataset.test],
    }


def compute_f1_from_offsets(
    gold: Sequence[Sentence], predicted_offsets: Iterable[Iterable[Sequence[int]]]
) -> float:
    """Return the F1 of `predicted_offsets`: the (start, end) pairs for each sentence of `gold`."""
    spans = ([Span("", start, end) for start, end in offsets] for offsets in predicted_offsets)
    return score_spans(gold, spans).f1


def compute_f1_from_tags(
    gold: Sequence[Sentence],
    tokens_by_text: Mapping[str, Sequence[Tokens]],
    predicted_tags: Iterable[Sequence[int]],
) -> float:
    """Return the F1 of `predicted_tags`: one sequence per annotated sentence of `gold`'s texts."""
    taggings = (Tagging(tags, [1.0] * len(tags)) for tags in predicted_tags)
    return score_taggings(gold, tokens_by_text, taggings).f1


def format_results(results: Sequence[ComparisonResult], score_header: str) -> str:
    """Return `results` as a Markdown table, with speeds relative to the first result."""
    baseline_seconds = results[0].usage.seconds
    rows = [
        [
            result.label,
            _format_scores(result.scores),
            f"{result.usage.seconds:.1f} s",
            f"{baseline_seconds / result.usage.seconds:.1f}x",
            format_memory(result.usage),
        ]
        for result in results
    ]
    return format_markdown_table(["", score_header, "Time", "Speed", "Memory"], rows)


def _format_scores(scores: Sequence[float]) -> str:
    if len(scores) == 1:
        return f"{scores[0]:.1f}"
    return f"{fmean(scores):.1f} ± {stdev(scores):.1f} ({len(scores)})"
