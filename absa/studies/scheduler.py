"""The ask-and-tell loop that runs a study's trials on an executor."""

from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace

import optuna
from optuna.trial import TrialState

from absa.metrics.intervals import format_score
from absa.runner.executors.base import Executor, WorkerDiedError
from absa.runner.spec import RunSpec
from absa.studies.space import SearchSpace
from absa.studies.storage import load_trial
from absa.studies.trial import (
    FAILURE_CAUSE,
    INTERVAL_ATTRIBUTES,
    IS_DEFAULT_TRIAL,
    TrialJob,
    TrialOutcome,
    format_value,
)
from absa.tracking.store import RunTarget
from absa.utils import progress
from absa.utils.errors import AbsaError

# The states that count towards a study's number of trials. A failed trial is replaced.
_SUCCESSFUL_STATES = (TrialState.COMPLETE, TrialState.PRUNED)

# The number of consecutive failures that stops a study, before and after its first success.
_MAX_INITIAL_FAILURES = 5
_MAX_CONSECUTIVE_FAILURES = 20


class Scheduler:
    """Asks Optuna for trials, submits them to an executor and tells Optuna their outcomes.

    Args:
        study: The study, whose lock the caller holds.
        storage_url: The URL of the study's Optuna storage.
        space: The search space to sample from.
        base_spec: The spec to which each trial's parameters are applied.
        child_target: The target of the trials' runs, under the study's parent run.
    """

    def __init__(
        self,
        study: optuna.Study,
        storage_url: str,
        space: SearchSpace,
        base_spec: RunSpec,
        child_target: RunTarget,
    ) -> None:
        self._study = study
        self._storage_url = storage_url
        self._space = space
        self._base_spec = base_spec
        self._child_target = child_target
        self._consecutive_failure_causes: list[str] = []

    def run(self, executor: Executor, trial_count: int) -> None:
        """Run trials on `executor` until `trial_count` trials of the study are complete or pruned.

        The first trial of a new study evaluates the model's default settings.

        Raises:
            AbsaError: Too many consecutive trials failed.
        """
        if not self._study.trials:
            default_values = self._space.get_default_values(self._base_spec.config)
            self._study.enqueue_trial(default_values, {IS_DEFAULT_TRIAL: True})
        trial_numbers: dict[Future[TrialOutcome], int] = {}
        remaining_count = max(trial_count - self.count_successful_trials(), 0)
        with progress.track_stage("trials", remaining_count) as advance:
            while (remaining_count := trial_count - self.count_successful_trials()) > 0:
                self._check_failure_limit()
                if len(trial_numbers) < min(executor.slots, remaining_count):
                    trial = self._study.ask()
                    if future := self._submit_trial(trial, executor):
                        trial_numbers[future] = trial.number
                    continue
                for future in wait(trial_numbers, return_when=FIRST_COMPLETED).done:
                    number = trial_numbers.pop(future)
                    outcome = self._get_outcome(future, number)
                    self._finish_trial(number, outcome)
                    if outcome.state in _SUCCESSFUL_STATES:
                        advance(1)

    def count_successful_trials(self) -> int:
        """Return the number of complete and pruned trials."""
        return len(self._study.get_trials(deepcopy=False, states=_SUCCESSFUL_STATES))

    def requeue_unfinished(self) -> None:
        """Finish the trials that are marked as running. Call this only while no worker runs.

        A trial whose run has finished gets that run's outcome. Any other trial fails, and its
        parameters are enqueued again.
        """
        for trial in self._study.get_trials(states=[TrialState.RUNNING]):
            outcome = self._make_job(trial.number).terminate_stale_attempts()
            if outcome is None:
                # The process may have died before it had suggested all enqueued parameters.
                values = trial.system_attrs.get("fixed_params", {}) | trial.params
                is_default = trial.user_attrs.get(IS_DEFAULT_TRIAL)
                self._study.enqueue_trial(values, {IS_DEFAULT_TRIAL: True} if is_default else None)
                outcome = TrialOutcome(TrialState.FAIL, cause="Interrupted; queued again.")
            self._finish_trial(trial.number, outcome)
        self._consecutive_failure_causes.clear()

    def _submit_trial(self, trial: optuna.Trial, executor: Executor) -> Future[TrialOutcome] | None:
        """Sample and submit `trial`. If its config is invalid, fail the trial and return None."""
        config = self._base_spec.config
        values = self._space.suggest(trial, config, IS_DEFAULT_TRIAL in trial.user_attrs)
        try:
            spec = self._base_spec.with_config(config.with_values(values))
        except AbsaError as error:  # Individually valid values can form an invalid combination.
            self._finish_trial(trial.number, TrialOutcome.from_error(error))
            return None
        spec = replace(spec, validation=self._space.validation)
        return executor.submit(self._make_job(trial.number), spec)

    def _make_job(self, number: int) -> TrialJob:
        study_name = self._study.study_name
        return TrialJob(self._space, self._storage_url, study_name, number, self._child_target)

    def _get_outcome(self, future: Future[TrialOutcome], number: int) -> TrialOutcome:
        try:
            return future.result()
        except WorkerDiedError as error:
            outcome = self._make_job(number).terminate_stale_attempts()
            return outcome or TrialOutcome.from_error(error)

    def _finish_trial(self, number: int, outcome: TrialOutcome) -> None:
        trial = load_trial(self._study, self._storage_url, number)
        objective_values = None
        if outcome.state == TrialState.COMPLETE:
            objective_values = [outcome.metrics[name] for name in self._space.objectives]
            for name in outcome.metrics.keys() & INTERVAL_ATTRIBUTES:
                trial.set_user_attr(name, outcome.metrics[name])
        if outcome.state == TrialState.FAIL:
            trial.set_user_attr(FAILURE_CAUSE, outcome.cause)
            self._consecutive_failure_causes.append(outcome.cause)
        else:
            self._consecutive_failure_causes.clear()
        self._study.tell(number, objective_values, outcome.state)
        params = ", ".join(f"{key}={format_value(value)}" for key, value in trial.params.items())
        progress.report_note("trial", f"Trial {number} ({params}): {self._format_outcome(outcome)}")

    def _format_outcome(self, outcome: TrialOutcome) -> str:
        if outcome.state == TrialState.FAIL:
            return f"failed. {outcome.cause}"
        if outcome.state == TrialState.PRUNED:
            return "pruned"
        return ", ".join(
            f"{name} {format_score(outcome.metrics, name)}" for name in self._space.objectives
        )

    def _check_failure_limit(self) -> None:
        causes = self._consecutive_failure_causes
        has_succeeded = self.count_successful_trials() > 0
        if len(causes) >= (_MAX_CONSECUTIVE_FAILURES if has_succeeded else _MAX_INITIAL_FAILURES):
            cause, _ = Counter(causes).most_common(1)[0]
            raise AbsaError(
                f"The study stopped because {len(causes)} consecutive trials failed. "
                f"The most common cause: {cause}"
            )
