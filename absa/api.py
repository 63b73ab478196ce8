"""The public functions. Each imports its dependencies when called, so `import absa` is fast."""

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from absa.models.base import Extractor
    from absa.runner.run import RunResult


def load(reference: str | os.PathLike[str]) -> "Extractor[Any]":
    """Load a trained model.

    Args:
        reference: A saved model's directory, a run ID, a registered `NAME` or `NAME@ALIAS`, or a
            `runs:/` or `models:/` URI.

    Returns:
        The model. Its `extract(texts)` finds aspect terms.

    Raises:
        AbsaError: `reference` names no model, or the model's files are damaged.
    """
    from absa.models.registry import load_model
    from absa.tracking.model_uris import open_model_directory

    with open_model_directory(reference) as directory:
        return load_model(directory)


def train(
    model: str,
    dataset: str = "sample",
    *,
    variant: str | None = None,
    seed: int = 0,
    register: str | None = None,
    **config: Any,
) -> "RunResult":
    """Train a model, score it on dev and test, and log it in the tracking store.

    Args:
        model: The model's name, such as "mfe-crf" or "beeae".
        dataset: An installed dataset's name, or "semeval" for a run on each SemEval dataset.
        variant: A named preset of the model's parameters. Default: the model's first variant.
        seed: The seed of all random choices in training.
        register: A name under which to add the model to MLflow's registry.
        **config: The model's parameters. Nested ones are dicts, as in `training={"epochs": 5}`.

    Returns:
        The run's ID, metrics and model URI.

    Raises:
        AbsaError: A name or parameter is invalid, the data is unusable, or the store fails.
    """
    from absa.runner.run import run_all
    from absa.runner.spec import make_specs
    from absa.utils.console import ConsoleCallback
    from absa.utils.progress import use_callbacks

    with use_callbacks(ConsoleCallback()):
        return run_all(make_specs(model, dataset, variant, seed, config), register=register)
