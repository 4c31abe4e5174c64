import random
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from helpers import RANDOM_MASS, outcome, quick, search, slider

import evo
from evo.experiment.schema import Phase
from evo.search.scoring import aggregate

RANDOMIZED = {"phase.exact.dynamics": RANDOM_MASS, "phase.exact.episodes": 3}


@pytest.mark.parametrize("name", ["cmj-robust", "push"])
def test_the_number_of_workers_changes_nothing(name):
    options = {"generations": 3, "population": 6}
    options["overrides"] = {"validation.episodes": 2, "evaluation.episodes": 1}
    one, two = (outcome(quick(name, jobs=jobs, **options).folder) for jobs in (1, 2))
    assert one == two


def test_cmj_changes_phase_at_40_and_60_and_improves_within_each():
    brief = {f"phase.{name}.generations": 1 for name in ("refine", "aim", "land", "stand")}
    _, log = search("cmj", population=4, overrides=brief)
    assert [log[i]["phase"] for i in (0, 39, 40, 59, 60, 149)] == [
        *["crouch"] * 2,
        *["rise"] * 2,
        *["jump"] * 2,
    ]
    assert [line["generation"] for line in log] == list(range(154))
    for before, after in pairwise(log):
        assert after["objective"]["champion"] >= before["objective"]["champion"]
        if before["phase"] == after["phase"]:
            assert after["fitness"]["best"] >= before["fitness"]["best"]


def test_no_survivor_keeps_a_score_from_other_weights_or_episodes():
    overrides = {"phase.gentle.weights": {"error": 0, "force": 1000}, **RANDOMIZED}
    evolution, log = search(slider(), overrides=overrides)
    assert log[2]["fitness"]["best"] > 1000
    setup = evolution.setup
    for line in log[3:]:
        episodes = [evo.Episode(**episode) for episode in line["episodes"]]
        rollouts = setup.simulator.simulate(setup.space.rows([line["leader"]] * 3), episodes)
        assert line["fitness"]["best"] == pytest.approx(
            -np.mean([setup.terms["error"](rollout) for rollout in rollouts])
        )
    assert len({str(line["episodes"]) for line in log[3:]}) == 4


def test_survivors_are_not_simulated_again_when_nothing_has_changed():
    _, log = search(slider())
    training = [line["rollouts"] - line["validation_rollouts"] for line in log]
    assert training == [8, 12, 16, 20, 24, 28, 32]


@pytest.mark.parametrize("score", [lambda rollout: 0, lambda rollout: -1e9 - rollout["x"][-1] ** 2])
def test_zero_and_negative_scores_work(score):
    evolution, log = search(slider(), fitness=score)
    assert len(log) == 7 and evolution.champion["objective"] == log[-1]["fitness"]["best"] <= 0


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_non_finite_score_ranks_last_and_is_counted(bad):
    def score(rollout):
        return bad if rollout.params["bias"] > 0 else rollout.params["bias"]

    log, champion = outcome(quick(slider(), fitness=score).folder)
    assert log[0]["diverged"] > 0
    assert all(line["leader"]["bias"] <= 0 for line in log) and champion["params"]["bias"] <= 0


def test_a_diverging_candidate_ranks_last_and_leaves_no_trace(capfd):
    """MuJoCo resets a simulation that blows up, which would earn it the best score here."""
    explosive = slider(genes={"damping": [0, 150]}, objective={"force": -1})  # unstable above 40
    log, champion = outcome(quick(explosive, jobs=2, population=24).folder)
    assert log[0]["diverged"] > 5 and champion["params"]["damping"] < 40
    assert not list(Path().rglob("MUJOCO_LOG.TXT")) and "WARNING" not in "".join(capfd.readouterr())


def test_a_generation_with_no_usable_candidate_stops_with_the_cause():
    with pytest.raises(evo.EvoError, match=r"generation 0 .*lambda gave NaN"):
        quick(slider(), fitness=lambda rollout: np.nan)


def test_the_champion_is_picked_on_validation_and_replay_reproduces_it():
    run = quick(slider(), overrides=RANDOMIZED | {"phase.*.timestep": 0.025})
    assert run.champion.objective == run.history["objective.validated"].max()
    assert run.champion.objective != run.history["objective.best"].max()
    again = evo.load(run.folder).replay()
    assert (again.drift, again.metrics) == (0, run.champion.metrics)


def test_aggregates():
    scores = np.array([[4.0, 1, 3, 2], [9, 9, 9, np.nan]])
    for kind, expected in {"mean": 2.5, "worst": 1, "cvar": 1.5}.items():
        phase = Phase(name="any", generations=1, aggregate=kind, tail=0.5)
        assert aggregate(scores, phase).tolist() == [expected, -np.inf]


def test_weights_ramp_across_a_phase():
    _, log = search(slider(), overrides={"phase.gentle.weights.force": [0, -1]})
    assert [line["weights"].get("force") for line in log[:4]] == [0, -0.5, -1, None]


def test_a_function_of_the_generation_is_a_whole_curriculum():
    def score(rollout, generation):
        return 100 * generation + rollout.params["bias"]

    evolution, log = search(slider(), fitness=score)
    for line in log:
        assert line["fitness"]["best"] == 100 * line["generation"] + line["leader"]["bias"]
        assert line["objective"]["best"] == pytest.approx(600 + line["leader"]["bias"])
    assert evolution.champion["objective"] == 600 + evolution.champion["params"]["bias"]


def test_a_users_term_always_gets_the_whole_rollout():
    def length(rollout):
        assert rollout["time"][-1] > 1.59
        return 0.0

    weights = {"phase.jump.weights": {length: 1}}
    assert len(search("cmj-takeoff", generations=3, population=6, overrides=weights)[1]) == 3


@pytest.mark.parametrize("kind", ["de", "ga", "cma", "cem"])
def test_the_callers_random_state_is_neither_used_nor_touched(kind):
    logs = []
    for seed in (1, 2):
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        logs.append(outcome(quick(slider(), optimizer=kind).folder))
        assert random.random() == random.Random(seed).random()
        assert np.random.random() == np.random.RandomState(seed).random()  # noqa: NPY002
    assert logs[0] == logs[1] != outcome(quick(slider(), optimizer=kind, seed=1).folder)


@pytest.mark.parametrize("use", ["champion", "population"])
def test_a_warm_start_begins_where_the_earlier_run_ended(use):
    first = quick(slider(), generations=20)
    phases = [{"name": "more", "generations": 1}]
    second = quick(slider(phase=phases, start={"run": first.folder, "use": use}), seed=1)
    assert second.champion.objective >= first.champion.objective - 1e-12
    if use == "population":
        means = second.history["fitness.mean"].iloc[0], first.history["fitness.mean"].iloc[-1]
        assert means[0] == pytest.approx(means[1])
