"""One run's search, a generation at a time: ask, measure, weigh, tell, and pick the champion."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from evo.core import Array
from evo.core.episode import Episode
from evo.errors import EvoError, InputError
from evo.experiment.episodes import distinct
from evo.experiment.setup import FRONT_TRIES, Setup
from evo.search import priority, scoring, validation
from evo.search.cohort import Cohort
from evo.search.criteria import Criteria, Ratings
from evo.search.curriculum import Curriculum, Progress
from evo.search.memo import Memo
from evo.search.population import Population
from evo.search.validation import Honours, Validation
from evo.simulation.measuring import TermRequest
from evo.simulation.workers import Measurements, Workers

OVERTIME_LIMIT = 10  # × the planned generations, for a budget that a converged run never spends
MAX_FAILED_GENERATIONS = 5  # consecutive ones in which no candidate has a finite fitness
MAX_VALIDATION_TIMEOUTS = 3  # generations with one, while the run has no champion
Record = dict[str, Any]


class Evolution:
    """The whole state of a search. Each `step` is a function of that state and the seed."""

    def __init__(
        self, setup: Setup, seed: int, ancestors: Sequence[Mapping[str, float]] = ()
    ) -> None:
        self.setup, self.seed = setup, seed
        self.population = Population(setup, seed, ancestors)
        self.curriculum = Curriculum(setup, seed)
        self.validation = setup.validation_episodes(seed)
        self.memos = {"training": Memo(), "validation": Memo(), "widening": Memo()}
        self.generation = 0
        self.rollouts = 0
        self.validation_rollouts = 0  # counted in `rollouts` too
        self.added = 0  # generations still to run after the curriculum's end
        self.honours = Honours()
        self.failed_generation_count = 0  # consecutive, up to the last generation
        self._validation_timeout_count = 0  # not saved, since it can only stop the run
        self._source_params = setup.space.adopt_params(ancestors[-1:]) if ancestors else None
        budget = setup.experiment.rollouts
        if budget:
            earlier = zip(setup.experiment.phase[:-1], setup.planned_rollouts(), strict=False)
            least = sum(cost for phase, cost in earlier if not phase.until) + self._costliest_step()
            if budget < least:
                raise InputError(
                    f"{budget} rollouts would run out before the last phase. "
                    f"Allow at least {least}, or shorten the phases."
                )

    @property
    def champion(self) -> Record | None:
        """The best validated candidate: one that meets the constraints, or else the closest."""
        return self.honours.champion

    @property
    def finished(self) -> bool:
        """Whether the curriculum or the budget is used up, and any added generations too."""
        return self._plan_complete() and not self.added

    def expected_generations(self) -> int:
        """The run's length as far as can be told now."""
        progress, phases = self.curriculum.progress, self.setup.experiment.phase
        left = sum(phase.generations for phase in phases[progress.phase :]) - progress.age
        return self.generation + (0 if self._plan_complete() else max(1, left)) + self.added

    def _plan_complete(self) -> bool:
        experiment = self.setup.experiment
        if experiment.rollouts is None:
            return self.curriculum.progress.ended
        spent = self.rollouts + self._costliest_step() > experiment.rollouts
        return spent or self.generation >= OVERTIME_LIMIT * experiment.generations

    def _costliest_step(self) -> int:
        phase, experiment = self.curriculum.phase, self.setup.experiment
        widening = experiment.validation.episodes if phase.widen else 0
        settings = experiment.search(phase)
        validated = 1 + (FRONT_TRIES + settings.elites if experiment.pareto else 0)
        validated += bool(experiment.start) and not self.generation
        return settings.population * phase.episodes + validated * len(self.validation) + widening

    def step(self, workers: Workers) -> Record:
        """Run one generation and return its line of the log."""
        started, busy = time.perf_counter(), workers.busy_seconds
        setup, curriculum, generation = self.setup, self.curriculum, self.generation
        phase, progress = curriculum.phase, curriculum.progress
        in_last_phase = phase is setup.experiment.phase[-1]
        margins = dict(self.honours.margins) if in_last_phase else {}
        budget = None if self._plan_complete() else setup.experiment.rollouts
        self.added -= self._plan_complete()
        if progress.age == 0 and generation:
            self.population.begin_phase(progress.phase)

        genomes = self.population.ask(progress.phase, generation)
        episodes, draws = curriculum.draw(generation)
        criteria = replace(curriculum.criteria(), margins=margins)
        measure = partial(self._measure, "training", workers, timestep=phase.timestep)
        cohort = Cohort(setup, generation, criteria, setup.space.decode(genomes), episodes, measure)
        ratings = cohort.finishers
        if np.isfinite(ratings.fitness).any():
            self.failed_generation_count = 0
            self.population.tell(cohort.merit(), for_front=bool(criteria.tradeoffs))
        else:
            self._recover_population(workers, cohort)

        adaptation, failures = self._adapt(workers, cohort)
        is_due = (progress.age + 1) % phase.validate_every == 0 or not generation
        ended = curriculum.advance(self._watched(cohort))
        self.generation += 1
        objective = cohort.rated_by(
            replace(Criteria.of_champion(setup.experiment), margins=margins)
        )
        judge = Validation(setup, self.honours, generation, cohort, *self._means(workers, budget))
        if self._source_params is not None and not generation:
            judge.validate_params(self._source_params)  # whatever the first phase makes of it
        if is_due or ended or self.finished:
            self._validate(judge, objective.among(cohort.finished), ratings, in_last_phase)
        self._limit_validation_timeouts(workers, judge.failures)
        champion = self.champion if validation.is_feasible(self.champion) else None
        return {
            "generation": generation,
            "phase": phase.name,
            "rollouts": self.rollouts,
            "validation_rollouts": self.validation_rollouts,
            "objective": scoring.summary(objective.fitness, cohort.finished)
            | {"validated": judge.score, "champion": champion and champion["objective"]},
            "champion": {
                name: champion and champion["metrics"][name] for name in setup.experiment.objective
            },
            **judge.front_record(),
            **cohort.record(),
            "validation_failures": judge.failures + failures,
            "diversity": float(genomes.std(axis=0).mean()),
            "episodes": [draw for draw in draws if draw],
            **adaptation,
            **({"phase_ended": ended} if ended else {}),
            "timing": {
                "seconds": round(time.perf_counter() - started, 4),
                "worker_seconds": round(workers.busy_seconds - busy, 4),
            },
        }

    def _recover_population(self, workers: Workers, cohort: Cohort) -> None:
        """Continue after a generation with no finite fitness, or raise `EvoError` with the cause.

        One such generation may be due to its episodes, so it is only discarded. If the optimizer
        has no scored population to return to, or fails again, it restarts around the champion.
        """
        self.failed_generation_count += 1
        count = self.failed_generation_count
        if not self.champion or cohort.has_only_crashes or count >= MAX_FAILED_GENERATIONS:
            cause = cohort.cause_of_failure(workers.crash_cause())
            earlier = f", nor had the {count - 1} before it" if count > 1 else ""
            raise EvoError(
                f"generation {self.generation} has no usable candidate{earlier}: {cause}"
            )
        self.population.discard_proposals()
        if count > 1 or "fitness" not in self.population.optimizer.state:
            space = self.setup.space
            (genome,) = space.encode(space.rows([self.champion["params"]]))
            self.population.restart_around(genome, self.curriculum.progress.phase, self.generation)

    def _limit_validation_timeouts(self, workers: Workers, failures: Sequence[str]) -> None:
        """Raise `EvoError` if validation keeps timing out, given this generation's `failures`."""
        self._validation_timeout_count += "timed_out" in failures
        if not self.champion and self._validation_timeout_count >= MAX_VALIDATION_TIMEOUTS:
            raise EvoError(f"in validation, {workers.crash_cause()}")

    def _watched(self, cohort: Cohort) -> float | None:
        """The value that `until` watches, or None while the leader misses the constraints."""
        rule, ratings, leader = self.curriculum.phase.until, cohort.finishers, cohort.leader
        if not (rule and ratings.hopeful[leader]):
            return None
        if rule.term:
            return float(ratings.terms[rule.term][leader].mean())
        if ratings.criteria.tradeoffs:
            return self.honours.hypervolume or None
        return float(ratings.fitness[leader])

    def _measure(
        self,
        purpose: str,
        workers: Workers,
        params: Array,
        episodes: Sequence[Episode],
        requests: Sequence[TermRequest],
        timestep: float | None = None,
    ) -> Measurements:
        measured, cost = self.memos[purpose].measure(workers, params, episodes, requests, timestep)
        self.rollouts += cost
        self.validation_rollouts += 0 if purpose == "training" else cost
        return measured

    def _means(self, workers: Workers, budget: int | None) -> tuple[validation.Measure, float]:
        """How to measure candidates for validation, and how many the budget has room for."""
        requests = self.setup.requests(self.setup.terms)
        room = max(1, (budget - self.rollouts) // len(self.validation)) if budget else math.inf
        return partial(
            self._measure, "validation", workers, episodes=self.validation, requests=requests
        ), room

    def _validate(
        self, judge: Validation, by_objective: Ratings, by_phase: Ratings, in_last_phase: bool
    ) -> None:
        """Validate a few candidates, and after the last generation all that may yet matter."""
        judge.challenge(by_objective, in_last_phase)
        judge.extend_front(by_phase, FRONT_TRIES)
        if self.finished:
            judge.extend_front(by_phase, validation.LARGEST_FRONT)
        if self.finished and not validation.is_feasible(self.champion):
            judge.challenge(by_objective, in_last_phase, tries=len(by_objective.fitness))

    def _adapt(self, workers: Workers, cohort: Cohort) -> tuple[Record, list[str]]:
        """Update `widen` and `replay` from the leader. Returns their log keys, and any failure."""
        leader, failures = cohort.leader, []
        curriculum = self.curriculum
        phase, progress, width = curriculum.phase, curriculum.progress, curriculum.width
        if phase.revisit and not self.failed_generation_count:
            values = cohort.ratings.terms[phase.revisit.term]
            progress.pool = priority.update(progress.pool, curriculum.played, values, leader)
        if phase.widen and width < 1 and not self.failed_generation_count:
            count = self.setup.experiment.validation.episodes
            drawn = self.setup.draw(
                self.seed, "validation", count, phase, width=width, progress=curriculum.share
            )
            episodes = distinct(drawn)
            requests = self.setup.requests([phase.widen.term], self.generation)
            measured = self._measure(
                "widening", workers, cohort.params[[leader]], episodes, requests
            )
            score = float(measured.values.mean())
            failures = [] if np.isfinite(score) else [validation.failure_name(measured, 0)]
            progress.widenings += score >= phase.widen.above
        record = {"width": width} if phase.widen else {}
        return record | ({"replay_pool": len(progress.pool)} if phase.revisit else {}), failures

    def state(self) -> tuple[Record, dict[str, Any]]:
        """Everything that `restore` needs: JSON data, and named arrays."""
        data = {name: getattr(self, name) for name in _SAVED}
        arrays = {
            f"{part}.{name}": array
            for part, state in self._states().items()
            for name, array in state.items()
        }
        return data | vars(self.honours) | {"progress": asdict(self.curriculum.progress)}, arrays

    def restore(self, data: Record, arrays: Mapping[str, Any]) -> None:
        """Continue from a `state`."""
        for name in _SAVED:
            setattr(self, name, data[name])
        self.honours = Honours(**{name: data[name] for name in vars(self.honours)})
        self.curriculum.progress = Progress(**data["progress"])
        for key, array in arrays.items():
            part, name = key.split(".")
            self._states()[part][name] = array

    def _states(self) -> dict[str, dict[str, Any]]:
        memos = {purpose: memo.state for purpose, memo in self.memos.items()}
        optimizer = self.population.optimizer.state
        return {"population": self.population.state, "optimizer": optimizer, **memos}


_SAVED = ("generation", "rollouts", "validation_rollouts", "added", "failed_generation_count")
