"""The training loop, on a linear network."""

from typing import NamedTuple

import numpy as np
import pytest
import torch

from absa.nn.network import TaggingNetwork, TrainingExample
from absa.nn.settings import TrainingSettings
from absa.nn.trainer import Trainer
from absa.utils import progress


class LinearInputs(NamedTuple):
    vectors: np.ndarray


class LinearNetwork(TaggingNetwork):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Dropout(0.2), torch.nn.Linear(2, 3))

    def compute_emissions(self, vectors):
        return self.layers(vectors)


class LossRecorder(progress.Callback):
    def __init__(self, interrupt_epoch):
        self.losses, self._interrupt_epoch = [], interrupt_epoch

    def on_metrics(self, values, step):
        self.losses.append((step, values["epoch_loss"]))
        if step == self._interrupt_epoch:
            raise KeyboardInterrupt


class TrainingResult(NamedTuple):
    best_epoch: int
    weights: list[float]
    losses: list[tuple[int, float]]


def run_training(compute_dev_f1=None, checkpoint=None, epochs=5, interrupt_epoch=None):
    rng = np.random.default_rng(0)
    sentences = [rng.normal(size=(1 + index % 4, 2)).astype(np.float32) for index in range(40)]
    examples = [
        TrainingExample(LinearInputs(vectors), (vectors[:, 0] > 0).astype(int).tolist())
        for vectors in sentences
    ]
    settings = TrainingSettings(epochs=epochs, patience=2, batch_size=4)
    trainer = Trainer(LinearNetwork, settings, 0, checkpoint)
    recorder = LossRecorder(interrupt_epoch)
    with progress.use_callbacks(recorder):
        trainer.train(examples, compute_dev_f1)
    weights = torch.cat([weight.flatten() for weight in trainer.best_network.parameters()])
    return TrainingResult(trainer.best_epoch, weights.tolist(), recorder.losses)


def test_early_stopping_keeps_the_best_epoch():
    dev_scores = iter([0, 0, 0, 50, 40, 45, 99])
    result = run_training(lambda network: next(dev_scores), epochs=7)
    assert (result.best_epoch, len(result.losses)) == (4, 6)
    assert result.weights == run_training(epochs=4).weights


@pytest.mark.parametrize(("is_damaged", "remaining_epochs"), [(False, 2), (True, 5)])
def test_resumed_run_matches_uninterrupted_run(tmp_path, is_damaged, remaining_epochs):
    checkpoint = tmp_path / "checkpoint"
    with pytest.raises(KeyboardInterrupt):
        run_training(checkpoint=checkpoint, interrupt_epoch=3)
    if is_damaged:
        checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    scored_networks = []

    def record_call(network):
        scored_networks.append(network)
        return 0

    assert run_training(record_call, checkpoint) == run_training()
    assert len(scored_networks) == remaining_epochs


def test_training_in_bfloat16_approximates_float32(monkeypatch):
    monkeypatch.setattr("absa.utils.device.has_native_bfloat16", lambda: False)
    float32_losses = run_training().losses
    monkeypatch.setattr("absa.utils.device.has_native_bfloat16", lambda: True)
    bfloat16_losses = run_training().losses
    assert bfloat16_losses != float32_losses
    assert np.allclose(bfloat16_losses, float32_losses, rtol=0.02)


def test_training_restores_the_callers_random_state_and_thread_count():
    original_thread_count, random_state = torch.get_num_threads(), torch.get_rng_state()
    thread_counts = set()

    def record_thread_count(network):
        thread_counts.add(torch.get_num_threads())
        return 0

    torch.set_num_threads(3)
    try:
        run_training(record_thread_count, epochs=1)
        assert (thread_counts, torch.get_num_threads()) == ({1}, 3)
    finally:
        torch.set_num_threads(original_thread_count)
    assert torch.equal(torch.get_rng_state(), random_state)
