"""Detect whether a champion still acts and scores as recorded, whatever has changed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evo.analysis.motion import compute_action_moments
from evo.core import Array
from evo.errors import EvoError
from evo.experiment.setup import Setup
from evo.runs.folder import MOTION, Record, RunFolder
from evo.search import scoring, validation
from evo.search.criteria import Ratings
from evo.simulation.measuring import Chunk, Simulator
from evo.simulation.pools import WorkerDied
from evo.simulation.workers import LOST, Workers

RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-6, 1e-9
MAX_NAMED_METRICS = 4


@dataclass(frozen=True)
class Drift:
    """The differences between a controller's record and a new simulation of it."""

    recorded_objective: float
    objective: float  # -inf if an episode failed
    objective_error: float  # as a fraction of the summed magnitudes of the objective's terms
    action_error: float  # as a fraction of the largest action; 0 if no actions were recorded
    changed_metrics: list[str]

    def list_changes(self) -> list[str]:
        """Return a phrase for each difference, to follow "Changed since the run:"."""
        changes = ["the champion's actions"] if self.action_error > RELATIVE_TOLERANCE else []
        if self.objective_error > RELATIVE_TOLERANCE:
            score = f"{self.objective:.6g}" if math.isfinite(self.objective) else "none"
            changes.append(
                f"the champion's score ({score} in place of {self.recorded_objective:.6g})"
            )
        elif self.changed_metrics:
            names = ", ".join(self.changed_metrics[:MAX_NAMED_METRICS])
            ellipsis = ", ..." if self.changed_metrics[MAX_NAMED_METRICS:] else ""
            changes.append(f"the champion's metrics ({names}{ellipsis})")
        return changes


def measure_drift(
    run: RunFolder,
    setup: Setup,
    workers: Workers,
    record: Record,
    ratings: Ratings | None = None,
) -> Drift:
    """Simulate a controller of `run` under `setup` on `workers`, and compare it with its `record`.

    `record` has the keys of best.json. `ratings` are the controller's results on the validation
    episodes, if the caller has them already.
    """
    setup.equip(workers)
    episodes = setup.validation_episodes(run.manifest["seed"])
    crash_error = EvoError(f"the champion cannot be simulated again: {workers.crash_cause()}")
    if ratings is None:
        params = setup.space.rows([record["params"]])
        measurements = workers.measure(params, episodes, setup.requests(setup.terms))
        if measurements.suffered(*LOST).any():
            raise crash_error
        ratings = validation.rate(setup, measurements)

    action_error = 0.0
    if actions := (run.read(MOTION) or {}).get("actions"):
        chunk = Chunk(setup.space.rows([actions["params"]]), episodes[:1])
        try:
            (moments,) = workers.map(_simulate_action_moments, [chunk])
        except WorkerDied:
            raise crash_error from None
        action_error = _compute_relative_error(moments, np.array(actions["moments"]))

    objective, recorded_metrics = float(ratings.fitness[0]), record["metrics"]
    weights = setup.experiment.objective
    scale = sum(abs(weights[name] * (recorded_metrics[name] or 0)) for name in weights)
    difference = max(0.0, abs(objective - record["objective"]) - ABSOLUTE_TOLERANCE)
    return Drift(
        recorded_objective=record["objective"],
        objective=objective,
        objective_error=difference / max(scale, ABSOLUTE_TOLERANCE),
        action_error=action_error,
        changed_metrics=_find_changed_metrics(recorded_metrics, ratings.terms),
    )


def _simulate_action_moments(simulator: Simulator, chunk: Chunk) -> Array:
    return compute_action_moments(next(simulator.simulate(chunk.params, chunk.episodes)))


def _compute_relative_error(values: Array, recorded: Array) -> float:
    if values.shape != recorded.shape:
        return math.inf
    scale = max(np.abs(recorded).max(initial=0), ABSOLUTE_TOLERANCE)
    return float(np.abs(values - recorded).max(initial=0) / scale)


def _find_changed_metrics(
    recorded: Mapping[str, float | None], terms: Mapping[str, Array]
) -> list[str]:
    """Return the names in `recorded` whose (1, episodes) values in `terms` have another mean."""
    names = [name for name in recorded if name in terms]
    means = np.array([scoring.finite_mean(terms[name]) for name in names], float)
    expected = np.array([recorded[name] for name in names], float)
    is_equal = np.isclose(means, expected, RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE, equal_nan=True)
    return [name for name, equal in zip(names, is_equal, strict=True) if not equal]
