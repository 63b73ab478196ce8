"""A SQLite store after `mv` and `cp -r`, and with its database outside the working directory."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import mlflow
import pytest

import absa
from absa.tracking import registry
from absa.tracking.queries import LazyRun
from absa.tracking.store import RunTarget, Store


def log_file(name="a.txt", run_id=None):
    with (
        Store().start_run(RunTarget(run_id=run_id), "run", {}) as run_logger,
        run_logger.open_artifact_directory() as path,
    ):
        (path / name).write_text(name)
    return run_logger.run_id


def read_file(run_id, name="a.txt"):
    store = Store()
    return LazyRun.from_mlflow(store, store.get_run(run_id)).read_artifact(name, Path.read_text)


def register_model(model_directory):
    with Store().start_run(RunTarget(), "run", {}) as run_logger:
        uri = run_logger.log_model(absa.load(model_directory))
    return [run_logger.run_id, uri, registry.register_model(uri, "mine"), "mine"]


def read_tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def log_file_as_in_0_3_0(database, artifact_root):
    """Release 0.3.0 left the location to MLflow, which used the working directory."""
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("UPDATE experiments SET artifact_location = ?", (f"{artifact_root}/0",))
    client = mlflow.MlflowClient()
    run_id = client.create_run("0").info.run_id
    client.log_text(run_id, "a.txt", "a.txt")
    return run_id


@pytest.mark.parametrize("name", ["moved", "50%20 #1 é"])
def test_moved_store_loads_its_models_and_writes_to_its_new_directory(
    original_directory, use_directory, model_directory, name
):
    references, run_id = register_model(model_directory), log_file()
    moved = original_directory.rename(original_directory.with_name(name))
    use_directory(moved)
    for reference in references:
        assert absa.load(reference).name == "mfe-crf"
    assert read_file(run_id) == "a.txt"
    assert (moved / "mlruns" / "0" / log_file() / "artifacts" / "a.txt").exists()
    assert list(original_directory.parent.iterdir()) == [moved]


def test_copied_store_is_independent_of_the_original(
    original_directory, use_directory, model_directory
):
    references, run_id = register_model(model_directory), log_file()
    original_tree = read_tree(original_directory)
    use_directory(shutil.copytree(original_directory, original_directory.with_name("copy")))
    # `mlflow run` creates its run before the store is relocated.
    launched_id = mlflow.MlflowClient().create_run("0").info.run_id
    for target_run_id in (launched_id, run_id, None):
        log_file("b.txt", target_run_id)
    assert read_tree(original_directory) == original_tree
    shutil.rmtree(original_directory)
    assert absa.load(references[-1]).name == "mfe-crf"
    assert [read_file(run_id), read_file(run_id, "b.txt")] == ["a.txt", "b.txt"]
    assert read_file(launched_id, "b.txt") == "b.txt"


@pytest.mark.parametrize("experiment_name", ["Default", "new"])
def test_artifacts_are_stored_beside_a_database_in_another_directory(
    original_directory, use_directory, monkeypatch, experiment_name
):
    working_directory = original_directory.with_name("work")
    use_directory(working_directory, original_directory / "mlflow.db")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", experiment_name)
    run_id = log_file()
    assert len(list(original_directory.glob(f"mlruns/*/{run_id}/artifacts/a.txt"))) == 1
    assert not list(working_directory.iterdir())


def test_artifacts_in_another_directory_stay_there_and_are_found_after_it_moves(
    original_directory, use_directory
):
    database = original_directory / "mlflow.db"
    working_directory = original_directory.with_name("work")
    use_directory(working_directory, database)
    run_id, resumed_id = (log_file_as_in_0_3_0(database, Path.cwd() / "mlruns") for _ in range(2))
    original_tree = read_tree(working_directory)
    log_file()
    log_file("b.txt", resumed_id)
    assert read_file(run_id) == read_file(resumed_id) == "a.txt"
    assert read_tree(working_directory) == original_tree

    # While the directory is absent, as on an unmounted disk, the store keeps its location.
    use_directory(original_directory)
    hidden = working_directory.rename(original_directory.with_name("hidden"))
    assert read_file(run_id) is None
    hidden.rename(working_directory)
    assert read_file(run_id) == "a.txt"

    use_directory(working_directory.rename(original_directory.with_name("moved")), database)
    assert read_file(run_id) == "a.txt"


def test_runs_written_by_0_3_0_before_and_after_a_move_are_found(original_directory, use_directory):
    first_id = log_file_as_in_0_3_0(original_directory / "mlflow.db", original_directory / "mlruns")
    moved = original_directory.rename(original_directory.with_name("moved"))
    use_directory(moved)
    second_id = log_file_as_in_0_3_0(moved / "mlflow.db", original_directory / "mlruns")
    assert read_file(first_id) == read_file(second_id) == "a.txt"


def test_custom_artifact_location_changes_only_if_it_moved_with_the_store(
    original_directory, use_directory, monkeypatch
):
    moved, disk = original_directory.with_name("moved"), original_directory.with_name("disk")
    for name, location in {"inside": original_directory / "files", "outside": disk}.items():
        Store().client.create_experiment(name, location.as_uri())
        monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", name)
        log_file()
    use_directory(original_directory.rename(moved))
    for name, location in {"inside": moved / "files", "outside": disk}.items():
        monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", name)
        assert (location / log_file() / "artifacts" / "a.txt").exists()
