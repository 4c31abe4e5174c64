"""Estimates with 95% intervals. An interval that the data cannot support is None."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import special  # scipy.stats takes several times as long to import

from evo.core import Array

Interval = tuple[float, float]
TAIL = 0.025  # to each side of an interval
RESAMPLES = 4000
# Evolution often ends at one of two optima. With fewer seeds than these, too many samples hold
# only one of the two for their range, or their bootstrap, to cover the truth 19 times in 20.
FEWEST_FOR_RANGE, FEWEST_FOR_BOOTSTRAP = 7, 9
FEWEST_UNBOUNDED = 14  # tasks; 19 samples in 20 then show what befalls one task in five


def rate_interval(successes: float, trials: float) -> Interval:
    """Clopper and Pearson's interval, which covers every rate at least 95% of the time."""
    failures = trials - successes
    low = special.betaincinv(successes, failures + 1, TAIL) if successes > 0 else 0
    high = special.betaincinv(successes + 1, failures, 1 - TAIL) if failures > 0 else 1
    return float(low), float(high)


def effective_count(clusters: NDArray[np.intp]) -> float:
    """How many independent episodes these are worth, if those of a cluster all end alike."""
    return float(len(clusters) ** 2 / np.sum(np.bincount(clusters) ** 2))


def floored(scores: Sequence[Array]) -> list[Array]:
    """Scores in which a diverged episode counts as the worst one that anybody finished."""
    everything = np.concatenate(scores)
    worst = min(everything[np.isfinite(everything)], default=0.0)
    return [np.where(np.isfinite(values), values, worst) for values in scores]


def interquartile_mean(values: Array) -> Array:
    """The mean along the last axis without its lowest and highest quarter (rounded down)."""
    count = values.shape[-1]
    return np.sort(values)[..., count // 4 : count - count // 4].mean(axis=-1)


def iqm_interval(scores: Array) -> Interval | None:
    """An interval for the interquartile mean of the seeds' scores.

    Each score is a seed's mean over its episodes, and so already carries their noise. Plain
    bootstrap percentiles are too narrow for few values, so they are moved out to where Student's
    t would put them (Hesterberg's expanded interval).
    """
    count = len(scores)
    if count < FEWEST_FOR_BOOTSTRAP:
        return (float(scores.min()), float(scores.max())) if count >= FEWEST_FOR_RANGE else None
    rng = np.random.default_rng(0)
    batches = np.array_split(np.arange(RESAMPLES), 1 + count // 250)  # bounds the memory
    draws = [
        interquartile_mean(scores[rng.integers(count, size=(len(sample), count))])
        for sample in batches
    ]
    tail = special.ndtr(math.sqrt(count / (count - 1)) * special.stdtrit(count - 1, TAIL))
    low, high = np.quantile(np.concatenate(draws), [tail, 1 - tail], method="closest_observation")
    return float(low), float(high)


def difference_interval(sums: Array, sizes: Array, bounded: bool) -> Interval | None:
    """Student's interval for a mean paired difference, from each cluster's sum and size.

    A sample may lack the rare large differences that decide the mean, so it gets one made-up win
    and one loss, as in Bonett and Price's interval. They are of 1 for `bounded` differences, like
    those of successes, and otherwise of the largest seen.
    """
    extreme, limit = (1.0, 1.0) if bounded else (np.abs(sums / sizes).max(), math.inf)
    if len(sums) < (2 if bounded else FEWEST_UNBOUNDED):
        return None
    mean, size = sums.sum() / sizes.sum(), sizes.max()
    sums, sizes = np.append(sums, [-extreme * size, extreme * size]), np.append(sizes, [size, size])
    count, centre = len(sums), sums.sum() / sizes.sum()
    error = math.sqrt(count / (count - 1) * np.sum((sums - centre * sizes) ** 2)) / sizes.sum()
    half = -special.stdtrit(count - 1, TAIL) * error + extreme / (
        2 * count
    )  # as counts are discrete
    low, high = np.clip([min(mean, centre - half), max(mean, centre + half)], -limit, limit)
    return float(low), float(high)


def improvement(first: Array, second: Array) -> tuple[float, Interval]:
    """The chance that `first` beats `second` on the same seed. A tie counts half."""
    wins = float((first > second).sum() + (first == second).sum() / 2)
    return wins / len(first), rate_interval(wins, len(first))


def sign_test(wins: int, losses: int) -> float:
    """The two-sided chance of a split of wins this uneven, were neither side better."""
    return min(1.0, 2 * float(special.bdtr(min(wins, losses), wins + losses, 0.5)))


def censored_median(costs: Sequence[float | None]) -> float | None:
    """The median cost of reaching a target, or None if half the runs never did."""
    median = float(np.median([math.inf if cost is None else cost for cost in costs]))
    return median if math.isfinite(median) else None
