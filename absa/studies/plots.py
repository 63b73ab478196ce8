"""A study's history, slice, importance and Pareto plots."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState

from absa.studies.trial import IS_DEFAULT_TRIAL


def write_plots(study: optuna.Study, objectives: Sequence[str], directory: Path) -> None:
    """Write the plots of `study` as PNG files, omitting those for which it has too few trials.

    Args:
        study: A study with at least one complete trial.
        objectives: The objectives' names. All plots but the Pareto front show only the first.
        directory: The directory to create for the files.
    """
    from optuna.visualization import matplotlib as plots

    # The history plot shows the running best only without `target`, so pass it only if required.
    target_kwargs: dict[str, Any] = {"target_name": objectives[0]}
    if len(objectives) > 1:
        target_kwargs["target"] = lambda trial: trial.values[0]
    complete_trials = study.get_trials(states=[TrialState.COMPLETE])
    directory.mkdir(parents=True)
    # Optuna warns that each of these plots is experimental.
    with warnings.catch_warnings(action="ignore"), _use_headless_backend():
        history = plots.plot_optimization_history(study, **target_kwargs)
        _save_plot(history, directory / "history.png")
        if any(trial.params for trial in complete_trials):
            _save_plot(plots.plot_slice(study, **target_kwargs), directory / "slice.png")
        importance_study = _make_importance_study(study, complete_trials)
        if importance_study is not None:
            importances = plots.plot_param_importances(importance_study, target_name=objectives[0])
            _save_plot(importances, directory / "importance.png")
        if len(objectives) > 1:
            pareto_front = plots.plot_pareto_front(study, target_names=list(objectives))
            _save_plot(pareto_front, directory / "pareto.png")


@contextmanager
def _use_headless_backend() -> Iterator[None]:
    """Draw without a display, then restore the caller's backend and style, which Optuna changes."""
    with matplotlib.rc_context():
        previous_backend = matplotlib.get_backend()
        matplotlib.use("agg")
        try:
            yield
        finally:
            # MPLBACKEND may name a backend that can't be loaded in this process.
            matplotlib.use(previous_backend, force=False)


def _make_importance_study(
    study: optuna.Study, complete_trials: Sequence[FrozenTrial]
) -> optuna.Study | None:
    """Return a copy of `study` with only its first objective, or None if that is constant.

    The default trial is omitted if it lacks parameters, as when its values are outside the space.
    """
    max_parameter_count = max(len(trial.params) for trial in complete_trials)
    trials = [
        trial
        for trial in complete_trials
        if len(trial.params) == max_parameter_count or IS_DEFAULT_TRIAL not in trial.user_attrs
    ]
    if len({trial.values[0] for trial in trials}) < 2:
        return None
    # In a multi-objective study, Optuna would assume that the `target` objective is minimised.
    importance_study = optuna.create_study(direction=study.directions[0])
    for trial in trials:
        importance_study.add_trial(
            optuna.create_trial(
                params=trial.params, distributions=trial.distributions, value=trial.values[0]
            )
        )
    return importance_study


def _save_plot(axes: Any, path: Path) -> None:
    """Save and close the figure of `axes`, which is one Axes or an array of them."""
    from matplotlib import pyplot

    figure = np.ravel(axes)[0].figure
    figure.savefig(path, dpi=110, bbox_inches="tight")
    pyplot.close(figure)
