"""Writes the parameters, metrics, tags, artifacts and model of one run."""

import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, override

from mlflow import MlflowClient
from mlflow.entities import Dataset as LoggedDataset
from mlflow.entities import DatasetInput, Metric, Param, Run, RunTag
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from absa.data.dataset import Dataset
from absa.files import write_json
from absa.models.base import Extractor
from absa.tracking.connection import STORE_ERRORS, retry_on_conflict
from absa.tracking.environment import ENVIRONMENT_FILE, collect_environment
from absa.tracking.mlflow_defaults import override_mlflow_defaults
from absa.tracking.pyfunc import log_model
from absa.tracking.tags import NOTE_PREFIX, Tag, shorten_fingerprint
from absa.utils.errors import redact_credentials
from absa.utils.progress import Callback

# A write to the store takes about 20 ms regardless of its size, so metrics are batched.
_FLUSH_INTERVAL_SECONDS = 5
# MLflow retries an unreachable server for four minutes, during which training is blocked.
_FAILURE_BACKOFF_SECONDS = 600
_MAX_TAG_LENGTH = 5000


def format_param(value: object) -> str:
    """Return `value` as the text of a run parameter. A list's items are joined by spaces."""
    return " ".join(value) if isinstance(value, list) else str(value)


def log_dataset_input(
    client: MlflowClient, run_id: str, name: str, digest: str, split_counts: object
) -> None:
    """Record a dataset as the input of a run.

    Args:
        client: The store's client.
        run_id: The run.
        name: The dataset's name.
        digest: The dataset's shortened fingerprint.
        split_counts: The numbers of sentences and spans in each split.
    """
    dataset = LoggedDataset(name, digest, "code", "{}", profile=json.dumps(split_counts))
    retry_on_conflict(lambda: client.log_inputs(run_id, [DatasetInput(dataset)]))


