"""Changes another library's log level for the duration of a call."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def override_log_level(logger: logging.Logger, level: int) -> Iterator[None]:
    """Set `logger` to `level` within the block, and restore the caller's level on exit."""
    previous_level = logger.level
    logger.setLevel(level)
    try:
        yield
    finally:
        logger.setLevel(previous_level)
