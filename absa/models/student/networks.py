"""The two student architectures, and the distillation loss."""

from collections.abc import Sequence
from typing import override

import torch
from torch import Tensor, nn

from absa.features.encoder_source import EncoderSource
from absa.models.student.config import ConvolutionSettings, StudentConfig
from absa.nn.decoding import decode_argmax
from absa.nn.dropout import Dropout
from absa.nn.network import TrainingExample, concatenate_auxiliary_targets
from absa.nn.subword_network import SubwordNetwork, TransformerNetwork
from absa.text.bio import TAGS, Tagging
from absa.text.subwords import FloatArray, Subwords, SubwordTokenizer
from absa.utils.device import get_device

# The dilations of successive convolutional layers, repeated cyclically.
_DILATIONS = (1, 2, 4)


def compute_distillation_loss(logits: Tensor, tags: Tensor, probabilities: Tensor) -> Tensor:
    """Return the binary cross-entropy of the teacher's tag against all others, summed over words.

    A `Tagging` has the probability of the predicted tag only, so the teacher's full distribution
    is not available.

    Args:
        logits: The student's scores, of shape (words, tags).
        tags: The teacher's tag for each word.
        probabilities: The teacher's probability of each of those tags.
    """
    log_probabilities = logits.log_softmax(1)
    log_tag = log_probabilities.gather(1, tags[:, None])[:, 0]
    log_other_tags = log_probabilities.scatter(1, tags[:, None], -torch.inf).logsumexp(1)
    return -(probabilities * log_tag + (1 - probabilities) * log_other_tags).sum()


class StudentNetwork(SubwordNetwork):
    """A network with a softmax on each word, which is trained with the distillation loss.

    The `auxiliary_targets` of a training example are the probabilities of its tags.
    """

    @override
    def compute_loss(self, batch: Sequence[TrainingExample[Subwords]]) -> Tensor:
        logits = torch.cat(self.score_words(batch))
        tags = torch.tensor([tag for example in batch for tag in example.tags], device=get_device())
        return compute_distillation_loss(logits, tags, concatenate_auxiliary_targets(batch))

    @override
    def decode(self, sentence_emissions: Sequence[FloatArray]) -> list[Tagging]:
        return decode_argmax(sentence_emissions)


class TransformerStudentNetwork(StudentNetwork, TransformerNetwork):
    """The architecture `transformer`: a pretrained encoder with a linear head."""


class ConvolutionalStudentNetwork(StudentNetwork):
    """The architecture `convolutions`: residual dilated convolutions over subword embeddings.

    Args:
        embeddings: A pretrained encoder's embedding matrix, which PCA reduces to `settings.width`.
        settings: The sizes and the dropout rate.
        window_size: The maximum number of subwords in one forward pass.
    """

    def __init__(self, embeddings: Tensor, settings: ConvolutionSettings, window_size: int) -> None:
        super().__init__(window_size, learns_transitions=False)
        centred = embeddings - embeddings.mean(0)
        components = torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -settings.width :]
        reduced, width = centred @ components, components.shape[1]
        self.embedding = nn.Embedding.from_pretrained(reduced / reduced.std(), freeze=False)
        self.layers = nn.ModuleList(
            _DilatedConvolution(width, _DILATIONS[index % len(_DILATIONS)])
            for index in range(settings.layers)
        )
        self.dropout = Dropout(settings.dropout)
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, len(TAGS)))

    @override
    def compute_emissions(self, ids: Tensor) -> Tensor:
        states = self.dropout(self.embedding(ids))
        for layer in self.layers:
            states = states + self.dropout(layer(states))
        emissions: Tensor = self.head(states)
        return emissions


class _DilatedConvolution(nn.Module):
    """A convolution with kernel size 3, plus a projection of the sentence's mean state.

    It is written with linear layers, because the export quantises only those.
    """

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        # The attributes' names are keys in checkpoints and in exported graphs.
        self.near = nn.Linear(3 * width, width)  # The kernel.
        self.whole = nn.Linear(width, width, bias=False)  # The projection of the mean.

    @override
    def forward(self, states: Tensor) -> Tensor:
        states = self.norm(states)
        padded = nn.functional.pad(states, (0, 0, self.dilation, self.dilation))
        left, right = padded[:, : -2 * self.dilation], padded[:, 2 * self.dilation :]
        windows = torch.cat([left, states, right], dim=2)
        return torch.relu(self.near(windows) + self.whole(states.mean(1, keepdim=True)))


def build_network(
    config: StudentConfig, source: EncoderSource, tokenizer: SubwordTokenizer
) -> StudentNetwork:
    """Return a network of `config.architecture`, initialised from `source` and its `tokenizer`."""
    encoder = source.load_lower_layers()
    if config.architecture == "convolutions":
        embeddings = encoder.get_input_embeddings().weight.detach()
        return ConvolutionalStudentNetwork(
            embeddings, config.convolutions, config.encoder.content_length
        )
    # On a CPU, the fused attention kernels take twice as long to train in bfloat16.
    encoder.set_attn_implementation("eager")
    for module in encoder.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0  # Each sentence is seen too few times to overfit.
    return TransformerStudentNetwork(
        encoder,
        tokenizer,
        source.layers,
        config.encoder.content_length,
        layer_decay=1,
        learns_transitions=False,
    )
