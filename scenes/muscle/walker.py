"""The jumper's body with two legs, which walks by reflexes."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

import mujoco
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evo import Array, Columns, Rollout, Simulation

from ._anatomy import SIDES, built_in
from ._cyclic import ControlPeriod, CyclicBody, Duration
from ._gait_events import CONTACT, find_stances
from ._legs import two_legged
from ._reflexes import Delay
from ._stance import Stance, set_angles, take_up_slack
from ._stepping import Walking

__all__ = ["Walker", "find_stances"]

# The start, in degrees: the right foot flat on the floor and ahead, and the left just off it.
LEAN = 5
POSE = {"hip_r": 20, "knee_r": 15, "ankle_r": 0, "hip_l": 10, "knee_l": 60, "ankle_l": 10}
TURNING = {"hip_r": -1, "ankle_r": 1, "hip_l": 2}  # as shares of the speed over the leg's length
FASTEST = 3.0  # m/s
LEG_LENGTH = 0.83  # m from hip to ankle
SINK = 0.003  # m of the right sole into the floor, so that it bears weight
SHORTEST_STEP = 0.1  # m ahead of the other foot; a contact before that is a stumble


class Walker(CyclicBody):
    """It starts in mid-stride, at the speed that it is to hold."""

    mjcf = two_legged()
    anatomy = built_in(SIDES)
    default_controller = Walking
    fallen = 0.25
    cycle = "stride, from right heel strike"

    def __init__(
        self,
        speed: Annotated[float, Field(ge=0.3, le=FASTEST)] = 1.25,  # m/s
        duration: Duration = 20.0,
        control_period: ControlPeriod = 0.005,
        reflexes: Mapping[str, Any] = {},  # these two are the default controller's
        delay: Delay = 0.005,
    ) -> None:
        super().__init__(duration, control_period, reflexes, delay)
        self.speed = speed
        standing = self.controller_defaults["standing"]
        standing["lean"] = standing["torso_pitch"]
        self._mechanics.add("lean", "rad", self._lean)
        self._mechanics.add("overspeed", "m/s", self._overspeed)
        for side, other in (SIDES, SIDES[::-1]):
            strides = partial(self._strides, side, other)
            self._mechanics.add(f"strides{side}", "", strides, observable=False)

    def _compute_initial_pose(self, model: mujoco.MjModel, stance: Stance, size: float) -> Array:
        """Return the (nq,) positions of `model` in mid-stride."""
        data = mujoco.MjData(model)
        set_angles(model, data, self.anatomy, {joint: np.radians(a) for joint, a in POSE.items()})
        data.joint("torso_pitch").qpos = np.radians(LEAN)
        mujoco.mj_fwdPosition(model, data)
        clearance = data.geom("heel_r").xpos[2] - model.geom("heel_r").size[0]
        data.joint("z").qpos -= clearance + SINK * size
        take_up_slack(model, data)
        return data.qpos.copy()

    def draw_task(self, rng: np.random.Generator) -> dict[str, float]:
        return {"speed_limit": FASTEST}  # which a phase may lower, to learn a slower walk first

    def reset(self, sim: Simulation) -> None:
        super().reset(sim)
        size = sim.constants["size"][:, None]
        speed = np.full(sim.nsim, self.speed).clip(max=sim.task.get("speed_limit"))[:, None]
        for joint, share in TURNING.items():
            sim.joint(joint).qvel = share * speed / LEG_LENGTH / size
        sim.joint("x").qvel = speed
        sim.joint("z").qvel = speed * np.sin(np.radians(POSE["hip_r"] - POSE["knee_r"] / 2 - LEAN))
        sim.constants["target_speed"] = speed[:, 0]

    def _lean(self, log: Columns) -> Array:
        return self._mechanics.read("torso_pitch", log) - np.radians(log.get("slope", 0.0))

    def _overspeed(self, log: Columns) -> Array:
        return self._mechanics.read("com_vx", log) - log["target_speed"]

    def _strides(self, side: str, other: str, log: Columns) -> Array:
        """How many times this foot has passed the other, and come down ahead of it."""
        read = self._mechanics.read
        ahead = read(f"heel_x{side}", log) - read(f"heel_x{other}", log)
        down = (read(f"foot_load{side}", log) > CONTACT) & (ahead > SHORTEST_STEP)
        samples = np.arange(down.shape[1])
        last_down, last_behind = np.maximum.accumulate(
            [down * samples, (ahead < 0) * samples], axis=2
        )
        has_landed = last_down >= last_behind
        return np.cumsum(np.diff(has_landed, prepend=True) & has_landed, axis=1, dtype=float)

    def cycle_starts(self, rollout: Rollout) -> NDArray[np.intp]:
        return find_stances(rollout, "_r").strikes[1:]

    def find_toe_offs(self, rollout: Rollout, side: str) -> NDArray[np.intp]:
        strikes, toe_offs = find_stances(rollout, side)
        return toe_offs[toe_offs > strikes]
