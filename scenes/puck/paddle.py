"""A force-limited paddle hits a puck to a goal, and learns from each slide how hard to hit."""

from typing import Annotated

import numpy as np
from pydantic import Field

from evo import Array, Columns, Flags, Gene, Memory, Rollout, Shape, Simulation

from . import _swinging
from ._plane import Points, direction, pairs, point
from ._puck import PuckScene

UNSEEN = ("puck_speed", "puck_spin")  # a camera gives only positions
SHORTEST_SLIDE = 1e-3  # m; keeps the estimate finite
GENES = [
    Gene("first_share", 0.3, 1.1),  # of the distance, that any strike but the last is to cover
    Gene("exponent", 1.0, 3.0),  # a slide is taken to grow as this power of the paddle's speed
    Gene("tolerance", 0.002, 0.03, "m"),  # farther off than this, it strikes again
    Gene("jitter", 0.001, 0.02, "m"),  # a sighting farther than this from the others is movement
    Gene("patience", 0.05, 0.5, "s"),  # without movement, before the puck counts as at rest
]
PROBE_SPEED = Gene("probe_speed", 0.1, 1.0, "m/s")
SLIDE_GUESS = Gene("slide_guess", 0.01, 1.0, "m", log=True)  # after a stroke at 1 m/s


class Paddle(PuckScene):
    """The action is the force on the paddle. It knows its own motion, and sees the puck."""

    mjcf = "paddle.xml"
    duration = 8.0
    control_period = _swinging.PERIOD
    units = PuckScene.units | {"tool_vx": "m/s", "tool_vy": "m/s"}

    def __init__(self, probe: bool = True, strikes: Annotated[int, Field(ge=1, le=4)] = 2) -> None:
        self.probe, self.strokes = probe, strikes + probe
        self.genes = [PROBE_SPEED if probe else SLIDE_GUESS, *GENES]

    def observe(self, sim: Simulation) -> Columns:
        seen = {name: own for name, own in super().observe(sim).items() if name not in UNSEEN}
        (x, y), (vx, vy) = sim.qpos[:, -2:].T.copy(), sim.qvel[:, -2:].T.copy()
        return seen | {"tool_x": x, "tool_y": y, "tool_vx": vx, "tool_vy": vy}

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        paddle, velocity = point(seen, "tool"), seen["tool_vx"] + 1j * seen["tool_vy"]
        if not memory:
            zeros = np.zeros(len(paddle))
            memory |= {"puck": point(seen, "puck"), "sightings": zeros, "strokes": zeros}
            memory |= {"from": paddle, "aim": zeros + 1 + 0j, "speed": zeros + 1}
            memory |= {"swinging": zeros > 0, "coasted": zeros}
        puck, is_at_rest = _watch(params, point(seen, "puck"), memory)
        way, made = point(seen, "goal") - puck, memory["strokes"]
        aim, speed = direction(way), self._speed(params, memory, np.abs(way))
        is_free = is_at_rest & ~memory["swinging"]
        memory["done"] = is_free & ((np.abs(way) < params["tolerance"]) | (made >= self.strokes))

        approach, is_lined_up = _swinging.line_up(
            paddle, puck, aim, _swinging.tee(puck, aim, speed)
        )
        approaches = is_free & ~memory["done"]
        begins = approaches & is_lined_up
        for name, value in {"from": puck, "aim": aim, "speed": speed, "strokes": made + 1}.items():
            memory[name] = np.where(begins, value, memory[name])

        stroke, coasts = _swinging.swing(
            paddle, velocity, memory["from"], memory["aim"], memory["speed"]
        )
        memory["sightings"] = memory["sightings"] * ~memory["swinging"]
        memory["coasted"] = (memory["coasted"] + coasts) * memory["swinging"]
        goes_on = memory["swinging"] & (memory["coasted"] <= _swinging.FOLLOW_THROUGH)
        memory["swinging"] = begins | goes_on
        wanted = np.where(memory["swinging"], stroke, approach * approaches)
        return pairs(_swinging.force(velocity, wanted))

    def _speed(self, params: Columns, memory: Memory, distance: Array) -> Array:
        """The next stroke's speed, in proportion to the last one's and its slide, or to a guess."""
        wanted = distance * np.where(memory["strokes"] + 1 < self.strokes, params["first_share"], 1)
        if self.probe:
            slide = np.maximum(np.abs(memory["puck"] - memory["from"]), SHORTEST_SLIDE)
            speed = memory["speed"] * (wanted / slide) ** (1 / params["exponent"])
            speed = np.where(memory["strokes"] > 0, speed, params["probe_speed"])
        else:
            speed = (wanted / params["slide_guess"]) ** (1 / params["exponent"])
        return np.minimum(speed, _swinging.FASTEST)

    def measure(self, sim: Simulation, seen: Columns, memory: Memory) -> Columns:
        return super().observe(sim) | seen

    def settled(self, sim: Simulation, memory: Memory) -> Flags:
        return memory["done"] & self.is_still(sim)

    def sketch(self, rollout: Rollout) -> list[Shape]:
        tool = pairs(point(rollout, "tool"))[:, None]
        return [
            *super().sketch(rollout),
            Shape("disc", tool, "orange", _swinging.RADIUS, trail=True, label="paddle"),
        ]


def _watch(params: Columns, sighting: Points, memory: Memory) -> tuple[Points, Flags]:
    """The mean of the sightings since the puck last moved, and whether it is at rest."""
    error = sighting - memory["puck"]
    memory["sightings"] = 1 + memory["sightings"] * (np.abs(error) < params["jitter"])
    memory["puck"] = memory["puck"] + error / memory["sightings"]
    return memory["puck"], memory["sightings"] * _swinging.PERIOD >= params["patience"]
