"""The muscle body's parameters, against statics and geometry."""

import pandas as pd
import pytest
from helpers import rollouts_of

import evo

MUSCLES = ["gluteus", "hamstrings", "biceps_short", "iliopsoas", "rectus", "vasti"]
MUSCLES += ["gastrocnemius", "soleus", "tibialis"]


def start(**dynamics):
    """The first moments of a squat jump, on a body with these parameters."""
    overrides = {"dynamics": dynamics, "options.duration": 0.01}
    return rollouts_of("sj", {}, overrides=overrides)[0]


@pytest.mark.parametrize(
    "dynamics",
    [
        {"load": 40},
        {"stature": 1.4, "body_mass": 45, "strength": 0.7},
        {"stature": 2.1, "body_mass": 120, "strength": 1.6, "load": 20},
        {"vasti_strength": 0.6, "tendon_stiffness": 0.5},
    ],
)
def test_every_body_starts_at_rest_under_its_own_weight(dynamics):
    rollout = start(**dynamics)
    mass = dynamics.get("body_mass", start().constants["body_mass"]) + dynamics.get("load", 0)
    assert rollout["grf_z"][0] == pytest.approx(9.81 * mass, rel=0.01)
    assert rollout.constants["weight"] == pytest.approx(9.81 * mass, rel=0.001)
    assert rollout["cop_x"][0] == pytest.approx(rollout["com_x"][0], abs=0.002)


def test_stature_scales_lengths_and_moments_and_keeps_angles_and_forces():
    usual, tall = start(), start(stature=1.69 * 1.2)
    for name in ("com_z", "toe_x", "vasti_length", "knee_moment"):
        assert tall[name][0] == pytest.approx(1.2 * usual[name][0], rel=0.02), name
    for name in ("knee", "hip", "vasti_force", "vasti_activation"):
        assert tall[name][0] == pytest.approx(usual[name][0], rel=0.02), name


def test_a_load_raises_the_centre_of_mass_and_the_effort():
    usual, loaded = start(), start(load=30)
    assert loaded.constants["standing_height"] > usual.constants["standing_height"] + 0.05
    assert loaded["vasti_force"][0] > 1.1 * usual["vasti_force"][0]


def test_strength_is_all_the_muscles_strengths():
    whole, each = start(strength=1.3), start(**{f"{name}_strength": 1.3 for name in MUSCLES})
    pd.testing.assert_frame_equal(whole.to_frame(), each.to_frame(), atol=1e-6)


@pytest.mark.parametrize(("name", "factor"), [("vasti_strength", 1.5), ("tendon_stiffness", 0.5)])
def test_a_tendon_stretches_by_its_share_of_peak_force(name, factor):
    def stretch(rollout):  # m; the path's length is the same at one knee angle
        return -rollout["vasti_length"][0] + 0.043 * rollout["knee"][0]

    usual, changed = start(), start(**{name: factor})
    stiffness = 2 * 5210 / (0.04 * 0.123)  # N/m, for both legs
    expected = (changed["vasti_force"][0] / factor - usual["vasti_force"][0]) / stiffness
    assert stretch(changed) - stretch(usual) == pytest.approx(expected, rel=0.03)


def test_a_load_too_heavy_for_the_body_is_refused():
    with pytest.raises(evo.InputError, match="cannot leave a squat"):
        start(load=100)
