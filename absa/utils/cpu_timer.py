"""Measures the CPU time of training, without the steps that runs share through the cache."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class CpuTimer:
    """The result of `measure_cpu_time`.

    Attributes:
        seconds: The CPU time of the block. It is final once the block has ended.
        is_valid: False if the block did only a part of its work, as after resuming.
    """

    seconds: float = 0.0
    is_valid: bool = True


_active_timer: ContextVar[CpuTimer | None] = ContextVar("active_timer", default=None)


def get_cpu_seconds() -> float:
    """Return the CPU time of this process and of its child processes that have exited."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


@contextmanager
def measure_cpu_time() -> Iterator[CpuTimer]:
    """Yield a timer of the block's CPU time, which other jobs on the machine don't affect."""
    timer, start = CpuTimer(), get_cpu_seconds()
    token = _active_timer.set(timer)
    try:
        yield timer
    finally:
        _active_timer.reset(token)
        timer.seconds += get_cpu_seconds() - start


@contextmanager
def exclude_cpu_time() -> Iterator[None]:
    """Leave the block out of the enclosing measurement, because another run may find it cached."""
    timer, start = _active_timer.get(), get_cpu_seconds()
    token = _active_timer.set(None)  # Nothing in the block may affect the enclosing timer.
    try:
        yield
    finally:
        _active_timer.reset(token)
        if timer:
            timer.seconds -= get_cpu_seconds() - start


def invalidate_cpu_time() -> None:
    """Mark the enclosing measurement, if there is one, as incomplete."""
    if timer := _active_timer.get():
        timer.is_valid = False
