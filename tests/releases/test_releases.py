"""The files that each release stored still open after they are moved. make.py archives them."""

from dataclasses import replace
from pathlib import Path

import mlflow
import pytest
import yaml

import absa
from absa.data import catalog
from absa.models.registry import get_model_class
from absa.runner.spec import make_specs
from absa.tracking.export import read_export
from absa.tracking.queries import CONFIG_FILE, search_finished_runs
from absa.tracking.store import Store
from tests.releases.archive import read_expected_values, unpack_archive
from tests.support import load_only_study, to_set_options

ARCHIVE_PATHS = {
    path.name.removesuffix(".tar.xz"): path for path in sorted(Path(__file__).parent.glob("*.xz"))
}
EXPECTED_VALUES = {version: read_expected_values(path) for version, path in ARCHIVE_PATHS.items()}


def parametrize_archives_with(key):
    """Run a test only on the archives whose expected values include `key`."""
    versions = [version for version, values in EXPECTED_VALUES.items() if key in values]
    return pytest.mark.parametrize("expected", versions, indirect=True)


@pytest.fixture(params=list(ARCHIVE_PATHS))
def expected(request, tmp_path, monkeypatch):
    """A release's expected values. Its files are unpacked, moved and made the current store."""
    unpack_archive(ARCHIVE_PATHS[request.param], tmp_path / "original")
    directory = (tmp_path / "original").rename(tmp_path / "moved")
    tracking_uri = f"sqlite:///{directory}/mlflow.db"
    monkeypatch.chdir(directory)
    monkeypatch.setenv("ABSA_HOME", str(directory / "home"))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking_uri)
    mlflow.set_tracking_uri(tracking_uri)
    yield EXPECTED_VALUES[request.param]
    mlflow.set_tracking_uri(None)
    assert not (tmp_path / "original").exists()


def test_current_release_has_archive():
    assert absa.__version__ in ARCHIVE_PATHS, "Run `python -m tests.releases.make`."


def test_stored_models_predict_same_spans(expected):
    for name, expected_run in expected["runs"].items():
        predictions = absa.load(name).extract(expected["texts"])
        offsets = [[[span.start, span.end] for span in spans] for spans in predictions]
        assert offsets == expected_run["terms"], name


def test_stored_runs_and_export_keep_scores_and_keys(expected, tmp_path):
    stored_runs = {run.id: run for run in search_finished_runs(Store())}
    exported_runs = {run.id: run for run in read_export(Path("runs.jsonl"))}
    assert exported_runs.keys() == stored_runs.keys()
    for name, expected_run in expected["runs"].items():
        run = stored_runs[expected_run["id"]]
        assert run.metrics["test_f1"] == expected_run["test_f1"]
        assert exported_runs[run.id].metrics["test_f1"] == expected_run["test_f1"]
        method_version = get_model_class(run.params["model"]).method_version
        if int(run.tags["absa.method_version"]) == method_version:
            # A config holds the original paths of the user's input files, such as word vectors.
            text = run.read_artifact(CONFIG_FILE, Path.read_text)
            config = yaml.safe_load(text.replace(str(tmp_path / "original"), str(Path.cwd())))
            identity = [config.pop(key) for key in ("model", "dataset", "variant", "seed")]
            (spec,) = make_specs(*identity, config)
            assert spec.key == run.tags["absa.key"], name


@pytest.mark.usefixtures("without_torch")
def test_stored_study_resumes(expected, command):
    storage_url = f"sqlite:///{Path('optuna.db').absolute()}"
    stored_results = [(trial.params, trial.value) for trial in load_only_study(storage_url).trials]
    command("search", "space.yaml", "--dataset", "mine", "--trials", 3)
    *old_trials, new_trial = load_only_study(storage_url).trials
    assert [(trial.params, trial.value) for trial in old_trials] == stored_results
    assert new_trial.value is not None


@parametrize_archives_with("datasets")
def test_stored_datasets_keep_fingerprints_and_training_splits(expected):
    for name, expected_dataset in expected["datasets"].items():
        dataset = catalog.load_dataset(name)
        train, dev = dataset.train_and_dev
        assert dataset.fingerprint == expected_dataset["fingerprint"]
        assert [sentence.id for sentence in train] == expected_dataset["train_ids"]
        assert [sentence.id for sentence in dev] == expected_dataset["dev_ids"]
    assert catalog.load_dataset("overlapping").excluded_train_count > 0


@parametrize_archives_with("provenance")
def test_stored_provenance_detects_leak_after_source_dataset_is_replaced(expected, command):
    references = expected["provenance"]
    source = catalog.load_dataset("mine")
    sample = catalog.load_dataset("sample")
    unrelated = replace(source, train=sample.train[100:170], test=sample.test[:20])
    # Afterwards, only the stored hashes identify the sentences that `mine` had.
    catalog.add_dataset(unrelated, replace=True)
    catalog.add_dataset(replace(unrelated, name="leaked", test=source.train[:20]))

    mask_settings = {"mask": references["mask"], "features.word_vectors": "glove.txt"}
    for arguments in (
        ["train", "mfe-crf", "--config", references["config"]],
        ["train", "svm", *to_set_options(mask_settings)],
        ["evaluate", references["model"]],
    ):
        message = command(*arguments, "--dataset", "leaked", status=1).stderr
        assert "20 of the 20 test sentences" in message, arguments
    (spec,) = make_specs("svm", "mine", None, 0, mask_settings)
    assert not spec.leak_notes
