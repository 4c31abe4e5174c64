"""Models that others built: Gymnasium's robots, and the Go1."""

import importlib.util
import runpy
from dataclasses import replace
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest
from helpers import ARM, ROOT, arm, quick, rollouts_of
from scipy import stats

import evo
from evo.experiment.loading import load_setup

EXAMPLES = ROOT / "examples" / "gymnasium"
ROBOTS = {
    "swimmer": "Swimmer-v5",
    "hopper": "Hopper-v5",
    "cheetah": "HalfCheetah-v5",
    "walker2d": "Walker2d-v5",
}
POSES = '<keyframe><key name="low" qpos="0.3"/><key name="high" qpos="-0.4"/></keyframe></mujoco>'


@pytest.mark.parametrize("name", ROBOTS)
def test_an_exported_policy_earns_its_objective_in_gymnasium(name):
    env = gymnasium.make(ROBOTS[name], max_episode_steps=100, reset_noise_scale=0)
    overrides = {"options.duration": 100 * env.unwrapped.dt, "options.start_noise": 0}
    overrides |= {"options.start_velocity_std": 0, "phase.*.duration": 0.48}
    run = quick(EXAMPLES / f"{name}.toml", generations=1, population=6, overrides=overrides)
    policy = runpy.run_path(run.export("policy.py"))["Policy"]()
    (observation, _), total, is_over = env.reset(), 0, False
    while not is_over:
        observation, reward, fell, timed_out, _ = env.step(policy(observation))
        total, is_over = total + reward, fell or timed_out
    assert total == pytest.approx(run.champion.objective, rel=1e-4)


def sample_start_states(setup, count):
    """Return the (count, nq + nv) start states of `count` episodes."""
    params = np.tile(setup.space.defaults(), (count, 1))
    rollouts = setup.simulator.simulate(params, setup.draw(0, "test", count))
    return np.array(
        [[*rollout.state["qpos"][0], *rollout.state["qvel"][0]] for rollout in rollouts]
    )


@pytest.mark.parametrize("name", ROBOTS)
def test_an_example_has_gymnasiums_start_distribution(name):
    env, count = gymnasium.make(ROBOTS[name]).unwrapped, 400
    expected = []
    for seed in range(count):
        env.reset(seed=seed)
        expected.append(env.state_vector())
    setup = load_setup(EXAMPLES / f"{name}.toml", overrides={"options.duration": env.dt})
    nominal = np.concatenate([env.init_qpos, env.init_qvel])
    noise, expected_noise = sample_start_states(setup, count) - nominal, expected - nominal

    assert noise.std(axis=0) == pytest.approx(expected_noise.std(axis=0), rel=0.2)
    for columns in (np.s_[:, : env.model.nq], np.s_[:, env.model.nq :]):
        assert stats.ks_2samp(noise[columns].ravel(), expected_noise[columns].ravel()).pvalue > 1e-3
        kurtosis = stats.kurtosis(noise[columns], axis=None)  # -1.2 if uniform, 0 if normal
        assert kurtosis == pytest.approx(
            stats.kurtosis(expected_noise[columns], axis=None), abs=0.4
        )


def test_start_velocity_std_changes_only_the_velocities():
    def sample_starts(**options):
        return sample_start_states(load_setup(arm(options={"duration": 0.02, **options})), 200).T

    positions, _ = sample_starts(start_noise=0.1)
    same_positions, velocities = sample_starts(start_noise=0.1, start_velocity_std=2)
    assert np.array_equal(same_positions, positions)
    assert velocities.std() == pytest.approx(2, rel=0.15)
    assert np.array_equal(sample_starts(start_velocity_std=2), [np.zeros(200), velocities])
    assert np.array_equal(
        sample_starts(start_noise=0.1, start_velocity_std=0), [positions, np.zeros(200)]
    )


def test_a_phases_integrator_is_for_its_search_alone():
    experiment = arm(phase=[{"name": "rough", "generations": 1, "integrator": "RK4"}])
    setup = load_setup(experiment)
    (episode,) = setup.draw(0, "training", 1, setup.experiment.phase[0])
    (searched,) = setup.simulator.simulate(setup.space.defaults()[None], [episode])
    (validated,) = rollouts_of(experiment, {})
    (expected,) = rollouts_of(
        arm(ARM.replace("<worldbody>", '<option integrator="RK4"/><worldbody>')), {}
    )
    assert np.array_equal(searched["elbow"], expected["elbow"])
    assert not np.array_equal(searched["elbow"], validated["elbow"])


