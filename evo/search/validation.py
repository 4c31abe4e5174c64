"""Try the search's best candidates at full fidelity, and keep the champion and the front."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evo.core import Array
from evo.experiment.schema import Experiment
from evo.experiment.setup import Setup
from evo.search import pareto, scoring
from evo.search.cohort import Cohort
from evo.search.criteria import Criteria, Ratings
from evo.simulation.workers import Failure, Measurements

Record = dict[str, Any]
Measure = Callable[[Array], Measurements]  # candidates, on the validation episodes
TRIES = 4  # in a generation, while each fails
LARGEST_FRONT = 200
CAUTION = 0.1  # of a gap between the search and validation, added to its margin
RELAXATION = 0.2  # of a margin that is wider than need be, at each validation


@dataclass
class Honours:
    """All that validation remembers, as plain JSON data."""

    champion: Record | None = None
    front: list[Record] = field(default_factory=list)
    reference: list[float] | None = None  # the point from which the hypervolume is measured
    margins: dict[str, list[float]] = field(default_factory=dict)  # see `_adjust_margins`
    verdicts: dict[str, Record] = field(default_factory=dict)  # on live candidates, by `_key`

    @property
    def hypervolume(self) -> float:
        """That of the front so far."""
        points = np.array([member["point"] for member in self.front])
        return pareto.hypervolume(points, np.array(self.reference)) if self.front else 0.0


class Validation:
    """One generation's validation, of at most `room` candidates."""

    def __init__(
        self,
        setup: Setup,
        honours: Honours,
        generation: int,
        cohort: Cohort,
        measure: Measure,
        room: float,
    ) -> None:
        self._setup, self._honours, self._generation = setup, honours, generation
        self._cohort, self._measure, self._room = cohort, measure, room
        self._keys = [_key(row) for row in cohort.params]
        honours.verdicts = {k: honours.verdicts[k] for k in self._keys if k in honours.verdicts}
        self.score: float | None = None  # the last challenger's objective
        self.failures: list[str] = []  # why candidates had none

    def challenge(self, searched: Ratings, in_last_phase: bool, tries: int = TRIES) -> None:
        """Validate the best by the champion's criteria, and the next for as long as they fail.

        In the last phase it also goes past those that passed earlier but were not crowned, as they
        may be exploiting the search's shortcuts. Random episodes change the order by themselves.
        """
        honours, looks_on = self._honours, in_last_phase and searched.scores.shape[1] == 1
        reigning = honours.champion and _key(self._setup.space.rows([honours.champion["params"]]))
        to_beat = -np.inf  # once the champion is behind us, only a higher score is worth a try
        for row in searched.order().tolist():
            key = self._keys[row]
            if searched.fitness[row] <= to_beat:
                return
            if is_new := key not in honours.verdicts:
                if not (tries and self._room):
                    return
                validated, tries = self.validate_params(self._cohort.params[[row]]), tries - 1
                if "timed_out" in self.failures:  # each such try takes several times the timeout
                    tries = 0
                if in_last_phase and np.isfinite(validated.fitness[0]):
                    self._adjust_margins(searched, row, validated)
            self.score, passed = honours.verdicts[key]["objective"], honours.verdicts[key]["passed"]
            if passed and (is_new or not looks_on):
                return
            if self.score is not None and not searched.hopeful[row]:
                return  # those behind it miss by more
            if passed and key == reigning:
                to_beat = honours.verdicts[key]["objective"]

    def extend_front(self, searched: Ratings, count: int) -> None:
        """Validate up to `count` new members of the search's front, the least crowded first."""
        if not searched.criteria.tradeoffs:
            return
        order = searched.closest()
        order = order[pareto.undominated(searched.points[order]) & searched.hopeful[order]]
        rows = [row for row in order.tolist() if self._keys[row] not in self._honours.verdicts]
        if rows := rows[: int(min(count, self._room))]:
            self.validate_params(self._cohort.params[rows])

    def front_record(self) -> Record:
        """The keys of the log that describe the front, if the run has one."""
        experiment, honours = self._setup.experiment, self._honours
        if not experiment.pareto:
            return {}
        if honours.reference is None:
            honours.reference = _reference(self._cohort.rated_by(_criteria(experiment)))
        corner = zip(experiment.pareto.items(), honours.reference, strict=True)
        return {
            "hypervolume": honours.hypervolume,
            "reference": {name: direction * value for (name, direction), value in corner},
            "front_size": len(honours.front),
        }

    def validate_params(self, params: Array) -> Ratings:
        """Validate the (candidates, genes) `params`, and update the champion and the front."""
        setup, honours = self._setup, self._honours
        measured, self._room = self._measure(params), self._room - len(params)
        ratings = rate(setup, measured)
        for i, row in enumerate(params):
            score, passed = scoring.number(ratings.fitness[i]), bool(ratings.feasible[i])
            honours.verdicts[_key(row)] = {"objective": score, "passed": passed}
            if score is None:
                self.failures.append(failure_name(measured, i))
                continue
            entry = create_record(setup.space.named(row), ratings, i, self._generation)
            if not honours.champion or _standing(entry) > _standing(honours.champion):
                honours.champion = entry
            if passed and setup.experiment.pareto:
                honours.front.append(entry | {"point": ratings.points[i].tolist()})
        if honours.front:
            points = np.array([member["point"] for member in honours.front])
            kept = np.flatnonzero(pareto.undominated(points))
            kept = kept[pareto.order(points[kept])[:LARGEST_FRONT]]
            honours.front = [
                honours.front[i] for i in kept[np.argsort(-points[kept, 0], kind="stable")]
            ]
        return ratings

    def _adjust_margins(self, searched: Ratings, row: int, validated: Ratings) -> None:
        """Move the search's limits by as much as its step and its few episodes misjudge a term.

        Otherwise the population would settle on a limit as the search sees it, and never pass.
        """
        margins = self._honours.margins
        for name, (sides,) in validated.sides.items():
            has_side = np.isfinite(sides)
            gaps = np.subtract(sides, searched.sides[name][row], out=np.zeros(2), where=has_side)
            needed = gaps + CAUTION * np.abs(gaps)
            now = np.array(margins.get(name, needed))
            is_short = (sides > 0) & (needed > now)
            margins[name] = np.where(is_short, needed, now + RELAXATION * (needed - now)).tolist()


