import mujoco
import numpy as np
import pytest
from helpers import ROOT, trials_of

import evo
from evo import Episode
from evo.experiment.loading import load_setup

puck = evo.builtin_fitness("puck")
BLIND = evo.builtin_scene("striker").Striker(probe=False)
PUSHER = evo.builtin_scene("pusher").Pusher()
LESSON_GAINS = [0.107, 2.168, 0.004, 0.011]
FRICTIONS = [0.05, 0.1, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5]
TASKS = [PUSHER.draw_task(np.random.default_rng(seed)) for seed in range(24)]


def simulate(scene, params, episodes, stop_early=True):
    rows = np.broadcast_to(params, (len(episodes), len(scene.genes)))
    return scene.simulate(trials_of(scene, rows, episodes, stop_early=stop_early))


@pytest.mark.parametrize(
    ("friction", "millimetres"), {0.1: 81.2, 0.25: 32.4, 0.5: 16.1, 1.0: 8.2}.items()
)
def test_slide_distances_in_any_direction(friction, millimetres):
    tasks = [
        {"start_x": 0, "start_y": 0, "goal_x": 0.1 * np.cos(angle), "goal_y": 0.1 * np.sin(angle)}
        for angle in np.radians([0, 20, 45, 90, 200, 315])
    ]
    guess = 0.4**2 / (2 * 9.81 * 0.1)  # makes the launch 0.4 m/s
    for rollout in simulate(
        BLIND, [guess], [Episode({"friction": friction}, task) for task in tasks]
    ):
        slide = np.hypot(rollout["puck_x"][-1], rollout["puck_y"][-1])
        assert 1000 * slide == pytest.approx(millimetres, abs=0.3)


@pytest.mark.parametrize(
    ("guess", "row"),
    [(0.45, [0, 0, 0, 1, 0, 0, 0, 0]), (0.7, [0, 0, 0, 0, 1, 0, 0, 0]), (None, [1] * 6)],
)
def test_the_strike_table(guess, row):
    for friction, expected in zip(FRICTIONS, row, strict=False):
        episodes = [Episode({"friction": friction}, task) for task in TASKS]
        rollouts = simulate(BLIND, [guess or friction], episodes)
        assert np.mean([puck.success(rollout) for rollout in rollouts]) == expected


def test_the_true_friction_row_at_1_25_where_the_puck_begins_to_tumble():
    """About one strike in twenty tumbles, so only some sets of 24 tasks score the table's 1."""
    rng = np.random.default_rng(0)
    episodes = [Episode({"friction": 1.25}, BLIND.draw_task(rng)) for _ in range(8 * 24)]
    sets = np.reshape(
        [puck.success(rollout) for rollout in simulate(BLIND, [1.25], episodes)], (8, 24)
    )
    assert sets.all(axis=1).any() and sets.mean() > 0.9


def test_the_probe_measures_friction_without_being_told():
    scene = evo.builtin_scene("striker").Striker()
    episodes = [Episode({"friction": friction}, TASKS[0]) for friction in FRICTIONS[:6]]
    for rollout in simulate(scene, [0.4, 1, 0, 1, 0.02], episodes):
        assert rollout["friction_estimate"][-1] == pytest.approx(
            rollout.constants["friction"], rel=0.05
        )
        assert puck.success(rollout)
    first, second = (
        scene.observe(scene.start(trials_of(scene, np.zeros((1, 5)), [episode])))
        for episode in episodes[:2]
    )
    assert first == second


def test_a_mass_edit_equals_a_recompiled_model():
    spec = mujoco.MjSpec.from_file(str(ROOT / "scenes/puck/pusher.xml"))
    spec.geom("puck").mass = 0.8

    class Recompiled(type(PUSHER)):
        model = spec.compile()

    episodes = [Episode({"mass": 0.8}, TASKS[0])]
    for field in ("body_inertia", "body_invweight0", "dof_invweight0", "body_subtreemass"):
        assert (
            getattr(PUSHER.model_of(evo.Rollout({}, episode=episodes[0])), field)
            == getattr(Recompiled.model, field)
        ).all()
    (edited,), (recompiled,) = (
        simulate(scene, LESSON_GAINS, episodes) for scene in (PUSHER, Recompiled())
    )
    assert (edited.state["qpos"] == recompiled.state["qpos"]).all()


@pytest.mark.parametrize("friction", [0.1, 0.5, 1.2])
def test_a_drawn_friction_is_the_contacts_friction(friction):
    model = PUSHER.model_of(evo.Rollout({}, episode=Episode({"friction": friction}, TASKS[0])))
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 10)
    assert data.ncon and (data.contact.friction[:, 0] == friction).all()


def test_episodes_a_b_a_repeat_exactly():
    a, b = (
        Episode({"mass": 0.1, "friction": 0.3}, TASKS[0]),
        Episode({"mass": 0.7, "friction": 1}, TASKS[1]),
    )
    in_turn = [simulate(PUSHER, LESSON_GAINS, [params])[0] for params in (a, b, a)]
    at_once = simulate(PUSHER, LESSON_GAINS, [a, b, a])
    paths = [rollout.state["qpos"].tobytes() for rollout in in_turn + at_once]
    assert paths[0] == paths[2] == paths[3] == paths[5] != paths[1] == paths[4]


@pytest.mark.parametrize("name", ["push", "push-arm"])
def test_the_pusher_goes_round_the_puck_and_keeps_to_its_limits(name):
    scene = load_setup(name).scene
    backward = {"start_x": 0.55, "start_y": 0.0, "goal_x": 0.45, "goal_y": 0.03}
    episodes = [Episode({}, task) for task in [backward, *TASKS[:3]]]
    for rollout in simulate(scene, LESSON_GAINS, episodes):
        target, tool = rollout.state["action"] @ (1, 1j), rollout["tool_x"] + 1j * rollout["tool_y"]
        assert puck.success(rollout) and np.abs(target - tool).max() <= 0.02 + 1e-12


def test_the_arm_has_seven_joints_and_holds_still_under_gravity():
    model = load_setup("push-arm").scene.model
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 500)
    assert (model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE).sum() == 7
    assert data.site("tool").xpos == pytest.approx([0.36, 0, 0.03], abs=1e-6)


def test_a_range_beyond_the_tools_strength_is_refused():
    ranges = {"mass": {"uniform": [0.1, 4.5]}}
    with pytest.raises(evo.InputError, match=r"mass = 4.5, friction = 1.0 .*44 N.*only 40 N"):
        load_setup("push", overrides={"phase.tune.dynamics": ranges})
