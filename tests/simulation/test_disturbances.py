"""Each disturbance has exactly its stated effect, on bodies whose motion is known."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import arm, outcome, play, quick, scene_of, trials_of

import evo
from evo.experiment.loading import load_setup
from evo.simulation.measuring import Chunk
from evo.simulation.probing import watch

MASS, GRAVITY = 2.0, 9.81
RAIL = '<joint name="x" type="slide" axis="1 0 0"/>'
TABLE = RAIL + '<joint name="y" type="slide" axis="0 1 0"/>'
MOTOR = '<motor name="drive" joint="x"/>'


def cart(joints=RAIL, actuator=MOTOR, rest=""):
    return f"""<mujoco><option timestep="0.001"/>
      <worldbody><body name="cart">{joints}<geom size="0.1" mass="{MASS}"/></body></worldbody>
      <actuator>{actuator}</actuator>{rest}</mujoco>"""


def lucky(scene, lucks, **dynamics):
    episodes = [evo.Episode(dynamics, luck=luck) for luck in lucks]
    return scene.simulate(trials_of(scene, np.zeros((len(episodes), 1)), episodes))


class Planned(evo.Controller):
    genes = [evo.Gene("unused", 0, 1)]

    def plan(self, params, start, times):
        return np.full((len(start["time"]), len(times)), 4.0)


def steady(kind):
    """A cart under 4 N, through each of the ways in which the loop records."""
    if kind == "plain":
        return scene_of(cart(), lambda time, n: [4.0])

    class Steady(evo.Scene if kind == "measured" else evo.TracedScene):
        mjcf, default_controller, every_step = cart(), Planned, kind != "sampled"

        if kind in ("measured", "held"):

            def measure(self, sim, seen, memory):
                return super().measure(sim, seen, memory)

    return Steady()


KINDS = ["plain", "measured", "planned", "held", "sampled"]


@pytest.mark.parametrize("kind", KINDS)
def test_latency_delays_the_motion_by_its_own_length_even_within_a_period(kind):
    scene, delays = steady(kind), [0.0, 0.007, 0.02, 0.033]
    episodes = [evo.Episode({"latency": delay}) for delay in delays]
    rollouts = scene.simulate(trials_of(scene, np.zeros((4, 1)), episodes))
    for delay, rollout in zip(delays, rollouts, strict=True):
        expected = 4 / MASS * (rollout["time"] - delay).clip(min=0)
        assert rollout["x_velocity"] == pytest.approx(expected, abs=1e-9)
        assert (rollout.state["action"] == 4).all()
    assert np.array_equal(rollouts[0]["x"], play(scene)["x"])


@pytest.mark.parametrize("kind", KINDS[:2])
def test_under_latency_a_control_is_what_was_sent_and_a_force_what_arrived(kind):
    rollout = play(steady(kind), latency=0.033)
    assert rollout["drive_control"][:3].tolist() == [4, 4, 4]
    assert rollout["drive_force"][:3].tolist() == [0, 0, 4]


def test_a_servo_holds_its_pose_until_the_first_control_arrives():
    servo, pose = '<position joint="x" kp="100"/>', '<keyframe><key qpos="0.5"/></keyframe>'
    rollout = play(scene_of(cart(actuator=servo, rest=pose)), latency=0.1)
    assert rollout.window(0, 0.1)["x"] == pytest.approx(0.5)
    assert rollout["x"][7] < 0.5


@pytest.mark.parametrize("kind", KINDS)
def test_a_push_gives_its_impulse_once_in_every_two_seconds(kind):
    scene = steady(kind)
    scene.duration = 6.0
    for rollout in lucky(scene, [1, 2, 3], cart_push=30):
        pushed = rollout["x_velocity"] - 4 / MASS * rollout["time"]
        each = np.diff(np.interp([0, 2, 4, 6], rollout["time"], pushed))
        assert np.abs(each) * MASS == pytest.approx(30 * 0.2)
        assert pushed[rollout["time"] < 0.6] == pytest.approx(0, abs=1e-9)


def test_a_free_body_is_pushed_in_every_level_direction():
    ends = np.array(
        [own.state["qvel"][-1] for own in lucky(scene_of(cart(TABLE)), range(200), cart_push=10)]
    )
    assert np.hypot(*ends.T) == pytest.approx(10 * 0.2 / MASS)
    assert np.histogram(np.arctan2(*ends.T), 4, (-np.pi, np.pi))[0].min() > 30


def test_a_push_adds_to_the_scenes_own_force():
    class Breeze(type(scene_of(cart()))):
        def reset(self, sim):
            sim.xfrc_applied[:, 1, 0] = 1.0

    (rollout,) = lucky(Breeze(), [1], cart_push=30)
    assert abs(rollout["x_velocity"][-1] * MASS - 1.0 * 2) == pytest.approx(30 * 0.2)


def test_a_slope_pulls_downhill_and_keeps_the_strength_of_gravity():
    scene = scene_of(cart(TABLE + '<joint name="z" type="slide" axis="0 0 1"/>'))
    pull = play(scene, slope=10).state["qvel"][-1] / 2
    assert pull == pytest.approx(-GRAVITY * np.sin(np.radians([10, 0, 100])))
    pull = play(scene, cross_slope=-20, gravity=5).state["qvel"][-1] / 2
    assert pull == pytest.approx(-5 * np.sin(np.radians([0, -20, 70])))
    assert np.linalg.norm(play(scene, slope=30, cross_slope=30).state["qvel"][-1]) == pytest.approx(
        2 * GRAVITY
    )


@pytest.mark.parametrize(
    ("joint", "actuator", "force"),
    [
        (RAIL, MOTOR, 4),
        (RAIL, '<motor name="drive" joint="x" forcerange="-1 1"/>', 1),
        (RAIL.replace("/>", ' actuatorfrcrange="-3 3"/>'), MOTOR, 3),
        (RAIL, '<position name="drive" joint="x" kp="100" forcerange="-1 1"/>', 1),
    ],
)
def test_strength_scales_a_motors_force_and_its_limit(joint, actuator, force):
    scene = scene_of(cart(joint, actuator), lambda time, n: [4.0])
    for strength in (0.5, 1.5):
        rollout = play(scene, drive_strength=strength)
        assert rollout["x_velocity"][-1] == pytest.approx(strength * force / MASS * 2)
        assert rollout["drive_force"] == pytest.approx(strength * force)


def errors_in_sensing(dynamics, episodes):
    """(samples, trials) errors in what is seen of the elbow and its velocity, by two candidates."""
    setup = load_setup(arm(dynamics=dynamics, options={"duration": 10}))
    drawn = setup.draw(0, "training", episodes) * 2
    params = np.repeat([[5.0, 0.5], [12.0, 1.0]], episodes, axis=0)
    rollouts, shown = watch(setup.simulator, Chunk(params, drawn))
    return [
        np.array([seen[name] for seen in shown]) - np.transpose([own[name] for own in rollouts])
        for name in ("elbow", "elbow_velocity")
    ]


def test_sensor_noise_is_white_and_the_same_for_every_candidate():
    angle, speed = errors_in_sensing({"*_sensor_noise": 0.01}, 8)
    assert (angle.mean(), angle.std()) == pytest.approx((0, 0.01), abs=5e-4)
    assert angle[:, :8] == pytest.approx(angle[:, 8:])
    for first, second in ((angle, speed), (angle[1:], angle[:-1]), (angle[256:], angle[:-256])):
        assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.07
    assert abs(np.corrcoef(angle[:, 0], angle[:, 1])[0, 1]) < 0.15


@pytest.mark.parametrize(
    ("key", "noisy_names"),
    [
        ("*_sensor_noise", {"elbow", "elbow_velocity"}),
        ("goal_?_sensor_noise", {"goal_x", "goal_y"}),
        ("goal_x_sensor_noise", {"goal_x"}),
    ],
)
def test_noise_reaches_a_goal_only_if_its_key_matches_no_sensor(key, noisy_names):
    options = {"task": {"goal_x": 1, "goal_y": 2}, "duration": 0.1}
    setup = load_setup(arm(dynamics={key: 0.1}, options=options))
    (rollout,), shown = watch(setup.simulator, Chunk(np.ones((1, 2)), setup.draw(0, "training", 1)))
    assert {name for name in shown[0] if shown[0][name] != rollout[name][0]} == noisy_names


def test_a_bias_shifts_what_is_seen_of_its_channel_alone():
    angle, speed = errors_in_sensing({"elbow_sensor_bias": -0.3}, 1)
    assert angle == pytest.approx(-0.3)
    assert not speed.any()


ROUGH = {
    "latency": {"uniform": [0, 0.03]},
    "*_sensor_noise": 0.01,
    "arm_push": 2.0,
    "slope": {"uniform": [-5, 5]},
    "*_strength": {"uniform": [0.8, 1.2]},
}


def test_disturbed_episodes_repeat_and_do_not_depend_on_their_batch():
    assert evo.check_scene(arm(dynamics=ROUGH)) == []


def test_only_noise_and_pushes_make_equal_episodes_differ():
    def count(**dynamics):
        return len(load_setup(arm(dynamics=dynamics)).validation_episodes(0))

    assert count(latency=0.01, elbow_sensor_bias=0.1, arm_push=0) == 1
    assert count(arm_push=1) == count(elbow_sensor_noise=0.1) == 32


def test_a_disturbed_run_is_recorded_ramped_gridded_and_exported(tmp_path):
    ramp = {"latency": {"ramp": [0, 0.02]}}
    experiment = arm(phase=[{"name": "rough", "generations": 3, "dynamics": ROUGH | ramp}])
    experiment["evaluation"] = {"episodes": 2, "grid": {"*_mass": [1, 2], "latency": [0, 0.2]}}
    run = quick(experiment | {"validation": {"episodes": 3}})
    lines = [own["episodes"][0] for own in outcome(run.folder)[0]]
    assert [own["dynamics"]["latency"] for own in lines] == [0, 0.01, 0.02]
    assert len({own["luck"] for own in lines}) == 3
    errors = run.evaluate(jobs=0).to_frame().set_index(["*_mass", "latency"])["error"]
    assert errors[1, 0] < min(errors[1, 0.2], errors[2, 0])
    assert run.export(tmp_path / "policy.py")


@pytest.mark.parametrize("name", ["push", "cmj-takeoff", "hop"])
def test_built_in_scenes_take_disturbances_too(name):
    setup = load_setup(name)
    params = setup.space.defaults()[None]
    episode = setup.validation_episodes(0)[0]

    def path(**dynamics):
        changed = replace(episode, dynamics=episode.dynamics | dynamics)
        return next(setup.simulator.simulate(params, [changed])).state["qpos"][:40]

    assert np.array_equal(path(), path(latency=0, slope=0))
    assert not np.array_equal(path(), path(latency=0.01))
    assert not np.array_equal(path(), path(slope=2))
