"""Spend a generation's rollouts on the candidates that are close to the best."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from evo.core import Array, Flags
from evo.search.criteria import Ratings
from evo.simulation.workers import Measurements

FINALISTS = 0.25  # the share of the candidates that always faces every episode
DOUBT = 1.0  # standard errors behind the last finalist within which a candidate stays in
Measure = Callable[[NDArray[np.intp], slice], Measurements]  # some candidates, on some episodes


def race(
    candidates: int,
    stages: Sequence[int],
    measure: Measure,
    rate: Callable[[Measurements], Ratings],
) -> tuple[Measurements, Flags]:
    """Measure in stages, dropping those who are far behind. Also says who was not dropped.

    `stages` counts the episodes faced by the end of each. A dropped candidate's other episodes are
    estimated: as far from the finishers' mean as it was on those that it faced.
    """
    running, episodes = np.arange(candidates), stages[-1]
    first = measure(running, slice(stages[0]))
    rest = (0, 0), (0, episodes - stages[0])
    values, failures = np.pad(first.values, (*rest, (0, 0))), np.pad(first.failures, rest)
    faced = np.full(candidates, stages[0])

    def go_on(rows: NDArray[np.intp], start: int, end: int) -> None:
        if len(rows):
            more = measure(rows, slice(start, end))
            values[rows, start:end], failures[rows, start:end] = more.values, more.failures
            faced[rows] = end

    for start, end in pairwise(stages):
        ratings = rate(Measurements(values[running, :start], failures[running, :start]))
        running = running[_contenders(ratings, max(2, round(FINALISTS * candidates)), episodes)]
        go_on(running, start, end)
    if len(stages) > 1 and not len(rate(Measurements(values[running], failures[running])).order()):
        for count in stages[:-1]:  # every finalist failed, so the dropped are all that is left
            go_on(np.flatnonzero(faced == count), count, episodes)
    finished = faced == episodes
    for count in np.unique(faced[~finished]):
        typical = _finite_mean(values[finished], axis=0)
        gaps = _finite_mean(values[faced == count, :count] - typical[:count], axis=1)
        values[faced == count, count:] = typical[count:] + gaps[:, None]
    return Measurements(values, failures), finished


def _contenders(ratings: Ratings, finalists: int, episodes: int) -> NDArray[np.intp]:
    """The best so far, and those whom the remaining episodes could well lift among them."""
    order = ratings.order()
    if len(order) <= finalists:
        return np.sort(order)
    faced, last = ratings.scores.shape[1], order[finalists - 1]
    best = ratings.scores[order[: finalists + 1]]
    luck = best - best.mean(axis=0) - best.mean(axis=1, keepdims=True) + best.mean()
    variance = (luck**2).sum() / (finalists * (faced - 1))  # of one candidate on one episode
    error = np.sqrt(2 * variance * (1 / faced - 1 / episodes))
    is_close = ratings.fitness[order] >= ratings.fitness[last] - DOUBT * error
    is_close &= ratings.violation[order] <= ratings.violation[last]
    is_close[:finalists] = True
    return np.sort(order[is_close])


def _finite_mean(values: Array, axis: int) -> Array:
    finite = np.isfinite(values)
    return np.where(finite, values, 0).sum(axis) / np.maximum(finite.sum(axis), 1)
