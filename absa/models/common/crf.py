"""The parameters and the training step that all CRFsuite models share."""

from collections.abc import Iterable, Sequence

from pydantic import Field

from absa.models.base import ModelConfig
from absa.nn.crfsuite import CrfSuiteModel, Features
from absa.utils import progress


class CrfConfig(ModelConfig):
    """The parameters of CRFsuite's training and decoding."""

    refit: bool = True
    """Retrain the final model on train + dev."""
    c1: float = Field(default=0.1, ge=0)
    """The L1 regularisation coefficient."""
    c2: float = Field(default=0.1, ge=0)
    """The L2 regularisation coefficient."""
    iterations: int = Field(default=100, ge=1, le=100_000)
    """The maximum number of L-BFGS iterations."""
    term_threshold: float | None = Field(default=None, gt=0, lt=1)
    """Also tag words whose probability of being in a term exceeds this. Lower raises recall."""


def train_crf(
    config: CrfConfig, examples: Iterable[tuple[Features, Sequence[int]]]
) -> CrfSuiteModel:
    """Train a CRF with `config` on `examples`, which are each sentence's features and gold tags."""
    with progress.track_stage("train CRF", config.iterations) as advance:
        return CrfSuiteModel.train(examples, config.c1, config.c2, config.iterations, advance)
