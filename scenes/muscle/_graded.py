"""A whole jump's controller: graded bursts up to take-off, and reflexes from then on."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from evo import Array, Columns, Gene, Memory, Plant

from ._reflexes import TIME_TOLERANCE, Delay, Reflexive

PUSH, FLIGHT, LANDING, STANDING = range(4)
RELAXED = 0.02  # excitation after a burst
FALL_TIME = 0.025  # s for an excitation to go from 1 to 0
FOLLOW_THROUGH = 0.08  # s that the pattern goes on for, once take-off is felt
AT_ONCE = 1e-6  # s; feedback starts with the second control period
LOADED = 20.0  # N


class Graded(Reflexive):
    """Each muscle holds a low level, rises to its own peak near a shared push time, and relaxes.

    Once the feet are felt to leave the floor, the levels of quiet standing take that pattern's
    place. Reflexes add to both. No excitation ever rises faster than `rise_time` allows.

    With `headroom`, a body that much weaker than nominal uses all its strength. Stronger ones scale
    every excitation down, going by the effort of standing, so that all move much alike.
    """

    stages = ("push", "flight", "landing", "standing")
    senses = ("grf_z", "com_vz")

    def __init__(
        self,
        plant: Plant,
        synergies: Mapping[str, Sequence[Sequence[float]]],
        standing: Mapping[str, float],
        rise_time: Annotated[float, Field(ge=0.001, le=2)] = 0.2,  # s from 0 to 1
        reflexes: Mapping[str, Any] = {},
        delay: Delay = 0.02,
        reflexes_from: Annotated[float, Field(ge=0)] = 0.0,  # s; until then the plan plays in C
        headroom: Annotated[float, Field(ge=0, lt=1)] = 0.0,
    ) -> None:
        super().__init__(plant, reflexes, delay, synergies, standing)
        self.muscles, self.rise_time = list(plant.actions), rise_time
        self.headroom, self.levels = headroom, [f"{muscle}_activation" for muscle in self.muscles]
        self.start = np.array([action.rest for action in plant.actions.values()])[:, None]
        self.standing = np.array([standing[name] for name in self.levels])
        self.open_loop_until = max(reflexes_from, AT_ONCE) if self.reflexes else math.inf
        if headroom:  # everything is then in shares of what the weakest body can do
            self.inputs, self.open_loop_until = (
                list(dict.fromkeys([*self.channels, *self.levels])),
                AT_ONCE,
            )
            self.start, self.standing = self.start / (1 - headroom), self.standing / (1 - headroom)
        genes = [Gene("push_time", 0.0, 0.8, "s")]
        for muscle in self.muscles:
            genes += [
                Gene(f"{muscle}_hold", 0.005, 1.0, log=True),
                Gene(f"{muscle}_onset", -0.4, 0.4, "s"),  # after the push time
                Gene(f"{muscle}_duration", 0.0, 0.6, "s"),
                Gene(f"{muscle}_reserve", 0.001, 1.0, log=True),  # what its burst holds back
            ]
        self.genes = [*genes, *self.genes]

    def plan(self, params: Columns, start: Columns, times: Array) -> Array:
        if self.headroom:  # it stands for one period, and feels how hard that is
            return np.array([start[name] for name in self.levels]).T[:, None].repeat(len(times), 1)
        return self._pattern(self._bursts(params), times).swapaxes(1, 2)

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        now = seen["time"][0]
        if not memory:
            memory["bursts"], memory["pushed"] = self._bursts(params), seen["time"].copy()
            memory["share"] = self._share(seen) if self.headroom else 1.0
            memory["stage"] = np.full(len(seen["time"]), PUSH)
        stage, felt = memory["stage"], self._felt(seen, memory)
        loaded, rising = felt[0] > LOADED, felt[1] > 0
        stage += np.choose(stage, [~loaded & rising, loaded & ~rising, rising, False])
        memory["pushed"][stage == PUSH] = now
        wanted, follows = self.standing, now - memory["pushed"] < FOLLOW_THROUGH + TIME_TOLERANCE
        if follows.any():
            pattern = self._pattern(memory["bursts"], seen["time"][:1])[..., 0]
            wanted = np.where(follows[:, None], pattern, wanted)
        if self.acts_during[:, stage].any():
            wanted = (wanted + self._reflex_drive(params, felt, stage[None], memory)).clip(0, 1)
        last, then = memory.get("last", (wanted, now))
        memory["last"] = self._toward(last, wanted, now - then), now
        return memory["last"][0] * memory["share"]

    def _share(self, seen: Columns) -> Array:
        """The (simulations, 1) share of its strength that makes each body like the weakest."""
        effort = np.sqrt(sum(seen[name] ** 2 for name in self.levels))
        return np.minimum(1, effort / np.linalg.norm(self.start))[:, None]

    def _bursts(self, params: Columns) -> list[Array]:
        """Each muscle's hold, onset, duration and reserve, as (simulations, muscles, 1)."""
        bursts = [
            np.array([params[f"{muscle}_{part}"] for muscle in self.muscles]).T[..., None]
            for part in ("hold", "onset", "duration", "reserve")
        ]
        bursts[1] = np.maximum(bursts[1] + params["push_time"][:, None, None], 0)
        return bursts

    def _pattern(self, bursts: list[Array], times: Array) -> Array:
        """(simulations, muscles, times): NumPy is fastest along the last axis."""
        hold, onset, duration, reserve = bursts
        since = np.subtract(times, onset, order="C")
        level = self._toward(self.start, hold, np.minimum(times, onset))
        level = self._toward(level, 1 - reserve, np.minimum(np.maximum(since, 0), duration))
        return self._toward(level, RELAXED, np.maximum(since - duration, 0))

    def _toward(self, level: Array, goal: Array | float, seconds: Array) -> Array:
        lowest, highest = level - seconds / FALL_TIME, level + seconds / self.rise_time
        return np.minimum(np.maximum(goal, lowest), highest)
