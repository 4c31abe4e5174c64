"""Judge a controller against a baseline that faced the same episodes."""

from dataclasses import dataclass

import numpy as np

from evo.analysis import statistics
from evo.analysis.held_out import Clusters, EpisodeResults
from evo.core import Array
from evo.errors import InputError
from evo.experiment.setup import Setup
from evo.search import scoring


@dataclass(frozen=True)
class Difference:
    """A controller less its baseline, on the same episodes."""

    name: str
    measure: str  # "success", or "objective" where there is no success term
    baseline: float
    difference: float
    interval: statistics.Interval | None
    verdict: str
    cells: list[float]  # the baseline's own result in each cell
    metric_cells: list[float | None] | None  # and its value of the metric that was asked for


def require_same_measure(setup: Setup, baseline: Setup) -> None:
    """Refuse a baseline whose results would mean something else."""

    def measure(own: Setup) -> object:
        success = own.experiment.evaluation.success
        weights = {success: 1.0} if success in own.terms else own.experiment.objective
        return {own.meaning(name): weight for name, weight in weights.items()}

    if measure(setup) != measure(baseline):
        raise InputError(
            "the baseline has another success term or objective, so the two cannot be compared. "
            "Add --on EXPERIMENT to test both under one."
        )


def difference(
    ours: EpisodeResults, name: str, theirs: EpisodeResults, cells: int, metric: str | None
) -> Difference:
    """Our results less those of the baseline called `name`."""
    if ours.success is not None and theirs.success is not None:
        measure, first, second = "success", ours.success, theirs.success
    else:
        measure, (first, second) = (
            "objective",
            statistics.floored([ours.objective, theirs.objective]),
        )
    gaps, bounded = first - second, measure == "success"
    interval, verdict = paired_verdict(gaps, ours.clusters, bounded, name)
    if lost := int(np.count_nonzero(theirs.failures)):
        verdict += f" On {lost} of its episodes, {name} diverged, crashed or timed out."
    by_cell = second.reshape(cells, -1).mean(axis=1).tolist()
    baseline, gap = float(second.mean()), float(gaps.mean())
    asked = theirs.terms.get(metric or "")
    metric_cells = (
        None if asked is None else list(map(scoring.finite_mean, asked.reshape(cells, -1)))
    )
    return Difference(name, measure, baseline, gap, interval, verdict, by_cell, metric_cells)


def paired_verdict(
    gaps: Array, clusters: Clusters | None, bounded: bool, baseline: str
) -> tuple[statistics.Interval | None, str]:
    """An interval for the mean of each episode's lead over a baseline, and a sentence on it.

    A side is called better only if it leads both on average and on most clusters, in each
    way of grouping the episodes.
    """
    called = f"This controller is {'better' if gaps.mean() > 0 else 'worse'} than {baseline}."
    too_close = f"The difference from {baseline} is too small to call"
    if clusters is None:
        return None, called if gaps.mean() else f"{too_close}."
    intervals, leads = [], []
    for grouping in clusters:
        sums, sizes = np.bincount(grouping, gaps).astype(float), np.bincount(grouping).astype(float)
        intervals.append(statistics.difference_interval(sums, sizes, bounded))
        wins, losses = int((sums > 0).sum()), int((sums < 0).sum())
        leads.append(
            (wins - losses) * gaps.mean() if statistics.sign_test(wins, losses) < 0.05 else 0
        )
    ends = [end for interval in intervals for end in interval or ()]
    interval = (min(ends), max(ends)) if all(intervals) else None
    if min(leads) < 0:
        return interval, (
            f"Neither can be called better: one of this controller and {baseline} wins on most "
            "tasks, and the other on average."
        )
    if min(leads) > 0 and interval and (interval[0] > 0 or interval[1] < 0):
        return interval, called
    advice = " on so few tasks. Try more --episodes" if gaps.any() else ""
    return interval, f"{too_close}{advice}."
