"""Untimed preparation for the benchmarks of feature selection."""

import numpy as np

from absa.data.tagging import make_tagged_sentences
from absa.features.columns import COLUMNS
from absa.models.common.column_features import ColumnsConfig, fit_features
from absa.runner.spec import RunSpec
from absa.selection.fitness import Fitness
from absa.selection.problem import SelectionProblem


def build_selection_problem(spec: RunSpec) -> SelectionProblem:
    """Encode the training split of `spec`, whose model must use feature columns."""
    config, training = spec.config, spec.training
    assert isinstance(config, ColumnsConfig)
    sentences = make_tagged_sentences(training.train, training.annotate(config.depth))
    problem = fit_features(config, training, sentences).problem
    assert problem is not None
    return problem


def warm_up_fitness(fitness: Fitness) -> None:
    """Evaluate a one-column mask, which compiles the perceptron or starts CRFsuite's worker."""
    fitness([np.arange(len(COLUMNS)) == 0])
