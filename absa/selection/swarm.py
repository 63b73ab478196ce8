"""Binary particle swarm optimisation (Kennedy and Eberhart, 1997)."""

from collections.abc import Iterator

import numpy as np

from absa.selection.fitness import Fitness
from absa.selection.problem import Vector

_ACCELERATION = 2.0
# At this velocity a bit still flips with a probability of 1/55, so the swarm keeps exploring.
_MAX_VELOCITY = 4.0


def run_particle_swarm(
    fitness: Fitness, particle_count: int, column_count: int, seed: int
) -> Iterator[Vector]:
    """Search for a mask indefinitely.

    Args:
        fitness: The objective to maximise. It also records the best mask.
        particle_count: The number of masks per iteration.
        column_count: The length of a mask.
        seed: The seed of all random choices.

    Yields:
        The fitness of every particle, after each iteration.
    """
    rng = np.random.default_rng(seed)
    velocity = np.zeros((particle_count, column_count))
    personal_best = np.zeros_like(velocity)
    personal_best_fitness = np.full(particle_count, -np.inf)
    while True:
        masks = rng.random(velocity.shape) < 1 / (1 + np.exp(-velocity))
        particle_fitness = fitness(masks)
        has_improved = particle_fitness > personal_best_fitness
        personal_best[has_improved] = masks[has_improved]
        personal_best_fitness[has_improved] = particle_fitness[has_improved]
        global_best = personal_best[personal_best_fitness.argmax()]
        for attractor in (personal_best, global_best):
            velocity += _ACCELERATION * rng.random(velocity.shape) * (attractor - masks)
        velocity = velocity.clip(-_MAX_VELOCITY, _MAX_VELOCITY)
        yield particle_fitness
