"""Draw episodes. Each purpose has a random stream of its own, derived from the run's seed."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from evo import plugins
from evo.core.episode import Episode, Split, Value
from evo.errors import InputError
from evo.experiment import patterns
from evo.experiment.distributions import Distribution
from evo.experiment.schema import Phase
from evo.simulation.luck import named_stream
from evo.simulation.scene import Scene

Stream = Literal["search", "training", "validation", "test", "check", "phase", "restart"]
_STREAMS: tuple[Stream, ...] = get_args(Stream)
TASK = "task."  # starts the name of a task value among the quantiles
MOST_CORNERS = 4096  # of the ranges that are shown to a scene's `objection`


def stream(seed: int, purpose: Stream, index: int = 0) -> np.random.Generator:
    """The generator for one purpose, and within it for one generation."""
    return np.random.default_rng([_STREAMS.index(purpose), index, seed])


class EpisodeSeed(NamedTuple):
    """The random numbers behind an episode, which can be kept, altered and used again."""

    quantiles: dict[str, float]  # where in its distribution each parameter falls
    number: int  # seeds whatever the scene draws itself


def sample_seeds(rng: np.random.Generator, phase: Phase, count: int) -> list[EpisodeSeed]:
    """The seeds of `count` episodes, as a Latin hypercube over the phase's distributions."""
    numbers = rng.integers(2**32, size=count).tolist()
    shares = {
        name: ((rng.permutation(count) + rng.random(count)) / count).tolist()
        for name in [*sorted(phase.dynamics), *(TASK + name for name in sorted(phase.task))]
    }
    return [
        EpisodeSeed({name: column[i] for name, column in shares.items()}, number)
        for i, number in enumerate(numbers)
    ]


def realize(
    scene: Scene,
    phase: Phase,
    seed: EpisodeSeed,
    split: Split,
    width: float = 1.0,
    fixed: Mapping[str, Value] | None = None,
) -> Episode:
    """The episode of a seed, in a phase whose ramps are fixed.

    `width` below 1 shrinks each range of dynamics toward nominal, and `fixed` overrides some.
    """
    drawn = {
        key: _draw(scene, key, source, seed, width)
        for key, source in sorted(phase.dynamics.items())
    }
    values = patterns.expanded(scene, drawn | dict(fixed or {}))
    with plugins.blame_user_code():
        episode = scene.draw(np.random.default_rng(seed.number), values, split)
        task = {name: float(value) for name, value in episode.task.items()}
    for name, source in phase.task.items():
        task[name] = float(source.quantile(seed.quantiles[TASK + name]))
    parameters = scene.parameters_of(episode.dynamics)
    is_random = any(own.random and episode.dynamics.get(name) for name, own in parameters.items())
    luck = 1 + seed.number if is_random else 0
    return Episode(episode.dynamics, task, episode.labels, phase.duration, phase.integrator, luck)


def _draw(
    scene: Scene, key: str, source: Distribution, seed: EpisodeSeed, width: float
) -> Value | list[Value]:
    """A key's value, or with `each` one for each parameter that it covers."""
    share = seed.quantiles[key]
    if not source.each:
        return narrowed(scene, key, source, source.quantile(share), width)
    shares = (share + named_stream(seed.number, key).random(len(patterns.covered(scene, key)))) % 1
    return [narrowed(scene, key, source, source.quantile(own), width) for own in shares.tolist()]


def narrowed(scene: Scene, name: str, source: Distribution, value: Value, width: float) -> Value:
    """Where a value falls when its range is shrunk toward nominal, to the share `width`."""
    if width >= 1 or source.span is None:
        return value
    nominal = float(patterns.parameter(scene, name).nominal)
    centre = min(max(nominal, source.span[0]), source.span[1])
    return centre + width * (float(value) - centre)


def distinct(episodes: list[Episode]) -> list[Episode]:
    """The episodes, or only the first if they are all equal."""
    return episodes[:1] if all(episode == episodes[0] for episode in episodes) else episodes


def require_admissible(scene: Scene, values: Mapping[str, Sequence[Value]], where: str) -> None:
    """Refuse dynamics that the scene lacks, or any combination of values that it objects to."""
    for name, options in values.items():
        limits = patterns.parameter(scene, name, where)
        for value in options:
            if isinstance(value, str) != isinstance(limits.nominal, str):
                raise InputError(
                    f"{where}.{name}: give values like {limits.nominal!r}, not {value!r}."
                )
            if not isinstance(value, str) and not np.isfinite(value):
                raise InputError(f"{where}.{name}: give finite numbers, not {value}.")
            if not isinstance(value, str) and not limits.low <= value <= limits.high:
                raise InputError(
                    f"{where}.{name}: {value:g} is not admissible: {limits.reason}. "
                    f"Stay between {limits.low:g} and {limits.high:g} {limits.unit}".strip()
                    + "."
                )
    if not scene.overrides("objection"):
        return
    nominal: dict[str, Any] = {name: own.nominal for name, own in scene.parameters().items()}
    for corner in itertools.islice(itertools.product(*values.values()), MOST_CORNERS):
        chosen = dict(zip(values, corner, strict=True))
        with plugins.blame_user_code():
            objection = scene.objection(nominal | patterns.expanded(scene, chosen))
        if objection:
            shown = ", ".join(f"{name} = {value}" for name, value in chosen.items())
            raise InputError(f"{where}: {shown} is not admissible: {objection}.")
