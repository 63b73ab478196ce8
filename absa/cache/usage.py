"""Disk usage of the cache, per step."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from absa.cache.eviction import CacheItem

_BYTES_PER_MEGABYTE = 1e6


@dataclass(frozen=True)
class StepUsage:
    """The disk usage of one cached step. The fields are the keys of `absa cache list --json`.

    Attributes:
        step: The step's name.
        entries: The number of its entries.
        megabytes: Their total size, rounded to two decimals.
        idle_days: The whole days since any of them was last used.
    """

    step: str
    entries: int
    megabytes: float
    idle_days: int


def summarize_usage(items: Iterable[CacheItem]) -> list[StepUsage]:
    """Return the usage of each step in `items`, in which a step's items must be consecutive."""
    usages = []
    for step, group in groupby(items, lambda item: item.step):
        step_items = list(group)
        megabytes = round(compute_megabytes(step_items), 2)
        idle_days = int(min(item.idle_days for item in step_items))
        usages.append(StepUsage(step, len(step_items), megabytes, idle_days))
    return usages


def compute_megabytes(items: Iterable[CacheItem]) -> float:
    """Return the total size of `items` in megabytes."""
    return sum(item.size for item in items) / _BYTES_PER_MEGABYTE
