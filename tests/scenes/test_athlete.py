import numpy as np
import pytest
from helpers import quick, rollouts_of
from made_up_jumps import made_up

import evo


def recorded(**jump):
    """The overrides that fit a made-up jump, and that jump."""
    jump = made_up(**{"ramp": 0.25, "mass": 90} | jump)
    np.savetxt("jump.txt", jump.force)
    return {"options.recording": "jump.txt", "options.rate": jump.rate}, jump


def test_the_scene_conforms():
    assert evo.check_scene("cmj-fit", overrides=recorded()[0]) == []


def test_the_body_has_the_persons_mass_and_the_errors_are_those_of_the_curves():
    overrides, jump = recorded()
    (rollout,) = rollouts_of("cmj-fit", {}, overrides=overrides)
    assert rollout.constants["body_mass"] == pytest.approx(90, abs=0.1)
    assert rollout["grf_z"][0] == pytest.approx(90 * 9.81, rel=0.01)
    assert rollout.constants["recorded_height"] == pytest.approx(jump.apex, abs=0.005)

    force = jump.force / (90 * 9.81)
    push = force[(np.abs(force - 1) > 0.05).argmax() : (jump.force < 20).argmax()]
    times = rollout.events["recorded_start"] + np.arange(len(push)) / jump.rate
    gaps = np.interp(times, rollout["time"], rollout["grf_z"]) / (90 * 9.81) - push
    terms = evo.builtin_fitness("fit")
    assert terms.force_error(rollout) == pytest.approx(np.sqrt(np.mean(gaps**2)), rel=0.01)


def test_a_short_fit_closes_in_and_reports_its_follow_up(jump_run):
    jump_run.replay().save_csv("athlete.csv")
    overrides = {"options.recording": "athlete.csv", "follow_up.repeats": 1}
    run = quick("cmj-fit", overrides=overrides, generations=14, population=24, plots=True)
    scores = run.history["objective.champion"]
    assert scores.iloc[-1] > scores.iloc[0] and run.replay().drift == 0
    follow_up = run.files.about_champion("follow_up.json")
    assert {"strength", "knee_work", "peak_vasti_force"} <= set(follow_up["estimates"])
    assert follow_up["retuned"]["metrics"]["strength"] == run.champion.metrics["strength"]
    overlay = run.files.read("motion.json")["charts"][0]
    assert [curve["label"] for curve in overlay["curves"]] == ["fit", "recording"]


@pytest.mark.parametrize(
    ("jump", "without", "message"),
    [
        ({}, "options.recording", "--set options.recording=FILE"),
        ({}, "options.rate", "--set options.rate=HZ"),
        ({"hold": 1.5}, "", "one smooth jump"),
        ({"mass": 200}, "", "weighs 200 kg"),
    ],
)
def test_what_cannot_be_fitted_is_refused(jump, without, message):
    overrides, _ = recorded(**jump)
    overrides.pop(without, None)
    with pytest.raises(evo.InputError, match=message):
        quick("cmj-fit", overrides=overrides)
