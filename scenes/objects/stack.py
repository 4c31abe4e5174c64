"""Knock the middle block out of a stack, so that the top one lands on the bottom one."""

import numpy as np

from evo import (
    Array,
    Chart,
    Columns,
    Curve,
    Flags,
    Gene,
    Memory,
    Parameter,
    Rollout,
    Scene,
    Simulation,
)

BLOCKS = ("bottom", "middle", "top")
RUN_UP = 0.03  # m
AT_REST = 5e-3  # m/s and rad/s
GRAVITY = 9.81  # m/s²


class Stack(Scene):
    """For each pair in stack.xml, the channels A_touches_B and A_supports_B are 1 or 0."""

    mjcf = "stack.xml"
    control_period = 0.005
    duration = 1.5
    genes = [
        Gene("speed", 0.1, 4.0, "m/s"),
        Gene("follow_through", 0.0, 0.12, "m"),  # past the block's face
        Gene("height", -0.01, 0.01, "m"),  # above the middle block's centre
    ]
    dynamics = {
        "mass": Parameter(0.045, "kg", 0.005, 0.5, "the paddle is built for wooden blocks"),
        "friction": Parameter(0.4, "", 0.05, 0.8, "the floor's own friction would take over"),
    }
    units = {f"{part}_{axis}": "m" for part in (*BLOCKS, "paddle") for axis in "xz"}

    def draw_task(self, rng: np.random.Generator) -> dict[str, float]:
        """No stack is built perfectly."""
        return {f"{block}_offset": rng.uniform(-0.003, 0.003) for block in BLOCKS}

    def randomize(self, sim: Simulation) -> None:
        for block in BLOCKS:
            sim.set_mass(block, sim.dynamics["mass"])
            sim.expand("geom_friction")[:, self.model.geom(block).id, 0] = sim.dynamics["friction"]

    def reset(self, sim: Simulation) -> None:
        for block in BLOCKS:
            sim.joint(block).qpos[:, 0] = sim.task[f"{block}_offset"]

    def observe(self, sim: Simulation) -> Columns:
        return {}  # the stroke is open-loop

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        reach, travel = RUN_UP + params["follow_through"], params["speed"] * seen["time"]
        memory["finished"] = travel >= reach
        return np.column_stack([np.minimum(travel, reach), params["height"]])

    def measure(self, sim: Simulation, seen: Columns, memory: Memory) -> Columns:
        channels = {"paddle_x": sim.qpos[:, -2]}
        for i, block in enumerate(BLOCKS):
            channels |= {f"{block}_x": sim.qpos[:, 7 * i], f"{block}_z": sim.qpos[:, 7 * i + 2]}
        readings = sim.sensordata.reshape(sim.nsim, -1, 4)  # contacts found, then their net force
        for i in range(self.model.nsensor):
            lower, upper = self.model.sensor(i).name.split("_")
            channels[f"{lower}_touches_{upper}"] = readings[:, i, 0] > 0
            carried = readings[:, i, 3] / (GRAVITY * sim.dynamics["mass"])
            channels[f"{lower}_supports_{upper}"] = carried > 0.5  # of the block's weight
        return channels

    def settled(self, sim: Simulation, memory: Memory) -> Flags:
        return memory["finished"] & (np.abs(sim.qvel) < AT_REST).all(axis=1)

    def excerpt(self, rollout: Rollout) -> Rollout:
        """Until the top block has come to rest."""
        moving = np.flatnonzero(np.hypot(*np.diff([rollout["top_x"], rollout["top_z"]])) > 2e-4)
        return rollout.take(slice(moving[-1] + 10)) if moving.size else rollout

    def charts(self, rollout: Rollout) -> list[Chart]:
        def curves(names: list[str]) -> list[Curve]:
            return [Curve(name.replace("_", " "), rollout["time"], rollout[name]) for name in names]

        return [
            Chart("Position (m)", curves([f"{block}_x" for block in BLOCKS])),
            Chart("Height (m)", curves([f"{block}_z" for block in BLOCKS])),
            Chart(
                "1 if so",
                curves(["middle_supports_top", "bottom_supports_top", "paddle_touches_middle"]),
            ),
        ]
