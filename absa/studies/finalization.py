"""The last step of a study: log its summary and plots, and score the best config on test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import optuna
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from absa.runner.executors.base import Executor
from absa.runner.run import RunResult, run_once
from absa.runner.run_metadata import write_config
from absa.runner.spec import RunSpec
from absa.studies.plots import write_plots
from absa.studies.trial import INTERVAL_ATTRIBUTES, IS_DEFAULT_TRIAL
from absa.tracking.location import get_store_directory
from absa.tracking.run_logger import RunLogger
from absa.tracking.store import RunTarget
from absa.tracking.tags import Role, Tag
from absa.utils import progress
from absa.utils.errors import AbsaError

_BEST_CONFIG_FILE = "best_config.yaml"
_STATES_BY_NAME = {
    "complete": TrialState.COMPLETE,
    "pruned": TrialState.PRUNED,
    "failed": TrialState.FAIL,
}


@dataclass(frozen=True)
class SearchResult:
    """The result of a study.

    Attributes:
        run_id: The id of the study's parent run.
        link: The URL of the parent run in the MLflow UI.
        metrics: The trial counts (`trials_*`), the objectives of the default and the best trial
            (`default_*`, `best_*`), and the winner's test scores (`test_*`).
        best_trial: The best trial.
        config_path: The best trial's config, for `absa train --config`.
        winner: The run that refitted the best config on train + dev and scored it on test.
    """

    run_id: str
    link: str
    metrics: dict[str, float]
    best_trial: FrozenTrial
    config_path: Path
    winner: RunResult


def finalize_study(
    study: optuna.Study,
    objectives: Sequence[str],
    base_spec: RunSpec,
    parent_logger: RunLogger,
    child_target: RunTarget,
    executor: Executor,
) -> SearchResult:
    """Log the study's summary, then refit its best config and score that on the test split.

    Args:
        study: A study without running trials.
        objectives: The objectives' names, in the order of the trials' values.
        base_spec: The spec to which the best trial's parameters are applied.
        parent_logger: The logger of the study's parent run.
        child_target: The target of the parent run's children.
        executor: The executor for the winner's run.

    Returns:
        The best trial, the winner's run and their metrics.

    Raises:
        AbsaError: No trial is complete.
    """
    best_trial = _select_best_trial(study)
    spec = base_spec.with_config(base_spec.config.with_values(best_trial.params | {"refit": True}))
    spec = replace(spec, tuned_on=base_spec.sources)

    # MLflow shows a metric's value at its highest step, which must be that of the last resumption.
    step = len(study.trials)
    summary = _summarize_study(study, objectives, best_trial)
    parent_logger.on_metrics(summary, step)
    parent_logger.set_tags({Tag.BEST_TRIAL: str(best_trial.number)})
    config_file = get_store_directory() / "best_configs" / f"{study.study_name}.yaml"
    write_config(spec, config_file)
    with parent_logger.open_artifact_directory() as directory:
        write_config(spec, directory / _BEST_CONFIG_FILE)
        write_plots(study, objectives, directory / "plots")

    winner = _run_winner(spec, best_trial.number, child_target, executor)
    test_scores = {key: value for key, value in winner.metrics.items() if key.startswith("test_")}
    parent_logger.on_metrics(test_scores, step)
    parent_logger.set_tags({Tag.MODEL_URI: str(winner.model_uri), Tag.WINNER: winner.run_id})
    return SearchResult(
        run_id=parent_logger.run_id,
        link=parent_logger.link,
        metrics=summary | test_scores,
        best_trial=best_trial,
        config_path=config_file,
        winner=winner,
    )


def _select_best_trial(study: optuna.Study) -> FrozenTrial:
    """Rank by the first objective, and break ties by the other objectives, then by trial number."""
    complete_trials = study.get_trials(states=[TrialState.COMPLETE])
    if not complete_trials:
        raise AbsaError("Every trial was pruned, so there is no winner. Increase --trials.")

    def get_losses(trial: FrozenTrial) -> list[float]:
        return [
            -value if direction == StudyDirection.MAXIMIZE else value
            for direction, value in zip(study.directions, trial.values, strict=True)
        ]

    return min(complete_trials, key=get_losses)


def _summarize_study(
    study: optuna.Study, objectives: Sequence[str], best_trial: FrozenTrial
) -> dict[str, float]:
    trials = {name: study.get_trials(states=[state]) for name, state in _STATES_BY_NAME.items()}
    summary: dict[str, float] = {f"trials_{name}": len(trials[name]) for name in trials}
    for trial in trials["complete"]:
        if IS_DEFAULT_TRIAL in trial.user_attrs:
            summary |= _get_trial_metrics(trial, objectives, prefix="default_")
    return summary | _get_trial_metrics(best_trial, objectives, prefix="best_")


def _get_trial_metrics(
    trial: FrozenTrial, objectives: Sequence[str], prefix: str
) -> dict[str, float]:
    metrics = dict(zip(objectives, trial.values, strict=True))
    for name in trial.user_attrs.keys() & INTERVAL_ATTRIBUTES:
        metrics[name] = trial.user_attrs[name]
    return {prefix + name: value for name, value in metrics.items()}


def _run_winner(
    spec: RunSpec, trial_number: int, child_target: RunTarget, executor: Executor
) -> RunResult:
    tags = {**child_target.tags, Tag.ROLE: Role.WINNER, Tag.KEY: spec.key}
    target = replace(child_target, name=f"winner (trial {trial_number}), refitted", tags=tags)
    progress.report_note(
        "winner", f"The winner is trial {trial_number}. Its model is refitted on train + dev."
    )
    return executor.run_last(partial(run_once, target=target), spec)
