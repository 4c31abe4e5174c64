"""A muscle model's names for its joints, muscles and feet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from evo import Array

LEG_JOINTS = ("hip", "knee", "ankle")
MUSCLES = (
    *("gluteus", "hamstrings", "biceps_short", "iliopsoas", "rectus", "vasti"),
    *("gastrocnemius", "soleus", "tibialis"),
)
SIDES = ("_r", "_l")
REVERSED = "{}_reversed"  # the name of a motor's other direction, once its model is adopted


@dataclass(frozen=True)
class Anatomy:
    """Which parts of a model are which.

    A muscle group is a list of actuators that share one excitation. With motors in it, it can be
    a table of directions instead, as in {"knee_motor": -1}.
    """

    joints: Mapping[str, Mapping[str, int]]  # hip, knee, ankle -> {joint: 1, or -1 if reversed}
    muscles: Mapping[str, Sequence[str] | Mapping[str, int]]
    feet: Sequence[str] = ()  # bodies
    facing: tuple[float, float] = (1.0, 0.0)  # in the model's own x and y
    stature: float | None = None  # m; give it only if all the muscles' paths are fixed tendons
    sides: Sequence[str] = ("",)  # with two legs, what ends the names of each one's parts

    def split(self, part: str) -> tuple[str, str]:
        """A part's plain name and its side, as ("knee", "_l")."""
        side = next((side for side in self.sides if part.endswith(side)), "")
        return part.removesuffix(side), side

    def name(self, part: str, quantity: str) -> str:
        """The name of a part's channel or parameter. Any side comes last: `knee_moment_l`."""
        plain, side = self.split(part)
        return f"{plain}_{quantity}{side}"

    def coordinate(self, model: mujoco.MjModel, joint: str) -> tuple[int, int]:
        """The id of the model's joint that stands for a joint's flexion, and its sign."""
        name, sign = next(iter(self.joints[joint].items()))
        return model.joint(name).id, sign

    def limits(self, model: mujoco.MjModel) -> dict[str, float]:
        """Each joint's least and greatest flexion, as hip_min, hip_max and so on."""
        limits = {}
        for joint in self.joints:
            index, sign = self.coordinate(model, joint)
            span = sign * model.jnt_range[index] if model.jnt_limited[index] else (-np.pi, np.pi)
            limits[self.name(joint, "min")], limits[self.name(joint, "max")] = sorted(span)
        return limits

    def actuators(self, group: str) -> list[str]:
        """The actuators that a group excites."""
        members = self.muscles[group]
        signs = members if isinstance(members, Mapping) else dict.fromkeys(members, 1)
        return [name if sign > 0 else REVERSED.format(name) for name, sign in signs.items()]

    def wiring(self, model: mujoco.MjModel) -> Array:
        """A (groups, actuators) table, 1 where a group drives an actuator."""
        table = np.zeros((len(self.muscles), model.nu))
        for row, group in zip(table, self.muscles, strict=True):
            row[[model.actuator(name).id for name in self.actuators(group)]] = 1
        return table


def built_in(sides: Sequence[str] = ("",)) -> Anatomy:
    """The anatomy of jumper.xml, or with `SIDES`, of its form with two legs."""
    return Anatomy(
        joints={joint + side: {joint + side: 1} for side in sides for joint in LEG_JOINTS},
        muscles={muscle + side: [muscle + side] for side in sides for muscle in MUSCLES},
        stature=1.69,
        sides=sides,
    )


def couplings(model: mujoco.MjModel) -> list[tuple[int, int, np.polynomial.Polynomial]]:
    """Each joint that follows another, as a kneecap does the knee; that other; and its law."""
    found = []
    for i in np.flatnonzero((model.eq_type == mujoco.mjtEq.mjEQ_JOINT) & (model.eq_obj2id >= 0)):
        follower, leader = model.eq_obj1id[i], model.eq_obj2id[i]
        own_zero, leaders_zero = model.qpos0[model.jnt_qposadr[[follower, leader]]]
        moved = np.polynomial.Polynomial([-leaders_zero, 1])
        law = own_zero + np.polynomial.Polynomial(model.eq_data[i, :5])(moved)
        found.append((follower, leader, law))
    return found
