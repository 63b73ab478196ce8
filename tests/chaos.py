"""Fault injection: processes killed at random times, and a tracking server outage.

These tests take minutes, so they are not part of the suite. Run them with `make chaos`, and set
CHAOS_SEED to draw other kill times.
"""

import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml
from mlflow import MlflowClient
from optuna.trial import TrialState

from absa.tracking.server import serve_ui
from absa.utils.hashing import hash_file
from tests.support import (
    ABSA,
    find_free_port,
    load_only_study,
    run_in_background,
    search_runs_by_role,
    to_set_options,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("two_cores")

SEED = int(os.environ.get("CHAOS_SEED", 0))
KILL_COUNT = 5
OUTAGE_SECONDS = 20


class Directories(NamedTuple):
    """The working directories of a command's uninterrupted run and of its killed runs."""

    uninterrupted: Path
    killed: Path


def run_in_directory(command, directory, timeout=None):
    """Run `command` with a separate ABSA_HOME, and kill it after `timeout` seconds."""
    directory.mkdir(exist_ok=True)
    environment = {"ABSA_HOME": directory / "home"}
    with (
        run_in_background(command, environment, cwd=directory, stdout=subprocess.DEVNULL) as job,
        suppress(subprocess.TimeoutExpired),
    ):
        assert job.wait(timeout) == 0


def run_with_and_without_kills(command, parent_directory):
    """Run `command` to completion in two directories. In the second, kill it repeatedly first."""
    directories = Directories(parent_directory / "uninterrupted", parent_directory / "killed")
    start_time = time.monotonic()
    run_in_directory(command, directories.uninterrupted)
    duration = time.monotonic() - start_time
    rng = random.Random(SEED)
    # The timeouts stay well below `duration`, because later attempts resume earlier work.
    for fraction in sorted(rng.uniform(0.15, 0.7) for _ in range(KILL_COUNT)):
        run_in_directory(command, directories.killed, fraction * duration)
    run_in_directory(command, directories.killed)
    return directories


def load_finished_runs(directory, role):
    """Return the finished runs of `role`, and assert that all others are marked as killed."""
    runs = search_runs_by_role(MlflowClient(f"sqlite:///{directory}/mlflow.db"), role)
    assert {run.info.status for run in runs} <= {"FINISHED", "KILLED"}
    return [run for run in runs if run.info.status == "FINISHED"]


def count_results(directory):
    """Count the finished runs by their key and test F1."""
    runs = load_finished_runs(directory, "run")
    assert runs
    return Counter((run.data.tags["absa.key"], run.data.metrics["test_f1"]) for run in runs)


def hash_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory): hash_file(path) for path in paths}


def test_killed_training_gives_same_score(fast_settings, tmp_path):
    settings = fast_settings["beeae"] | {"training.epochs": 15, "training.patience": 15}
    command = [*ABSA, "train", "beeae", *to_set_options(settings)]
    directories = run_with_and_without_kills(command, tmp_path)
    # An attempt that finishes before its kill adds a run, so the counts may differ.
    expected_results = count_results(directories.uninterrupted).keys()
    assert count_results(directories.killed).keys() == expected_results


def test_killed_reproduce_finishes_each_run_once(fast_settings, tmp_path):
    row = {"label": "Mine", "model": "mfe-crf", "set": fast_settings["mfe-crf"]}
    experiment = {"title": "Mine", "datasets": ["sample"], "seeds": 6, "rows": [row]}
    experiment_path = tmp_path / "mine.yaml"
    experiment_path.write_text(yaml.safe_dump(experiment))
    command = [*ABSA, "reproduce", experiment_path, "--workers", 2]
    directories = run_with_and_without_kills(command, tmp_path)
    assert count_results(directories.killed) == count_results(directories.uninterrupted)


def test_killed_study_has_same_trials_in_optuna_and_mlflow(fast_settings, tmp_path):
    space = {"model": "mfe-crf", "variant": "crf2", "fixed": fast_settings["mfe-crf"], "trials": 10}
    space["parameters"] = {"c1": {"type": "float", "low": 0.01, "high": 3}}
    space_path = tmp_path / "mine.yaml"
    space_path.write_text(yaml.safe_dump(space))
    command = [*ABSA, "search", space_path, "--workers", 2]
    directory = run_with_and_without_kills(command, tmp_path).killed
    study = load_only_study(f"sqlite:///{directory}/optuna.db")
    trials = study.get_trials(states=[TrialState.COMPLETE])
    runs = [run.data for run in load_finished_runs(directory, "trial")]
    logged_results = sorted((float(run.params["c1"]), run.metrics["dev_f1"]) for run in runs)
    assert logged_results == sorted((trial.params["c1"], trial.value) for trial in trials)
    assert len(logged_results) == 10
    assert len(load_finished_runs(directory, "winner")) == 1


def test_killed_download_leaves_same_files(tmp_path, monkeypatch):
    monkeypatch.setenv("ABSA_PIPELINES", "pipelines")  # Relative to each working directory.
    script = "from absa.text.pipelines import SHARED_VECTORS; SHARED_VECTORS.fetch_directory()"
    directories = run_with_and_without_kills([sys.executable, "-c", script], tmp_path)
    expected_hashes = hash_files(directories.uninterrupted / "pipelines")
    if not expected_hashes:
        pytest.skip("The pipeline is installed as a package, so nothing was downloaded.")
    assert hash_files(directories.killed / "pipelines") == expected_hashes


def test_training_survives_tracking_server_outage(store, fast_settings):
    port, epoch_count = find_free_port(), 40
    settings = fast_settings["rnn"]
    settings = settings | {"training.epochs": epoch_count, "training.patience": epoch_count}
    command = [*ABSA, "train", "rnn", "--json", *to_set_options(settings)]
    with run_in_background(command, stdout=subprocess.PIPE) as uninterrupted_job:
        expected_metrics = json.load(uninterrupted_job.stdout)["metrics"]

    environment = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{port}"}
    with ExitStack() as stack:
        with serve_ui(store.tracking_uri, port):
            job = stack.enter_context(
                run_in_background(command, environment, stdout=subprocess.PIPE)
            )
            wait_until(lambda: store.search_runs(["0"], "status = 'RUNNING' and params.seed = '0'"))
        time.sleep(OUTAGE_SECONDS)
        assert job.poll() is None
        with serve_ui(store.tracking_uri, port):
            result = json.load(job.stdout)
    assert result["metrics"] == expected_metrics
    steps = [point.step for point in store.get_metric_history(result["run_id"], "epoch_loss")]
    assert sorted(steps) == list(range(1, epoch_count + 1))
