"""The range and the resting value that a control gets when its actuator has no `ctrlrange`."""

import runpy

import numpy as np
import pytest
from helpers import ARM, arm, quick, rollouts_of, scene_of

from evo.simulation.plant import plant_of

PI = np.pi
MODEL = """<mujoco><compiler angle="radian"/><option gravity="0 0 0"/>
  <default><geom size="0.05" contype="0"/></default>
  <worldbody>
    <site name="origin"/>
    <body><joint name="unlimited"/><geom/></body>
    <body><joint name="limited" range="0.5 2.5" actuatorfrcrange="-30 60"/><geom/></body>
    <body pos="0 0 2"><joint name="slide" type="slide"/><geom/><site name="tool"/></body>
    <body><joint name="ball" type="ball"/><geom/></body>
  </worldbody>
  <tendon>
    <fixed name="fixed"><joint joint="limited" coef="-2"/></fixed>
    <spatial name="cable"><site site="origin"/><site site="tool"/></spatial>
    <spatial name="short_cable" range="1 6"><site site="origin"/><site site="tool"/></spatial>
  </tendon>
  <actuator>{actuator}</actuator>
  <keyframe><key qpos="3 2 1.5 0.5 0.866025403784 0 0" {keyframe_control}/></keyframe>
</mujoco>"""
BALL_ANGLE = 2 * PI / 3  # rad about x, in the keyframe
DC_MOTOR = 'dcmotor resistance="2" motorconst="4"'


@pytest.mark.parametrize(
    ("actuator", "keyframe_control", "expected"),
    [
        ('position joint="unlimited"', None, [(3 - PI, 3 + PI, 3)]),
        ('position joint="unlimited"', 9, [(9 - PI, 9 + PI, 9)]),
        ('position joint="limited"', None, [(0.5, 2.5, 2)]),
        ('position joint="limited"', 2.75, [(0.5, 2.75, 2.75)]),
        ('position joint="limited" gear="-2"', None, [(-5, -1, -4)]),
        ('position joint="limited" ctrlrange="-1 1"', None, [(-1, 1, 1)]),
        ('position joint="slide"', None, [(0.5, 2.5, 1.5)]),
        ('position joint="ball" gear="0 2 0"', None, [(-2 * PI, 2 * PI, 0)]),
        ('position tendon="fixed"', None, [(-5, -1, -4)]),
        ('position tendon="cable"', None, [(0, 4, 3.5)]),
        ('position tendon="short_cable"', None, [(1, 6, 3.5)]),
        ('position site="tool" refsite="origin" gear="0 0 1 0 0 0"', None, [(2.5, 4.5, 3.5)]),
        ('general joint="limited" biastype="affine" biasprm="5 -10"', None, [(0, 20, 15)]),
        ('velocity joint="unlimited" kv="3"', None, [(-2 * PI, 2 * PI, 0)]),
        ('velocity joint="unlimited"', -20, [(-40, 40, -20)]),
        ('intvelocity joint="limited" actrange="0 3"', None, [(-2, 2, 0)]),
        ('pid joint="limited" input="pos vel ff"', None, [(0.5, 2.5, 2), (-2, 2, 0), (-30, 60, 0)]),
        ('pid joint="limited" input="vel" kv="1"', None, [(-2, 2, 0)]),
        (f'{DC_MOTOR} joint="limited" input="pos" controller="5"', None, [(0.5, 2.5, 2)]),
        (f'{DC_MOTOR} joint="limited"', None, [(-15, 30, 0)]),
        ('orientation joint="ball"', None, [(-PI, PI, BALL_ANGLE), (-PI, PI, 0), (-PI, PI, 0)]),
        (
            'orientation joint="ball" input="quat"',
            None,
            [(-1, 1, 0.5), (-1, 1, np.sqrt(0.75)), (-1, 1, 0), (-1, 1, 0)],
        ),
        ('motor joint="unlimited"', None, [(-1, 1, 0)]),
        ('motor joint="unlimited"', 5, [(-10, 10, 5)]),
        ('motor joint="unlimited" forcerange="-7 8"', None, [(-7, 8, 0)]),
        ('motor joint="limited" gear="-10"', None, [(-6, 3, 0)]),
        ('muscle tendon="cable" lengthrange="1 4"', None, [(0, 1, 0)]),
    ],
)
def test_range_follows_the_actuator_type(actuator, keyframe_control, expected):
    attribute = "" if keyframe_control is None else f'ctrl="{keyframe_control}"'
    scene = scene_of(MODEL.format(actuator=f"<{actuator}/>", keyframe_control=attribute))
    assert np.array(list(plant_of(scene).actions.values())) == pytest.approx(np.array(expected))


SERVO_ARM = ARM.replace(
    '<motor name="biceps" joint="elbow" ctrlrange="-5 5"/></actuator>',
    '<position name="biceps" joint="elbow" kp="20" kv="2"/></actuator>'
    '<option gravity="0 0 0"/><keyframe><key qpos="3" ctrl="3"/></keyframe>',
)


@pytest.mark.parametrize("centre", [True, False])
@pytest.mark.parametrize("controller", ["knots", "linear", "mlp"])
def test_servo_without_ctrlrange_holds_its_keyframe(controller, centre):
    options = {"controller": controller, "centre": centre, "duration": 0.2}
    (rollout,) = rollouts_of(arm(SERVO_ARM, options), {})
    assert rollout["elbow"] == pytest.approx(3)


def test_exported_policy_uses_the_derived_range():
    options = {"controller": "linear", "inputs": ["elbow_velocity"], "duration": 0.1}
    genes = {"biceps_bias": 0, "biceps_elbow_velocity": [1, 2]}
    run = quick(arm(SERVO_ARM, options, genes=genes), generations=1)
    policy = runpy.run_path(str(run.export("policy.py")))["Policy"]()
    controls = [policy([velocity]).item() for velocity in (-9, 0, 9)]
    assert controls == pytest.approx([3 - PI, 3, 3 + PI])
