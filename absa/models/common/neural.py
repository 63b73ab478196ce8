"""The base of extractors that predict with a torch network."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, override

from safetensors.torch import load_file, save

from absa.metrics.scores import score_taggings
from absa.models.base import ModelConfig, TrainingContext
from absa.models.common.early_stopping import EarlyStoppingExtractor
from absa.nn.network import NetworkInputs, TaggingNetwork, TrainingExample
from absa.nn.settings import TrainingSettings
from absa.nn.trainer import Trainer
from absa.text.annotation import Tokens
from absa.text.bio import Tagging
from absa.utils.device import get_device, get_gpu_name

_WEIGHTS_FILE = "network.safetensors"


class NeuralExtractor[Config: ModelConfig](EarlyStoppingExtractor[Config]):
    """Tags with a network, and saves its weights.

    A subclass implements `make_inputs`, calls `train_network` in `fit`, and calls `load_weights`
    in `read_files`. The weights are stored under the names of the network's attributes, so
    renaming an attribute breaks saved models.

    Attributes:
        network: The trained network.
    """

    network: TaggingNetwork

    @abstractmethod
    def make_inputs(self, sentences: Sequence[Tokens]) -> Sequence[NetworkInputs]:
        """Return the network's inputs for each of `sentences`."""

    @classmethod
    @override
    def get_prediction_gpu(cls) -> str | None:
        return get_gpu_name()

    @override
    def tag(self, sentences: Sequence[Tokens]) -> list[Tagging]:
        return self.network.tag(self.make_inputs(sentences))

    @override
    def write_files(self, directory: Path) -> None:
        # Cloned, because on a GPU an LSTM's weights are views of one buffer.
        weights = {key: value.cpu().clone() for key, value in self.network.state_dict().items()}
        (directory / _WEIGHTS_FILE).write_bytes(save(weights))


def load_weights[Network: TaggingNetwork](network: Network, directory: Path) -> Network:
    """Load the weights in `directory` into `network`, and return it on the compute device."""
    network.load_state_dict(load_file(directory / _WEIGHTS_FILE))
    return network.to(get_device())


def train_network[Network: TaggingNetwork](
    build_network: Callable[[], Network],
    settings: TrainingSettings,
    training: TrainingContext,
    annotated: Mapping[str, Sequence[Tokens]],
    examples: Sequence[TrainingExample[Any]],
    dev_inputs: Sequence[NetworkInputs],
) -> tuple[Network, int]:
    """Train a network, with early stopping on dev F1.

    Args:
        build_network: Creates the untrained network. It is called with torch seeded.
        settings: The parameters of the training loop.
        training: Provides the dev labels, the seed and the checkpoint file.
        annotated: The result of `training.annotate`.
        examples: The training data.
        dev_inputs: The inputs for each annotated sentence of dev. If empty, all epochs run.

    Returns:
        The network of the best epoch, and that epoch, counted from 1.

    Raises:
        AbsaError: If training diverges.
    """

    def compute_dev_f1(network: TaggingNetwork) -> float:
        return score_taggings(training.dev, annotated, network.tag(dev_inputs)).f1

    trainer = Trainer(build_network, settings, training.seed, training.checkpoint)
    trainer.train(examples, compute_dev_f1 if dev_inputs else None)
    return trainer.best_network, trainer.best_epoch
