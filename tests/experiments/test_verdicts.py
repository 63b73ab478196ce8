"""The rules of verdicts, the families of tests, and the report's section on claims."""

import csv
import os
import shutil
import subprocess

import pytest

from absa.experiments.cells import RunIndex
from absa.experiments.definition import Experiment
from absa.experiments.evidence import Evidence
from absa.experiments.hypotheses import run_hypothesis_tests
from absa.experiments.verdicts import PrimaryResult, PrimaryTest, decide_verdict
from absa.metrics.effects import Effect
from absa.reports.output import write_report
from absa.reports.report import build_report
from tests.experiments.test_cells import CLAIMS, ROWS, make_run


def make_result(mean, standard_error, published=None, statistic="f1"):
    effect = Effect(mean, standard_error**2)
    test = PrimaryTest(("a",), "row", "rival", statistic)
    published_differences = {} if published is None else {"a": published}
    return PrimaryResult(test, {"a": Evidence(effect)}, published_differences, effect.p_value)


def make_runs(dataset, base_f1, more_f1):
    tags = {"absa.dataset": dataset}
    more_runs = [make_run("crf2", seed, more_f1, tags=tags) for seed in range(3)]
    return [make_run("crf1", 0, base_f1, tags=tags), *more_runs]


def make_experiment(**fields):
    defaults = {"name": "e", "title": "E", "datasets": ["a", "b"], "source": "S", "rows": ROWS}
    return Experiment(**defaults | {"claims": CLAIMS[:1]} | fields)


def run_tests(runs, **fields):
    return run_hypothesis_tests(make_experiment(**fields), RunIndex(runs))


@pytest.mark.parametrize(
    ("rivals", "expected_verdict", "expected_effect"),
    [
        ([(5, 1), (0.5, 0.1, 4)], "held", 0.5),
        ([(5, 1), (-3, 1), (-4, 9)], "reversed", -3),
        ([(-0.5, 0.1)], "reversed", -0.5),
        ([(0.1, 0.5, 4)], "negligible", 0.1),  # Only its 90% interval is within the margin.
        ([(0.5, 0.1), (0, 0.1)], "negligible", 0),
        ([(0.2, 0.5)], "undecided", 0.2),
        ([(0.1, 0.5, None, "colony_area")], "undecided", 0.1),
        ([(0, 0.1), (1, 1)], "undecided", 1),
        ([(1, 1, 3)], "smaller than published", 1),
        ([(1, 1, 2.9)], "undecided", 1),
        ([(5, 1, 9), (1, 1)], "undecided", 1),
    ],
)
def test_verdict_is_the_first_that_applies(rivals, expected_verdict, expected_effect):
    verdict, result = decide_verdict([make_result(*rival) for rival in rivals])
    assert (verdict, result.effect.value) == (expected_verdict, expected_effect)


def test_published_difference_is_compared_only_with_the_same_datasets():
    evidence = {"a": Evidence(Effect(4, 1)), "b": Evidence(Effect(-4, 1))}
    test = PrimaryTest(("a", "b"), "row", "rival")
    assert PrimaryResult(test, evidence, {"a": 4}, 1).verdict == "undecided"
    assert PrimaryResult(test, evidence, {"a": 7}, 1).verdict == "smaller than published"


def test_pooling_detects_an_effect_that_no_single_dataset_shows():
    runs = [run for dataset in "abcd" for run in make_runs(dataset, 60, 61)]
    for run in runs:  # Keep 200 sentences, in two of which the rows differ.
        (counts,) = run.documents.values()
        counts.update({name: counts[name][:200] for name in ("gold", "predicted", "correct")})
    (family,) = run_tests(runs, datasets=list("abcd"))
    (claim,) = family.claims
    assert all(item.effect.p_value > 0.1 for item in claim.deciding_result.evidence.values())
    assert (claim.verdict, claim.deciding_result.effect.value) == ("held", 1)
    assert family.steps == claim.results


def test_claim_names_the_dataset_whose_runs_are_missing():
    (claim,) = run_tests(make_runs("a", 60, 90))[0].claims
    assert (claim.verdict, claim.deciding_result.problem) == ("no verdict", "missing runs on b")


def test_holm_correction_of_claims_covers_their_tests_but_not_the_other_steps():
    rows = [
        ROWS[0] | {"against": "more"},
        ROWS[1],
        {"label": "rival", "published": {"test_f1": {"a": 61}}},
    ]
    (family,) = run_tests(make_runs("a", 60, 61), datasets=["a"], rows=rows, claims=CLAIMS)
    result, step = family.claims[0].deciding_result, family.steps[0]
    assert result.p_value == pytest.approx(2 * result.effect.p_value)
    assert step.p_value == pytest.approx(3 * step.effect.p_value)


def test_additional_dataset_is_a_separate_family_if_both_rows_have_runs():
    runs = make_runs("a", 60, 70) + make_runs("b", 60, 70)
    other_runs = make_runs("hotels", 70, 60) + make_runs("unrelated", 60, 70)[:1]
    main_family, hotels, unrelated = run_tests(runs + other_runs)
    assert [main_family] == run_tests(runs)
    assert (hotels.additional_dataset, hotels.claims[0].verdict) == ("hotels", "reversed")
    assert not unrelated.claims


def test_report_opens_with_a_tally_and_a_plot_that_links_to_the_evidence(tmp_path, browser):
    published = [
        {"test_f1": {"a": f1}, "test_recall": {"a": recall}, "test_precision": {"a": 50}}
        for f1, recall in ((50, 40), (54, 47))
    ]
    rows = [row | {"published": scores} for row, scores in zip(ROWS, published, strict=False)]
    rows.append({"label": "rival", "published": {"test_f1": {"a": 95}}})
    recall_claim = CLAIMS[0] | {"claim": "50% & $x$ <b>", "statistic": "recall-less-precision"}
    experiment = make_experiment(
        name="claims", datasets=["a"], rows=rows, claims=[recall_claim, *CLAIMS]
    )
    sections = build_report([experiment], RunIndex(make_runs("a", 60, 70) + make_runs("b", 60, 60)))
    write_report(sections, tmp_path)

    assert sections[0].text == (
        "3 claims: 1 held, 1 reversed, 1 smaller than published. "
        "3 claims on b: 1 negligible, 1 undecided, 1 no verdict."
    )
    summary_rows = sections[0].tables[0].rows
    assert [row[-1].text for row in summary_rows] == ["+7.00", "+4.00", "-41.00"]
    assert summary_rows[2][3].notes == ("Unpaired test against the published score.",)
    assert [len(axes.get_yticks()) for axes in sections[0].charts[0].figure.axes] == [2, 1]
    with (tmp_path / "claims.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *records = csv.reader(file)
    assert header == ["claim", "verdict", "effect", "low", "high"]
    assert records[1][:3] == ["More is better.", "held", "10.0"]
    assert [float(bound) for bound in records[1][3:]] == pytest.approx([7.06, 12.94], abs=0.1)
    assert records[4] == ["On b: More is better.", "negligible", "0.0", "0.0", "0.0"]
    markdown = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "[More is better.](#claim-2)" in markdown
    assert "### Claim 2\n\nMore is better." in markdown
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    page.locator(".chart a").first.click()
    assert page.locator(":target + p").inner_text() == "More is better."
    if shutil.which("pdflatex") or os.environ.get("CI"):
        subprocess.run(["pdflatex", "-halt-on-error", "report.tex"], cwd=tmp_path, check=True)
