import pytest
from helpers import RANDOM_MASS, slider
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evo.experiment.distributions import Distribution
from evo.experiment.loading import load_setup


@pytest.mark.parametrize(
    ("table", "reference"),
    [
        ({"uniform": [1, 3]}, stats.uniform(1, 2)),
        ({"log_uniform": [0.1, 10]}, stats.loguniform(0.1, 10)),
        ({"normal": [2, 0.5], "within": [1.5, 4]}, stats.truncnorm(-1, 4, 2, 0.5)),
    ],
)
@given(share=st.floats(0, 1))
def test_quantiles_match_scipy(table, reference, share):
    assert Distribution(**table).quantile(share) == pytest.approx(reference.ppf(share))


def test_choices_are_equally_likely_and_a_bare_value_is_fixed():
    choice = Distribution(choice=["a", "b"])
    assert [choice.quantile(share) for share in (0, 0.49, 0.5, 1)] == ["a", "a", "b", "b"]
    assert Distribution.model_validate(0.0).quantile(0.7) == 0


def test_the_three_splits_share_no_episode():
    setup = load_setup(slider(), overrides={"phase.*.dynamics": RANDOM_MASS})
    splits = [setup.draw(5, split, 50) for split in ("training", "validation", "test")]
    masses = [episode.dynamics["cart_mass"] for split in splits for episode in split]
    assert len(set(masses)) == 150 and min(masses) >= 0.5 and max(masses) <= 3
