"""Reflexes on two legs: what each key does, checked against the channels that it reads."""

import runpy

import numpy as np
import pytest
from helpers import quick, rollouts_of

import evo
from evo.experiment.loading import load_setup

PERIOD, LEAST = 0.005, 0.01


def alone(reflex):
    """An experiment with this reflex and no other."""
    return {
        "scene": "walker",
        "options": {"duration": 0.25, "reflexes": {"test": {"excites": "gluteus"} | reflex}},
        "fitness": ["gait"],
        "objective": "effort",
        "genes": {"slope": [0, 1e-9]},  # something to evolve
        "phase": [{"name": "only", "generations": 1}],
    }


@pytest.mark.parametrize(
    ("keys", "lag", "law"),
    [
        ({}, 1, lambda own, other: own("knee")),
        ({"delay": 0.03}, 6, lambda own, other: own("knee")),
        ({"delay": 0.012}, 3, lambda own, other: own("knee")),
        ({"signal": "other_knee"}, 1, lambda own, other: other("knee")),
        ({"scaled_by": "foot_load"}, 1, lambda own, other: own("knee") * own("foot_load")),
        ({"offset": 0.5, "only": "above"}, 1, lambda own, other: (own("knee") - 0.5).clip(0)),
        (
            {"offset": 0.5, "only": "below", "gain": -0.5},
            1,
            lambda own, other: (0.5 - own("knee")).clip(0),
        ),
    ],
)
def test_each_leg_obeys_the_same_law(keys, lag, law):
    reflex = {"during": "*", "signal": "knee", "gain": 0.5, "offset": 0} | keys
    (rollout,) = rollouts_of(alone(reflex), {}, timestep=0.0025)
    for side, far in (("_r", "_l"), ("_l", "_r")):
        drive = 0.5 * law(lambda n, s=side: rollout[n + s], lambda n, s=far: rollout[n + s])
        excitation = rollout[f"gluteus_excitation{side}"]
        assert excitation[:lag] == pytest.approx(LEAST)
        assert excitation[lag:] == pytest.approx(drive[:-lag].clip(LEAST, 1))
    assert rollout["gluteus_excitation_r"].max() + rollout["gluteus_excitation_l"].max() > 0.1


def test_a_delay_is_one_period_even_if_the_time_step_does_not_divide_it():
    reflex = {"during": "*", "signal": "knee", "gain": 0.5, "offset": 0}
    (rollout,) = rollouts_of(alone(reflex), {}, timestep=0.002)
    assert np.ptp(np.diff(rollout["time"])) > 0.001
    assert rollout["gluteus_excitation_l"][1:] == pytest.approx(0.5 * rollout["knee_l"][:-1])


@pytest.mark.parametrize(("name", "genes"), [("walk", 18 * 18), ("hop", 9 * 11)])
def test_a_stock_controller_takes_the_reflexes_place(name, genes):
    assert load_setup(name, overrides={"options.controller": "linear"}).space.size == genes


def test_a_leg_in_swing_gets_no_reflex_of_stance():
    reflex = {"during": "loading", "gain": 0.3}
    (rollout,) = rollouts_of(alone(reflex), {}, timestep=0.0025)
    assert rollout["gluteus_excitation_r"][1:5] == pytest.approx(0.3)
    assert rollout["gluteus_excitation_l"][1:5] == pytest.approx(LEAST)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"signal": "knee_r"}, "Did you mean 'knee'"),
        ({"excites": "soleus_l"}, "Did you mean 'soleus'"),
        ({"scaled_by": "foot_lod"}, "Did you mean 'foot_load'"),
        ({"during": "flight"}, "unknown stage"),
        ({"only": "over"}, "'above' or 'below'"),
        ({"delay": 20}, "delay"),
        ({"only": "above"}, "needs a signal"),
        ({"offset": [0, 1]}, "needs a signal"),
        ({"gain": [1, 0]}, "lower"),
    ],
)
def test_a_wrong_reflex_is_named(change, message):
    with pytest.raises(evo.InputError, match=f"test.*{message}"):
        load_setup(alone({"during": "swing", "gain": [0, 1]} | change))


def test_a_walker_with_no_reflex_is_told_so():
    with pytest.raises(evo.InputError, match="there are none"):
        load_setup(alone({}) | {"options": {}})


@pytest.mark.parametrize("name", ["walk", "hop"])
def test_every_gain_can_be_zero(name):
    gains = [gene for gene in load_setup(name).space.genes if gene.name.endswith("_gain")]
    assert gains
    assert all(gene.low <= 0 <= gene.high and gene.low < gene.high for gene in gains)


def test_an_exported_walker_does_what_the_simulated_one_did():
    changes = {"options.duration": 0.6, "phase.*.duration": 0.6}
    run = quick("walk", generations=3, population=4, overrides=changes)
    file, rollout = runpy.run_path(run.export()), run.replay().rollout
    policy, seen = file["Policy"](), np.transpose([rollout[name] for name in file["INPUTS"]])
    assert file["PERIOD"] == PERIOD
    assert np.array([policy(values) for values in seen]) == pytest.approx(rollout.state["action"])
