"""Folders that the first release wrote open, whole, in this one."""

import json
import re
import shutil
from pathlib import Path

import pytest
from helpers import ROOT

import evo
from evo.api.driving import reopen
from evo.experiment.setup import named_terms
from evo.simulation.workers import Workers

RELEASED = ROOT / "tests" / "released" / "format-1"
RUNS = sorted(str(path.parent.relative_to(RELEASED)) for path in RELEASED.rglob("run.json"))
QUIET = {"jobs": 0, "progress": False, "plots": False}


@pytest.fixture(autouse=True)
def _copy(_in_scratch_folder):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)


@pytest.mark.parametrize("folder", RUNS)
def test_each_run_loads_plots_and_replays(folder):
    run = evo.load(folder)
    assert len(run.history) == len(Path(folder, "generations.jsonl").read_text().splitlines())
    drawn = {path.stem for path in run.plot()}
    assert drawn >= {"report", "objective", "champion", "phases"}
    assert drawn >= {path.stem for path in Path(folder).glob("evaluation*.json")}
    again = run.replay()
    recorded = {
        name: again.metrics[name] for name in run.champion.metrics
    }  # new terms may be added
    assert recorded == pytest.approx(run.champion.metrics, rel=1e-3, abs=1e-3)
    assert again.changed[0] == f"evo (from 0.1.0 to {evo.__version__})"


def test_the_interrupted_run_ends_as_if_it_had_not_been(command):
    printed = command("resume", "arm/run", "--jobs", 0)
    assert "Changed since the run: evo (from 0.1.0" in printed and "scenes/mjcf.py" in printed
    champion = evo.load("arm/run").champion
    expected = json.loads(Path("arm/uninterrupted-best.json").read_text())
    assert champion.params == pytest.approx(expected["params"])
    assert evo.load("arm/run").history["generation"].tolist() == list(range(6))


def test_an_upgrade_does_not_excuse_a_champion_that_measures_differently():
    mesh = Path("arm/hand.obj")
    mesh.write_text(mesh.read_text().replace("0.05", "0.2"))
    with pytest.raises(evo.InputError, match=r"the champion's score \(with evo"):
        evo.resume("arm/run", **QUIET)


def test_remembered_measurements_still_spare_rollouts():
    """By the logged leader, since a log gene's last digit depends on the processor's `exp`."""
    run = evo.load("jump")
    setup, workers = run.setup, run.setup.equip(Workers(0))
    evolution = reopen(run.files, setup, workers)
    leader = setup.space.rows([list(run.files.generations())[-1]["leader"]])
    phase = setup.experiment.phase[-1]
    conditions = setup.training_sample(phase), setup.requests(named_terms(setup.experiment))
    assert evolution.memos["training"].measure(workers, leader, *conditions, phase.timestep)[1] == 0


def test_an_old_run_goes_on_in_the_gene_ranges_that_it_had():
    log = evo.resume("jump", add=1, **QUIET).history
    assert log["fitness.best"].iloc[-1] >= log["fitness.best"].iloc[-2]
    assert evo.load("jump").setup.space.genes[0] == evo.Gene("push_time", 0.2, 0.5, "s")


def test_an_old_run_can_be_evaluated_and_started_from():
    result = evo.load("push").evaluate(jobs=0)
    assert result.success == json.loads((RELEASED / "push/evaluation.json").read_text())["success"]
    start = {"start.run": "jump", "start.use": "population"}
    warm = evo.run("cmj", generations=3, population=12, overrides=start, **QUIET)
    assert len(warm.files.manifest["ancestors"]) == 12 + 1  # and its champion


def rewrite(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def test_a_built_in_model_that_was_rewritten_is_part_of_the_upgrade():
    rewrite("push/run.json", '"model": "', '"model": "0')
    assert "the MuJoCo model" in evo.resume("push", add=1, **QUIET).changes()


def test_an_old_comparison_is_picked_up_although_built_ins_have_changed():
    rewrite("comparison/plan.json", '": "', '": "0')
    overrides = {
        "optimizer": {"kind": "ga", "racing": False},  # the defaults that it ran under
        "validation.episodes": 2,
        "evaluation.episodes": 2,
        "evaluation.grid.friction": [0.5, 1.0],
    }
    options = {"generations": 2, "population": 4, "jobs": 0, "progress": False, "out": "comparison"}
    variants = ["strike-blind", "strike-nominal"]
    with pytest.raises(evo.InputError, match="other variants"):
        evo.compare(variants, overrides=overrides | {"timeout": 9.0}, **options)
    result = evo.compare(variants, seeds=3, overrides=overrides, **options)
    before = json.loads((RELEASED / "comparison/comparison.json").read_text())["variants"]
    for old, new in zip(before, result.variants, strict=True):
        assert [seed["objective"] for seed in old["seeds"]] == [
            seed["objective"] for seed in new.seeds[:2]
        ]


def test_a_friction_that_never_had_an_effect_does_not_stop_an_evaluation():
    rewrite("arm/run/run.json", '"arm_mass": {', '"paint_friction": {')
    assert evo.load("arm/run").evaluate(jobs=0).episodes == 2


def test_the_comparison_is_drawn_again_with_a_page_for_each_run():
    page = evo.plot("comparison")[-1].read_text()
    links = re.findall(r'href="(.*?report.html)"', page)
    assert len(links) == 4 and all(Path("comparison", link).is_file() for link in links)
