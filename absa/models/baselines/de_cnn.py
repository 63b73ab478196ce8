"""DE-CNN (Xu, Liu, Shu and Yu, 2018): four convolutional layers over double embeddings.

The double embeddings are the frozen general and domain word vectors of `WordNetwork`. The first
layer has kernels of sizes 3 and 5, and the other three have kernels of size 5.
"""

from typing import ClassVar, override

import torch
from pydantic import Field
from torch import Tensor, nn

from absa.models.base import Variants
from absa.models.baselines.word_network import WordInputs, WordNetwork, WordNetworkConfig
from absa.nn.dropout import Dropout
from absa.nn.network import TaggingNetwork
from absa.text.bio import TAGS

_FIRST_KERNEL_SIZES = (3, 5)
_UPPER_KERNEL_SIZE = 5
_UPPER_LAYER_COUNT = 3


class DeCnnConfig(WordNetworkConfig):
    """The parameters of `DeCnn`."""

    filters: int = Field(default=128, ge=1, le=2048)
    """The number of filters per kernel size in the first layer. Upper layers have twice as many."""


class DeCnnNetwork(TaggingNetwork[WordInputs]):
    """The convolutional tagger, for word vectors of size `vector_size`."""

    def __init__(self, config: DeCnnConfig, vector_size: int) -> None:
        super().__init__(learns_transitions=False)
        channel_count = len(_FIRST_KERNEL_SIZES) * config.filters
        self.dropout = Dropout(config.dropout)
        # `first` and `upper` are keys in saved models.
        self.first = nn.ModuleList(
            nn.Conv1d(vector_size, config.filters, kernel_size, padding=kernel_size // 2)
            for kernel_size in _FIRST_KERNEL_SIZES
        )
        self.upper = nn.ModuleList(
            nn.Conv1d(
                channel_count, channel_count, _UPPER_KERNEL_SIZE, padding=_UPPER_KERNEL_SIZE // 2
            )
            for _ in range(_UPPER_LAYER_COUNT)
        )
        self.output = nn.Linear(channel_count, len(TAGS))

    @override
    def compute_emissions(self, vectors: Tensor) -> Tensor:
        vectors = self.dropout(vectors.float().transpose(1, 2))  # Conv1d takes channels first.
        states = torch.cat([convolution(vectors) for convolution in self.first], dim=1).relu()
        for convolution in self.upper:
            states = convolution(self.dropout(states)).relu()
        emissions: Tensor = self.output(states.transpose(1, 2))
        return emissions


class DeCnn(WordNetwork[DeCnnConfig]):
    """The DE-CNN extractor."""

    name = "de-cnn"
    config_class = DeCnnConfig
    variants: ClassVar[Variants] = {
        "de-cnn": {"dropout": 0.55, "training": {"epochs": 60, "patience": 10}}
    }

    @classmethod
    @override
    def build(cls, config: DeCnnConfig, vector_size: int) -> DeCnnNetwork:
        return DeCnnNetwork(config, vector_size)
