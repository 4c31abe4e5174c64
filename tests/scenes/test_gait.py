"""The walker and the hopper against mechanics, and the gait's terms against known answers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import rollouts_of, search
from hypothesis import given
from hypothesis import strategies as st

import evo
from evo.analysis.exports import write_mot
from evo.experiment.loading import load_setup
from evo.simulation.trials import Trials

gait, walking, hopping = map(evo.builtin_fitness, ("gait", "walking", "hopping"))
EVOLVED = json.loads(Path(__file__).with_name("gaits.json").read_text())  # champions' genes
PERIOD, GRAVITY = 0.005, 9.81


def simulate(name, duration, timestep=None, every_step=False, **dynamics):
    setup = load_setup(name, overrides={"options.duration": duration})
    setup.scene.every_step = every_step
    episode = evo.Episode(dynamics, luck=1)
    (rollout,) = setup.simulator.simulate(setup.space.rows([EVOLVED[name]]), [episode], timestep)
    return setup.scene, rollout


@pytest.fixture(scope="module")
def walk():
    return simulate("walk", 6.0)


def test_two_legs_that_do_the_same_move_as_the_jumper():
    paths = []
    for name in ("hop", "walk"):
        scene = load_setup(name).scene
        sim = scene.start(Trials({}, [evo.Episode()], scene.parameters()))
        sim.qpos, sim.qvel = scene.standing.qpos, 0
        sim.ctrl = [
            0.4 if m.startswith(("vasti", "soleus")) else 0.1 for m in scene.anatomy.muscles
        ]
        paths.append(sim.play(800, ["qpos"])["qpos"][0, :, :6])  # the trunk and one leg
    assert np.ptp(paths[0][:, 1]) > 0.05
    assert paths[1] == pytest.approx(paths[0], abs=0.005)  # a lone knee's stop is softer


def test_an_evolved_walk_is_inside_the_bands_at_a_finer_step_too(walk):
    _, finer = simulate("walk", 6.0, 0.00025)
    assert walking.success(walk[1]) == walking.success(finer) == 1
    assert gait.cadence(finer) == pytest.approx(gait.cadence(walk[1]), rel=0.02)


def test_strides_are_counted_where_feet_come_down(walk):
    _, rollout = walk
    for side in ("_r", "_l"):
        down = rollout[f"foot_load{side}"] > 0.025
        strikes = np.flatnonzero(np.diff(rollout[f"strides{side}"]))
        assert len(strikes) >= 5
        assert strikes.tolist() == np.flatnonzero(down[1:] > down[:-1]).tolist()


def test_a_sample_in_each_period_is_the_same_motion_as_one_at_every_step():
    (_, sparse), (_, dense) = (simulate("walk", 0.6, every_step=flag) for flag in (False, True))
    assert sparse["time"] == pytest.approx(dense["time"][::10])
    assert np.array_equal(sparse["knee_l"], dense["knee_l"][::10])
    assert np.array_equal(sparse["grf_z_l"][1:], dense["grf_z_l"][9::10])


@pytest.mark.parametrize(("slope", "push"), [(0, 0), (4, 0), (0, 80)])
def test_momentum_changes_by_the_impulses_of_the_floor_gravity_and_a_push(slope, push):
    _, rollout = simulate("walk", 2.0, None, True, slope=slope, push=push)
    mass, tilt = rollout.constants["body_mass"], np.radians(slope)

    def unexplained(axis, share):
        force = (rollout[f"grf_{axis}_r"] + rollout[f"grf_{axis}_l"])[:-1]
        change = rollout[f"com_v{axis}"][-1] - rollout[f"com_v{axis}"][0]
        return mass * change - (force.mean() - mass * GRAVITY * share) * 2.0

    assert abs(unexplained("x", np.sin(tilt))) == pytest.approx(0.2 * push, abs=0.5)  # N s
    assert unexplained("z", np.cos(tilt)) == pytest.approx(0, abs=0.5)
    assert rollout["torso_pitch"] - rollout["lean"] == pytest.approx(tilt)


def test_motor_noise_has_the_size_that_it_is_given():
    setup = load_setup("walk-robust")
    scene, episodes = setup.scene, setup.draw(0, "test", 200, fixed={"motor_noise": 0.2})
    sim = scene.start(Trials({}, episodes, scene.parameters()))
    scene.actuate(sim, np.full((200, 18), 0.5))
    assert (sim.ctrl.mean(), sim.ctrl.std()) == pytest.approx((0.5, 0.1), abs=0.005)
    assert len(load_setup("walk").validation_episodes(0)) == 1  # with none, nothing is random


def test_a_strength_is_for_both_legs_or_for_one():
    _, rollout = simulate("walk", 0.1, soleus_strength=0.8, soleus_strength_l=0.5, stature=1.8)
    peaks = [rollout.constants[f"soleus_peak_force{side}"] for side in ("_r", "_l")]
    assert peaks == pytest.approx([0.8 * 4080, 0.4 * 4080])
    assert rollout["soleus_tension_l"] == pytest.approx(rollout["soleus_force_l"] / peaks[1])
    optimal = 0.06 * 1.8 / 1.69
    assert rollout["soleus_stretch_r"] == pytest.approx(rollout["soleus_length_r"] / optimal)


def made_up_walk(stride=1.1, stance=0.6, left_lag=0.5, speed=1.25, scuff=None, **right):
    """Humps of 1.2 BW with 0.8 between, a knee that bends by 15 and 60 degrees, and 250 W.

    `scuff` is the fraction of swing at which each foot grazes the floor. `right` overrides the
    right leg's `stance_r`, or scales its `force_r`, `hip_r`, `knee_r`, `ankle_r` or `step_r`.
    """
    time = np.arange(0, 12, 0.001)
    channels = {"time": time, "com_x": speed * time, "metabolic_power": 250 + 0 * time}
    for side, lag in (("_r", 0), ("_l", left_lag)):
        share = right.get(f"stance{side}", stance)
        count, phase = np.divmod(time / stride - lag, 1)
        part = np.where(phase < share, phase / share, 1 + (phase - share) / (1 - share))
        force = np.interp(
            part, [0, 0.25, 0.4, 0.6, 0.75, 1, 1.001], [0.1, 1.2, 0.8, 0.8, 1.2, 0.1, 0]
        )
        if scuff:
            force += 0.5 * (np.abs(part - 1 - scuff) < 0.02)
            count += (part > 0.98 + scuff) * (scuff > 0.5)  # it is ahead of the other foot by then
        leg = {
            "hip": np.radians(21) * np.cos(2 * np.pi * phase),
            "knee": np.radians(np.interp(part, [0, 0.25, 0.7, 1.3, 2], [0, 15, 5, 60, 0])),
            "ankle": np.radians(15) * np.sin(2 * np.pi * phase),
        }
        channels |= {name + side: right.get(name + side, 1) * leg[name] for name in leg}
        channels[f"strides{side}"] = count
        channels[f"foot_load{side}"] = right.get(f"force{side}", 1) * force
    separation = 0.6 * np.cos(2 * np.pi * time / stride).clip(-0.9, 0.9) / 0.9
    channels["heel_x_l"] = 0 * time
    channels["heel_x_r"] = separation * np.where(separation > 0, right.get("step_r", 1), 1)
    return evo.Rollout(channels, {"target_speed": 1.25, "body_mass": 80.0})


@given(st.floats(0.8, 1.5), st.floats(0.56, 0.75), st.floats(0.45, 0.55), st.floats(0.5, 2))
def test_the_terms_recover_a_made_up_walk(stride, stance, left_lag, speed):
    rollout = made_up_walk(stride, stance, left_lag, speed)
    expected = {
        gait.speed: speed,
        gait.cadence: 120 / stride,
        gait.stance_share: stance,
        gait.asymmetry: abs(left_lag - (1 - left_lag)) / 0.5,
        gait.cost_of_transport: 250 / 80 / speed,
        gait.step_length: 0.6,
        gait.peak_force: 1.2,
        gait.force_dip: 0.4,
        gait.hip_range: 42,
        gait.ankle_range: 30,
        gait.stance_knee: 15,
        gait.swing_knee: 60,
        gait.stumbles: 0,
        gait.flight_share: 0,
    }
    for term, value in expected.items():
        assert term(rollout) == pytest.approx(value, rel=0.01, abs=0.01), term.__name__


@pytest.mark.parametrize(
    "fault",
    [{"scuff": 0.2}, {"stance": 0.45}, {"left_lag": 0.47}, {"speed": 1.18}, {"stride": 0.9}],
)
def test_one_fault_fails_a_walk(fault):
    assert (walking.success(made_up_walk()), walking.success(made_up_walk(**fault))) == (1, 0)


@pytest.mark.parametrize("scuff", [0.05, 0.2, 0.45, 0.65])
@pytest.mark.parametrize("end_time", [11.0 - 0.05, 11.5])  # just before a strike, and in stance
def test_a_scuff_in_swing_is_neither_toe_off_nor_heel_strike(scuff, end_time):
    clean, scuffed = (made_up_walk(scuff=at).window(0, end_time) for at in (None, scuff))
    for name in ("stance_share", "force_dip", "stance_knee", "swing_knee", "step_length"):
        for term in (getattr(gait, name + side) for side in ("_r", "_l")):
            assert term(scuffed) == pytest.approx(term(clean), abs=0.002), term.__name__
    assert gait.cadence(scuffed) == pytest.approx(120 / 1.1, rel=0.001)
    assert gait.stumbles(scuffed) == 1


@pytest.mark.parametrize("gap", [(0.02, 0.08), (0.3, 0.35)])  # s after each right strike
def test_a_bounce_or_a_gap_in_mid_stance_does_not_end_the_stance(gap):
    rollout = made_up_walk()
    since_strike = rollout["time"] % 1.1
    rollout.channels["foot_load_r"][(since_strike > gap[0]) & (since_strike < gap[1])] = 0
    assert gait.stance_share_r(rollout) == pytest.approx(0.6, abs=0.002)
    assert (gait.stumbles_r(rollout), gait.stumbles_l(rollout)) == (1, 0)


@pytest.mark.parametrize(
    ("limp", "name", "expected"),
    [
        ({"stance": 0.65, "stance_r": 0.52, "scuff": 0.2}, "stance_share", (0.52, 0.65)),
        ({"force_r": 1.25}, "peak_force", (1.5, 1.2)),
        ({"force_r": 0.3}, "force_dip", (0.12, 0.4)),
        ({"hip_r": 0.75}, "hip_range", (31.5, 42)),
        ({"ankle_r": 0.5}, "ankle_range", (15, 30)),
        ({"knee_r": 0.8}, "swing_knee", (48, 60)),
        ({"knee_r": 0.3}, "stance_knee", (4.5, 15)),
    ],
)
def test_one_leg_outside_a_band_fails_a_walk(limp, name, expected):
    rollout = made_up_walk(**limp)
    measured = [getattr(gait, name + suffix)(rollout) for suffix in ("_r", "_l", "")]
    assert measured == pytest.approx([*expected, np.mean(expected)], rel=0.01)
    assert walking.success(rollout) == 0
    assert walking.oddness(rollout) > walking.oddness(made_up_walk()) + 0.05


def test_one_overloaded_foot_is_not_offset_by_the_other():
    assert walking.overload(made_up_walk(force_r=1.15)) == pytest.approx(0.08 / 2, abs=0.002)


@pytest.mark.parametrize(
    ("limp", "expected"),
    [({"stance": 0.66, "stance_r": 0.58}, 0.08 / 0.62), ({"step_r": 0.8}, 0.2 / 0.9)],
)
def test_asymmetry_detects_a_limp_with_equal_step_times(limp, expected):
    rollout = made_up_walk(**limp)
    assert gait.asymmetry(rollout) == pytest.approx(expected, rel=0.02)
    assert walking.success(rollout) == 0


def test_a_walk_with_a_weak_calf_is_measured_and_charted_without_its_scuffs():
    setup = load_setup("walk", overrides={"options.duration": 5.8})
    episode = evo.Episode({"soleus_strength_r": 0.4, "gastrocnemius_strength_r": 0.4})
    (rollout,) = setup.simulator.simulate(setup.space.rows([EVOLVED["limp"]]), [episode])
    time, load = rollout["time"], rollout["foot_load_r"]
    edges = np.flatnonzero(np.diff(load > 0.025, prepend=False, append=False))
    contacts = [(a, b) for a, b in edges.reshape(-1, 2) if time[a] > 5.8 / 4]
    starts, stops = np.transpose([(a, b) for a, b in contacts if b - a > 0.1 / PERIOD])
    assert len(contacts) - len(starts) >= 2  # scuffs
    stance_shares = (stops - starts)[:2] / np.diff(starts[:3])
    assert gait.stance_share_r(rollout) == pytest.approx(stance_shares.mean(), abs=0.005)
    assert gait.stance_share_l(rollout) > gait.stance_share_r(rollout) + 0.1
    assert gait.asymmetry(rollout) > 0.2
    marks = {m.label: m.x for m in setup.scene.charts(setup.scene.excerpt(rollout))[0].marks}
    assert marks["right toe-off"] == pytest.approx(100 * stance_shares[-1], abs=0.5)


def test_a_hop_flies_as_a_thrown_stone_at_the_frequency_that_its_terms_say():
    _, rollout = simulate("hop", 5.0)
    late = rollout.window(1.25)
    airborne = late["foot_load"] <= 0.025
    landings = late["time"][1:][airborne[:-1] > airborne[1:]]
    assert hopping.success(rollout) == 1
    assert hopping.frequency(rollout) == pytest.approx(1 / np.diff(landings).mean(), rel=0.02)
    assert np.median(np.diff(late["com_vz"])[airborne[1:]]) == pytest.approx(
        -GRAVITY * PERIOD, rel=0.02
    )


def test_the_terms_recover_a_made_up_hop():
    time = np.arange(0, 8, 0.001)
    angle = 2 * np.pi * 2.5 * time
    height, force = 0.1 * np.sin(angle), (-3 * np.sin(angle)).clip(0)
    channels = {"time": time, "com_vz": np.cos(angle), "foot_load": force, "com_x": 0.01 * time}
    channels |= {"com_z": 1 + height, "above_standing": height}
    rollout = evo.Rollout(channels, {"target_frequency": 2.0, "weight": 700.0})
    expected = {
        hopping.frequency: 2.5,
        hopping.frequency_error: 0.2,
        hopping.shortest_flight: 0.2,
        hopping.hop_height: 0.1,
        hopping.peak_force: 3,
        hopping.leg_stiffness: 3 * 700 / 0.1 / 1000,
        hopping.travel: 0.08,
        hopping.success: 0,
    }
    for term, value in expected.items():
        assert term(rollout) == pytest.approx(value, rel=0.02), term.__name__


@pytest.mark.parametrize("name", ["walk", "hop"])
def test_random_reflexes_have_finite_terms_and_can_be_drawn(name):
    setup = load_setup(name, overrides={"options.duration": 3})
    params = setup.space.decode(np.random.default_rng(1).random((24, setup.space.size)))
    rollouts = list(setup.simulator.simulate(params, [evo.Episode()] * 24, 0.005))
    assert np.isfinite(setup.simulator.measure(rollouts, setup.requests(setup.terms))).all()
    shown = setup.scene.excerpt(next(rollout for rollout in rollouts if rollout.ended == "fall"))
    assert {chart.x_label for chart in setup.scene.charts(shown)} == {"Time (s)"}
    assert all(np.isfinite(shape.points).all() for shape in setup.scene.sketch(shown))


def test_a_short_search_learns_to_take_steps():
    brief = {"name": "step", "generations": 10, "duration": 2.5, "timestep": 0.005}
    brief |= {"weights": {"shortfall": -1}, "validate_every": 10}
    _, log = search("walk", population=40, overrides={"phase": [brief], "options.duration": 2.5})
    first, last = (line["terms"]["shortfall"]["mean"] for line in (log[0], log[-1]))
    assert last < first - 0.1


def test_pictures_show_one_stride_and_follow_the_walker(walk):
    scene, rollout = walk
    stride = scene.excerpt(rollout)
    assert np.ptp(stride["time"]) == pytest.approx(120 / gait.cadence(rollout), rel=0.05)
    assert stride["com_x"][0] > 4
    assert max(np.abs(np.asarray(s.points)[..., 0]).max() for s in scene.sketch(stride)) < 0.8
    for chart in scene.charts(stride):
        assert np.asarray(chart.curves[0].x)[[0, -1]] == pytest.approx([0, 100])


def test_opensim_gets_each_legs_own_motion_and_force(walk):
    scene, rollout = walk
    motion, force = (
        pd.read_csv(file, sep="\t", skiprows=6) for file in write_mot(scene, rollout, Path("w.mot"))
    )
    for side, prefix in (("_r", ""), ("_l", "1_")):
        assert -motion[f"knee_angle{side}"].values == pytest.approx(
            np.degrees(rollout[f"knee{side}"]), abs=1e-6
        )
        assert force[f"{prefix}ground_force_vy"].values == pytest.approx(
            rollout[f"grf_z{side}"], abs=1e-6
        )


def test_a_gaits_terms_refuse_another_scene():
    (jump,) = rollouts_of("cmj-takeoff", {}, overrides={"options.duration": 0.1})
    with pytest.raises(evo.InputError, match="walker scene"):
        gait.cadence(jump)
