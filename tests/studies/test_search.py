import json
import os
import signal
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import matplotlib
import optuna
import pytest
from optuna.trial import TrialState

from absa.data import catalog
from absa.runner.spec import make_specs
from absa.studies.plots import write_plots
from absa.studies.search import Search
from absa.studies.space import SearchSpace, load_space
from absa.studies.trial import TrialJob
from absa.utils import progress
from absa.utils.errors import AbsaError, StoreUnavailableError
from tests.support import (
    ABSA,
    find_free_port,
    is_listening,
    load_only_study,
    run_in_background,
    search_runs_by_role,
    set_store_available,
)

DEFAULT_PARAMS = {"k": 100, "c1": 0.1}
NO_PRUNER = {"name": "none"}


class ThreadExecutor(ThreadPoolExecutor):
    slots = 1

    def run_last(self, job, spec):
        return job(spec)


def run_trials_in_process():
    """Return a patch that saves the seconds that a worker process needs to start."""
    return patch("absa.studies.search.open_executor", lambda *_: ThreadExecutor(1))


@pytest.fixture
def in_process_trials():
    with run_trials_in_process():
        yield


def use_scripted_sampler(monkeypatch, values_by_parameter):
    """Make studies sample the listed values, in order."""
    iterators = {name: iter(values) for name, values in values_by_parameter.items()}

    class ScriptedSampler(optuna.samplers.RandomSampler):
        def sample_independent(self, study, trial, param_name, param_distribution):
            return next(iterators[param_name])

    monkeypatch.setattr(SearchSpace, "build_sampler", lambda self, seed: ScriptedSampler())


def list_plots(store, run_id):
    return {Path(artifact.path).stem for artifact in store.list_artifacts(run_id, "plots")}


