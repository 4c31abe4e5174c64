import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import RANDOM_MASS, outcome, slider, write_slider

import evo
from evo.analysis.comparison import SeedResult, judge

OPTIONS = {"jobs": 0, "progress": False}
HOBBLED = slider(genes={"stiffness": [0, 1], "bias": [-1, 0]})


def test_a_clear_winner_is_named_with_every_output():
    result = evo.compare({"free": slider(), "=hobbled": HOBBLED}, seeds=7, target=-0.5, **OPTIONS)
    free, hobbled = result.variants
    assert result.verdict == "free beats =hobbled, on 7 of 7 seeds."
    assert hobbled.improvement == 1 and free.interval[0] > hobbled.interval[1]
    assert (free.reached, hobbled.reached, hobbled.rollouts_to_target) == (7, 0, None)
    folder = Path(result.folder)
    table = pd.read_csv(folder / "comparison.csv")
    assert table["variant"].unique().tolist() == ["free", "'=hobbled"] and len(table) == 14
    assert json.loads((folder / "comparison.json").read_text())["verdict"] == result.verdict
    assert {path.name for path in folder.glob("plots/*")} == {"learning.png", "profile.png"}
    assert result.verdict in (folder / "report.html").read_text()


def test_variants_get_one_budget_and_few_seeds_are_called_too_few(command):
    experiment = write_slider("my.toml")
    variants = [experiment, f"{experiment}@optimizer.population=16"]
    arguments = ["--optimizer", "ga,cma", "--seeds", 2, "--rollouts", 120, "--jobs", 2, "--json"]
    result = json.loads(command("compare", *variants, *arguments))
    assert len(result["variants"]) == 4 and "too few to tell" in result["verdict"]
    assert all(variant["interval"] == [None, None] for variant in result["variants"])
    assert all(
        96 <= seed["rollouts"] <= 120 for variant in result["variants"] for seed in variant["seeds"]
    )


def test_it_picks_up_where_it_stopped():
    meter = SimpleNamespace(calls=0, stop_at=None)

    def score(rollout):
        meter.calls += 1
        if meter.calls == meter.stop_at:
            raise RuntimeError("the power went")
        return rollout["x"][-1]

    variants = {"a": slider(), "b": slider(), "c": slider()}
    options = {
        "seeds": 2,
        "fitness": score,
        "overrides": {"phase.*.dynamics": RANDOM_MASS},
        **OPTIONS,
    }
    whole = evo.compare(variants, out="whole", **options)
    total, meter.stop_at = meter.calls, meter.calls * 3 // 2
    with pytest.raises(evo.EvoError, match="the power went"):
        evo.compare(variants, out="parts", **options)
    assert evo.compare(variants, out="parts", **options).variants == whole.variants
    assert meter.calls < 2.2 * total
    assert outcome("parts/2-b/seed-1") == outcome("whole/2-b/seed-1")
    with pytest.raises(evo.InputError, match="other variants"):
        evo.compare({"a": HOBBLED}, out="parts", **options)


@pytest.mark.parametrize(
    "variants", [["cmj", "push"], ["push", "pair"], ["cmj", "cmj@objective=effort"]]
)
def test_variants_with_no_objective_in_common_are_refused(variants):
    with pytest.raises(evo.InputError, match="share no objective"):
        evo.compare(variants, **OPTIONS)
    assert not Path("results").exists()


def test_another_function_of_the_same_name_is_another_objective():
    def scaled(factor):
        return lambda rollout: factor * rollout["x"][-1]

    with pytest.raises(evo.InputError, match="share no objective"):
        evo.compare({"a": slider(objective=scaled(1)), "b": slider(objective=scaled(2))}, **OPTIONS)
    first, second = (
        evo.compare({"a": slider()}, seeds=1, fitness=scaled(jobs), **OPTIONS) for jobs in (1, 2)
    )
    assert second.variants[0].iqm == 2 * first.variants[0].iqm


def test_episodes_that_fail_in_the_test_are_counted():
    experiment = slider(evaluation={"grid": {"cart_mass": [1, 0.001]}})
    result = evo.compare({"a": experiment}, seeds=2, **OPTIONS)
    assert "Of the test episodes, 2 diverged" in result.caveat
    assert result.to_frame()["diverged"].tolist() == [1, 1]


def test_a_verdict_counts_its_ties():
    def runs(scores):
        spent = np.ones(1)
        return [
            SeedResult(seed, "", np.array([score]), None, {}, {}, spent, spent)
            for seed, score in enumerate(scores)
        ]

    results = {"a": runs([1.0, 1, 1, 0, 0, 2]), "b": runs([0.0, 0, 0, 1, 1, 2])}
    assert "(3 to 2, and 1 tied)" in judge(results, {"score": 1}, "", 1).verdict