def test_start_noise_moves_every_position_and_velocity_within_its_size():
    setup = load_setup(arm(ARM.replace("</mujoco>", POSES), {"start_noise": 0.1, "duration": 0.02}))
    params = np.tile(setup.space.defaults(), (200, 1))
    rollouts = setup.simulator.simulate(params, setup.draw(0, "training", 200))
    starts = np.array([(own["elbow"][0] - 0.3, own["elbow_velocity"][0]) for own in rollouts])
    assert np.abs(starts).max() <= 0.1
    assert starts.std(axis=0) == pytest.approx(0.1 / 3**0.5, rel=0.1)


def test_check_names_the_keyframe_and_an_option_chooses_it():
    posed = ARM.replace("</mujoco>", POSES)
    assert "no keyframe" in evo.check(arm())["start"]
    assert "keyframe 'low'" in evo.check(arm(posed))["start"]
    assert "keyframe 'high'" in evo.check(arm(posed, {"keyframe": "high"}))["start"]
    assert rollouts_of(arm(posed, {"keyframe": "high"}), {})[0]["elbow"][0] == -0.4
    with pytest.raises(evo.InputError, match="Did you mean 'high'"):
        load_setup(arm(posed, {"keyframe": "hihg"}))


def test_a_model_with_only_collision_geoms_is_still_drawn():
    hidden = ARM.replace("<geom", '<geom group="3"')
    both = hidden.replace("</body>", '<geom size="0.01"/></body>')
    for model, kind in ((hidden, "line"), (both, "disc")):
        (shape,) = load_setup(arm(model)).scene.sketch(*rollouts_of(arm(model), {}))
        assert shape.kind == kind


def test_an_input_saturates_at_its_limits():
    options = {"controller": "linear", "inputs": ["elbow"], "input_limits": {"elbow": [-1, 0.1]}}
    (rollout,) = rollouts_of(arm(options=options), {"biceps_elbow": 1.0})
    assert rollout["elbow"].max() > 0.5
    assert rollout["biceps_control"] == pytest.approx(5 * rollout["elbow"].clip(-1, 0.1))


def test_forces_that_are_worked_out_afterwards_are_those_of_the_moment():
    servo = ARM.replace("<motor", '<position kp="3" kv="0.1" timeconst="0.05"')
    setup = load_setup(arm(servo, {"stay_within": {"biceps_force": [-50, 50]}}))

    class Eager(type(setup.scene)):
        def measure(self, sim, seen, memory):
            return super().measure(sim, seen, memory)

    eager = replace(setup.simulator, scene=Eager(str(Path("arm.xml").absolute())))
    first, second = (
        next(own.simulate(np.array([[2.0, 0.1]]), [evo.Episode({"latency": 0.03})])).to_frame()
        for own in (setup.simulator, eager)
    )
    assert first.equals(second) and first["biceps_force"].std() > 0.1


def test_a_model_can_include_a_file_of_the_same_name_from_a_package():
    include = '<mujoco><include file="package://gymnasium/envs/mujoco/assets/hopper.xml"/></mujoco>'
    Path("hopper.xml").write_text(include)
    assert load_setup(arm(options={"model": "hopper.xml"})).scene.model.nu == 3
    Path("hopper.xml").write_text(include.replace("gymnasium", "absent"))
    for model in ("hopper.xml", "package://absent/arm.xml"):
        with pytest.raises(evo.InputError, match="needs the Python package absent"):
            load_setup(arm(options={"model": model}))


@pytest.mark.skipif(not importlib.util.find_spec("mjlab"), reason="needs the package mjlab")
def test_the_trots_joint_angles_put_the_go1s_feet_where_they_should_be():
    model = load_setup(ROOT / "examples" / "go1" / "go1.toml").scene.model
    joint_angles = runpy.run_path(ROOT / "examples" / "go1" / "trot.py")["joint_angles"]
    ahead, down = np.random.default_rng(0).uniform([[-0.1], [0.2]], [[0.1], [0.35]], (2, 4))
    data = mujoco.MjData(model)
    data.qpos[7:] = joint_angles(ahead[None], np.full((1, 4), 0.05), down[None])[0]
    mujoco.mj_kinematics(model, data)
    legs = ("FR", "FL", "RR", "RL")
    feet = np.array([data.site(leg).xpos - data.body(f"{leg}_thigh").xpos for leg in legs])
    assert feet == pytest.approx(np.column_stack([ahead, np.full(4, 0.05), -down]))
