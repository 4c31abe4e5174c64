"""The muscle body's channels, against the laws of mechanics."""

import importlib.util

import mujoco
import numpy as np
import pytest
from helpers import ROOT, rollouts_of, search

import evo
from evo.experiment.loading import load_setup

jump, joints = evo.builtin_fitness("jump"), evo.builtin_fitness("joints")
STEP = 0.00025
ROBOT = ROOT / "tests/plugins/robot_leg.py"
needs_myo = pytest.mark.skipif(not importlib.util.find_spec("myo_sim"), reason="needs myo-sim")
BODIES = {
    "built-in": {},
    "arms": {"overrides": {"options.arms": True}},
    "motors": {"scene": ROBOT},
    "80 muscles": {"scene": ROOT / "examples/myolegs/myolegs80.py"},
}


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=needs_myo if "80" in name else ()) for name in BODIES],
)
def leap(request):
    """A body, and a squat jump of its own to the top of the flight."""
    changes = BODIES[request.param]
    shallow = {"options.start_depth": 0.2, "options.duration": 0.9} | changes.get("overrides", {})
    evolution, _ = search("sj", generations=8, population=32, **changes | {"overrides": shallow})
    setup = evolution.setup
    params = setup.space.rows([evolution.champion["params"]])
    (rollout,) = setup.simulator.simulate(params, [evo.Episode()], STEP)
    assert jump.takeoff_velocity(rollout) > 1
    return setup.scene, rollout.take(slice(rollout["com_z"].argmax()))


def energy_and_sole_power(scene, rollout):
    """The skeleton's energy, and the ground force's power on the foot, from the states alone."""
    model, data = scene.model, mujoco.MjData(scene.model)
    root, foot = model.joint("z").bodyid[0], model.geom("toe").bodyid[0]
    skeleton = model.body_rootid[model.dof_bodyid] == root
    momentum, jacobian, found = np.zeros(model.nv), np.zeros((3, model.nv)), []
    for i, qpos in enumerate(rollout.state["qpos"]):
        data.qpos, velocity = qpos, rollout.state["qvel"][i] * skeleton
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_makeM(model, data)
        mujoco.mj_mulM(model, data, momentum, velocity)
        point = [rollout["cop_x"][i], data.geom("toe").xpos[1], 0]
        mujoco.mj_jac(model, data, jacobian, None, point, foot)
        energy = velocity @ momentum / 2 + rollout.constants["weight"] * data.subtree_com[root, 2]
        found.append((energy, [rollout["grf_x"][i], 0, rollout["grf_z"][i]] @ jacobian @ velocity))
    return np.transpose(found)


def test_joint_work_is_the_gain_in_energy_less_what_the_sole_absorbs(leap):
    scene, rollout = leap
    push = rollout.window(0, rollout.events["takeoff"])
    energy, sole = energy_and_sole_power(scene, push)
    power = sum(
        push[f"{joint}_power"] + push[f"{joint}_limit_moment"] * push[f"{joint}_velocity"]
        for joint in scene.anatomy.joints
    )
    gain = energy[-1] - energy[0]
    assert gain > 150
    slack = 0.06 if scene.model.neq else 0.01  # the soft couplings in real knees absorb some too
    assert np.trapezoid(power + sole, dx=STEP) == pytest.approx(gain, rel=slack)
    assert joints.knee_work(rollout) * rollout.constants["body_mass"] == pytest.approx(
        push["knee_power"].sum() * STEP, abs=1
    )


def test_angular_momentum_is_constant_in_flight(leap):
    rollout = leap[1]
    flight = rollout.window(rollout.events["takeoff"] + 0.01)
    assert np.ptp(flight["knee"]) > 0.05 and not flight["grf_z"].any()
    assert np.ptp(flight["angular_momentum"]) < 0.15  # kg m²/s


def test_the_ground_force_acts_under_the_foot_and_turns_the_body(leap):
    push = leap[1].window(0, leap[1].events["takeoff"])
    loaded = push.take(np.flatnonzero(push["grf_z"] > 20))
    assert (loaded["cop_x"] > loaded["heel_x"] - 0.005).all()
    assert (loaded["cop_x"] < loaded["toe_x"] + 0.005).all()
    moment = (push["com_x"] - push["cop_x"]) * push["grf_z"] - push["com_z"] * push["grf_x"]
    assert np.cumsum(moment) * STEP == pytest.approx(push["angular_momentum"], abs=0.25)
    speed = np.cumsum(push["grf_x"]) * STEP / push.constants["body_mass"]
    assert speed == pytest.approx(push["com_vx"], abs=0.01)


def test_fibres_move_at_their_velocity(leap):
    scene, rollout = leap
    for muscle in scene.anatomy.muscles:
        length = rollout[f"{muscle}_length"]
        travel = np.cumsum(rollout[f"{muscle}_velocity"]) * STEP
        assert travel == pytest.approx(length - length[0], abs=0.002 + 0.01 * np.ptp(length))


