"""The parameters of feature selection."""

from typing import Literal

from pydantic import Field

from absa.utils.settings import Settings


class ColonySettings(Settings):
    """The parameters of the bee colony. Its size and limits apply to the other selectors too."""

    food_sources: int = Field(default=20, ge=2, le=10_000)
    """Population size (SN). Each cycle has this many employed bees, and as many onlookers."""
    cycles: int = Field(default=80, ge=1, le=100_000)
    """Maximum number of cycles (C_max)."""
    evaluations: int | None = Field(default=None, ge=1)
    """Maximum number of distinct masks to evaluate. If unset, only `cycles` limits the search."""
    trial_limit: int = Field(default=30, ge=1)
    """Number of moves without improvement after which a food source is abandoned (TR)."""
    dimensions_per_move: int = Field(default=8, ge=1)
    """Number of columns that one move changes. Standard ABC uses 1, which rarely alters a mask."""
    guidance: float = Field(default=1.0, ge=0, le=1)
    """FS-ABC: weight of XGBoost's scores in initialisation, step sizes and the bees' choices."""
    threshold_drop: float = Field(default=0.25, ge=0, lt=0.5)
    """FS-ABC: how far below 0.5 the selection threshold of the highest-scored column lies."""


class FitnessSettings(Settings):
    """How a mask is evaluated."""

    tagger: Literal["perceptron", "crfsuite"] = "perceptron"
    """The tagger that evaluates a mask. CRFsuite is slower by two orders of magnitude."""
    folds: int = Field(default=3, ge=2, le=20)
    """Number of cross-validation folds, for the fitness and for the frequent-aspect lexicon."""
    epochs: int = Field(default=3, ge=1, le=100)
    """Number of the perceptron's passes over the training sentences."""
    charge_per_column: float = Field(default=0.01, ge=0, le=10)
    """Penalty in F1 points for each selected column."""
