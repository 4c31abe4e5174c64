"""A leg with motors at the hip and the ankle, and a muscle and a motor at the knee."""

import mujoco

import evo

jumper = evo.builtin_scene("jumper")
MJCF = """<mujoco>
  <option timestep="0.0005"/>
  <default><geom type="capsule" size="0.05"/><joint axis="0 1 0" damping="1"/></default>
  <worldbody><body name="trunk" pos="0 0 1">
    <freejoint/><geom fromto="0 0 0 0 0 0.6" mass="40"/>
    <body><joint name="hip" range="-120 30"/><geom fromto="0 0 0 0 0 -0.4" mass="14"/>
      <body pos="0 0 -0.4"><joint name="knee" range="0 130"/>
        <geom fromto="0 0 0 0 0 -0.4" mass="6"/>
        <body name="foot" pos="0 0 -0.4"><joint name="ankle" range="-45 60"/>
          <geom type="box" pos="0.06 0 -0.03" size="0.13 0.05 0.03" mass="2"/>
  </body></body></body></body></worldbody>
  <tendon><fixed name="quadriceps"><joint joint="knee" coef="0.04"/></fixed></tendon>
  <actuator>
    <motor name="hip" joint="hip" gear="100" ctrlrange="-1 2.5"/>
    <muscle name="quadriceps" tendon="quadriceps" force="6000" lengthrange="0 0.09"/>
    <motor name="knee" joint="knee" ctrlrange="-80 80"/>
    <motor name="ankle" joint="ankle" gear="200" ctrlrange="-1 1"/>
    <motor name="spare" joint="ankle"/>
  </actuator>
</mujoco>"""


class RobotLeg(jumper.Jumper):
    anatomy = jumper.Anatomy(
        feet=["foot"],
        joints={"hip": {"hip": -1}, "knee": {"knee": 1}, "ankle": {"ankle": -1}},
        muscles={
            "hip_extensor": ["hip"],
            "hip_flexor": {"hip": -1},
            "knee_extensor": {"quadriceps": 1, "knee": -1},
            "knee_flexor": ["knee"],
            "calf": ["ankle"],
            "shin": {"ankle": -1},
        },
    )

    def build(self):
        return jumper.adopt(mujoco.MjSpec.from_string(MJCF), self.anatomy)
