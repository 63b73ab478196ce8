"""Selects and checks MLflow experiments, and explains how to restore deleted entities."""

import shlex

from mlflow import MlflowClient
from mlflow.entities import Experiment, Run
from mlflow.exceptions import MlflowException

from absa.tracking.connection import retry_on_conflict
from absa.utils.errors import AbsaError, StoreUnavailableError, redact_credentials


def get_or_create_experiment(client: MlflowClient, name: str) -> str:
    """Return the id of the experiment `name`, which is created if it does not exist."""

    def find_or_create() -> str:
        experiment = client.get_experiment_by_name(name)
        return str(experiment.experiment_id if experiment else client.create_experiment(name))

    return retry_on_conflict(find_or_create)


def check_experiment_is_active(client: MlflowClient, experiment_id: str) -> None:
    """Raise `StoreUnavailableError`, with the fix, if `experiment_id` is deleted or unknown."""
    alternative = "choose another with MLFLOW_EXPERIMENT_NAME."
    try:
        experiment = client.get_experiment(experiment_id)
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
            raise
        raise StoreUnavailableError(
            f"The store {redact_credentials(client.tracking_uri)} has no experiment with id "
            f'"{experiment_id}". Correct MLFLOW_EXPERIMENT_ID, or {alternative}'
        ) from None
    if experiment.lifecycle_stage != "active":
        raise StoreUnavailableError(f"{_describe_deleted(client, experiment)}, or {alternative}")


def check_run_is_active(client: MlflowClient, run: Run) -> None:
    """Raise `AbsaError`, with the restore command, if `run` or its experiment is deleted."""
    if run.info.lifecycle_stage == "active":
        return
    run_id = run.info.run_id
    experiment = client.get_experiment(run.info.experiment_id)
    if experiment.lifecycle_stage != "active":
        raise AbsaError(f"Run {run_id}: {_describe_deleted(client, experiment)}.")
    command = _format_mlflow_command(client, f"runs restore --run-id {run_id}")
    raise AbsaError(f"The run {run_id} is deleted. Restore it with `{command}`.")


def _describe_deleted(client: MlflowClient, experiment: Experiment) -> str:
    arguments = f"experiments restore --experiment-id {experiment.experiment_id}"
    command = _format_mlflow_command(client, arguments)
    return f'The experiment "{experiment.name}" is deleted. Restore it with `{command}`'


def _format_mlflow_command(client: MlflowClient, arguments: str) -> str:
    uri = shlex.quote(redact_credentials(client.tracking_uri))
    return f"MLFLOW_TRACKING_URI={uri} mlflow {arguments}"
