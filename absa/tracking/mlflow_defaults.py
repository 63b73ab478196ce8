"""Overrides some of MLflow's process-wide defaults for the duration of a call."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from absa.utils.log_levels import override_log_level

_VARIABLES = {
    # When a run ends, MLflow would print the server's URL, including its password, to stdout.
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # MLflow would copy the working directory's uv.lock into each model.
    "MLFLOW_UV_AUTO_DETECT": "false",
}

# Blocks in several threads may overlap, so the first one overrides and the last one restores.
_lock = threading.Lock()
_active_count = 0
_restore_stack = ExitStack()


@contextmanager
def override_mlflow_defaults() -> Iterator[None]:
    """Within the block, disable MLflow's info messages, progress bars, run URLs and uv detection.

    An environment variable that the user has set keeps its value. Use this around each call that
    creates a store, ends a run, transfers artifacts, or logs or registers a model.
    """
    global _active_count
    with _lock:
        if _active_count == 0:
            _apply_overrides()
        _active_count += 1
    try:
        yield
    finally:
        with _lock:
            _active_count -= 1
            if _active_count == 0:
                _restore_stack.close()


def _apply_overrides() -> None:
    logger = logging.getLogger("mlflow")
    _restore_stack.enter_context(override_log_level(logger, max(logger.level, logging.WARNING)))
    for name, value in _VARIABLES.items():
        if name not in os.environ:
            os.environ[name] = value
            _restore_stack.callback(os.environ.pop, name, None)
