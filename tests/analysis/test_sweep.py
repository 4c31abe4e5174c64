import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, SLIDER, outcome, slider, write_slider

import evo
from evo.analysis.sweep import Outcome
from evo.cli.options import parse_vary
from evo.experiment.continuing import later_phases
from evo.experiment.loading import load_setup
from evo.report import sweep_report

OPTIONS = {"jobs": 0, "progress": False}
TWO_PHASES = """[[phase]]
name = "teach"
generations = 2
weights = { error = -1, force = -0.1 }
[[phase]]
name = "exact"
generations = 4
"""


def travel(rollout):
    return rollout["x"][-1]


def miss(rollout):
    return abs(travel(rollout) - 1)


def pushed():
    """A constant force, which must move the cart 1 m in 1 s."""
    phases = [
        {"name": "teach", "generations": 8, "weights": {miss: -2}},
        {"name": "exact", "generations": 30},
    ]
    genes = {"stiffness": 0, "damping": 0}
    return slider(genes=genes, fitness=[SLIDER, travel], objective={miss: -1}, phase=phases)


@pytest.mark.parametrize("cold", [False, True])
def test_a_fixed_force_moves_a_heavier_cart_less_and_a_retuned_one_as_far(cold):
    masses = np.array([2, 0.5, 1])
    result = evo.sweep(
        pushed(), "cart_mass", masses, seeds=2, metrics="travel", cold=cold, **OPTIONS
    )
    assert result.warm != cold and result.unit == "kg"
    fixed, retuned = (np.array(result.curve("travel", control)) for control in ("fixed", "retuned"))
    assert fixed[:, 0] == pytest.approx(1 / masses, rel=0.02)
    assert retuned[:, 0] == pytest.approx(1, abs=0.05)
    assert (retuned[:, 1] <= retuned[:, 0]).all() and (retuned[:, 0] <= retuned[:, 2]).all()
    run = evo.load(Path(result.folder) / result.outcomes[1].folder, objects=[travel, miss])
    assert len(run.history) == (38 if cold else 15) and run.replay().drift == 0


def test_the_command_writes_a_table_curves_and_a_report(command):
    experiment = write_slider("my.toml", TWO_PHASES)
    arguments = "--vary", "cart_mass=.5, 2", "--seeds", 2, "--jobs", 2, "--out", "masses"
    printed = command("sweep", experiment, *arguments, "--metric", "force")
    assert printed.startswith("force") and "with their range" in printed
    table = pd.read_csv("masses/sweep.csv")
    assert list(table)[:6] == ["value", "seed", "control", "error", "force", "success"]
    assert table.groupby(["value", "control"]).size().tolist() == [2, 2, 2, 2]
    assert {path.name for path in Path("masses/plots").iterdir()} == {"sweep.png", "metrics.png"}
    assert "a sweep of cart_mass" in Path("masses/report.html").read_text()
    again = json.loads(command("sweep", experiment, *arguments, "--json"))
    assert [row["metrics"]["error"] for row in again["outcomes"]] == pytest.approx(table["error"])


def test_a_setting_of_the_search_is_swept_from_nothing():
    result = evo.sweep(slider(), "optimizer.kind", ["ga", "cem"], seeds=1, **OPTIONS)
    fixed = [row.metrics for row in result.outcomes if row.control == "fixed"]
    assert not result.warm and fixed[0] == fixed[1]
    run = evo.load(Path(result.folder) / result.outcomes[-1].folder)
    assert run.experiment.optimizer.kind == "cem" and not run.experiment.start


def test_a_swept_gene_has_its_value_under_both_controls():
    result = evo.sweep(pushed(), "damping", [0, 10], seeds=1, **OPTIONS)
    free, damped = (estimate[0] for estimate in result.curve("travel", "fixed"))
    assert free == pytest.approx(1, abs=0.02) and damped == pytest.approx(0.18, abs=0.02)


def test_a_gene_that_sets_the_model_is_swept_past_its_start():
    overrides = {"genes.m": {"sets": "cart_mass", "range": [0.5, 3], "start": 1}}
    result = evo.sweep(slider(), "m", [2], seeds=1, overrides=overrides, **OPTIONS)
    assert evo.load(Path(result.folder) / result.outcomes[1].folder).champion.params["m"] == 2
    with pytest.raises(evo.InputError, match="holds many runs"):
        evo.load(result.folder)


def test_a_value_with_other_genes_has_no_fixed_control():
    changes = {"generations": 2, "population": 4, "overrides": {"options.controller": "knots"}}
    cartpole = ROOT / "examples" / "cartpole" / "cartpole.toml"
    result = evo.sweep(cartpole, "options.knots", [3], seeds=1, **changes, **OPTIONS)
    assert [row.control for row in result.outcomes] == ["retuned"]
    assert "cannot be held fixed" in result.notes[0]


