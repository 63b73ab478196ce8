"""The base class of tagging networks, and the examples that they train on."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from absa.nn.crf import CrfLayer
from absa.nn.decoding import decode_viterbi
from absa.text.bio import Tagging
from absa.text.subwords import FloatArray
from absa.utils.batching import batch_by_length
from absa.utils.device import autocast_bfloat16, configure_torch, get_device

# The inputs for one sentence. Each network declares a `NamedTuple` of arrays, whose first field
# has a row for each position of the sequence that the network reads.
type NetworkInputs = tuple[NDArray[Any], ...]


@dataclass(frozen=True, slots=True)
class TrainingExample[Inputs: NetworkInputs]:
    """One training sentence, or one window of a long sentence.

    Attributes:
        inputs: The arrays that the network reads.
        tags: The target tag of each word.
        auxiliary_targets: A number for each word, for a network with a custom loss: HAST's
            opinion labels, or a teacher's probability of each tag in `tags`.
    """

    inputs: Inputs
    tags: Sequence[int]
    auxiliary_targets: FloatArray | None = None


class TaggingNetwork[Inputs: NetworkInputs = Any](nn.Module, ABC):
    """A network that scores each tag of each word, followed by a CRF layer.

    A subclass implements `compute_emissions`. All sentences of a batch have the same length, so
    there is no padding to mask.

    Args:
        learns_transitions: If False, the transition scores stay zero. The CRF is then a softmax
            on each word that excludes invalid tag sequences.

    Attributes:
        prediction_batch_size: The maximum number of sentences in a batch of `tag`.
    """

    prediction_batch_size = 64

    def __init__(self, learns_transitions: bool = True) -> None:
        super().__init__()
        self.crf = CrfLayer().requires_grad_(learns_transitions)

    @abstractmethod
    def compute_emissions(self, *args: Any, **kwargs: Any) -> Tensor:
        """Return the emission scores of a batch, of shape (sentences, positions, tags).

        A subclass declares one tensor parameter for each field of `Inputs`, in order. The first
        dimension of each tensor is the sentence.
        """

    def compute_loss(self, batch: Sequence[TrainingExample[Inputs]]) -> Tensor:
        """Return the CRF's negative log-likelihood, summed over `batch`."""
        with autocast_bfloat16():
            emissions = self.compute_emissions(*stack_inputs([example.inputs for example in batch]))
        return self.crf.compute_loss(emissions.float(), [example.tags for example in batch])

    def group_parameters(self, learning_rate: float) -> dict[float, list[nn.Parameter]]:
        """Return the parameters by their learning rate, given the configured `learning_rate`."""
        return {learning_rate: list(self.parameters())}

    @torch.inference_mode()
    def tag(self, sentences: Sequence[Inputs]) -> list[Tagging]:
        """Tag `sentences` in float32, so that a saved model gives the same terms on any machine."""
        self.eval()
        with configure_torch():
            return self.decode(self.score_sentences(sentences))

    def score_sentences(self, sentences: Sequence[Inputs]) -> list[FloatArray]:
        """Batch `sentences` by length, and return their emissions, each of shape (words, tags)."""
        sentence_emissions: dict[int, FloatArray] = {}
        lengths = [get_sequence_length(inputs) for inputs in sentences]
        for batch in batch_by_length(lengths, self.prediction_batch_size):
            emissions = self.compute_emissions(*stack_inputs([sentences[index] for index in batch]))
            sentence_emissions.update(zip(batch, emissions.float().cpu().numpy(), strict=True))
        return [sentence_emissions[index] for index in range(len(sentences))]

    def decode(self, sentence_emissions: Sequence[FloatArray]) -> list[Tagging]:
        """Return the best tags of each sentence, given the result of `score_sentences`."""
        return decode_viterbi(sentence_emissions, self.crf.export_transitions())


def get_sequence_length(inputs: NetworkInputs) -> int:
    """Return the number of words or subwords in `inputs`, by which sentences are batched."""
    sequence, *_ = inputs
    return len(sequence)


def stack_inputs(sentences: Sequence[NetworkInputs]) -> list[Tensor]:
    """Stack each field of `sentences`, which have equal lengths, into a tensor on the device."""
    return [
        torch.from_numpy(np.stack(arrays)).to(get_device())
        for arrays in zip(*sentences, strict=True)
    ]


def concatenate_auxiliary_targets(batch: Sequence[TrainingExample[Any]]) -> Tensor:
    """Return the `auxiliary_targets` of all words in `batch`, as one vector on the device."""
    arrays = []
    for example in batch:
        assert example.auxiliary_targets is not None
        arrays.append(example.auxiliary_targets)
    return torch.from_numpy(np.concatenate(arrays)).to(get_device())
