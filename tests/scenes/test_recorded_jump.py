"""A jump worked out from its force is right, or is refused."""

from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT
from made_up_jumps import (
    add_drift,
    any_jump,
    made_up,
    remove_final_rest,
    sample_drifting_jump,
    sample_truncated_jump,
)

import evo
from evo import InputError

jumper, terms = evo.builtin_scene("jumper"), evo.builtin_fitness("jump")
REAL = ROOT.parent / "shared" / "data" / "force-plates"
JUMP, WEIGHT = made_up(), 70 * 9.81


def measure(force, rate=1000.0, pick=None):
    recording = jumper._force_plate.Recording(Path("plate"), force, rate, "Fz", True, False, "")
    return jumper._recorded_jump.measure(recording, pick)


@pytest.mark.parametrize(("sample_jump", "count"), [(any_jump, 400), (sample_drifting_jump, 200)])
def test_made_up_jumps_are_read_right_or_refused(sample_jump, count):
    rng, errors, standard_errors = np.random.default_rng(100), [], []
    for _ in range(count):
        jump = sample_jump(rng)
        try:
            found = measure(jump.force, jump.rate)
        except InputError:
            continue
        # Noise and drift that are integrated twice cannot be undone, so their size is reported.
        standard_errors.append(found.constants["height_noise"])
        tolerance = np.clip(4 * standard_errors[-1], 0.01, 0.04)
        errors.append(abs(terms.jump_height(found) - jump.apex))
        assert errors[-1] < tolerance
        assert terms.crouch_depth(found) == pytest.approx(jump.depth, abs=tolerance)
        assert found.constants["mass"] == pytest.approx(jump.mass, abs=0.5 + jump.max_mass_error)
    assert len(errors) > 0.95 * count and np.quantile(errors, 0.98) < 0.01
    assert np.mean(np.array(errors) < 2 * np.array(standard_errors)) > 0.95


def assert_height_within_tolerance(rollout, jump):
    tolerance = max(0.01, 4 * rollout.constants["height_noise"])
    assert terms.jump_height(rollout) == pytest.approx(jump.apex, abs=tolerance)


def test_jumps_without_a_final_rest_are_read_right_or_refused():
    rng, jump_count, refusal_count = np.random.default_rng(100), 150, 0
    for _ in range(jump_count):
        jump = sample_truncated_jump(rng)
        try:
            rollout = measure(jump.force, jump.rate)
        except InputError:
            refusal_count += 1
        else:
            assert_height_within_tolerance(rollout, jump)
    assert refusal_count < 0.25 * jump_count


def build_sine_drift(amplitude, period, phase):
    return lambda time: amplitude * np.sin(2 * np.pi * time / period + phase)


def build_ramp_drift(amplitude, stop_time):
    return lambda time: amplitude * np.minimum(time / stop_time, 1)


def test_gentle_braking_before_a_held_squat_is_not_fitted_as_drift():
    jump = made_up(
        np.random.default_rng(0), mass=43, rate=1540, depth=0.21, rise=0.07,
        stand=3.12, ramp=0.86, cruise=0.23, hold=1.5, smooth=False, noise=0.9,
    )  # fmt: skip
    rollout = measure(add_drift(jump, build_sine_drift(-0.0035, 6.3, 4.3)).force, jump.rate)
    assert terms.jump_height(rollout) == pytest.approx(jump.apex, abs=0.01)
    assert terms.crouch_depth(rollout) == pytest.approx(jump.depth, abs=0.01)


@pytest.mark.parametrize(
    ("seed", "parameters", "profile"),
    [
        (
            0,
            {
                "mass": 113,
                "rate": 2200,
                "speed": 1.9,
                "depth": 0.53,
                "stand": 0.54,
                "ramp": 0.37,
                "noise": 0.7,
            },
            build_sine_drift(0.0067, 9.05, 4.59),
        ),
        (
            4,
            {
                "mass": 129,
                "rate": 140,
                "speed": 2.7,
                "stand": 3.63,
                "ramp": 0.66,
                "cruise": 0.55,
                "hold": 0.18,
                "noise": 1.75,
            },
            build_sine_drift(0.0023, 11.74, 3.85),
        ),
        (
            5,
            {
                "mass": 111,
                "rate": 340,
                "speed": 2.75,
                "depth": 0.23,
                "rise": 0.07,
                "stand": 6.19,
                "ramp": 0.73,
                "cruise": 1,
                "noise": 0.7,
            },
            build_sine_drift(0.00045, 19.62, 1.8),
        ),
    ],
    ids=["drift after a short stand", "drift after a long stand", "steady descent as a pause"],
)
def test_standard_error_covers_an_improbable_drift(seed, parameters, profile):
    jump = made_up(np.random.default_rng(seed), **parameters)
    jump = remove_final_rest(add_drift(jump, profile))
    assert_height_within_tolerance(measure(jump.force, jump.rate), jump)


