"""The registry of selectors: the algorithms that search for a mask."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from absa.selection.colony import Colony, Guidance
from absa.selection.fitness import Fitness
from absa.selection.guidance import ColumnScores
from absa.selection.problem import SelectionProblem, Vector
from absa.selection.settings import ColonySettings
from absa.selection.swarm import run_particle_swarm
from absa.utils.errors import AbsaError
from absa.utils.plugins import fingerprint_source


@dataclass(frozen=True)
class SelectionTask:
    """The argument of a selector.

    Attributes:
        problem: The training data.
        fitness: Evaluates masks. The best mask that it is given is the result of the search.
        settings: The parameters of the search.
        seed: The seed for the selector's random choices.
    """

    problem: SelectionProblem
    fitness: Fitness
    settings: ColonySettings
    seed: int

    @property
    def columns(self) -> int:
        """The number of candidate columns, which is the length of a mask."""
        return self.problem.table.column_count

    @property
    def masks_per_cycle(self) -> int:
        """The number of masks that a colony's employed and onlooker bees try in one cycle."""
        return 2 * self.settings.food_sources


# A selector yields the fitness of its population after each cycle. The caller decides when to stop.
type Selector = Callable[[SelectionTask], Iterator[Vector]]


def search_fs_abc(task: SelectionTask) -> Iterator[Vector]:
    """Search with BeeAE's FS-ABC: an artificial bee colony that XGBoost guides."""
    guidance = Guidance.from_xgboost(ColumnScores.compute(task.problem), task.settings)
    return Colony(task.fitness, guidance, task.settings, task.seed).search()


def search_abc(task: SelectionTask) -> Iterator[Vector]:
    """Search with the original artificial bee colony."""
    guidance = Guidance.make_neutral(task.columns)
    return Colony(task.fitness, guidance, task.settings, task.seed).search()


def search_pso(task: SelectionTask) -> Iterator[Vector]:
    """Search with binary particle swarm optimisation."""
    return run_particle_swarm(task.fitness, task.masks_per_cycle, task.columns, task.seed)


def search_top_gain(task: SelectionTask) -> Iterator[Vector]:
    """Evaluate the n columns with the highest XGBoost gain, for every n."""
    ranks = np.argsort(-ColumnScores.compute(task.problem).gain, kind="stable").argsort()
    masks = ranks <= np.arange(task.columns)[:, None]
    for start in range(0, len(masks), task.masks_per_cycle):
        yield task.fitness(masks[start : start + task.masks_per_cycle])


def search_random(task: SelectionTask) -> Iterator[Vector]:
    """Evaluate random masks. Each has a random density, so both small and large masks occur."""
    rng = np.random.default_rng(task.seed)
    while True:
        densities = rng.uniform(0.05, 0.95, (task.masks_per_cycle, 1))
        yield task.fitness(rng.random((task.masks_per_cycle, task.columns)) < densities)


SELECTORS: dict[str, Selector] = {
    "fs-abc": search_fs_abc,
    "abc": search_abc,
    "pso": search_pso,
    "xgboost": search_top_gain,
    "random": search_random,
}
# The source fingerprint of each selector that a plugin has added.
SELECTOR_FINGERPRINTS: dict[str, str] = {}


def add_selector(name: str, selector: Selector) -> None:
    """Register a custom selector, which a model uses if its `selector` parameter is `name`.

    Args:
        name: The selector's name.
        selector: A generator function that passes masks to `task.fitness`, and yields the fitness
            values of its population after each cycle.

    Raises:
        AbsaError: `name` is the name of a built-in selector.
    """
    if name in SELECTORS and name not in SELECTOR_FINGERPRINTS:
        raise AbsaError(f'"{name}" is the name of a built-in selector. Choose another name.')
    SELECTORS[name] = selector
    SELECTOR_FINGERPRINTS[name] = fingerprint_source(selector)
