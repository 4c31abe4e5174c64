import json
from pathlib import Path

import pytest
from helpers import SLIDER, quick, slider, write_slider

import evo


def mass(rollout):
    return rollout.params["cart_mass"]


def travel(rollout):
    return rollout["x"][-1]


def miss(rollout):
    return abs(travel(rollout) - 1)


def test_the_spread_shows_what_is_not_determined_and_retuning_keeps_the_body():
    """Only the ratio of force to mass shows in how far a cart goes."""
    experiment = slider(
        fitness=[SLIDER, mass, travel],
        genes={"stiffness": 0, "damping": 0, "cart_mass": {"range": [0.2, 2.4], "spread": 0.02}},
        objective={miss: -1},
        phase=[{"name": "only", "generations": 30}],
        optimizer={"population": 16},
        follow_up={"repeats": 2, "estimates": ["travel", "mass"], "retune": {"travel": 1}},
    )
    run = quick(experiment, plots=True)
    found = json.loads((run.folder / "follow_up.json").read_text())
    assert len({search["seed"] for search in found["searches"]}) == 3
    page = (run.folder / "report.html").read_text()
    assert "agree within 10% on travel." in page and "differ by over 10%: mass." in page
    retuned, body = found["retuned"], run.champion.params["cart_mass"]
    assert retuned["metrics"]["mass"] == body
    assert retuned["metrics"]["travel"] == pytest.approx(5 / (2 * body), rel=0.05)
    for search in [*found["searches"], retuned]:
        again = evo.load(run.folder / search["folder"], objects=[mass, travel, miss]).replay()
        assert (again.drift, again.changed) == (0, [])


def test_resume_finishes_a_follow_up_and_keeps_it_current(command):
    top = 'follow_up = { repeats = 1, estimates = "force", retune = { force = -1 } }'
    assert "repeat 1" in command("run", write_slider("my.toml", top=top), "--jobs", 2, "--out", "a")
    first = Path("a/follow_up.json").read_text()
    Path("a/follow_up.json").unlink()
    evo.resume("a", jobs=0, progress=False, plots=False)
    assert Path("a/follow_up.json").read_text() == first
    run = evo.resume("a", add=20, jobs=0, progress=False, plots=False)
    assert (
        run.files.about_champion("follow_up.json")["searches"][0]["objective"]
        == run.champion.objective
    )
    assert not quick("my.toml", overrides={"follow_up": False}).files.about_champion(
        "follow_up.json"
    )


@pytest.mark.parametrize("table", [{"estimates": ["eror"]}, {"retune": {"eror": 1}}])
def test_an_unknown_term_is_refused_before_the_run(table):
    with pytest.raises(evo.InputError, match=r"follow_up.*error"):
        quick(slider(follow_up=table))
    assert not Path("results").exists()


def test_retuning_sets_aside_the_phases_own_weights_and_genes():
    phase = {"name": "only", "generations": 25, "weights": {"error": -1}, "evolve": ["stiffness"]}
    run = quick(slider(phase=[phase], follow_up={"retune": {"force": -1}}))
    assert (
        run.files.about_champion("follow_up.json")["retuned"]["metrics"]["force"]
        < 0.1 * run.champion.metrics["force"]
    )


def test_repeats_do_not_share_a_warm_start():
    start = {"run": quick(slider()).folder}
    run = quick(slider(start=start, follow_up={"repeats": 1}))
    assert evo.load(run.folder / "follow-up" / "repeat-1").files.manifest["ancestors"] == []


def test_a_retune_with_nothing_to_evolve_is_refused_and_check_counts_the_searches():
    follow_up = {"repeats": 2, "retune": {"force": -1}}
    assert evo.check(slider(follow_up=follow_up), jobs=0)["follow_up_searches"] == 3
    genes = {"stiffness": 1, "damping": 1, "bias": 0, "cart_mass": [1, 2]}
    with pytest.raises(evo.InputError, match="none is left to retune"):
        quick(slider(genes=genes, follow_up=follow_up))
