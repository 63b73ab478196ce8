import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import mlflow
import pandas as pd
import pytest

import absa
from absa.data import catalog, semeval
from absa.data.sentence import Span
from absa.files import read_json
from absa.metrics.scores import score_spans
from absa.models.mfe_crf.model import MfeCrfConfig
from absa.models.registry import MODELS, load_manifest
from absa.runner.run_metadata import make_system_name
from absa.runner.spec import make_specs
from absa.runner.validation import Validation
from absa.utils.errors import AbsaError
from absa.utils.paths import get_home_directory
from tests.support import CASES, ROOT, to_set_options

# Predicts with the copy of absa that the model in the directory `sys.argv[1]` includes.
PREDICT_SCRIPT = """
import atexit, gc
gc.disable()  # Garbage collection would add seconds to the imports and the exit.
atexit.register(gc.freeze)
import json, sys, mlflow
predictions = mlflow.pyfunc.load_model(sys.argv[1]).predict(json.load(sys.stdin))
assert sys.argv[1] in sys.modules["absa"].__file__
print(json.dumps(predictions["aspects"].tolist()))
"""

# Runs `absa`, which receives the signal `sys.argv[1]` in its third epoch.
SIGNAL_SCRIPT = """
import signal, sys
from absa.cli.main import main
from absa.utils import progress

class RaiseSignal(progress.Callback):
    def on_metrics(self, values, step):
        if "epoch_loss" in values and step == 3:
            signal.raise_signal(stop_signal)

stop_signal = signal.Signals[sys.argv.pop(1)]
with progress.use_callbacks(RaiseSignal()):
    main()
"""


def download_artifact(run_id, name):
    return Path(mlflow.artifacts.download_artifacts(run_id=run_id, artifact_path=name))


def download_model(result):
    return Path(mlflow.artifacts.download_artifacts(result.model_uri))


def add_small_dataset_copy(name, **changes):
    dataset = replace(catalog.load_dataset("small"), name=name, **changes)
    catalog.add_dataset(dataset, replace=True)
    return dataset


def test_beeae_run_logs_params_curves_mask_and_predictions(store, fast_settings, command):
    result = absa.train("beeae", "small", **fast_settings["beeae"])
    run = store.get_run(result.run_id)
    assert run.info.status == "FINISHED"
    assert run.info.run_name.startswith("beeae fs-abc on small, seed 0")
    assert run.data.params["network.dropout"] == "0.4"
    assert run.inputs.dataset_inputs[0].dataset.name == "small"
    assert {"dev_recall", "test_unreachable", "time/train_network"} <= set(run.data.metrics)
    for curve, steps in (("colony_best_fitness", 3), ("epoch_dev_f1", 6)):
        history = store.get_metric_history(result.run_id, curve)
        assert sorted(point.step for point in history) == list(range(1, steps + 1))
    best = max(point.value for point in store.get_metric_history(result.run_id, "epoch_dev_f1"))
    assert result.metrics["dev_f1"] == pytest.approx(best, abs=2)
    mask = read_json(download_artifact(result.run_id, "mask.json"))
    assert (len(mask["kept"]), len(mask["columns"])) == (result.metrics["columns"], 102)
    assert download_artifact(result.run_id, "mask.png").read_bytes().startswith(b"\x89PNG")

    command("data", "convert", ROOT / "absa/data/sample/test.jsonl", "all.jsonl")
    Path("gold.jsonl").write_text("".join(Path("all.jsonl").read_text().splitlines(True)[:40]))
    command("predict", result.run_id, "gold.jsonl", "--out", "predicted.jsonl")
    logged = download_artifact(result.run_id, "test_predictions.jsonl")
    assert Path("predicted.jsonl").read_text() == logged.read_text()
    scored = json.loads(command("score", "gold.jsonl", "predicted.jsonl", "--json").stdout)
    assert scored["f1"] == run.data.metrics["test_f1"] > 0

    mask_reuse = absa.train("beeae", "small", seed=1, mask=result.run_id, **fast_settings["beeae"])
    assert read_json(download_artifact(mask_reuse.run_id, "mask.json"))["kept"] == mask["kept"]
    assert "colony_best_fitness" not in store.get_run(mask_reuse.run_id).data.metrics


def test_mfe_crf_run_logs_clusters_and_a_reproducible_config(store, fast_settings, command):
    result = absa.train("mfe-crf", "small", k=30, seed=3, **fast_settings["mfe-crf"])
    assert len(list(download_artifact(result.run_id, "clusters").glob("*.html"))) == 6
    assert (
        download_artifact(result.run_id, "clusters/word.cbow.html").read_text().count("<tr>") == 31
    )
    assert "stem=" in download_artifact(result.run_id, "strongest_features.html").read_text()
    config = download_artifact(result.run_id, "config.yaml")
    repeated = json.loads(command("train", "mfe-crf", "--config", config, "--json").stdout)
    assert repeated["metrics"] == result.metrics
    keys = {
        store.get_run(run_id).data.tags["absa.key"]
        for run_id in (repeated["run_id"], result.run_id)
    }
    assert len(keys) == 1

    output = command("train", "mfe-crf", "--config", config, "--variant", "crf2", "--json")
    params = store.get_run(json.loads(output.stdout)["run_id"]).data.params
    assert (params["variant"], params["clusters"], params["k"]) == ("crf2", "word.skip-gram", "30")


