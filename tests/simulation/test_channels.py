"""A model's channels have distinct names and current values, and its poses are recorded."""

import runpy

import mujoco
import numpy as np
import pytest
from helpers import arm, play, quick, rollouts_of, scene_of

import evo
from evo.experiment.loading import load_setup
from evo.simulation import samples
from evo.simulation.channels import channel_sources, control_names
from evo.simulation.measuring import Chunk


def build_model(joint_names=("x",), actuators="", sensors=""):
    """Return MJCF with a 1 kg body on a vertical slide for each of `joint_names`."""
    bodies = "".join(
        f'<body name="link{index}" pos="{index} 0 0"><joint name="{name}" type="slide"/>'
        f'<geom size="0.05" mass="1"/><site name="site{index}"/></body>'
        for index, name in enumerate(joint_names)
    )
    return f"""<mujoco><worldbody>{bodies}</worldbody>
      <actuator>{actuators}</actuator><sensor>{sensors}</sensor></mujoco>"""


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (build_model(["time"]), {"time_joint": ("qpos", 0)}),
        (build_model(sensors='<clock name="time"/>'), {"time_sensor": ("sensordata", 0)}),
        (
            build_model(["x_velocity", "x"]),
            {"x_velocity": ("qpos", 0), "x_velocity_joint": ("qvel", 1)},
        ),
        (build_model(["link1", ""]), {"link1": ("qpos", 0), "joint1": ("qpos", 1)}),
        (
            build_model(sensors='<clock name="x"/><clock name="x_sensor"/>'),
            {"x": ("qpos", 0), "x_sensor": ("sensordata", 1), "x_sensor2": ("sensordata", 0)},
        ),
        (
            build_model(sensors='<gyro name="imu" site="site0"/><clock name="imu_x"/>'),
            {"imu_x": ("sensordata", 3), "imu_x_sensor": ("sensordata", 0)},
        ),
        (
            build_model(sensors='<clock name="sensor1"/><clock/>'),
            {"sensor1": ("sensordata", 0), "sensor1_2": ("sensordata", 1)},
        ),
        (
            build_model(["m_control"], '<motor name="m" joint="m_control"/>'),
            {"m_control": ("qpos", 0), "m_control_actuator": ("ctrl", 0)},
        ),
        (
            build_model(actuators='<motor name="actuator1" joint="x"/><motor joint="x"/>'),
            {"actuator1_control": ("ctrl", 0), "actuator1_2_control": ("ctrl", 1)},
        ),
        (
            build_model(actuators='<pid name="m" joint="x"/><motor name="m_pos" joint="x"/>'),
            {"m_pos_control": ("ctrl", 2), "m_pos_input_control": ("ctrl", 0)},
        ),
    ],
    ids=lambda value: next(reversed(value)) if isinstance(value, dict) else "",
)
def test_colliding_names_keep_every_channel(model, expected):
    compiled = mujoco.MjModel.from_xml_string(model)
    columns = {name: (s.field, s.column) for name, s in channel_sources(compiled).items()}
    assert {name: columns.get(name) for name in expected} == expected
    assert len(columns) == 2 * compiled.nq + compiled.nsensordata + compiled.nu + compiled.nout
    assert len(set(control_names(compiled))) == compiled.nu


def test_sensor_takes_precedence_over_an_actuator_channel():
    model = """<mujoco><worldbody><geom type="plane" size="1 1 0.1"/>
      <body pos="0 0 0.05"><joint name="lift" type="slide" damping="20"/>
        <geom size="0.05" mass="2"/><site name="surface" size="0.06"/></body></worldbody>
      <actuator><motor name="finger" joint="lift"/></actuator>
      <sensor><touch name="finger_force" site="surface"/></sensor></mujoco>"""
    rollout = play(scene_of(model, lambda time, n: [1], duration=0.5))
    assert rollout["finger_force"][-1] == pytest.approx(2 * 9.81 - 1, abs=1e-3)
    assert rollout["finger_force_actuator"][-1] == 1


@pytest.mark.parametrize(
    ("name", "owner"),
    [("x_velocity", "joint 'x'"), ("timer", "sensor 'timer'"), ("m_force", "actuator 'm'")],
)
def test_task_value_with_a_channel_name_is_refused(name, owner):
    model = build_model(actuators='<motor name="m" joint="x"/>', sensors='<clock name="timer"/>')
    with pytest.raises(evo.InputError, match=f"task value '{name}'.*{owner}"):
        load_setup(arm(model, {"controller": "knots", "task": {name: 1}}))


def test_colliding_gene_names_stay_separate():
    motors = '<motor name="a" joint="c"/><motor name="a_b" joint="c"/>'
    options = {"controller": "linear", "inputs": ["b_c", "c", "bias"], "duration": 0.1}
    experiment = arm(build_model(["b_c", "c", "bias"], motors), options)
    (rollout,) = rollouts_of(experiment, {"a_bias_2": 1, "a_b_c": 2, "a_b_c_2": 3})
    assert rollout["a_control"] == pytest.approx(rollout["bias"] + 2 * rollout["b_c"])
    assert rollout["a_b_control"] == pytest.approx(3 * rollout["c"])


SPRING = """<mujoco><option timestep="0.01" gravity="0 0 0" integrator="Euler"/>
  <worldbody><body>
    <joint name="elbow" type="slide" axis="1 0 0" stiffness="400" springref="0.1"/>
    <geom size="0.05" mass="1"/><site name="imu"/>
  </body></worldbody>
  <actuator><motor name="drive" joint="elbow" ctrlrange="-9 9"/></actuator>
  <sensor><accelerometer name="acceleration" site="imu"/></sensor>
</mujoco>"""


