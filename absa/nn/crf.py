"""A CRF layer over BIO tags that cannot produce an invalid sequence."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from absa.text.bio import INSIDE, OUTSIDE, TAGS
from absa.text.subwords import FloatArray

# Finite, because -inf turns gradients into NaN.
_FORBIDDEN_SCORE = -1e6


class CrfLayer(nn.Module):
    """Learns `transitions[previous_tag, next_tag]`, and forbids I after O.

    A sentence starts and ends as if next to an O, so one matrix also holds the start and end
    scores. pytorch-crf computes the loss, and `absa.nn.decoding` decodes without torch.
    """

    def __init__(self) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(len(TAGS), len(TAGS)))

    def compute_loss(self, emissions: Tensor, tags: Sequence[Sequence[int]]) -> Tensor:
        """Return the negative log-likelihood, summed over the sentences.

        Args:
            emissions: Scores of shape (sentences, tokens, tags), padded to the longest sentence.
            tags: The gold tags of each sentence, without padding.
        """
        padded_tags = pad_sequence(
            list(map(torch.tensor, tags)), batch_first=True, padding_value=-1
        )
        padded_tags = padded_tags.to(emissions.device)
        transitions = self._constrain_transitions()
        parameters = {
            "transitions": transitions,
            "start_transitions": transitions[OUTSIDE],
            "end_transitions": transitions[:, OUTSIDE],
        }
        arguments = (emissions, padded_tags.clamp(min=0), padded_tags >= 0)
        log_likelihood: Tensor = torch.func.functional_call(_get_torchcrf(), parameters, arguments)
        return -log_likelihood

    def export_transitions(self) -> FloatArray:
        """Return the constrained transition matrix as a NumPy array."""
        return self._constrain_transitions().detach().cpu().numpy()

    def _constrain_transitions(self) -> Tensor:
        transitions = self.transitions.clone()
        transitions[OUTSIDE, INSIDE] = _FORBIDDEN_SCORE
        return transitions


@cache
def _get_torchcrf() -> nn.Module:
    """Return pytorch-crf's module, whose own parameters are unused: it has no constraints."""
    from torchcrf import CRF

    # Its initialisation must not consume the run's random numbers.
    with torch.random.fork_rng(devices=[]):
        module: nn.Module = CRF(len(TAGS), batch_first=True)
    return module
