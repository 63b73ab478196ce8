"""Fits the model that a run stores."""

from typing import Any, NamedTuple

from absa.models.base import Extractor, ModelConfig, TrainingContext
from absa.runner.validation import compute_dev_metrics
from absa.utils import progress
from absa.utils.cpu_timer import measure_cpu_time
from absa.utils.processes import open_process_pool


class FitResult(NamedTuple):
    """A fitted model, and the dev metrics of the fit that did not train on dev."""

    model: Extractor[Any]
    dev_metrics: dict[str, float]


def fit_final_model(
    model_class: type[Extractor[Any]], config: ModelConfig, training: TrainingContext
) -> FitResult:
    """Fit on train and score on dev, then refit on train + dev if `config.refit` is set.

    Args:
        model_class: The model to fit.
        config: Its parameters.
        training: The training data.

    Returns:
        The last fitted model, and the dev metrics of the first.
    """
    model_class.prepare(config, training)
    with measure_cpu_time() as timer:
        result = _fit_and_refit(model_class, config, training)
    if timer.is_valid:
        progress.report_metrics({"time/train_cpu_seconds": round(timer.seconds, 2)}, 0)
    return result


def _fit_and_refit(
    model_class: type[Extractor[Any]], config: ModelConfig, training: TrainingContext
) -> FitResult:
    if not config.refit:
        return _fit_and_score(model_class, config, training)
    if model_class.uses_dev:
        model, dev_metrics = _fit_and_score(model_class, config, training)
        with progress.prefix_metrics("refit/"):
            model = model_class.fit(model.get_refit_config(), training.make_refit_context())
        return FitResult(model, dev_metrics)
    # The refit does not depend on the first fit, so the two run in parallel.
    with open_process_pool(1) as pool:
        refit_future = pool.submit(model_class.fit, config, training.make_refit_context())
        dev_metrics = _fit_and_score(model_class, config, training).dev_metrics
        with progress.track_stage("finish refit"):
            return FitResult(refit_future.result(), dev_metrics)


def _fit_and_score(
    model_class: type[Extractor[Any]], config: ModelConfig, training: TrainingContext
) -> FitResult:
    model = model_class.fit(config, training)
    with progress.track_stage("score dev"):
        return FitResult(model, compute_dev_metrics(model, training))
