"""Touch two look-alike cubes, tell heavy from light, and shove each to its goal."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evo import (
    Array,
    Chart,
    Columns,
    Curve,
    Gene,
    Memory,
    Parameter,
    Rollout,
    Scene,
    Shape,
    Simulation,
)

from ..puck._plane import pairs, point

SIDES = ("left", "right")
KINDS = ("heavy", "light")
HALF_CUBE, FINGER_RADIUS, GOAL_RADIUS = 0.03, 0.008, 0.03  # m
GAP, STANDOFF = 0.001, 0.04  # m between finger and cube: ready to push, and travelling
STIFFNESS, DAMPING = 120.0, 6.0  # N/m and N s/m, of the finger's moves
STRONGEST = 40.0  # N
USUAL_DISTANCE = 0.16  # m
# Each cube's turn, in control periods. The touch and the shove are each one steady force.
SCHEDULE = {"travel": 25, "approach": 20, "touch": 5, "follow": 25, "shove": 10, "retreat": 25}
STEPS = [step for step, ticks in SCHEDULE.items() for _ in range(ticks)]


class Pair(Scene):
    """The action is the finger's force. Without `touch`, both cubes must get the same shove."""

    mjcf = "pair.xml"
    view = "top"
    control_period = 0.01
    duration = len(SIDES) * len(STEPS) * control_period + 0.2
    dynamics = {
        "heavy_mass": Parameter(2.0, "kg", 0.5, 5.0, "it would not be the heavy one"),
        "light_mass": Parameter(0.02, "kg", 0.005, 0.2, "it would not be the light one"),
        "heavy_friction": Parameter(0.5, "", 0.05, 1.0, "it would slide off, or tip over"),
        "light_friction": Parameter(0.3, "", 0.05, 1.0, "it would slide off, or tip over"),
    }
    units = {f"{part}_{axis}": "m" for part in (*SIDES, "finger") for axis in ("x", "y", "goal")}

    def __init__(self, touch: bool = True) -> None:
        self.touch = touch
        self.genes = [
            gene
            for kind in (KINDS if touch else ["any"])
            for gene in (
                Gene(f"{kind}_force", 0.5, STRONGEST, "N", log=True),  # for the usual distance
                Gene(f"{kind}_exponent", 0.0, 1.0),  # of the distance, as a share of the usual
            )
        ]
        if touch:
            self.genes += [
                Gene("touch_force", 0.05, 5.0, "N", log=True),
                Gene("light_if_moved", 1e-4, 0.03, "m", log=True),
            ]

    def objection(self, dynamics: Mapping[str, Any]) -> str | None:
        if dynamics["heavy_mass"] * dynamics["heavy_friction"] * 9.81 >= STRONGEST / 2:
            return f"friction would take half of the finger's {STRONGEST:g} N or more"
        return None

    def draw_task(self, rng: np.random.Generator) -> dict[str, float]:
        goals = {f"{side}_goal": rng.uniform(0.12, 0.2) for side in SIDES}
        return goals | {"left_is_heavy": float(rng.integers(2))}

    def randomize(self, sim: Simulation) -> None:
        for side in SIDES:
            heavy = sim.task["left_is_heavy"] == (side == "left")
            mass, friction = (
                np.where(
                    heavy, sim.dynamics[f"heavy_{quantity}"], sim.dynamics[f"light_{quantity}"]
                )
                for quantity in ("mass", "friction")
            )
            sim.set_mass(side, mass)
            sim.expand("geom_friction")[:, self.model.geom(side).id, 0] = friction

    def reset(self, sim: Simulation) -> None:
        sim.joint("finger_x").qpos = -(HALF_CUBE + FINGER_RADIUS + STANDOFF)

    def observe(self, sim: Simulation) -> Columns:
        """Positions and goals, but not which cube is heavy."""
        qpos, qvel = sim.qpos.T.copy(), sim.qvel.T.copy()
        places = {"left": 0, "right": 7, "finger": 14}
        seen = {
            f"{part}_{axis}": qpos[at + i]
            for part, at in places.items()
            for i, axis in enumerate("xy")
        }
        goals = {f"{side}_goal": sim.task[f"{side}_goal"] for side in SIDES}
        return seen | goals | {"finger_vx": qvel[12], "finger_vy": qvel[13]}

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        turn, tick = divmod(round(seen["time"][0] / self.control_period), len(STEPS))
        side, step = (SIDES[turn], STEPS[tick]) if turn < len(SIDES) else (SIDES[-1], "retreat")
        cube, finger = point(seen, side), point(seen, "finger")
        if step == "approach":
            memory["before"] = cube.real
        if step == "follow":
            memory["force"] = self._shove(
                params, cube.real - memory["before"], seen[f"{side}_goal"] - cube.real
            )

        far = step in ("travel", "retreat")
        target = (1j * cube.imag - STANDOFF if far else cube - GAP) - HALF_CUBE - FINGER_RADIUS
        force = STIFFNESS * (target - finger) - DAMPING * (
            seen["finger_vx"] + 1j * seen["finger_vy"]
        )
        if step == "shove":
            force = memory["force"] + 1j * force.imag
        elif step == "touch" and self.touch:
            force = params["touch_force"] + 1j * force.imag
        return pairs(force)

    def _shove(self, params: Columns, moved: Array, distance: Array) -> Array:
        def force(kind: str) -> Array:
            share = np.maximum(distance, 0) / USUAL_DISTANCE
            return params[f"{kind}_force"] * share ** params[f"{kind}_exponent"]

        if not self.touch:
            return force("any")
        return np.where(moved > params["light_if_moved"], force("light"), force("heavy"))

    def measure(self, sim: Simulation, seen: Columns, memory: Memory) -> Columns:
        return seen | {"finger_force": np.clip(sim.ctrl[:, 0], -STRONGEST, STRONGEST)}

    def sketch(self, rollout: Rollout) -> list[Shape]:
        corners = HALF_CUBE * np.array([1 + 1j, 1j - 1, -1 - 1j, 1 - 1j])
        shapes = []
        for side in SIDES:
            centre = point(rollout, side)[:, None]
            heavy = rollout.episode.task["left_is_heavy"] == (side == "left")
            goal = [(rollout[f"{side}_goal"][0], centre[0, 0].imag)]
            label = "heavy cube" if heavy else "light cube"
            shapes += [
                Shape("polygon", pairs(centre + corners), "blue" if heavy else "sky", label=label),
                Shape("ring", goal, "green", GOAL_RADIUS, label="goal"),
            ]
        finger = pairs(point(rollout, "finger"))[:, None]
        return [*shapes, Shape("disc", finger, "orange", FINGER_RADIUS, trail=True, label="finger")]

    def charts(self, rollout: Rollout) -> list[Chart]:
        time = rollout["time"]
        left = [Curve(side, time, rollout[f"{side}_goal"] - rollout[f"{side}_x"]) for side in SIDES]
        force = Curve("finger", time, rollout["finger_force"])
        return [Chart("Short of the goal (m)", left), Chart("Forward force (N)", [force])]
