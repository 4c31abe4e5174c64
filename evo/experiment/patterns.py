"""A key of `dynamics` is one parameter's name, or a pattern such as "*_mass" that covers many."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

import numpy as np

from evo.core.episode import Parameter, Value
from evo.errors import InputError, unknown
from evo.simulation.scene import Scene

NO_FRICTION = " A geom has a friction only if it can make a contact with a `condim` of 3 or more."


def is_pattern(scene: Scene, key: str) -> bool:
    """Whether a key has wildcards, and is no parameter's own name."""
    return any(sign in key for sign in "*?[") and key not in scene.parameters()


def covered(scene: Scene, key: str) -> dict[str, Parameter]:
    """The parameters that a key stands for. There are none if it is unknown."""
    if key in (own := scene.parameters()):
        return {key: own[key]}
    offered = own | scene.disturbances
    names = [key] if key in offered else [name for name in offered if fnmatchcase(name, key)]
    if len(names) > 1 and scene.disturbances:
        # A goal is not measured, so a pattern that matches a sensor excludes the task values.
        task_names = scene.task_disturbances
        names = [name for name in names if name not in task_names] or names
    return {name: offered[name] for name in names}


def names_of(scene: Scene, keys: Iterable[str]) -> list[str]:
    """The name of every parameter that these keys stand for."""
    return list(dict.fromkeys(name for key in keys for name in covered(scene, key)))


def parameter(scene: Scene, key: str, where: str = "dynamics") -> Parameter:
    """What a key's value means, and its limits. An unknown key is refused at `where`."""
    if not (parts := covered(scene, key)):
        hint = NO_FRICTION if key.endswith("_friction") and not scene.dynamics else ""
        offered = scene.parameters() | scene.disturbances
        raise InputError(f"{where}: {unknown('dynamics parameter', key, offered)}{hint}")
    if key in parts:
        return parts[key]
    added = [name for name in parts if adds(scene, name)]
    scaled = [name for name in parts if name not in added]
    for name in (name for name in scaled if isinstance(parts[name].nominal, str)):
        raise InputError(f"{where}.{key}: it covers {name}, which is a word. Narrow the pattern.")
    if added and scaled:
        raise InputError(
            f"{where}.{key}: it would be a factor on {scaled[0]}, but the value of {added[0]}. "
            "Give each kind a pattern of its own."
        )
    if added:
        lows, highs, units = zip(*((p.low, p.high, p.unit) for p in parts.values()), strict=True)
        unit = units[0] if len(set(units)) == 1 else ""
        return Parameter(0.0, unit, max(lows), min(highs), parts[added[0]].reason)
    ends = [np.divide([p.low, p.high], float(p.nominal)) for p in parts.values() if p.nominal]
    if not ends:
        raise InputError(
            f"{where}.{key}: a pattern scales what it covers, and these are all 0, as "
            f"{scaled[0]} is. Give values by name, or in the model."
        )
    lows, highs = np.sort(ends).T
    reason = f"it is a factor, and {parts[scaled[0]].reason}"
    return Parameter(1.0, "× nominal", float(lows.max()), float(highs.min()), reason)


def expanded(scene: Scene, values: Mapping[str, Value | list[Value]]) -> dict[str, Value]:
    """Each parameter's value, from each key's. A pattern has one, or a list with one for each part.

    Patterns that overlap multiply or add up, and a parameter's own name overrules them.
    """
    named: dict[str, Value] = {}
    shared: dict[str, Value] = {}
    for key, given in values.items():
        if not (isinstance(given, list) or is_pattern(scene, key)):
            named[key] = given
            continue
        parts = covered(scene, key)
        each = np.broadcast_to(given, len(parts)).tolist()
        for (name, part), value in zip(parts.items(), each, strict=True):
            before = shared.get(name, part.nominal)
            shared[name] = before + value if adds(scene, name) else before * value
    return shared | named


def adds(scene: Scene, name: str) -> bool:
    """Whether a pattern gives this parameter's value, as for a noise, and not a factor on it."""
    return name in scene.disturbances and not scene.disturbances[name].nominal
