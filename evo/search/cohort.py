"""One generation's candidates, measured on its training episodes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from evo.core import Array
from evo.core.episode import Episode
from evo.experiment.setup import Setup, named_terms
from evo.search import racing, scoring
from evo.search.criteria import Criteria, Ratings
from evo.simulation.measuring import TermRequest
from evo.simulation.workers import LOST, Failure, Measurements

Measure = Callable[[Array, Sequence[Episode], Sequence[TermRequest]], Measurements]


class Cohort:
    """Races `params` over the episodes, and rates them by a phase's criteria."""

    def __init__(
        self,
        setup: Setup,
        generation: int,
        criteria: Criteria,
        params: Array,
        episodes: Sequence[Episode],
        measure: Measure,
    ) -> None:
        experiment = setup.experiment
        self._space, self.params = setup.space, params
        now = setup.requests(named_terms(experiment), generation)
        self._final = setup.requests(
            [*experiment.objective, *experiment.limits(), *experiment.pareto]
        )
        self._requests = list(dict.fromkeys([*now, *self._final]))
        self._measured, self.finished = racing.race(
            len(params),
            experiment.stages(criteria.phase, len(episodes)),
            lambda rows, part: measure(params[rows], episodes[part], self._requests),
            lambda measured: self._rate(criteria, measured, now),
        )
        self.ratings = self._rate(criteria, self._measured, now)
        self.finishers = self.ratings.among(self.finished)
        self.leader = int(np.lexsort((-self.finishers.fitness, self.finishers.violation))[0])

    def _rate(
        self, criteria: Criteria, measured: Measurements, wanted: Sequence[TermRequest]
    ) -> Ratings:
        terms = {each.term: measured.values[..., self._requests.index(each)] for each in wanted}
        return criteria.rate(terms, measured.failures != Failure.NONE)

    def rated_by(self, criteria: Criteria) -> Ratings:
        """The candidates by the champion's terms. One that failed in the phase fails here too."""
        ratings = self._rate(criteria, self._measured, self._final)
        return ratings.among(np.isfinite(self.ratings.fitness))

    def merit(self) -> Array:
        """What the optimizer is told. No estimate of a dropped candidate puts it first."""
        merit = self.ratings.merit
        ceiling = np.nextafter(merit[self.finished].max(), -np.inf)
        return np.where(self.finished, merit, np.minimum(merit, ceiling))

    def record(self) -> dict[str, Any]:
        """The keys of the log that describe these candidates."""
        ratings, measured = self.ratings, self._measured
        is_sound = np.isfinite(ratings.fitness)
        return {
            "fitness": scoring.summary(ratings.fitness, self.finished),
            "weights": ratings.criteria.weights,
            "terms": {
                name: {
                    "leader": scoring.finite_mean(values[self.leader]),
                    "mean": scoring.finite_mean(values),
                }
                for name, values in ratings.terms.items()
            },
            "leader": self._space.named(self.params[self.leader]),
            "dropped": int((is_sound & ~self.finished).sum()),
            "diverged": int((~is_sound).sum()),
            "crashed": [self._space.named(row) for row in self.params[measured.suffered(*LOST)]],
            "timed_out": int(measured.suffered(Failure.TIMED_OUT).sum()),
            **({"feasible": int(ratings.feasible.sum())} if ratings.criteria.limits else {}),
            "binding_constraints": self.finishers.binding_limits(),
            "binding_penalties": self.finishers.binding_penalties(),
        }

    @property
    def has_only_crashes(self) -> bool:
        """Whether every candidate crashed its worker or timed out."""
        return bool(self._measured.suffered(*LOST).all())

    def cause_of_failure(self, crash_cause: str) -> str:
        """Why no candidate has a fitness."""
        measured, criteria = self._measured, self.ratings.criteria
        if self.has_only_crashes:
            return crash_cause
        if measured.failures.any(axis=1).all():
            return "every simulation diverged. Use a smaller timestep or narrower gene bounds."
        weighted = [name for name, weight in criteria.weights.items() if weight]
        broken = [
            name
            for name in dict.fromkeys([*weighted, *criteria.limits, *criteria.tradeoffs])
            if not np.isfinite(self.ratings.terms[name][measured.failures == Failure.NONE]).all()
        ]
        culprit = ", ".join(broken) or "the weighted sum"
        return f"{culprit} gave NaN or infinity. Return a finite number."
