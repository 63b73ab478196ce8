"""Finds or trains the runs that another run depends on, such as its teacher."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from absa.cache import get_checkpoints_directory
from absa.models.base import PAIRED_RUN, Dependency
from absa.models.registry import get_model_class
from absa.runner.spec import RunSpec, make_spec
from absa.tracking.queries import LazyRun, search_finished_runs
from absa.tracking.store import RunTarget, Store
from absa.tracking.tags import Tag
from absa.utils import progress
from absa.utils.errors import AbsaError
from absa.utils.locks import lock_name, lock_path

type RunFunction = Callable[[RunSpec, RunTarget], object]


def get_dependencies(spec: RunSpec) -> dict[str, Dependency]:
    """Return the dependencies of `spec`, by role.

    A trial has no paired run, because that run would be scored on test and has seen every fold.
    """
    dependencies = spec.config.get_dependencies(spec.seed)
    if spec.validation:
        dependencies.pop(PAIRED_RUN, None)
    return dependencies


def make_dependency_spec(spec: RunSpec, dependency: Dependency) -> RunSpec:
    """Return the spec of the run that `dependency` describes, on the dataset of `spec`."""
    if dependency.model is None:
        config = spec.config.with_values(dependency.values)
        return replace(spec, seed=dependency.seed).with_config(config)
    model_class = get_model_class(dependency.model)
    return make_spec(model_class, spec.dataset, None, dependency.seed, dependency.values)


def find_dependency(store: Store, spec: RunSpec, dependency: Dependency) -> LazyRun | None:
    """Return the newest run in `store` that satisfies `dependency` of `spec`, if any.

    Runs imported as external are ignored. Among identical datasets, a run under the dataset name of
    `spec` takes precedence, because tables show that run.
    """
    key, dataset_name = make_dependency_spec(spec, dependency).key, spec.dataset.name.lower()
    runs = search_finished_runs(store, {Tag.KEY: key})[::-1]
    runs.sort(key=lambda run: run.dataset.lower() != dataset_name)
    return next((run for run in runs if run.is_own and _has_output(run, dependency)), None)


def lock_run_key(store: Store, key: str) -> AbstractContextManager[object]:
    """Return the lock that prevents two local processes from training `key` for `store`."""
    return lock_name(f"run {store.uri} {key}")


def resolve_dependencies(spec: RunSpec, target: RunTarget, run: RunFunction) -> dict[str, LazyRun]:
    """Find the finished run for each dependency of `spec`, and train those that are missing.

    Args:
        spec: The dependent run.
        target: The store and experiment of that run, which a newly trained dependency shares.
        run: The function that trains a dependency.

    Returns:
        The finished runs, by role.

    Raises:
        AbsaError: A dependency fails, or finishes without the output that `spec` needs.
    """
    runs_by_role = {}
    for role, dependency in get_dependencies(spec).items():
        store, required_spec = Store(target.uri), make_dependency_spec(spec, dependency)
        with lock_run_key(store, required_spec.key):
            # An `absa train` of the same run holds the lock on its checkpoint directory.
            with lock_path(get_checkpoints_directory() / required_spec.key):
                stored_run = find_dependency(store, spec, dependency)
            if stored_run is None:
                # Report errors in the dependent run before the dependency is trained.
                spec.model_class.prepare(spec.config, spec.training)
                progress.report_note(
                    role,
                    f"Training the {role.replace('_', ' ')} first: {required_spec.model} on "
                    f"{spec.dataset.name}, seed {required_spec.seed}.",
                )
                run(required_spec, RunTarget(target.uri, target.experiment_id))
                stored_run = find_dependency(store, spec, dependency)
        if stored_run is None:
            output = dependency.artifact or "model"
            raise AbsaError(f"The {role} run with key {required_spec.key} has stored no {output}.")
        runs_by_role[role] = stored_run
    return runs_by_role


def group_by_dependency(specs: Sequence[RunSpec]) -> list[list[RunSpec]]:
    """Group `specs` so that machines without a shared lock train no dependency twice.

    Returns:
        Three groups, each of which must finish before the next starts: the specs without
        dependencies, the first spec to need each dependency that is not among those, and the rest.
    """
    required_keys = [_get_dependency_keys(spec) for spec in specs]
    independent = [spec for spec, keys in zip(specs, required_keys, strict=True) if not keys]
    scheduled_keys = {spec.key for spec in independent}
    first_dependents, other_dependents = [], []
    for spec, keys in zip(specs, required_keys, strict=True):
        if not keys <= scheduled_keys:
            first_dependents.append(spec)
            scheduled_keys |= keys
        elif keys:
            other_dependents.append(spec)
    return [independent, first_dependents, other_dependents]


def _get_dependency_keys(spec: RunSpec) -> set[str]:
    dependencies = get_dependencies(spec).values()
    return {make_dependency_spec(spec, dependency).key for dependency in dependencies}


def _has_output(run: LazyRun, dependency: Dependency) -> bool:
    if dependency.artifact:
        return run.get_document(dependency.artifact) is not None
    return bool(run.tags.get(Tag.MODEL_URI))
