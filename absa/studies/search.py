"""The entry point of a hyperparameter search: validate a space, then start or resume its study."""

import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from typing import Any

import optuna
import yaml

from absa.data import catalog
from absa.runner.executors import open_executor
from absa.runner.run_metadata import collect_warnings, get_identity_params
from absa.runner.spec import RunSpec, make_specs
from absa.runner.teachers import check_named_teacher, reject_mutable_teacher
from absa.studies.finalization import SearchResult, finalize_study
from absa.studies.lock import acquire_study_lock
from absa.studies.scheduler import Scheduler
from absa.studies.space import load_space
from absa.studies.storage import open_storage, resolve_storage_url
from absa.studies.verbosity import suppress_info_logs
from absa.tracking.location import get_sqlite_path
from absa.tracking.run_logger import RunLogger
from absa.tracking.store import RunTarget, Store
from absa.tracking.tags import Role, Tag
from absa.utils import progress
from absa.utils.errors import AbsaError, prefix_errors
from absa.utils.hashing import hash_json
from absa.utils.settings import flatten

FORMAT_VERSION = 1

# The keys of a study's user attributes.
_FORMAT_VERSION_ATTRIBUTE = "format_version"
_PARENT_RUN_ATTRIBUTE = "mlflow_run_id"


class Search:
    """A hyperparameter search over one search space on one dataset.

    Args:
        space: The name of a bundled search space, or the path of a YAML file.
        dataset: The name of an installed dataset.
        seed: The seed of the sampler and of every trial.
        values: Config values that extend or override the space's `fixed` values.

    Attributes:
        space: The search space, with `values` applied.
        name: The Optuna study's name. Searches with equal names resume each other.

    Raises:
        AbsaError: The dataset is unknown, or the space is invalid for its model.
    """

    def __init__(
        self, space: str, dataset: str, seed: object = 0, values: Mapping[str, Any] | None = None
    ) -> None:
        self._space_name, definition = load_space(space)
        catalog.load_dataset(dataset)  # Rejects a group of datasets, such as `semeval`.
        fixed_values = flatten(definition.fixed) | flatten(values or {})
        self.space = definition.model_copy(update={"fixed": fixed_values})
        with prefix_errors(f"The space {space}"):
            (self._base_spec,) = make_specs(
                self.space.model, dataset, self.space.variant, seed, self.space.shared_values
            )
            self.space.check(self._base_spec.config)
            choice_specs = self._make_choice_specs()
            for spec in (self._base_spec, *choice_specs):
                reject_mutable_teacher(spec)
        self.name = self._compute_study_name(choice_specs)

    @suppress_info_logs()
    def run(
        self,
        trials: int | None = None,
        workers: int | None = None,
        storage: str | None = None,
        cluster: str | None = None,
        launched_run_id: str | None = None,
    ) -> SearchResult:
        """Start or resume the study, then refit its best config and score that on test.

        Args:
            trials: The study's total number of complete and pruned trials. Default: the space's.
            workers: The number of concurrent trials. Default: 1, or all workers of `cluster`.
            storage: The URL of Optuna's database. See `resolve_storage_url` for the default.
            cluster: The address of a Dask scheduler. Default: use local processes.
            launched_run_id: The id of the run that `mlflow run` has created, if any.

        Returns:
            The best trial, the winner's run and their metrics.

        Raises:
            AbsaError: The study is locked, too many trials failed, all trials were pruned, or the
                workers of `cluster` can't reach the stores.
        """
        storage_url = resolve_storage_url(storage)
        store = Store()
        if cluster:
            self._check_cluster_requirements(store, storage_url)
        store.mark_killed_runs()
        study = self._open_study(storage_url)
        base_spec = self._base_spec
        with acquire_study_lock(study), ExitStack() as stack:
            parent_logger = stack.enter_context(
                self._start_parent_run(store, study, launched_run_id)
            )
            study.set_user_attr(_PARENT_RUN_ATTRIBUTE, parent_logger.run_id)
            self._log_metadata(parent_logger)
            child_target = store.make_child_target(parent_logger)
            child_target = replace(child_target, tags={**child_target.tags, Tag.STUDY: self.name})

            scheduler = Scheduler(study, storage_url, self.space, base_spec, child_target)
            scheduler.requeue_unfinished()
            # The stack unwinds in reverse, so these run after the workers stop, even on an error.
            stack.callback(store.terminate_stale_attempts, child_target)
            stack.callback(scheduler.requeue_unfinished)
            executor = stack.enter_context(open_executor(workers, cluster))

            trial_count = trials or self.space.trials
            done_count = scheduler.count_successful_trials()
            progress.report_note(
                "study", f"Study {self.name}: {done_count} of {trial_count} trials done."
            )
            if not cluster and done_count < trial_count:
                base_spec.model_class.prepare(base_spec.config, base_spec.training)
            scheduler.run(executor, trial_count)
            return finalize_study(
                study, list(self.space.objectives), base_spec, parent_logger, child_target, executor
            )

    def _make_choice_specs(self) -> list[RunSpec]:
        """Return a spec per categorical choice, which may use another file or corpus."""
        return [
            self._base_spec.with_config(self._base_spec.config.with_values({key: choice}))
            for key, parameter in self.space.parameters.items()
            for choice in parameter.choices
        ]

    def _compute_study_name(self, choice_specs: Sequence[RunSpec]) -> str:
        """Hash all that affects a trial's value, so that a study's trials stay comparable."""
        definition = self.space.model_dump(
            exclude={"description", "trials", "fixed", "variant"}, exclude_defaults=True
        )
        choice_keys = [spec.key for spec in choice_specs]
        objectives = list(self.space.objectives)
        digest = hash_json([definition, objectives, self._base_spec.key, choice_keys])
        name = f"{self._space_name}-{self._base_spec.dataset.name}-{digest[:10]}"
        return re.sub(r"[^\w.-]", "_", name)  # The name is used in queries and as a file name.

    def _check_cluster_requirements(self, store: Store, storage_url: str) -> None:
        if get_sqlite_path(storage_url) or not store.is_server:
            raise AbsaError(
                "A cluster's workers cannot access local databases. Set MLFLOW_TRACKING_URI to an "
                "MLflow server, and --storage to a PostgreSQL database."
            )
        check_named_teacher(self._base_spec)

    def _open_study(self, storage_url: str) -> optuna.Study:
        study = optuna.create_study(
            study_name=self.name,
            storage=open_storage(storage_url),
            directions=list(self.space.objectives.values()),
            load_if_exists=True,
        )
        version = study.user_attrs.get(_FORMAT_VERSION_ATTRIBUTE, FORMAT_VERSION)
        if version > FORMAT_VERSION:
            raise AbsaError(
                f"The study {self.name} has format version {version}, but this release supports "
                f"versions up to {FORMAT_VERSION}. Upgrade absa-lab."
            )
        study.set_user_attr(_FORMAT_VERSION_ATTRIBUTE, FORMAT_VERSION)
        with warnings.catch_warnings(action="ignore"):  # Optuna warns that this is experimental.
            study.set_metric_names(list(self.space.objectives))
        # With a constant seed, a resumed study would sample the same trials again.
        seed = int(hash_json([self._base_spec.seed, len(study.trials)])[:8], 16)
        study.sampler = self.space.build_sampler(seed)
        return study

    def _start_parent_run(
        self, store: Store, study: optuna.Study, launched_run_id: str | None
    ) -> AbstractContextManager[RunLogger]:
        """Start the study's parent run, or resume it and make `launched_run_id` its child."""
        stored_run_id = study.user_attrs.get(_PARENT_RUN_ATTRIBUTE)
        run_id = (
            stored_run_id if stored_run_id and store.find_run(stored_run_id) else launched_run_id
        )
        if launched_run_id and launched_run_id != run_id:
            tags = {Tag.PARENT_RUN: str(run_id), Tag.ROLE: Role.RESUMPTION}
            with store.start_run(RunTarget(run_id=launched_run_id), "study resumed", tags):
                pass
        name = f"study {self._space_name} on {self._base_spec.dataset.name}"
        tags = {Tag.ROLE: Role.STUDY, Tag.STUDY: self.name}
        return store.start_run(RunTarget(run_id=run_id), name, tags)

    def _log_metadata(self, parent_logger: RunLogger) -> None:
        parent_logger.log_params({"space": self._space_name} | get_identity_params(self._base_spec))
        parent_logger.add_notes(collect_warnings(self._base_spec))
        parent_logger.log_dataset(self._base_spec.dataset)
        definition = self.space.model_dump(mode="json", exclude_defaults=True)
        with parent_logger.open_artifact_directory() as directory:
            text = yaml.safe_dump(definition, sort_keys=False)
            (directory / "space.yaml").write_text(text, encoding="utf-8")
