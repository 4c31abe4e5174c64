"""The jumper at a real person's mass, beside that person's force-plate recording."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, cast

import mujoco
import numpy as np
from pydantic import Field

from evo import Array, Chart, Curve, Flags, InputError, Mark, Memory, Rollout, Simulation, Trials

from . import _force_plate, _recorded_jump
from ._plate_drift import GRAVITY
from ._tracking import Tracking
from .jumper import Jumper

FIRST_MOVEMENT = 0.05  # BW of change in ground force, as for `takeoff_time`
LONGEST_PUSH = 1.3  # s from then to take-off; one burst for each muscle makes no slower jump
STRENGTH_STEP = 0.01  # each strength needs a stance of its own, which costs a rollout's time
LEAD = 0.03  # s from the start to the first movement, which begins too faintly to be seen
AFTER_TAKEOFF = 0.15  # s that are shown


class Athlete(Jumper):
    """Its rollouts also have the recording: as `recorded_` channels, on their own clock."""

    def __init__(
        self,
        recording: Path | None = None,
        rate: float | None = None,  # Hz
        columns: list[str | int] | str | int = "",
        pick: int | None = None,
        *,
        rise_time: Annotated[float, Field(gt=0, le=1)] = 0.2,  # s
    ) -> None:
        super().__init__("graded", rise_time=rise_time)
        if recording is None:
            raise InputError(
                "there is no recording to fit. Name a force plate's export of one jump, with "
                "--set options.recording=FILE."
            )
        self._real = real = _read(recording, rate, columns, pick)
        force, time = real["grf_z"] / real.constants["weight"], real["time"]
        self._takeoff = real.events["takeoff"]
        self._push_time = self._takeoff - time[(np.abs(force - 1) > FIRST_MOVEMENT).argmax()]
        if self._push_time > LONGEST_PUSH:
            raise InputError(
                f"{recording}: take-off comes {self._push_time:.2f} s after the first movement, "
                f"and at most {LONGEST_PUSH:g} s can be fitted. Choose one smooth jump from rest."
            )
        self._start = self._takeoff - self._push_time - LEAD
        leaving = time.searchsorted(self._takeoff)
        self._apex = real["com_z"][leaving] + real["com_vz"][leaving] ** 2 / (2 * GRAVITY)
        self._weigh(real.constants["mass"])
        self.default_controller = Tracking
        self.controller_defaults = {**self.controller_defaults, "span": LEAD + self._push_time}
        self.units = {
            **self.units,
            "recorded_grf_z": "N",
            "recorded_com_z": "m",
            "recorded_com_vz": "m/s",
        }

    def _weigh(self, mass: float) -> None:
        """Make the person's mass the nominal one."""
        usual = self.dynamics["body_mass"]
        if not usual.low <= mass <= usual.high:
            raise InputError(
                f"the recorded jumper weighs {mass:.0f} kg, and the model is made for "
                f"{usual.low:g} to {usual.high:g} kg. Check the force's unit."
            )
        self.model.body_mass *= mass / float(usual.nominal)
        self.model.body_inertia *= mass / float(usual.nominal)
        mujoco.mj_setConst(self.model, mujoco.MjData(self.model))
        exact = float(self.model.body_subtreemass[self.model.joint("z").bodyid[0]])
        self.dynamics = {**self.dynamics, "body_mass": replace(usual, nominal=exact)}

    def objection(self, dynamics: Mapping[str, Any]) -> str | None:
        return None  # strength is unknown here, and a body that is too weak merely fits badly

    def randomize(self, sim: Simulation) -> None:
        strength = np.round(sim.dynamics["strength"] / STRENGTH_STEP) * STRENGTH_STEP
        sim.dynamics["strength"] = sim.constants["strength"] = strength
        super().randomize(sim)

    def settled(self, sim: Simulation, memory: Memory) -> Flags:
        return super().settled(sim, memory) & (sim.time > LEAD + self._push_time + 0.01)

    def simulate(self, trials: Trials) -> list[Rollout]:
        return [self._beside_recording(rollout) for rollout in super().simulate(trials)]

    def _beside_recording(self, rollout: Rollout) -> Rollout:
        time = rollout["time"] + self._start
        recorded = {
            f"recorded_{name}": np.interp(time, self._real["time"], self._real[name])
            for name in ("grf_z", "com_z", "com_vz")
        }
        moments = {"recorded_start": LEAD, "recorded_takeoff": LEAD + self._push_time}
        return replace(
            rollout,
            channels=cast(dict[str, Array], rollout.channels) | recorded,  # `|` computes none
            events={**rollout.events, **moments},
            constants={**rollout.constants, "recorded_height": self._apex},
        )

    def excerpt(self, rollout: Rollout) -> Rollout:
        """Up to just after take-off, since nothing later is fitted."""
        end = rollout["time"].searchsorted(rollout.events["recorded_takeoff"] + AFTER_TAKEOFF)
        return rollout.take(slice(end))

    def charts(self, rollout: Rollout) -> list[Chart]:
        time, weight = rollout["time"], rollout.constants["weight"]
        pairs = {
            "Ground force (BW)": (rollout["grf_z"] / weight, rollout["recorded_grf_z"] / weight),
            "Upward velocity (m/s)": (rollout["com_vz"], rollout["recorded_com_vz"]),
            "Height above standing (m)": (rollout["above_standing"], rollout["recorded_com_z"]),
        }
        marks = [Mark("fitted", LEAD, rollout.events["recorded_takeoff"])]
        overlay = [
            Chart(label, [Curve("fit", time, fit), Curve("recording", time, real)], marks=marks)
            for label, (fit, real) in pairs.items()
        ]
        return [*overlay, *super().charts(rollout)]


def _read(
    path: Path, rate: float | None, columns: list[str | int] | str | int, pick: int | None
) -> Rollout:
    names = map(str, columns) if isinstance(columns, list) else str(columns).split(",")
    try:
        plate = _force_plate.read(path, rate, list(filter(str.strip, names)))
        return _recorded_jump.measure(plate, pick)
    except InputError as error:  # which names the options as `plot` takes them
        advice = re.sub(r"--(rate|columns|pick) ", r"--set options.\1=", str(error))
        raise InputError(advice.replace("--rate", "options.rate")) from None
