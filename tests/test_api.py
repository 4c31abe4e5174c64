import subprocess
import sys
from pathlib import Path

import pytest
from helpers import RANDOM_MASS, SLIDER, outcome, quick, slider

import evo

NOTEBOOK = f"""
import evo

class Mine(evo.builtin_scene({SLIDER!r}).Slider):
    duration = 0.5

goal = 0.3
phases = [dict(name="only", generations=2)]
experiment = dict(scene=Mine(), objective=lambda it: it["time"][-1] + goal, phase=phases)
for goal in (0.25, 2):
    print(evo.run(experiment, jobs=2, population=4, plots=False).champion.objective)
"""


def test_objects_defined_interactively_reach_the_workers():
    result = subprocess.run([sys.executable, "-c", NOTEBOOK], capture_output=True, text=True)
    assert result.stdout.split() == ["0.75", "2.5"], result.stderr


@pytest.mark.parametrize("jobs", [0, 2])
def test_an_edited_plug_in_takes_effect_at_once(jobs):
    Path("my.py").write_text("import helper\ndef score(rollout):\n    return helper.VALUE\n")
    for value in (1, 2):
        Path("helper.py").write_text(f"VALUE = {value}\n")
        assert quick(slider(), fitness="my.py:score", jobs=jobs).champion.objective == value


def test_a_run_reopens_with_its_history_and_the_callback_saw_each_line():
    def score(rollout):
        return rollout["x"][-1]

    heard = []
    run = quick(slider(), fitness=score, callback=heard.append)
    reopened = evo.load(run.folder)
    assert reopened.champion == run.champion
    assert reopened.history["objective.best"].tolist() == [
        line["objective"]["best"] for line in heard
    ]
    with pytest.raises(evo.InputError, match=r"objects=\[...\]"):
        reopened.replay()
    assert evo.load(run.folder, objects=[score]).replay().drift == 0


def test_built_in_objects_from_an_earlier_import_reach_the_workers():
    scene, jump = evo.builtin_scene("jumper").Jumper(), evo.builtin_fitness("jump")
    weights = {jump.jump_height: 1, (lambda rollout: jump.effort(rollout)): -1}
    experiment = {"scene": scene, "objective": weights, "phase": [{"name": "a", "generations": 1}]}
    metrics = quick(experiment, jobs=1, population=4).champion.metrics
    assert metrics.keys() == {"jump_height", "lambda"}


def test_a_runs_own_experiment_file_repeats_it():
    overrides = {"phase.gentle.weights.force": [0, -1], "phase.exact.dynamics": RANDOM_MASS}
    first = quick(slider(), seed=3, overrides=overrides)
    assert outcome(quick(first.folder / "experiment.toml", seed=3).folder) == outcome(first.folder)
