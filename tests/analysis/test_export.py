"""An exported policy repeats the champion's actions, with no evo to help it."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import ARM, ARM_TERMS, FEW_EPISODES, PD, ROOT, arm, quick, slider

import evo

PLAIN_LOOP = """
import sys
sys.modules["evo"] = None
import mujoco, numpy as np, policy

model = mujoco.MjModel.from_xml_path("arm.xml")
model.joint("elbow").stiffness = policy.MODEL.get("elbow_stiffness", 0)
data, act, actions = mujoco.MjData(model), policy.Policy(), []
mujoco.mj_forward(model, data)
for call in range(1, 101):
    seen = {"elbow": data.qpos[0], "elbow_velocity": data.qvel[0]}
    seen |= dict(zip(["jolt_x", "jolt_y", "jolt_z"], data.sensordata))
    data.ctrl = act([seen[name] for name in policy.INPUTS])
    actions.append(data.ctrl.copy())
    mujoco.mj_step(model, data, round((call * policy.PERIOD - data.time) / model.opt.timestep))
    mujoco.mj_forward(model, data)
np.save("actions.npy", actions)
"""
SENSED = ARM.replace("<geom", '<site name="tip" pos="0.3 0 0"/><geom').replace(
    "<actuator>",
    '<option timestep="0.004"/><sensor><accelerometer name="jolt" site="tip"/></sensor><actuator>',
)
ELABORATE = """from __future__ import annotations
import math
import numpy as np
from numpy import tanh
import evo, filters
from filters import Lag

genes = [evo.Gene('a "b"\\n', 0, 5)]
WEIGHTS = np.loadtxt(["0.3 0.7"])

def control(params: evo.Columns, seen, memory) -> evo.Array:
    genes = params['a "b"\\n']
    lag = memory.setdefault("lag", Lag())
    error = WEIGHTS[0] * lag(seen["elbow"]) + WEIGHTS[1] * filters.soft(seen["elbow_velocity"])
    return -genes * tanh(error) * math.e + np.sin(seen["time"])
"""
FILTERS = """from typing import NamedTuple

PERIOD = float("inf")

class Limits(NamedTuple):
    low: float = -PERIOD
    high: float = PERIOD

def soft(x, scale=2):
    return x.clip(*Limits()) / scale

class Lag:
    value = 0.0

    def __call__(self, x):
        self.value = soft(self.value + x)
        return self.value