def rate(setup: Setup, measured: Measurements) -> Ratings:
    """Candidates by the champion's criteria, given every term on the validation episodes."""
    terms = dict(zip(setup.terms, np.moveaxis(measured.values, -1, 0), strict=True))
    return _criteria(setup.experiment).rate(terms, measured.failures != Failure.NONE)


def create_record(params: dict[str, float], ratings: Ratings, row: int, generation: int) -> Record:
    """Return the best.json record of the candidate `params`, which is `row` of `ratings`."""
    record = {
        "params": params,
        "objective": scoring.number(ratings.fitness[row]),
        "metrics": {
            name: scoring.finite_mean(values[row]) for name, values in ratings.terms.items()
        },
        "generation": generation,
    }
    if not ratings.feasible[row]:
        record["violations"] = violations(ratings, row)
        record["violation"] = float(ratings.violation[row])
    return record


def failure_name(measured: Measurements, row: int) -> str:
    """The log's word for why a candidate has no score."""
    failure = Failure(measured.failures[row].max())
    return failure.name.lower() if failure else "not_finite"


def violations(ratings: Ratings, row: int) -> dict[str, float]:
    """How far a candidate is past each limit that it breaks."""
    return {name: float(past[row]) for name, past in ratings.excess.items() if past[row] > 0}


def is_feasible(champion: Record | None) -> bool:
    """Whether there is a champion that meets the constraints, rather than a closest miss."""
    return champion is not None and "violations" not in champion


def _criteria(experiment: Experiment) -> Criteria:
    return replace(Criteria.of_champion(experiment), tradeoffs=experiment.pareto)


def _reference(first: Ratings) -> list[float]:
    """A point that any front should beat: each term's limit, or well past the first candidates."""
    points = first.points[np.isfinite(first.points).all(axis=1)]
    points = points if len(points) else np.zeros((1, points.shape[1]))
    spans = np.ptp(points, axis=0)
    corner = (points.min(axis=0) - np.where(spans > 0, spans, 1)).tolist()
    for i, (name, direction) in enumerate(first.criteria.tradeoffs.items()):
        limit = first.criteria.limits.get(name)
        bound = (limit.above if direction > 0 else limit.below) if limit else None
        corner[i] = corner[i] if bound is None else direction * bound
    return corner


def _standing(entry: Record) -> tuple[float, float]:
    return -entry.get("violation", 0), entry["objective"]


def _key(params: Array) -> str:
    return hashlib.blake2b(params.tobytes(), digest_size=8).hexdigest()
