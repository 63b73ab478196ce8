"""Planning of the runs that experiments need and the tracking store lacks."""

from collections.abc import Sequence
from dataclasses import replace

from absa.data import catalog
from absa.data.semeval import SEMEVAL
from absa.experiments.cells import Cell, InstalledData
from absa.experiments.definition import Experiment, Row
from absa.models.registry import get_model_class
from absa.runner.batch import Plan
from absa.runner.spec import RunSpec, make_spec
from absa.runner.teachers import reject_mutable_teacher
from absa.tracking.queries import index_own_runs
from absa.tracking.store import Store
from absa.utils.errors import make_unknown_name_error, prefix_errors


def plan_missing_runs(
    store: Store | None,
    name: str,
    experiments: Sequence[Experiment],
    datasets: Sequence[str] = (),
    variants: Sequence[str] = (),
    force: bool = False,
) -> Plan:
    """List the runs of `experiments` that are missing from `store`.

    Args:
        store: The tracking store, or None if none exists yet.
        name: The name of the plan.
        experiments: The experiments to run.
        datasets: Replace the experiments' own datasets, if given.
        variants: Select the rows of these variants or models, if given.
        force: Also list the runs that the store has.

    Returns:
        The missing runs in seed order, so that every cell gets its first run early.

    Raises:
        AbsaError: A dataset or variant is unknown, or a row is invalid.
    """
    specs: dict[tuple[str, str], RunSpec] = {}
    installed_data = InstalledData()
    for cell in _select_cells(experiments, datasets, variants):
        with prefix_errors(f'{cell.experiment.name}, row "{cell.row.label}"'):
            dataset = installed_data.load_dataset(cell.dataset)
            base_spec = make_spec(cell.model_class, dataset, cell.row.variant, 0, cell.row.set)
            reject_mutable_teacher(base_spec)
        for seed in cell.seeds:
            spec = replace(base_spec, seed=seed)
            specs.setdefault((cell.dataset.lower(), spec.key), spec)
    if store:
        store.mark_killed_runs()
    finished_runs = index_own_runs(store) if store and not force else {}
    missing_specs = [spec for key, spec in specs.items() if key not in finished_runs]
    return Plan(name, sorted(missing_specs, key=lambda spec: spec.seed), len(specs), force)


def _select_cells(
    experiments: Sequence[Experiment], datasets: Sequence[str], variants: Sequence[str]
) -> list[Cell]:
    _check_variants(experiments, variants)
    selected_variants = {variant.lower() for variant in variants}
    # Each entry of `datasets` is a group of names: one dataset, or all those of `semeval`.
    groups = [[dataset.name for dataset in catalog.load_datasets(name)] for name in datasets]
    cells = []
    for experiment in experiments:
        names = _select_datasets(experiment, groups, is_only_experiment=len(experiments) == 1)
        for row in experiment.expanded_rows:
            if row.model and (not variants or selected_variants & set(_get_variant_and_model(row))):
                cells += [Cell(experiment, row, name) for name in names]
    return cells


def _select_datasets(
    experiment: Experiment, groups: Sequence[Sequence[str]], is_only_experiment: bool
) -> list[str]:
    """Return the datasets in `groups` on which to run `experiment`. Default: those it lists.

    A SemEval dataset that the experiment doesn't list is included only if both the experiment and
    the dataset were requested individually, and not through `all` or `semeval`.
    """
    return [
        name
        for group in groups or [experiment.datasets]
        for name in group
        if name in experiment.datasets
        or name not in SEMEVAL
        or (is_only_experiment and len(group) == 1)
    ]


def _check_variants(experiments: Sequence[Experiment], variants: Sequence[str]) -> None:
    if not variants:
        return
    rows = [row for experiment in experiments for row in experiment.expanded_rows if row.model]
    known_names = dict.fromkeys(name for row in rows for name in _get_variant_and_model(row))
    for variant in variants:
        if variant.lower() not in known_names:
            raise make_unknown_name_error("variant or model of these rows", variant, known_names)


def _get_variant_and_model(row: Row) -> tuple[str, str]:
    model_class = get_model_class(row.model or "")
    return model_class.resolve_variant(row.variant), model_class.name
