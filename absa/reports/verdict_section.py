"""The report's first section: a tally of verdicts, a forest plot, and each claim's evidence."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

from absa.experiments.hypotheses import ClaimResult, FamilyResults
from absa.experiments.verdicts import Verdict
from absa.reports import verdict_tables
from absa.reports.document import Block, Section, Table, TableCell, make_anchor_link
from absa.reports.forest_plot import plot_claims

SECTION_NAME = "verdicts"
CLAIMS_FILE_STEM = "claims"

_RULES = (
    "A claim has one primary test per rival: the mean difference over its datasets, by a paired "
    "bootstrap over sentences and seeds unless noted, at the 5% level. Holm's correction covers an "
    "experiment's primary tests; intervals are not corrected. The first verdict that applies is "
    'given. "held": significant in the claimed direction against every rival. "reversed": '
    'significant in the other direction against any. "negligible": the 90% interval is within ±1 '
    'F1 against every rival. "smaller than published": the 95% interval is below the published '
    'difference. "undecided": none of these, with the smallest effect that is detectable with 80% '
    "power. Each line shows the rival that decides the verdict.",
    "This test was chosen after the results of release 0.3.0 were known.",
)


def make_verdicts_section(families: Sequence[FamilyResults]) -> Section:
    """Return the section on the claims of `families`, of which there must be at least one."""
    claims_by_dataset: dict[str | None, list[ClaimResult]] = defaultdict(list)
    for family in families:
        for claim in family.claims:
            dataset = family.additional_dataset
            text = f"On {dataset}: {claim.text}" if dataset else claim.text
            claims_by_dataset[dataset].append(replace(claim, text=text))
    headings = (f"Claim {number}" for number in count(1))
    summaries: list[Block] = []
    evidence_tables = []
    for index, dataset_claims in enumerate(claims_by_dataset.values()):
        claims = {next(headings): claim for claim in dataset_claims}
        if any(claim.deciding_result.effect for claim in dataset_claims):
            name = f"{SECTION_NAME}-{index + 1}" if index else SECTION_NAME
            summaries.append(plot_claims(name, claims))
        summaries.append(_make_summary_table(claims))
        evidence_tables += [
            verdict_tables.make_tests_table(
                f"{SECTION_NAME}-evidence", claim.text, claim.results, heading=heading
            )
            for heading, claim in claims.items()
        ]
    tally = " ".join(_format_tally(*item) for item in claims_by_dataset.items())
    records = [_make_record(claim) for group in claims_by_dataset.values() for claim in group]
    blocks = [*summaries, *evidence_tables]
    return Section(
        SECTION_NAME, "Verdicts on the claims", tally, blocks, {CLAIMS_FILE_STEM: records}
    )


def _format_tally(dataset: str | None, claims: Sequence[ClaimResult]) -> str:
    counts = Counter(claim.verdict for claim in claims)
    parts = [f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict]]
    noun = "claim" if len(claims) == 1 else "claims"
    scope = f" on {dataset}" if dataset else ""
    return f"{len(claims)} {noun}{scope}: {', '.join(parts)}."


def _make_summary_table(claims: Mapping[str, ClaimResult]) -> Table:
    rows = []
    for heading, claim in claims.items():
        result = claim.deciding_result
        value, interval = verdict_tables.format_effect(result.effect)
        rows.append(
            [
                TableCell(claim.text, link=make_anchor_link(heading)),
                verdict_tables.make_verdict_cell(claim.verdict, result),
                TableCell(result.test.rival),
                TableCell(value, verdict_tables.list_method_notes(result)),
                TableCell(interval),
                verdict_tables.make_published_cell(result),
            ]
        )
    header = ["Claim", "Verdict", "Rival", "Effect", "95% interval", "Published"]
    return Table(SECTION_NAME, "", header, rows, notes=_RULES)


def _make_record(claim: ClaimResult) -> dict[str, object]:
    """Return the CSV row of `claim`."""
    record: dict[str, object] = {"claim": claim.text, "verdict": claim.verdict.value}
    values: Sequence[float | None] = (None, None, None)
    if effect := claim.deciding_result.effect:
        values = [round(value, 4) for value in (effect.value, *effect.compute_interval())]
    return record | dict(zip(("effect", "low", "high"), values, strict=True))
