"""Controllers that are nothing but reflexes, switched by where each leg is in its cycle."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evo import Array, Columns, InputError, Memory, Plant

from ._anatomy import SIDES
from ._reflexes import TIME_TOLERANCE, Delay, Reflexive

LOADED = 0.1  # BW
LEAST_EXCITATION = 0.01  # keeps every tendon taut
LOADING, SUPPORT, PUSH_OFF, SWING, REACH = range(5)


class _AllReflexes(Reflexive):
    def __init__(
        self,
        plant: Plant,
        synergies: Mapping[str, Sequence[Sequence[float]]],
        standing: Mapping[str, float],
        control_period: float,
        reflexes: Mapping[str, Any] = {},
        delay: Delay = 0.005,
    ) -> None:
        super().__init__(plant, reflexes, delay, synergies, standing)
        if not self.reflexes:
            raise InputError("options.reflexes: there are none, so nothing would move. Add some.")
        # Half a period early, since periods are uneven at a time step that does not divide them.
        self.delays = (
            np.ceil((self.delays - TIME_TOLERANCE) / control_period) - 0.5
        ) * control_period

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        felt = self._felt(seen, memory)
        drive = self._reflex_drive(params, felt, self._stages(felt, memory), memory)
        return np.minimum(np.maximum(drive, LEAST_EXCITATION), 1)

    def _stages(self, felt: Array, memory: Memory) -> Any:
        """The (legs, simulations) index of each leg's stage."""
        raise NotImplementedError


class Walking(_AllReflexes):
    """Each leg passes through five stages in a stride. Both legs have the same gains."""

    stages = ("loading", "support", "push_off", "swing", "reach")
    sides = SIDES
    senses = tuple(name + side for name in ("foot_load", "com_ahead") for side in SIDES)

    def _stages(self, felt: Array, memory: Memory) -> Any:
        loaded, com_ahead = felt[0:2] > LOADED, felt[2:4]
        trails = com_ahead > com_ahead[::-1]
        if "stages" not in memory:
            memory["stages"] = np.repeat([[LOADING], [SWING]], felt.shape[1], axis=1)
        is_over = [com_ahead > 0, loaded[::-1] & trails, ~loaded, com_ahead < 0, loaded]
        memory["stages"] = (memory["stages"] + memory["stages"].choose(is_over)) % len(self.stages)
        return memory["stages"]


class Hopping(_AllReflexes):
    """A hop has three stages: on the ground going down, on it going up, and in the air."""

    stages = ("landing", "push", "flight")
    senses = ("foot_load", "com_vz")

    def _stages(self, felt: Array, memory: Memory) -> Any:
        return np.where(felt[0] > LOADED, felt[1] > 0, self.stages.index("flight"))[None]
