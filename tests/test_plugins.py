import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import pytest

from absa.features import columns
from absa.models import registry
from absa.models.registry import get_model_class
from absa.runner.spec import make_specs
from absa.selection.selectors import SELECTOR_FINGERPRINTS, SELECTORS
from tests.support import ABSA, ROOT, to_set_options

EXAMPLE_PATH = ROOT / "docs" / "examples" / "my_plugin.py"


@pytest.fixture(autouse=True)
def enable_example_plugin(monkeypatch):
    monkeypatch.setenv("ABSA_PLUGINS", str(EXAMPLE_PATH))


def test_docs_contain_example_plugin_verbatim():
    assert EXAMPLE_PATH.read_text() in (ROOT / "docs" / "extending.md").read_text()


@pytest.mark.usefixtures("without_torch")
def test_plugin_model_trains_on_workers_predicts_and_appears_in_table(store, command):
    Path("mine.yaml").write_text(
        "{title: Mine, datasets: [small], seeds: 1, rows: [{label: Words, model: word-list}]}"
    )
    command("reproduce", "mine.yaml", "--workers", 2)
    command("tables", "mine.yaml")
    (run,) = store.search_runs(["0"], "params.model = 'word-list'")
    assert f"{run.data.metrics['test_f1']:.2f} (1)" in Path("tables/mine.md").read_text()
    record = json.loads(command("predict", run.info.run_id, "--text", "A Trackpad.").stdout)
    assert [span["term"] for span in record["aspects"]] == ["Trackpad"]


def test_plugin_selector_evaluates_builtin_and_plugin_columns(store, command, fast_settings):
    values = fast_settings["crf"] | {"selector": "single", "features.extra_columns": "after_the"}
    result = command("train", "crf", "--dataset", "small", "--json", *to_set_options(values))
    metrics = store.get_run(json.loads(result.stdout)["run_id"]).data.metrics
    assert (metrics["colony_evaluations"], metrics["columns"]) == (103, 1)


def test_error_names_missing_plugin_file():
    environment = os.environ | {"ABSA_PLUGINS": "absent.py"}
    process = subprocess.run(
        [*ABSA, "train", "crf"], env=environment, capture_output=True, text=True
    )
    assert "ABSA_PLUGINS names absent.py" in process.stderr


def reload_plugin(path, source):
    """Write and load the plugin, as a new process would."""
    path.write_text(source)
    for name, module in list(sys.modules.items()):
        if name.startswith("absa_plugin_") and module.__file__ == str(path):
            del sys.modules[name]
    get_model_class("crf")


@pytest.fixture
def plugin_path(tmp_path, monkeypatch):
    """A plugin file whose registrations are undone after the test."""
    monkeypatch.setenv("ABSA_PLUGINS", str(tmp_path / "plugin.py"))
    with ExitStack() as stack:
        for registered in (
            SELECTORS,
            SELECTOR_FINGERPRINTS,
            columns._PLUGIN_COLUMNS,
            registry._plugin_models,
        ):
            stack.enter_context(patch.dict(registered))
        yield tmp_path / "plugin.py"


def test_edited_selector_does_not_reuse_cached_mask(plugin_path, fast_settings):
    for index in (0, 1):
        expected = [list(columns.COLUMNS)[index]]
        source = EXAMPLE_PATH.read_text().replace("dtype=bool)", f"dtype=bool)[[{index}]]")
        reload_plugin(plugin_path, source)
        values = fast_settings["crf"] | {"selector": "single", "iterations": 1}
        (spec,) = make_specs("crf", "small", None, 0, values)
        assert spec.model_class.fit(spec.config, spec.training).features.names == expected


def test_editing_plugin_changes_keys_of_only_runs_that_use_it(plugin_path, monkeypatch):
    def compute_run_keys():
        configs = [{}, {"selector": "single"}, {"features.extra_columns": "after_the"}]
        specs = [make_specs("crf", "small", None, 0, values)[0] for values in configs]
        return [spec.key for spec in [*specs, *make_specs("word-list", "small", None, 0, {})]]

    monkeypatch.syspath_prepend(plugin_path.parent)
    constants_path = plugin_path.with_name("plugin_constants.py")
    constants_path.write_text("LIMIT = 1")
    source = f"from plugin_constants import LIMIT\n{EXAMPLE_PATH.read_text()}"
    reload_plugin(plugin_path, source)
    original_keys = compute_run_keys()
    reload_plugin(plugin_path, source)
    assert compute_run_keys() == original_keys
    reload_plugin(plugin_path, f"{source}# Edited.\n")
    edited_plugin_keys = compute_run_keys()
    constants_path.write_text("LIMIT = 2")
    reload_plugin(plugin_path, source)
    distinct_counts = [
        len(set(keys))
        for keys in zip(original_keys, edited_plugin_keys, compute_run_keys(), strict=True)
    ]
    assert distinct_counts == [1, 3, 3, 3]
