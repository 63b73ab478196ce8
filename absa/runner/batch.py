"""Executes a batch of runs. A failed run does not stop the others."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, override

from absa.metrics.intervals import format_score
from absa.runner.dependencies import group_by_dependency, lock_run_key
from absa.runner.executors import open_executor
from absa.runner.executors.base import Executor, Job
from absa.runner.run import RunResult, make_stored_result, run_once
from absa.runner.run_metadata import make_run_name
from absa.runner.spec import RunSpec
from absa.runner.teachers import check_named_teacher
from absa.tracking.queries import index_own_runs
from absa.tracking.store import RunTarget, Store
from absa.tracking.tags import NoteTopic, Role, Tag
from absa.utils import progress
from absa.utils.errors import AbsaError, StoreUnavailableError, format_error


class _Completion(NamedTuple):
    spec: RunSpec
    # Returns the run's result or raises its error. Without workers, this call executes the run.
    get_result: Callable[[], RunResult]


@dataclass(frozen=True)
class Plan:
    """The runs that an experiment still needs.

    Attributes:
        name: The name of the experiment.
        missing_specs: The runs to execute, ordered by seed, so that an interrupted batch leaves few
            table cells empty.
        total: The number of runs in the experiment, including the finished ones.
        force: Whether to execute a run even if the store has a finished run with its key.
    """

    name: str
    missing_specs: list[RunSpec]
    total: int
    force: bool = False

    @override
    def __str__(self) -> str:
        return f"{self.name}: {len(self.missing_specs)} of {self.total} runs to make."


def execute_plan(
    plan: Plan,
    store: Store,
    workers: int | None = None,
    cluster: str | None = None,
    launched_run_id: str | None = None,
) -> list[RunResult]:
    """Execute the missing runs of `plan`, and log them in `store`.

    Args:
        plan: The runs to execute.
        store: The tracking store. With `cluster`, it must be an MLflow server.
        workers: The number of concurrent runs. Default: one, or one per worker of `cluster`.
        cluster: The address of a Dask scheduler.
        launched_run_id: The id of the run that `mlflow run` has created. It becomes the parent run.

    Returns:
        The results, in order of completion.

    Raises:
        AbsaError: A run failed. This is raised after all other runs have ended.
        StoreUnavailableError: The store failed. This stops the batch immediately.
    """
    if cluster and not store.is_server:
        raise AbsaError(
            "A cluster's workers share no disk with this process. Set MLFLOW_TRACKING_URI to an "
            "MLflow server."
        )
    with ExitStack() as stack:
        target = RunTarget(store.uri, store.get_default_experiment_id())
        if launched_run_id:
            parent_name, tags = f"reproduce {plan.name}", {Tag.ROLE: Role.GROUP}
            parent = stack.enter_context(
                store.start_run(RunTarget(run_id=launched_run_id), parent_name, tags)
            )
            target = store.make_child_target(parent)
        target = replace(target, tags={**target.tags, Tag.BATCH: uuid.uuid4().hex})
        # Registered before the executor, so that it is called after the workers have stopped.
        stack.callback(store.terminate_stale_attempts, target)

        job = partial(_run_unless_stored, target, plan.force)
        completions: Iterable[_Completion]
        if plan.missing_specs and (cluster or (workers or 1) > 1):
            _prepare_for_workers(plan.missing_specs, is_cluster=bool(cluster))
            executor = stack.enter_context(open_executor(workers, cluster))
            completions = _submit_jobs(executor, job, plan.missing_specs)
        else:
            completions = (_Completion(spec, partial(job, spec)) for spec in plan.missing_specs)
        return _collect_results(completions, len(plan.missing_specs))


def _run_unless_stored(batch_target: RunTarget, force: bool, spec: RunSpec) -> RunResult:
    store = Store(batch_target.uri)
    # Another command may have started or finished this run since the plan was made.
    with lock_run_key(store, spec.key):
        index_key = spec.dataset.name.lower(), spec.key
        if not force and (stored_run := index_own_runs(store, spec.key).get(index_key)):
            return make_stored_result(store, stored_run, spec)
        tags = {**batch_target.tags, Tag.KEY: spec.key, Tag.DATASET: spec.dataset.name}
        return run_once(spec, replace(batch_target, tags=tags))


def _prepare_for_workers(specs: Sequence[RunSpec], is_cluster: bool) -> None:
    """Check the teachers for a cluster, or populate the cache that local workers share."""
    if is_cluster:
        for spec in specs:
            check_named_teacher(spec)
        return
    first_specs = {(spec.model, spec.dataset.name): spec for spec in reversed(specs)}
    for spec in first_specs.values():
        with suppress(AbsaError):  # The run of `spec` reports this error.
            spec.model_class.prepare(spec.config, spec.training)


def _submit_jobs(
    executor: Executor, job: Job[RunResult], specs: Sequence[RunSpec]
) -> Iterator[_Completion]:
    for group in group_by_dependency(specs):
        spec_by_future = {executor.submit(job, spec): spec for spec in group}
        for future in as_completed(spec_by_future):
            yield _Completion(spec_by_future[future], future.result)


def _collect_results(completions: Iterable[_Completion], run_count: int) -> list[RunResult]:
    results, failures = [], []
    for number, (spec, get_result) in enumerate(completions, start=1):
        run_name = make_run_name(spec, spec.dataset.name)
        try:
            result = get_result()
            results.append(result)
            status = f"test F1 {format_score(result.metrics, 'test_f1')}"
        except StoreUnavailableError:
            raise
        except Exception as error:
            failures.append(f"{run_name}: {format_error(error)}")
            status = f"failed. {format_error(error)}"
        progress.report_note(NoteTopic.RUN, f"[{number}/{run_count}] {run_name}: {status}")
    if failures:
        raise AbsaError(
            f"{len(results)} runs finished and are stored, and {len(failures)} failed. "
            f"The first failure: {failures[0]}"
        )
    return results
