"""The pusher, on objects drawn by material: blocks, balls, cylinders, cups and sponges."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from evo import Array, Columns, Memory, Rollout, Shape, Simulation

from ..puck import _pushing
from ..puck._plane import pairs, point
from ..puck._puck import PAD_RADIUS
from ..puck.pusher import Pusher
from . import _objects
from ._specimens import Specimens


class Tabletop(Specimens, Pusher):
    """It sees each object's size and outline, and nothing of its physics."""

    template = "tabletop.xml"

    def draw_task(self, rng: np.random.Generator) -> dict[str, float]:
        return super().draw_task(rng) | {"turn": rng.uniform(0, np.pi)}

    def objection(self, dynamics: Mapping[str, Any]) -> str | None:
        # What was left at nominal will be drawn from the family, so judge the family's own.
        typical = asdict(_objects.typical(dynamics["object"], self.materials))
        given = {
            name: value for name, value in dynamics.items() if value != self.dynamics[name].nominal
        }
        thing = self._thing({**dynamics, **typical, **given})
        return super().objection({"mass": thing.inertial()[0], "friction": thing.friction})

    def reset(self, sim: Simulation) -> None:
        super().reset(sim)
        is_block = np.array(
            [_objects.shape_in(description) == "block" for description in sim.dynamics["object"]]
        )
        sim.task["radius"] = sim.dynamics["width"] / 2  # size and shape are there to be seen
        sim.task["corner"] = is_block * (np.sqrt(2) - 1) * sim.task["radius"]
        sim.qpos[:, 3], sim.qpos[:, 6] = np.cos(sim.task["turn"] / 2), np.sin(sim.task["turn"] / 2)

    def observe(self, sim: Simulation) -> Columns:
        return super().observe(sim) | {name: sim.task[name] for name in ("radius", "corner")}

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        tool, thing, goal = (point(seen, name) for name in ("tool", "puck", "goal"))
        reach = seen["radius"] + PAD_RADIUS
        return pairs(_pushing.push(params, memory, tool, thing, goal, reach, seen["corner"]))

    def sketch(self, rollout: Rollout) -> list[Shape]:
        body, *others = super().sketch(rollout)
        radius = rollout["radius"][0]
        if not rollout["corner"][0]:
            return [replace(body, size=radius, label="object"), *others]
        w, _, _, z = rollout.state["qpos"][:, 3:7].T
        corners = radius * np.array([1 + 1j, 1j - 1, -1 - 1j, 1 - 1j])
        square = point(rollout, "puck")[:, None] + np.exp(2j * np.arctan2(z, w))[:, None] * corners
        return [Shape("polygon", pairs(square), "sky", label="object"), *others]
