"""The lookup of a cell's runs, and the resulting tables and verdicts, on synthetic runs."""

from dataclasses import replace
from itertools import count

import pytest

from absa.data.dataset import Dataset
from absa.experiments.cells import Cell, InstalledData, RunIndex
from absa.experiments.definition import Experiment, load_experiments
from absa.metrics.counts import COUNTS_FILE, serialize_counts
from absa.metrics.scores import Score
from absa.models.registry import get_model_class
from absa.reports.report import build_report
from absa.runner.keys import DataKey, compute_run_key
from absa.runner.run_metadata import make_data_tags
from absa.runner.validation import Validation
from absa.tracking.environment import ENVIRONMENT_FILE
from absa.tracking.queries import StoredRun
from absa.tracking.tags import ImportMode, Tag
from absa.utils.errors import AbsaError

DATA = DataKey("data", "shop", "corpus", 10**6)
ROWS = [
    {"label": "base", "model": "mfe-crf", "variant": "crf1"},
    {"label": "more", "model": "mfe-crf", "variant": "crf2", "against": "base"},
    {"label": "rival", "published": {"test_f1": {"shop": 95}}},
]
CLAIMS = [
    {"claim": "More is better.", "row": "more", "beats": ["base"]},
    {"claim": "More beats all.", "row": "more", "beats": ["base", "rival"]},
]
EXPERIMENT = Experiment(
    name="e", title="E", datasets=["shop"], source="S", rows=ROWS, claims=CLAIMS
)
CELL = Cell(EXPERIMENT, EXPERIMENT.get_row("more"), "shop")

_timestamps = count()


def make_run(variant, seed, f1, data=DATA, validation=None, tags=None, **values):
    model_class, timestamp = get_model_class("mfe-crf"), next(_timestamps)
    config = model_class.configure(variant, values).resolve_for_data(data.domain, data.corpus_words)
    identity_tags = {
        "absa.role": "trial" if validation else "run",
        "absa.dataset": "shop",
        "absa.seed": str(seed),
        "absa.key": compute_run_key(model_class, config, data, seed, validation),
    }
    counts = serialize_counts([Score(1, 1, int(index % 100 < f1)) for index in range(400)])
    return StoredRun(
        id=f"{timestamp:032x}",
        name=variant,
        started=timestamp,
        ended=timestamp,
        tags=identity_tags | make_data_tags(data) | (tags or {}),
        params={},
        metrics={"test_f1": f1},
        documents={COUNTS_FILE: counts},
    )


def get_cell_scores(*runs):
    return [run.metrics["test_f1"] for run in RunIndex(runs).get_runs(CELL)]


def get_verdicts(experiment, runs):
    records = build_report([experiment], RunIndex(runs))[0].csv_records["claims"]
    return [record["verdict"] for record in records]


def test_cell_has_only_the_newest_matching_run_of_each_seed():
    runs = [
        make_run("crf2", 0, 90),  # Superseded by the next run.
        make_run("crf2", 0, 70),
        make_run("crf2", 1, 71, k=100),  # The default k, set explicitly.
        make_run("crf2", 7, 99),
        make_run("crf2", 2, 99, k=101),
        make_run("crf2", 2, 99, validation=Validation()),
        make_run("crf3", 2, 99),
    ]
    assert get_cell_scores(*runs) == [70, 71]


def test_cell_mixes_neither_corpora_nor_own_and_imported_runs():
    other_corpus = DataKey("data", "shop", "another corpus", 10**6)
    assert get_cell_scores(make_run("crf2", 0, 70), make_run("crf2", 1, 71, other_corpus)) == [71]
    imported = [
        make_run("crf2", seed, 80, tags={Tag.IMPORTED: ImportMode.AS_EXTERNAL}) for seed in (0, 1)
    ]
    assert get_cell_scores(*imported) == [80, 80]
    assert get_cell_scores(make_run("crf2", 2, 60), *imported) == [60]


@pytest.mark.parametrize(
    "tags", [{}, {Tag.IMPORTED: ImportMode.AS_EXTERNAL}, {Tag.IMPORTED: ImportMode.AS_OWN}]
)
def test_run_on_overlapping_splits_is_ignored_if_deduplicated_runs_exist(tags):
    deduplicated = replace(DATA, split="deduplicated")
    assert (
        get_cell_scores(make_run("crf2", 0, 100, tags=tags), make_run("crf1", 0, 60, deduplicated))
        == []
    )
    assert get_cell_scores(
        make_run("crf2", 0, 70, deduplicated), make_run("crf2", 1, 100, tags=tags)
    ) == [70]


def test_run_imported_as_own_counts_as_imported_if_installed_data_differs():
    class InstalledDataWithOtherCorpus(InstalledData):
        dataset_names = frozenset({"shop"})

        def load_dataset(self, name):
            return Dataset(name, "shop", [], [], [])

        def get_data_key(self, cell):
            return DataKey("data", "shop", "another corpus", 10**6)

    runs = [make_run("crf2", 0, 70, tags={Tag.IMPORTED: ImportMode.AS_OWN})]
    assert [run.is_own for run in RunIndex(runs).get_runs(CELL)] == [True]
    run_index = RunIndex(runs, InstalledDataWithOtherCorpus())
    assert [run.is_own for run in run_index.get_runs(CELL)] == [False]


