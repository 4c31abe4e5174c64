"""Which values of a dynamics parameter, or of a pattern, a run was trained on."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

from evo.core.episode import Value
from evo.experiment import patterns
from evo.experiment.distributions import Distribution
from evo.experiment.episodes import narrowed
from evo.experiment.schema import Dynamics
from evo.experiment.setup import Setup
from evo.simulation.scene import Scene

Spans = list[tuple[Any, Any]]  # closed intervals; a single number or a word is both ends of one
ROUNDING = 12  # digits kept of a product, so that 0.1 × 3 covers 0.3


def trained_ranges(setup: Setup, log: Iterable[Mapping[str, Any]]) -> list[Dynamics]:
    """The ranges of each phase that ran, as wide as they got."""
    widths, ages = {}, Counter[str]()
    for line in log:
        widths[line["phase"]] = line.get("width", 1.0)
        ages[line["phase"]] += 1
    ranges = []
    for phase in (phase for phase in setup.experiment.phase if phase.name in widths):
        ranges.append(dict(phase.dynamics))
        for name, source in phase.dynamics.items():
            if source.ramp:
                last = phase.generations - 1
                reached = source.at(min(1, (ages[phase.name] - 1) / last) if last else 1).extremes()
                ends = [float(value) for value in [*reached, *source.ramp[: bool(last)]]]
                ranges[-1][name] = Distribution(uniform=(min(ends), max(ends)))
            elif source.span:
                low, high = (
                    float(narrowed(setup.scene, name, source, end, widths[phase.name]))
                    for end in source.span
                )
                ranges[-1][name] = Distribution(uniform=(low, high))
    return ranges


def spans(scene: Scene, ranges: Dynamics, key: str) -> Spans:
    """The values of a grid's key that these ranges reach, whichever keys they were given under."""
    if key in ranges:
        return _own_spans(ranges[key])
    found: Spans | None = None
    for name, part in patterns.covered(scene, key).items():
        own = _spans_of_part(scene, ranges, name)
        if name != key and not patterns.adds(scene, name):  # the key is a factor on it
            if not (nominal := float(part.nominal)):
                continue
            own = [_ends([low / nominal, high / nominal]) for low, high in own]
        found = own if found is None else _overlap(found, own)
    return found or []


def covers(reached: Spans, value: Value) -> bool:
    """Whether a value is in one of the spans."""
    return any(
        low == value if isinstance(value, str) or isinstance(low, str) else low <= value <= high
        for low, high in reached
    )


def _own_spans(source: Distribution) -> Spans:
    return [source.span] if source.span else [(at, at) for at in source.extremes()]


def _spans_of_part(scene: Scene, ranges: Dynamics, name: str) -> Spans:
    if name in ranges:
        return _own_spans(ranges[name])
    if not (keys := [key for key in ranges if name in patterns.covered(scene, key)]):
        return [(nominal := patterns.parameter(scene, name).nominal, nominal)]
    return [
        _ends(
            patterns.expanded(scene, dict(zip(keys, corner, strict=True)))[name]
            for corner in product(*chosen)
        )
        for chosen in product(*(_own_spans(ranges[key]) for key in keys))
    ]


def _ends(values: Iterable[Any]) -> tuple[float, float]:
    rounded = [float(f"{value:.{ROUNDING}g}") for value in values]
    return min(rounded), max(rounded)


def _overlap(first: Spans, second: Spans) -> Spans:
    both = ((max(a[0], b[0]), min(a[1], b[1])) for a, b in product(first, second))
    return [(low, high) for low, high in dict.fromkeys(both) if low <= high]
