"""Scoped control of Optuna's log level."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import optuna

from absa.utils.log_levels import override_log_level


@contextmanager
def suppress_info_logs() -> Iterator[None]:
    """Hide Optuna's messages below WARNING within the block, then restore its log level."""
    level = max(optuna.logging.get_verbosity(), logging.WARNING)
    with override_log_level(logging.getLogger("optuna"), level):
        yield
