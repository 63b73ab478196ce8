"""The page of `absa compare`: two runs' scores, and their errors in context."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from absa.data import catalog
from absa.data.sentence import Sentence
from absa.experiments.comparison import INTERVAL_NOTE, Comparison
from absa.metrics.error_analysis import (
    LENGTH_GROUPS,
    SEEN_GROUPS,
    OutcomeKind,
    SpanOutcome,
    classify_spans,
    collect_terms,
)
from absa.reports.document import Table, TableCell
from absa.runner.scoring import load_test_split
from absa.utils.html import split_with_context, write_page

_RUN_LABELS = ("A", "B")

_MAX_LISTED_ERRORS = 2000


type _OutcomesByRun = Mapping[str, Sequence[SpanOutcome]]


def write_comparison_page(comparison: Comparison, path: Path) -> None:
    """Write an HTML page with the scores and the errors of both runs to `path`.

    The errors are omitted if the dataset is not installed, or if a run has no predictions.
    """
    gold_sentences = load_test_split(comparison.runs[0])
    predictions = [run.load_predictions() for run in comparison.runs]
    tables: list[Table] = []
    errors: dict[OutcomeKind, list[_ErrorRow]] = {}
    if gold_sentences and all(predictions):
        dataset = catalog.load_dataset(comparison.runs[0].dataset)
        seen_terms = collect_terms([*dataset.train, *dataset.dev])
        outcomes = {}
        for label, sentences in zip(_RUN_LABELS, predictions, strict=True):
            spans = [sentence.aspects for sentence in sentences or ()]
            outcomes[label] = list(classify_spans(gold_sentences, spans, seen_terms))
        tables = [_make_breakdown_table(outcomes)]
        errors = {
            kind: _list_errors(gold_sentences, outcomes, kind)
            for kind in OutcomeKind
            if kind != OutcomeKind.CORRECT
        }
    write_page(
        path,
        "compare",
        title="Comparison of two runs",
        runs=dict(zip(_RUN_LABELS, comparison.runs, strict=True)),
        estimate=comparison.estimate,
        intervals=comparison.f1_intervals,
        interval_note=INTERVAL_NOTE,
        tables=tables,
        errors=errors,
        max_listed_errors=_MAX_LISTED_ERRORS,
    )


@dataclass(frozen=True)
class _ErrorRow:
    """An error that one or both runs made, as the page shows it."""

    run_labels: list[str]
    groups: Sequence[str]
    context: tuple[str, str, str]
    predicted_terms: list[str]


def _make_breakdown_table(outcomes: _OutcomesByRun) -> Table:
    counts = Counter(
        (label, group, outcome.kind)
        for label, run_outcomes in outcomes.items()
        for outcome in run_outcomes
        for group in ("all", *outcome.groups)
    )
    # Each gold span has one outcome in each run, so either run gives the number of gold spans.
    gold_kinds = [kind for kind in OutcomeKind if kind != OutcomeKind.SPURIOUS]
    columns = list(product(OutcomeKind, _RUN_LABELS))
    rows = []
    for group in ("all", *SEEN_GROUPS, *LENGTH_GROUPS):
        gold_count = sum(counts[_RUN_LABELS[0], group, kind] for kind in gold_kinds)
        outcome_counts = (counts[label, group, kind] for kind, label in columns)
        rows.append([TableCell(str(value)) for value in (group, gold_count, *outcome_counts)])
    header = ["Terms", "gold", *(f"{kind} {label}" for kind, label in columns)]
    caption = "Outcomes by group. A term is seen if it is labelled in the train or dev split."
    return Table("breakdown", caption, header, rows)


def _list_errors(
    gold_sentences: Sequence[Sentence], outcomes: _OutcomesByRun, kind: OutcomeKind
) -> list[_ErrorRow]:
    """Return the errors of type `kind`: those of only run A, of only run B, then of both."""
    errors_by_location: dict[tuple[int, int, int], dict[str, SpanOutcome]] = defaultdict(dict)
    for label, run_outcomes in outcomes.items():
        for outcome in run_outcomes:
            if outcome.kind == kind:
                location = (outcome.sentence_index, outcome.span.start, outcome.span.end)
                errors_by_location[location][label] = outcome
    rows = []
    for errors_by_run in errors_by_location.values():
        errors = list(errors_by_run.values())
        text, span = gold_sentences[errors[0].sentence_index].text, errors[0].span
        predicted_terms = (
            prediction.term for error in errors for prediction in error.overlapping_spans
        )
        rows.append(
            _ErrorRow(
                run_labels=list(errors_by_run),
                groups=errors[0].groups,
                context=split_with_context(text, span.start, span.end),
                predicted_terms=list(dict.fromkeys(predicted_terms)),
            )
        )
    return sorted(rows, key=lambda row: (len(row.run_labels), row.run_labels))
