"""A run's genomes, from the first guesses on. The optimizer moves only what a phase evolves."""

from collections.abc import Mapping, Sequence

import numpy as np

from evo.core import Array, Flags
from evo.errors import InputError
from evo.experiment.episodes import stream
from evo.experiment.setup import Setup
from evo.search.cem import CrossEntropy
from evo.search.cma import CovarianceAdaptation
from evo.search.de import DifferentialEvolution
from evo.search.ga import GeneticAlgorithm
from evo.search.optimizer import Optimizer, State, reflect
from evo.simulation.protocols import HasPrior

OPTIMIZERS: dict[str, type[Optimizer]] = {
    "de": DifferentialEvolution,
    "ga": GeneticAlgorithm,
    "cma": CovarianceAdaptation,
    "cem": CrossEntropy,
}
DEFAULT_SPREAD = 0.1  # around a gene's `start`, as a share of its range


class Population:
    """Ask and tell on whole genomes. `state["ranked"]` is the last population, best first."""

    def __init__(self, setup: Setup, seed: int, ancestors: Sequence[Mapping[str, float]]) -> None:
        self._seed = seed
        self._settings = [setup.experiment.search(phase) for phase in setup.experiment.phase]
        self._evolved = [setup.evolved(phase) for phase in setup.experiment.phase]
        rng = stream(seed, "search")
        if setup.experiment.start:
            self._first, centre = _warm_start(setup, rng, ancestors)
        else:
            self._first, centre = _cold_start(setup, rng)
        self.state: State = {"ranked": centre[None]}
        self._restart(self._first, 0)

    def _restart(self, population: Array, phase: int) -> None:
        settings = self._settings[phase]
        own = population[: settings.population, self._evolved[phase]]
        rows = np.ascontiguousarray(own)  # sums round differently in another layout
        self.optimizer = OPTIMIZERS[settings.kind](settings, rows)

    def begin_phase(self, phase: int) -> None:
        """Move on to a later phase. Genes that it frees fan out around the values they held."""
        now, before = self._evolved[phase], self._evolved[phase - 1]
        settings = self._settings[phase]
        if np.array_equal(now, before) and settings == self._settings[phase - 1]:
            return self.optimizer.begin_phase() if "fitness" in self.optimizer.state else None
        ranked = self.state["ranked"]
        rng = stream(self._seed, "phase", phase)
        population = np.resize(ranked, self._first.shape)
        scattered = reflect(rng.normal(population, settings.restart))
        if settings.kind in ("cma", "cem"):  # a new distribution is fitted to it, and needs room
            population = scattered
        untouched: Flags = ~np.any(self._evolved[:phase], axis=0)
        population = np.where(before, population, np.where(untouched, self._first, scattered))
        population[0] = ranked[0]
        self._restart(population, phase)

    def ask(self, phase: int, generation: int) -> Array:
        """The next (candidates, genes) genomes. Held genes have the leader's values."""
        self.optimizer.settings = self._settings[phase]  # a checkpoint holds only its state
        self._state_before_ask = dict(self.optimizer.state)
        proposed = self.optimizer.ask(stream(self._seed, "search", generation + 1))
        self._asked = np.tile(self.state["ranked"][0], (len(proposed), 1))
        self._asked[:, self._evolved[phase]] = proposed
        return self._asked

    def tell(self, fitness: Array, for_front: bool = False) -> None:
        """Take the fitness of the genomes that were last asked for."""
        self.optimizer.tell(fitness, for_front)
        self.state["ranked"] = self._asked[self.optimizer.ranking()]

    def discard_proposals(self) -> None:
        """Undo the last `ask` in place of a `tell`, so that the next one proposes other genomes."""
        self.optimizer.state = self._state_before_ask

    def restart_around(self, genome: Array, phase: int, generation: int) -> None:
        """Replace the population by `genome`, (genes,), and variations on it.

        `phase` is the index of the current phase, and `generation` seeds the variations.
        """
        rng = stream(self._seed, "restart", generation)
        variations = reflect(rng.normal(genome, self._settings[phase].restart, self._first.shape))
        variations[0] = genome
        self.state["ranked"] = genome[None]
        self._restart(variations, phase)


def _cold_start(setup: Setup, rng: np.random.Generator) -> tuple[Array, Array]:
    """The first population and the genome of defaults: uniform, but for what is guessed."""
    space, count = setup.space, setup.experiment.optimizer.population
    centre = space.encode(space.defaults()[None])[0]
    guesses = None
    if isinstance(setup.scene, HasPrior) and setup.simulator.controller.genes == setup.scene.genes:
        guesses = setup.scene.guesses(rng, count)
    if guesses is None:
        population = rng.random((count, space.size))
    elif np.shape(guesses) == (count, own := len(setup.scene.genes)):
        added = space.decode(rng.random((count, space.size)))[:, own:]  # genes from the TOML
        population = space.encode(np.hstack([np.array(guesses, float), added]))
        has_start = [gene.start is not None for gene in space.free]
        centre = np.where(has_start, centre, np.median(population, axis=0))
    else:
        raise InputError("the scene's guesses() must return a (count, genes) array.")
    for i, gene in enumerate(space.free):
        if gene.start is not None or gene.spread:
            population[:, i] = reflect(rng.normal(centre[i], gene.spread or DEFAULT_SPREAD, count))
            population[0, i] = centre[i]
    return population, centre


def _warm_start(
    setup: Setup, rng: np.random.Generator, ancestors: Sequence[Mapping[str, float]]
) -> tuple[Array, Array]:
    """The ancestors and variations on them, and the best ancestor. New genes take defaults."""
    space, start, count = setup.space, setup.experiment.start, setup.experiment.optimizer.population
    assert start
    is_new = np.array([gene.name not in ancestors[0] for gene in space.free])
    if not ancestors[0].keys() & set(space.names):
        raise InputError(
            f"start.run: {start.run} has none of this experiment's genes, such as "
            f"{space.names[0]!r}. Start from a run with the same controller."
        )
    kept = space.encode(space.adopt_params(ancestors[:count]))
    spreads = np.where(is_new, [gene.spread or start.spread for gene in space.free], start.spread)
    population = reflect(rng.normal(np.resize(kept, (count, space.size)), spreads))
    population[: len(kept), ~is_new] = kept[:, ~is_new]
    population[0] = kept[0]
    return population, kept[0]
