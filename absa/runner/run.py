"""Executes one run. The command line, the Python API and studies all train through `run`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from absa.cache import open_checkpoint_directory
from absa.data import catalog
from absa.data.provenance import get_source_names, serialize_sources
from absa.models.base import PAIRED_RUN, TrainingContext
from absa.runner.dependencies import resolve_dependencies
from absa.runner.fitting import fit_final_model
from absa.runner.leakage import get_model_sources
from absa.runner.run_metadata import (
    collect_warnings,
    get_identity_params,
    log_spec,
    make_run_name,
    make_run_tags,
    make_system_name,
)
from absa.runner.scoring import log_test_scores
from absa.runner.spec import RunSpec
from absa.runner.teachers import (
    Teacher,
    open_teacher,
    reject_cross_validated_student,
    resolve_teacher,
)
from absa.selection.mask_file import MASK_FILE
from absa.tracking import registry
from absa.tracking.queries import LazyRun
from absa.tracking.run_logger import RunLogger
from absa.tracking.store import RunTarget, Store
from absa.tracking.tags import NoteTopic, Role, Tag
from absa.utils import progress
from absa.utils.errors import AbsaError


@dataclass(frozen=True)
class RunResult:
    """A finished run.

    Attributes:
        run_id: The run's id in the tracking store.
        model_uri: The URI of the logged model. None for a trial, an evaluation or a parent run.
        metrics: The scores by name, such as "test_f1". A parent run has those of its children, as
            in "R-14/test_f1".
        name: The run's display name.
        link: The URL of the run's page in the MLflow UI.
        notes: The warnings about the run, by topic.
        children: For a run on several datasets, the child run for each dataset name.
        registered_uri: The URI of the model's version in the registry, if it was registered.
    """

    run_id: str
    model_uri: str | None
    metrics: dict[str, float]
    name: str
    link: str
    notes: dict[str, str] = field(default_factory=dict)
    children: dict[str, RunResult] = field(default_factory=dict)
    registered_uri: str | None = None


def run_all(
    specs: Sequence[RunSpec], target: RunTarget | None = None, register: str | None = None
) -> RunResult:
    """Execute the specs of one training command.

    Args:
        specs: One spec per dataset, as `make_specs` returns them.
        target: Where to log the run. Default: the default store and experiment.
        register: A name under which to add the model to MLflow's registry.

    Returns:
        The run of the only spec, or a parent run with a child for each spec.

    Raises:
        AbsaError: `register` is invalid or is used with several specs, or a run fails.
    """
    if register is not None:
        registry.check_registered_name(register)
        if len(specs) > 1:
            raise AbsaError(
                f'Only one model can be registered as "{register}", but {len(specs)} datasets '
                "were selected. Train on one dataset."
            )
    target = target or RunTarget()
    store = Store(target.uri)
    store.mark_killed_runs()
    specs = [resolve_teacher(spec, store) for spec in specs]
    if len(specs) > 1:
        return _run_group(specs, store, target)
    result = run(specs[0], target)
    if register and result.model_uri:
        return replace(result, registered_uri=registry.register_model(result.model_uri, register))
    return result


def run(
    spec: RunSpec,
    target: RunTarget,
    on_start: Callable[[RunLogger], None] | None = None,
    callbacks: Sequence[progress.Callback] = (),
) -> RunResult:
    """Train, score and log one run, after training its missing dependencies.

    An interrupted run with the same key resumes from its checkpoint.

    Args:
        spec: What to run.
        target: Where to log the run.
        on_start: Called once the run exists in the store, before training.
        callbacks: Further receivers of the run's progress, such as a pruner.

    Returns:
        The finished run.

    Raises:
        AbsaError: The config, the data or a dependency is unusable, or the store fails.
        EarlyStopError: A callback stopped the run.
    """
    name = make_run_name(spec, spec.dataset.name)
    reject_cross_validated_student(spec)
    dependencies = resolve_dependencies(spec, target, run)
    with (
        open_teacher(spec, dependencies) as teacher,
        # Opened before the run, so that checkpoints are deleted only after the run is stored.
        open_checkpoint_directory(spec.key) as checkpoint_directory,
        Store(target.uri).start_run(target, name, make_run_tags(spec)) as run_logger,
        progress.use_callbacks(run_logger, *callbacks),
    ):
        log_spec(spec, run_logger)
        if on_start:
            on_start(run_logger)
        training = replace(spec.training, checkpoint=checkpoint_directory / "fit")
        if teacher:
            training = _add_teacher(training, teacher, run_logger)
        if paired_run := dependencies.get(PAIRED_RUN):
            training = _add_paired_mask(training, paired_run, run_logger)
        if spec.validation:
            metrics = spec.validation.score(spec.model_class, spec.config, training)
            run_logger.log_metrics(metrics)
            model_uri = None
        else:
            metrics, model_uri = _train_and_test(spec, training, run_logger)
    return RunResult(
        run_id=run_logger.run_id,
        model_uri=model_uri,
        metrics=metrics,
        name=target.name or name,
        link=run_logger.link,
        notes=run_logger.notes,
    )


def run_once(spec: RunSpec, target: RunTarget) -> RunResult:
    """Call `run`, or return the finished run that has the tags of `target`.

    This is safe to call twice, as an executor does after a worker has died.
    """
    store = Store(target.uri)
    finished_run = store.terminate_stale_attempts(target)
    if finished_run is None:
        return run(spec, target)
    return make_stored_result(store, LazyRun.from_mlflow(store, finished_run), spec)


def make_stored_result(store: Store, stored_run: LazyRun, spec: RunSpec) -> RunResult:
    """Return the result of `stored_run`, an earlier run of `spec` in `store`."""
    return RunResult(
        run_id=stored_run.id,
        model_uri=stored_run.tags.get(Tag.MODEL_URI),
        metrics=stored_run.metrics,
        name=stored_run.name,
        link=store.get_run_url(stored_run.experiment_id, stored_run.id),
        notes=collect_warnings(spec),
    )


def _run_group(specs: Sequence[RunSpec], store: Store, target: RunTarget) -> RunResult:
    """Execute `specs` as the children of a parent run, which repeats their metrics."""
    name = make_run_name(specs[0], catalog.ALL_SEMEVAL)
    children: dict[str, RunResult] = {}
    metrics: dict[str, float] = {}
    with store.start_run(target, name, {Tag.ROLE: Role.GROUP}) as parent:
        parent.log_params(get_identity_params(specs[0]) | {"dataset": catalog.ALL_SEMEVAL})
        for spec in specs:
            dataset_name = spec.dataset.name
            progress.report_note(NoteTopic.DATASET, f"{dataset_name}:")
            child = run(spec, store.make_child_target(parent))
            child_metrics = {f"{dataset_name}/{key}": value for key, value in child.metrics.items()}
            parent.log_metrics(child_metrics)
            parent.add_notes(collect_warnings(spec))
            parent.flush()
            children[dataset_name] = child
            metrics |= child_metrics
    return RunResult(parent.run_id, None, metrics, name, parent.link, children=children)


def _add_teacher(
    training: TrainingContext, teacher: Teacher, run_logger: RunLogger
) -> TrainingContext:
    run_logger.set_tags({Tag.TEACHER: teacher.name})
    if teacher.warning:
        progress.report_note(NoteTopic.TEACHER, teacher.warning)
    sources = dict.fromkeys([*get_model_sources(teacher.origin), *training.sources])
    return replace(training, teacher=teacher.directory, sources=tuple(sources))


def _add_paired_mask(
    training: TrainingContext, paired_run: LazyRun, run_logger: RunLogger
) -> TrainingContext:
    run_logger.set_tags({Tag.PAIRED_RUN: paired_run.original_id})
    mask_document = paired_run.get_document(MASK_FILE)
    assert mask_document is not None  # `find_dependency` requires it.
    return replace(training, paired_mask=mask_document["kept"])


def _train_and_test(
    spec: RunSpec, training: TrainingContext, run_logger: RunLogger
) -> tuple[dict[str, float], str]:
    """Fit, score and log the final model. Return its metrics and its URI."""
    model, metrics = fit_final_model(spec.model_class, spec.config, training)
    model.origin = {
        "name": make_system_name(spec),
        "dataset": spec.dataset.name,
        "data": spec.dataset.fingerprint,
        "sources": get_source_names(training.sources),
        "seed": spec.seed,
        "provenance": serialize_sources(training.sources),
    }
    run_logger.log_metrics(metrics)
    metrics |= log_test_scores(model, spec.dataset.test, run_logger)
    with progress.track_stage("log model"):
        with run_logger.open_artifact_directory() as directory:
            model.write_report(
                directory, training.make_refit_context() if spec.config.refit else training
            )
        return metrics, run_logger.log_model(model)
