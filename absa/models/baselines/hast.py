"""HAST (Li, Bing, Li, Lam and Yang, 2018): history attention and selective transformation.

1. Two BiLSTMs read the word vectors, one for aspects and one for opinions.
2. `HistoryAttention` adds a summary of the preceding aspect states to each aspect state.
3. `OpinionSummary` summarises the sentence's opinion states for each word.
4. A linear layer scores the tags from the results of steps 2 and 3.

An auxiliary loss trains the opinion states to predict whether a word is in an opinion lexicon.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar, override

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from absa.features import orientation
from absa.models.base import TrainingContext, Variants
from absa.models.baselines.recurrent import RecurrentTrainingSettings
from absa.models.baselines.word_network import WordInputs, WordNetwork, WordNetworkConfig
from absa.nn.dropout import Dropout
from absa.nn.network import (
    TaggingNetwork,
    TrainingExample,
    concatenate_auxiliary_targets,
    stack_inputs,
)
from absa.text.annotation import Tokens
from absa.text.bio import TAGS
from absa.text.subwords import FloatArray
from absa.utils.device import autocast_bfloat16

# The minimum absolute semantic orientation, in bits, of an opinion word.
_MIN_OPINION_BITS = 1.5
# `OpinionSummary` works in chunks of words, or memory would be quadratic in the sentence length.
_SUMMARY_CHUNK_SIZE = 32


class HastConfig(WordNetworkConfig):
    """The parameters of `Hast`."""

    aspect_size: int = Field(default=100, ge=1, le=2048)
    """The number of units in each direction of the aspect BiLSTM."""
    opinion_size: int = Field(default=30, ge=1, le=2048)
    """The number of units in each direction of the opinion BiLSTM."""
    history: int = Field(default=5, ge=1, le=50)
    """The number of preceding words that the history attention attends to."""
    opinion_words: str | None = None
    """A file with one word per line. Unset: corpus words with a strong semantic orientation."""
    training: RecurrentTrainingSettings = RecurrentTrainingSettings()

    @property
    @override
    def uses_corpus(self) -> bool:
        return super().uses_corpus or self.opinion_words is None

    @override
    def get_input_files(self) -> dict[str, Path]:
        files = super().get_input_files()
        if self.opinion_words:
            files["opinion_words"] = Path(self.opinion_words).expanduser()
        return files


class HistoryAttention(nn.Module):
    """Truncated history attention: adds a weighted sum of the preceding outputs to each state.

    Args:
        state_size: The size of the input and output states.
        history_length: The number of preceding words to attend to.
    """

    def __init__(self, state_size: int, history_length: int) -> None:
        super().__init__()
        self.history_length = history_length
        # The attributes' names are keys in saved models.
        self.of_earlier = nn.Linear(state_size, state_size, bias=False)  # A preceding input.
        self.of_current = nn.Linear(state_size, state_size, bias=False)  # The current input.
        self.of_made = nn.Linear(state_size, state_size, bias=False)  # A preceding output.
        self.weigh = nn.Linear(state_size, 1, bias=False)  # The attention logit.

    @override
    def forward(self, states: Tensor) -> Tensor:
        input_keys, queries = self.of_earlier(states).unbind(1), self.of_current(states).unbind(1)
        history = slice(-self.history_length, None)
        outputs: list[Tensor] = []
        keys: list[Tensor] = []
        for state, input_key, query in zip(states.unbind(1), input_keys, queries, strict=True):
            if outputs:
                hidden = torch.stack(keys[history], 1) + query[:, None]
                attention = self.weigh(hidden.tanh()).softmax(1)
                state = state + (attention * torch.stack(outputs[history], 1)).sum(1).relu()
            outputs.append(state)
            keys.append(input_key + self.of_made(state))
        return torch.stack(outputs, 1)


class OpinionSummary(nn.Module):
    """Selective transformation of the opinion states for each word, pooled by bilinear attention.

    Args:
        aspect_size: The size of an aspect state.
        opinion_size: The size of an opinion state, and of the summary.
    """

    def __init__(self, aspect_size: int, opinion_size: int) -> None:
        super().__init__()
        # The attributes' names are keys in saved models.
        self.of_aspect = nn.Linear(aspect_size, opinion_size, bias=False)
        self.of_opinion = nn.Linear(opinion_size, opinion_size, bias=False)
        self.bilinear = nn.Linear(aspect_size, opinion_size, bias=False)
        self.bias = nn.Parameter(torch.zeros(1))

    @override
    def forward(self, aspect_states: Tensor, opinion_states: Tensor) -> Tensor:
        chunks = aspect_states.split(_SUMMARY_CHUNK_SIZE, dim=1)
        return torch.cat([self._summarise_chunk(chunk, opinion_states) for chunk in chunks], dim=1)

    def _summarise_chunk(self, aspect_states: Tensor, opinion_states: Tensor) -> Tensor:
        # The dimensions are (sentence, aspect position, opinion position, unit).
        gate = self.of_aspect(aspect_states)[:, :, None] + self.of_opinion(opinion_states)[:, None]
        transformed = opinion_states[:, None] + gate.relu()
        logits = (transformed * self.bilinear(aspect_states)[:, :, None]).sum(3) + self.bias
        summary: Tensor = (logits.tanh().softmax(2)[..., None] * transformed).sum(2)
        return summary


class HastNetwork(TaggingNetwork[WordInputs]):
    """The HAST tagger, for word vectors of size `vector_size`."""

    prediction_batch_size = 16

    def __init__(self, config: HastConfig, vector_size: int) -> None:
        super().__init__(learns_transitions=False)
        aspect_size, opinion_size = 2 * config.aspect_size, 2 * config.opinion_size
        make_bilstm = partial(nn.LSTM, vector_size, batch_first=True, bidirectional=True)
        self.dropout = Dropout(config.dropout)
        # The attributes' names are keys in saved models.
        self.aspects = make_bilstm(config.aspect_size)
        self.opinions = make_bilstm(config.opinion_size)
        self.history = HistoryAttention(aspect_size, config.history)
        self.summary = OpinionSummary(aspect_size, opinion_size)
        self.output = nn.Linear(aspect_size + opinion_size, len(TAGS))
        self.is_opinion = nn.Linear(opinion_size, 1)  # The head of the auxiliary task.

    @override
    def compute_emissions(self, vectors: Tensor) -> Tensor:
        emissions, _ = self._compute_emissions_and_opinion_states(vectors)
        return emissions

    @override
    def compute_loss(self, batch: Sequence[TrainingExample[WordInputs]]) -> Tensor:
        """Return the tagging loss plus the opinion word loss, both summed over `batch`."""
        (vectors,) = stack_inputs([example.inputs for example in batch])
        with autocast_bfloat16():
            emissions, opinion_states = self._compute_emissions_and_opinion_states(vectors)
            logits = self.is_opinion(self.dropout(opinion_states))[..., 0].float()
            opinion_loss = nn.functional.binary_cross_entropy_with_logits(
                logits, concatenate_auxiliary_targets(batch).view_as(logits), reduction="sum"
            )
        tags = [example.tags for example in batch]
        return self.crf.compute_loss(emissions.float(), tags) + opinion_loss

    def _compute_emissions_and_opinion_states(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        vectors = self.dropout(vectors.float())
        aspect_states, _ = self.aspects(vectors)
        aspect_states = self.history(aspect_states)
        opinion_states, _ = self.opinions(vectors)
        states = torch.cat([aspect_states, self.summary(aspect_states, opinion_states)], dim=2)
        return self.output(self.dropout(states)), opinion_states


class Hast(WordNetwork[HastConfig]):
    """The HAST extractor."""

    name = "hast"
    config_class = HastConfig
    variants: ClassVar[Variants] = {"hast": {}}

    @classmethod
    @override
    def build(cls, config: HastConfig, vector_size: int) -> HastNetwork:
        return HastNetwork(config, vector_size)

    @classmethod
    @override
    def make_auxiliary_target_function(
        cls, config: HastConfig, training: TrainingContext
    ) -> Callable[[Tokens], FloatArray]:
        """Return a function that labels each opinion word with 1, and each other word with 0."""
        lexicon = _load_opinion_lexicon(config, training)

        def label_opinion_words(tokens: Tokens) -> FloatArray:
            return np.array([word.lower() in lexicon for word in tokens.words], np.float32)

        return label_opinion_words


def _load_opinion_lexicon(config: HastConfig, training: TrainingContext) -> frozenset[str]:
    if path := config.get_input_files().get("opinion_words"):
        return orientation.read_lexicon(path)
    seed_words = orientation.POSITIVE_SEEDS, orientation.NEGATIVE_SEEDS
    orientations = orientation.compute_orientations(training.unlabelled_corpus, *seed_words)
    words = frozenset(word for word, bits in orientations.items() if abs(bits) >= _MIN_OPINION_BITS)
    return words.union(*seed_words)
