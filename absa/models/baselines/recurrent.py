"""The recurrent baselines: four presets of one RNN or LSTM tagger over word vectors."""

from typing import ClassVar, Literal, override

from pydantic import Field
from torch import Tensor, nn

from absa.models.base import Variants
from absa.models.baselines.word_network import WordInputs, WordNetwork, WordNetworkConfig
from absa.nn.dropout import Dropout
from absa.nn.network import TaggingNetwork
from absa.nn.settings import TrainingSettings
from absa.text.bio import TAGS


class RecurrentTrainingSettings(TrainingSettings):
    """The training loop, with more epochs by default."""

    epochs: int = Field(default=40, ge=1, le=10_000)
    """The maximum number of epochs."""
    patience: int = Field(default=6, ge=1)
    """Stop after this many epochs without a better dev F1. The best epoch is kept."""


class RecurrentConfig(WordNetworkConfig):
    """The parameters of the recurrent baselines."""

    cell: Literal["elman", "lstm"] = "lstm"
    """The type of recurrent cell."""
    bidirectional: bool = False
    """Also read each sentence backwards."""
    layers: int = Field(default=1, ge=1, le=8)
    """The number of recurrent layers."""
    hidden_size: int = Field(default=100, ge=1, le=4096)
    """The number of units in each direction of each layer."""
    window: int = Field(default=1, ge=0, le=5)
    """The number of words on each side whose vectors are concatenated with a word's vector."""
    training: RecurrentTrainingSettings = RecurrentTrainingSettings()


class RecurrentNetwork(TaggingNetwork[WordInputs]):
    """A recurrent tagger over context windows of word vectors of size `vector_size`."""

    def __init__(self, config: RecurrentConfig, vector_size: int) -> None:
        super().__init__(learns_transitions=False)
        self.window_radius = config.window
        self.dropout = Dropout(config.dropout)
        recurrent_class = nn.LSTM if config.cell == "lstm" else nn.RNN
        self.recurrent = recurrent_class(
            vector_size * (2 * config.window + 1),
            config.hidden_size,
            config.layers,
            batch_first=True,
            dropout=config.dropout if config.layers > 1 else 0,
            bidirectional=config.bidirectional,
        )
        direction_count = 2 if config.bidirectional else 1
        self.output = nn.Linear(direction_count * config.hidden_size, len(TAGS))

    @override
    def compute_emissions(self, vectors: Tensor) -> Tensor:
        radius = self.window_radius
        padded = nn.functional.pad(self.dropout(vectors.float()), (0, 0, radius, radius))
        windows = padded.unfold(dimension=1, size=2 * radius + 1, step=1).flatten(2)
        states, _ = self.recurrent(windows)
        emissions: Tensor = self.output(self.dropout(states))
        return emissions


class RecurrentExtractor(WordNetwork[RecurrentConfig]):
    """The base of the recurrent baselines, which differ only in their presets."""

    config_class = RecurrentConfig

    @classmethod
    @override
    def build(cls, config: RecurrentConfig, vector_size: int) -> RecurrentNetwork:
        return RecurrentNetwork(config, vector_size)


class Rnn(RecurrentExtractor):
    """An Elman RNN."""

    name = "rnn"
    variants: ClassVar[Variants] = {"elman": {"cell": "elman"}}


class Lstm(RecurrentExtractor):
    """A unidirectional LSTM with one layer."""

    name = "lstm"
    variants: ClassVar[Variants] = {"lstm": {"cell": "lstm", "bidirectional": False, "layers": 1}}


class BiLstm(RecurrentExtractor):
    """A bidirectional LSTM, without a context window."""

    name = "bi-lstm"
    variants: ClassVar[Variants] = {"bi-lstm": {"cell": "lstm", "bidirectional": True, "window": 0}}


class DeepLstm(RecurrentExtractor):
    """A unidirectional LSTM with three layers."""

    name = "deep-lstm"
    variants: ClassVar[Variants] = {"deep-lstm": {"cell": "lstm", "layers": 3}}