@pytest.mark.parametrize(
    ("parameters", "profile"),
    [
        (
            {
                "speed": 2.26,
                "depth": 0.23,
                "rise": 0.11,
                "stand": 0.56,
                "ramp": 0.57,
                "cruise": 0.54,
            },
            build_sine_drift(0.0059, 6.61, 1.63),
        ),
        (
            {"speed": 3.05, "depth": 0.16, "rise": 0.03, "stand": 0.8, "ramp": 0.55, "hold": 2.07},
            build_sine_drift(-0.0069, 9.92, 1.43),
        ),
        (
            {
                "mass": 118,
                "speed": 1.78,
                "depth": 0.19,
                "rise": 0.03,
                "stand": 2.59,
                "ramp": 0.76,
                "cruise": 0.89,
                "noise": 0.8,
            },
            build_ramp_drift(-0.0072, 2.59),
        ),
    ],
    ids=["slow descent", "held squat", "steady descent as a pause"],
)
def test_ambiguous_drift_is_refused_without_a_final_rest(parameters, profile):
    jump = add_drift(made_up(np.random.default_rng(0), **parameters), profile, is_gain=False)
    assert_height_within_tolerance(measure(jump.force), jump)
    with pytest.raises(InputError, match="cannot be distinguished from the plate's drift"):
        measure(remove_final_rest(jump).force)


def test_only_the_flight_time_confirms_a_slow_jump_after_a_short_stand():
    jump = remove_final_rest(made_up(stand=0.56, ramp=0.6, cruise=0.8))
    assert terms.jump_height(measure(jump.force)) == pytest.approx(jump.apex, abs=0.005)
    with pytest.raises(InputError, match="no flight time confirms the height"):
        measure(jump.force[:-400])


@pytest.mark.parametrize("gain_change", [0, 0.002, 0.003, 0.005, -0.015])
def test_gain_change_during_a_long_stand_does_not_change_the_height(gain_change):
    jump = made_up(np.random.default_rng(0), mass=65, rate=250, stand=5, noise=0.2)
    drifting = add_drift(jump, lambda time: np.interp(time, [2.5, 3.5], [0, gain_change]))
    rollout = measure(drifting.force, jump.rate)
    assert terms.jump_height(rollout) == pytest.approx(jump.apex, abs=0.003)
    assert terms.crouch_depth(rollout) == pytest.approx(jump.depth, abs=0.003)
    assert 3.5 < rollout.constants["weighed_from"] < rollout.constants["weighed_to"] <= 5


@pytest.mark.parametrize("drift_stop", [5, np.inf], ids=["stops", "continues"])
def test_standard_error_covers_drift_that_no_later_rest_reveals(drift_stop):
    jump = made_up(np.random.default_rng(0), stand=5, noise=0.5)
    drifting = add_drift(jump, lambda time: 0.003 * np.minimum(time, drift_stop))
    stable, rollout = (measure(each.force[:-500]) for each in (jump, drifting))
    standard_error = rollout.constants["height_noise"]
    assert abs(terms.jump_height(rollout) - jump.apex) < 2 * standard_error < 0.03
    assert standard_error > 3 * stable.constants["height_noise"]


def test_excessive_drift_is_refused():
    jump = made_up(stand=5, ramp=0.5, cruise=1)
    drifting = add_drift(jump, lambda time: 0.007 * np.sin(3 * np.minimum(time, np.pi * 4 / 3)))
    with pytest.raises(InputError, match=r"force drifts during standing.*limit is 0.04 m"):
        measure(drifting.force[:-500])


def test_height_is_measured_from_standing_before_a_descent_in_two_stages():
    first_stage = made_up(depth=0.1, ramp=0.25, hold=1).force[:2000]
    rollout = measure(np.concatenate([first_stage, made_up(stand=0.5, rise=0.2).force]))
    assert terms.jump_height(rollout) == pytest.approx(JUMP.apex, abs=0.005)
    assert terms.crouch_depth(rollout) == pytest.approx(0.4, abs=0.005)


