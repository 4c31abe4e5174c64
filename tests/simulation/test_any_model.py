"""Models that this project did not write: their actuators, clocks, delays and sizes."""

from pathlib import Path

import mujoco
import numpy as np
import pytest
from helpers import play, quick, scene_of

import evo
from evo.experiment.loading import load_setup
from evo.simulation import costs
from evo.simulation.channels import control_names


def cart(actuators, extra=""):
    """A 1 kg cart on the slide `x`, and a ball joint beside it."""
    return f"""<mujoco>{extra}<worldbody>
      <body>
        <joint name="x" type="slide" axis="1 0 0"/><geom size="0.05" mass="1"/><site name="s"/>
      </body>
      <body pos="0 1 0"><joint name="ball" type="ball"/><geom size="0.05"/></body>
    </worldbody><actuator>{actuators}</actuator></mujoco>"""


def stock(model, **options):
    """An experiment that drives a model's `x` as far as it can."""
    Path("model.xml").write_text(model)
    return {
        "scene": "mjcf",
        "options": {"model": "model.xml", "knots": 2, **options},
        "objective": lambda rollout: rollout["x"][-1],
        "optimizer": {"population": 16},
        "phase": [{"name": "only", "generations": 15}],
    }


def test_each_control_and_each_force_has_its_own_name():
    actuators = """<dcmotor name="brake" joint="x" resistance="1" motorconst="1" input="none"/>
      <pid name="servo" joint="x" kp="50" kv="1"/><orientation name="wrist" joint="ball" kp="0.01"/>
      <motor joint="x" gear="3"/>"""
    scene = scene_of(cart(actuators), lambda time, n: np.arange(1, n + 1) / 10, duration=0.1)
    start = {name: values[0] for name, values in play(scene).channels.items()}
    assert control_names(scene.model) == [
        "servo_pos",
        "servo_vel",
        "wrist_rx",
        "wrist_ry",
        "wrist_rz",
        "actuator3",
    ]
    assert [start[f"{control}_control"] for control in control_names(scene.model)] == [
        0.1,
        0.2,
        0.3,
        0.4,
        0.5,
        0.6,
    ]
    forces = [
        start[name] for name in ("brake_force", "servo_force", "wrist_force_y", "actuator3_force")
    ]
    assert forces == pytest.approx([0, 5.2, 0.004, 1.8])
    assert (scene.unit("servo_force"), scene.unit("wrist_force_y")) == ("N", "N m")
    assert evo.check_scene(stock(cart(actuators), duration=0.1)) == []


@pytest.mark.parametrize("integrator", ["Euler", "RK4"])
@pytest.mark.parametrize("transmission", ['joint="x" gear="-200"', 'site="s" gear="200 0 0 0 0 1"'])
def test_a_force_is_what_accelerates_the_body_from_that_sample_on(integrator, transmission):
    model = cart(f'<motor name="m" {transmission}/>', f'<option integrator="{integrator}"/>')
    rollout = play(scene_of(model, lambda time, n: [0.01 * np.cos(20 * time)], duration=0.4))
    acceleration = np.diff(rollout["x_velocity"]) / np.diff(rollout["time"])
    assert rollout["m_force"][:-1] == pytest.approx(acceleration) and np.ptp(acceleration) > 3


def test_actuators_share_what_their_joint_allows():
    model = cart('<motor name="a" joint="x" gear="100"/><motor name="b" joint="x" gear="300"/>')
    limited = model.replace('type="slide"', 'type="slide" actuatorfrcrange="-1 1"')
    rollout = play(scene_of(limited, lambda time, n: [0.5, 0.5], duration=0.1))
    assert (rollout["a_force"][0], rollout["b_force"][0]) == (0.25, 0.75)


def test_a_range_counts_even_if_mujoco_does_not_clamp_to_it():
    servo = '<position joint="x" kp="50" kv="10" ctrlrange="0 2.5" ctrllimited="false"/>'
    assert quick(stock(cart(servo))).champion.objective == pytest.approx(2.5, abs=0.02)


def test_a_model_that_sleeps_runs():
    model = cart('<motor joint="x"/>', '<option><flag sleep="enable"/></option>')
    assert evo.check_scene(stock(model)) == []
    assert play(scene_of(model, lambda time, n: [1]))["x"][-1] == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize(
    ("duration", "period", "times"),
    [(1, 0.4, [0, 0.4, 0.8, 1]), (1, 0.6, [0, 0.6, 1]), (0.3, 0.1, [0, 0.1, 0.2, 0.3])],
)
def test_an_episode_lasts_its_duration(duration, period, times):
    assert play(scene_of(cart(""), duration=duration, period=period))["time"] == pytest.approx(
        times
    )


DELAYED = cart(
    '<motor joint="x" delay="0.1" nsample="50"/>',
    '<sensor><jointvel name="felt" joint="x" delay="0.04" nsample="20"/></sensor>',
)


@pytest.mark.parametrize("timestep", [0.005, 0.002, 0.0005])
def test_delays_keep_their_length_at_any_time_step(timestep):
    rollout = play(scene_of(DELAYED, lambda time, n: [1], duration=0.3), timestep)
    assert rollout["x_velocity"][-1] == pytest.approx(0.2, abs=1e-6)
    assert rollout["felt"][-1] == pytest.approx(0.16, abs=1e-6)


def test_a_delay_that_outlasts_its_buffer_stays_what_it_was():
    scene = scene_of(DELAYED.replace('"50"', '"20"'), lambda time, n: [1], duration=0.3)
    assert play(scene, 0.0005)["x_velocity"][-1] == pytest.approx(play(scene)["x_velocity"][-1])


def test_a_delay_that_cannot_be_kept_is_refused():
    scene = scene_of("")
    scene.model = mujoco.MjModel.from_xml_string(DELAYED)
    with pytest.raises(evo.InputError, match='nsample="200"'):
        play(scene, 0.0005)


@pytest.mark.parametrize("size", ['memory="24K"', 'memory="40K"', 'memory="60K"'])
def test_a_full_arena_is_not_called_divergence(size):
    box = '<body pos="{} 0 0.12"><freejoint/><geom type="box" size=".1 .1 .1"/></body>'
    model = f"""<mujoco><size {size}/><worldbody><geom type="plane" size="9 9 1"/>
      {"".join(box.format(i) for i in range(12))}</worldbody></mujoco>"""
    with pytest.raises(evo.InputError, match=r"ran out of memory.*<size memory="):
        play(scene_of(model, duration=0.2))


def test_every_channel_that_varies_is_charted():
    scene = scene_of(cart('<motor joint="x"/>' * 20), lambda time, n: np.full(n, time))
    rollout = play(scene)
    charted = [curve.label for chart in scene.charts(rollout) for curve in chart.curves]
    assert sorted(charted) == sorted(
        name for name in rollout if name != "time" and np.ptp(rollout[name])
    )
    assert len(charted) == 42


def test_work_that_would_not_fit_is_refused_before_it_starts():
    model = cart('<motor joint="x"/>' * 10)
    with pytest.raises(evo.InputError, match="500,000,000 steps"):
        load_setup(stock(model, duration=1e6, control_period=100))
    with pytest.raises(evo.InputError, match="lower the population to 505"):
        load_setup(stock(model, knots=990), population=10_000)


def test_batches_shrink_as_episodes_grow():
    jumper = load_setup("cmj-takeoff").scene
    assert [costs.batch_size(jumper, timestep) for timestep in (0.005, 1e-4, 1e-5)] == [48, 5, 1]
