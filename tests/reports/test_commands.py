"""The commands `reproduce`, `tables` and `compare`, and the export and import of their runs."""

import csv
import getpass
import gzip
import json
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import mlflow
import pytest
import yaml

from absa.data import catalog
from absa.data.formats import write_sentences
from absa.experiments.definition import Experiment
from absa.reports.directory import load_sources
from tests.studies.gate import Gate
from tests.support import ABSA, run_in_background, search_runs_by_role, to_set_options

MARKUP_NAME = r"=<b>50% & \input{x} [$y$]|_z_ 寿司"


@pytest.fixture
def experiment_path(fast_settings, tmp_path):
    values = fast_settings["mfe-crf"] | {"refit": False}
    rows = [
        {"label": "base", "model": "mfe-crf", "variant": "crf1", "set": values},
        {"label": "more", "model": "mfe-crf", "variant": "crf2", "set": values, "against": "base"},
    ]
    views = [{"kind": kind} for kind in ("scores", "steps", "bars", "datasets")]
    content = {"title": "Mine", "datasets": ["small"], "seeds": 2, "systems": "all"}
    path = tmp_path / "mine.yaml"
    path.write_text(yaml.safe_dump(content | {"rows": rows, "views": views}))
    return path


def read_csv_rows(directory="tables"):
    with Path(directory, "mine.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["row"]: row for row in csv.DictReader(file)}


def list_finished_runs(store):
    return [run for run in search_runs_by_role(store, "run") if run.info.status == "FINISHED"]


@pytest.mark.usefixtures("without_torch")
def test_killed_reproduce_command_resumes_with_the_missing_runs(
    store, command, tmp_path, monkeypatch
):
    gate = Gate(tmp_path / "gate", monkeypatch)
    row = {"model": "gated-word-list", "set": {"first_gated_seed": 2}}
    rows = [row | {"label": name, "variant": name} for name in ("deterministic", "stochastic")]
    path = write_experiment("mine", rows=rows, seeds=2)
    # Leaving the block kills the command while its workers train seeds 2 and 3.
    with run_in_background([*ABSA, "reproduce", path, "--workers", 2, "--seeds", 4]):
        gate.wait_for_worker()
        gate.wait_for_worker()
    gate.open()
    assert "2 of 5 runs" in command("reproduce", path, "--seeds", 4).stdout
    runs = list_finished_runs(store)
    assert len({run.data.tags["absa.key"] for run in runs}) == len(runs) == 5
    assert "0 of 3 runs" in command("reproduce", path).stdout
    forced = command("reproduce", path, "--variant", "deterministic", "--force")
    assert "1 of 1 runs" in forced.stdout
    assert len(list_finished_runs(store)) == 6


def test_tables_from_store_match_tables_from_its_export(
    store, command, experiment_path, browser, empty_store, tmp_path, monkeypatch
):
    command("reproduce", experiment_path)
    gold = catalog.load_dataset("small").test
    write_sentences(gold, Path("gold.jsonl"))
    predictions = [replace(sentence, aspects=sentence.aspects[:1]) for sentence in gold]
    write_sentences(predictions, Path("system.csv"))
    result = command("score", "gold.jsonl", "system.csv", "--log", MARKUP_NAME, "--json")
    system_f1 = json.loads(result.stdout)["f1"]
    command("tables", experiment_path)

    scores = [
        run.data.metrics["test_f1"]
        for run in list_finished_runs(store)
        if run.data.params["variant"] == "crf2"
    ]
    rows = read_csv_rows()
    assert (rows["base"]["n"], rows["more"]["n"]) == ("1", "2")
    assert float(rows["more"]["mean"]) == round(sum(scores) / 2, 2)
    assert float(rows[f"'{MARKUP_NAME}"]["mean"]) == round(system_f1, 2)
    (report,) = search_runs_by_role(store, "report")
    assert "report.html" in [artifact.path for artifact in store.list_artifacts(report.info.run_id)]
    page = browser.new_page()
    page.goto((tmp_path / "tables" / "report.html").as_uri())
    assert MARKUP_NAME in page.locator("td").all_inner_texts()
    assert page.locator("img").evaluate("image => image.naturalWidth") > 0
    assert page.locator(f"a[href*='{rows['base']['run_ids']}']").count()
    if shutil.which("pdflatex") or os.environ.get("CI"):
        subprocess.run(["pdflatex", "-halt-on-error", "report.tex"], cwd="tables", check=True)

    steps_csv = Path("tables/mine-steps.csv").read_bytes()
    command("runs", "export", "runs.jsonl.gz")
    exported = gzip.decompress(Path("runs.jsonl.gz").read_bytes()).decode()
    for private_text in (gold[0].text, str(tmp_path), f'"{getpass.getuser()}"', "absa.machine"):
        assert private_text not in exported
    (tmp_path / "other").mkdir()
    mlflow.set_tracking_uri(f"sqlite:///{shutil.copy(empty_store, tmp_path / 'other')}")
    assert "4 runs imported" in command("runs", "import", "runs.jsonl.gz").stdout
    assert "0 runs imported" in command("runs", "import", "runs.jsonl.gz").stdout
    with monkeypatch.context() as patch:
        patch.setenv("ABSA_HOME", str(tmp_path / "no data"))
        command("tables", experiment_path, "--out", "imported")
    imported_rows = read_csv_rows("imported").values()
    assert [(row["mean"], row["sd"], row["imported"]) for row in imported_rows] == [
        (row["mean"], row["sd"], "True") for row in rows.values()
    ]
    assert Path("imported/mine-steps.csv").read_bytes() == steps_csv
    assert "3 of 3 runs" in command("reproduce", experiment_path, "--dry-run").stdout
    command("runs", "import", "runs.jsonl.gz", "--as-own")
    assert "0 of 3 runs" in command("reproduce", experiment_path).stdout


def test_compare_reports_paired_difference_and_export_omits_private_paths(
    store, command, fast_settings, browser, glove_file, tmp_path
):
    def train_model(model, *options):
        options = [*to_set_options(fast_settings[model] | {"refit": False}), *options]
        return json.loads(command("train", model, "--dataset", "small", "--json", *options).stdout)

    first, second = train_model("crf"), train_model("mfe-crf", "--variant", "crf1")
    # Simulate a run of format version 1, which has predictions but no counts.
    Path(store.get_run(second["run_id"]).info.artifact_uri, "test_counts.json").unlink()
    result = json.loads(command("compare", first["run_id"], second["run_id"], "--json").stdout)
    difference = first["metrics"]["test_f1"] - second["metrics"]["test_f1"]
    assert result["difference"] == pytest.approx(difference)
    assert result["interval"][0] < difference < result["interval"][1]
    page = browser.new_page()
    page.goto((tmp_path / "compare.html").as_uri())
    _, gold, correct, *_ = page.locator(".scores tr").nth(1).locator("td").all_inner_texts()
    assert 100 * int(correct) / int(gold) == pytest.approx(first["metrics"]["test_recall"])
    assert page.locator("mark").count()

    arguments = "compare", first["run_id"], second["run_id"]
    lines = command(*arguments).stdout.splitlines()  # Overwrites the page from above.
    for run, reported, line in zip((first, second), result["runs"], lines[1:3], strict=True):
        score, (low, high) = run["metrics"]["test_f1"], reported["interval"]
        assert low < score < high
        assert line.split()[-4:] == [f"{score:.2f}", f"{low:.2f}", "to", f"{high:.2f}"]
    Path("labels.json").write_text("[1]")
    assert "--force" in command(*arguments, "--out", "labels.json", status=1).stderr
    assert Path("labels.json").read_text() == "[1]"
    command(*arguments, "--out", "labels.json", "--force")
    assert json.loads(Path("labels.json").read_text())["difference"] == result["difference"]

    small = catalog.load_dataset("small")
    catalog.add_dataset(replace(small, name="fewer", test=small.test[:30]))
    evaluation = json.loads(
        command("evaluate", second["run_id"], "--dataset", "fewer", "--json").stdout
    )
    rejected = command("compare", first["run_id"], evaluation["run_id"], status=1)
    assert "different data" in rejected.stderr

    command("runs", "export", "runs.jsonl")
    assert glove_file.name not in Path("runs.jsonl").read_text()
    assert "would be lost" in command("runs", "export", "compare.html", status=1).stderr


def test_failed_run_does_not_stop_other_runs(store, command, experiment_path):
    content = yaml.safe_load(experiment_path.read_text())
    content["rows"].reverse()
    content["rows"][0]["set"] = content["rows"][0]["set"] | {"k": 10**6}
    experiment_path.write_text(yaml.safe_dump(content))
    failed = command("reproduce", experiment_path, "--seeds", 1, status=1)
    assert "1 runs finished and are stored, and 1 failed" in failed.stderr


@pytest.mark.usefixtures("store")
def test_tables_overwrite_previous_report_but_no_user_file(command, experiment_path):
    for _ in range(2):
        command("tables", experiment_path)
    Path("report.tex").write_text("My paper")
    assert (
        "report.tex would be lost"
        in command("tables", experiment_path, "--out", ".", status=1).stderr
    )
    assert Path("report.tex").read_text() == "My paper"
    assert not Path("report.html").exists()
    shutil.copy(experiment_path, "report.yaml")
    assert "Rename the file" in command("tables", "report.yaml", status=1).stderr


def write_experiment(name, **fields):
    rows = [{"label": "External", "system": "external"}]
    content = {"title": f"Title of {name}", "datasets": ["small"], "rows": rows} | fields
    Path(f"{name}.yaml").write_text(yaml.safe_dump(content))
    return f"{name}.yaml"


def log_system(command, seed=0):
    write_sentences(catalog.load_dataset("small").test, Path("gold.jsonl"))
    options = "--log", "external", "--dataset", "small", "--seed", seed
    command("score", "gold.jsonl", "gold.jsonl", *options)


def read_report(directory="tables"):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir()}