@pytest.mark.parametrize("latency_periods", [0, 1])
@pytest.mark.parametrize(
    "model",
    [
        SPRING,
        SPRING.replace("Euler", "RK4"),
        SPRING.replace('"Euler"/>', '"Euler"><flag sleep="enable"/></option>'),
    ],
    ids=["euler", "rk4", "persistent"],
)
def test_accelerometer_reads_the_current_state_under_the_previous_control(model, latency_periods):
    scene = scene_of(model, lambda time, n: [5 * np.cos(30 * time)], duration=0.2)
    rollout = play(scene, latency=0.02 * latency_periods)
    sent = 5 * np.cos(30 * rollout["time"])
    applied = np.append(np.zeros(1 + latency_periods), sent)[: len(sent)]
    expected = applied - 400 * (rollout["elbow"] - 0.1)
    assert rollout["acceleration_x"] == pytest.approx(expected, abs=1e-9)


def test_solver_is_skipped_after_a_step_without_acceleration_sensors():
    scene = scene_of(SPRING.replace("accelerometer", "velocimeter"))
    sim = scene.start(evo.Trials({}, [evo.Episode()]))
    accelerations = sim.bind("qacc")
    sim.advance(1)
    assert accelerations.item() == pytest.approx(40)  # that of the state before the step


def test_exported_policy_repeats_the_actions_when_its_note_is_followed():
    options = {"controller": "linear", "duration": 0.2, "gain_limit": 0.01}
    run = quick(arm(SPRING, options), generations=1)
    exported = runpy.run_path(str(run.export("policy.py")))
    assert "run mj_forward with the previous controls" in exported["__doc__"]
    model = mujoco.MjModel.from_xml_string(SPRING)
    data, policy = mujoco.MjData(model), exported["Policy"]()
    for expected in run.replay().rollout.state["action"]:
        mujoco.mj_forward(model, data)
        data.ctrl = policy([*data.qpos, *data.qvel, *data.sensordata])
        assert data.ctrl == pytest.approx(expected, abs=1e-9)
        mujoco.mj_step(model, data, 2)


LIFT = """<mujoco><worldbody><body gravcomp="1">
    <joint name="lift" type="slide" actuatorgravcomp="true" actuatorfrcrange="-12 12"/>
    <geom size="0.05" mass="1"/><site name="hook"/>
  </body></worldbody>
  <actuator><motor name="drive" joint="lift"/><motor site="hook" gear="0 0 2 0 0 0"/></actuator>
</mujoco>"""


@pytest.mark.parametrize(
    ("is_compensated", "controls", "expected"),
    [
        (True, [10, 0], 12 * 10 / 19.81),
        (True, [2, 0], 2),
        (True, [-20, 0], -20),
        (False, [10, 0], 10),
        (False, [10, 3], 12 * 10 / 16),
    ],
)
def test_joint_limit_counts_gravcomp_and_other_transmissions(is_compensated, controls, expected):
    model = LIFT if is_compensated else LIFT.replace('"true"', '"false"')
    rollout = play(scene_of(model, lambda time, n: controls, duration=0.04))
    assert rollout["drive_force"] == pytest.approx(expected)


MARKER = """<mujoco><worldbody>
    <body name="marker" mocap="true"><geom type="box" size="0.3 0.02 0.02" contype="0"/></body>
    <body pos="0 1 0"><joint name="rail" type="slide"/><geom size="0.05"/></body>
  </worldbody>
  <actuator><motor joint="rail"/></actuator>
  <keyframe><key mpos="1 0 0" mquat="0.707107 0 0.707107 0"/></keyframe>
</mujoco>"""


def test_mocap_body_is_drawn_with_its_keyframe_orientation():
    scene = scene_of(MARKER, duration=0.04)
    rollout = play(scene)
    corners = scene.sketch(rollout)[0].points[0]
    assert np.ptp(corners, axis=0) == pytest.approx([0.04, 0.6], abs=1e-5)
    rendered_model = scene.model_of(rollout)
    assert rendered_model.body("marker").quat == pytest.approx([0.707107, 0, 0.707107, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("base", "attributes"),
    [
        (evo.Scene, {}),
        (evo.Scene, {"measure": lambda self, sim, observation, memory: observation}),
        (evo.TracedScene, {}),
        (evo.TracedScene, {"every_step": False}),
    ],
)
def test_moving_mocap_body_is_drawn_and_collected(base, attributes):
    class MovingMarker(base):
        mjcf, duration, default_controller = MARKER, 0.1, "linear"

        def actuate(self, sim, action):
            sim.mocap_pos[:, 0, 2] = 10 * sim.time
            sim.mocap_quat[sim.time > 0.05] = 0, 0, 0, 1

    scene = MovingMarker()
    for name, value in attributes.items():
        setattr(MovingMarker, name, value)
    phases = [{"name": "only", "generations": 1}]
    setup = load_setup({"scene": scene, "objective": lambda rollout: 0.0, "phase": phases})
    chunk = Chunk(np.zeros((1, setup.space.size)), [evo.Episode()])
    ((rollout, arrays),) = samples.record(setup.simulator, chunk)
    expected = [[1, 0, 0, 0.707107, 0, 0.707107, 0], [1, 0, 1, 0, 0, 0, 1]]
    assert arrays["body_pose"][[0, -1], 1] == pytest.approx(np.array(expected), abs=1e-6)
    last_corners = scene.sketch(rollout)[0].points[-1]
    assert last_corners.max(axis=0) == pytest.approx([1.3, 1.02])
