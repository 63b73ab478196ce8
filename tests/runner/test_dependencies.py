from dataclasses import replace

import pytest

import absa
from absa.runner.dependencies import find_dependency, get_dependencies, group_by_dependency
from absa.runner.spec import make_specs
from absa.runner.validation import Validation
from absa.tracking.export import to_portable_runs
from absa.tracking.importing import import_runs
from absa.tracking.queries import search_finished_runs
from absa.tracking.store import Store
from absa.utils.errors import AbsaError


def make_control_spec(seed=0, **values):
    return make_specs("crf", "small", "fs-abc", seed, {"shuffle_mask": True} | values)[0]


def get_mask(run):
    return run.get_document("mask.json")["kept"]


def test_shuffled_mask_has_the_size_of_the_paired_runs_stored_mask(store, fast_settings):
    values = fast_settings["crf"] | {"iterations": 2, "refit": True}
    absa.train("crf", "small", variant="fs-abc", shuffle_mask=True, **values)
    paired_run, control = search_finished_runs(Store())
    assert (paired_run.params["shuffle_mask"], control.tags["absa.paired_run"]) == (
        "False",
        paired_run.id,
    )
    assert len(get_mask(control)) == len(get_mask(paired_run))
    assert get_mask(control) != get_mask(paired_run)

    # Simulate a machine on which the search with the same key selected a different mask.
    (exported,) = to_portable_runs([paired_run])
    exported.id = "a" * 32
    exported.documents["mask.json"] = {"format_version": 1, "kept": get_mask(paired_run)[:7]}
    store.delete_run(paired_run.id)
    spec = make_control_spec(**values)
    import_runs(Store(), [exported], as_own=False)
    assert find_dependency(Store(), spec, get_dependencies(spec)["paired_run"]) is None
    import_runs(Store(), [exported], as_own=True)
    absa.train("crf", "small", variant="fs-abc", shuffle_mask=True, **values)
    _, _, control = search_finished_runs(Store())
    assert control.tags["absa.paired_run"] == exported.id
    assert len(get_mask(control)) == control.metrics["columns"] == 7
    assert "colony_best_fitness" not in control.metrics


def test_control_is_scheduled_after_its_paired_run():
    paired, control = make_control_spec(shuffle_mask=False), make_control_spec()
    other_seed = make_control_spec(seed=1)
    assert group_by_dependency([control, other_seed, paired]) == [[paired], [other_seed], [control]]


def test_trial_has_no_paired_run():
    assert get_dependencies(replace(make_control_spec(), validation=Validation())) == {}


@pytest.mark.parametrize("values", [{"mask": ["lower"]}, {"selector": "all"}])
def test_shuffle_mask_without_a_selector_is_rejected(values):
    with pytest.raises(AbsaError, match="fixes the columns"):
        get_dependencies(make_control_spec(**values))