class RunLogger(Callback):
    """Writes to a run in progress. Create one with `Store.start_run`.

    Metrics and tags are buffered until `flush`. As a progress callback, it logs curves, notes and
    the duration of each stage.

    Attributes:
        run_id: The run's id.
        experiment_id: The id of the run's experiment.
        notes: The notes logged so far, by topic.
    """

    def __init__(
        self, client: MlflowClient, run: Run, get_run_url: Callable[[str, str], str]
    ) -> None:
        self.run_id: str = run.info.run_id
        self.experiment_id: str = run.info.experiment_id
        self.notes: dict[str, str] = {}
        self._client = client
        self._get_run_url = get_run_url
        self._artifact_uri: str = run.info.artifact_uri
        self._logged_params = set(run.data.params)
        self._pending_metrics: list[Metric] = []
        self._pending_tags: dict[str, str] = {}
        self._stage_seconds: dict[str, float] = defaultdict(float)
        self._start_time = time.monotonic()
        self._next_flush_time = self._start_time + _FLUSH_INTERVAL_SECONDS

    @property
    def link(self) -> str:
        """The URL of the run's page. It is not cached, because the UI's port may change."""
        return self._get_run_url(self.experiment_id, self.run_id)

    @override
    def on_metrics(self, values: Mapping[str, float], step: int) -> None:
        timestamp = int(time.time() * 1000)
        self._pending_metrics += [
            Metric(name, float(value), timestamp, step) for name, value in values.items()
        ]
        if time.monotonic() > self._next_flush_time:
            try:
                self.flush()
            except STORE_ERRORS:  # The metrics stay buffered, and training continues.
                self._next_flush_time = time.monotonic() + _FAILURE_BACKOFF_SECONDS

    @override
    def on_stage_end(self, stage: str, seconds: float) -> None:
        self._stage_seconds[stage.lower().replace(" ", "_")] += seconds

    @override
    def on_note(self, topic: str, message: str) -> None:
        self.add_notes({topic: message})

    def add_notes(self, notes: Mapping[str, str]) -> None:
        """Store each of `notes` as a tag for its topic, and add it to the run's description."""
        self.notes |= notes
        self.set_tags({NOTE_PREFIX + topic: message for topic, message in notes.items()})
        self.set_tags({Tag.DESCRIPTION: "\n\n".join(self.notes.values())})

    def log_metrics(self, values: Mapping[str, float]) -> None:
        """Buffer the metrics `values`, at step 0."""
        self.on_metrics(values, 0)

    def log_params(self, values: Mapping[str, object]) -> None:
        """Write the parameters `values`, and flush.

        Parameters that the run already has, such as those of `mlflow run`, are skipped, because
        MLflow rejects a value that is formatted differently.
        """
        params = [
            Param(key, format_param(value))
            for key, value in values.items()
            if key not in self._logged_params
        ]
        self._logged_params.update(values)
        self.flush(params)

    def set_tags(self, tags: Mapping[str, str]) -> None:
        """Buffer `tags`, with credentials redacted and long values truncated."""
        self._pending_tags |= {
            key: redact_credentials(value)[:_MAX_TAG_LENGTH] for key, value in tags.items()
        }

    def log_dataset(self, dataset: Dataset) -> None:
        """Record the name, fingerprint and split sizes of `dataset` as the run's input."""
        digest = shorten_fingerprint(dataset.fingerprint)
        log_dataset_input(
            self._client, self.run_id, dataset.name, digest, dataset.get_split_counts()
        )

    def log_environment(self, gpu: str | None) -> None:
        """Log the software and hardware of this process. `gpu` names the GPU in use, if any."""
        environment = collect_environment() | {"gpu": gpu}
        with self.open_artifact_directory() as directory:
            write_json(directory / ENVIRONMENT_FILE, environment, indent=2)
        if environment["commit"]:
            self.set_tags(
                {
                    Tag.GIT_COMMIT: str(environment["commit"]),
                    Tag.UNCOMMITTED_CHANGES: str(environment["uncommitted_changes"]).lower(),
                }
            )

    @contextmanager
    def open_artifact_directory(self) -> Iterator[Path]:
        """Yield a temporary directory, whose files are uploaded as the run's artifacts on exit."""
        with tempfile.TemporaryDirectory() as directory:
            yield Path(directory)
            # The client caches locations by run id, which a store shares with its copies.
            repository = get_artifact_repository(self._artifact_uri, self._client.tracking_uri)
            with override_mlflow_defaults():
                repository.log_artifacts(directory)

    def log_model(self, model: Extractor[Any]) -> str:
        """Log `model` as the run's MLflow model, and return its `models:/` URI."""
        self.flush()  # MLflow links the metrics that are already written to the model.
        # Created explicitly, because in a worker MLflow would use the default experiment.
        params = self._client.get_run(self.run_id).data.params
        logged_model = self._client.create_logged_model(
            self.experiment_id, "model", self.run_id, params=params
        )
        model_uri = log_model(model, self.run_id, logged_model.model_id)
        self.set_tags({Tag.MODEL_URI: model_uri})
        return model_uri

    def flush(self, params: Sequence[Param] = ()) -> None:
        """Write the buffered metrics and tags, together with `params`, in one batch."""
        tags = [RunTag(key, value) for key, value in self._pending_tags.items()]
        self._client.log_batch(self.run_id, self._pending_metrics, list(params), tags)
        self._pending_metrics, self._pending_tags = [], {}
        self._next_flush_time = time.monotonic() + _FLUSH_INTERVAL_SECONDS

    def end(self, status: str) -> None:
        """Log the duration of each stage, flush, and end the run with MLflow's `status`."""
        self._stage_seconds["total"] = time.monotonic() - self._start_time
        self.log_metrics(
            {f"time/{stage}": round(seconds, 2) for stage, seconds in self._stage_seconds.items()}
        )
        self.flush()
        with override_mlflow_defaults():
            self._client.set_terminated(self.run_id, status)
