"""Store outages, interrupted store creation, and concurrent commands."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import mlflow
import pytest
from sqlalchemy import Engine, event
from sqlalchemy.orm import Session

from absa.data.catalog import load_dataset
from absa.runner.batch import Plan, execute_plan
from absa.runner.run import run
from absa.runner.spec import make_specs
from absa.tracking.store import RunTarget, Store
from absa.utils import progress
from absa.utils.errors import AbsaError, StoreUnavailableError
from tests.support import search_runs_by_role, set_store_available


class StoreOutage(progress.Callback):
    """Makes metric writes fail from `start_epoch` until `end_epoch`."""

    def __init__(self, start_epoch, end_epoch=None):
        self.start_epoch, self.end_epoch = start_epoch, end_epoch

    def on_metrics(self, values, step):
        if "epoch_loss" in values and step in (self.start_epoch, self.end_epoch):
            set_store_available(step == self.end_epoch)


@pytest.fixture
def spec(fast_settings, monkeypatch):
    monkeypatch.setattr("absa.tracking.run_logger._FLUSH_INTERVAL_SECONDS", 0)
    values = fast_settings["rnn"] | {"domain_vectors": False, "training.epochs": 4}
    return make_specs("rnn", "small", None, 0, values)[0]


def test_training_survives_a_brief_outage_and_resumes_after_a_lasting_one(store, spec):
    uninterrupted = run(spec, RunTarget(), callbacks=[StoreOutage(1, 3)])
    steps = [point.step for point in store.get_metric_history(uninterrupted.run_id, "epoch_loss")]
    assert sorted(steps) == [1, 2, 3, 4]

    with pytest.raises(StoreUnavailableError, match="run the command again"):
        run(spec, RunTarget(), callbacks=[StoreOutage(1)])
    set_store_available(True)
    resumed = run(spec, RunTarget())
    assert "epoch 4" in resumed.notes["resumed"]
    assert resumed.metrics["test_f1"] == uninterrupted.metrics["test_f1"]


def test_plan_skips_a_run_that_another_command_has_finished(store, spec):
    plan = Plan("mine", [spec], 1)
    first, second = (execute_plan(plan, Store())[0] for _ in range(2))
    assert (first.run_id, first.model_uri) == (second.run_id, second.model_uri)
    execute_plan(replace(plan, force=True), Store())
    assert len(search_runs_by_role(store, "run")) == 2


@pytest.mark.parametrize("table", ["experiments", "experiment_tags", "datasets"])
def test_run_starts_after_a_concurrent_insert_of_the_same_row(store, monkeypatch, table):
    def log_run():
        with Store().start_run(RunTarget(), "run", {}) as run_logger:
            run_logger.log_dataset(load_dataset("small"))
        return store.get_run(run_logger.run_id)

    def insert_concurrently(session, *_):
        if not runs and any(row.__tablename__ == table for row in session.new):
            runs.append(None)  # Prevents recursion from the nested run's flush.
            runs[0] = log_run()

    runs = []
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "new")
    event.listen(Session, "before_flush", insert_concurrently)
    try:
        runs.append(log_run())
    finally:
        event.remove(Session, "before_flush", insert_concurrently)
    assert [logged.inputs.dataset_inputs[0].dataset.name for logged in runs] == ["small", "small"]
    assert len(store.search_runs([store.get_experiment_by_name("new").experiment_id])) == 2


def interrupt_table_creation(open_store):
    def raise_interrupt(connection, cursor, statement, *_):
        if "CREATE TABLE latest_metrics" in statement:
            raise KeyboardInterrupt

    event.listen(Engine, "after_cursor_execute", raise_interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            open_store()
    finally:
        event.remove(Engine, "after_cursor_execute", raise_interrupt)


@pytest.mark.usefixtures("store")
def test_store_with_partial_schema_is_reported_as_safe_to_delete(tmp_path):
    uri = f"sqlite:///{tmp_path}/incomplete.db"
    interrupt_table_creation(lambda: mlflow.MlflowClient(uri))
    with pytest.raises(AbsaError, match="you can delete it"):
        Store(uri)


@pytest.mark.usefixtures("store")
def test_store_is_recreated_after_interrupted_creation(tmp_path):
    path = tmp_path / "a new directory" / "mlflow.db"
    interrupt_table_creation(lambda: Store(f"sqlite:///{path}"))
    assert not path.exists()
    Store(f"sqlite:///{path}")
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT name FROM experiments").fetchall() == [("Default",)]
    assert "partial" not in mlflow.MlflowClient().get_experiment("0").artifact_location
