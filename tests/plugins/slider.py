"""A scene that costs next to nothing: a mass on a spring-loaded slide, and terms for it."""

import numpy as np

from evo import Gene, Scene


class Slider(Scene):
    mjcf = """
    <mujoco><option timestep="0.01"/>
      <worldbody><body name="cart">
        <joint name="x" type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/>
      </body></worldbody>
      <actuator><motor name="motor" joint="x"/></actuator>
    </mujoco>"""
    duration = 1.0
    control_period = 0.05
    genes = [Gene("stiffness", 0, 40), Gene("damping", 0, 10), Gene("bias", -5, 5)]

    def control(self, params, seen, memory):
        error = 1 - seen["x"]
        return params["stiffness"] * error - params["damping"] * seen["x_velocity"] + params["bias"]


def error(rollout):
    return np.abs(rollout["x"] - 1).mean()


def force(rollout):
    return np.abs(rollout["motor_control"]).mean()


def success(rollout):
    return float(abs(rollout["x"][-1] - 1) < 0.02)