def test_variant_option_replaces_the_values_of_the_config_files_variant(store, command):
    (tuned,) = make_specs("mfe-crf", "small", "tuned", 0, {"iterations": 2})
    Path("tuned.yaml").write_text(json.dumps(tuned.to_config_file() | {"c2": 0.77}))
    output = command("train", "mfe-crf", "--config", "tuned.yaml", "--variant", "crf1", "--json")
    params = store.get_run(json.loads(output.stdout)["run_id"]).data.params
    assert tuned.config.c1 != 0.1
    assert (params["c1"], params["c2"], params["iterations"]) == ("0.1", "0.77", "2")


def test_extra_input_columns_are_not_stored(store):
    test = catalog.load_dataset("small").test
    add_small_dataset_copy(
        "guests",
        test=[replace(sentence, other_fields={"mail": "a@b.example"}) for sentence in test],
    )
    result = absa.train("mfe-crf", "guests", variant="crf1", refit=False, iterations=2)
    logged = download_artifact(result.run_id, "test_predictions.jsonl").read_text()
    assert logged.count("\n") == len(test)
    assert "a@b.example" not in logged


def test_directory_without_a_model_does_not_shadow_a_registered_name(store):
    absa.train("mfe-crf", "small", variant="crf1", refit=False, iterations=2, register="hotels")
    Path("hotels").mkdir()
    assert absa.load("hotels").config.iterations == 2


def test_system_name_depends_on_data_but_not_on_seed():
    (spec,) = make_specs("mfe-crf", "small", "crf1", 0, {})
    other = replace(spec, dataset=replace(spec.dataset, train=spec.dataset.train[1:]))
    assert (
        make_system_name(replace(spec, seed=1)) == make_system_name(spec) != make_system_name(other)
    )


@pytest.mark.parametrize(("clusters", "variant"), [("", "crf1"), ("stem.cbow", None)])
def test_variant_is_inferred_from_the_config(clusters, variant):
    assert make_specs("mfe-crf", "small", "crf3", 0, {"clusters": clusters})[0].variant == variant


def test_cross_validation_excludes_the_held_out_fold_from_training(monkeypatch):
    (spec,) = make_specs("mfe-crf", "small", "crf1", 0, {"iterations": 1})
    original_fit, sentence_counts = spec.model_class.fit, []

    def count_and_fit(config, training):
        sentence_counts.append(len(training.train) + len(training.dev))
        return original_fit(config, training)

    monkeypatch.setattr(spec.model_class, "fit", count_and_fit)
    Validation(folds=4).score(spec.model_class, spec.config, spec.training)
    assert sentence_counts == [120] * 4


@pytest.mark.parametrize("model", ["beeae", "mfe-crf", "dlirec"])
def test_test_labels_do_not_affect_the_model(store, fast_settings, model, home):
    test = catalog.load_dataset("small").test
    relabelled = [replace(sentence, aspects=(Span(sentence.text[:1], 0, 1),)) for sentence in test]
    add_small_dataset_copy("relabelled", test=relabelled)
    results = []
    for dataset in ("small", "relabelled"):
        for step in ("selection", "xgboost", "clusters"):
            shutil.rmtree(home / "cache" / step, ignore_errors=True)
        results.append(absa.train(model, dataset, refit=True, **fast_settings[model]))
    first, second = (load_manifest(download_model(result)) for result in results)
    assert first | {"origin": None} == second | {"origin": None}
    assert results[0].metrics["test_f1"] > results[1].metrics["test_f1"]


