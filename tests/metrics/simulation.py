"""The pooled test's false positive rate. `python -m tests.metrics.simulation` prints a table."""

from itertools import product

import numpy as np
from scipy.special import ndtr

from absa.metrics.effects import bootstrap_difference, pool_effects
from absa.metrics.significance import ALPHA

SEED_COUNT = 3
DATASET_COUNT = 4
TRUE_F1 = 75
# The fractions of the variance of a sentence's difficulty. As in real runs, most of it is shared.
SENTENCE_VARIANCE, METHOD_VARIANCE, RUN_VARIANCE = 0.9, 0.05, 0.05


def simulate_methods(rng, sentence_count, seed_counts, seed_sd):
    """Return the counts of methods with the same true F1. A method with one seed is deterministic.

    `seed_sd` is the standard deviation of a run's true F1 around its method's.
    """
    gold = rng.poisson(1.2, sentence_count)
    sentence_difficulty = rng.normal(0, SENTENCE_VARIANCE**0.5, sentence_count)
    methods = []
    for seed_count in seed_counts:
        difficulty = (
            sentence_difficulty
            + rng.normal(0, METHOD_VARIANCE**0.5, sentence_count)
            + rng.normal(0, RUN_VARIANCE**0.5, (seed_count, sentence_count))
        )
        run_f1 = rng.normal(TRUE_F1, seed_sd if seed_count > 1 else 0, (seed_count, 1))
        is_correct = 100 * ndtr(difficulty) < run_f1
        methods.append(
            [np.column_stack([gold, gold, np.where(row, gold, 0)]) for row in is_correct]
        )
    return methods


def measure_error_rates(seed_sd, rival_seed_count, trial_count, sentence_count, resample_count):
    """Return the fraction of significant tests, for each number of pooled datasets from 1."""
    rng = np.random.RandomState(0)
    is_significant = []
    for _ in range(trial_count):
        effects = []
        for index in range(DATASET_COUNT):
            methods = simulate_methods(rng, sentence_count, (SEED_COUNT, rival_seed_count), seed_sd)
            effects.append(
                bootstrap_difference(*methods, str(index), resample_count=resample_count)
            )
        pooled = [pool_effects(effects[: index + 1]) for index in range(DATASET_COUNT)]
        is_significant.append([effect.p_value < ALPHA for effect in pooled])
    return np.mean(is_significant, axis=0)


def main():
    print("| Seed sd, in F1 | Rival | 1 dataset | 2 | 3 | 4 |\n|---|---|---|---|---|---|")
    for rival_seed_count, seed_sd in product((SEED_COUNT, 1), (0, 1, 3)):
        rates = measure_error_rates(
            seed_sd, rival_seed_count, trial_count=2000, sentence_count=700, resample_count=1000
        )
        rival = "deterministic" if rival_seed_count == 1 else f"{rival_seed_count} seeds"
        cells = [str(seed_sd), rival, *(f"{rate:.1%}" for rate in rates)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
