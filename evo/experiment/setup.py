"""An experiment together with its scene and terms: all that a run needs but a seed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from evo.core import Flags
from evo.core.episode import Episode, Split, Value
from evo.core.genes import GeneSpace
from evo.core.names import matching
from evo.core.terms import Term
from evo.errors import InputError
from evo.experiment import episodes
from evo.experiment.schema import Experiment, Phase
from evo.experiment.signatures import signature
from evo.simulation.measuring import PackedSimulator, Simulator, TermRequest
from evo.simulation.scene import Scene
from evo.simulation.workers import Workers

FRONT_TRIES = 3  # candidates for the front that are validated in a generation, but for the last


@dataclass(frozen=True)
class Setup:
    """What `binding.bind` makes of an experiment."""

    name: str
    experiment: Experiment
    simulator: Simulator
    space: GeneSpace
    hashes: dict[str, str]  # of each file that went in, and of the compiled model
    packed: PackedSimulator

    @property
    def scene(self) -> Scene:
        """The experiment's scene."""
        return self.simulator.scene

    @property
    def terms(self) -> Mapping[str, Term]:
        """The champion's metrics, with every term that the experiment names."""
        return self.simulator.terms

    def evolved(self, phase: Phase) -> Flags:
        """Which places of a genome a phase may change."""
        where = f"phase.{phase.name}.evolve"
        named = set(matching(phase.evolve or ["*"], self.space.names, "gene", where))
        if not named & {gene.name for gene in self.space.free}:
            raise InputError(f"{where}: these genes are all fixed. Name one that has a range.")
        return np.array([gene.name in named for gene in self.space.free])

    def equip(self, workers: Workers) -> Workers:
        """Make the workers simulate this experiment."""
        workers.equip(self.simulator, self.packed, self.experiment.timeout)
        return workers

    def requests(self, names: Iterable[str], generation: int | None = None) -> list[TermRequest]:
        """The named terms in their form at `generation`, by default the last one's."""
        if generation is None:
            generation = self.experiment.generations - 1
        return [
            TermRequest(name, generation if self.terms[name].takes_generation else None)
            for name in names
        ]

    def meaning(self, term: str) -> tuple[TermRequest, str]:
        """What a term measures here. Scores can be compared only where this is equal."""
        return self.requests([term])[0], signature(self.terms[term].function)

    def draw(
        self,
        seed: int,
        split: Split,
        count: int,
        phase: Phase | None = None,
        *,
        block: int = 0,
        width: float = 1.0,
        progress: float = 1.0,
        fixed: Mapping[str, Value] | None = None,
    ) -> list[Episode]:
        """Episodes from a split's own stream, under a phase's conditions or validation's.

        `progress` is the share of the phase that has passed, for its ramps.
        """
        phase = (phase or self.experiment.deployment).at(progress)
        seeds = episodes.sample_seeds(episodes.stream(seed, split, block), phase, count)
        return [episodes.realize(self.scene, phase, own, split, width, fixed) for own in seeds]

    def validation_episodes(
        self, seed: int, fixed: Mapping[str, Value] | None = None
    ) -> list[Episode]:
        """The episodes on which a run's champion is picked, or those with some dynamics `fixed`."""
        count = self.experiment.validation.episodes
        return episodes.distinct(self.draw(seed, "validation", count, fixed=fixed))

    def training_sample(self, phase: Phase) -> list[Episode]:
        """Episodes like a generation's. There is only one if nothing in the phase is random."""
        return episodes.distinct(self.draw(0, "training", max(2, phase.episodes), phase))

    def planned_rollouts(self) -> list[int]:
        """Each phase's rollouts, validation included, if none is raced out or fails validation."""
        experiment, validation = self.experiment, len(self.validation_episodes(0))
        rescored = any(self.terms[name].takes_generation for name in named_terms(experiment))
        plan, before = [], None
        for phase in experiment.phase:
            size, kept = experiment.search(phase).population, experiment.search(phase).elites
            drawn = self.training_sample(phase)
            count = min(len(drawn), phase.episodes)
            conditions = drawn, phase.timestep, phase.evolve
            validated = 1 + FRONT_TRIES * bool(experiment.tradeoffs(phase))
            checks = -(-phase.generations // phase.validate_every) * validated
            checks += phase.generations * bool(phase.widen)
            cost = phase.generations * size * count + validation * checks
            if len(drawn) == 1 and not (
                rescored or phase.ramps
            ):  # survivors need no new simulation
                cost -= kept * (phase.generations - (before != conditions))
            plan.append(cost)
            before = conditions
        plan[0] += validation * bool(experiment.start)  # the source's champion
        plan[-1] += validation * kept * bool(experiment.pareto)  # the last generation's front
        return plan


def named_terms(experiment: Experiment) -> dict[str, str]:
    """Each term that steers the search, and the first key that names it."""
    named: dict[str, str] = {}
    for name in [*experiment.objective, *experiment.pareto]:
        named[name] = "pareto" if name in experiment.pareto else "objective"
    for name in experiment.constraints:
        named.setdefault(name, "constraints")
    for phase in experiment.phase:
        for name in phase.constraints or ():
            named.setdefault(name, f"phase.{phase.name}.constraints")
        for name in phase.weights or ():
            named.setdefault(name, f"phase.{phase.name}.weights")
        rules = {"until": phase.until, "widen": phase.widen, "replay": phase.revisit}
        for key, rule in rules.items():
            if rule and rule.term:
                named.setdefault(rule.term, f"phase.{phase.name}.{key}.term")
    return named
