import shutil

import mlflow
import pytest

from tests.support import train_and_save


@pytest.fixture
def use_directory(monkeypatch):
    """Change to a directory, and make its mlflow.db, or `database`, the default store."""

    def change_directory(directory, database=None):
        directory.mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(directory)
        uri = f"sqlite:///{database or directory / 'mlflow.db'}".replace("%", "%25")
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        mlflow.set_tracking_uri(uri)

    yield change_directory
    mlflow.set_tracking_uri(None)


@pytest.fixture
def original_directory(tmp_path, empty_store, use_directory):
    """The working directory, which has an empty store."""
    directory = tmp_path / "original"
    use_directory(directory)
    shutil.copy(empty_store, directory)
    return directory


@pytest.fixture(scope="session")
def model_directory(tmp_path_factory):
    values = {"iterations": 5, "clusters": ""}
    return train_and_save("mfe-crf", values, tmp_path_factory.mktemp("crf"), "crf1")
