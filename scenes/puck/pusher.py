"""A pad gets behind a puck and pushes it to a goal, with four feedback gains."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from evo import ActionRange, Array, Columns, Flags, Memory, Rollout, Shape, Simulation

from . import _pushing
from ._plane import pairs, point
from ._puck import GRAVITY, PAD_RADIUS, PUCK_RADIUS, PuckScene

STRONGEST_PUSH = 40.0  # N: the impedance of 2000 N/m, at the target's longest lead
REACH = 0.35  # m from its home, over which a stock controller may send the tool


class Pusher(PuckScene):
    """The action is the tool's target, which the model's impedance follows."""

    mjcf = "pusher.xml"
    genes = _pushing.GENES

    @cached_property
    def action_ranges(self) -> dict[str, ActionRange]:  # type: ignore[override]
        x, y, _ = self.model.site("home").pos.tolist()
        return {
            "target_x": ActionRange(x - REACH, x + REACH, x),
            "target_y": ActionRange(y - REACH, y + REACH, y),
        }

    def objection(self, dynamics: Mapping[str, Any]) -> str | None:
        force = dynamics["mass"] * dynamics["friction"] * GRAVITY
        if force >= STRONGEST_PUSH:
            return f"sliding takes {force:.0f} N, and the tool has only {STRONGEST_PUSH:.0f} N"
        return None

    def observe(self, sim: Simulation) -> Columns:
        x, y, _ = sim.sensordata.T.copy()
        return super().observe(sim) | {"tool_x": x, "tool_y": y}

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        tool, puck, goal = (point(seen, name) for name in ("tool", "puck", "goal"))
        return pairs(_pushing.push(params, memory, tool, puck, goal, PUCK_RADIUS + PAD_RADIUS))

    def actuate(self, sim: Simulation, action: Array) -> None:
        sim.ctrl[:, :2] = action - self.model.site("home").pos[:2]

    def measure(self, sim: Simulation, seen: Columns, memory: Memory) -> Columns:
        if not {"pushing", "resting"} <= memory.keys():  # another controller drives it
            return seen
        return seen | {"pushing": memory["pushing"] & ~memory["resting"]}

    def settled(self, sim: Simulation, memory: Memory) -> Flags:
        return memory["resting"] & self.is_still(sim)

    def sketch(self, rollout: Rollout) -> list[Shape]:
        tool = pairs(point(rollout, "tool"))[:, None]
        return [
            *super().sketch(rollout),
            Shape("disc", tool, "orange", PAD_RADIUS, trail=True, label="pusher"),
        ]
