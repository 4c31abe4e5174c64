"""Other optimizers, each following a curriculum as evo does.

Each searches the unit cube over the genes that a phase evolves, and carries its state into the next
phase. It runs until `problem.evaluate` raises.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import cma
import numpy as np
from scipy import optimize

MAX_CMA_POPULATION = 24
CMA_STALL_TOLERANCE = 1e-3  # in the unit of the fitness
CMA_RESTART_DEVIATION = 0.3
CEM_EXTRA_DEVIATION = 0.02  # prevents premature convergence
UNLIMITED_GENERATIONS = 10**7


@dataclass(frozen=True)
class SearchProblem:
    """What a peer is given.

    `evaluate(values, phase, mean=None)` takes (candidates, evolved genes) values, the phase's index
    and optionally the distribution's mean. It returns (candidates,) fitness, to be maximized.
    """

    evaluate: Callable[..., np.ndarray]
    seed: int
    initial_population: np.ndarray  # evo's, (candidates, genes)
    evolved_masks: list[np.ndarray]  # (genes,) for each phase
    candidate_counts: list[int]  # evo's new candidates in each phase but the last, which has no end

    def iterate_phases(self, batch_size: int) -> Iterator[tuple[int, np.ndarray, int]]:
        """Yield each phase's index, gene mask and generations of `batch_size` candidates."""
        counts = [max(1, count // batch_size) for count in self.candidate_counts]
        return zip(itertools.count(), self.evolved_masks, [*counts, UNLIMITED_GENERATIONS])


def _create_strategy(
    mean: np.ndarray, covariance: np.ndarray, options: dict, rng: np.random.Generator
) -> cma.CMAEvolutionStrategy:
    deviations = np.sqrt(covariance.diagonal())
    start = {"CMA_stds": deviations, "seed": rng.integers(1, 2**31)}
    strategy = cma.CMAEvolutionStrategy(mean, 1.0, options | start)
    strategy.sm.C = covariance / np.outer(deviations, deviations)
    strategy.sm.update_now(-1)
    return strategy


def _get_covariance(strategy: cma.CMAEvolutionStrategy) -> np.ndarray:
    """Return the covariance of the samples, with the step size and the per-gene scaling in it."""
    scales = strategy.sigma * strategy.sigma_vec.scaling
    return strategy.sm.C * np.outer(scales, scales)


def _run_generation(problem: SearchProblem, strategy: cma.CMAEvolutionStrategy, phase: int) -> None:
    samples = strategy.ask()
    fitness = problem.evaluate(np.array(samples), phase, strategy.result.xfavorite)
    strategy.tell(samples, (-fitness).tolist())


def run_pycma(problem: SearchProblem, elitist: bool = False) -> None:
    """Run CMA-ES on `problem`, with IPOP restarts once it stalls in the last phase.

    Each phase inherits the mean, the step size and the covariance. A newly evolved gene has the
    initial population's mean and variance. If `elitist`, the phase's best enters every update.
    """
    rng, initial = np.random.default_rng(problem.seed), problem.initial_population
    options = {
        "bounds": [0, 1],
        "CMA_elitist": elitist,
        "popsize": min(MAX_CMA_POPULATION, len(initial) // 2),
        "tolfun": CMA_STALL_TOLERANCE,
        "tolfunhist": CMA_STALL_TOLERANCE,
        "verbose": -9,
    }
    mean, covariance = initial.mean(axis=0), np.diag(initial.var(axis=0))
    *earlier_phases, last_phase = problem.iterate_phases(options["popsize"])
    for phase, mask, generations in earlier_phases:
        block = np.ix_(mask, mask)
        strategy = _create_strategy(mean[mask], covariance[block], options, rng)
        for _ in range(generations):
            _run_generation(problem, strategy, phase)
        mean[mask], covariance[block] = strategy.result.xfavorite, _get_covariance(strategy)

    phase, mask, _ = last_phase
    mean, covariance = mean[mask], covariance[np.ix_(mask, mask)]
    while True:
        strategy = _create_strategy(mean, covariance, options, rng)
        while not strategy.stop():
            _run_generation(problem, strategy, phase)
        mean, covariance = rng.random(len(mean)), CMA_RESTART_DEVIATION**2 * np.eye(len(mean))
        options["popsize"] *= 2


def run_differential_evolution(problem: SearchProblem) -> None:
    """Run SciPy's differential evolution on `problem`, with one population for all phases."""
    rng, population = np.random.default_rng(problem.seed), problem.initial_population.copy()
    for phase, mask, generations in problem.iterate_phases(len(population)):
        population[:, mask] = optimize.differential_evolution(
            lambda columns, phase=phase: -problem.evaluate(columns.T, phase),
            [(0, 1)] * mask.sum(),
            maxiter=generations - 1,
            tol=0,
            atol=-1,  # disables the convergence test
            seed=rng,
            polish=False,
            init=population[:, mask],
            updating="deferred",
            vectorized=True,
        ).population


def run_cross_entropy(problem: SearchProblem) -> None:
    """Run the cross-entropy method on `problem`, with one distribution for all phases."""
    rng, initial = np.random.default_rng(problem.seed), problem.initial_population
    population_size = max(16, len(initial) // 2)
    mean, deviation = initial.mean(axis=0), initial.std(axis=0)
    for phase, mask, generations in problem.iterate_phases(population_size):
        shape = population_size, mask.sum()
        for _ in range(generations):
            samples = rng.normal(mean[mask], deviation[mask], shape).clip(0, 1)
            fitness = problem.evaluate(samples, phase, mean[mask])
            elites = samples[np.argsort(fitness)[-population_size // 4 :]]
            mean[mask] = elites.mean(axis=0)
            deviation[mask] = elites.std(axis=0) + CEM_EXTRA_DEVIATION


PEERS = {
    "pycma": run_pycma,
    "pycma, elitist": partial(run_pycma, elitist=True),
    "SciPy differential_evolution": run_differential_evolution,
    "cross-entropy": run_cross_entropy,
}
