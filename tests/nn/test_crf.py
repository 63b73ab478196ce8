"""The CRF layer and the NumPy decoder, against brute force and pytorch-crf."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchcrf import CRF

from absa.nn.crf import CrfLayer
from absa.nn.decoding import decode_viterbi
from absa.text.bio import INSIDE, OUTSIDE


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(1, 4))
@torch.no_grad()
def test_decoder_and_loss_match_enumeration_of_valid_paths(seed, length):
    torch.manual_seed(seed)
    layer, emissions = CrfLayer(), 3 * torch.randn(1, length, 3)
    layer.transitions.normal_()
    paths = [
        path
        for path in product(range(3), repeat=length)
        if (OUTSIDE, INSIDE) not in pairwise((OUTSIDE, *path))
    ]
    scores = [
        sum(emissions[0, index, tag] for index, tag in enumerate(path))
        + sum(layer.transitions[pair] for pair in pairwise((OUTSIDE, *path, OUTSIDE)))
        for path in paths
    ]
    probabilities = dict(zip(paths, torch.stack(scores).softmax(0).tolist(), strict=True))
    best_path = max(paths, key=probabilities.get)
    marginals = [
        sum(probabilities[path] for path in paths if path[index] == tag)
        for index, tag in enumerate(best_path)
    ]

    (tagging,) = decode_viterbi(emissions.numpy(), layer.export_transitions())
    assert tuple(tagging.tags) == best_path
    assert tagging.probabilities == pytest.approx(marginals, abs=1e-4)
    expected_loss = -np.log(probabilities[best_path])
    assert layer.compute_loss(emissions, [best_path]) == pytest.approx(expected_loss, abs=1e-4)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.lists(st.integers(1, 30), min_size=1, max_size=5))
@torch.no_grad()
def test_decoder_matches_pytorch_crf_and_loss_ignores_padding(seed, lengths):
    torch.manual_seed(seed)
    layer, reference = CrfLayer(), CRF(3, batch_first=True)
    layer.transitions.normal_()
    transitions = torch.from_numpy(layer.export_transitions())
    reference.transitions.copy_(transitions)
    reference.start_transitions.copy_(transitions[OUTSIDE])
    reference.end_transitions.copy_(transitions[:, OUTSIDE])
    emissions = 3 * torch.randn(len(lengths), max(lengths), 3)
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    unpadded = [rows[:length] for rows, length in zip(emissions, lengths, strict=True)]

    taggings = decode_viterbi([rows.numpy() for rows in unpadded], transitions.numpy())
    paths = [tagging.tags for tagging in taggings]
    assert paths == reference.decode(emissions, mask)
    expected_loss = sum(
        layer.compute_loss(rows[None], [path]).item()
        for rows, path in zip(unpadded, paths, strict=True)
    )
    assert layer.compute_loss(emissions, paths).item() == pytest.approx(expected_loss, abs=1e-3)
