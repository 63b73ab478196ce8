import pytest
import yaml

from tests.studies.gate import Gate


@pytest.fixture
def write_space(tmp_path, fast_settings):
    """A function that writes a small MFE-CRF space, with overridden keys, and returns its path."""

    def write_space_file(**overrides):
        space = {
            "model": "mfe-crf",
            "variant": "crf2",
            "fixed": fast_settings["mfe-crf"] | {"iterations": 15},
            "parameters": {
                "k": {"type": "int", "low": 10, "high": 300, "step": 10},
                "c1": {"type": "float", "low": 0.01, "high": 1000, "log": True},
            },
            "validation": {"folds": 2},
            "pruner": {"name": "median", "options": {"n_startup_trials": 1}},
        }
        path = tmp_path / "mine.yaml"
        path.write_text(yaml.safe_dump(space | overrides, sort_keys=False))
        return str(path)

    return write_space_file


@pytest.fixture
def gate(tmp_path, monkeypatch):
    return Gate(tmp_path / "gate", monkeypatch)
