"""What every optimizer shares: ask and tell, on the unit cube."""

import random
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

import numpy as np
from deap import tools
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from evo.core import Array
from evo.experiment import schema

MUTATION_ETA = 15.0  # the higher, the smaller a mutation
State = dict[str, Any]  # arrays, of numbers or of indices
_global_random = threading.Lock()


class Optimizer(ABC):
    """Proposes genomes in [0, 1] and learns from their fitness. It never evaluates anything.

    All that it knows is in `state`, as arrays, so a checkpoint is just a copy. The first `ask`
    returns the population it was given. Every later one starts with the best genome so far,
    to be scored again.
    """

    def __init__(self, settings: schema.Optimizer, population: Array) -> None:
        self.settings = settings
        self.state: State = {"population": population}

    def ask(self, rng: np.random.Generator) -> Array:
        """The next population, (candidates, genes)."""
        if "fitness" in self.state:
            self.state["population"] = self._propose(rng)
        return self.state["population"]

    def tell(self, fitness: Array, for_front: bool = False) -> None:
        """Take the last population's fitness. Higher is better, and NaN is worst.

        `for_front` says that it ranks trade-offs, and so already rewards keeping apart.
        """
        self.state["for_front"] = np.array(for_front)
        self.state["fitness"] = np.where(np.isfinite(fitness), fitness, -np.inf)
        self._learn()

    def begin_phase(self) -> None:  # noqa: B027
        """Prepare for new weights or conditions. By default, do nothing."""

    def ranking(self) -> NDArray[np.intp]:
        """The last population's indices from best to worst; ties keep their order."""
        return np.argsort(-self.state["fitness"], kind="stable")

    def _learn(self) -> None:  # noqa: B027
        """Update the search distribution, if there is one."""

    @abstractmethod
    def _propose(self, rng: np.random.Generator) -> Array:
        """A new population, from the last one and its fitness."""


class Individual(list[float]):
    """A genome and its fitness, as a list, since DEAP's operators corrupt arrays."""

    def __init__(self, genes: Iterable[float], fitness: float) -> None:
        super().__init__(genes)
        self.fitness = fitness


def reflect(points: Array) -> Array:
    """Fold space into the unit cube, so that a step past a bound bounces back inside."""
    return 1 - np.abs(points % 2 - 1)


def mutate(genomes: Array, count: float) -> Array:
    """The genomes with `count` genes of each changed, on average. Call it in `seeded_deap`."""
    mutants, chance = genomes.tolist(), min(count / genomes.shape[1], 0.5)
    for mutant in mutants:
        tools.mutPolynomialBounded(mutant, MUTATION_ETA, 0.0, 1.0, chance)
    return np.array(mutants)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """Keep linear algebra on one thread, since its sums round differently on several."""
    return _blas().limit(limits=1)


@contextmanager
def seeded_deap(rng: np.random.Generator) -> Iterator[None]:
    """DEAP's operators draw from the global `random`: seed it, then put the caller's back."""
    with _global_random:
        saved = random.getstate()
        random.seed(int(rng.integers(2**63)))
        try:
            yield
        finally:
            random.setstate(saved)
