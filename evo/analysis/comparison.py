"""Judge variants that ran on the same seeds and budget, and say which is better."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from evo.analysis import statistics
from evo.core import Array
from evo.search.scoring import number

FEWEST_SEEDS = 6  # with fewer, even a clean sweep is a 1 in 16 accident or likelier
CURVE_POINTS = 100


@dataclass(frozen=True)
class SeedResult:
    """One variant's run on one seed."""

    seed: int
    folder: str  # within the comparison's
    scores: Array  # the champion's objective on each test episode
    success: float | None
    metrics: dict[str, float | None]
    failures: dict[str, int]  # test episodes that diverged, crashed or timed out
    rollouts: Array  # spent by the end of each generation
    champion: Array  # the champion's validated objective by then, NaN while there is none
    feasible: bool = True  # whether the champion met the constraints

    def cost(self, target: float) -> int | None:
        """The rollouts spent when the champion first reached the target; None for never."""
        reached = self.champion >= target
        return int(self.rollouts[reached.argmax()]) if reached.any() else None


@dataclass(frozen=True)
class Standing:
    """One variant's results over all seeds."""

    name: str
    seeds: list[dict[str, Any]]  # its objective, success, rollouts and metrics on each
    iqm: float
    interval: tuple[float | None, float | None]  # None and None for too few seeds
    reached: int  # seeds that reached the target
    rollouts_to_target: float | None  # the median, with a run that never got there as slowest
    improvement: float | None  # the chance that the first variant beats this one on a seed
    improvement_interval: statistics.Interval | None
    curve: dict[str, list[float | None]]  # rollouts, and the champion's iqm, low and high by then


@dataclass(frozen=True)
class Comparison:
    """Several variants, side by side. The first is the one that the others are held against."""

    objective: dict[str, float]
    unit: str
    budget: int
    target: float
    variants: list[Standing]
    verdict: str
    caveat: str = ""
    folder: str = ""

    def record(self) -> dict[str, Any]:
        """The comparison as JSON data."""
        return {key: value for key, value in asdict(self).items() if key != "folder"}

    def to_frame(self) -> pd.DataFrame:
        """A row for each variant and seed."""
        rows = [
            {"variant": variant.name, **seed} for variant in self.variants for seed in variant.seeds
        ]
        return pd.json_normalize(rows)


def judge(
    results: Mapping[str, Sequence[SeedResult]],
    objective: dict[str, float],
    unit: str,
    budget: int,
    target: float | None = None,
) -> Comparison:
    """Summarise each variant's results. The default target is the median of all final champions."""
    everything = [result for runs in results.values() for result in runs]
    if target is None:
        finals = np.array([result.champion[-1] for result in everything])
        target = float(np.nanmedian(finals)) if np.isfinite(finals).any() else 0.0
    scores = statistics.floored([result.scores for result in everything])
    lawful = [tested.min() for tested, run in zip(scores, everything, strict=True) if run.feasible]
    for tested, run in zip(scores, everything, strict=True):
        if lawful and not run.feasible:  # what it gained by breaking them is no result
            np.minimum(tested, min(lawful), out=tested)
    table = np.reshape([tested.mean() for tested in scores], (len(results), -1))
    means = dict(zip(results, table, strict=True))
    first = next(iter(results))
    standings = []
    for name, runs in results.items():
        iqm = float(statistics.interquartile_mean(means[name]))
        chance, doubt = (
            (None, None) if name == first else statistics.improvement(means[first], means[name])
        )
        costs = [result.cost(target) for result in runs]
        seeds = [
            {
                "seed": result.seed,
                "folder": result.folder,
                "objective": float(mean),
                "success": result.success,
                "rollouts": int(result.rollouts[-1]),
                "rollouts_to_target": cost,
                **result.failures,
                "metrics": result.metrics,
            }
            for result, mean, cost in zip(runs, means[name], costs, strict=True)
        ]
        reached, median = len(costs) - costs.count(None), statistics.censored_median(costs)
        interval, curve = statistics.iqm_interval(means[name]) or (None, None), _curve(runs, budget)
        standings.append(
            Standing(name, seeds, iqm, interval, reached, median, chance, doubt, curve)
        )
    return Comparison(objective, unit, budget, target, standings, _verdict(means))


def _curve(runs: Sequence[SeedResult], budget: int) -> dict[str, list[float | None]]:
    """The champions' interquartile mean against rollouts, from when every run has a champion."""
    start = max(run.rollouts[np.isfinite(run.champion).argmax()] for run in runs)
    spent = np.linspace(start, budget, CURVE_POINTS)
    table = np.array(
        [run.champion[np.searchsorted(run.rollouts, spent, "right") - 1] for run in runs]
    )
    bands = [statistics.iqm_interval(scores) or (math.nan, math.nan) for scores in table.T]
    columns: dict[str, Any] = {
        "rollouts": spent,
        "iqm": statistics.interquartile_mean(table.T),
        "low": np.array(bands)[:, 0],
        "high": np.array(bands)[:, 1],
    }
    return {name: [number(value) for value in values] for name, values in columns.items()}


def _verdict(means: Mapping[str, Array]) -> str:
    """A sentence on which variant wins, from sign tests that share a level of 5%."""
    first, *others = means
    seeds = len(means[first])
    if not others:
        return f"{first} is the only variant, so there is nothing to compare it with."
    level = 0.05 / len(others)
    needed = max(FEWEST_SEEDS, math.ceil(1 - math.log2(level)))
    if seeds < needed:
        count = "1 seed is" if seeds == 1 else f"{seeds} seeds are"
        return f"{count} too few to tell these variants apart; run at least {needed}."
    clauses = []
    for other in others:
        wins, losses = (
            int((means[first] > means[other]).sum()),
            int((means[first] < means[other]).sum()),
        )
        ties = seeds - wins - losses
        if statistics.sign_test(wins, losses) > level:
            tally = f"{wins} to {losses}" + f", and {ties} tied" * bool(ties)
            clauses.append(f"{seeds} seeds are too few to tell {first} from {other} ({tally})")
        else:
            winner, loser = (first, other) if wins > losses else (other, first)
            clauses.append(f"{winner} beats {loser}, on {max(wins, losses)} of {seeds} seeds")
    return "; ".join(clauses) + "."
