"""Where a run stands among its phases, and the weights and episodes that follow from that."""

from dataclasses import dataclass, field
from typing import Any

from evo.core.episode import Episode
from evo.experiment import episodes
from evo.experiment.schema import Phase
from evo.experiment.setup import Setup
from evo.search import priority
from evo.search.criteria import Criteria


@dataclass
class Progress:
    """All that a curriculum remembers. It is plain JSON data, and starts afresh in each phase."""

    phase: int = 0
    age: int = 0  # generations spent in the phase
    ended: bool = False  # only the last phase can be in this state
    widenings: int = 0
    recent: list[float] = field(default_factory=list)  # the values that `until` watches
    pool: list[priority.Entry] = field(default_factory=list)


class Curriculum:
    """Steps through an experiment's phases."""

    def __init__(self, setup: Setup, seed: int) -> None:
        self._setup, self._seed = setup, seed
        self.progress = Progress()
        self.played: list[priority.Entry] = []

    @property
    def phase(self) -> Phase:
        """The current phase."""
        return self._setup.experiment.phase[self.progress.phase]

    @property
    def width(self) -> float:
        """The share of the phase's ranges that is in use."""
        rule = self.phase.widen
        return min(1.0, rule.start + self.progress.widenings * rule.step) if rule else 1.0

    @property
    def share(self) -> float:
        """How much of the phase has passed. Ramps reach their ends in its last generation."""
        length = self.phase.generations
        return min(1.0, self.progress.age / (length - 1)) if length > 1 else 1.0

    def criteria(self) -> Criteria:
        """The weights, constraints and trade-offs of this generation."""
        experiment, phase = self._setup.experiment, self.phase
        ramps = experiment.weights(phase).items()
        weights = {name: start + self.share * (end - start) for name, (start, end) in ramps}
        return Criteria(weights, phase, experiment.limits(phase), experiment.tradeoffs(phase))

    def draw(self, generation: int) -> tuple[list[Episode], list[dict[str, Any]]]:
        """The episodes that all of a generation's candidates face, and their record."""
        phase, scene = self.phase.at(self.share), self._setup.scene
        rng = episodes.stream(self._seed, "training", generation)
        seeds = episodes.sample_seeds(rng, phase, phase.episodes)
        if phase.revisit:
            self.played = priority.choose(self.progress.pool, seeds, phase.revisit, rng, generation)
            seeds = [episodes.EpisodeSeed(*entry["seed"]) for entry in self.played]
        drawn = episodes.distinct(
            [episodes.realize(scene, phase, seed, "training", self.width) for seed in seeds]
        )
        records = [episode.record() for episode in drawn]
        if phase.revisit:
            for record, entry in zip(records, self.played, strict=False):
                record |= {key: entry[key] for key in ("id", "parent") if key in entry}
        return drawn, records

    def advance(self, watched: float | None) -> str | None:
        """Count a generation, given the leader's value for `until`. Says why the phase ended."""
        progress = self.progress
        progress.age += 1
        reason = None if progress.ended else self._reason_to_end(watched)
        if reason and progress.phase + 1 < len(self._setup.experiment.phase):
            self.progress = Progress(progress.phase + 1)
        elif reason:
            progress.ended = True
        return reason

    def _reason_to_end(self, watched: float | None) -> str | None:
        if (rule := self.phase.until) and watched is not None:
            if rule.above is not None and watched >= rule.above:
                return "threshold"
            if rule.below is not None and watched <= rule.below:
                return "threshold"
            if rule.stall:
                recent = self.progress.recent = [*self.progress.recent[-rule.stall :], watched]
                if len(recent) > rule.stall and max(recent) - min(recent) <= rule.tolerance:
                    return "stall"
        return "generations" if self.progress.age >= self.phase.generations else None
