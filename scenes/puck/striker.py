"""A puck is launched at a goal, on a guess of its friction or after a probe that measures it."""

from typing import Annotated

import numpy as np
from pydantic import Field

from evo import ActionRange, Array, Columns, Flags, Gene, Memory, Simulation

from ._plane import direction, pairs, point
from ._puck import GRAVITY, PuckScene

QUIET_SPEED, QUIET_SPIN = 0.002, 0.05  # m/s and rad/s below which the next launch may go
SHORTEST_SLIDE = 1e-4  # m; keeps the estimate finite
BLIND_GENES = [Gene("friction_guess", 0.05, 1.5)]
PROBING_GENES = [
    Gene("probe_speed", 0.1, 0.6, "m/s"),
    Gene("estimate_scale", 0.8, 1.2),
    Gene("slide_offset", -0.002, 0.002, "m"),  # added to the slide that was seen
    Gene("strokes", 0.51, 4.49),  # rounded: the equal slides that the distance is split into
    Gene("tolerance", 0.002, 0.025, "m"),  # farther off than this, it launches once more
]


class Striker(PuckScene):
    """The action is the velocity to give the puck, or zero to leave it alone."""

    mjcf = "puck.xml"
    action_ranges = dict.fromkeys(("launch_x", "launch_y"), ActionRange(-2.0, 2.0, 0.0))  # m/s

    def __init__(self, probe: bool = True, most_launches: Annotated[int, Field(ge=1)] = 6) -> None:
        self.probe = probe
        self.genes = PROBING_GENES if probe else BLIND_GENES
        self.most_launches = most_launches if probe else 1

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        puck, goal = point(seen, "puck"), point(seen, "goal")
        if not memory:
            memory["launches"], memory["done"] = np.zeros(len(puck)), np.zeros(len(puck), bool)
            memory["estimate"] = params.get("friction_guess", np.zeros(len(puck)))
            memory["start"] = puck
            if self.probe:
                return pairs(params["probe_speed"] * direction(goal - puck))

        made, distance = memory["launches"], np.abs(goal - puck)
        quiet = (seen["puck_speed"] < QUIET_SPEED) & (seen["puck_spin"] < QUIET_SPIN)
        if self.probe:
            estimate = _estimate(params, np.abs(puck - memory["start"]))
            memory["estimate"] = np.where(quiet & (made == 0), estimate, memory["estimate"])
        arrived = quiet & (distance < params.get("tolerance", 0.0))
        memory["done"] |= arrived | (made >= self.most_launches)

        launch = quiet & ~memory["done"]
        planned = np.minimum(np.round(params.get("strokes", 1)), self.most_launches)
        slide = distance / np.maximum(planned - made, 1)
        speed = np.sqrt(2 * memory["estimate"] * GRAVITY * slide)
        memory["launches"] = made + launch
        return pairs(launch * speed * direction(goal - puck))

    def actuate(self, sim: Simulation, action: Array) -> None:
        launched = action.any(axis=1)
        sim.qvel[launched, :2] = action[launched]
        is_probe = self.probe and not sim.time.any()
        sim.task["launches"] = sim.task.get("launches", np.zeros(sim.nsim)) + launched * (
            not is_probe
        )

    def measure(self, sim: Simulation, seen: Columns, memory: Memory) -> Columns:
        estimate = memory.get("estimate", np.full(sim.nsim, np.nan))  # only its own law has one
        return seen | {"launches": sim.task["launches"], "friction_estimate": estimate}

    def settled(self, sim: Simulation, memory: Memory) -> Flags:
        return memory["done"] & self.is_still(sim)


def _estimate(params: Columns, slide: Array) -> Array:
    """Friction, from how far the probe slid: v² / 2gd, with evolved corrections."""
    distance = np.maximum(slide + params["slide_offset"], SHORTEST_SLIDE)
    return params["estimate_scale"] * params["probe_speed"] ** 2 / (2 * GRAVITY * distance)
