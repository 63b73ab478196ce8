"""Feature selection by an artificial bee colony (ABC), from section 4.2 of the BeeAE paper.

The paper's FS-ABC guides the search with XGBoost's feature scores. With neutral `Guidance`, the
same code is the original ABC. Stages I to V and the equation numbers are the paper's.

A food source is a candidate solution, with one coordinate in [0, 1] per feature column. Its mask
selects the columns whose coordinate exceeds a threshold. Its fitness is the mask's cross-validated
F1, from 0 to 100, minus a penalty per column (`absa.selection.fitness`).

All bees of a stage choose their moves before any move is evaluated, so the result does not depend
on the number of threads.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from absa.selection.fitness import Fitness
from absa.selection.guidance import ColumnScores
from absa.selection.problem import Mask, Vector
from absa.selection.settings import ColonySettings


@dataclass(frozen=True)
class Guidance:
    """The information from XGBoost that FS-ABC adds to ABC.

    Attributes:
        bias: Per column, from -1 to 1. A higher value raises the column's initial coordinates.
        score: Per column, from 0 to 1. A higher value shortens steps and attracts bees.
        threshold: Per column, the coordinate above which the column is selected.
        strength: The weight of `score` in a source's attractiveness, from 0 to 1.
    """

    bias: Vector
    score: Vector
    threshold: Vector
    strength: float

    @classmethod
    def make_neutral(cls, column_count: int) -> Self:
        """Return guidance for `column_count` columns that has no effect, as in the original ABC."""
        return cls(
            bias=np.zeros(column_count),
            score=np.zeros(column_count),
            threshold=np.full(column_count, 0.5),
            strength=0.0,
        )

    @classmethod
    def from_xgboost(cls, scores: ColumnScores, settings: ColonySettings) -> Self:
        """Return FS-ABC's guidance: XGBoost's `scores`, weighted according to `settings`."""
        return cls(
            bias=settings.guidance * scores.gain_rank,
            score=settings.guidance * scores.feature_score,
            # The adaptive threshold: a column's threshold falls as its score rises.
            threshold=0.5 - settings.threshold_drop * scores.feature_score,
            strength=settings.guidance,
        )

    def compute_attractiveness(self, masks: Mask) -> Vector:
        """Return the weight with which bees choose each row of `masks`.

        It is the mean `score` of the row's selected columns, divided by its average over the rows.
        A lower `strength` moves every weight towards 1.
        """
        mean_scores = (masks @ self.score) / masks.sum(axis=1).clip(1) + 1e-9
        return np.asarray(1 - self.strength + self.strength * mean_scores / mean_scores.mean())


def sample_sources(source_count: int, column_count: int, rng: Generator) -> Vector:
    """Return a (`source_count`, `column_count`) matrix of uniform samples (equation 6)."""
    return rng.random((source_count, column_count))


def compute_guided_step(source: Vector, neighbour: Vector, score: Vector, rng: Generator) -> Vector:
    """Return `source` moved randomly towards or away from `neighbour` (equation 8).

    Columns with a high `score` move least. With a score of 0, this is ABC's equation 7.
    """
    gamma = rng.uniform(-1, 1, source.size)
    return source + gamma * (1 - score) * (source - neighbour)


def compute_quality(fitness: Vector) -> Vector:
    """Return ABC's 1 / (1 + cost), where the cost is the gap from `fitness` to an F1 of 100."""
    return 1 / (1 + (100 - fitness) / 100)


class Colony:
    """A population of food sources. The constructor samples and evaluates them (stage I).

    Args:
        fitness: The objective to maximise. It also records the best mask (stage V).
        guidance: XGBoost's guidance for FS-ABC, or neutral guidance for ABC.
        settings: The size of the colony and of its moves.
        seed: The seed of all random choices.
    """

    def __init__(
        self, fitness: Fitness, guidance: Guidance, settings: ColonySettings, seed: int
    ) -> None:
        self._fitness = fitness
        self._guidance = guidance
        self._settings = settings
        self._rng = np.random.default_rng(seed)
        self._column_count = len(guidance.score)
        self._sources = sample_sources(settings.food_sources, self._column_count, self._rng)
        # An exponent below 1 raises a coordinate, so high-gain columns start selected more often.
        self._sources **= 2**-guidance.bias
        self._source_fitness = self._evaluate(self._sources)
        self._failed_trials = np.zeros(settings.food_sources, int)

    def search(self) -> Iterator[Vector]:
        """Run cycles indefinitely, and yield the fitness of every source after each cycle."""
        while True:
            self._run_employed_bees()
            self._run_onlooker_bees()
            self._run_scout_bees()
            yield self._source_fitness.copy()

    def _run_employed_bees(self) -> None:
        """Stage II: one bee tries to improve each source."""
        self._try_moves(np.arange(len(self._sources)))

    def _run_onlooker_bees(self) -> None:
        """Stage III: sample sources by quality times attractiveness, and try to improve them."""
        weights = compute_quality(self._source_fitness) * self._compute_attractiveness() + 1e-12
        source_count = len(self._sources)
        self._try_moves(self._rng.choice(source_count, source_count, p=weights / weights.sum()))

    def _run_scout_bees(self) -> None:
        """Stage IV: replace each source that has failed `trial_limit` moves with a random one."""
        exhausted = np.flatnonzero(self._failed_trials >= self._settings.trial_limit)
        self._sources[exhausted] = sample_sources(len(exhausted), self._column_count, self._rng)
        self._source_fitness[exhausted] = self._evaluate(self._sources[exhausted])
        self._failed_trials[exhausted] = 0

    def _try_moves(self, source_indices: NDArray[np.intp]) -> None:
        """Propose a candidate near each listed source, and keep the fitter of the two."""
        attractiveness = self._compute_attractiveness()
        candidates = np.array(
            [self._propose_move(index, attractiveness) for index in source_indices]
        )
        candidate_fitness = self._evaluate(candidates)
        for index, candidate, fitness in zip(
            source_indices, candidates, candidate_fitness, strict=True
        ):
            if fitness > self._source_fitness[index]:
                self._sources[index] = candidate
                self._source_fitness[index] = fitness
                self._failed_trials[index] = 0
            else:
                self._failed_trials[index] += 1

    def _propose_move(self, source_index: int, attractiveness: Vector) -> Vector:
        """Return a copy of a source in which a few coordinates have taken a guided step."""
        weights = attractiveness.copy()
        weights[source_index] = 0  # A source is not its own neighbour.
        neighbour = self._sources[self._rng.choice(len(weights), p=weights / weights.sum())]
        columns = self._rng.permutation(self._column_count)[: self._settings.dimensions_per_move]
        candidate: Vector = self._sources[source_index].copy()
        candidate[columns] = compute_guided_step(
            candidate[columns], neighbour[columns], self._guidance.score[columns], self._rng
        ).clip(0, 1)
        return candidate

    def _compute_attractiveness(self) -> Vector:
        return self._guidance.compute_attractiveness(self._to_masks(self._sources))

    def _evaluate(self, sources: Vector) -> Vector:
        return self._fitness(self._to_masks(sources))

    def _to_masks(self, sources: Vector) -> Mask:
        return sources > self._guidance.threshold