def test_metabolic_work_uses_active_force_and_shortening_heat_uses_total_force():
    (rollout,) = rollouts_of("sj", {}, overrides={"options.duration": 0.01})
    scene = load_setup("sj").scene
    model, vasti = scene.model, scene.model.actuator("vasti")
    lengths = np.array([0.8, 1.0, 1.2, 1.35, 1.6]) * vasti.lengthrange[1]
    passive = [-mujoco.mju_muscleBias(x, vasti.lengthrange, 1, vasti.biasprm[:9]) for x in lengths]
    active, speed = 1000.0, 0.2  # N and m/s
    log = {name: np.array(value) for name, value in rollout.constants.items()}
    for field in ("action", "act", "actuator_length", "actuator_velocity", "actuator_force"):
        log[field] = np.zeros((len(lengths), model.nu))
    log["actuator_length"][:, vasti.id], log["actuator_velocity"][:, vasti.id] = lengths, -speed
    log["actuator_force"][:, vasti.id] = -np.add(active, passive)
    assert max(passive) > 2 * active
    expected = speed * (active + 0.25 * np.add(active, passive))
    assert scene.channels(log)["metabolic_power"] == pytest.approx(expected)


@pytest.mark.parametrize(("name", "expected"), [("cmj", 2912), ("walk", 8799)])
def test_metabolic_energy_of_the_reference_champions(name, expected):
    rollout = evo.load(ROOT / "results" / "reference" / name).replay().rollout
    energy = np.trapezoid(rollout["metabolic_power"], rollout["time"])
    assert energy == pytest.approx(expected, rel=0.001)


def test_muscles_use_more_energy_than_they_give():
    (rollout,) = rollouts_of("sj", {"push_time": 0.0, "vasti_onset": 0.0, "vasti_duration": 0.4})
    scene, active_power = load_setup("sj").scene, 0
    for muscle in map(scene.model.actuator, scene.anatomy.muscles):
        arguments = muscle.lengthrange, 1, muscle.biasprm[:9]
        bias = [mujoco.mju_muscleBias(x, *arguments) for x in rollout[f"{muscle.name}_length"]]
        active_power -= (rollout[f"{muscle.name}_force"] + bias) * rollout[
            f"{muscle.name}_velocity"
        ]
    assert active_power.max() > 500 and (rollout["metabolic_power"] > active_power).all()


def test_an_isometric_muscle_at_full_effort_makes_the_published_heat():
    power = importlib.import_module(
        "._muscles", evo.builtin_scene("jumper").__package__
    ).metabolic_power
    assert power(*np.array([2.0, 1, 1, 1, 0, 500, 0])) == pytest.approx(
        2 * (40 + 133 + 74 + 111) / 2
    )


@pytest.mark.parametrize("mass", [40, 74.53, 120])
@pytest.mark.parametrize("timestep", [0.00025, 0.005])
def test_the_sole_is_as_stiff_at_any_step_and_mass(mass, timestep):
    setup = load_setup("cmj-takeoff")
    episode = evo.Episode({"body_mass": mass})
    trials = setup.simulator.trials(setup.space.defaults()[None], [episode], timestep)
    sim = setup.scene.start(trials)
    soles = sim.bind("sensordata")[
        0, [setup.scene.model.sensor(n).adr[0] + 2 for n in ("heel", "toe")]
    ]
    assert mass * 9.81 / (0.03 - soles).sum() == pytest.approx(155e3, rel=0.02)


def test_hanging_arms_leave_the_body_as_it_was():
    def inertia(arms):
        model = evo.builtin_scene("jumper").Jumper(arms=arms).model
        data, matrix = mujoco.MjData(model), np.zeros((model.nv, model.nv))
        mujoco.mj_forward(model, data)
        mujoco.mj_mulM(model, data, matrix[0], np.eye(model.nv)[0])
        mujoco.mj_mulM(model, data, matrix[1], np.eye(model.nv)[2])
        return matrix[:2, :6]

    assert inertia(True) == pytest.approx(inertia(False))


def test_a_motor_gives_the_torque_of_its_range_in_each_direction():
    full = {"push_time": 0.0, "hip_extensor_hold": 1.0, "hip_extensor_onset": 0.5}
    idle = {"hip_flexor_hold": 0.005, "hip_flexor_onset": 0.5}
    (rollout,) = rollouts_of("cmj-takeoff", full | idle, scene=ROBOT)
    muscular = rollout["hip_moment"] + rollout["hip_velocity"]  # without the joint's damping
    expected = 100 * rollout["hip_flexor_activation"] - 250 * rollout["hip_extensor_activation"]
    assert muscular.min() < -200 and muscular == pytest.approx(expected, abs=8)


def test_a_drop_jump_starts_in_the_air_and_is_measured_from_first_contact():
    (rollout,) = rollouts_of("cmj-takeoff", {}, overrides={"options.drop_height": 0.4})
    contact = rollout["time"][(rollout["grf_z"] > 0).argmax()]
    assert rollout["above_standing"][0] == pytest.approx(0.4, abs=1e-3)
    assert contact == pytest.approx(np.sqrt(2 * 0.4 / 9.81), abs=0.04)
    assert jump.jump_height(rollout) < 0.2


def test_positive_and_negative_work_add_up_to_the_net(leap):
    _, rollout = leap
    push = rollout.window(0, rollout.events["takeoff"])
    for joint in ("hip", "knee", "ankle"):
        power = push[f"{joint}_power"] / rollout.constants["body_mass"]
        absorbed = np.trapezoid(power * (power < 0), push["time"])
        positive = getattr(joints, f"positive_{joint}_work")(rollout)
        assert positive + absorbed == pytest.approx(getattr(joints, f"{joint}_work")(rollout))