@pytest.mark.parametrize("model", ["beeae", "mfe-crf", "svm", "hast"])
def test_logged_model_reproduces_its_score_in_a_new_process(
    store, fast_settings, model, tmp_path, request
):
    result = absa.train(model, "small", **fast_settings[model])
    test = catalog.load_dataset("small").test
    texts = [sentence.text for sentence in test]
    if model in ("mfe-crf", "svm"):
        request.getfixturevalue("without_torch")
    output = subprocess.run(
        [sys.executable, "-c", PREDICT_SCRIPT, download_model(result)],
        env=os.environ | {"ABSA_HOME": str(tmp_path / "absent")},
        input=json.dumps(texts),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    predictions = json.loads(output.stdout)
    predicted_spans = [[Span(**span) for span in spans] for spans in predictions]
    assert score_spans(test, predicted_spans).f1 == result.metrics["test_f1"] > 0
    assert not (tmp_path / "absent").exists()

    pyfunc_model = mlflow.pyfunc.load_model(result.model_uri)
    assert pyfunc_model.predict(pd.DataFrame({"text": texts}))["aspects"].tolist() == predictions


@pytest.mark.parametrize("model", MODELS)
def test_every_model_trains_and_predicts_on_edge_case_input(store, fast_settings, command, model):
    input_path = CASES / "awkward.jsonl"
    command("data", "add", "awkward", "--train", input_path)
    trained = command(
        "train", model, "--dataset", "awkward", "--json", *to_set_options(fast_settings[model])
    )
    result = json.loads(trained.stdout)
    if not model.startswith("encoder"):  # Encoders use no corpus.
        assert "training text alone" in trained.stderr
        assert store.get_run(result["run_id"]).data.tags["absa.corpus"] == "training text"

    output = command("predict", result["model_uri"], "-", input=input_path.read_bytes()).stdout
    input_records = map(json.loads, input_path.read_text().splitlines())
    output_records = map(json.loads, output.splitlines())
    for input_record, record in zip(input_records, output_records, strict=True):
        assert (record["id"], record["text"]) == (input_record["id"], input_record["text"])
        for span in record["aspects"]:
            assert record["text"][span["start"] : span["end"]] == span["term"].strip()


def test_semeval_creates_a_child_run_per_dataset(store):
    for name in semeval.SEMEVAL:
        add_small_dataset_copy(name)
    try:
        result = absa.train("mfe-crf", "SemEval", variant="crf1", iterations=5)
    finally:
        for name in semeval.SEMEVAL:
            shutil.rmtree(get_home_directory() / "datasets" / name.lower())
    children = store.search_runs(["0"], f"tags.mlflow.parentRunId = '{result.run_id}'")
    parent = store.get_run(result.run_id).data.metrics
    assert {child.data.params["dataset"] for child in children} == set(semeval.SEMEVAL)
    for child in children:
        assert parent[f"{child.data.params['dataset']}/test_f1"] == child.data.metrics["test_f1"]


def test_failed_run_records_its_error(store, fast_settings):
    with pytest.raises(AbsaError, match="k = 9000 is more than"):
        absa.train("mfe-crf", "small", k=9000, **fast_settings["mfe-crf"])
    (run,) = store.search_runs(["0"])
    assert run.info.status == "FAILED"
    assert "k = 9000" in run.data.tags["absa.error"]


@pytest.mark.parametrize(
    ("signal_name", "exit_code", "status"),
    [("SIGINT", 130, "KILLED"), ("SIGKILL", -signal.SIGKILL, "RUNNING")],
)
def test_stopped_run_is_marked_as_killed_and_resumes(
    store, fast_settings, home, signal_name, exit_code, status
):
    values = fast_settings["rnn"] | {"domain_vectors": False, "training.epochs": 4}
    arguments = ["train", "rnn", "--dataset", "small", *to_set_options(values)]
    process = subprocess.run([sys.executable, "-c", SIGNAL_SCRIPT, signal_name, *arguments])
    assert process.returncode == exit_code
    (stopped,) = store.search_runs(["0"])
    assert stopped.info.status == status
    checkpoint = home / "checkpoints" / stopped.data.tags["absa.key"] / "fit"
    assert checkpoint.exists()

    resumed = absa.train("rnn", "small", **values)
    assert store.get_run(stopped.info.run_id).info.status == "KILLED"
    assert "Resumed from the checkpoint" in resumed.notes["resumed"]
    assert len(store.get_metric_history(resumed.run_id, "epoch_loss")) == 4
    assert not checkpoint.exists()


def test_mask_or_config_tuned_on_test_sentences_is_rejected(fast_settings, tmp_path):
    small, sample = map(catalog.load_dataset, ("small", "sample"))
    add_small_dataset_copy("superset", train=[*small.train, *small.test], test=sample.test[40:])
    mask = {"format_version": 1, "chosen_on": ["superset"], "kept": ["lower"]}
    (tmp_path / "mask.json").write_text(json.dumps(mask))
    mask_values = {"mask": str(tmp_path / "mask.json")}
    (reused,) = make_specs("beeae", "superset", None, 0, fast_settings["beeae"] | mask_values)
    for leaking_values in (mask_values, {"tuned_on": reused.to_config_file()["tuned_on"]}):
        with pytest.raises(AbsaError, match="holds 40 of the 40 test sentences of small"):
            make_specs("beeae", "small", None, 0, fast_settings["beeae"] | leaking_values)


def test_new_parameter_at_its_default_keeps_the_key():
    class ExtendedConfig(MfeCrfConfig):
        added: int = 1

    (spec,) = make_specs("mfe-crf", "small", None, 0, {"embedding.window": 3})
    assert replace(spec, config=ExtendedConfig.parse(spec.config.to_flat_dict())).key == spec.key


def test_key_depends_on_config_data_seed_and_file_content(fast_settings, tmp_path):
    def compute_key(dataset="small", seed=0, **values):
        lexicon = {"features.positive_words": str(tmp_path / "words")}
        values = fast_settings["beeae"] | lexicon | values
        (spec,) = make_specs("beeae", dataset, None, seed, values)
        return spec.key

    (tmp_path / "words").write_text("good")
    keys = [compute_key(), compute_key(seed=1), compute_key("sample"), compute_key(refit=True)]
    assert compute_key("SMALL", refit="false") == keys[0]
    (tmp_path / "words").write_text("fine")
    assert len({*keys, compute_key()}) == 5
