"""Compare the perceptron with CRFsuite as the colony's fitness, on the same masks and folds.

python benchmarks/fitness.py DATASET
"""

import sys
import time

import numpy as np
from scipy.stats import spearmanr

from absa.features.columns import COLUMNS
from absa.runner.spec import make_specs
from absa.selection.fitness import open_fitness
from absa.selection.settings import FitnessSettings
from selection_setup import build_selection_problem, warm_up_fitness

MASK_COUNT = 12


def main(dataset: str) -> None:
    """Print each tagger's time per mask on `dataset`, and the rank correlation of their F1."""
    (spec,) = make_specs("beeae", dataset, "all", 0, {})
    problem = build_selection_problem(spec)
    densities = np.linspace(0.15, 0.85, MASK_COUNT)[:, None]
    masks = np.random.default_rng(0).random((MASK_COUNT, len(COLUMNS))) < densities
    seconds_per_mask, f1_scores = {}, {}
    for tagger in ("perceptron", "crfsuite"):
        settings = FitnessSettings(tagger=tagger, charge_per_column=0)
        with open_fitness(problem, settings, seed=0, worker_count=1) as fitness:
            warm_up_fitness(fitness)
            start_time = time.perf_counter()
            f1_scores[tagger] = fitness(masks)
            seconds_per_mask[tagger] = (time.perf_counter() - start_time) / MASK_COUNT
        print(f"{tagger}: {1000 * seconds_per_mask[tagger]:.0f} ms per mask")
    print(f"speed x{seconds_per_mask['crfsuite'] / seconds_per_mask['perceptron']:.0f}")
    print(f"rank correlation {spearmanr(*f1_scores.values()).statistic:.2f}")


if __name__ == "__main__":
    main(sys.argv[1])
