"""The parameters of the training loop."""

from typing import Literal

from pydantic import Field

from absa.utils.settings import Settings


class TrainingSettings(Settings):
    """The training loop, with defaults for a network that is trained from scratch."""

    epochs: int = Field(default=20, ge=1, le=10_000)
    """The maximum number of epochs."""
    patience: int = Field(default=3, ge=1)
    """Stop after this many epochs without a better dev F1. The best epoch is kept."""
    batch_size: int = Field(default=32, ge=1)
    """The number of sentences in each optimiser step."""
    learning_rate: float = Field(default=1e-3, gt=0, le=1)
    """Adam's learning rate."""
    schedule: Literal["constant", "linear"] = "constant"
    """`linear` warms the learning rate up over the first 10% of `epochs`, then decays it to 0."""
    weight_averaging: float = Field(default=0.99, ge=0, lt=1)
    """The decay of the weights' moving average, which is scored and saved. 0 disables it."""
    gradient_clip: float = Field(default=5.0, gt=0)
    """The maximum norm of the gradient."""


class FineTuningSettings(TrainingSettings):
    """The training loop, with defaults for fine-tuning a pretrained encoder."""

    epochs: int = Field(default=6, ge=1, le=10_000)
    """The maximum number of epochs."""
    batch_size: int = Field(default=16, ge=1)
    """The number of sentences in each optimiser step."""
    learning_rate: float = Field(default=4e-5, gt=0, le=1)
    """Adam's peak learning rate for the encoder. The head uses at least 0.001."""
    schedule: Literal["constant", "linear"] = "linear"
    """`linear` warms the learning rate up over the first 10% of `epochs`, then decays it to 0."""
    gradient_clip: float = Field(default=1.0, gt=0)
    """The maximum norm of the gradient."""
