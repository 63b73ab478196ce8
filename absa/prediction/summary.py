"""Groups aspect terms into aspects, and ranks these by the number of reviews that mention them."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from absa.data.sentence import Sentence, Span
from absa.prediction.term_normalization import normalize_term
from absa.text.sentences import find_enclosing_sentence
from absa.utils.html import split_with_context, write_page
from absa.utils.spreadsheet import write_csv

_MAX_EXAMPLES = 3
_MAX_CHART_ASPECTS = 25
_MAX_PAGE_ASPECTS = 500
_MAX_PAGE_SURFACE_FORMS = 8
_CSV_HEADER = (
    "aspect",
    "reviews",
    "percent_of_reviews",
    "mentions",
    "spellings",
    *(f"example_{number}" for number in range(1, _MAX_EXAMPLES + 1)),
)


class TermContext(NamedTuple):
    """A term with the text before and after it."""

    before: str
    term: str
    after: str


@dataclass(frozen=True, order=True)
class ExampleMention:
    """A mention that illustrates an aspect. Mentions are ordered by confidence.

    Attributes:
        confidence: The model's confidence in the term, or 1 for a gold label.
        window: The term with a bounded number of characters on each side.
    """

    confidence: float
    window: TermContext

    @property
    def sentence_context(self) -> TermContext:
        """The part of `window` that lies in the term's sentence."""
        text = "".join(self.window)
        term_start = len(self.window.before)
        term_end = term_start + len(self.window.term)
        start, end = find_enclosing_sentence(text, term_start, term_end)
        return TermContext(text[start:term_start], self.window.term, text[term_end:end])


@dataclass
class Aspect:
    """The mentions of all terms that have the same normalized form.

    Attributes:
        surface_forms: The number of mentions of each lower-cased term.
        review_indices: The index of the review of each mention.
        examples: Up to three distinct mentions, the most confident first.
    """

    surface_forms: Counter[str] = field(default_factory=Counter)
    review_indices: array[int] = field(default_factory=lambda: array("I"))
    examples: list[ExampleMention] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The most frequent surface form. Ties are broken alphabetically."""
        return min(self.surface_forms, key=lambda form: (-self.surface_forms[form], form))

    @property
    def mention_count(self) -> int:
        """The number of mentions."""
        return len(self.review_indices)

    @property
    def review_count(self) -> int:
        """The number of reviews with at least one mention."""
        return len(set(self.review_indices))

    def add_mention(self, review_index: int, text: str, span: Span) -> None:
        """Count `span`, a term in `text`, as a mention in the review `review_index`."""
        self.surface_forms[" ".join(span.term.lower().split())] += 1
        self.review_indices.append(review_index)
        confidence = 1.0 if span.confidence is None else span.confidence
        if len(self.examples) < _MAX_EXAMPLES or confidence > self.examples[-1].confidence:
            window = TermContext(*split_with_context(text, span.start, span.end))
            if all(example.window != window for example in self.examples):
                candidates = [*self.examples, ExampleMention(confidence, window)]
                self.examples = sorted(candidates, reverse=True)[:_MAX_EXAMPLES]


@dataclass(frozen=True)
class AspectSummary:
    """The aspects of a collection of reviews.

    Attributes:
        review_count: The number of reviews, including those without an aspect.
        aspects: The aspects, by descending number of reviews and then of mentions.
    """

    review_count: int
    aspects: list[Aspect]

    @classmethod
    def from_records(cls, records: Iterable[Sentence]) -> Self:
        """Summarize `records`. Those that share a review ID form one review, others one each."""
        aspects: dict[str, Aspect] = defaultdict(Aspect)
        indices_by_review_id: dict[object, int] = {}
        review_count = 0
        for record in records:
            review_index = indices_by_review_id.get(record.review)
            if review_index is None:
                review_index = review_count
                review_count += 1
                if record.review is not None:
                    indices_by_review_id[record.review] = review_index
            for span in record.aspects:
                aspects[normalize_term(span.term)].add_mention(review_index, record.text, span)
        ranked_aspects = sorted(
            aspects.values(),
            key=lambda aspect: (-aspect.review_count, -aspect.mention_count, aspect.name),
        )
        return cls(review_count, ranked_aspects)

    def get_review_percentage(self, aspect: Aspect) -> float:
        """Return the percentage of all reviews that mention `aspect`."""
        return 100 * aspect.review_count / self.review_count

    def write_page(self, path: Path, input_name: str) -> None:
        """Write the top aspects to `path` as an HTML page, with `input_name` in its title."""
        write_page(
            path,
            "summary",
            title=f"What the reviews talk about: {input_name}",
            summary=self,
            chart_aspects=self.aspects[:_MAX_CHART_ASPECTS],
            table_aspects=self.aspects[:_MAX_PAGE_ASPECTS],
            max_surface_forms=_MAX_PAGE_SURFACE_FORMS,
        )

    def write_csv(self, path: Path) -> None:
        """Write all aspects to the CSV file `path`, one per row."""
        write_csv(path, _CSV_HEADER, map(self._make_csv_row, self.aspects))

    def _make_csv_row(self, aspect: Aspect) -> list[object]:
        examples = ["".join(example.sentence_context) for example in aspect.examples]
        padding = [""] * (_MAX_EXAMPLES - len(examples))
        return [
            aspect.name,
            aspect.review_count,
            round(self.get_review_percentage(aspect), 2),
            aspect.mention_count,
            "; ".join(form for form, _ in aspect.surface_forms.most_common()),
            *examples,
            *padding,
        ]