"""


@pytest.mark.parametrize("controller", ["knots", "periodic", "linear", "mlp", "pd.py", "mine.py"])
def test_a_plain_mujoco_loop_repeats_the_actions(controller, command):
    Path("mine.py").write_text(ELABORATE)
    Path("filters.py").write_text(FILTERS)
    options = {"controller": controller, "reach": 0.5, "input_ranges": {"*_velocity": [-9, 11]}}
    run = quick(arm(SENSED, options, genes={"elbow_stiffness": [0, 2]}))
    assert "Wrote policy.py" in command("export", run.folder, "--out", "policy.py")
    assert run.export("again.py").is_file()  # after its plug-ins were imported anew
    expected = run.replay().rollout.state["action"][:100]
    for name in ("pd.py", "mine.py", "filters.py"):
        Path(name).unlink()
    subprocess.run([sys.executable, "-c", PLAIN_LOOP], check=True)
    assert np.ptp(expected) > 0.01
    assert np.load("actions.npy") == pytest.approx(expected, abs=1e-9, rel=0)


@pytest.mark.parametrize(
    "experiment",
    [
        "cmj-takeoff",
        "cmj-classic",
        "push",
        "strike",
        "occlusion",
        "pair",
        "stack",
        "tabletop",
        slider(),
    ],
    ids=lambda experiment: str(experiment)[:11],
)
def test_built_ins_and_one_file_scenes_export(experiment):
    brief = {"validation.episodes": 1, "evaluation": {"grid": {}, "episodes": 1}}
    run = quick(experiment, generations=3, population=4, overrides=brief | {"phase.*.episodes": 1})
    file, rollout = runpy.run_path(run.export()), run.replay().rollout
    policy = file["Policy"]()
    for sample, action in enumerate(rollout.state["action"][:-1]):
        values = [rollout[name][sample] for name in file["INPUTS"]]
        assert policy(values) == pytest.approx(action, abs=1e-9, rel=0)


@pytest.mark.parametrize("name", ["cmj", "cmj-robust"])
def test_reflexes_export(name):
    fixed = {"tone_gain": 0.1, "push_time": 0.0, "*_hold": 0.05, "*_onset": 0, "*_duration": 0.3}
    changes = {"genes": fixed, "options.start_depth": 0.2, "options.reflexes_from": 0.1}
    run = quick(name, generations=1, population=4, overrides=changes | FEW_EPISODES)
    file, rollout = runpy.run_path(run.export()), run.replay().rollout
    policy, seen = file["Policy"](), np.transpose([rollout[name] for name in file["INPUTS"]])
    assert rollout.events["touchdown"] < rollout["time"][-1]
    for sample, action in enumerate(rollout.state["action"][:-1]):
        assert policy(seen[max(0, sample - 1)]) == pytest.approx(action, abs=0.02)


def test_a_plan_followed_by_feedback_exports_from_the_jumper():
    Path("both.py").write_text(
        "import numpy as np, evo\n"
        "genes, inputs, open_loop_until = [evo.Gene('a', 0, 1)], ['knee'], 0.1\n"
        "def plan(params, start, times):\n"
        "    return np.outer(params['a'], times)[..., None] * np.ones(9)\n"
        "def control(params, seen, memory):\n"
        "    return np.outer(params['a'] * seen['knee'], np.ones(9))\n"
    )
    run = quick(
        "cmj-takeoff", generations=3, population=4, overrides={"options.controller": "both.py"}
    )
    policy, rollout = runpy.run_path(run.export())["Policy"](), run.replay().rollout
    actions = [policy([knee]) for knee in rollout["knee"][:-1]]
    assert np.array_equal(actions, rollout.state["action"][:-1])


@pytest.mark.parametrize(
    ("addition", "reason"),
    [
        ("from scipy.special import expit as extra", "extra from scipy"),
        ("import pandas\nextra = lambda x: x", "no source of its own"),
        ("import pandas\ndef extra(x):\n    return pandas.Series(x).values", "from pandas"),
        ("def extra(x):\n    import mujoco\n    return x", "imports mujoco"),
        ("THING = object()\ndef extra(x):\n    return x * bool(THING)", "THING, which holds"),
        ("def extra(x):\n    return x + ('__file__' in globals())", "acts differently"),
    ],
)
def test_what_cannot_be_exported_says_why(addition, reason):
    experiment = arm()
    Path("pd.py").write_text(PD.replace('seen["elbow"]', 'extra(seen["elbow"])') + addition)
    with pytest.raises(evo.InputError, match=f"pd cannot be exported: .*({reason})"):
        quick(experiment).export()
    assert not Path("policy.py").exists()


def test_a_fit_has_no_controller_to_export():
    with pytest.raises(evo.InputError, match="no controller to lift out"):
        quick("identify", generations=2, population=4).export()


def test_only_an_earlier_export_is_overwritten():
    run = quick(ROOT / "examples/pendulum/swing_up.toml", generations=1, population=4)
    assert run.export().read_text() == run.export().read_text()
    Path("notes.py").write_text("mine")
    with pytest.raises(evo.InputError, match="no exported policy"):
        run.export("notes.py")
    assert Path("notes.py").read_text() == "mine"


def test_a_law_that_was_edited_since_the_run_is_not_exported():
    run = quick(arm())
    Path("hold.py").write_text(ARM_TERMS.replace("+ 1", "+ 2"))
    assert evo.load(run.folder).export("new_terms.py").exists()
    Path("hold.py").write_text(ARM_TERMS)
    Path("pd.py").write_text(f"# A comment\n{PD}")
    assert evo.load(run.folder).export("commented.py").exists()
    Path("pd.py").write_text(PD.replace("(-1 -", "(1 -"))
    with pytest.raises(evo.InputError, match=r"pd\.py changed since the run"):
        evo.load(run.folder).export("flipped.py")
    assert not Path("flipped.py").exists()


def test_the_option_inputs_hides_the_rest_from_a_controller_file():
    lone = quick(arm(options={"inputs": ["elbow*"], "task": {"goal": 1}}))
    assert runpy.run_path(lone.export())["INPUTS"] == ["elbow", "elbow_velocity"]
    with pytest.raises(evo.InputError, match=r"pd\.py, line 7: unknown observation 'elbow_velo"):
        quick(arm(options={"inputs": ["elbow"]}))
