"""Reflexes as data: which signal drives which muscles or joints, when, and after what delay."""

from collections import deque
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from evo import Array, Columns, Controller, Gene, InputError, Memory, Plant, matching, unknown

MOST_REFLEXES = 500
TIME_TOLERANCE = 1e-9  # s
LIMITS = {
    None: (-np.inf, np.inf),
    "above": (0, np.inf),
    "below": (-np.inf, 0),
}  # of signal - offset


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _ranged(value: Any) -> Any:
    return (value, value) if isinstance(value, int | float) else value


Range = Annotated[tuple[float, float], BeforeValidator(_ranged)]  # one number fixes the gene


Names = Annotated[list[str], BeforeValidator(_listed)]
Delay = Annotated[float, Field(ge=0.001, le=1)]  # s


class Reflex(BaseModel):
    """Its drive is `gain * (signal - offset)`, or with no signal, the gain alone."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    during: Annotated[Names, Field(min_length=1)]
    signal: str = ""
    excites: Names = []  # muscles
    flexes: Names = []  # joints, in N m/kg
    extends: Names = []
    stiffens: Names = []  # by flexing and extending at once
    gain: Range
    offset: Range | None = None  # by default, the signal's value when standing
    only: Literal["above", "below"] | None = None  # the side of the offset on which it acts
    scaled_by: str = ""  # a second signal, which multiplies the drive
    delay: Delay | None = None  # by default, the controller's


class Reflexive(Controller):
    """The base of controllers with reflexes. A subclass says which of its `stages` a leg is in.

    `synergies` has the excitations that flex and extend each joint by 1 N m/kg, and `standing`
    each channel's value at rest. Each reflex is wired once for each leg, as a pathway.
    """

    stages: Sequence[str] = ()
    sides: Sequence[str] = ("",)  # what ends the names of each leg's parts
    senses: Sequence[str] = ()  # the channels that tell the stage

    def __init__(
        self,
        plant: Plant,
        reflexes: Mapping[str, Any],
        delay: float,
        synergies: Mapping[str, Sequence[Sequence[float]]],
        standing: Mapping[str, float],
    ) -> None:
        if len(reflexes) > MOST_REFLEXES:
            raise InputError(f"options.reflexes: there can be at most {MOST_REFLEXES}.")
        parsed = {
            name: _parse(name, table) for name, table in reflexes.items() if table is not False
        }
        self.genes = [gene for name, reflex in parsed.items() for gene in _genes(name, reflex)]
        muscles, joints = list(plant.actions), list(synergies)
        self.synergies = np.array(list(synergies.values())).swapaxes(0, 1).reshape(-1, len(muscles))
        # A nerve is a channel and a delay. One with no channel carries 1, once that has arrived.
        nerves = {(name, delay): i for i, name in enumerate(self.senses)}
        pathways = list(product(parsed, range(len(self.sides))))
        self.reflexes, self.legs = [name for name, _ in pathways], [leg for _, leg in pathways]
        self.acts_during = np.zeros((len(pathways), len(self.stages)))
        self.offsets, self.limits = np.zeros(len(pathways)), np.zeros((2, len(pathways)))
        self.signals = np.zeros((2, len(pathways)), int)  # the nerves of signal and scaled_by
        targets = np.zeros((len(pathways), len(muscles) + len(joints)))
        for i, (name, leg) in enumerate(pathways):
            reflex, where = parsed[name], f"options.reflexes.{name}"
            sources = _sources(plant.observations, self.sides, leg)
            for j, signal in enumerate((reflex.signal, reflex.scaled_by)):
                if signal and signal not in sources:
                    raise InputError(f"{where}: {unknown('signal', signal, sources)}")
                nerve = sources.get(signal, ""), reflex.delay or delay
                self.signals[j, i] = nerves.setdefault(nerve, len(nerves))
            self.offsets[i] = standing.get(sources.get(reflex.signal, ""), 0.0)
            self.limits[:, i] = LIMITS[reflex.only]
            self.acts_during[i] = _named(reflex.during, self.stages, "", "stage", where)
            targets[i] = _targets(reflex, muscles, joints, self.synergies, self.sides[leg], where)
        used = np.flatnonzero(np.tile(targets[:, len(muscles) :].any(axis=0), 2))
        self.synergies, self.turned = self.synergies[used], len(muscles) + used % len(joints)
        self.directions = np.where(used < len(joints), 1.0, -1.0)[:, None]  # flexing, or extending
        self.pathways, self.targets = np.nonzero(targets)
        self.weights, self.width = targets[self.pathways, self.targets], targets.shape[1]
        self.channels = list(dict.fromkeys(filter(None, (name for name, _ in nerves))))
        self.nerves = np.array([["", *self.channels].index(name) for name, _ in nerves], int)
        self.delays, self.lags = np.unique([lag for _, lag in nerves], return_inverse=True)
        self.inputs = self.channels

    def _felt(self, seen: Columns, memory: Memory) -> Array:
        """What each nerve brings now, as (nerves, simulations): 0 until something has arrived.

        The first rows are the `senses`.
        """
        now = seen["time"][0]
        sent = np.array([np.ones(len(seen["time"])), *[seen[name] for name in self.channels]])
        if "arrived" not in memory:
            memory["arrived"] = np.zeros((len(self.delays), *sent.shape))
            memory["under_way"] = [deque() for _ in self.delays]
        for i, delay in enumerate(self.delays.tolist()):
            queue = memory["under_way"][i]
            queue.append((now + delay - TIME_TOLERANCE, sent))
            while queue[0][0] <= now:
                memory["arrived"][i] = queue.popleft()[1]
        return np.asarray(memory["arrived"][self.lags, self.nerves])

    def _reflex_drive(self, params: Columns, felt: Array, stages: Any, memory: Memory) -> Array:
        """The (simulations, muscles) excitations, given the (legs, simulations) stages."""
        count, muscles = felt.shape[1], self.synergies.shape[1]
        if "gains" not in memory:
            memory["gains"] = np.array([params[f"{name}_gain"] for name in self.reflexes])
            pairs = zip(self.reflexes, self.offsets, strict=True)
            offsets = [params.get(f"{name}_offset", np.full(count, rest)) for name, rest in pairs]
            memory["offsets"] = np.array(offsets)
            memory["slots"] = (self.targets[:, None] + self.width * np.arange(count)).ravel()
            memory["limits"] = np.repeat(self.limits[..., None], count, axis=2)
            memory["rows"] = np.arange(len(self.legs))[:, None] * len(self.stages)
            memory["weights"] = np.repeat(self.weights[:, None], count, axis=1)
        (drives, scales), (lowest, highest) = felt.take(self.signals, axis=0), memory["limits"]
        drives = np.minimum(np.maximum(drives - memory["offsets"], lowest), highest)
        drives *= memory["gains"] * scales
        drives *= self.acts_during.take(memory["rows"] + stages.take(self.legs, axis=0))
        drives = drives.take(self.pathways, axis=0) * memory["weights"]
        # Unlike a matrix product, these sums round alike however many simulations there are.
        totals = np.bincount(memory["slots"], drives.ravel(), count * self.width).reshape(count, -1)
        moments = np.maximum(totals.T.take(self.turned, axis=0) * self.directions, 0)
        turning = np.multiply(moments[..., None], self.synergies[:, None], order="C").sum(axis=0)
        return np.asarray(totals[:, :muscles] + turning)


def _genes(name: str, reflex: Reflex) -> list[Gene]:
    low, high = reflex.gain
    off = min(max(0.0, low), high)  # where it is held until a phase evolves it
    gain = Gene(f"{name}_gain", low, high, log=low > 0, start=off, spread=1)
    return [gain, Gene(f"{name}_offset", *reflex.offset)] if reflex.offset else [gain]


def _sources(channels: Sequence[str], sides: Sequence[str], leg: int) -> dict[str, str]:
    """The channel of each signal that a leg has: its own, the other leg's, or the whole body's."""
    own = sides[leg]
    found: dict[str, str] = {}
    for side in sides:
        prefix = "" if side == own else "other_"
        found |= {
            prefix + name.removesuffix(side): name for name in channels if name.endswith(side)
        }
    return {name: name for name in channels if not name.endswith(tuple(sides))} | found


def _targets(
    reflex: Reflex, muscles: list[str], joints: list[str], synergies: Array, side: str, where: str
) -> Array:
    """How much of one leg's drive goes to each muscle, and then to each joint."""
    flexed, extended, stiffened = (
        _named(patterns, joints, side, "joint", where)
        for patterns in (reflex.flexes, reflex.extends, reflex.stiffens)
    )
    excited = _named(reflex.excites, muscles, side, "muscle", where)
    targets = np.append(excited + np.tile(stiffened, 2) @ synergies, flexed - extended)
    if not targets.any():
        raise InputError(f"{where}: it drives nothing. Give it a muscle or a joint.")
    return targets


def _parse(name: str, table: Any) -> Reflex:
    if not isinstance(table, Mapping):
        raise InputError(f"options.reflexes.{name}: give a table, or false to remove the reflex.")
    try:
        reflex = Reflex.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        problem = (
            unknown("key", key, Reflex.model_fields)
            if first["type"] == "extra_forbidden"
            else f"{key}: {first['msg']}."
        )
        raise InputError(f"options.reflexes.{name}: {problem}") from None
    if not reflex.signal and (reflex.offset or reflex.only):
        raise InputError(
            f"options.reflexes.{name}: `offset` or `only` needs a signal. Give it one."
        )
    return reflex


def _named(
    patterns: Sequence[str], names: Sequence[str], side: str, kind: str, where: str
) -> Array:
    """1 for each of the names that is on this side, and that a pattern matches without it."""
    own = [name.removesuffix(side) for name in names if name.endswith(side)]
    return np.isin(names, [name + side for name in matching(patterns, own, kind, where)]).astype(
        float
    )
