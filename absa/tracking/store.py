"""The tracking store, in which runs are started, ended and searched."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial

import mlflow
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from absa.tracking.connection import (
    check_connection,
    open_client,
    retry_on_conflict,
    translate_store_errors,
)
from absa.tracking.environment import get_machine_id, get_process_id, is_process_alive
from absa.tracking.experiments import (
    check_experiment_is_active,
    check_run_is_active,
    get_or_create_experiment,
)
from absa.tracking.location import (
    get_sqlite_path,
    get_tracking_uri,
)
from absa.tracking.mlflow_defaults import override_mlflow_defaults
from absa.tracking.pagination import fetch_all_pages
from absa.tracking.relocation import relocate_artifacts, relocate_run
from absa.tracking.run_logger import RunLogger
from absa.tracking.tags import Tag, make_filter
from absa.tracking.ui import DEFAULT_UI_ADDRESS, EXPERIMENT_TAGS, get_ui_address_path, make_run_url
from absa.utils import progress
from absa.utils.atomic import write_file_atomically
from absa.utils.errors import AbsaError, format_error, redact_credentials

# The version of the tags, metrics and artifacts that a run stores.
FORMAT_VERSION = 2


_RUNS_PER_PAGE = 5000


@dataclass(frozen=True, repr=False)
class RunTarget:
    """Where a run is logged. It is picklable, and has no repr because `uri` may hold a password.

    Attributes:
        uri: The tracking URI. Default: that of MLflow's settings.
        experiment_id: The experiment. Default: `Store.get_default_experiment_id`.
        run_id: An existing run to log to, such as the one that `mlflow run` has created.
        name: A name that replaces the run's default name.
        tags: Tags that are added to the run's tags, and take precedence over them.
    """

    uri: str | None = None
    experiment_id: str | None = None
    run_id: str | None = None
    name: str | None = None
    tags: Mapping[str, str] = field(default_factory=dict)


class Store:
    """An MLflow tracking store.

    Attributes:
        uri: The tracking URI, which may hold a password.
        database: The SQLite file, or None for another kind of store.
        client: MLflow's client of the store.
    """

    def __init__(self, uri: str | None = None) -> None:
        """Open the store, and create it if it is a missing SQLite file.

        Args:
            uri: The tracking URI, which becomes this process's default, because MLflow logs models
                only to the default store. Default: that of MLflow's settings.

        Raises:
            StoreUnavailableError: The store can't be opened.
        """
        if uri:
            mlflow.set_tracking_uri(uri)
        self.uri = get_tracking_uri()
        self.database = get_sqlite_path(self.uri)
        with self.translate_errors():
            # Without `uri`, a command is starting: fail now, where MLflow would retry for minutes.
            if self.is_server and not uri:
                check_connection(self.uri)
            self.client = open_client(self.uri, self.database)

    @property
    def is_server(self) -> bool:
        """Whether the store is an MLflow server."""
        return self.uri.startswith(("http://", "https://"))

    @property
    def ui_address(self) -> str:
        """The address of the UI: that of the server, or where `absa ui` last served the store."""
        if self.is_server:
            return redact_credentials(self.uri).rstrip("/")
        path = get_ui_address_path(self.uri, self.database)
        return path.read_text(encoding="utf-8").strip() if path.exists() else DEFAULT_UI_ADDRESS

    def translate_errors(self) -> AbstractContextManager[None]:
        """Return a context that converts a failure of the store to `StoreUnavailableError`."""
        return translate_store_errors(self.uri, self.database)

    def save_ui_address(self, address: str) -> None:
        """Make the links of all later commands on this store start with `address`."""
        if address != self.ui_address:
            path = get_ui_address_path(self.uri, self.database)
            with write_file_atomically(path) as temporary_path:
                temporary_path.write_text(address, encoding="utf-8")

    def get_run_url(self, experiment_id: str, run_id: str) -> str:
        """Return the URL of the page of `run_id`, a run in `experiment_id`."""
        return make_run_url(self.ui_address, experiment_id, run_id)

    def set_up_ui(self, experiment_id: str) -> None:
        """Add the missing tags that configure the UI's view of `experiment_id`."""
        existing_tags = self.client.get_experiment(experiment_id).tags
        for key, value in EXPERIMENT_TAGS.items():
            if key not in existing_tags:
                retry_on_conflict(
                    partial(self.client.set_experiment_tag, experiment_id, key, value)
                )

    def get_default_experiment_id(self) -> str:
        """Return the id of MLFLOW_EXPERIMENT_NAME, else MLFLOW_EXPERIMENT_ID, else "0".

        Raises:
            StoreUnavailableError: The experiment is deleted, or MLFLOW_EXPERIMENT_ID is unknown.
        """
        experiment_id = os.environ.get("MLFLOW_EXPERIMENT_ID", "0")
        with self.translate_errors():
            if name := os.environ.get("MLFLOW_EXPERIMENT_NAME"):
                experiment_id = get_or_create_experiment(self.client, name)
                if self.database:  # MLflow locates a new experiment in the working directory.
                    relocate_artifacts(self.database)
            check_experiment_is_active(self.client, experiment_id)
        return experiment_id

    def find_run(self, run_id: str, include_deleted: bool = False) -> Run | None:
        """Return the run, or None if it is unknown or, without `include_deleted`, deleted."""
        try:
            run = self.client.get_run(run_id)
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                return None
            raise
        return run if include_deleted or run.info.lifecycle_stage == "active" else None

    def get_run(self, run_id: str) -> Run:
        """Return the run. Raise `AbsaError`, with the fix, if it is unknown or deleted."""
        run = self.find_run(run_id, include_deleted=True)
        if run is None:
            raise AbsaError(f"The store {redact_credentials(self.uri)} has no run {run_id}.")
        check_run_is_active(self.client, run)
        return run

    def search_runs(self, query: str, experiment_ids: Sequence[str] | None = None) -> list[Run]:
        """Return all runs that match the filter `query`, in `experiment_ids` or in all of them."""
        if experiment_ids is None:
            experiments = fetch_all_pages(self.client.search_experiments)
            experiment_ids = [experiment.experiment_id for experiment in experiments]
        return fetch_all_pages(
            self.client.search_runs, experiment_ids, query, max_results=_RUNS_PER_PAGE
        )

    @contextmanager
    def start_run(
        self, target: RunTarget, name: str, tags: Mapping[str, str]
    ) -> Iterator[RunLogger]:
        """Start a run that lasts for the block.

        The run ends as FAILED on an error, as KILLED on an interrupt, and otherwise as FINISHED.
        `EarlyStopError` is no error: it marks the finished run as pruned. All exceptions propagate.

        Args:
            target: The experiment of a new run, or the existing run to resume.
            name: The run's name, unless `target` has one.
            tags: The run's tags.

        Yields:
            The run's logger.

        Raises:
            StoreUnavailableError: The store failed at the start or the end of the run.
        """
        run_name = target.name or name
        base_tags = {
            Tag.RUN_NAME: run_name,
            Tag.FORMAT_VERSION: str(FORMAT_VERSION),
            Tag.MACHINE: get_machine_id(),
            Tag.PROCESS: get_process_id(),
        }
        with self.translate_errors():
            run_logger = self._open_run(target, {**base_tags, **tags, **target.tags})
        status = "FINISHED"
        try:
            yield run_logger
        except progress.EarlyStopError as reason:
            run_logger.set_tags(
                {Tag.STOPPED_EARLY: str(reason), Tag.RUN_NAME: f"{run_name} (pruned)"}
            )
            raise
        except Exception as error:
            status = "FAILED"
            run_logger.set_tags({Tag.ERROR: format_error(error)})
            raise
        except BaseException:
            status = "KILLED"
            run_logger.set_tags({Tag.ERROR: "Interrupted."})
            raise
        finally:
            with self.translate_errors():
                run_logger.end(status)

    def make_child_target(self, parent: RunLogger) -> RunTarget:
        """Return the target for a run that is nested under `parent`."""
        return RunTarget(self.uri, parent.experiment_id, tags={Tag.PARENT_RUN: parent.run_id})

    def terminate_stale_attempts(self, target: RunTarget) -> Run | None:
        """Mark the running runs with the tags of `target` as killed. Return a finished one, if any.

        These runs are the earlier attempts at a job, whose worker has died or been stopped.
        """
        query = make_filter(target.tags)
        with self.translate_errors():
            experiment_id = target.experiment_id or self.get_default_experiment_id()
            attempts = self.search_runs(query, [experiment_id])
            for attempt in attempts:
                self._mark_killed(attempt)
        return next((run for run in attempts if run.info.status == "FINISHED"), None)

    def mark_killed_runs(self) -> None:
        """Mark each running run of this machine as killed if its process no longer exists."""
        query = make_filter({Tag.MACHINE: get_machine_id()}, "RUNNING")
        with self.translate_errors():
            for run in self.search_runs(query):
                if not is_process_alive(run.data.tags[Tag.PROCESS]):
                    # Read again, in case the run has finished since the search.
                    self._mark_killed(self.client.get_run(run.info.run_id))

    def _mark_killed(self, run: Run) -> None:
        if run.info.status == "RUNNING":
            self.client.set_tag(run.info.run_id, Tag.ERROR, "The process was killed.")
            with override_mlflow_defaults():
                self.client.set_terminated(run.info.run_id, "KILLED")

    def _open_run(self, target: RunTarget, tags: Mapping[str, str]) -> RunLogger:
        run = self._resume_run(target.run_id) if target.run_id else self._create_run(target, tags)
        self.set_up_ui(run.info.experiment_id)
        run_logger = RunLogger(self.client, run, self.get_run_url)
        if target.run_id:
            run_logger.set_tags(tags)
            run_logger.flush()
        return run_logger

    def _create_run(self, target: RunTarget, tags: Mapping[str, str]) -> Run:
        if target.experiment_id:
            check_experiment_is_active(self.client, target.experiment_id)
        experiment_id = target.experiment_id or self.get_default_experiment_id()
        return self.client.create_run(experiment_id, tags=dict(tags))

    def _resume_run(self, run_id: str) -> Run:
        if self.database:
            relocate_run(self.database, run_id)
        run = self.client.get_run(run_id)
        if Tag.ERROR in run.data.tags:
            self.client.delete_tag(run_id, Tag.ERROR)
        self.client.update_run(run_id, "RUNNING")
        return run
