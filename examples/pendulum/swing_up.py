"""A weak motor pumps a pendulum up, then catches it at the top."""

import numpy as np

from evo import Array, Columns, Gene, Memory, Rollout, Scene, Simulation


class SwingUp(Scene):
    mjcf = """
    <mujoco><option timestep="0.005"/>
      <worldbody><body name="pole">
        <joint name="angle" axis="0 1 0" damping="0.02"/>
        <geom type="capsule" fromto="0 0 0 0 0 0.5" size="0.02" mass="1"/>
      </body></worldbody>
      <actuator><motor name="motor" joint="angle" ctrlrange="-1 1"/></actuator>
    </mujoco>"""
    duration = 5.0
    genes = [
        Gene("pump", 0, 1, "N m s"),
        Gene("catch_angle", 0, 1.5, "rad"),
        Gene("stiffness", 0, 20, "N m/rad"),
        Gene("damping", 0, 3, "N m s"),
    ]

    def draw_task(self, rng: np.random.Generator) -> dict[str, float]:
        return {"start": rng.uniform(2.5, 3.0)}  # rad from upright

    def reset(self, sim: Simulation) -> None:
        sim.qpos[:, 0] = sim.task["start"]

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        angle, speed = np.angle(np.exp(1j * seen["angle"])), seen["angle_velocity"]
        hold = -params["stiffness"] * angle - params["damping"] * speed
        return np.where(np.abs(angle) < params["catch_angle"], hold, params["pump"] * speed)


def height(rollout: Rollout) -> float:
    """The tip's mean height, from -1 (hanging) to 1 (upright)."""
    return np.cos(rollout["angle"]).mean()


def success(rollout: Rollout) -> float:
    """1 if it stands for all of the last second."""
    return float(height(rollout.window(4, 5)) > 0.99)
