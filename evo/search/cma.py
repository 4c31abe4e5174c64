"""CMA-ES from the `cmaes` library: active or diagonal, and restarted once it has converged."""

from typing import Any

import numpy as np

from evo.core import Array
from evo.search.optimizer import Optimizer, one_thread, reflect

REMEMBERED = {  # our name -> the library's
    "centroid": "_mean",
    "sigma": "_sigma",
    "C": "_C",
    "pc": "_pc",
    "ps": "_p_sigma",
    "update_count": "_g",
}
NARROWEST, WIDEST = 1e-7, 0.5  # spread of the widest gene, as a share of its range
RESTART_SPREAD = 0.3
WORST_CONDITION = 1e12
SETTLED = 1e-9  # a relative range of fitness that is not worth climbing


class CovarianceAdaptation(Optimizer):
    """CMA-ES over unbounded space, whose samples are folded into the unit cube.

    It thus learns from exactly the points it sampled, and has no flat outside to drift into.
    """

    def begin_phase(self) -> None:
        """Start again from the best genome, with a spread of at least `restart`."""
        best = self.state["population"][self.ranking()[0]]
        spread = float(np.sqrt(np.mean(self._spreads() ** 2)))
        self._begin(best, max(spread, self.settings.restart))

    def _propose(self, rng: np.random.Generator) -> Array:
        state = self.state
        best = state["population"][self.ranking()[0]]
        with one_thread():
            if self._has_converged():
                self._begin(rng.random(len(best)), RESTART_SPREAD)
            strategy = self._strategy()
            strategy.reseed_rng(int(rng.integers(2**32)))
            state["samples"] = np.array([strategy.ask() for _ in range(strategy.population_size)])
        return np.vstack([best, reflect(state["samples"])])

    def _learn(self) -> None:
        state = self.state
        first = state["population"]
        if "centroid" not in state:
            self._begin(first.mean(axis=0), max(first.std(axis=0).mean(), NARROWEST))
        samples, fitness = state.get("samples", first[1:]), state["fitness"][1:]
        if fitness.max() > fitness.min():
            with one_thread():
                strategy = self._strategy()
                strategy.tell(list(zip(samples, -fitness, strict=True)))
            self._remember(strategy)
        else:
            state["sigma"] = state["sigma"] * 1.5  # a plateau: look farther
        state["sigma"] = state["sigma"] * min(1, WIDEST / self._spreads().max())

    def _spreads(self) -> Array:
        covariance = self.state["C"]
        variances = covariance if covariance.ndim == 1 else covariance.diagonal()
        return self.state["sigma"] * np.sqrt(np.abs(variances))

    def _has_converged(self) -> bool:
        covariance, fitness = self.state["C"], self.state["fitness"][1:]
        if not (np.isfinite(covariance).all() and self._spreads().max() >= NARROWEST):
            return True
        axes = covariance if covariance.ndim == 1 else np.linalg.eigvalsh(covariance)
        is_fresh = not self.state["update_count"] or np.isinf(fitness).any()
        is_settled = not is_fresh and 0 < np.ptp(fitness) < SETTLED * abs(fitness.max())
        return bool(is_settled or axes.min() * WORST_CONDITION < axes.max())

    def _begin(self, centroid: Array, sigma: float) -> None:
        genes = len(centroid)
        self._remember(self._new(centroid, sigma, genes > 1 and self.settings.is_diagonal(genes)))

    def _new(self, centroid: Array, sigma: float, diagonal: bool) -> Any:
        import cmaes  # which loads SciPy's statistics, in half a second that other kinds can spare

        form = cmaes.SepCMA if diagonal else cmaes.CMA
        with np.errstate(divide="ignore"):  # a tiny population has a learning rate of 0
            strategy = form(centroid.copy(), sigma, population_size=self.settings.population - 1)
        strategy._cmu = min(strategy._cmu, 1 - strategy._c1)  # SepCMA's passes 1 in a crowd
        return strategy

    def _strategy(self) -> Any:
        """The library's object, as the state left it."""
        state = self.state
        strategy = self._new(state["centroid"], float(state["sigma"]), state["C"].ndim == 1)
        for ours, theirs in REMEMBERED.items():
            setattr(
                strategy, theirs, state[ours].copy() if state[ours].ndim else float(state[ours])
            )
        strategy._g = int(strategy._g)
        return strategy

    def _remember(self, strategy: Any) -> None:
        # In C order, as a checkpoint gives them back: BLAS rounds differently for each layout.
        self.state |= {
            ours: np.array(getattr(strategy, theirs), float, order="C")
            for ours, theirs in REMEMBERED.items()
        }
