"""Train, compare and apply models for aspect term extraction."""

from absa.api import load, train
from absa.utils.errors import AbsaError
from absa.utils.version import __version__

__all__ = ["AbsaError", "__version__", "load", "train"]
