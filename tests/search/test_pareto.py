"""Fronts of trade-offs, against ZDT1's known one."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import arm, outcome, point, quick
from hypothesis import given
from hypothesis import strategies as st

import evo
from evo.experiment.loading import load_setup
from evo.search import pareto

TERMS = ("zdt1_first", "zdt1_second")


def zdt1(generations=150, **changes):
    experiment = point(generations) | {"options": {"genes": 10}, "optimizer": {"population": 64}}
    del experiment["objective"]
    return experiment | {"pareto": dict.fromkeys(TERMS, -1)} | changes


def points_of(run):
    return np.array([[member.metrics[name] for name in TERMS] for member in run.front])


@pytest.mark.parametrize("kind", ["de", "ga"])
def test_it_finds_the_whole_front_of_zdt1(kind):
    corner = {name: {"below": 1.1} for name in TERMS}
    run = quick(zdt1(constraints=corner), optimizer=kind)
    first, second = points_of(run).T
    assert np.median(second - (1 - np.sqrt(first))) < 0.01
    assert first[0] < 0.01 and first[-1] > 0.95 and np.diff(first).max() < 0.08
    assert (np.diff(first) > 0).all() and (np.diff(second) < 0).all()
    volumes = run.history["hypervolume"]
    exact = 1.1**2 - 1 / 3
    assert 0.98 * exact < volumes.iloc[-1] <= exact and volumes.is_monotonic_increasing


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=20, unique=True))
def test_no_point_ranks_above_one_that_dominates_it(points):
    ranked = np.array(points, float)[pareto.order(np.array(points, float))]
    assert sorted(map(tuple, ranked)) == sorted(points)
    assert not any((ranked[i + 1 :] >= row).all(axis=1).any() for i, row in enumerate(ranked))


def test_it_keeps_to_constraints_after_a_phase_that_teaches():
    phases = [
        {"name": "teach", "generations": 25, "weights": {"total": -1}, "constraints": False},
        {"name": "spread", "generations": 50},
    ]
    band = {"zdt1_first": {"above": 0.3, "below": 0.6}}
    first, second = points_of(quick(zdt1(phase=phases, constraints=band))).T
    assert 0.3 <= first.min() < 0.31 and 0.59 < first.max() <= 0.6
    assert np.median(second - (1 - np.sqrt(first))) < 0.01


def test_stopping_after_every_generation_changes_nothing(stopped_and_resumed):
    stopped, whole = stopped_and_resumed(zdt1(6)), quick(zdt1(6)).folder
    assert outcome(stopped) == outcome(whole)
    assert (stopped / "front.json").read_text() == (whole / "front.json").read_text()


def test_a_front_that_is_still_growing_has_not_stalled():
    until = {"phase.only.until": {"stall": 5, "tolerance": 1e-3}}
    log = quick(zdt1(), overrides=until).history
    assert 25 < len(log) < 150 and np.ptp(log["hypervolume"][-6:-1]) <= 1e-3


def test_a_budget_holds_with_the_last_validation_in_it():
    run = quick(zdt1(10, rollouts=700))
    assert 550 < run.history["rollouts"].iloc[-1] <= 700 and len(run.front) > 5


def test_replay_and_export_take_any_member(command):
    experiment = arm(pareto={"error": -1, "effort": -1}, optimizer={"population": 16})
    with Path("hold.py").open("a") as terms:
        terms.write("\ndef effort(rollout):\n    return abs(rollout['biceps_control']).mean()\n")
    run = quick(experiment, out="run")
    members = json.loads(Path("run/front.json").read_text())
    last = len(members) - 1
    assert last > 1 and f"A front of {last + 1}" in command("resume", "run", "--jobs", 0)
    assert Path("run/plots/front.png").exists()
    again = json.loads(command("replay", "run", "--member", last, "--json"))
    assert (again["params"], again["metrics"]) == (
        members[last]["params"],
        members[last]["metrics"],
    )
    command("export", "run", "--member", last)
    assert runpy.run_path("policy.py")["GENES"] == members[last]["params"] != run.champion.params
    with pytest.raises(evo.InputError, match=f"member must be between 0 and {last}"):
        run.replay(member=last + 1)
    with pytest.raises(evo.InputError, match="has no front"):
        quick(point(1)).replay(member=0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pareto": {"total": 1}}, "from 2 to 5 terms"),
        ({"pareto": ["total", "radius"]}, "give each term a direction"),
        ({"pareto.total": 0.5}, "1 to raise it or -1 to lower it"),
        ({"pareto.totl": 1}, "pareto: unknown term 'totl'"),
        ({"optimizer.kind": "cma"}, "cma converges on one point"),
        ({"phase.only.weights": "total"}, "phases that have no weights"),
    ],
)
def test_mistakes_are_named(changes, message):
    with pytest.raises(evo.InputError, match=message):
        load_setup(zdt1(), overrides=changes)


def test_a_fitness_of_ones_own_replaces_the_trade_off():
    assert not load_setup("cmj-effort", fitness=lambda rollout: 0.0).experiment.pareto
