"""The parameters of distillation, and the presets of the two student architectures."""

from pathlib import Path
from typing import Literal, override

from pydantic import Field

from absa.features.encoder_source import MINILM, EncoderSettings
from absa.models.base import Variants
from absa.models.common.teacher import TeacherConfig
from absa.nn.settings import FineTuningSettings
from absa.utils.settings import Settings

VARIANTS: Variants = {
    "small": {"architecture": "transformer", "encoder.name": MINILM},
    "tiny": {
        "architecture": "convolutions",
        "encoder.name": MINILM,
        "sentence_budget": 200_000,
        "training.batch_size": 64,
        "training.epochs": 30,
        "training.patience": 30,
        "training.learning_rate": 2e-3,
    },
}


class DistillationSettings(FineTuningSettings):
    """The training loop, with defaults for distillation."""

    batch_size: int = Field(default=32, ge=1)
    """The number of sentences in each optimiser step."""
    learning_rate: float = Field(default=1.5e-4, gt=0, le=1)
    """Adam's peak learning rate."""


class ConvolutionSettings(Settings):
    """The sizes and the dropout rate of the architecture `convolutions`."""

    layers: int = Field(default=4, ge=1, le=16)
    """The number of layers. Each combines a subword with two neighbours and the sentence mean."""
    width: int = Field(default=192, ge=1, le=1024)
    """The number of units in each layer, capped at the encoder's embedding size."""
    dropout: float = Field(default=0.1, ge=0, lt=1)
    """The dropout rate on the embeddings and after each layer."""


class StudentConfig(TeacherConfig):
    """The parameters of `Student`."""

    architecture: Literal["transformer", "convolutions"] = "transformer"
    """Fine-tune the encoder, or train convolutional layers over its subword embeddings."""
    encoder: EncoderSettings = EncoderSettings()
    convolutions: ConvolutionSettings = ConvolutionSettings()
    corpus_sentences: int = Field(default=30_000, ge=0, le=2_000_000)
    """The maximum number of corpus sentences that the teacher labels. 0 uses no teacher."""
    labelled_repeats: int = Field(default=2, ge=1, le=100)
    """The number of times that each gold sentence occurs in an epoch."""
    sentence_budget: int = Field(default=90_000, ge=1)
    """Stop after the epoch in which the total number of sentences seen reaches this value."""
    training: DistillationSettings = DistillationSettings()

    @property
    @override
    def uses_corpus(self) -> bool:
        return self.corpus_sentences > 0

    @property
    @override
    def has_teacher(self) -> bool:
        return self.uses_corpus

    @override
    def get_input_files(self) -> dict[str, Path]:
        return self.encoder.get_input_files() | super().get_input_files()
