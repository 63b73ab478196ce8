"""The tables of primary tests: the steps of an ablation, and the evidence for a claim."""

from collections.abc import Collection, Iterator, Sequence

from absa.experiments.evidence import F1, RECALL_MINUS_PRECISION
from absa.experiments.verdicts import PrimaryResult, PrimaryTest, Verdict
from absa.metrics.effects import Effect
from absa.reports.context import ViewContext, get_metric_label
from absa.reports.document import UNMEASURED, Table, TableCell, capitalize_first

_STATISTIC_LABELS = {F1: "test F1", RECALL_MINUS_PRECISION: "recall - precision"}
_RESULT_TITLES = ("Value", "95% interval", "Published", "p (Holm)", "p (uncorrected)", "Verdict")
_DETAIL_NOTE = "The rows below a mean are detail for single datasets, without Holm's correction."


def make_steps_table(context: ViewContext) -> Iterator[Table]:
    """Yield the test of each row against the row that its `against` field names."""
    results = [
        result
        for family in context.results.families
        for result in family.steps
        if family.additional_dataset in (None, *context.datasets)
    ]
    caption = context.view.caption or "The difference in test F1 at each step of the ablation."
    yield make_tests_table(context.file_stem, caption, results, context.datasets)


def make_tests_table(
    name: str,
    caption: str,
    results: Sequence[PrimaryResult],
    detail_datasets: Collection[str] | None = None,
    heading: str = "",
) -> Table:
    """Return a table with a row per primary test, each followed by a row per dataset.

    Args:
        name: The stem of the table's CSV file.
        caption: The text above the table.
        results: The tests to show.
        detail_datasets: The datasets that get a row of their own. Default: all.
        heading: The table's heading, if links point to it.
    """
    rows = []
    for result in results:
        rows.append(_make_primary_row(result))
        if len(result.evidence) > 1:
            rows += _make_detail_rows(result, detail_datasets or result.test.datasets)
    return Table(
        name,
        caption,
        ["Test", "Dataset", *_RESULT_TITLES],
        rows,
        notes=[_DETAIL_NOTE] if len(rows) > len(results) else [],
        csv_header=["Test", "Data set", *_RESULT_TITLES],
        heading=heading,
    )


def get_quantity_label(test: PrimaryTest) -> str:
    """Return the name of the quantity that `test` estimates. Equal names mean equal units."""
    if test.correlates:
        return "rank correlation"
    label = _STATISTIC_LABELS.get(test.statistic) or get_metric_label(test.statistic)
    return f"difference in {label}"


def format_effect(effect: Effect | None) -> tuple[str, str]:
    """Return the value of `effect` and its 95% interval, or dashes if `effect` is None."""
    if effect is None:
        return UNMEASURED, UNMEASURED
    low, high = effect.compute_interval()
    return f"{effect.value:+.2f}", f"{low:+.2f} to {high:+.2f}"


def format_verdict(verdict: Verdict, result: PrimaryResult) -> str:
    """Return `verdict`. If it is undecided, add the smallest effect that `result` could detect."""
    if verdict == Verdict.UNDECIDED:
        return f"{verdict} (detectable: {result.detectable_effect:.2f})"
    return verdict


def make_verdict_cell(verdict: Verdict, result: PrimaryResult) -> TableCell:
    """Return the cell of `verdict`, with the reason if `result` could not be tested."""
    text = format_verdict(verdict, result)
    return TableCell(f"{text}: {result.problem}" if result.problem else text)


def make_published_cell(result: PrimaryResult) -> TableCell:
    """Return the published difference of `result`, with a note if it covers fewer datasets."""
    if result.published_difference is None:
        return TableCell()
    notes = []
    if result.is_partly_published:
        note = f"Published only for {', '.join(result.published_differences)}"
        if result.comparable_effect:
            value, interval = format_effect(result.comparable_effect)
            note += f", where ours is {value} ({interval})"
        notes.append(f"{note}.")
    return TableCell(f"{result.published_difference:+.2f}", tuple(notes))


def list_method_notes(result: PrimaryResult) -> tuple[str, ...]:
    """Return notes on the quantity and method of `result`, unless it is a paired test of F1."""
    test = result.test
    notes = [] if test.compares_f1 or test.correlates else [get_quantity_label(test)]
    notes += dict.fromkeys(evidence.method for evidence in result.evidence.values())
    text = ", by ".join(filter(None, notes))
    return (f"{capitalize_first(text)}.",) if text else ()


def _describe_test(test: PrimaryTest) -> str:
    if test.correlates:
        return " against ".join(map(get_metric_label, test.correlates))
    return f"{test.row} - {test.rival}"


def _format_p_value(p_value: float | None) -> str:
    if p_value is None:
        return UNMEASURED
    return f"{p_value:.3f}" if p_value >= 0.001 else "< 0.001"


def _make_primary_row(result: PrimaryResult) -> list[TableCell]:
    datasets, effect = result.test.datasets, result.effect
    value, interval = format_effect(effect)
    return [
        TableCell(_describe_test(result.test)),
        TableCell(f"mean of {len(datasets)}" if len(datasets) > 1 else "".join(datasets)),
        TableCell(value, list_method_notes(result)),
        TableCell(interval),
        make_published_cell(result),
        TableCell(_format_p_value(result.p_value)),
        TableCell(_format_p_value(effect.p_value if effect and not result.problem else None)),
        make_verdict_cell(result.verdict, result),
    ]


def _make_detail_rows(result: PrimaryResult, datasets: Collection[str]) -> list[list[TableCell]]:
    rows = []
    for dataset, evidence in result.evidence.items():
        if dataset not in datasets or evidence.effect is None:
            continue
        published_difference = result.published_differences.get(dataset)
        texts = (
            _describe_test(result.test),
            dataset,
            *format_effect(evidence.effect),
            "" if published_difference is None else f"{published_difference:+.2f}",
            "",
            _format_p_value(None if evidence.problem else evidence.effect.p_value),
            "",
        )
        rows.append([TableCell(text) for text in texts])
    return rows