@pytest.mark.usefixtures("store")
def test_tables_of_one_experiment_rebuild_all_sections(command):
    views = [{"kind": "scores"}, {"kind": "datasets"}]
    names = write_experiment("mine", views=views), write_experiment("other"), "beeae_random_mask"
    command("tables", *names)
    assert read_csv_rows()["External"]["n"] == "0"
    assert {"mine-datasets.csv", "verdicts.csv"} <= read_report().keys()

    log_system(command)
    write_experiment("mine", title="Edited")
    command("tables", "other.yaml")
    command("tables", *names, "--out", "fresh")
    assert read_csv_rows()["External"]["n"] == "1"
    assert read_report() == read_report("fresh")

    Path("mine.yaml").unlink()
    command("tables", "other.yaml")
    assert read_report() == read_report("fresh")

    Path("tables/new.csv").write_text("My labels")
    assert "new.csv would be lost" in command("tables", write_experiment("new"), status=1).stderr
    assert read_report() == read_report("fresh") | {"new.csv": b"My labels"}


@pytest.mark.usefixtures("store")
def test_report_without_manifest_keeps_sections_and_user_files(command):
    command("tables", write_experiment("mine"), "beeae_random_mask")
    for name in (".report.json", "claims.csv"):  # Release 0.3.0 wrote neither.
        Path("tables", name).unlink()
    Path("tables/mine.pdf").write_text("My paper")
    original_files = read_report()
    assert 'experiment "mine"' in command("tables", "beeae_random_mask", status=1).stderr
    assert read_report() == original_files
    for _ in range(2):
        command("tables", "mine.yaml")
    assert original_files.items() < read_report().items()


def test_bundled_experiments_round_trip_through_json():
    for source in load_sources(["all"], seeds=2):
        definition = json.dumps(source.experiment.model_dump(mode="json", exclude_defaults=True))
        assert Experiment.model_validate(json.loads(definition)) == source.experiment


@pytest.mark.usefixtures("store")
def test_repeated_datasets_and_variants_accumulate(command):
    def list_runs(*options):
        result = command("reproduce", "mfe_crf_ablation", "--dry-run", "--seeds", 1, *options)
        return result.stdout.splitlines()[1:]

    expected = [
        name
        for dataset in ("small", "sample")
        for variant in ("crf1", "crf2")
        for name in list_runs("--dataset", dataset, "--variant", variant)
    ]
    options = "--dataset small --dataset sample --variant crf1 --variant CRF2 --variant crf1"
    assert len(set(expected)) == 4
    assert sorted(list_runs(*options.split())) == sorted(expected)
