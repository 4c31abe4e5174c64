"""What the puck scenes share: the task, the dynamics and the pictures."""

import numpy as np

from evo import Chart, Columns, Curve, Flags, Parameter, Rollout, Scene, Shape, Simulation

from ._plane import pairs, point

GRAVITY = 9.81  # m/s²
PUCK_RADIUS, PAD_RADIUS, GOAL_RADIUS = 0.035, 0.008, 0.03  # m
AT_REST = 1e-3  # m/s and rad/s


class PuckScene(Scene):
    """A puck starts near (0.47, 0) and must end within 3 cm of a goal."""

    view = "top"
    duration = 5.0
    control_period = 0.05
    dynamics = {
        "mass": Parameter(0.2, "kg", 0.01, 5.0, "contacts are tuned for a hand-sized puck"),
        "friction": Parameter(0.5, "", 0.02, 1.7, "the puck would never stop, or tip over"),
    }
    units = {f"{part}_{axis}": "m" for part in ("puck", "goal", "tool") for axis in "xy"} | {
        "puck_speed": "m/s",
        "puck_spin": "rad/s",
    }

    def draw_task(self, rng: np.random.Generator) -> dict[str, float]:
        ranges = {
            "start_x": (0.44, 0.5),
            "start_y": (-0.05, 0.05),
            "goal_x": (0.58, 0.66),
            "goal_y": (-0.15, 0.15),
        }
        return {name: rng.uniform(*bounds) for name, bounds in ranges.items()}

    def randomize(self, sim: Simulation) -> None:
        sim.set_mass("puck", sim.dynamics["mass"])
        sim.set_friction("floor", sim.dynamics["friction"])

    def reset(self, sim: Simulation) -> None:
        sim.qpos[:, :2] = pairs(point(sim.task, "start"))  # the puck's joint comes first
        sim.mocap_pos[:, 0, :2] = pairs(point(sim.task, "goal"))

    def observe(self, sim: Simulation) -> Columns:
        return {
            "puck_x": sim.qpos[:, 0].copy(),
            "puck_y": sim.qpos[:, 1].copy(),
            "puck_speed": np.linalg.norm(sim.qvel[:, :3], axis=1),
            "puck_spin": np.linalg.norm(sim.qvel[:, 3:6], axis=1),
            "goal_x": sim.task["goal_x"],
            "goal_y": sim.task["goal_y"],
        }

    def is_still(self, sim: Simulation) -> Flags:
        """In every degree of freedom: a puck that has stopped sliding may still be rocking."""
        return (np.abs(sim.qvel) < AT_REST).all(axis=1)

    def excerpt(self, rollout: Rollout) -> Rollout:
        moving = np.flatnonzero(rollout["puck_speed"] > AT_REST)
        return rollout.take(slice(moving[-1] + 6)) if moving.size else rollout

    def sketch(self, rollout: Rollout) -> list[Shape]:
        goal, puck = (pairs(point(rollout, name))[:, None] for name in ("goal", "puck"))
        return [
            Shape("disc", puck, "sky", PUCK_RADIUS, label="puck"),
            Shape("disc", puck, "blue", 0.003, trail=True),
            Shape("ring", goal, "green", GOAL_RADIUS, label="goal"),
        ]

    def charts(self, rollout: Rollout) -> list[Chart]:
        time, distance = rollout["time"], np.abs(point(rollout, "goal") - point(rollout, "puck"))
        return [
            Chart("Distance to the goal (m)", [Curve("puck", time, distance)]),
            Chart("Speed (m/s)", [Curve("puck", time, rollout["puck_speed"])]),
        ]
