"""Rank candidates by their terms: constraints first, then a weighted sum or a trade-off."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evo.core import Array, Flags
from evo.experiment.schema import Experiment, Limit, Phase
from evo.search import pareto, scoring

MOST_RIVALS = 64  # violators that are held against the leaders, to see which limits bind


@dataclass(frozen=True)
class Criteria:
    """What candidates are ranked by. `phase` says how their episodes are aggregated."""

    weights: Mapping[str, float]
    phase: Phase
    limits: Mapping[str, Limit] = field(default_factory=dict)
    tradeoffs: Mapping[str, float] = field(default_factory=dict)  # in place of the weights
    margins: Mapping[str, list[float]] = field(default_factory=dict)  # added to `Ratings.sides`

    @classmethod
    def of_champion(cls, experiment: Experiment) -> Criteria:
        """The objective and the constraints that hold for the whole run."""
        return cls(experiment.objective, experiment.deployment, experiment.limits())

    def rate(self, terms: Mapping[str, Array], failed: Flags) -> Ratings:
        """Apply the criteria to (candidates, episodes) values of terms."""
        judged = [np.isfinite(terms[name]) for name in [*self.limits, *self.tradeoffs]]
        sound = np.logical_and.reduce([~failed, *judged])
        scores = np.where(sound, scoring.weigh(terms, self.weights), np.nan)
        return Ratings(self, terms, scores, scoring.aggregate(scores, self.phase))


@dataclass(frozen=True)
class Ratings:
    """Candidates under some criteria. One that failed has a fitness of -inf."""

    criteria: Criteria
    terms: Mapping[str, Array]
    scores: Array  # the weighted sum, (candidates, episodes)
    fitness: Array

    @cached_property
    def sides(self) -> dict[str, Array]:
        """How far each is over and under each limit, (candidates, 2); negative if inside."""
        found = {}
        for name, limit in self.criteria.limits.items():
            values = np.where(np.isfinite(self.scores), self.terms[name], np.nan)
            if limit.aggregate == "mean":
                values = values.mean(axis=1, keepdims=True)
            over = values.max(axis=1) - (np.inf if limit.below is None else limit.below)
            under = (-np.inf if limit.above is None else limit.above) - values.min(axis=1)
            found[name] = np.column_stack([over, under])
        return found

    @cached_property
    def excess(self) -> dict[str, Array]:
        """How far each is past each limit and its margins, in the term's unit."""
        margins = self.criteria.margins
        return {
            name: (both + margins.get(name, 0)).max(axis=1) for name, both in self.sides.items()
        }

    @cached_property
    def violation(self) -> Array:
        """How far each misses the limits in all, each as a share of itself, or of 1 if it is 0."""
        total = np.zeros(len(self.fitness))
        for name, limit in self.criteria.limits.items():
            scale = max(abs(limit.below or 0), abs(limit.above or 0)) or 1
            total += np.maximum(self.excess[name], 0) / scale
        return np.where(np.isfinite(self.fitness), total, np.inf)

    @cached_property
    def feasible(self) -> Flags:
        """Which candidates meet every limit, whatever the margins."""
        within = [both.max(axis=1) <= 0 for both in self.sides.values()]
        return np.logical_and.reduce([np.isfinite(self.fitness), *within])

    @cached_property
    def points(self) -> Array:
        """The (candidates, terms) values that are traded off, higher being better; or fitness."""
        columns = [
            scoring.aggregate(direction * self.terms[name], self.criteria.phase)
            for name, direction in self.criteria.tradeoffs.items()
        ]
        return np.column_stack(columns or [self.fitness])

    @cached_property
    def merit(self) -> Array:
        """One number that ranks the candidates, for an optimizer. Only its order has meaning."""
        if not (self.criteria.limits or self.criteria.tradeoffs):
            return self.fitness
        sound, quality = np.isfinite(self.fitness), self.fitness.copy()
        if self.criteria.tradeoffs and sound.any():
            closest = np.flatnonzero(self.violation == self.violation.min())
            quality[closest[pareto.order(self.points[closest])]] = -np.arange(len(closest))
        keys = np.column_stack([-self.violation, quality])[sound]
        merit = np.full(len(sound), -np.inf)
        merit[sound] = np.unique(keys, axis=0, return_inverse=True)[1]
        return merit

    @property
    def hopeful(self) -> Flags:
        """Which candidates may pass validation: those inside the limits, with margins or not."""
        return self.feasible | (self.violation == 0)

    def order(self) -> NDArray[np.intp]:
        """The candidates that did not fail, best first. Ties keep their order."""
        return np.argsort(-self.merit, kind="stable")[: np.isfinite(self.fitness).sum()]

    def closest(self) -> NDArray[np.intp]:
        """The start of the `order` that is inside the limits, or else misses them least."""
        order = self.order()
        return order[self.violation[order] == self.violation.min()]

    def among(self, chosen: Flags) -> Ratings:
        """The same ratings, as if every candidate but the chosen had failed."""
        return (
            self if chosen.all() else replace(self, fitness=np.where(chosen, self.fitness, -np.inf))
        )

    def binding_limits(self) -> list[str]:
        """The limits that keep a better candidate from leading."""
        order, closest, found = self.order(), self.closest(), []
        if not len(order):
            return []
        for name, excess in self.excess.items():
            rivals = order[excess[order] > max(0, excess[closest].max())]
            rivals = rivals[np.argsort(-self.fitness[rivals], kind="stable")[:MOST_RIVALS]]
            covers = np.all(self.points[closest] >= self.points[rivals, None], axis=2)
            found += [] if np.any(covers, axis=1).all() else [name]
        return found

    def binding_penalties(self) -> list[str]:
        """The negative weights, but for the first, without which another candidate would lead."""
        criteria, closest, found = self.criteria, self.closest(), []
        for name, weight in list(criteria.weights.items())[1:]:
            if weight < 0 and len(closest) and not criteria.tradeoffs:
                lifted = self.scores[closest] - weight * self.terms[name][closest]
                fitness = scoring.aggregate(lifted, criteria.phase)
                found += [name] if fitness.max() - fitness[0] > 1e-9 * abs(fitness[0]) else []
        return found
