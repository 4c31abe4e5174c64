"""Rollouts go to close candidates, and validation to the next when one fails."""

import numpy as np
import pytest
from helpers import point, quick, search

from evo.experiment.schema import Limit, Phase
from evo.search.criteria import Criteria
from evo.search.racing import race
from evo.simulation.workers import Measurements


def run_race(scores, forces=None):
    """Race on a table of (candidates, 16 episodes). Also returns how many each one faced."""
    table, faced = (
        np.dstack([scores, scores * 0 if forces is None else forces]),
        np.zeros(len(scores)),
    )
    criteria = Criteria({"score": 1}, Phase(name="any", generations=1), {"force": Limit(below=1)})

    def measure(rows, part):
        values = table[rows, part]
        faced[rows] += values.shape[1]
        return Measurements(values, np.isnan(values[..., 0]).astype(np.int8))

    def rate(measured):
        terms = {"score": measured.values[..., 0], "force": measured.values[..., 1]}
        return criteria.rate(terms, measured.failures > 0)

    return *race(len(scores), [2, 4, 8, 16], measure, rate), faced


def test_the_hopeless_are_dropped_early_and_the_best_still_wins():
    rng, wins, spent = np.random.default_rng(0), 0, 0
    for _ in range(50):
        scores = rng.normal(0, 2, (32, 1)) + rng.normal(0, 9, 16) + rng.normal(0, 1, (32, 16))
        measured, finished, faced = run_race(scores)
        assert (measured.values[finished, :, 0] == scores[finished]).all()
        assert np.corrcoef(measured.values[..., 0].mean(axis=1), scores.mean(axis=1))[0, 1] > 0.85
        wins, spent = wins + finished[scores.mean(axis=1).argmax()], spent + faced.mean() / 16
    assert wins >= 49 and spent / 50 < 0.5


def test_a_feasible_candidate_is_not_dropped_for_those_who_break_a_limit():
    scores, forces = np.tile(np.arange(16.0)[:, None], 16), np.full((16, 16), 2.0)
    forces[0] = 0
    assert run_race(scores, forces)[1][0]


def test_the_dropped_are_called_back_if_every_finalist_fails():
    scores = np.tile(np.arange(16.0)[:, None], 16)
    scores[8:, -1] = np.nan
    measured, finished, faced = run_race(scores)
    assert (faced == 16).all()
    assert finished.all() and np.nanmax(measured.values[..., 0].mean(axis=1)) == 7


@pytest.mark.parametrize("kind", ["de", "ga", "cma", "cem"])
def test_racing_spares_rollouts_and_finds_the_same_optimum(kind):
    noisy = point(30, episodes=16) | {"options": {"genes": 4, "noise": 0.02}}
    raced, log = search(noisy, optimizer=kind)
    whole, _ = search(noisy, optimizer=kind, overrides={"optimizer.racing": False})
    assert raced.rollouts < 0.75 * whole.rollouts and log[0]["dropped"] > 16
    assert list(raced.champion["params"].values()) == pytest.approx([0.3] * 4, abs=0.02)


def fragile(rollout):
    """The best candidates, as a coarse step sees them, fail at the model's own."""
    return np.nan if rollout["x"][0] > 0.5 and not rollout["step"][0] else rollout["x"][0]


def test_when_a_leader_fails_validation_the_next_is_tried_and_none_twice():
    validated = []

    def spy(rollout):
        validated.extend([] if rollout["step"][0] else [tuple(rollout["x"])])
        return fragile(rollout)

    evolution, log = search(point(1, timestep=0.1), fitness=spy)
    assert 0.4 < evolution.champion["objective"] <= 0.5
    assert len(log[0]["validation_failures"]) == len(validated) - 1 > 4
    validated.clear()
    search(point(6, timestep=0.1), fitness=spy)
    assert len(set(validated)) == len(validated) > 12


def test_a_leader_that_exploits_the_search_step_does_not_block_the_rest():
    def exploit(rollout):
        is_flattered = rollout["step"][0] and tuple(rollout["x"]) == first
        return 9 if is_flattered else rollout["x"].sum()

    first = tuple(search(point(1))[1][0]["leader"].values())
    run = quick(point(25, timestep=0.1), fitness=exploit)
    assert run.history["objective.best"].min() == 9 and run.champion.objective > 1.8
