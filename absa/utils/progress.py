"""Progress events. Progress bars, run tracking and trial pruning receive them as callbacks."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

# Reports that an amount of work has been completed since the last call.
type Advance = Callable[[float], None]


class Callback:
    """A receiver of progress events. Override any method; an exception in one aborts the work."""

    def on_stage_start(self, stage: str, total: float | None) -> None:
        """Handle the start of `stage`, which has `total` units of work, or None if unknown."""

    def on_advance(self, stage: str, amount: float) -> None:
        """Handle the completion of `amount` more units of `stage`."""

    def on_stage_end(self, stage: str, seconds: float) -> None:
        """Handle the end or the failure of `stage`, after `seconds` of wall-clock time."""

    def on_metrics(self, values: Mapping[str, float], step: int) -> None:
        """Handle the metric `values` of one `step`, such as an epoch."""

    def on_note(self, topic: str, message: str) -> None:
        """Handle a `message` for the user. `topic` is a short, stable name for its kind."""


class EarlyStopError(Exception):
    """Raised by a callback to stop work that is not worth finishing, such as a pruned trial."""


_metric_prefix: ContextVar[str] = ContextVar("metric_prefix", default="")
_callbacks: ContextVar[tuple[Callback, ...]] = ContextVar("callbacks", default=())


@contextmanager
def use_callbacks(*callbacks: Callback) -> Iterator[None]:
    """Send the block's events to `callbacks`, in addition to the active callbacks."""
    token = _callbacks.set(_callbacks.get() + callbacks)
    try:
        yield
    finally:
        _callbacks.reset(token)


@contextmanager
def track_stage(name: str, total: float | None = None) -> Iterator[Advance]:
    """Report the block as a stage of the work.

    Args:
        name: The stage's name. Tracked runs derive the name of a timing metric from it.
        total: The number of units of work, if known.

    Yields:
        The function to call with each completed amount of work.
    """
    callbacks = _callbacks.get()

    def advance(amount: float) -> None:
        for callback in callbacks:
            callback.on_advance(name, amount)

    for callback in callbacks:
        callback.on_stage_start(name, total)
    start_time = time.perf_counter()
    try:
        yield advance
    finally:
        for callback in callbacks:
            callback.on_stage_end(name, time.perf_counter() - start_time)


@contextmanager
def prefix_metrics(prefix: str) -> Iterator[None]:
    """Prepend `prefix` to the block's metric names, to separate several fits in one run."""
    token = _metric_prefix.set(_metric_prefix.get() + prefix)
    try:
        yield
    finally:
        _metric_prefix.reset(token)


def report_metrics(values: Mapping[str, float], step: int) -> None:
    """Send the metric `values` of one `step`, such as an epoch, to the active callbacks."""
    prefixed_values = {_metric_prefix.get() + name: value for name, value in values.items()}
    for callback in _callbacks.get():
        callback.on_metrics(prefixed_values, step)


def report_note(topic: str, message: str) -> None:
    """Send a `message` for the user to the active callbacks. `topic` names its kind."""
    for callback in _callbacks.get():
        callback.on_note(topic, message)


def ignore_progress(amount: float) -> None:
    """Discard `amount`. This is the default for parameters of type `Advance`."""
