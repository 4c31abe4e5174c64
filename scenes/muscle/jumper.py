"""A planar musculoskeletal jumper, whose actions are its muscles' excitations."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from evo import (
    Chart,
    Columns,
    Flags,
    InputError,
    Memory,
    Rollout,
    Simulation,
)

from . import _force_plate, _jump_events, _jump_figures, _recorded_jump
from ._adoption import adopt
from ._anatomy import LEG_JOINTS, Anatomy, built_in
from ._arms import with_arms
from ._body import MuscleBody
from ._graded import Graded
from ._stance import synergies
from ._timing import Timing

__all__ = ["Anatomy", "Jumper", "adopt"]

ANGLES = ("torso_pitch", *LEG_JOINTS)
KNOT_SPAN = 1.0  # s
SHORTEST_LANDING = 0.8  # s; an episode that stops sooner after touchdown may be ending in a fall
ENCODINGS: dict[str, Any] = {"timing": Timing, "graded": Graded, "knots": "knots"}
# What the stock feedback controllers read, and the range of each that they see as -1 to 1.
FEEDBACK = {
    "com_x": (-0.3, 0.3),
    "com_vx": (-1.0, 1.0),
    "com_vz": (-3.0, 3.0),
    **dict.fromkeys(ANGLES, (-1.0, 1.0)),
    **{f"{angle}_velocity": (-10.0, 10.0) for angle in ANGLES},
}


class Jumper(MuscleBody):
    """For another muscle model, subclass this with its `anatomy` and a `build` that adopts it."""

    mjcf = "jumper.xml"
    anatomy = built_in()
    duration = 1.6
    # The first waits for the 0.5 s that the classic terms read; few jumps leave after 0.8 s.
    settle_checks = (0.54, 0.6, 0.65, 0.7, 0.76, 0.85, 1.0, 1.25)

    def __init__(
        self,
        encoding: Literal["timing", "graded", "knots"] = "timing",
        knots: Annotated[int, Field(ge=2, le=200)] = 8,  # for each muscle, over the first second
        start_depth: Annotated[float, Field(ge=0, le=0.32)] = 0.0,  # m below standing
        control_period: Annotated[float, Field(gt=0, le=1)] = 0.005,  # s, for feedback
        *,
        duration: Annotated[float, Field(gt=0, le=600)] | None = None,  # s
        drop_height: Annotated[float, Field(ge=0, le=2)] = 0.0,  # m from the floor to the soles
        arms: bool = False,
        reflexes: Mapping[str, Any] = {},  # these are the graded encoding's
        delay: float = 0.02,
        reflexes_from: float = 0.0,
        rise_time: float = 0.2,
        headroom: float = 0.0,
    ) -> None:
        if arms and type(self).anatomy is not Jumper.anatomy:
            raise InputError("options.arms: only the built-in body can be given arms. Remove it.")
        if arms:
            self.model, self.anatomy = with_arms(self.anatomy)
        super().__init__(start_depth)
        self.control_period, self.drop_height = control_period, drop_height
        self.duration = duration or self.duration
        self.units = {**self.units, **_recorded_jump.UNITS}
        self.default_controller = ENCODINGS[encoding]
        self.controller_defaults = {
            "knots": knots,
            "inputs": list(FEEDBACK),
            "input_ranges": FEEDBACK | {"grf_z": (0.0, 2000.0)},
            **({"span": KNOT_SPAN, "levels": False} if encoding == "knots" else {"centre": True}),
        }
        if encoding == "graded":
            self.controller_defaults |= {
                "synergies": synergies(self.model, self.anatomy),
                "standing": self.when_standing(),
                "reflexes": reflexes,
                "delay": delay,
                "reflexes_from": reflexes_from,
                "rise_time": rise_time,
                "headroom": headroom,
            }

    def reset(self, sim: Simulation) -> None:
        super().reset(sim)
        sim.qpos[:, self.model.joint("z").qposadr[0]] += self.drop_height
        sim.constants["drop_height"] = np.full(sim.nsim, self.drop_height)

    def find_events(self, channels: Columns, constants: Columns) -> dict[str, Flags]:
        takeoff = _jump_events.taking_off(channels, constants)
        return {
            "takeoff": takeoff,
            "touchdown": _jump_events.landed(channels, constants, takeoff),
            "fall": _jump_events.fallen(channels, constants),
        }

    def settled(self, sim: Simulation, memory: Memory) -> Flags:
        """Once it has fallen, or has been in the air for long enough to be sure of it."""
        sure = sim.events["takeoff"] + _jump_events.SHORTEST_FLIGHT + sim.timestep
        return np.minimum(sure, sim.events["fall"]) <= sim.time

    def excerpt(self, rollout: Rollout) -> Rollout:
        """All of a jump that stays up. Otherwise up to touchdown, or to a fall before it."""
        events = rollout.events
        seen_through = events["touchdown"] + SHORTEST_LANDING <= rollout["time"][-1]
        if seen_through and events["fall"] == np.inf and not rollout.ended:
            return rollout
        return rollout.take(
            slice(rollout["time"].searchsorted(min(events["touchdown"], events["fall"])))
        )

    def charts(self, rollout: Rollout) -> list[Chart]:
        return _jump_figures.charts(self.anatomy, rollout)

    def overlay(
        self,
        rollout: Rollout,
        recording: Path,
        rate: float | None,
        columns: Sequence[str] = (),
        pick: int | None = None,
    ) -> tuple[Rollout, list[Chart]]:
        real = _recorded_jump.measure(_force_plate.read(recording, rate, columns), pick)
        return real, _jump_figures.overlay(self.excerpt(rollout), real)
