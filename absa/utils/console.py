"""Progress bars and notes, on standard error."""

import sys
import threading
import time
from collections.abc import Mapping
from typing import Any, override

from tqdm import tqdm

from absa.utils.progress import Callback

_BAR_FORMAT = "{desc:<24}{percentage:3.0f}%|{bar:24}| {elapsed}, {remaining} left{postfix}"
_ELAPSED_TIME_FORMAT = "{desc:<24}{elapsed}"
_MAX_DEDUPLICATED_NOTES = 1000
# The metrics to display next to a progress bar.
_METRIC_LABELS = {"colony_best_fitness": "best fitness", "epoch_dev_f1": "dev F1"}


class ConsoleCallback(Callback):
    """Displays a progress bar for each stage, and prints each distinct note once."""

    def __init__(self) -> None:
        self._bars: list[tqdm[Any]] = []
        self._printed_notes: set[str] = set()

    @override
    def on_stage_start(self, stage: str, total: float | None) -> None:
        bar = tqdm(
            desc=stage,
            total=total,
            file=sys.stderr,
            bar_format=_BAR_FORMAT if total else _ELAPSED_TIME_FORMAT,
            mininterval=0.2 if sys.stderr.isatty() else 15,
            maxinterval=60,
            miniters=0,
            smoothing=0,
        )
        self._bars.append(bar)
        if sys.stderr.isatty():
            threading.Thread(target=_refresh_until_closed, args=(bar,), daemon=True).start()

    @override
    def on_advance(self, stage: str, amount: float) -> None:
        bar = self._bars[-1]
        bar.update(min(amount, bar.total - bar.n) if bar.total else amount)

    @override
    def on_stage_end(self, stage: str, seconds: float) -> None:
        bar = self._bars.pop()
        if bar.total and sys.exception() is None:
            bar.n = bar.total  # A stage that stopped early or hit the cache is complete too.
        bar.close()

    @override
    def on_metrics(self, values: Mapping[str, float], step: int) -> None:
        for name, label in _METRIC_LABELS.items():
            if name in values and self._bars:
                self._bars[-1].set_postfix_str(f"{label} {values[name]:.1f}", refresh=False)

    @override
    def on_note(self, topic: str, message: str) -> None:
        if message not in self._printed_notes:
            if len(self._printed_notes) < _MAX_DEDUPLICATED_NOTES:
                self._printed_notes.add(message)
            tqdm.write(message, file=sys.stderr)


def _refresh_until_closed(bar: tqdm[Any]) -> None:
    """Update the elapsed time every second, so that a long step doesn't look like a hang."""
    while not bar.disable:  # `tqdm.close` sets `disable`.
        bar.refresh()
        time.sleep(1)
