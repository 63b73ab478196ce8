"""Runs a selector, reports its progress and caches its result."""

from itertools import islice

import numpy as np

from absa.cache import CacheEntry
from absa.selection.fitness import Fitness, open_fitness
from absa.selection.problem import Mask, SelectionProblem, Vector
from absa.selection.selectors import SELECTOR_FINGERPRINTS, SELECTORS, SelectionTask
from absa.selection.settings import ColonySettings, FitnessSettings
from absa.utils import progress
from absa.utils.cpu_timer import exclude_cpu_time
from absa.utils.processes import get_core_count


def select_columns(
    problem: SelectionProblem,
    selector_name: str,
    colony_settings: ColonySettings,
    fitness_settings: FitnessSettings,
    seed: int,
) -> Mask:
    """Search for the fittest mask, or read it from the cache.

    In both cases, the metrics of every cycle are reported to the progress callbacks.

    Args:
        problem: The training data.
        selector_name: A key of `SELECTORS`.
        colony_settings: The selector's parameters, with its limits on cycles and evaluations.
        fitness_settings: How a mask is evaluated.
        seed: The seed of the selector and of the fitness.

    Returns:
        The best mask that the selector evaluated.
    """
    reported_metrics: list[dict[str, float]] = []

    def run_selector() -> object:
        with (
            exclude_cpu_time(),
            progress.track_stage("colony", colony_settings.cycles) as advance,
            open_fitness(
                problem, fitness_settings, seed, get_core_count(), colony_settings.evaluations
            ) as fitness,
        ):
            task = SelectionTask(problem, fitness, colony_settings, seed)
            for population in islice(SELECTORS[selector_name](task), colony_settings.cycles):
                reported_metrics.append(_compute_cycle_metrics(fitness, population))
                progress.report_metrics(reported_metrics[-1], len(reported_metrics))
                advance(1)
                if fitness.is_budget_exhausted:
                    break
        return {"mask": fitness.best_mask.tolist(), "curves": reported_metrics}

    cache_inputs = [
        problem.fingerprint,
        selector_name,
        colony_settings.to_flat_dict(),
        fitness_settings.to_flat_dict(),
        seed,
    ]
    if selector_name in SELECTOR_FINGERPRINTS:
        cache_inputs.append(SELECTOR_FINGERPRINTS[selector_name])
    result = CacheEntry("selection", 2, cache_inputs).get_or_compute(run_selector)
    if not reported_metrics:  # A cache hit.
        for cycle, metrics in enumerate(result["curves"], start=1):
            progress.report_metrics(metrics, cycle)
    return np.array(result["mask"])


def _compute_cycle_metrics(fitness: Fitness, population_fitness: Vector) -> dict[str, float]:
    finite_fitness = population_fitness[np.isfinite(population_fitness)]
    return {
        "colony_best_fitness": fitness.best_fitness_history[-1],
        "colony_mean_fitness": float(finite_fitness.mean()) if len(finite_fitness) else 0.0,
        "colony_best_columns": int(fitness.best_mask.sum()),
        "colony_evaluations": fitness.evaluation_count,
        # The area under the convergence curve, which is higher if the search improves earlier.
        "colony_area": float(np.mean(fitness.best_fitness_history)),
    }
