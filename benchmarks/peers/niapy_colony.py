"""NiaPy's bee colony as a wrapper around CRFsuite, following NiaPy's guide to feature selection.

For a fair comparison, it has the size of absa-lab's colony, memoises masks, and trains the folds
in parallel.
"""

import time
from collections.abc import Callable
from itertools import chain
from typing import override

import numpy as np
from joblib import Parallel, delayed
from niapy.algorithms.basic import ArtificialBeeColonyAlgorithm
from niapy.problems import Problem
from niapy.task import OptimizationType, Task
from sklearn_crfsuite import CRF

from peers.spans import compute_tag_f1

COLUMN_PENALTY = 0.01

type ComputeFitness = Callable[[np.ndarray], float]


class _MaskProblem(Problem):
    def __init__(self, compute_fitness: ComputeFitness, column_count: int) -> None:
        super().__init__(dimension=column_count, lower=0, upper=1)
        self.compute_fitness = compute_fitness
        self.fitness_by_mask: dict[tuple[bool, ...], float] = {}

    @override
    def _evaluate(self, x: np.ndarray) -> float:
        mask = tuple((x > 0.5).tolist())
        if mask not in self.fitness_by_mask:
            self.fitness_by_mask[mask] = self.compute_fitness(np.array(mask))
        return self.fitness_by_mask[mask]


class _DistinctMaskTask(Task):
    """Counts only distinct masks. NiaPy would also count moves that leave a mask unchanged."""

    @override
    def stopping_condition(self) -> bool:
        return len(self.problem.fitness_by_mask) >= self.max_evals


def search_masks(
    compute_fitness: ComputeFitness, column_count: int, evaluation_count: int, seed: int
) -> tuple[list[bool], float]:
    """Return the best of `evaluation_count` distinct masks, and the seconds of the search."""
    start_time = time.perf_counter()
    problem = _MaskProblem(compute_fitness, column_count)
    task = _DistinctMaskTask(
        problem, max_evals=evaluation_count, optimization_type=OptimizationType.MAXIMIZATION
    )
    ArtificialBeeColonyAlgorithm(population_size=40, limit=30, seed=seed).run(task)
    assert len(problem.fitness_by_mask) == evaluation_count
    best_mask = max(problem.fitness_by_mask, key=problem.fitness_by_mask.__getitem__)
    return list(best_mask), time.perf_counter() - start_time


def search_with_crfsuite(
    problem_path: str, evaluation_count: int, seed: int
) -> tuple[list[bool], float]:
    """Call `search_masks` with CRFsuite's cross-validated F1 on the arrays in `problem_path`."""
    data = dict(np.load(problem_path))
    folds = np.unique(data["folds"])
    tags = np.split(data["tags"], data["sentence_bounds"][1:-1])
    gold_tags = [tags[index] for fold in folds for index in np.flatnonzero(data["folds"] == fold)]
    with Parallel(n_jobs=len(folds)) as parallel:

        def compute_fitness(mask: np.ndarray) -> float:
            tags_by_fold = parallel(delayed(_tag_fold)(data, mask, fold) for fold in folds)
            return compute_tag_f1(gold_tags, chain(*tags_by_fold)) - COLUMN_PENALTY * mask.sum()

        return search_masks(compute_fitness, data["slot_columns"].max() + 1, evaluation_count, seed)


def _tag_fold(data: dict[str, np.ndarray], mask: np.ndarray, fold: int) -> list[list[str]]:
    boundaries = data["sentence_bounds"][1:-1]
    features = [
        [[str(code) for code in row if code] for row in codes.tolist()]
        for codes in np.split(data["codes"][:, mask[data["slot_columns"]]], boundaries)
    ]
    labels = [list(map(str, tags)) for tags in np.split(data["tags"], boundaries)]
    train_indices = np.flatnonzero(data["folds"] != fold)
    held_out_indices = np.flatnonzero(data["folds"] == fold)
    crf = CRF(c1=0.1, c2=0.1, max_iterations=100, all_possible_transitions=True)
    crf.fit(
        [features[index] for index in train_indices], [labels[index] for index in train_indices]
    )
    return [crf.predict_single(features[index]) for index in held_out_indices]
