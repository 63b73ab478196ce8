"""Reads finished runs, for tables, exports and dependent runs."""

import json
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self, override

from mlflow.entities import Run
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from pydantic import BaseModel, Field, PrivateAttr

from absa.data.formats.jsonl import read_native
from absa.data.sentence import Sentence
from absa.files import read_json
from absa.tracking.environment import ENVIRONMENT_FILE
from absa.tracking.mlflow_defaults import override_mlflow_defaults
from absa.tracking.store import Store
from absa.tracking.tags import NOTE_PREFIX, ImportMode, Role, Tag, make_filter

CONFIG_FILE = "config.yaml"
PREDICTIONS_FILE = "test_predictions.jsonl"

# A metric's history, as (step, value) pairs.
type Curve = list[tuple[int, float]]


class StoredRun(BaseModel):
    """A finished run, held in memory. Its fields are the keys of an exported run.

    Attributes:
        id: The run's id.
        name: The run's display name.
        started: The start time, in milliseconds since the Unix epoch.
        ended: The end time, in the same unit.
        tags: The tags, by name.
        params: The parameters, by name.
        metrics: The last value of each metric.
        data_counts: The numbers of sentences and spans in each split of the dataset.
        curves: The metric histories, by metric name. Read them with `get_curve`.
        documents: The JSON artifacts, by file name. Read them with `get_document`.
    """

    id: str = Field(pattern="^[0-9a-f]{32}$")
    name: str
    started: int
    ended: int
    tags: dict[str, str]
    params: dict[str, str]
    metrics: dict[str, float]
    data_counts: dict[str, dict[str, int]] = {}
    curves: dict[str, Curve] = {}
    documents: dict[str, dict[str, Any]] = {}

    @property
    def is_own(self) -> bool:
        """Whether the run counts as the user's: it was not imported, or was imported as own."""
        return self.tags.get(Tag.IMPORTED) != ImportMode.AS_EXTERNAL

    @property
    def original_id(self) -> str:
        """The run's id in the store that executed it. It differs from `id` after an import."""
        return self.tags.get(Tag.ORIGIN, self.id)

    @property
    def role(self) -> str:
        """The run's `Role`, or "" if it has none."""
        return self.tags.get(Tag.ROLE, "")

    @property
    def dataset(self) -> str:
        """The name of the run's dataset, or "" if it has none."""
        return self.tags.get(Tag.DATASET, "")

    @property
    def seed(self) -> int:
        """The run's seed, or 0 if it has none."""
        return int(self.tags.get(Tag.SEED, 0))

    @property
    def processor(self) -> str:
        """The CPU on which the run was timed, and its GPU if it used one."""
        environment = self.get_document(ENVIRONMENT_FILE) or {}
        cpu, gpu = environment.get("processor") or "unknown", environment.get("gpu")
        return f"{cpu} with {gpu}" if gpu else str(cpu)

    @property
    def notes(self) -> dict[str, str]:
        """The warnings about the run, by `NoteTopic`."""
        return {
            name.removeprefix(NOTE_PREFIX): message
            for name, message in self.tags.items()
            if name.startswith(NOTE_PREFIX)
        }

    def get_curve(self, metric: str) -> Curve:
        """Return the history of `metric` in step order, which is empty if it was not logged."""
        return self.curves.get(metric, [])

    def get_document(self, name: str) -> dict[str, Any] | None:
        """Return the content of the JSON artifact `name`, or None if the run has no such file."""
        return self.documents.get(name)


class LazyRun(StoredRun):
    """A finished run in a store, whose curves and artifacts are fetched on demand."""

    _store: Store = PrivateAttr()
    _run: Run = PrivateAttr()

    @classmethod
    def from_mlflow(cls, store: Store, run: Run) -> Self:
        """Wrap `run`, an MLflow run in `store`."""
        inputs = run.inputs.dataset_inputs if run.inputs else []
        lazy_run = cls(
            id=run.info.run_id,
            name=run.info.run_name,
            started=run.info.start_time,
            ended=run.info.end_time or run.info.start_time,
            tags=run.data.tags,
            params=run.data.params,
            metrics=run.data.metrics,
            data_counts=json.loads(inputs[0].dataset.profile or "{}") if inputs else {},
        )
        lazy_run._store, lazy_run._run = store, run
        return lazy_run

    @property
    def experiment_id(self) -> str:
        """The id of the run's MLflow experiment."""
        return str(self._run.info.experiment_id)

    @override
    def get_curve(self, metric: str) -> Curve:
        history = self._store.client.get_metric_history(self.id, metric)
        # If a step was logged more than once, its latest value is used.
        points = sorted(history, key=lambda point: point.timestamp)
        return sorted({point.step: point.value for point in points}.items())

    @override
    def get_document(self, name: str) -> dict[str, Any] | None:
        if name not in self.documents:
            content = self.read_artifact(name, read_json)
            if content is None:
                return None
            self.documents[name] = content
        return self.documents[name]

    def load_predictions(self) -> list[Sentence] | None:
        """Return the test sentences with their predicted spans, or None if the run has none."""
        return self.read_artifact(PREDICTIONS_FILE, lambda path: list(read_native(path)))

    def read_artifact[Content](
        self, name: str, reader: Callable[[Path], Content]
    ) -> Content | None:
        """Return `reader(path)` for a temporary copy of the artifact `name`, or None if absent."""
        repository = get_artifact_repository(self._run.info.artifact_uri, self._store.uri)
        if all(artifact.path != name for artifact in repository.list_artifacts()):
            return None
        with tempfile.TemporaryDirectory() as temporary_directory, override_mlflow_defaults():
            return reader(Path(repository.download_artifacts(name, temporary_directory)))


def search_finished_runs(
    store: Store, tags: Mapping[str, str] | None = None, include_trials: bool = True
) -> list[LazyRun]:
    """Return absa-lab's finished runs in all experiments, the oldest first.

    Args:
        store: The store to search.
        tags: The value that each of these tags must have.
        include_trials: Whether to return studies' trials, of which there may be thousands.
    """
    # Excluding the empty role omits the runs that other programs logged.
    query = make_filter(tags or {}, "FINISHED", excluded_role="" if include_trials else Role.TRIAL)
    with store.translate_errors():
        runs = [LazyRun.from_mlflow(store, run) for run in store.search_runs(query)]
    return sorted(runs, key=lambda run: (run.started, run.id))


def index_own_runs(store: Store, key: str | None = None) -> dict[tuple[str, str], LazyRun]:
    """Return the newest finished run for each pair of lower-case dataset name and run key.

    Args:
        store: The store to search. Trials and runs imported as external are ignored.
        key: The only run key to search for. Default: all keys.
    """
    runs = search_finished_runs(store, {Tag.KEY: key} if key else None, include_trials=False)
    return {(run.dataset.lower(), run.tags.get(Tag.KEY, "")): run for run in runs if run.is_own}