def test_it_picks_up_where_it_stopped():
    meter = SimpleNamespace(calls=0, stop_at=None)

    def counted(rollout):
        meter.calls += 1
        if meter.calls == meter.stop_at:
            raise RuntimeError("the power went")
        return 0.0

    arguments = slider(objective={"error": -1, counted: 1}), "cart_mass", [0.5, 2]
    whole = evo.sweep(*arguments, seeds=2, out="whole", **OPTIONS)
    total, meter.stop_at = meter.calls, meter.calls * 7 // 4
    with pytest.raises(evo.EvoError, match="the power went"):
        evo.sweep(*arguments, seeds=2, out="parts", **OPTIONS)
    assert evo.sweep(*arguments, seeds=2, out="parts", **OPTIONS).outcomes == whole.outcomes
    assert meter.calls - meter.stop_at < 0.7 * total
    last = whole.outcomes[-1].folder
    assert outcome(Path("parts", last)) == outcome(Path("whole", last))
    with pytest.raises(evo.InputError, match="another --out"):
        evo.sweep(*arguments, seeds=2, out="parts", cold=True, **OPTIONS)


@pytest.mark.parametrize(
    ("name", "values", "options", "message"),
    [
        ("cart_mas", [1], {}, "cart_mass"),
        ("cart_mass", [1, -1], {}, "cart_mass"),
        ("cart_mass", [1, 1.0], {}, "given twice"),
        ("cart_mass", [], {}, "number of values"),
        ("cart_mass", "1,2", {}, "as a list"),
        ("optimizer.populaton", [8], {}, "population"),
        ("cart_mass", [1], {"metrics": ["eror"]}, "error"),
        ("cart_mass", [1], {"seeds": 0}, "seeds"),
    ],
)
def test_bad_input_is_refused_before_any_folder_is_made(name, values, options, message):
    with pytest.raises(evo.InputError, match=message):
        evo.sweep(slider(), name, values, **options, **OPTIONS)
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0.8, 1,1.2,", [0.8, 1, 1.2]),
        (".5,2.", [0.5, 2.0]),
        ("de,cma", ["de", "cma"]),
        ("true,false", [True, False]),
        ("[0,1],[0,2]", [[0, 1], [0, 2]]),
    ],
)
def test_values_are_read_as_people_type_them(text, values):
    assert parse_vary(None, None, (f"name = {text}",)) == ("name", values)


@pytest.mark.parametrize(
    ("experiment", "first"), [("cmj-takeoff", "jump"), ("cmj", "jump"), ("cmj-classic", None)]
)
def test_a_warm_start_skips_only_the_teaching(experiment, first):
    setup = load_setup(experiment)
    assert later_phases(setup)[0].name == (first or setup.experiment.phase[0].name)


def test_top_level_dynamics_hold_in_training_validation_and_the_test():
    setup = load_setup("push", overrides={"dynamics.mass": 0.7})
    assert "mass" not in setup.experiment.evaluation.grid
    drawn = [*setup.validation_episodes(0), *setup.training_sample(setup.experiment.phase[0])]
    assert {episode.dynamics["mass"] for episode in drawn} == {0.7}
    assert len({episode.dynamics.get("friction") for episode in drawn}) > 2


def test_a_control_that_fails_is_pointed_out():
    def success(rollout):
        return float(rollout.episode.dynamics.get("cart_mass", 1) < 2)

    result = evo.sweep(slider(), "cart_mass", [1, 3], seeds=1, fitness=success, **OPTIONS)
    assert ["fails at 3," in note for note in result.notes] == [True, True]


def test_failed_episodes_cannot_make_a_harmful_value_look_good():
    def lightness(rollout):
        return -rollout.episode.dynamics["cart_mass"]

    class Fragile(load_setup(slider()).scene.__class__):
        def reset(self, sim):
            sim.qvel[sim.dynamics["cart_mass"] * sim.dynamics.get("x_damping", 0) > 2] = 1e6

    phase = {"name": "only", "generations": 1, "dynamics": {"cart_mass": 1}}
    experiment = slider(scene=Fragile, objective={lightness: 1}, phase=[phase])
    experiment["evaluation"] = {"grid": {"cart_mass": [1, 3]}}
    result = evo.sweep(experiment, "x_damping", [0, 1], seeds=1, **OPTIONS)
    safe, harmful = result.curve("lightness", "fixed")
    assert safe[0] == -2 and np.isnan(harmful[0])  # its finished episodes alone would give -1
    assert result.curve("success", "fixed")[1][0] <= 0.5
    assert [outcome.objective for outcome in result.outcomes] == [-2, -2, None, None]
    assert sweep_report.table(result, "lightness")[2] == ["1", *["1 episode failed"] * 2]
    assert "At 1, 2 test episodes diverged" in " ".join(result.notes)


def test_a_seed_without_a_metric_is_not_dropped_from_its_mean():
    outcomes = [Outcome(1, seed, "fixed", {"x": x}, x, 0, "") for seed, x in enumerate([5.0, None])]
    result = evo.Sweep("any", "load", "", [1], [0, 1], False, {"x": ""}, ["x"], outcomes, [], "")
    assert np.isnan(result.curve("x", "fixed")).all()


def test_an_impossible_value_is_named():
    with pytest.raises(evo.InputError, match=r"^at soleus_strength=1\.4: the muscles cannot hold"):
        evo.sweep("sj", "soleus_strength", [0.6, 1, 1.4], **OPTIONS)
    assert not Path("results").exists()


def test_a_value_whose_whole_search_diverges_is_named():
    with pytest.raises(evo.EvoError, match=r"motor_gain=1000000000.0-warm/seed-0: .* diverged"):
        evo.sweep(slider(), "motor_gain", [1, 1e9], seeds=1, **OPTIONS)
