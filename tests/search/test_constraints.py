"""Limits on terms: how they rank candidates, and what a run says about them."""

import json

import numpy as np
import pytest
from helpers import outcome, point, quick, search

import evo
from evo.experiment.loading import load_setup
from evo.experiment.schema import Limit, Phase
from evo.search.criteria import Criteria


def disc(generations=60, limit=None, **phase):
    """The highest x0 + x1 within a radius of 0.5 is 0.5 √2."""
    experiment = point(generations, objective={"total": 1}, **phase)
    return experiment | {"constraints": limit or {"radius": {"below": 0.5}}}


def rate(limits, **terms):
    terms = {
        name: np.array(values, float).reshape(len(values), -1) for name, values in terms.items()
    }
    criteria = Criteria({"score": 1}, Phase(name="any", generations=1), limits)
    return criteria.rate(terms, np.zeros(terms["score"].shape, bool))


def test_the_feasible_rank_first_and_the_rest_by_their_share_past_each_limit():
    ratings = rate(
        {"force": Limit(below=1000), "speed": Limit(above=1)},
        score=[1e12, 1e9, -5, -4, 1e15, 7],
        force=[1000, 1100, 1000, 0, 0, 1100],
        speed=[0.8, 1, 1, 9, np.nan, 1],
    )
    assert ratings.order().tolist() == [3, 2, 1, 5, 0]
    assert ratings.feasible.tolist() == [False, False, True, True, False, False]


def test_a_limit_holds_in_every_episode_unless_it_is_on_the_mean():
    terms = {"score": [[0, 0]], "force": [[1, 3]]}
    assert not rate({"force": Limit(below=2.5)}, **terms).feasible[0]
    assert not rate({"force": Limit(above=1.5)}, **terms).feasible[0]
    assert rate({"force": Limit(above=1.5, below=2.5, aggregate="mean")}, **terms).feasible[0]


@pytest.mark.parametrize("kind", ["de", "ga", "cma", "cem"])
def test_it_finds_the_optimum_on_the_limit(kind):
    evolution, log = search(disc(), optimizer=kind)
    assert evolution.champion["metrics"]["radius"] <= 0.5
    assert evolution.champion["objective"] == pytest.approx(0.5**0.5, abs=2e-3)
    assert not any(line["diverged"] for line in log) and log[0]["feasible"] < 16


def test_a_run_may_start_with_none_feasible():
    evolution, log = search(disc(limit={"radius": {"below": 0.2}}) | {"options": {"genes": 6}})
    assert log[0]["feasible"] == 0 and log[0]["objective"]["champion"] is None
    assert evolution.champion["objective"] == pytest.approx(0.2 * 6**0.5, rel=0.02)


def test_the_champion_meets_a_limit_that_the_search_step_flatters():
    run = quick(disc(limit={"flattered_radius": {"below": 0.5}}, timestep=0.1))
    assert run.champion.metrics["radius"] <= 0.5 and not run.champion.violations
    assert run.champion.objective == pytest.approx(0.5**0.5, rel=0.025)
    assert "flattered_radius below 0.5" in run.limits()[0]


def test_the_champion_meets_a_limit_on_episodes_that_training_rarely_draws():
    experiment = disc(limit={"lucky_total": {"below": 1}}, episodes=3)
    run = quick(experiment | {"options": {"noise": 0.1}})
    worst = max(episode.task["luck"] for episode in run.setup.validation_episodes(0))
    assert 0.95 - worst < run.champion.objective <= 1 - worst


@pytest.mark.parametrize("least", [0.75, 0.85])
def test_a_band_that_the_search_step_shifts_still_leaves_room_to_optimize(least):
    band = {"flattered_radius": {"above": least, "below": 0.9}}
    evolution, _ = search(disc(limit=band, timestep=0.1) | {"objective": "zdt1_first"})
    assert least <= evolution.champion["metrics"]["radius"] <= 0.9
    assert evolution.champion["objective"] > 0.87


def test_until_waits_for_a_leader_that_meets_them():
    _, log = search(disc(until={"above": 1}) | {"options": {"genes": 10}})
    assert not log[0]["feasible"] and log[-1]["feasible"] and log[-1]["phase_ended"] == "threshold"


def test_a_last_phase_that_lifts_them_is_remarked_on():
    assert "lifts the limit on radius" in quick(disc(2, constraints=False)).remarks()[0]


def test_a_phase_may_loosen_or_lift_them():
    phases = [
        {"name": "free", "generations": 15, "constraints": False},
        {"name": "lifted", "generations": 2, "constraints": {"radius": False}},
        {"name": "loose", "generations": 30, "constraints": {"radius": {"below": 1}}},
        {"name": "real", "generations": 40},
    ]
    evolution, log = search(disc() | {"phase": phases})
    ends = [line["terms"]["radius"]["leader"] for line in log if "phase_ended" in line]
    assert ends == pytest.approx([2**0.5, 2**0.5, 1, 0.5], abs=0.02)
    assert evolution.champion["metrics"]["radius"] <= 0.5


def test_when_none_meets_them_every_command_says_so(command):
    run = quick(disc(20, {"total": {"above": 2.5}}), out="run")
    assert run.champion.violations == {"total": pytest.approx(0.5, abs=0.01)}
    summary = command("resume", "run", "--jobs", 0)
    warning = (
        "No candidate met the constraints, so this is only the closest: total must be above 2.5"
    )
    assert "Closest miss from" in summary and warning in summary and "diverged" not in summary
    assert warning in (run.folder / "report.html").read_text()
    assert "It breaks the constraints: total must be above 2.5" in command("replay", "run")
    assert json.loads(command("resume", "run", "--jobs", 0, "--json"))["violations"]


def test_a_comparison_gives_no_credit_for_breaking_them():
    variants = {"possible": disc(10), "not": disc(10, {"total": {"above": 2.5}})}
    result = evo.compare(variants, seeds=2, jobs=0, progress=False)
    assert result.variants[0].iqm >= result.variants[1].iqm and result.variants[1].reached == 0
    assert "On 2 of 2 seeds no candidate met the constraints" in result.caveat


def test_stopping_after_every_generation_changes_nothing(stopped_and_resumed):
    experiment = disc(8, {"flattered_radius": {"below": 0.5}}, timestep=0.1)
    assert outcome(stopped_and_resumed(experiment)) == outcome(quick(experiment).folder)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"constraints.radios.below": 1}, "constraints: unknown term 'radios'"),
        ({"constraints.radios": False}, "constraints: unknown term 'radios'"),
        ({"constraints.radius": 1}, r"constraints.radius: say which side .* \{ below = 3 \}"),
        ({"constraints.radius": {}}, "give below, above or both"),
        ({"constraints.radius.belw": 1}, "unknown key 'belw'.*below"),
        ({"constraints.radius.above": 2}, "nothing is above 2 and below 0.5"),
        ({"phase.only.constraints.radius.above": 2}, "phase.only.* above 2 and below 0.5"),
        ({"phase.only.constraints.totl.below": 2}, "phase.only.constraints: unknown term"),
    ],
)
def test_mistakes_are_named(changes, message):
    with pytest.raises(evo.InputError, match=message):
        load_setup(disc(), overrides=changes)
