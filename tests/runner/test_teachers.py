import json
from dataclasses import replace

import pytest

import absa
from absa.data import catalog
from absa.models.encoder import VARIANTS
from absa.runner.dependencies import group_by_dependency, resolve_dependencies
from absa.runner.leakage import check_model
from absa.runner.run import run
from absa.runner.spec import make_specs
from absa.runner.teachers import check_named_teacher, open_teacher, resolve_teacher
from absa.runner.validation import Validation
from absa.tracking.store import RunTarget, Store
from absa.utils.errors import AbsaError


@pytest.fixture
def tiny_default_encoder(monkeypatch, fine_tuning):
    """Replace the default encoder variant by the tiny encoder, trained for one epoch."""
    monkeypatch.setitem(VARIANTS, "base", fine_tuning | {"training.epochs": 1})


def make_student_spec(dataset="small", **values):
    return make_specs("student", dataset, None, 0, values)[0]


def search_encoder_runs(store):
    return store.search_runs(["0"], "tags.`absa.model` = 'encoder'")


def open_as_teacher(model, directory, **origin):
    model.origin = origin
    model.save(directory)
    with open_teacher(make_student_spec(teacher=str(directory)), {}) as teacher:
        return teacher


@pytest.mark.usefixtures("tiny_default_encoder")
def test_stored_encoder_is_used_as_teacher_and_default_teacher_is_trained_once(
    store, fast_settings
):
    encoder_run = absa.train("encoder", "small", seed=1, register="mine")
    absa.train("encoder", "small", train_fraction=0.5, seed=2)
    assert resolve_teacher(make_student_spec(), Store()).config.teacher == encoder_run.run_id
    assert (
        resolve_teacher(make_student_spec(teacher="mine"), Store()).config.teacher
        == "models:/mine/1"
    )
    # That encoder has seen more labels than the first spec, and none of the second spec's.
    for spec in (make_student_spec(train_fraction=0.4), make_student_spec("sample")):
        assert resolve_teacher(spec, Store()).config.teacher is None

    values = fast_settings["student"] | {"teacher": None, "training.epochs": 1}
    result = run(make_specs("student", "small", "tiny", 0, values)[0], RunTarget())
    assert store.get_run(result.run_id).data.tags["absa.teacher"].endswith("seed 0")
    assert "teacher" not in result.notes
    assert resolve_teacher(make_student_spec(), Store()).config.teacher is None
    assert resolve_dependencies(make_student_spec(), RunTarget(), run)["teacher"].seed == 0
    assert len(search_encoder_runs(store)) == 3
    (quantized,) = make_specs("encoder-int8", "small", None, 1, {})
    with open_teacher(quantized, resolve_dependencies(quantized, RunTarget(), run)) as teacher:
        assert teacher.origin["seed"] == 1


@pytest.mark.usefixtures("store")
@pytest.mark.parametrize("name", ["mine", "models:/mine@best", "models:/mine/latest"])
def test_experiments_and_studies_reject_a_mutable_teacher(name, command, tmp_path):
    row = {"label": "a", "model": "student", "set": {"teacher": name}}
    table = {"title": "A", "datasets": ["small"], "rows": [row], "views": [{"kind": "scores"}]}
    (tmp_path / "table.yaml").write_text(json.dumps(table))
    space = {
        "model": "student",
        "parameters": {"teacher": {"type": "categorical", "choices": ["models:/mine/1", name]}},
    }
    (tmp_path / "space.yaml").write_text(json.dumps(space))
    for arguments in (["reproduce", "table.yaml"], ["search", "space.yaml", "--dataset", "small"]):
        assert f'"{name}" may mean another model later' in command(*arguments, status=1).stderr


def test_teacher_with_extra_labels_warns_and_teacher_with_test_labels_is_rejected(
    teacher, tmp_path
):
    small, model = catalog.load_dataset("small"), absa.load(teacher)
    catalog.add_dataset(replace(small, name="contains-test", train=(*small.train, *small.test)))
    assert (
        "further labels: sample."
        in open_as_teacher(model, tmp_path / "a", sources=["sample"]).warning
    )
    assert "could not be checked" in open_as_teacher(model, tmp_path / "b").warning
    with pytest.raises(AbsaError, match="40 of the 40 test sentences"):
        open_as_teacher(model, tmp_path / "c", sources=["contains-test"])
    with pytest.raises(AbsaError, match='other data named "small"'):
        open_as_teacher(
            model, tmp_path / "d", sources=["small"], dataset="small", data="old-fingerprint"
        )


def test_cross_validating_a_student_is_rejected():
    with pytest.raises(AbsaError, match="every fold"):
        run(replace(make_student_spec(), validation=Validation(folds=3)), RunTarget())


def test_teacher_is_checked_and_scheduled_once_before_submission_to_a_cluster(
    teacher, tmp_path, monkeypatch
):
    first, second, named = (
        make_student_spec(),
        replace(make_student_spec(), seed=1),
        make_student_spec(teacher=str(teacher)),
    )
    assert group_by_dependency([first, second, named]) == [[named], [first], [second]]

    small, model = catalog.load_dataset("small"), absa.load(teacher)
    model.origin = {"dataset": "small", "sources": ["small"], "data": "old-fingerprint"}
    model.save(tmp_path / "model")
    with pytest.raises(AbsaError, match="other data"):
        check_named_teacher(make_student_spec(teacher=str(tmp_path / "model")))
    monkeypatch.setenv("ABSA_HOME", str(tmp_path / "worker-home"))
    assert check_model(model.origin | {"data": small.fingerprint}, small, "The teacher") == {}
