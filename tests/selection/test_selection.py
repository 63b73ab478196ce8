from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa.features.token_table import TokenTable
from absa.metrics.scores import score_offsets
from absa.selection.colony import Colony, Guidance, compute_guided_step
from absa.selection.fitness import Fitness, compute_span_f1, open_fitness
from absa.selection.guidance import ColumnScores
from absa.selection.problem import SelectionProblem
from absa.selection.selectors import SELECTORS, SelectionTask
from absa.selection.settings import ColonySettings, FitnessSettings
from absa.text.bio import BEGIN, INSIDE, OUTSIDE, iter_term_ranges

COLUMN_COUNT = 40
VALUES_PER_COLUMN = 30
SENTENCE_COUNT = 240
SENTENCE_LENGTH = 10
INFORMATIVE_COLUMNS = [3, 11, 22, 37]
TAG_STRATEGY = st.sampled_from([OUTSIDE, BEGIN, INSIDE])


@pytest.fixture(scope="module")
def problem():
    """A token is a term if an informative column has value 0 or 1. Other columns are noise."""
    values = np.random.default_rng(0).integers(
        VALUES_PER_COLUMN, size=(SENTENCE_COUNT * SENTENCE_LENGTH, COLUMN_COUNT)
    )
    tags = (values[:, INFORMATIVE_COLUMNS] < 2).any(axis=1).astype(np.int8)
    columns = np.arange(COLUMN_COUNT, dtype=np.int32)
    codes = (1 + columns * VALUES_PER_COLUMN + values).astype(np.int32)
    bounds = np.arange(SENTENCE_COUNT + 1, dtype=np.int32) * SENTENCE_LENGTH
    table = TokenTable(codes, columns, bounds, 1 + COLUMN_COUNT * VALUES_PER_COLUMN)
    return SelectionProblem(table, tags, np.arange(SENTENCE_COUNT, dtype=np.int32) % 3)


def make_mask(columns):
    return np.isin(np.arange(COLUMN_COUNT), columns)


def run_selector(problem, selector, cycles, worker_count=2, seed=0, max_evaluations=None):
    """Return the `Fitness` object, and the population's fitness values after each cycle."""
    settings = FitnessSettings(charge_per_column=0.2)
    with open_fitness(problem, settings, seed, worker_count, max_evaluations) as fitness:
        task = SelectionTask(problem, fitness, ColonySettings(), seed)
        populations = islice(SELECTORS[selector](task), cycles)
        return fitness, [population.tolist() for population in populations]


def test_xgboost_scores_informative_columns_highest(problem):
    scores = ColumnScores.compute(problem)
    assert sorted(np.argsort(scores.gain)[-4:]) == INFORMATIVE_COLUMNS
    assert sorted(np.argsort(scores.feature_score)[-4:]) == INFORMATIVE_COLUMNS
    assert 0.9 < scores.feature_score.max() < 1


@pytest.mark.parametrize("selector", ["fs-abc", "abc", "pso", "xgboost"])
def test_selector_finds_informative_columns_among_noise(problem, selector):
    fitness, _ = run_selector(problem, selector, cycles=80)
    selected_columns = set(np.flatnonzero(fitness.best_mask))
    assert selected_columns >= set(INFORMATIVE_COLUMNS)
    assert len(selected_columns) <= len(INFORMATIVE_COLUMNS) + 3


@pytest.mark.parametrize("selector", SELECTORS)
def test_selector_stops_at_max_evaluations(problem, selector):
    fitness, populations = run_selector(problem, selector, cycles=6, max_evaluations=33)
    assert fitness.evaluation_count == len(fitness.best_fitness_history) == 33
    assert fitness.best_fitness_history == sorted(fitness.best_fitness_history)
    assert fitness([fitness.best_mask])[0] == max(map(max, populations))


def test_search_is_independent_of_the_thread_count(problem):
    def get_history(**options):
        return run_selector(problem, "fs-abc", 5, **options)[1]

    assert get_history(worker_count=1) == get_history(worker_count=4) != get_history(seed=1)


def test_guidance_lowers_the_threshold_and_shortens_the_step():
    scores = ColumnScores(gain=np.array([0.0, 5.0]), splits=np.array([0.0, 9.0]))
    guidance = Guidance.from_xgboost(scores, ColonySettings(threshold_drop=0.2))
    assert guidance.threshold == pytest.approx([0.5, 0.32])
    assert guidance.bias.tolist() == [-1, 1]
    low_score_weight, high_score_weight = guidance.compute_attractiveness(
        np.array([[True, False], [False, True]])
    )
    assert low_score_weight < high_score_weight
    unguided_step, guided_step = (
        compute_guided_step(np.ones(2), np.zeros(2), score, np.random.default_rng(0)) - 1
        for score in (np.zeros(2), guidance.score)
    )
    assert guided_step == pytest.approx(unguided_step * [1, 0.1])


def test_scouts_replace_exhausted_sources():
    def count_evaluations(trial_limit):
        settings = ColonySettings(trial_limit=trial_limit, dimensions_per_move=1)
        with ThreadPoolExecutor(1) as executor:
            constant_fitness = Fitness(lambda mask: 50.0, 0, executor)
            list(
                islice(
                    Colony(
                        constant_fitness, Guidance.make_neutral(COLUMN_COUNT), settings, 0
                    ).search(),
                    10,
                )
            )
            return constant_fitness.evaluation_count

    assert count_evaluations(1) >= 20 + 10 * 20 > count_evaluations(1000)


@pytest.mark.parametrize("tagger", ["perceptron", "crfsuite"])
def test_fitness_ranks_masks_and_evaluates_duplicates_once(problem, tagger):
    masks = [
        make_mask(columns)
        for columns in (
            INFORMATIVE_COLUMNS,
            INFORMATIVE_COLUMNS[:2],
            [0, 1],
            [],
            INFORMATIVE_COLUMNS,
        )
    ]
    settings = FitnessSettings(tagger=tagger, charge_per_column=0.5)
    with open_fitness(problem, settings, 0, 2) as fitness:
        informative, half, noise, empty, duplicate = fitness(masks)
        assert fitness.evaluation_count == 3
    assert 100 - 4 * 0.5 >= informative == duplicate > 95 > half > noise > empty


@given(st.lists(st.tuples(TAG_STRATEGY, TAG_STRATEGY), max_size=30))
def test_vectorised_f1_matches_the_reference_scorer(pairs):
    ranges = [list(iter_term_ranges([pair[side] for pair in pairs])) for side in (0, 1)]
    tags = np.zeros((2, len(pairs)), np.int8)
    for row, terms in zip(tags, ranges, strict=True):
        for start, stop in terms:
            row[start:stop] = [BEGIN] + [INSIDE] * (stop - start - 1)
    assert compute_span_f1(*tags) == score_offsets(*ranges).f1
