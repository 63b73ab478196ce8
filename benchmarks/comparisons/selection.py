"""Feature selection on an encoded table: absa-lab's colonies against NiaPy's."""

import time
from itertools import compress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from absa.features.columns import COLUMNS
from absa.features.token_table import TokenTable
from absa.runner.spec import make_specs
from absa.selection.fitness import open_fitness
from absa.selection.problem import SelectionProblem
from absa.selection.search import select_columns
from absa.selection.settings import ColonySettings, FitnessSettings
from comparisons.common import ComparisonResult, format_results
from measure import ResourceUsage, measure_call
from selection_setup import build_selection_problem, warm_up_fitness
from temporary_home import open_temporary_home

DATASET = "R-15"
EVALUATION_COUNT = 100


class Implementation(NamedTuple):
    """One row of the table.

    Attributes:
        label: The row's label.
        seed_count: The number of searches.
        function_name: The `module:name` of a function that takes the problem's path, the number of
            evaluations and the seed, and returns the best mask and the seconds of the search.
        extra_arguments: Further arguments of that function.
    """

    label: str
    seed_count: int
    function_name: str
    extra_arguments: tuple[str, ...] = ()


IMPLEMENTATIONS = [
    # One seed, because a search with CRFsuite takes minutes.
    Implementation("NiaPy's ABC around CRFsuite", 1, "peers.niapy_colony:search_with_crfsuite"),
    Implementation("NiaPy's ABC on our fitness", 5, f"{__name__}:search_with_niapy"),
    Implementation("Our ABC", 5, f"{__name__}:search_with_absa", ("abc",)),
    Implementation(
        "Our FS-ABC, with XGBoost's guidance", 5, f"{__name__}:search_with_absa", ("fs-abc",)
    ),
]


class SelectionComparison:
    """Encodes the dataset once, and gives every implementation the same table and budget."""

    def __init__(self) -> None:
        (spec,) = make_specs("crf", DATASET, "all", 0, {})
        self._problem = build_selection_problem(spec)
        _load_perceptron(self._problem)

    def run(self) -> str:
        """Run each search, score its mask with a CRF on dev, and return a Markdown table."""
        results = [self._measure_search(implementation) for implementation in IMPLEMENTATIONS]
        return format_results(results, "Dev F1")

    def _measure_search(self, implementation: Implementation) -> ComparisonResult:
        scores, durations, peak_megabytes = [], [], 0.0
        for seed in range(implementation.seed_count):
            with open_temporary_home(uncached_steps=["selection", "xgboost"]) as environment:
                problem_path = Path(environment["ABSA_HOME"], "problem.npz")
                _save_problem(self._problem, problem_path)
                arguments = (problem_path, EVALUATION_COUNT, seed, *implementation.extra_arguments)
                usage, (mask, seconds) = measure_call(
                    implementation.function_name, *arguments, **environment
                )
            scores.append(_compute_dev_f1(mask))
            durations.append(seconds)
            peak_megabytes = max(peak_megabytes, usage.megabytes)
        usage = ResourceUsage(median(durations), peak_megabytes)
        return ComparisonResult(implementation.label, scores, usage)


def search_with_absa(
    problem_path: str, evaluation_count: int, seed: int, selector_name: str
) -> tuple[list[bool], float]:
    """Return the best mask of the selector `selector_name`, and the seconds of its search."""
    import xgboost  # noqa: F401 - Imports are not timed for any implementation.

    problem = _read_problem(problem_path)
    _load_perceptron(problem)
    settings = ColonySettings(evaluations=evaluation_count)
    start_time = time.perf_counter()
    mask = select_columns(problem, selector_name, settings, FitnessSettings(), seed)
    return mask.tolist(), time.perf_counter() - start_time


def search_with_niapy(
    problem_path: str, evaluation_count: int, seed: int
) -> tuple[list[bool], float]:
    """Return the best mask of NiaPy's colony on absa-lab's fitness, and the search's seconds."""
    from peers.niapy_colony import search_masks

    problem = _read_problem(problem_path)
    _load_perceptron(problem)
    with open_fitness(problem, FitnessSettings(), seed, worker_count=1) as fitness:
        return search_masks(lambda mask: fitness([mask])[0], len(COLUMNS), evaluation_count, seed)


def _compute_dev_f1(mask: list[bool]) -> float:
    (spec,) = make_specs("crf", DATASET, "abc", 0, {"mask": list(compress(COLUMNS, mask))})
    return spec.model_class.fit(spec.config, spec.training).score(spec.training.dev).f1


def _save_problem(problem: SelectionProblem, path: Path) -> None:
    np.savez(path, **vars(problem.table), tags=problem.tags, folds=problem.folds)


def _read_problem(path: str) -> SelectionProblem:
    arrays = np.load(path)
    table = TokenTable(
        arrays["codes"],
        arrays["slot_columns"],
        arrays["sentence_bounds"],
        int(arrays["code_count"]),
    )
    return SelectionProblem(table, arrays["tags"], arrays["folds"])


def _load_perceptron(problem: SelectionProblem) -> None:
    """Import Numba and load the compiled perceptron. The first call compiles it to disk."""
    with open_fitness(problem, FitnessSettings(), seed=0, worker_count=1) as fitness:
        warm_up_fitness(fitness)
