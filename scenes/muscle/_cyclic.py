"""What hopping and walking share: long episodes under reflexes, disturbances, and falls."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evo import Array, Chart, Columns, Flags, Parameter, Rollout, Shape, Simulation

from . import _cycle_figures, _sketch
from ._anatomy import LEG_JOINTS
from ._body import MuscleBody
from ._reflexes import TIME_TOLERANCE
from ._stance import synergies

Duration = Annotated[float, Field(gt=0, le=300)]  # s
ControlPeriod = Annotated[float, Field(gt=0, le=0.02)]  # s

TOPPLED = 0.8  # rad of lean
LAST_MOMENTS = 2.0  # s that are shown of an episode that falls, or has no cycle
NOISE_PERIOD = 0.02  # s for which each muscle's noise holds
DISTURBANCES = {
    "push": Parameter(0.0, "N", 0, 1000, "pushes go both ways, and are no blows", random=True),
    "motor_noise": Parameter(0.0, "", 0, 1, "it is a share of the excitation", random=True),
}
# What the stock feedback controllers read, and the range of each that they see as -1 to 1.
FEEDBACK = {"com_vx": (-2.0, 2.0), "torso_pitch": (-0.5, 0.5), "torso_pitch_velocity": (-3.0, 3.0)}
LEG_FEEDBACK = {
    "foot_load": (-2.0, 2.0),
    **dict.fromkeys(LEG_JOINTS, (-1.0, 1.0)),
    **{f"{joint}_velocity": (-10.0, 10.0) for joint in LEG_JOINTS},
}


class CyclicBody(MuscleBody):
    """A body that repeats a movement until the time is up, or it falls."""

    every_step = False
    fallen: float  # m below standing
    cycle: str  # its name, and where it starts

    def __init__(
        self, duration: float, control_period: float, reflexes: Mapping[str, Any], delay: float
    ) -> None:
        super().__init__()
        self.duration, self.control_period = duration, control_period
        self.dynamics = {**self.dynamics, **DISTURBANCES}
        feedback = FEEDBACK | {
            name + side: span for side in self.anatomy.sides for name, span in LEG_FEEDBACK.items()
        }
        self.controller_defaults = {
            "synergies": synergies(self.model, self.anatomy),
            "standing": self.when_standing(),
            "control_period": control_period,
            "reflexes": reflexes,
            "delay": delay,
            "inputs": list(feedback),
            "input_ranges": feedback,
            "centre": True,
        }
        self._forward = int(self.model.joint("x").dofadr[0])

    def cycle_starts(self, rollout: Rollout) -> NDArray[np.intp]:
        """The samples at which cycles begin."""
        raise NotImplementedError

    def find_toe_offs(self, rollout: Rollout, side: str) -> NDArray[np.intp]:
        """Return the exclusive end index in `rollout` of each stance of the foot on `side`."""
        raise NotImplementedError

    def actuate(self, sim: Simulation, action: Array) -> None:
        push, noise = sim.dynamics["push"], sim.dynamics["motor_noise"]
        if np.count_nonzero(push + noise):
            time = sim.time.max()
            forward = np.sign(sim.luck.push("push", time).real)
            sim.bind("qfrc_applied")[:, self._forward] = push * forward
            index = int((time + TIME_TOLERANCE) / NOISE_PERIOD)
            action = action * (
                1 + noise[:, None] * sim.luck.normal("motor", index, action.shape[1])
            )
        super().actuate(sim, action)

    def endings(self, channels: Columns) -> dict[str, Flags]:
        lean = channels["lean" if "lean" in channels else "torso_pitch"]
        return {"fall": (channels["above_standing"] < -self.fallen) | (np.abs(lean) > TOPPLED)}

    def excerpt(self, rollout: Rollout) -> Rollout:
        """The last whole cycle, or the moments before a fall."""
        if rollout.ended or len(starts := self.cycle_starts(rollout)) < 2:
            excerpt = rollout.window(rollout["time"][-1] - LAST_MOMENTS)
        else:
            excerpt = rollout.take(slice(starts[-2], starts[-1] + 1))
        # A stance that the excerpt truncates can be told from a scuff only in the whole rollout.
        toe_offs = self._find_last_toe_offs(rollout, excerpt["time"][-1])
        return replace(excerpt, events={**rollout.events, **toe_offs})

    def _find_last_toe_offs(self, rollout: Rollout, end_time: float) -> dict[str, float]:
        """Return the time in s of each foot's last toe-off up to `end_time`, or infinity."""
        time, events = np.append(rollout["time"], np.inf), {}
        for side in self.anatomy.sides:
            times = time[self.find_toe_offs(rollout, side)]
            events[f"toe_off{side}"] = max(times[times <= end_time].tolist(), default=np.inf)
        return events

    def sketch(self, rollout: Rollout) -> list[Shape]:
        return _sketch.followed(self.model_of(rollout), self.anatomy, rollout)

    def charts(self, rollout: Rollout) -> list[Chart]:
        events = {**self._find_last_toe_offs(rollout, rollout["time"][-1]), **rollout.events}
        return _cycle_figures.charts(self.anatomy, replace(rollout, events=events), self.cycle)
