import pytest
from helpers import rollouts_of

BLOCK = {"object": "wooden block", "width": 0.06, "height": 0.05, "density": 600, "friction": 0.4}
HOLDING = 0.06**2 * 0.05 * 600 * 9.81 / (2 * 0.4)  # N on each finger, by Coulomb's law
AT_PEAK = 1 + 0.05 * (3.1416 / 0.5) ** 2 / 9.81  # the lift's largest acceleration adds to that


def lifted(force, timestep=None, slip_gain=0, **dynamics):
    overrides = {"validation.dynamics": BLOCK | dynamics}
    genes = {"force": force, "trust": 0, "slip_gain": slip_gain, "slip_threshold": 0.002}
    return rollouts_of("grasp", genes, timestep=timestep, overrides=overrides)[0]


@pytest.mark.parametrize("timestep", [0.002, None, 0.000125])
def test_it_holds_just_above_coulombs_limit_and_drops_just_below(timestep):
    held = lifted(1.1 * AT_PEAK * HOLDING, timestep)
    assert not held.ended and held["rise"][-1] == pytest.approx(
        0.1, abs=0.005
    )  # soft contacts creep
    assert held["squeeze"][-1] == pytest.approx(1.1 * AT_PEAK * HOLDING, rel=0.02)
    assert lifted(0.9 * HOLDING, timestep).ended == "dropped"


def test_felt_slip_saves_a_grip_that_is_too_weak():
    saved = lifted(0.9 * HOLDING, slip_gain=500)
    assert not saved.ended and 0 < saved["slip"][-1] < 0.01


def test_a_sponge_is_crushed_by_what_wood_bears():
    assert not lifted(5).ended
    assert lifted(5, object="sponge", density=30).ended == "crushed"


def test_the_controller_is_told_the_prior_and_not_the_truth():
    assert lifted(5, density=900, friction=0.2)["prior_grip"][0] == pytest.approx(0.9 * HOLDING)
