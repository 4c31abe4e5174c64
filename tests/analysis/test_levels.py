"""Each interval and verdict holds its stated level in a seeded simulation, or is withheld."""

import numpy as np
import pytest
from scipy import stats

from evo.analysis import comparison, statistics
from evo.analysis.baseline import paired_verdict
from evo.analysis.held_out import EpisodeResults

FEW = range(2, 11)
REPEATS = 400
# Were the level exactly 5%, one simulation in a hundred would err more often than this.
MOST_ERRORS = stats.binom.ppf(0.99, REPEATS, 0.05)
SCORES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "uniform": lambda rng, n: rng.random(n),
    "skewed": lambda rng, n: rng.lognormal(size=n),
    "two optima": lambda rng, n: (rng.random(n) < 0.7) + rng.normal(0, 0.1, n),
}
GAPS = {  # each has a mean of zero, and says whether it is bounded
    "coin": (lambda rng, n: rng.choice([-1.0, 1], n), True),
    "mostly ties": (lambda rng, n: rng.choice([-1.0, 0, 1], n, p=[0.1, 0.8, 0.1]), True),
    "rare failure": (lambda rng, n: rng.choice([-1, 0.25], n, p=[0.2, 0.8]), True),
    "normal": (lambda rng, n: rng.normal(size=n), False),
    "skewed": (lambda rng, n: rng.exponential(size=n) - 1, False),
    "rare disaster": (lambda rng, n: rng.choice([-8.0, 2], n, p=[0.2, 0.8]), False),
}


def misses(intervals, truth):
    return sum(not interval[0] <= truth <= interval[1] for interval in intervals if interval)


@pytest.mark.parametrize("draw", SCORES.values(), ids=SCORES)
def test_the_interval_of_the_interquartile_mean(draw):
    rng = np.random.default_rng(1)
    truth = statistics.interquartile_mean(draw(rng, 10**6))
    for seeds in FEW:
        intervals = [statistics.iqm_interval(draw(rng, seeds)) for _ in range(REPEATS)]
        assert all(intervals) == (seeds >= 7) and misses(intervals, truth) <= MOST_ERRORS, seeds


@pytest.mark.parametrize("seeds", FEW)
def test_the_interval_of_the_chance_of_winning_at_every_chance(seeds):
    wins, chances = np.arange(seeds + 1), np.linspace(0, 1, 201)[:, None]
    results = np.where(np.arange(seeds) < wins[:, None], 1.0, -1.0)
    low, high = np.array([statistics.improvement(result, 0 * result)[1] for result in results]).T
    covered = stats.binom.pmf(wins, seeds, chances) * ((low <= chances) & (chances <= high))
    assert covered.sum(axis=1).min() >= 0.95


@pytest.mark.parametrize("variants", [2, 4])
def test_the_verdict_on_equal_variants(variants):
    rng = np.random.default_rng(1)
    for seeds in FEW:
        tables = rng.normal(size=(REPEATS, variants, seeds))
        verdicts = [comparison._verdict(dict(zip("abcd", table, strict=False))) for table in tables]
        assert sum("beats" in verdict for verdict in verdicts) <= MOST_ERRORS, seeds


@pytest.mark.parametrize(("draw", "bounded"), GAPS.values(), ids=GAPS)
def test_the_interval_and_verdict_on_an_equal_baseline(draw, bounded):
    rng = np.random.default_rng(1)
    for tasks in [1, *FEW, 14, 24, 50]:
        clusters = np.tile(np.arange(tasks), 3)  # a task goes the same way in three cells
        results = [
            paired_verdict(draw(rng, tasks)[clusters], clusters[None], bounded, "b")
            for _ in range(REPEATS)
        ]
        assert misses([interval for interval, _ in results], 0) <= MOST_ERRORS, tasks
        assert (
            sum(interval.startswith("This controller is") for _, interval in results) <= MOST_ERRORS
        ), tasks


@pytest.mark.parametrize("rate", [0.5, 0.8, 0.95])
def test_the_interval_of_success_on_episodes_that_share_source_objects(rate):
    rng = np.random.default_rng(1)
    for sources in FEW:
        intervals = []
        for clusters in rng.integers(sources, size=(REPEATS, 24)):
            success = (rng.random(sources) < rate)[clusters].astype(float)
            marks = EpisodeResults(
                success, success, np.zeros(24, np.int8), {}, np.array([range(24), clusters])
            )
            intervals.append(marks.summary(slice(None)).interval)
        assert any(intervals) and misses(intervals, rate) <= MOST_ERRORS, sources


@pytest.mark.parametrize("by_task", [0, 0.5, 1])
def test_the_interval_of_a_difference_when_tasks_and_source_objects_both_matter(by_task):
    rng, intervals, tasks = np.random.default_rng(1), [], np.tile(np.arange(24), 5)
    for _ in range(REPEATS):
        drawn = rng.integers(10, size=24)[tasks] + np.repeat(np.arange(0, 50, 10), 24)
        sources = np.unique(drawn, return_inverse=True)[1]
        luck = by_task * rng.normal(size=24)[tasks] + (1 - by_task) * rng.normal(size=50)[sources]
        intervals.append(paired_verdict(np.sign(luck), np.array([tasks, sources]), True, "b")[0])
    assert all(intervals) and misses(intervals, 0) <= MOST_ERRORS
