"""The training loop: Adam, weight averaging, early stopping and a checkpoint after each epoch."""

import contextlib
import copy
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from absa.nn.network import TaggingNetwork, TrainingExample, get_sequence_length
from absa.nn.settings import TrainingSettings
from absa.utils import progress
from absa.utils.atomic import write_file_atomically
from absa.utils.batching import batch_by_length, iter_chunks
from absa.utils.cpu_timer import invalidate_cpu_time
from absa.utils.device import configure_torch, get_device
from absa.utils.errors import AbsaError

_WARMUP_FRACTION = 0.1


@dataclass
class _TrainingState:
    """The progress of training. A checkpoint stores these fields by name."""

    curves: list[dict[str, float]] = field(default_factory=list)
    steps: int = 0
    best_epoch: int = 0
    best_f1: float = 0.0


class Trainer[Network: TaggingNetwork]:
    """Trains one network. Each epoch has its own seed, so resuming doesn't change the result.

    Args:
        build_network: Creates the untrained network.
        settings: The parameters of the loop.
        seed: Seeds the initial weights, the batch order and dropout.
        checkpoint: The file to save to after each epoch and to resume from, or None.

    Attributes:
        best_network: The network with the averaged weights of the best epoch.
    """

    def __init__(
        self,
        build_network: Callable[[], Network],
        settings: TrainingSettings,
        seed: int,
        checkpoint: Path | None,
    ) -> None:
        self._settings, self._seed, self._checkpoint = settings, seed, checkpoint
        with configure_torch(), _seed_torch(seed):
            self._network = build_network().to(get_device())
        self.best_network = copy.deepcopy(self._network).to(get_device())
        self._average = AveragedModel(
            self._network, get_device(), multi_avg_fn=self._update_average
        )
        self._average.update_parameters(self._network)  # The first update only copies.
        groups = self._network.group_parameters(settings.learning_rate)
        self._learning_rates = list(groups)
        self._optimizer = torch.optim.Adam(
            [{"params": parameters} for parameters in groups.values()], fused=True
        )
        self._state = _TrainingState()

    @property
    def best_epoch(self) -> int:
        """The epoch, counted from 1, whose weights `best_network` has."""
        return self._state.best_epoch

    def train(
        self,
        examples: Sequence[TrainingExample[Any]],
        compute_dev_f1: Callable[[Network], float] | None,
    ) -> None:
        """Train until the last epoch or early stopping, and leave the result in `best_network`.

        Args:
            examples: The training data.
            compute_dev_f1: Scores a network on dev. With None, the last epoch is the best.

        Raises:
            AbsaError: If the loss is not finite.
        """
        self._load_checkpoint()
        state, averaged_network = self._state, cast(Network, self._average.module)
        with (
            configure_torch(),
            progress.track_stage("train network", self._settings.epochs) as advance,
        ):
            advance(len(state.curves))
            while not self._should_stop():
                epoch = len(state.curves) + 1
                metrics = {"epoch_loss": self._run_epoch(epoch, examples, advance)}
                if compute_dev_f1:
                    metrics["epoch_dev_f1"] = compute_dev_f1(averaged_network)
                dev_f1 = metrics.get("epoch_dev_f1", 0.0)
                if dev_f1 >= state.best_f1:
                    state.best_epoch, state.best_f1 = epoch, dev_f1
                    self.best_network.load_state_dict(averaged_network.state_dict())
                state.curves.append(metrics)
                self._save_checkpoint()
                progress.report_metrics(metrics, epoch)

    def _should_stop(self) -> bool:
        epoch_count, settings = len(self._state.curves), self._settings
        return epoch_count >= settings.epochs or epoch_count - self.best_epoch >= settings.patience

    def _run_epoch(
        self,
        epoch: int,
        examples: Sequence[TrainingExample[Any]],
        advance: progress.Advance,
    ) -> float:
        """Return the epoch's mean loss per sentence."""
        rng = np.random.default_rng([self._seed, epoch])
        torch_seed = int(rng.integers(1 << 62))
        batch_size, order = self._settings.batch_size, rng.permutation(len(examples)).tolist()
        lengths = [get_sequence_length(example.inputs) for example in examples]
        batches = batch_by_length(lengths, batch_size, order)
        rng.shuffle(batches)
        self._network.train()
        total_loss, done_count = 0.0, 0
        with _seed_torch(torch_seed):
            # Rare lengths give small batches, so a step accumulates the gradients of several.
            for step_batches in iter_chunks(batches, len, batch_size):
                sentence_count = sum(map(len, step_batches))
                for batch in step_batches:
                    loss = self._network.compute_loss([examples[index] for index in batch])
                    torch.autograd.backward(loss / sentence_count)
                    total_loss += loss.item()
                epochs_done = epoch - 1 + (done_count + sentence_count / 2) / len(examples)
                self._set_learning_rates(epochs_done / self._settings.epochs)
                self._update_weights()
                done_count += sentence_count
                advance(sentence_count / len(examples))
        if not np.isfinite(total_loss):
            raise AbsaError(
                f"Training diverged in epoch {epoch}: the loss is {total_loss}. Lower "
                f"training.learning_rate from {self._settings.learning_rate}."
            )
        return total_loss / len(examples)

    def _set_learning_rates(self, fraction_done: float) -> None:
        factor = 1.0
        if self._settings.schedule == "linear":
            factor = min(
                fraction_done / _WARMUP_FRACTION, (1 - fraction_done) / (1 - _WARMUP_FRACTION)
            )
        for group, rate in zip(self._optimizer.param_groups, self._learning_rates, strict=True):
            group["lr"] = rate * factor

    def _update_weights(self) -> None:
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), self._settings.gradient_clip)
        self._optimizer.step()
        self._optimizer.zero_grad()
        self._state.steps += 1
        self._average.update_parameters(self._network)

    def _update_average(self, averaged: Any, current: Any, update_count: Tensor | int) -> None:
        # The decay warms up, or the random initial weights would dominate the early average.
        steps = self._state.steps
        decay = min(self._settings.weight_averaging, steps / (steps + 9))
        get_ema_multi_avg_fn(decay)(averaged, current, update_count)

    def _get_stateful_objects(self) -> list[Any]:
        return [self._network, self._average.module, self.best_network, self._optimizer]

    def _save_checkpoint(self) -> None:
        if self._checkpoint:
            state_dicts = [stateful.state_dict() for stateful in self._get_stateful_objects()]
            with write_file_atomically(self._checkpoint) as temporary_path:
                torch.save([vars(self._state), state_dicts], temporary_path)

    def _load_checkpoint(self) -> None:
        if not (self._checkpoint and _is_intact(self._checkpoint)):
            return
        state, state_dicts = torch.load(self._checkpoint, get_device(), weights_only=True)
        self._state = _TrainingState(**state)
        invalidate_cpu_time()
        for stateful, state_dict in zip(self._get_stateful_objects(), state_dicts, strict=True):
            stateful.load_state_dict(state_dict)
        progress.report_note(
            "resumed", f"Resumed from the checkpoint of epoch {len(state['curves'])}."
        )
        for epoch, metrics in enumerate(self._state.curves, start=1):
            progress.report_metrics(metrics, epoch)


@contextlib.contextmanager
def _seed_torch(seed: int) -> Iterator[None]:
    """Seed torch's global generators for the block, and restore the caller's state on exit."""
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield


def _is_intact(checkpoint: Path) -> bool:
    """Verify a checkpoint, which is a ZIP archive with a checksum for each member."""
    with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(checkpoint) as archive:
        return archive.testzip() is None
    return False
