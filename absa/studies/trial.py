"""The job that a worker runs for one trial."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self, override

import optuna
from optuna.trial import TrialState
from optuna_dashboard import save_note

from absa.runner.run import run
from absa.runner.spec import RunSpec
from absa.runner.validation import Validation
from absa.studies.space import SearchSpace
from absa.studies.storage import load_trial, open_storage
from absa.tracking.run_logger import RunLogger
from absa.tracking.store import RunTarget, Store
from absa.tracking.tags import Tag
from absa.utils import progress
from absa.utils.errors import StoreUnavailableError, format_error

# The keys of a trial's user attributes.
RUN_ID_ATTRIBUTE = "mlflow_run_id"
RUN_LINK_ATTRIBUTE = "mlflow_link"
FAILURE_CAUSE = "cause"
IS_DEFAULT_TRIAL = "default_settings"
# The bounds of a complete trial's 95% interval. The keys are also metric names of its run.
INTERVAL_ATTRIBUTES = ("dev_f1_low", "dev_f1_high")


@dataclass(frozen=True)
class TrialOutcome:
    """The result of a trial's job.

    Attributes:
        state: COMPLETE, PRUNED or FAIL.
        metrics: The metrics of the trial's run, if it is complete.
        cause: The error message, if the trial failed.
    """

    state: TrialState
    metrics: Mapping[str, float] = field(default_factory=dict)
    cause: str = ""

    @classmethod
    def from_error(cls, error: Exception) -> Self:
        """Return the outcome of a trial that failed with `error`."""
        return cls(TrialState.FAIL, cause=format_error(error))


# No repr, because `storage_url` may contain a password.
@dataclass(frozen=True, repr=False)
class TrialJob:
    """A picklable job that runs one trial. An executor may safely start it more than once.

    Attributes:
        space: The study's search space.
        storage_url: The URL of the study's Optuna storage.
        study_name: The study's name in that storage.
        number: The trial's number in the study.
        child_target: The target of the runs under the study's parent run.
    """

    space: SearchSpace
    storage_url: str
    study_name: str
    number: int
    child_target: RunTarget

    @property
    def target(self) -> RunTarget:
        """The target of this trial's run."""
        tags = {**self.child_target.tags, Tag.TRIAL: str(self.number)}
        return replace(self.child_target, tags=tags)

    def __call__(self, spec: RunSpec) -> TrialOutcome:
        """Run `spec`, unless an earlier attempt has finished, and return the trial's outcome.

        Raises:
            StoreUnavailableError: The tracking store failed, which stops the study. Any other
                error is returned as a failed outcome.
        """
        try:
            return self.terminate_stale_attempts() or self._run_attempt(spec)
        except progress.EarlyStopError:
            return TrialOutcome(TrialState.PRUNED)
        except StoreUnavailableError:
            raise
        except Exception as error:
            return TrialOutcome.from_error(error)

    def terminate_stale_attempts(self) -> TrialOutcome | None:
        """Mark the trial's unfinished runs as killed, and return any finished run's outcome."""
        finished_run = Store(self.child_target.uri).terminate_stale_attempts(self.target)
        if finished_run is None:
            return None
        was_pruned = Tag.STOPPED_EARLY in finished_run.data.tags
        state = TrialState.PRUNED if was_pruned else TrialState.COMPLETE
        return TrialOutcome(state, finished_run.data.metrics)

    def _run_attempt(self, spec: RunSpec) -> TrialOutcome:
        study = optuna.load_study(
            study_name=self.study_name,
            storage=open_storage(self.storage_url),
            sampler=optuna.samplers.RandomSampler(),  # Unused: the scheduler has already sampled.
            pruner=self.space.build_pruner(),
        )
        trial = load_trial(study, self.storage_url, self.number)

        def link_trial_to_run(run_logger: RunLogger) -> None:
            trial.set_user_attr(RUN_ID_ATTRIBUTE, run_logger.run_id)
            trial.set_user_attr(RUN_LINK_ATTRIBUTE, run_logger.link)
            save_note(trial, f"[Open this trial's run in MLflow]({run_logger.link})")

        params = ", ".join(
            f"{key.rpartition('.')[2]}={format_value(value)}" for key, value in trial.params.items()
        )
        target = replace(self.target, name=f"trial {self.number}: {params}")
        has_pruner = self.space.pruner.name != "none"
        callbacks = [_PruningCallback(trial, self.space.validation)] if has_pruner else []
        result = run(spec, target, link_trial_to_run, callbacks)
        return TrialOutcome(TrialState.COMPLETE, result.metrics)


class _PruningCallback(progress.Callback):
    """Reports the validation curve to Optuna, and stops the run if the pruner says so."""

    def __init__(self, trial: optuna.Trial, validation: Validation) -> None:
        self._trial = trial
        self._validation = validation
        # A retried trial repeats the steps that its earlier attempt has reported.
        frozen_trial = trial.study.get_trials(deepcopy=False)[trial.number]
        self._reported_steps = set(frozen_trial.intermediate_values)

    @override
    def on_metrics(self, values: Mapping[str, float], step: int) -> None:
        metric = self._validation.pruning_metric
        if metric not in values or step in self._reported_steps:
            return
        self._trial.report(values[metric], step)
        # The default trial is the study's baseline, and pruning at the last step saves no work.
        if IS_DEFAULT_TRIAL in self._trial.user_attrs or step == self._validation.step_count:
            return
        if self._trial.should_prune():
            raise progress.EarlyStopError(f"Pruned at step {step} of {metric}.")


def format_value(value: object) -> str:
    """Return a parameter's `value` as text, with three significant digits for a float."""
    return f"{value:.3g}" if isinstance(value, float) else str(value)
