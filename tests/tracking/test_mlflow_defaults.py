"""MLflow is quiet during absa-lab's calls, and keeps the caller's settings outside them."""

import logging
import os

import pytest

import absa
from absa.tracking.mlflow_defaults import override_mlflow_defaults
from absa.tracking.store import RunTarget, Store

PROGRESS_BAR = "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR"
SUPPRESS_URL = "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"


@pytest.fixture
def mlflow_logger(caplog):
    """MLflow's logger, at MLflow's default level."""
    caplog.set_level(logging.INFO, "mlflow")
    return logging.getLogger("mlflow")


def test_creating_a_store_and_loading_a_model_print_nothing_and_change_no_setting(
    tmp_path, use_directory, model_directory, mlflow_logger, capsys
):
    use_directory(tmp_path)
    environment = dict(os.environ)
    with Store().start_run(RunTarget(), "run", {}) as run_logger:
        run_logger.log_model(absa.load(model_directory))
    absa.load(run_logger.run_id)
    assert capsys.readouterr() == ("", "")
    assert mlflow_logger.level == logging.INFO
    assert not {PROGRESS_BAR, SUPPRESS_URL} & (os.environ.keys() - environment.keys())


def test_overlapping_blocks_restore_the_defaults_when_the_last_one_ends(mlflow_logger, monkeypatch):
    monkeypatch.setenv(PROGRESS_BAR, "true")
    first, second = override_mlflow_defaults(), override_mlflow_defaults()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert mlflow_logger.level == logging.WARNING
        assert (os.environ[SUPPRESS_URL], os.environ[PROGRESS_BAR]) == ("true", "true")
    assert mlflow_logger.level == logging.INFO
    assert (os.environ.get(SUPPRESS_URL), os.environ[PROGRESS_BAR]) == (None, "true")
