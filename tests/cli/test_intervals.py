import json
from pathlib import Path

import yaml

import absa
from absa.data import catalog
from absa.metrics.counts import make_counts
from absa.metrics.scores import score_each_sentence
from absa.metrics.significance import estimate_f1_interval
from absa.runner.batch import Plan, execute_plan
from absa.runner.spec import make_specs
from absa.tracking.store import Store
from absa.utils import progress
from tests.support import search_runs_by_role, to_set_options

SETTINGS = {"iterations": 10, "refit": False}
OPTIONS = ["--dataset", "small", "--variant", "crf1", *to_set_options(SETTINGS)]


def compute_interval(model, sentences):
    predicted = model.extract(sentence.text for sentence in sentences)
    return estimate_f1_interval(make_counts(score_each_sentence(sentences, predicted)))


def get_interval(metrics, name):
    return metrics[f"{name}_low"], metrics[f"{name}_high"]


def format_bounds(interval):
    return "{:.1f} to {:.1f}".format(*interval)


def test_train_and_evaluate_report_f1_interval_per_split(store, command):
    output_lines = command("train", "mfe-crf", *OPTIONS).stdout.splitlines()
    (run,) = store.search_runs(["0"])
    model_uri = run.data.tags["absa.model_uri"]
    model = absa.load(model_uri)
    (spec,) = make_specs("mfe-crf", "small", "crf1", 0, SETTINGS)
    for split, sentences in (("dev", spec.training.dev), ("test", spec.dataset.test)):
        expected = compute_interval(model, sentences)
        assert run.data.metrics[f"{split}_f1"] == model.score(sentences).f1
        assert get_interval(run.data.metrics, f"{split}_f1") == expected
        (line,) = (line for line in output_lines if line.startswith(f"{split} "))
        assert line.endswith(format_bounds(expected))

    dataset_options = ["--dataset", "small", "--dataset", "sample", "--dataset", "SMALL"]
    lines = command("evaluate", model_uri, *dataset_options, "--json").stdout.splitlines()
    assert [get_interval(json.loads(line)["metrics"], "test_f1") for line in lines] == [
        compute_interval(model, catalog.load_dataset(name).test) for name in ("small", "sample")
    ]


def test_reproduce_reports_f1_interval_per_run(store):
    specs = make_specs("mfe-crf", "small", "crf1", 0, SETTINGS)
    notes = {}
    callback = progress.Callback()
    callback.on_note = notes.__setitem__
    with progress.use_callbacks(callback):
        (result,) = execute_plan(Plan("plan", specs, 1), Store())
    expected = format_bounds(get_interval(result.metrics, "test_f1"))
    assert notes["run"].endswith(f"{result.metrics['test_f1']:.2f} (95% interval {expected})")


def test_search_reports_f1_intervals_of_best_trial_and_winner(store, command):
    space = {"model": "mfe-crf", "variant": "crf1", "fixed": {"iterations": 10}, "trials": 1}
    space["parameters"] = {"c1": {"type": "float", "low": 0.01, "high": 3}}
    space["validation"] = {"folds": 2}
    Path("space.yaml").write_text(yaml.safe_dump(space))
    arguments = ["search", "space.yaml", "--dataset", "small"]
    output = command(*arguments).stdout
    metrics = json.loads(command(*arguments, "--json").stdout)["metrics"]
    for role, name, key in (("trial", "dev_f1", "best_dev_f1"), ("winner", "test_f1", "test_f1")):
        (run,) = search_runs_by_role(store, role)
        low, high = get_interval(run.data.metrics, name)
        assert low < run.data.metrics[name] < high
        assert get_interval(metrics, key) == (low, high)
        assert format_bounds((low, high)) in output
