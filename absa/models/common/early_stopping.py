"""The base of extractors whose epoch count is chosen on dev. Importing it doesn't import torch."""

from typing import override

from absa.models.base import Extractor, ModelConfig


class EarlyStoppingExtractor[Config: ModelConfig](Extractor[Config]):
    """An extractor that is trained with torch, and whose config has `training.epochs`.

    Attributes:
        best_epoch: The epoch with the best dev F1, which a refit trains for. None after loading.
    """

    best_epoch: int | None = None

    @classmethod
    @override
    def get_training_gpu(cls) -> str | None:
        from absa.utils.device import get_gpu_name

        return get_gpu_name()

    @override
    def get_refit_config(self) -> Config:
        if not self.best_epoch:
            return self.config
        return self.config.with_values({"training.epochs": self.best_epoch})

    @override
    def get_model_metrics(self) -> dict[str, float]:
        return {"best_epoch": self.best_epoch} if self.best_epoch else {}