def test_times_are_averaged_per_processor_and_mixed_processors_are_named():
    def make_timed_run(variant, seed, seconds, processor, **environment):
        run = make_run(variant, seed, 70)
        run.metrics["time/train_cpu_seconds"] = seconds
        run.documents[ENVIRONMENT_FILE] = {"processor": processor} | environment
        return run

    def get_time_cells(*runs):
        views = [{"kind": "scores", "metrics": ["time/train_cpu_seconds"]}]
        experiment = Experiment(name="e", title="E", datasets=["shop"], rows=ROWS[:2], views=views)
        (table,) = build_report([experiment], RunIndex(runs))[0].blocks
        return [(cell.text, *cell.notes) for _, cell in table.rows]

    slow, fast = make_timed_run("crf1", 0, 30, "slow"), make_timed_run("crf2", 1, 10, "fast")
    assert get_time_cells(slow, make_timed_run("crf2", 0, 40, "slow")) == [
        ("30.00 (1)",),
        ("40.00 (1)",),
    ]
    assert (
        get_time_cells(slow, fast, make_timed_run("crf2", 0, 12, "fast"))[1][0]
        == "11.00 ± 1.41 (2)"
    )
    assert get_time_cells(
        slow, make_timed_run("crf2", 0, 40, "slow"), make_timed_run("crf2", 1, 10, "fast")
    ) == [
        ("30.00 (1)", "Timed on this processor: slow."),
        ("10.00 (1)", "Timed on this processor: fast."),
    ]
    on_cpu, on_gpu = (
        make_timed_run("crf2", 0, 40, "slow", gpu=None),
        make_timed_run("crf2", 1, 5, "slow", gpu="H100"),
    )
    assert get_time_cells(slow, on_cpu, on_gpu) == [
        ("30.00 (1)", "Timed on this processor: slow."),
        ("5.00 (1)", "Timed on this processor: slow with H100."),
    ]


def test_runs_of_earlier_method_version_are_ignored(monkeypatch):
    old_run = make_run("crf2", 0, 70)
    monkeypatch.setattr(get_model_class("mfe-crf"), "method_version", 1000)
    assert get_cell_scores(old_run) == []


@pytest.mark.parametrize(
    ("scores", "expected_verdicts"),
    [
        ([80, 81, 82], ["held", "reversed"]),
        ([98, 99, 100], ["held", "held"]),
        ([55, 60, 66], ["undecided", "reversed"]),
        ([40, 41, 42], ["reversed", "reversed"]),
        ([98, 99], ["no verdict", "no verdict"]),
        ([], ["no verdict", "no verdict"]),
    ],
)
def test_claim_verdicts_follow_from_scores(scores, expected_verdicts):
    runs = [
        make_run("crf1", 0, 60),
        *(make_run("crf2", seed, f1) for seed, f1 in enumerate(scores)),
    ]
    assert get_verdicts(EXPERIMENT, runs) == expected_verdicts


def test_rows_on_different_corpora_get_no_verdict():
    rows = [ROWS[0] | {"variant": "crf3"}, *ROWS[1:]]
    experiment = Experiment(**EXPERIMENT.model_dump() | {"rows": rows})
    runs = [
        make_run(variant, seed, f1, tags={"absa.corpus_fingerprint": variant})
        for variant, f1 in (("crf3", 50), ("crf2", 90))
        for seed in range(3)
    ]
    assert get_verdicts(experiment, runs)[0] == "no verdict"


def test_published_score_never_replaces_missing_runs():
    rows = [ROWS[0] | {"published": {"test_f1": {"shop": 10}}}, *ROWS[1:]]
    experiment = Experiment(**EXPERIMENT.model_dump() | {"rows": rows})
    runs = [make_run("crf2", seed, 90) for seed in range(3)]
    assert get_verdicts(experiment, runs)[0] == "no verdict"


def test_dataset_names_are_case_insensitive():
    experiment = Experiment(name="e", title="E", rows=ROWS, datasets=["r-14", "SemEval", "SMALL"])
    assert experiment.datasets == ("R-14", "L-14", "R-15", "R-16", "small")


def test_table_separates_measured_published_and_missing_scores():
    rows = [ROWS[0], ROWS[1] | {"published": {"test_f1": {"shop": 80.5}}}, ROWS[2]]
    experiment = Experiment(name="e", title="E", datasets=["shop"], source="S", rows=rows)
    (section,) = build_report(
        [experiment], RunIndex([make_run("crf2", 0, 80), make_run("crf2", 1, 82)])
    )
    assert [[cell.text for cell in row] for row in section.tables[0].rows] == [
        ["base (refitted)", "—", "", ""],
        ["more (refitted)", "81.00 ± 1.41 (2)", "80.5", "+0.50"],
        ["rival", "", "95", ""],
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("[{label: a, modle: crf}]", 'Did you mean "model"'),
        ("[{label: a, model: crf, set: {c3: 1}}]", 'row "a": Unknown parameter "c3"'),
        ("[{label: a, against: b}]", 'Unknown row "b"'),
        ("[{label: a}, {label: a}]", "another row has the same label"),
        ("[{label: a, published: {test_f1: {L-14: 1}}}]", "need a `source`"),
    ],
)
def test_invalid_experiment_is_rejected_with_the_reason(rows, message, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"title: Mine\nrows: {rows}")
    with pytest.raises(AbsaError, match=message):
        load_experiments([str(tmp_path / "mine.yaml")])
