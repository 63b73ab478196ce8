import optuna
import pytest

from absa.models.registry import get_model_class
from absa.runner.spec import make_specs
from absa.studies.search import Search
from absa.studies.space import load_space
from absa.utils.errors import AbsaError
from absa.utils.settings import list_bundled_definitions

INT_RANGE = {"type": "int", "low": 1, "high": 3}


@pytest.mark.parametrize("name", list_bundled_definitions("search_spaces"))
def test_bundled_space_is_valid_and_contains_the_defaults(name):
    space = Search(name, "sample").space
    (spec,) = make_specs(space.model, "sample", space.variant, 0, space.shared_values)
    assert set(space.get_default_values(spec.config)) == set(space.parameters)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"parameters": {"widnow": INT_RANGE}}, 'Did you mean "window"'),
        ({"parameters": {"k": INT_RANGE}}, "k = 1.0: Input should be greater"),
        ({"parameters": {"window": INT_RANGE | {"low": 5}}}, "parameters.window: `low <= high`"),
        ({"parameters": {"window": INT_RANGE | {"type": "float"}}}, "its type is `int`"),
        ({"parameters": {"window": INT_RANGE | {"hihg": 2}}}, 'Did you mean "high"'),
        ({"parameters": {"iterations": INT_RANGE}}, "both fixed and searched"),
        (
            {"parameters": {"window": INT_RANGE | {"when": {"c1": [1]}}, "c1": INT_RANGE}},
            "list it after c1",
        ),
        ({"objectives": {"test_f1": "maximize"}}, 'Unknown objective "test_f1"'),
        ({"objectives": {"dev_f1": "maximize", "dev_recall": "maximize"}}, "A pruner needs"),
        ({"sampler": {"name": "tpe", "options": {"speed": 1}}}, "sampler.options"),
        ({"prunner": {"name": "median"}}, 'Did you mean "pruner"'),
        ({"model": "mfe"}, 'Unknown model "mfe"'),
    ],
)
def test_invalid_space_is_rejected_before_the_study_starts(write_space, overrides, message):
    with pytest.raises(AbsaError, match=message):
        Search(write_space(**overrides), "small")


@pytest.mark.parametrize(("selector", "is_sampled"), [("fs-abc", True), ("abc", False)])
def test_conditional_parameter_is_sampled_only_if_its_condition_holds(selector, is_sampled):
    _, space = load_space("beeae_features")
    study = optuna.create_study()
    study.enqueue_trial({"selector": selector})
    config = get_model_class("beeae").configure()
    values = space.suggest(study.ask(), config, is_default_trial=False)
    assert values["selector"] == selector
    assert ("colony.guidance" in values) == is_sampled


def test_study_name_depends_on_space_dataset_seed_and_values(write_space):
    names = [
        Search(write_space(), "small").name,
        Search(write_space(), "sample").name,
        Search(write_space(), "small", seed=1).name,
        Search(write_space(), "small", values={"c2": 1}).name,
        Search(write_space(validation={"folds": 4}), "small").name,
        Search(write_space(parameters={"window": INT_RANGE}), "small").name,
    ]
    assert len(set(names)) == len(names)
    assert Search(write_space(trials=99, description="More."), "small").name == names[0]
