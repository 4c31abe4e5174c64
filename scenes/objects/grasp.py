"""Two fingers lift an object, and must neither drop it nor squeeze harder than it bears."""

from dataclasses import replace

import numpy as np

from evo import ActionRange, Array, Chart, Columns, Curve, Flags, Gene, Memory, Rollout, Simulation

from ..puck._puck import GRAVITY
from . import _objects
from ._materials import UNKNOWN, Material, Positive, material_in
from ._specimens import Specimens

LIFT, LIFT_START, LIFT_TIME = 0.1, 0.2, 0.5  # m, s and s
LOST = 0.02  # m of slip, by which the object has left the fingers
# The force of one finger that does damage, in N. These set the task, and are not measurements.
BEARS = {
    "rubber": 10,
    "steel": 120,
    "wood": 40,
    "glass": 35,
    "plastic": 15,
    "sponge": 1,
    UNKNOWN: 20,
}
CUP_BEARS = 0.2  # as a share of that, since its wall is thin


class Grasp(Specimens):
    """The hand rises by itself. The action is the grip: the force of each finger.

    The controller feels the `slip_speed`. It is told the `prior_grip`, which would just hold a
    typical object of this material, shape and width, but nothing of what the object bears.
    """

    template = "grasp.xml"
    dynamics = {name: own for name, own in Specimens.dynamics.items() if name != "restitution"}
    duration = 1.2
    control_period = 0.01
    action_ranges = {"grip": ActionRange(0, 120, 0)}
    genes = [
        Gene("force", 0.1, 100, "N", log=True),  # the first grip, if the prior's is 1 N
        Gene("trust", 0, 1.5),  # the power of the prior's grip that scales it
        Gene("slip_gain", 0, 1000, "1/m"),  # the share of the first grip that is added for slip
        Gene("slip_threshold", 0, 0.03, "m/s"),  # slower slip is taken for noise
    ]
    units = dict.fromkeys(("prior_grip", "squeeze", "bears"), "N")
    units |= {"slip": "m", "rise": "m", "slip_speed": "m/s"}

    def __init__(
        self, materials: dict[str, Material] | None = None, bears: dict[str, Positive] | None = None
    ) -> None:
        super().__init__(materials)
        self._bears = BEARS | (bears or {})

    def reset(self, sim: Simulation) -> None:
        widths, known = sim.dynamics["width"], []
        for finger in ("left", "right"):
            sim.joint(finger).qpos = widths[:, None] / 2
        for description, width in zip(sim.dynamics["object"], widths, strict=True):
            thing = replace(_objects.typical(description, self.materials), width=width)
            bears = self._bears.get(material_in(description, self.materials), BEARS[UNKNOWN])
            holding = thing.inertial()[0] * GRAVITY / (2 * thing.friction)
            known.append((holding, bears * (CUP_BEARS if thing.shape == "cup" else 1)))
        sim.task["prior_grip"], sim.task["bears"] = np.transpose(known)
        sim.task["start"] = sim.qpos[:, 2].copy()

    def observe(self, sim: Simulation) -> Columns:
        slip_speed = sim.joint("lift").qvel[:, 0] - sim.qvel[:, 2]  # the object's joint comes first
        return {"slip_speed": slip_speed, "prior_grip": sim.task["prior_grip"]}

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        felt = np.maximum(seen["slip_speed"] - params["slip_threshold"], 0)
        memory["slipped"] = memory.get("slipped", 0) + felt * self.control_period
        first = params["force"] * seen["prior_grip"] ** params["trust"]
        return (first * (1 + params["slip_gain"] * memory["slipped"]))[:, None]

    def actuate(self, sim: Simulation, action: Array) -> None:
        share = np.clip((sim.time - LIFT_START) / LIFT_TIME, 0, 1)
        sim.ctrl = np.column_stack([action, LIFT * (1 - np.cos(np.pi * share)) / 2])

    def measure(self, sim: Simulation, seen: Columns, memory: Memory) -> Columns:
        sim.refresh()
        rise = sim.qpos[:, 2] - sim.task["start"]
        return seen | {
            "rise": rise,
            "slip": sim.joint("lift").qpos[:, 0] - rise,
            "squeeze": sim.sensordata.max(axis=1),
            "bears": sim.task["bears"],
        }

    def endings(self, channels: Columns) -> dict[str, Flags]:
        crushed = channels["squeeze"] > channels["bears"]
        return {"dropped": channels["slip"] > LOST, "crushed": crushed}

    def charts(self, rollout: Rollout) -> list[Chart]:
        groups = {"Force (N)": ("squeeze", "prior_grip", "bears"), "Height (m)": ("rise", "slip")}
        return [
            Chart(label, [Curve(name, rollout["time"], rollout[name]) for name in names])
            for label, names in groups.items()
        ]
