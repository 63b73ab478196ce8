"""Scores a config on dev or by cross-validation, as a study's trials do. Test is never used."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from pydantic import Field

from absa.data.sentence import Sentence
from absa.data.splits import split_folds
from absa.metrics.intervals import compute_score_metrics
from absa.metrics.scores import Score, score_each_sentence
from absa.models.base import Extractor, ModelConfig, TrainingContext
from absa.models.tagger import Tagger
from absa.utils import progress
from absa.utils.errors import CorpusTooSmallError
from absa.utils.settings import Settings

type _FitFunction = Callable[[Any, TrainingContext], Tagger]

_FOLD_CURVE = "fold_dev_f1"


class FidelitySchedule(Settings):
    """The increasing budgets at which a trial is scored, for multi-fidelity optimisation."""

    parameter: str
    """The parameter that determines a trial's cost."""
    values: tuple[float, ...] = Field(min_length=2)
    """The values of `parameter`, from the cheapest to the one that gives the trial's score."""


class Validation(Settings):
    """How a study's trials are scored."""

    folds: int | None = Field(default=None, ge=2, le=20)
    """Cross-validate on train + dev with this many folds. Unset: score on dev."""
    stand_in: bool = False
    """Score the model's cheap proxy instead, for parameters that only affect feature selection."""
    ladder: FidelitySchedule | None = None
    """Score at increasing values of one parameter, so that a poor trial is pruned early."""

    @property
    def pruning_metric(self) -> str:
        """The name of the intermediate F1 metric that a pruner monitors."""
        if self.ladder:
            return "ladder_dev_f1"
        return _FOLD_CURVE if self.folds else "epoch_dev_f1"

    @property
    def step_count(self) -> int | None:
        """The number of values of `pruning_metric`, or None if it depends on the training."""
        return len(self.ladder.values) if self.ladder else self.folds

    def score(
        self, model_class: type[Extractor[Any]], config: ModelConfig, training: TrainingContext
    ) -> dict[str, float]:
        """Fit and score a config, and report `pruning_metric` after each fold or ladder step.

        Args:
            model_class: The model to fit.
            config: Its parameters.
            training: The train and dev sentences.

        Returns:
            The "dev_" metrics and the model's metrics. With `ladder`, those of its last value.

        Raises:
            CorpusTooSmallError: The corpus is too small, even at the last value of `ladder`.
        """
        fit = model_class.fit_proxy if self.stand_in else model_class.fit
        if self.ladder is None:
            return self._score_config(fit, config, training)
        for step, value in enumerate(self.ladder.values, start=1):
            step_config = config.with_values({self.ladder.parameter: value})
            step_training = training.with_checkpoint_suffix(f"step{step}")
            try:
                with progress.prefix_metrics(f"step{step}/"):
                    metrics = self._score_config(fit, step_config, step_training)
            except CorpusTooSmallError:
                if step == len(self.ladder.values):
                    raise
                continue  # The budget is too small to score, which is no evidence about the config.
            progress.report_metrics({self.pruning_metric: metrics["dev_f1"]}, step)
        return metrics

    def _score_config(
        self, fit: _FitFunction, config: ModelConfig, training: TrainingContext
    ) -> dict[str, float]:
        if self.folds is None:
            return compute_dev_metrics(fit(config, training), training)
        return _cross_validate(fit, config, training, self.folds)


def compute_dev_metrics(model: Tagger, training: TrainingContext) -> dict[str, float]:
    """Return the scores of `model` on `training.dev`, and the metrics that the model reports."""
    scores = _score_sentences(model, training.dev, training)
    return compute_score_metrics(scores, "dev_") | model.get_model_metrics()


def _cross_validate(
    fit: _FitFunction, config: ModelConfig, training: TrainingContext, fold_count: int
) -> dict[str, float]:
    """Return the scores pooled over all folds, and the mean of each of the model's metrics."""
    scores: list[Score] = []
    fold_metrics = []
    folds = split_folds([*training.train, *training.dev], fold_count)
    for fold, (train, held_out) in enumerate(folds, start=1):
        # No dev split: early stopping would select the epoch on the sentences that score it.
        held_out_texts = [sentence.text for sentence in held_out]
        fold_training = replace(training, train=train, dev=(), held_out_texts=held_out_texts)
        with progress.prefix_metrics(f"fold{fold}/"):
            model = fit(config, fold_training.with_checkpoint_suffix(f"fold{fold}"))
        scores += _score_sentences(model, held_out, fold_training)
        fold_metrics.append(model.get_model_metrics())
        progress.report_metrics({_FOLD_CURVE: sum(scores, Score()).f1}, fold)
    means = {name: fmean(metrics[name] for metrics in fold_metrics) for name in fold_metrics[0]}
    return compute_score_metrics(scores, "dev_") | means


def _score_sentences(
    model: Tagger, gold: Sequence[Sentence], training: TrainingContext
) -> list[Score]:
    """Score each sentence of `gold`, reusing the annotation that `training` has cached."""
    tokens_by_text = training.annotate(model.depth)
    texts = [sentence.text for sentence in gold]
    tokens = [tokens_by_text[text] for text in texts]
    return score_each_sentence(gold, model.extract_annotated(texts, tokens))
