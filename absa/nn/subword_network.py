"""Networks that read subwords, and tag each word by the emissions of its first subword.

Emissions are the logits of the BIO tags, which are the input of the CRF layer.
"""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, override

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from absa.nn.network import TaggingNetwork, TrainingExample
from absa.text.bio import TAGS, repair_tags
from absa.text.subwords import (
    FloatArray,
    Subwords,
    SubwordTokenizer,
    TokenIds,
    apply_to_words,
    iter_windows,
)
from absa.utils.device import autocast_bfloat16, get_device

# The head and the CRF are not pretrained, so they need a higher rate than the encoder.
_MIN_HEAD_LEARNING_RATE = 1e-3
_HEAD_DROPOUT = 0.1


class SubwordNetwork(TaggingNetwork[Subwords]):
    """A tagging network over subword ids.

    Args:
        window_size: The maximum number of subwords in one forward pass, without special tokens.
            Longer sentences are split into overlapping windows.
        learns_transitions: If False, the CRF's transition scores stay zero.
    """

    def __init__(self, window_size: int, learns_transitions: bool) -> None:
        super().__init__(learns_transitions)
        self.window_size = window_size

    @abstractmethod
    @override
    def compute_emissions(self, ids: Tensor) -> Tensor:
        """Return emissions of shape (sentences, subwords, tags) for a batch of subword `ids`."""

    @override
    def compute_loss(self, batch: Sequence[TrainingExample[Subwords]]) -> Tensor:
        # The sentences have equal numbers of subwords, but not of words.
        emissions = pad_sequence(self.score_words(batch), batch_first=True)
        return self.crf.compute_loss(emissions, [example.tags for example in batch])

    def score_words(self, batch: Sequence[TrainingExample[Subwords]]) -> list[Tensor]:
        """Return the emissions of each training example in `batch`, of shape (words, tags)."""
        ids = torch.from_numpy(np.stack([example.inputs.ids for example in batch])).to(get_device())
        with autocast_bfloat16():
            batch_emissions = self.compute_emissions(ids).float()
        return [
            emissions[example.inputs.word_starts]
            for emissions, example in zip(batch_emissions, batch, strict=True)
        ]

    @override
    def score_sentences(self, sentences: Sequence[Subwords]) -> list[FloatArray]:
        return apply_to_words(sentences, self.score_subwords, self.window_size)

    def score_subwords(self, ids: TokenIds) -> FloatArray:
        """Return `compute_emissions(ids)`, with NumPy arrays in place of tensors."""
        return self.compute_emissions(torch.from_numpy(ids).to(get_device())).float().cpu().numpy()


class TransformerNetwork(SubwordNetwork):
    """A pretrained transformer encoder, followed by a linear head.

    Args:
        encoder: A `transformers` model.
        tokenizer: The encoder's tokenizer.
        layer_indices: The hidden states whose mean the head reads. 0 is the embedding layer.
        window_size: The maximum number of subwords in one forward pass, without special tokens.
        layer_decay: The ratio of each encoder layer's learning rate to that of the next layer.
        learns_transitions: If False, the CRF's transition scores stay zero.
    """

    def __init__(
        self,
        encoder: Any,
        tokenizer: SubwordTokenizer,
        layer_indices: range,
        window_size: int,
        layer_decay: float,
        learns_transitions: bool = True,
    ) -> None:
        super().__init__(window_size, learns_transitions)
        self.encoder = encoder
        self.layer_indices, self.layer_decay = layer_indices, layer_decay
        self.cls_token_id, self.sep_token_id = tokenizer.cls_token_id, tokenizer.sep_token_id
        # Freeze the embeddings. Most subwords never occur in training, and updating only those
        # that do would move them away from similar, unseen subwords.
        encoder.get_input_embeddings().requires_grad_(False)
        self.dropout = nn.Dropout(_HEAD_DROPOUT)
        self.head = nn.Linear(encoder.config.hidden_size, len(TAGS))

    @override
    def compute_emissions(self, ids: Tensor) -> Tensor:
        ids = nn.functional.pad(ids, (1, 0), value=self.cls_token_id)
        ids = nn.functional.pad(ids, (0, 1), value=self.sep_token_id)
        hidden_states = self.encoder(ids, output_hidden_states=True).hidden_states
        first_states, *other_states = (hidden_states[index] for index in self.layer_indices)
        mean_states = sum(other_states, first_states) / len(self.layer_indices)
        emissions: Tensor = self.head(self.dropout(mean_states))
        return emissions[:, 1:-1]  # Without the special tokens.

    @override
    def group_parameters(self, learning_rate: float) -> dict[float, list[nn.Parameter]]:
        groups = defaultdict(list)
        for name, parameter in self.named_parameters():
            if name.startswith("encoder."):
                # "layer.3." has index 4, as in `hidden_states`. The embeddings have index 0.
                match = re.search(r"\.(\d+)\.", name)
                layer_index = int(match[1]) + 1 if match else 0
                decay = self.layer_decay ** (self.layer_indices[-1] - layer_index)
                groups[learning_rate * decay].append(parameter)
            else:
                groups[max(learning_rate, _MIN_HEAD_LEARNING_RATE)].append(parameter)
        return groups


def make_training_windows(
    subwords: Subwords,
    tags: Sequence[int],
    window_size: int,
    auxiliary_targets: FloatArray | None = None,
) -> Iterator[TrainingExample[Subwords]]:
    """Yield a training example for each window of a sentence in which a word starts.

    Args:
        subwords: The sentence.
        tags: The target tag of each word. An I at the start of a window becomes a B.
        window_size: The maximum number of subwords in a window.
        auxiliary_targets: A number for each word, which is split like `tags`.
    """
    for window in iter_windows(len(subwords.ids), window_size):
        words = slice(*np.searchsorted(subwords.word_starts, [window.start, window.end]))
        if words.start == words.stop:
            continue
        ids = subwords.ids[window.start : window.end]
        yield TrainingExample(
            Subwords(ids, subwords.word_starts[words] - window.start),
            repair_tags(tags[words]),
            None if auxiliary_targets is None else auxiliary_targets[words],
        )
