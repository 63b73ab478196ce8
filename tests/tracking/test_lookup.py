"""Missing stores, deleted experiments, aliases, paged searches and the UI's address."""

import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import optuna
import optuna_dashboard
import pytest
from click.testing import CliRunner
from mlflow.cli import cli as mlflow_cli

import absa
from absa.reports.directory import update_report_links
from absa.studies.dashboard import update_trial_links
from absa.studies.storage import open_storage, resolve_storage_url
from absa.studies.trial import RUN_ID_ATTRIBUTE, RUN_LINK_ATTRIBUTE
from absa.tracking import registry
from absa.tracking import store as store_module
from absa.tracking.artifacts import is_immutable_reference
from absa.tracking.queries import search_finished_runs
from absa.tracking.store import RunTarget, Store
from tests.reports.test_commands import log_system, write_experiment

UNKNOWN_RUN_ID = "0" * 32


def log_run():
    with Store().start_run(RunTarget(), "run", {"absa.role": "group"}) as run_logger:
        return run_logger


@pytest.mark.parametrize(
    "command_line",
    [
        "ui",
        "tables",
        "predict mine -",
        f"predict {UNKNOWN_RUN_ID} -",
        "predict models:/mine/1 -",
        "evaluate mine@best --dataset small",
        f"compare {UNKNOWN_RUN_ID} {UNKNOWN_RUN_ID}",
        "runs export runs.jsonl",
    ],
)
def test_read_only_command_creates_no_store(command, use_directory, tmp_path, command_line):
    use_directory(tmp_path)
    result = command(*command_line.split(), status=1, input="The screen is good.")
    assert f"There is no tracking store at {tmp_path / 'mlflow.db'}" in result.stderr
    assert not list(tmp_path.iterdir())


def test_dry_run_creates_no_store(command, use_directory, tmp_path):
    use_directory(tmp_path)
    options = "--dataset", "small", "--variant", "crf1", "--dry-run"
    assert "1 of 1 runs" in command("reproduce", "mfe_crf_ablation", *options).stdout
    assert not list(tmp_path.iterdir())


def test_error_for_a_deleted_experiment_gives_a_working_restore_command(store, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "mine")
    run_logger = log_run()
    store.delete_experiment(run_logger.experiment_id)
    with pytest.raises(absa.AbsaError, match=r'"mine" is deleted\. Restore it'):
        absa.load(run_logger.run_id)
    with pytest.raises(absa.AbsaError, match=r'"mine" is deleted.*or choose another') as error:
        log_run()
    variable, program, *arguments = shlex.split(str(error.value).split("`")[1])
    assert (variable, program) == (f"MLFLOW_TRACKING_URI={store.tracking_uri}", "mlflow")
    assert CliRunner().invoke(mlflow_cli, arguments).exit_code == 0
    assert log_run().experiment_id == run_logger.experiment_id

    store.delete_run(run_logger.run_id)
    with pytest.raises(absa.AbsaError, match=f"mlflow runs restore --run-id {run_logger.run_id}"):
        absa.load(run_logger.run_id)
    monkeypatch.delenv("MLFLOW_EXPERIMENT_NAME")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "99")
    with pytest.raises(absa.AbsaError, match='no experiment with id "99"'):
        log_run()


@pytest.mark.usefixtures("store")
def test_search_reads_all_pages_of_experiments_and_runs(monkeypatch):
    expected = {log_run().run_id for _ in range(3)}
    # MLflow lists the newest experiments first.
    rows = [(f"experiment {index}", 2**50) for index in range(1001)]
    with closing(sqlite3.connect("mlflow.db")) as connection, connection:
        connection.executemany(
            "INSERT INTO experiments (name, creation_time, lifecycle_stage, workspace) "
            "VALUES (?, ?, 'active', 'default')",
            rows,
        )
    monkeypatch.setattr(store_module, "_RUNS_PER_PAGE", 2)
    assert {run.id for run in search_finished_runs(Store())} == expected


def test_alias_resolves_to_its_version(store, model_directory):
    model = absa.load(model_directory)
    for seed in (1, 2):
        model.origin = {"seed": seed}
        with Store().start_run(RunTarget(), "run", {}) as run_logger:
            registry.register_model(run_logger.log_model(model), "mine")
    store.set_registered_model_alias("mine", "best", 1)
    references = "mine@best", "models:/mine@best", "mine@latest", "mine"
    assert [absa.load(reference).origin["seed"] for reference in references] == [1, 1, 2, 2]
    assert not any(map(is_immutable_reference, references))
    with pytest.raises(absa.AbsaError, match=r'no alias "bets"\. Its aliases: best'):
        absa.load("mine@bets")


@pytest.mark.usefixtures("store")
def test_links_follow_the_port_of_the_ui(command):
    log_system(command)
    command("tables", write_experiment("mine"))
    study = optuna.create_study(storage=open_storage(resolve_storage_url()))
    trials = []
    for port in (6001, 6002, 5000):
        run_logger, trial = log_run(), study.ask()
        trial.set_user_attr(RUN_ID_ATTRIBUTE, run_logger.run_id)
        trial.set_user_attr(RUN_LINK_ATTRIBUTE, run_logger.link)
        optuna_dashboard.save_note(trial, run_logger.link)
        trials.append(trial)

        address = f"http://127.0.0.1:{port}"
        Store().save_ui_address(address)
        update_trial_links(resolve_storage_url(), Store())
        update_report_links(Path("tables"), address)
        output = command("tables", "mine.yaml", "--out", port).stdout
        pages = [
            Path(directory, name)
            for directory in ("tables", str(port))
            for name in ("report.html", "mine.md")
        ]
        notes = map(optuna_dashboard.get_note, trials)
        for text in (output, run_logger.link, *notes, *(page.read_text() for page in pages)):
            assert text.count(f"{address}/#/") == text.count("http://127.0.0.1") > 0
