"""Span counts per test sentence, which suffice for significance tests and contain no text."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from absa.files import add_format_version, strip_format_version
from absa.metrics.scores import Score

FORMAT_VERSION = 1
COUNTS_FILE = "test_counts.json"

# One row per sentence, with the columns `_COLUMNS`.
type Counts = NDArray[np.int64]
_COLUMNS = ("gold", "predicted", "correct")


def make_counts(scores: Sequence[Score]) -> Counts:
    """Convert the score of each sentence to a row of gold, predicted and correct counts."""
    return np.array([[getattr(score, name) for score in scores] for name in _COLUMNS], np.int64).T


def serialize_counts(scores: Sequence[Score]) -> dict[str, object]:
    """Convert the score of each sentence to the JSON document of `COUNTS_FILE`."""
    columns = {name: [getattr(score, name) for score in scores] for name in _COLUMNS}
    return add_format_version(FORMAT_VERSION, columns)


def deserialize_counts(document: Mapping[str, Any]) -> Counts:
    """Return the counts in `document`, a result of `serialize_counts`.

    Raises:
        AbsaError: The format version of `document` is missing or too new.
    """
    content = strip_format_version(document, FORMAT_VERSION, COUNTS_FILE)
    return np.array([content[name] for name in _COLUMNS], np.int64).T
