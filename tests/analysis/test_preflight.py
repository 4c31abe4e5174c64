"""Faults that `run` and `check` refuse before a search starts."""

import time
from pathlib import Path

import numpy as np
import pytest
from helpers import ARM, ARM_TERMS, PD, arm, quick, rollouts_of, slider

import evo

COMMANDS = [quick, lambda experiment: evo.check(experiment, jobs=0)]


def create_arm_model(timestep):
    return ARM.replace("<mujoco>", f'<mujoco><option timestep="{timestep}"/>')


@pytest.mark.parametrize(("period", "suggestion"), [(0.001, "0.005,"), (0.0125, "0.01 or 0.015")])
def test_a_control_period_that_the_step_cannot_give_is_refused(period, suggestion):
    with pytest.raises(evo.InputError, match=rf"\({period} s\).*\(0.005 s\)\. Use {suggestion}"):
        quick(arm(create_arm_model(0.005), options={"control_period": period}))


@pytest.mark.parametrize(("timestep", "period"), [(0.002, 0.02), (0.003, 0.021), (0.05, 0.05)])
def test_the_default_control_period_is_a_whole_number_of_steps(timestep, period):
    (rollout,) = rollouts_of(arm(create_arm_model(timestep)), {"stiffness": 1, "damping": 0})
    assert np.diff(rollout["time"])[:-1] == pytest.approx(period)


def test_a_search_or_replay_step_longer_than_the_control_period_is_refused():
    with pytest.raises(evo.InputError, match=r"phase.exact.timestep \(0.1 s\).*\(0.05 s\)"):
        quick(slider(), overrides={"phase.exact.timestep": 0.1})
    with pytest.raises(evo.InputError, match=r"timestep \(0.1 s\).*\(0.05 s\)"):
        quick(slider()).replay(timestep=0.1)


@pytest.mark.parametrize("command", COMMANDS, ids=["run", "check"])
@pytest.mark.parametrize(
    "offset", ["1e-6 * next(CALLS)", "min(1, next(CALLS) / 20)", "1e-3 * random.random()"]
)
def test_a_controller_with_global_state_is_refused(command, offset):
    experiment = arm()
    header = "import itertools, random\nCALLS = itertools.count()\n"
    Path("pd.py").write_text(header + PD.replace("return ", f"return {offset} + "))
    with pytest.raises(evo.InputError, match="controller 'pd' or its scene is not repeatable"):
        command(experiment)
    assert not Path("results").exists()


def test_a_controller_that_mixes_rows_is_refused_but_not_one_that_rounds_by_batch_size():
    experiment = arm()
    Path("pd.py").write_text(PD.replace('seen["elbow"]', 'seen["elbow"].mean()'))
    with pytest.raises(evo.InputError, match="depends on the other trials in its batch"):
        quick(experiment)
    Path("pd.py").write_text(PD.replace("return ", "return 1e-12 * len(seen['time']) + "))
    assert quick(experiment).champion.objective > -1


def test_a_term_with_global_state_is_refused():
    experiment = arm()
    Path("hold.py").write_text("import random\n" + ARM_TERMS.replace("+ 1", "+ random.random()"))
    with pytest.raises(evo.InputError, match=r"the term 'error'.* is not repeatable"):
        quick(experiment)


@pytest.mark.parametrize("command", [evo.run, evo.check])
def test_a_term_that_always_hangs_is_refused_after_three_timeouts(command, tmp_path):
    def hang(rollout):
        with (tmp_path / "calls").open("a") as calls:
            calls.write("x")
        time.sleep(1000)

    with pytest.raises(evo.InputError, match=r"ran past timeout = 0\.5 s"):
        command(slider(timeout=0.5), fitness=hang, jobs=1)
    assert (tmp_path / "calls").read_text() == "xxx" and not Path("results").exists()
