"""A genetic algorithm on DEAP's operators."""

import numpy as np
from deap import tools

from evo.core import Array
from evo.search.optimizer import Individual, Optimizer, mutate, seeded_deap

CROSSOVER_ETA = 10.0  # crowding: the higher, the nearer children stay to their parents
DIFFERENCE_SCALE = 0.6


class GeneticAlgorithm(Optimizer):
    """Elites survive. Tournament winners cross, shift and mutate to replace the rest.

    The shift is the difference between another winner and a random member, as in differential
    evolution. It moves many genes at once along the directions in which the population is
    improving, which coordinated movement needs and gene-by-gene operators cannot do.
    """

    def _propose(self, rng: np.random.Generator) -> Array:
        population, settings = self.state["population"], self.settings
        size = len(population)
        elites = population[self.ranking()[: settings.elites]]
        count = size - len(elites)
        members = list(
            map(Individual, population.tolist(), self.state["fitness"].tolist(), strict=True)
        )
        with seeded_deap(rng):
            winners = tools.selTournament(members, 2 * count, settings.tournament)
            children = [list(parent) for parent in winners[:count]]
            for pair in zip(children[::2], children[1::2], strict=False):
                if rng.random() < settings.crossover:
                    tools.cxSimulatedBinaryBounded(*pair, CROSSOVER_ETA, 0.0, 1.0)
            shift = np.array(winners[count:]) - population[rng.integers(size, size=count)]
            shifted = np.clip(np.array(children) + DIFFERENCE_SCALE * shift, 0, 1)
            return np.vstack([elites, mutate(shifted, settings.mutation)])
