"""`export`, `eval` and `replay` all notice whatever changes a champion's actions or score."""

import json
import os
from pathlib import Path

import pytest
from helpers import ARM, ARM_TERMS, PD, arm, quick

import evo

GOAL_AT_IMPORT = "from pathlib import Path\nGOAL = float(Path('goal.csv').read_text())\n"
GOAL_AT_IMPORT += PD.replace("(-1 -", "(GOAL -")
GOAL_FROM_ENVIRONMENT = "import os\nGOAL = float(os.environ['GOAL'])\n"
GOAL_FROM_ENVIRONMENT += PD.replace("(-1 -", "(GOAL -")


def run_arm(controller_source, **changes):
    experiment = arm(options={"duration": 0.3}, **changes)
    Path("pd.py").write_text(controller_source)
    return quick(experiment).folder


def list_reported_changes(directory):
    """Return what `eval` and each form of `replay` name, which must agree."""
    run = evo.load(directory)
    changes = run.evaluate(jobs=0).changed
    assert run.replay().changed == changes
    assert run.replay(timestep=0.001).changed == run.replay(generation=0).changed == changes
    return " ".join(changes)


def require_export_refused(directory, message):
    with pytest.raises(evo.InputError, match=message):
        evo.load(directory).export()
    assert not Path("policy.py").exists()


def test_an_edited_data_file_is_named_and_blocks_export_and_resume():
    Path("goal.csv").write_text("-1\n")
    directory = run_arm(GOAL_AT_IMPORT)
    assert list_reported_changes(directory) == ""

    Path("goal.csv").write_text("1\n")
    changes = list_reported_changes(directory)
    assert "goal.csv" in changes and "actions" in changes and "score" in changes
    require_export_refused(directory, r"goal\.csv changed since the run")
    with pytest.raises(evo.InputError, match=r"goal\.csv"):
        evo.resume(directory, jobs=0)

    Path("goal.csv").write_text("-1\r\n")
    assert evo.load(directory).export().exists()


def test_a_wider_control_range_blocks_export():
    directory = quick(arm(options={"controller": "linear", "duration": 0.3})).folder
    Path("arm.xml").write_text(ARM.replace("-5 5", "-50 50"))
    assert "the MuJoCo model" in list_reported_changes(directory)
    require_export_refused(directory, r"arm\.xml.*changed since the run")


def test_a_change_that_no_file_shows_is_detected(monkeypatch):
    monkeypatch.setitem(os.environ, "GOAL", "-1")
    directory = run_arm(GOAL_FROM_ENVIRONMENT)
    monkeypatch.setitem(os.environ, "GOAL", "-0.9")
    assert "the champion's score" in list_reported_changes(directory)
    require_export_refused(directory, "a data file or a library")
    assert not (directory / "evaluation.json").exists()


def test_other_actions_are_detected_where_every_metric_is_unchanged(monkeypatch):
    monkeypatch.setitem(os.environ, "GOAL", "-1")
    Path("constant.py").write_text("def alive(rollout):\n    return rollout['time'][-1]\n")
    directory = run_arm(GOAL_FROM_ENVIRONMENT, fitness=["constant.py"], objective={"alive": 1})
    monkeypatch.setitem(os.environ, "GOAL", "-0.9")
    assert list_reported_changes(directory) == "the champion's actions"
    require_export_refused(directory, "the champion's actions")


def test_an_edited_term_does_not_hide_other_actions(monkeypatch):
    monkeypatch.setitem(os.environ, "GOAL", "-1")
    directory = run_arm(GOAL_FROM_ENVIRONMENT)
    Path("hold.py").write_text(ARM_TERMS.replace("+ 1", "+ 2"))
    monkeypatch.setitem(os.environ, "GOAL", "1")
    require_export_refused(directory, "the champion's actions")


@pytest.mark.parametrize(("score_factor", "is_exported"), [(1.01, True), (1.2, False)])
def test_another_processor_excuses_only_a_small_drift(score_factor, is_exported):
    directory = run_arm(PD)
    manifest, champion = (
        json.loads((directory / n).read_text()) for n in ("run.json", "best.json")
    )
    manifest["versions"]["machine"] = "another"
    champion["objective"] *= score_factor
    (directory / "run.json").write_text(json.dumps(manifest))
    (directory / "best.json").write_text(json.dumps(champion))
    if is_exported:
        assert evo.load(directory).export().exists()
    else:
        require_export_refused(directory, "the champion's score")
