"""The graded controller's reflexes, and the terms of a landing."""

import numpy as np
import pytest
from helpers import ROOT, quick, rollouts_of

import evo
from evo.experiment.loading import load_setup

landing = evo.builtin_fitness("landing")
QUIET = {f"{muscle}_hold": 0.005 for muscle in ("gluteus", "vasti")} | {"push_time": 0.8}


def with_reflex(reflex, **options):
    overrides = {"options": {"reflexes": {"test": reflex}, "duration": 0.3, **options}}
    return rollouts_of("cmj-takeoff", QUIET, overrides=overrides)[0]


@pytest.mark.parametrize("delay", [0.02, 0.05])
def test_a_reflex_acts_on_what_was_seen_one_delay_ago(delay):
    reflex = {"during": "*", "signal": "knee", "excites": "gluteus", "gain": 0.5, "offset": 0}
    rollout = with_reflex(reflex, delay=delay, rise_time=0.001)
    ticks = rollout.take(slice(None, None, 10))  # the control period is 5 ms
    lag = round(delay / 0.005)
    assert np.ptp(ticks["knee"][:-lag]) > 0.05
    assert ticks["gluteus_excitation"][lag + 1 :] == pytest.approx(
        0.005 + 0.5 * ticks["knee"][1:-lag]
    )
    assert ticks["gluteus_excitation"][1 : lag + 1] == pytest.approx(0.005)


def test_a_reflex_waits_for_its_stage():
    rollout = with_reflex({"during": "flight", "excites": "gluteus", "gain": 0.5})
    assert rollout["gluteus_excitation"].max() < 0.02


def test_a_reflex_on_a_joint_turns_that_joint_the_way_it_says():
    bent, straight = (
        with_reflex({"during": "*", way: "hip", "gain": 1})["hip"][-1]
        for way in ("flexes", "extends")
    )
    assert bent > straight + 0.3


def test_no_excitation_rises_faster_than_the_rise_time_allows():
    setup = load_setup("cmj")
    params = setup.space.decode(np.random.default_rng(0).random((20, setup.space.size)))
    for rollout in setup.simulator.simulate(params, [evo.Episode()] * 20, 0.005):
        levels = np.array([rollout[name] for name in rollout if name.endswith("_excitation")])
        assert (levels[:, 20:] - levels[:, :-20]).max() <= (0.1 + 0.01) / 0.2  # and one period
        assert levels.min() >= 0 and levels.max() <= 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"signal": "kne"}, "Did you mean 'knee'"),
        ({"during": "fligt"}, "Did you mean 'flight'"),
        ({"excites": "vasty"}, "Did you mean 'vasti'"),
        ({"excites": []}, "drives nothing"),
        ({"gane": 1}, "Did you mean 'gain'"),
        ({"gain": "big"}, "gain"),
    ],
)
def test_a_wrong_reflex_is_named(change, message):
    with pytest.raises(evo.InputError, match=f"reflexes.test.*{message}"):
        with_reflex({"during": "flight", "excites": "vasti", "gain": [0, 1]} | change)


def test_false_removes_an_inherited_reflex_and_nothing_else_does():
    assert (
        "brace_gain"
        not in load_setup("cmj", overrides={"options.reflexes.brace": False}).space.names
    )
    with pytest.raises(evo.InputError, match="brace: give a table"):
        load_setup("cmj", overrides={"options.reflexes.brace": 0})


def test_headroom_gives_bodies_of_any_strength_the_same_push():
    setup = load_setup("cmj-robust", overrides={"options.duration": 0.3})
    params = setup.space.rows([setup.space.named(setup.space.defaults()) | {"push_time": 0.0}] * 3)
    strengths = np.array([0.8, 1.0, 1.2])
    rollouts = setup.simulator.simulate(params, [evo.Episode({"strength": s}) for s in strengths])
    levels = np.array([rollout["vasti_excitation"].max() for rollout in rollouts])
    assert levels * strengths == pytest.approx(0.76, rel=0.05)


def made_up(seconds=3.0, ended=None, **changes):
    """A 70 kg body that leaves at 0.5 s, lands at 1 s with 4 BW, sinks 0.25 m, and stands."""
    time = np.arange(0, seconds, 0.001)
    channels = dict.fromkeys(["com_vx", "com_vz", "angular_momentum"], 0 * time) | {
        "time": time,
        "above_standing": np.interp(time, [0.5, 0.75, 1, 1.2, 1.6], [0, 0.4, 0, -0.25, 0]),
        "grf_z": 700 * np.interp(time, [0.49, 0.5, 0.999, 1, 1.6], [1, 0, 0, 4, 1]),
        "torso_pitch": 0 * time,
        "com_ahead": 0.025 + 0 * time,
        "knee": 1 + 0 * time,
        "knee_limit_moment": 0 * time,
    }
    channels |= {name: change(time, channels[name]) for name, change in changes.items()}
    constants = {"weight": 700, "body_mass": 70, "knee_min": 0, "knee_max": 2}
    events = {"takeoff": 0.5, "touchdown": 1.0, "fall": np.inf}
    return evo.Rollout(channels, constants, events=events, ended=ended)


def test_the_terms_of_a_landing_with_a_known_answer():
    rollout = made_up()
    assert (landing.landing_force(rollout), landing.landing_depth(rollout)) == (4, 0.25)
    assert landing.sticks(rollout) == 1
    for name in ("unsteadiness", "unrest", "spin", "overreach", "impact", "bounce", "stiffness"):
        assert getattr(landing, name)(rollout) == pytest.approx(0)


@pytest.mark.parametrize(
    ("term", "changes", "expected"),
    [
        ("impact", {"grf_z": lambda time, force: 2 * force}, 2),
        ("bounce", {"grf_z": lambda time, force: force * (abs(time - 1.5) > 0.01)}, 0.25),
        ("stiffness", {"above_standing": lambda time, height: height.clip(-0.1)}, 0.05),
        ("spin", {"angular_momentum": lambda time, spin: spin - 7}, 0.085),
        ("overreach", {"knee": lambda time, knee: knee * (time < 2)}, 2),
        ("stop_moment", {"knee_limit_moment": lambda time, moment: -140.0 * (time > 2)}, 2),
        ("jolt", {"knee_limit_moment": lambda time, moment: 70.0 * (3 - time)}, 3),
        ("misstep", {"com_vx": lambda time, speed: speed + 0.2}, 0.06),
        ("sticks", {"com_vx": lambda time, speed: speed + 0.2}, 0),
    ],
)
def test_each_fault_of_a_landing_is_measured(term, changes, expected):
    assert getattr(landing, term)(made_up(**changes)) == pytest.approx(expected)


def test_neither_falling_nor_a_short_episode_counts_as_standing():
    fallen, short = made_up(2.0, ended="fell"), made_up(1.5)
    assert landing.unsteadiness(fallen) == pytest.approx(0.5)  # of two seconds, it lasted one
    assert landing.unsteadiness(short) == landing.unrest(short) == landing.unrest(fallen) == 1
    assert landing.sticks(short) == landing.sticks(fallen) == 0


def test_a_whole_jump_takes_an_overlay():
    run = quick("cmj", generations=1, population=4)
    measured = run.overlay(ROOT / "tests" / "recordings" / "clean.csv")["recording"]
    assert measured["jump_height"] > 0.1 and not {"stop_moment", "joint_limit"} & set(measured)
