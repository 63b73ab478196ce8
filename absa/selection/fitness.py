"""The fitness of a mask: a fast tagger's cross-validated span F1, minus a penalty per column."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import numpy as np
from numpy.typing import NDArray

from absa.features.token_table import EMPTY_SLOT, Codes
from absa.metrics.scores import Score
from absa.nn.crfsuite import CrfSuiteModel, Features
from absa.selection.problem import Mask, SelectionProblem, Tags, Vector
from absa.selection.settings import FitnessSettings
from absa.text.bio import find_term_ranges
from absa.utils.processes import open_process_pool


class Fitness:
    """The objective of a selector. It evaluates masks in parallel, and each distinct mask once.

    Args:
        compute_f1: Returns the F1 of one mask, from 0 to 100.
        column_penalty: The F1 points subtracted per selected column.
        executor: Runs `compute_f1`.
        max_evaluations: The budget of distinct masks, or None for no limit.

    Attributes:
        best_mask: The fittest mask so far.
        best_fitness_history: The best fitness after each evaluation.
    """

    def __init__(
        self,
        compute_f1: Callable[[Mask], float],
        column_penalty: float,
        executor: Executor,
        max_evaluations: int | None = None,
    ) -> None:
        self._compute_f1 = compute_f1
        self._column_penalty = column_penalty
        self._executor = executor
        self._max_evaluations = max_evaluations
        self._fitness_by_key: dict[bytes, float] = {}
        self.best_mask: Mask = np.zeros(0, bool)
        self.best_fitness_history: list[float] = []

    @property
    def evaluation_count(self) -> int:
        """The number of distinct masks that have been evaluated."""
        return len(self._fitness_by_key)

    @property
    def is_budget_exhausted(self) -> bool:
        """Whether `max_evaluations` masks have been evaluated."""
        return self.evaluation_count == self._max_evaluations

    def __call__(self, masks: Sequence[Mask] | Mask) -> Vector:
        """Return the fitness of each of `masks`: -inf if it is empty, or new and over budget."""
        keys = [mask.tobytes() for mask in masks]
        new_masks = [
            mask
            for key, mask in dict(zip(keys, masks, strict=True)).items()
            if mask.any() and key not in self._fitness_by_key
        ]
        if self._max_evaluations is not None:
            new_masks = new_masks[: self._max_evaluations - self.evaluation_count]
        f1_scores = self._executor.map(self._compute_f1, new_masks)
        for mask, f1 in zip(new_masks, f1_scores, strict=True):
            self._record_fitness(mask, float(f1 - self._column_penalty * mask.sum()))
        return np.array([self._fitness_by_key.get(key, -np.inf) for key in keys])

    def _record_fitness(self, mask: Mask, fitness: float) -> None:
        """Store the result and update the best mask, which is the colony's stage V."""
        self._fitness_by_key[mask.tobytes()] = fitness
        best_fitness = self.best_fitness_history[-1] if self.best_fitness_history else -np.inf
        if fitness > best_fitness:
            self.best_mask = mask.copy()
        self.best_fitness_history.append(max(fitness, best_fitness))


@contextmanager
def open_fitness(
    problem: SelectionProblem,
    settings: FitnessSettings,
    seed: int,
    worker_count: int,
    max_evaluations: int | None = None,
) -> Iterator[Fitness]:
    """Yield a `Fitness` whose worker pool is open for the duration of the block.

    Args:
        problem: The training data to cross-validate on.
        settings: The tagger and the penalty per column.
        seed: The seed of the order in which the perceptron visits the sentences.
        worker_count: The number of masks to evaluate in parallel.
        max_evaluations: The budget of distinct masks, or None for no limit.
    """
    penalty = settings.charge_per_column
    if settings.tagger == "crfsuite":
        with open_process_pool(worker_count) as executor:  # CRFsuite holds the GIL.
            yield Fitness(
                partial(_score_with_crfsuite, problem), penalty, executor, max_evaluations
            )
    else:
        rng = np.random.default_rng(seed)
        epoch_orders = [rng.permutation(len(problem.folds)) for _ in range(settings.epochs)]
        sentence_order = np.concatenate(epoch_orders, dtype=np.int32)
        compute_f1 = partial(_score_with_perceptron, problem, sentence_order)
        with ThreadPoolExecutor(worker_count) as thread_pool:
            yield Fitness(compute_f1, penalty, thread_pool, max_evaluations)


def to_crfsuite_features(codes: Codes) -> Features:
    """Convert `codes`, one sentence's rows of a token table, to CRFsuite's input format."""
    return [[str(code) for code in row if code != EMPTY_SLOT] for row in codes.tolist()]


def compute_span_f1(gold_tags: Tags, predicted_tags: Tags) -> float:
    """Return the exact-match F1 of two valid tag sequences, which may span many sentences."""
    gold_ids, predicted_ids = _encode_spans(gold_tags), _encode_spans(predicted_tags)
    correct_ids = np.intersect1d(gold_ids, predicted_ids, assume_unique=True)
    return Score(len(gold_ids), len(predicted_ids), len(correct_ids)).f1


def _encode_spans(tags: Tags) -> NDArray[np.intp]:
    """Return one integer per term that identifies its start and stop."""
    starts, stops = find_term_ranges(tags)
    return starts * (len(tags) + 1) + stops


def _score_with_perceptron(problem: SelectionProblem, sentence_order: Codes, mask: Mask) -> float:
    from absa.selection.perceptron import tag_out_of_fold

    table = problem.table
    predicted_tags = tag_out_of_fold(
        table.codes,
        table.get_slot_indices(mask),
        table.code_count,
        table.sentence_bounds,
        problem.tags,
        problem.folds,
        sentence_order,
    )
    return compute_span_f1(problem.tags, predicted_tags)


def _score_with_crfsuite(problem: SelectionProblem, mask: Mask) -> float:
    table = problem.table
    selected_codes = table.codes[:, table.get_slot_indices(mask)]
    features = [to_crfsuite_features(codes) for codes in table.split_by_sentence(selected_codes)]
    gold_by_sentence = table.split_by_sentence(problem.tags)
    predicted_tags = np.zeros_like(problem.tags)
    predicted_by_sentence = table.split_by_sentence(predicted_tags)  # Views of `predicted_tags`.
    for fold in np.unique(problem.folds):
        crf = CrfSuiteModel.train(
            (features[index], gold_by_sentence[index].tolist())
            for index in np.flatnonzero(problem.folds != fold)
        )
        for index in np.flatnonzero(problem.folds == fold):
            predicted_by_sentence[index][:] = crf.tag(features[index]).tags
    return compute_span_f1(problem.tags, predicted_tags)
