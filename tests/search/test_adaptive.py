import numpy as np
from helpers import RANDOM_MASS, search, slider

from evo.search import priority


def one_phase(**keys):
    phase = {"name": "only", "generations": 12, "episodes": 6, "dynamics": RANDOM_MASS}
    return slider(phase=[phase | keys], optimizer={"population": 16})


def masses(line):
    return [episode["dynamics"]["cart_mass"] for episode in line["episodes"]]


def test_a_phase_ends_as_soon_as_its_term_reaches_the_threshold():
    rule = {"generations": 50, "until": {"term": "force", "below": 1.9}}
    _, log = search(slider(), overrides={"phase.gentle": rule})
    *early, last = [line for line in log if line["phase"] == "gentle"]
    assert early and all(line["terms"]["force"]["leader"] > 1.9 for line in early)
    assert last["terms"]["force"]["leader"] <= 1.9 and last["phase_ended"] == "threshold"
    assert len(log) == len(early) + 1 + 4


def test_a_phase_ends_when_it_stalls_and_at_the_latest_at_its_cap():
    flat = {"generations": 50, "weights": {"error": 0, "force": 0}, "until": {"stall": 4}}
    _, log = search(slider(), overrides={"phase.gentle": flat, "phase.exact.until.above": 99})
    ends = {line["generation"]: line["phase_ended"] for line in log if "phase_ended" in line}
    assert ends == {4: "stall", 8: "generations"}


def test_ranges_widen_only_as_validation_allows():
    _, log = search(one_phase(widen={"term": "success", "above": 0.5, "step": 0.25}))
    widths = [line["width"] for line in log]
    assert widths[0] == 0 and widths == sorted(widths) and widths[-1] > 0.25
    for line in log:
        assert all(
            1 - 0.5 * line["width"] <= mass <= 1 + 2 * line["width"] for mass in masses(line)
        )
    _, log = search(one_phase(widen={"above": 2}))
    assert {line["width"] for line in log} == {0}


def test_replayed_episodes_come_back_whole_or_mutated_with_their_parent():
    _, log = search(one_phase(replay={"term": "success"}))
    seen, repeats, mutants = {}, 0, 0
    for line in log:
        for episode, mass in zip(line["episodes"], masses(line), strict=True):
            assert 0.5 <= mass <= 3
            if episode["id"] in seen:
                repeats += 1
                assert mass == seen[episode["id"]]
            elif "parent" in episode:
                mutants += 1
                assert 0 < abs(mass - seen[episode["parent"]]) < 1.25
            seen[episode["id"]] = mass
    assert repeats and mutants


def test_regret_is_what_another_candidate_solves_and_the_leader_does_not():
    played = [{"id": name} for name in ("all solve", "none solves", "leader fails")]
    pool = priority.update([], played, np.array([[1.0, 0, 0], [1, 0, 1]]), leader=0)
    assert pool == [{"id": "leader fails", "regret": 1}]
    assert priority.update(pool, pool, np.array([[1.0], [1]]), leader=0) == []


def test_the_test_episodes_steer_nothing():
    experiment = one_phase(widen={"above": 0.5}, replay={}, until={"stall": 5})
    logs = [search(experiment, overrides={"evaluation.episodes": n})[1] for n in (1, 50)]
    assert [line | {"timing": 0} for line in logs[0]] == [line | {"timing": 0} for line in logs[1]]


def test_a_budget_ends_the_run_without_being_exceeded():
    _, log = search(slider(rollouts=100))
    assert 100 - 9 < log[-1]["rollouts"] <= 100 and log[-1]["phase"] == "exact"
