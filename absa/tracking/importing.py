"""Imports the runs of an export into a store."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from mlflow.entities import Metric, Param
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from absa.files import write_json
from absa.tracking.environment import get_machine_id, get_process_id
from absa.tracking.export import EXPORTED_DOCUMENTS, filter_portable_tags
from absa.tracking.mlflow_defaults import override_mlflow_defaults
from absa.tracking.queries import StoredRun, search_finished_runs
from absa.tracking.run_logger import log_dataset_input
from absa.tracking.store import Store
from absa.tracking.tags import ImportMode, Tag
from absa.utils import progress
from absa.utils.locks import lock_name


def import_runs(store: Store, runs: Sequence[StoredRun], as_own: bool) -> int:
    """Add the runs that `store` lacks. An interrupted import resumes when it is repeated.

    Args:
        store: The destination.
        runs: The runs of an export, with each parent before its children.
        as_own: Whether the runs count as the user's, so that `absa reproduce` skips them. This also
            applies to runs that were imported as external earlier.

    Returns:
        The number of runs added.
    """
    mode = ImportMode.AS_OWN if as_own else ImportMode.AS_EXTERNAL
    experiment_id = store.get_default_experiment_id()
    store.set_up_ui(experiment_id)
    with (
        lock_name(f"import {store.uri}"),
        progress.track_stage("import runs", len(runs)) as advance,
    ):
        store.mark_killed_runs()
        # Both are keyed by original id, which is the id in the export.
        existing_runs = {run.original_id: run for run in search_finished_runs(store)}
        local_ids = {original_id: run.id for original_id, run in existing_runs.items()}
        for run in runs:
            if run.id not in local_ids:
                tags = filter_portable_tags(run.tags) | {Tag.ORIGIN: run.id, Tag.IMPORTED: mode}
                if parent_id := local_ids.get(tags.pop(Tag.PARENT_RUN, "")):
                    tags[Tag.PARENT_RUN] = parent_id
                local_ids[run.id] = _create_run(store, experiment_id, run, tags)
            elif as_own and run.id in existing_runs and not existing_runs[run.id].is_own:
                store.client.set_tag(local_ids[run.id], Tag.IMPORTED, mode)
            advance(1)
    return len(local_ids) - len(existing_runs)


@override_mlflow_defaults()
def _create_run(store: Store, experiment_id: str, run: StoredRun, tags: dict[str, str]) -> str:
    """Write `run` to `store` as a finished run with `tags`, and return its new id."""
    client = store.client
    tags = tags | {Tag.MACHINE: get_machine_id(), Tag.PROCESS: get_process_id()}
    if run.notes:
        tags[Tag.DESCRIPTION] = "\n\n".join(run.notes.values())
    run_info = client.create_run(experiment_id, run.started, tags, run.name).info
    run_id = str(run_info.run_id)
    curves = {name: [(0, value)] for name, value in run.metrics.items()} | run.curves
    metrics = [
        Metric(name, value, run.ended, step)
        for name, curve in curves.items()
        for step, value in curve
    ]
    client.log_batch(run_id, metrics, [Param(key, value) for key, value in run.params.items()])
    if run.data_counts:
        digest = tags.get(Tag.DATA_FINGERPRINT, "-")
        log_dataset_input(client, run_id, run.dataset or "unknown", digest, run.data_counts)
    with tempfile.TemporaryDirectory() as directory:
        for name in run.documents.keys() & set(EXPORTED_DOCUMENTS):
            write_json(Path(directory, name), run.documents[name])
        get_artifact_repository(run_info.artifact_uri, store.uri).log_artifacts(directory)
    client.set_terminated(run_id, "FINISHED", run.ended)
    return run_id
