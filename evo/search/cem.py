"""The cross-entropy method: fit a normal distribution to the best candidates, and sample it."""

import numpy as np

from evo.core import Array
from evo.search.optimizer import Optimizer, reflect

SMOOTHING = 0.7  # the new fit's share of the next distribution
NARROWEST = 1e-9  # as a share of a gene's range


class CrossEntropy(Optimizer):
    """The cross-entropy method, with a mean and a spread for each gene."""

    def begin_phase(self) -> None:
        """Widen each spread to at least `restart`."""
        self.state["spread"] = np.maximum(self.state["spread"], self.settings.restart)

    def _propose(self, rng: np.random.Generator) -> Array:
        state = self.state
        samples = rng.normal(state["mean"], state["spread"], state["population"][1:].shape)
        return np.vstack([state["population"][self.ranking()[0]], reflect(samples)])

    def _learn(self) -> None:
        population, fitness = self.state["population"], self.state["fitness"]
        mean = self.state.get("mean", population.mean(axis=0))
        spread = self.state.get("spread", population.std(axis=0))
        if fitness.max() > fitness.min():  # a plateau has nothing to fit to
            count = max(2, round(self.settings.fitted * len(population)))
            best = population[self.ranking()[:count]]
            # Measured from the old mean, the spread stays wide for as long as the mean travels.
            spread = spread + SMOOTHING * (np.sqrt(np.mean((best - mean) ** 2, axis=0)) - spread)
            mean = mean + SMOOTHING * (best.mean(axis=0) - mean)
        self.state |= {"mean": mean, "spread": np.maximum(spread, NARROWEST)}
