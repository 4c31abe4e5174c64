import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evo.analysis import statistics


@given(st.lists(st.floats(-1e3, 1e3), min_size=1, max_size=30))
def test_the_interquartile_mean_is_a_trimmed_mean(values):
    assert statistics.interquartile_mean(np.array(values)) == pytest.approx(
        stats.trim_mean(values, 0.25), abs=1e-9
    )


@given(st.integers(0, 40), st.integers(0, 40), st.integers(0, 5))
def test_rates_and_contests_match_scipy(wins, losses, ties):
    wins += not losses
    reference = stats.binomtest(wins, wins + losses)
    assert statistics.rate_interval(wins, wins + losses) == pytest.approx(
        reference.proportion_ci(method="exact"), abs=1e-9
    )
    assert statistics.sign_test(wins, losses) == pytest.approx(reference.pvalue)
    first = np.repeat([1.0, -1, 0], [wins, losses, ties])
    assert statistics.improvement(first, 0 * first)[0] == (wins + ties / 2) / len(first)


def test_a_run_that_never_gets_there_counts_as_slowest():
    assert statistics.censored_median([100, None, 300]) == 300
    assert statistics.censored_median([100, None, None]) is None