@pytest.mark.usefixtures("without_torch")
def test_resumed_study_logs_its_trials_and_links_them_in_the_dashboard(
    store, write_space, command, browser
):
    arguments = ["search", write_space(), "--dataset", "small", "--json"]
    with run_trials_in_process():
        command(*arguments, "--trials", 2)
    # This L1 penalty sets all weights to zero, so the trial is always below the median.
    load_only_study().enqueue_trial({"k": 100, "c1": 1000})
    result = json.loads(command(*arguments, "--trials", 4, "--workers", 2).stdout)

    trials = load_only_study().trials
    assert len(trials) == len({str(trial.params) for trial in trials}) == 4
    assert (trials[0].state, trials[0].params) == (TrialState.COMPLETE, DEFAULT_PARAMS)
    assert trials[2].state == TrialState.PRUNED
    (parent,) = search_runs_by_role(store, "study")
    assert parent.data.metrics["default_dev_f1"] == trials[0].value
    assert parent.data.metrics["best_dev_f1"] == load_only_study().best_value
    assert len(search_runs_by_role(store, "trial")) == 4
    for trial in trials:
        run = store.get_run(trial.user_attrs["mlflow_run_id"])
        assert run.info.status == "FINISHED"
        assert run.data.tags["absa.trial"] == str(trial.number)
        assert run.data.tags["mlflow.parentRunId"] == parent.info.run_id
        assert not any(name.startswith("test") for name in run.data.metrics)
        assert not run.outputs.model_outputs
        expected_f1 = trial.value if trial.state == TrialState.COMPLETE else None
        assert run.data.metrics.get("dev_f1") == expected_f1
        assert run.info.run_name.endswith("(pruned)") == (trial.state == TrialState.PRUNED)
    assert list_plots(store, parent.info.run_id) >= {"history", "slice"}

    retrained = command("train", "mfe-crf", "--config", result["config"], "--json")
    assert json.loads(retrained.stdout)["metrics"]["test_f1"] == result["metrics"]["test_f1"]

    mlflow_port, dashboard_port = find_free_port(), find_free_port()
    ui_command = [*ABSA, "ui", "--port", mlflow_port, "--dashboard-port", dashboard_port]
    with run_in_background(ui_command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().startswith("MLflow: http://127.0.0.1")
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{dashboard_port}/dashboard/studies/1/trials?numbers=1")
        page.goto(page.get_by_text("Open this trial's run in MLflow").get_attribute("href"))
        page.get_by_text("trial 1: k=").first.wait_for()
        page.close()  # An open page keeps polling the servers.
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
        assert not is_listening(mlflow_port)
        assert not is_listening(dashboard_port)


@pytest.mark.usefixtures("in_process_trials")
def test_failed_trials_are_recorded_and_replaced(store, write_space, monkeypatch):
    use_scripted_sampler(monkeypatch, {"k": [9000, 9000, 20]})
    parameters = {"k": {"type": "categorical", "choices": [20, 9000]}}
    result = Search(write_space(parameters=parameters, pruner=NO_PRUNER), "small").run(trials=2)

    default_trial, *failed_trials, last_trial = load_only_study().trials
    assert default_trial.params == {}  # The default k is not a choice, so it is not sampled.
    assert (last_trial.state, last_trial.params) == (TrialState.COMPLETE, {"k": 20})
    assert (result.metrics["trials_complete"], result.metrics["trials_failed"]) == (2, 2)
    assert [trial.state for trial in failed_trials] == [TrialState.FAIL] * 2
    for trial in failed_trials:
        assert "k = 9000" in trial.user_attrs["cause"]
        assert store.get_run(trial.user_attrs["mlflow_run_id"]).info.status == "FAILED"


@pytest.mark.usefixtures("in_process_trials")
def test_study_stops_after_consecutive_failures_and_reports_the_cause(store, write_space):
    dataset = catalog.load_dataset("small")
    catalog.add_dataset(replace(dataset, name="few", train=dataset.train[:15]))
    with pytest.raises(AbsaError, match=r"5 consecutive trials failed.*20 folds"):
        Search(write_space(validation={"folds": 20}), "few").run(trials=50)
    assert [run.info.status for run in search_runs_by_role(store, "study")] == ["FAILED"]


@pytest.mark.usefixtures("without_torch")
def test_study_recovers_from_killed_worker_sigint_and_sigkill(store, write_space, command, gate):
    parameters = {"min_count": {"type": "int", "low": 1, "high": 5}}
    path = write_space(model="gated-word-list", variant=None, fixed={}, parameters=parameters)
    arguments = ["search", path, "--dataset", "small", "--trials", 2]

    with run_in_background([*ABSA, *arguments], stderr=subprocess.PIPE, text=True) as process:
        os.kill(gate.wait_for_worker(), signal.SIGKILL)
        gate.wait_for_worker()
        attempts = search_runs_by_role(store, "trial")
        assert [run.data.tags["absa.trial"] for run in attempts] == ["0", "0"]
        os.killpg(process.pid, signal.SIGINT)
        _, stderr = process.communicate()
    assert process.returncode == 130
    assert "Traceback" not in stderr
    assert "A new study created" not in stderr  # Optuna logs this at the INFO level.
    assert not store.search_runs(["0"], "attributes.status = 'RUNNING'")

    with run_in_background([*ABSA, *arguments]):  # Leaving the block sends SIGKILL.
        gate.wait_for_worker()
    gate.open()
    with run_trials_in_process():
        command(*arguments)
    trials = load_only_study().get_trials(states=[TrialState.COMPLETE, TrialState.PRUNED])
    assert (len(trials), trials[0].params) == (2, {"min_count": 2})
    statuses = Counter(run.info.status for run in search_runs_by_role(store, "trial"))
    assert statuses == {"FINISHED": 2, "KILLED": 3}


def test_running_study_rejects_a_second_command(store, write_space, command):
    path = write_space()

    class SecondCommandCallback(progress.Callback):
        def on_note(self, topic, message):
            if topic == "study":
                result = command("search", path, "--dataset", "small", status=1)
                assert "Another command is running" in result.stderr
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.use_callbacks(SecondCommandCallback()):
        Search(path, "small").run(trials=1)
    assert len(search_runs_by_role(store, "study")) == 1


@pytest.mark.usefixtures("store")
def test_search_restores_optuna_verbosity(write_space, caplog):
    verbosities = []

    class InterruptingCallback(progress.Callback):
        def on_note(self, topic, message):
            if topic == "study":
                verbosities.append(optuna.logging.get_verbosity())
                raise KeyboardInterrupt

    caplog.set_level(optuna.logging.INFO, logger="optuna")
    with pytest.raises(KeyboardInterrupt), progress.use_callbacks(InterruptingCallback()):
        Search(write_space(), "small").run()
    assert verbosities == [optuna.logging.WARNING]
    assert optuna.logging.get_verbosity() == optuna.logging.INFO


def test_plots_restore_matplotlib_backend_and_style(tmp_path, request):
    original_backend = matplotlib.get_backend()
    request.addfinalizer(lambda: matplotlib.use(original_backend))
    matplotlib.use("svg")
    expected_params = dict(matplotlib.rcParams)
    study = optuna.create_study()
    study.add_trial(optuna.create_trial(value=1.0))
    write_plots(study, ["dev_f1"], tmp_path / "plots")
    assert [path.name for path in (tmp_path / "plots").iterdir()] == ["history.png"]
    assert matplotlib.get_backend() == "svg"
    assert dict(matplotlib.rcParams) == expected_params


@pytest.mark.usefixtures("in_process_trials")
def test_two_objective_study_plots_pareto_front_and_trains_only_the_winners_network(
    store, fast_settings, write_space, monkeypatch
):
    # The extreme charges select different masks, and an importance plot needs different scores.
    use_scripted_sampler(
        monkeypatch,
        {
            "fitness.charge_per_column": [0.003, 1.0],
            "selector": ["abc", "fs-abc"],
            "colony.guidance": [1.0],
            "colony.threshold_drop": [0.0],
        },
    )
    _, bundled_space = load_space("beeae_features")
    overrides = bundled_space.model_dump(mode="json", exclude_unset=True) | {
        "variant": None,
        "fixed": fast_settings["beeae"] | {"training.epochs": 1},
        "pruner": NO_PRUNER,
        "validation": {"stand_in": True},
    }
    result = Search(write_space(**overrides), "small").run(trials=3)

    assert list_plots(store, result.run_id) == {"history", "importance", "pareto", "slice"}
    scores = [trial.values[0] for trial in load_only_study().trials]
    assert result.metrics["best_dev_f1"] == max(scores)
    assert not any("epoch_loss" in run.data.metrics for run in search_runs_by_role(store, "trial"))
    assert "refit/epoch_loss" in store.get_run(result.winner.run_id).data.metrics


def test_ladder_skips_steps_whose_corpus_is_too_small(fast_settings):
    _, space = load_space("mfe_crf_embeddings")
    (spec,) = make_specs("mfe-crf", "small", "crf2", 0, fast_settings["mfe-crf"] | {"k": 300})
    with_ladder = space.validation.model_copy(update={"folds": 2})
    without_ladder = with_ladder.model_copy(update={"ladder": None})
    arguments = spec.model_class, spec.config, spec.training
    assert with_ladder.score(*arguments) == without_ladder.score(*arguments)


@pytest.mark.usefixtures("store")
def test_cluster_rejects_local_databases(write_space):
    with pytest.raises(AbsaError, match="cannot access local databases"):
        Search(write_space(), "small").run(cluster="tcp://127.0.0.1:1")


@pytest.mark.usefixtures("store", "in_process_trials")
def test_default_trial_is_retried_after_interrupt_and_store_failure(write_space):
    run_attempt = TrialJob._run_attempt

    def run_attempt_without_store(job, spec):
        set_store_available(False)
        return run_attempt(job, spec)

    search = Search(write_space(validation={}), "small")
    with (
        patch.object(SearchSpace, "suggest", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        search.run(trials=1)
    with (
        patch.object(TrialJob, "_run_attempt", run_attempt_without_store),
        pytest.raises(StoreUnavailableError),
    ):
        search.run(trials=1)
    set_store_available(True)
    assert "default_dev_f1" in search.run(trials=1).metrics
    assert load_only_study().best_params == DEFAULT_PARAMS
