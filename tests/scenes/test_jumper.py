import copy
import itertools
from dataclasses import replace

import mujoco
import numpy as np
import pytest
from helpers import search, trials_of

import evo
from evo import Episode
from evo.experiment.loading import load_setup

jumper, jump = evo.builtin_scene("jumper"), evo.builtin_fitness("jump")
SCENE = jumper.Jumper()
TABLE_FORCES = [1944, 2594, 804, 2186, 1169, 4530, 2241, 3549, 1579]  # N, for one leg


@pytest.fixture(scope="module")
def leap():
    evolution, _ = search("sj", generations=15, population=32)
    params = evolution.setup.space.rows([evolution.champion["params"]])
    (rollout,) = evolution.setup.simulator.simulate(params, [Episode()])
    assert jump.takeoff_velocity(rollout) > 2
    return rollout


def test_the_body_is_human():
    assert SCENE.model.body("trunk").subtreemass[0] == pytest.approx(74.5, abs=0.1)
    strength = SCENE.model.actuator_gainprm[:, 2] / 2 / TABLE_FORCES
    assert ((strength >= 1) & (strength <= 1.3)).all()


@pytest.mark.parametrize(
    ("depth", "dynamics"),
    [(0, {}), (0.3, {}), (0, {"strength": 0.8, "body_mass": 90, "activation_time": 0.02})],
)
@pytest.mark.parametrize("timestep", [0.00025, 0.005])
def test_it_starts_in_true_stillness(depth, dynamics, timestep):
    scene = jumper.Jumper(start_depth=depth)
    sim = scene.start(trials_of(scene, np.zeros((1, 28)), [Episode(dynamics)], timestep))
    sensors = sim.play(round(0.3 / timestep), ["sensordata"])["sensordata"][0]
    assert np.abs(sensors[:, :3] - sensors[0, :3]).max() < 0.005
    assert sensors[:, 8] == pytest.approx(dynamics.get("body_mass", 74.53) * 9.81, rel=0.02)
    assert sensors[0, 2] == pytest.approx(0.975 - depth, abs=0.002)


def test_ground_impulse_equals_the_change_in_momentum(leap):
    rise = leap.take(slice(leap["com_z"].argmax()))
    gained = np.cumsum(rise["grf_z"] / leap.constants["weight"] - 1) * 9.81 * rise["time"][1]
    assert gained[:-1] == pytest.approx(rise["com_vz"][1:], abs=0.02)


def test_flight_is_ballistic_and_reaches_the_reported_height(leap):
    apex = leap["time"][leap["com_z"].argmax()]
    flight = leap.window(apex - 0.12, apex + 0.12)
    assert not flight["grf_z"].any()
    assert 2 * np.polyfit(flight["time"], flight["com_z"], 2)[0] == pytest.approx(-9.81, abs=0.05)
    assert np.ptp(flight["com_vx"]) < 0.01
    true_height = leap["com_z"].max() - leap.constants["standing_height"]
    assert jump.jump_height(leap) == pytest.approx(true_height, abs=0.005)


def test_refining_the_step_keeps_the_height(jump_run):
    assert (
        abs(
            jump_run.replay(timestep=0.00025).metrics["jump_height"]
            - jump_run.champion.metrics["jump_height"]
        )
        < 0.01
    )


def test_muscles_and_tendons_only_pull():
    model, rng = SCENE.model, np.random.default_rng(0)
    data = mujoco.MjData(model)
    ranges = [np.linspace(*model.joint(joint).range, 4) for joint in ("hip", "knee", "ankle")]
    for angles in itertools.product(*ranges, range(5)):
        data.qpos[1], data.qpos[3:6] = 2, angles[:3]
        data.qpos[6:] = rng.uniform(-0.5, 2.5, 9) * model.actuator_lengthrange[:, 1]
        data.qvel[6:], data.act[:] = rng.uniform(-3, 3, 9), rng.random(9)
        mujoco.mj_forward(model, data)
        assert (data.actuator_force <= 0).all()
        assert (data.qfrc_spring[6:] >= 0).all()  # a tendon can only stretch its fibre


def test_a_passive_drop_gains_no_energy():
    model = copy.copy(SCENE.model)
    model.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_ENERGY
    data = mujoco.MjData(model)
    data.qpos = SCENE.start(trials_of(SCENE, np.zeros((1, 28)), [Episode()])).qpos[0]
    data.qpos[1] += 0.3
    energies = []
    for _ in range(4000):
        mujoco.mj_step(model, data)
        energies.append(data.energy.sum())
    assert max(energies) < energies[0] + 0.01 and energies[-1] < energies[0] - 400  # J


@pytest.mark.parametrize("name", ["cmj-takeoff", "cmj-classic", "sj"])
def test_stopping_early_changes_no_term(name):
    setup = load_setup(name)
    params = setup.space.decode(np.random.default_rng(0).random((40, setup.space.size)))
    whole, short = (
        setup.scene.simulate(setup.simulator.trials(params, [Episode()] * 40, 0.005, stop_early))
        for stop_early in (False, True)
    )
    assert sum(len(rollout["time"]) for rollout in short) < 0.9 * sum(
        len(rollout["time"]) for rollout in whole
    )
    requests = setup.requests(setup.terms)
    assert (
        setup.simulator.measure(whole, requests) == setup.simulator.measure(short, requests)
    ).all()


def test_knots_are_joined_by_straight_lines():
    scene = jumper.Jumper(encoding="knots", knots=3)
    params = np.zeros((1, 27))
    params[0, 15:18] = 0.2, 1.0, 0.4
    (rollout,) = scene.simulate(trials_of(scene, params, [Episode()], 0.005))
    expected = np.interp(rollout["time"], [0, 0.5, 1], [0.2, 1.0, 0.4])
    assert (
        rollout["vasti_excitation"] == pytest.approx(expected)
        and not rollout["soleus_excitation"].any()
    )


def made_up(force):
    """The rollout of a 70 kg body under a force in body weights, sampled every millisecond."""
    speed = np.cumsum(np.array(force) - 1) * 9.81e-3
    channels = {
        "time": np.arange(len(force)) * 1e-3,
        "com_vz": speed,
        "com_z": 1 + np.cumsum(speed) * 1e-3,
    }
    rollout = evo.Rollout(
        channels | {"grf_z": 700 * np.array(force)}, {"weight": 700, "standing_height": 1}
    )
    return replace(rollout, events=jumper._jump_events.of_recording(rollout))


def test_the_terms_of_a_jump_with_a_known_answer():
    rollout = made_up([1] * 100 + [0.5] * 300 + [2] * 400 + [0] * 300)
    speed = 9.81 * (0.4 - 0.15)
    assert jump.takeoff_velocity(rollout) == pytest.approx(speed, abs=0.02)
    assert jump.flight_height(rollout) == pytest.approx(speed**2 / 2 / 9.81, abs=0.005)
    assert jump.crouch_depth(rollout) == pytest.approx(9.81 * 0.15 * 0.45 / 2, abs=0.002)
    assert jump.takeoff_time(rollout) == pytest.approx(0.7)
    assert (jump.peak_force(rollout), jump.least_force(rollout)) == (2, 0.5)
    assert jump.unloading(rollout) == jump.overload(rollout) == 0


def test_pulling_the_feet_up_and_stamping_are_illegal():
    rollout = made_up([0] * 200 + [5] * 120 + [0] * 300)
    assert jump.takeoff_velocity(rollout) > 2
    assert (jump.unloading(rollout), jump.overload(rollout)) == pytest.approx((0.15, 2.2))