@pytest.mark.skipif(not REAL.is_dir(), reason="the real recordings are not part of the project")
@pytest.mark.parametrize(
    ("name", "rate", "mass", "speed"),
    [
        ("Dual-CMJ-Fz.txt", 1000, 67.6, 2.50),
        ("BMC-GRFZjump.txt", 600, 64.0, 2.16),
        ("bmc-jump1.txt", None, 70.6, 2.62),
        ("forcedecks.csv", None, 72.2, 2.45),
        ("pasco.csv", None, 56.9, 2.61),
        ("slow-squat-jump.csv", None, 89.9, 1.6),
    ],
)
def test_real_recordings(name, rate, mass, speed):
    """The expected masses are of the plates as they read. The second reads 6 N when empty."""
    found = jumper._recorded_jump.measure(jumper._force_plate.read(REAL / name, rate))
    assert found.constants["mass"] + found.constants["zero"] / 9.81 == pytest.approx(mass, abs=0.1)
    assert terms.takeoff_velocity(found) == pytest.approx(speed, abs=0.05)


def test_the_events_and_the_landing():
    jump = made_up(smooth=False)
    found = measure(jump.force).constants
    assert found["weighed_from"] == 0 and 0.7 < found["weighed_to"] <= 1
    assert found["takeoff"] == pytest.approx(1.6 + 0.8 / 2.4, abs=0.002)
    assert found["flight_time"] == pytest.approx(2 * 2.4 / 9.81, abs=0.002)
    assert found["landing_force"] == pytest.approx(1 + 2.4 / 0.25 / 9.81, abs=0.01)
    assert found["landing_depth"] == pytest.approx(2.4 * 0.25 / 2 - 0.1, abs=0.005)


RAMP = np.linspace(0, WEIGHT, 400)


@pytest.mark.parametrize(
    "force",
    [
        np.concatenate([np.zeros(900), RAMP, JUMP.force, RAMP[::-1], np.zeros(3000)]),
        np.concatenate([np.zeros(900), np.full(2000, WEIGHT / 2), JUMP.force]),
        JUMP.force - WEIGHT,
        JUMP.force[:2200],
        JUMP.force[850:],
        made_up(ramp=0.175, smooth=False).force,
        made_up(ramp=1.5, cruise=1.5).force,
    ],
    ids=[
        "steps on and off",
        "one foot first",
        "zeroed under load",
        "no landing",
        "brief stand",
        "unloads fully",
        "creeps down",
    ],
)
def test_what_else_happens_on_a_plate(force):
    assert terms.jump_height(measure(force)) == pytest.approx(JUMP.apex, abs=0.01)


def test_several_jumps_are_listed_and_one_is_taken():
    higher = made_up(speed=3.0)
    both = np.concatenate([JUMP.force, higher.force])
    for pick in (None, 0, 3):
        with pytest.raises(
            InputError, match=r"found 2 jumps.*--pick N.\n  1: take-off at 1.9.*\n  2: "
        ):
            measure(both, pick=pick)
    heights = [terms.jump_height(measure(both, pick=number)) for number in (1, 2)]
    assert heights == pytest.approx([JUMP.apex, higher.apex], abs=0.005)


@pytest.mark.parametrize(
    ("force", "rate", "message"),
    [
        (JUMP.force[:1700], 1000, "found no jump"),
        (np.zeros(5000), 1000, "found no jump"),
        (JUMP.force[1050:], 1000, "no quiet standing|no height"),
        (made_up(hold=1).force[1700:], 1000, r"\+0.40 m from standing.*not in a squat"),
        (made_up(depth=0.12, rise=0.05, hold=1).force[1700:], 1000, "descends less than 0.02 m"),
        (JUMP.force, 500, "Check the rate"),
        (made_up(depth=0.35, rise=0.05, speed=2).force, 600, "sink by 0.9.*rate is 600 Hz"),
        (np.insert(JUMP.force, 2100, np.zeros(200)), 1000, "impulse gives 2.[34].*flight time 3.3"),
        (made_up(np.random.default_rng(0), rate=100, noise=12).force[:-50], 100, "noise alone"),
    ],
    ids=[
        "cut short",
        "empty",
        "no stand",
        "starts in a squat",
        "starts in a shallow squat",
        "wrong rate",
        "wrong rate, and a low take-off",
        "long flight",
        "noisy",
    ],
)
def test_what_physics_does_not_bear_out_gets_no_height(force, rate, message):
    with pytest.raises(InputError, match=message):
        measure(force, rate)


@pytest.mark.parametrize("kind", ["csv", "mot"])
def test_a_simulated_jump_reads_back_at_its_own_height(jump_run, kind):
    again = jump_run.replay()
    getattr(again, f"save_{kind}")(f"whole.{kind}")
    found = jumper._recorded_jump.measure(jumper._force_plate.read(Path(f"whole.{kind}")))
    assert terms.jump_height(found) == pytest.approx(again.metrics["jump_height"], abs=0.01)
