"""Faster dropout for small networks, in which sampling the mask dominates the run time."""

from typing import override

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """Dropout that samples with `rand`. Torch's `bernoulli_` is much slower on many processors."""

    @override
    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0:
            return input
        keep_mask = torch.rand(input.shape, device=input.device) >= self.p
        return input * (keep_mask / (1 - self.p))
