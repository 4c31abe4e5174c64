"""Controllers as parts: stock ones and users' files, on any scene."""

from pathlib import Path

import numpy as np
import pytest
from helpers import ARM, arm, quick, rollouts_of

import evo

SERVO = ARM.replace(
    '<motor name="biceps" joint="elbow" ctrlrange="-5 5"/></actuator>',
    '<position name="biceps" joint="elbow" kp="20" kv="2" ctrlrange="-2 2"/></actuator>'
    '<option gravity="0 0 0"/><keyframe><key qpos="0.6"/></keyframe>',
)
REFLEX = """import numpy as np
from evo import Gene

MUSCLES = "gluteus hamstrings biceps_short iliopsoas rectus vasti gastrocnemius soleus tibialis"
genes = [Gene("gain", 0, 5)]

def control(params, seen, memory):
    rest = memory.setdefault("rest", [seen[f"{m}_activation"] for m in MUSCLES.split()])
    action = np.column_stack(rest)
    action[:, 7] += params["gain"] * np.maximum(0, seen["com_x"] + 0.3 * seen["com_vx"])
    return action
"""


def test_a_users_file_holds_the_arm():
    run = quick(arm(), generations=10, jobs=2)
    stiffness = run.champion.params["stiffness"]
    angle = run.replay().rollout["elbow"][-1]
    assert stiffness * (1 + angle) == pytest.approx(9.81 * 0.15 * np.cos(angle), abs=0.01)
    Path("pd.py").write_text(Path("pd.py").read_text().replace("-1 -", "-0.5 -"))
    assert evo.load(run.folder).changes() == [str(Path("pd.py").resolve())]


def test_a_feedback_file_drives_the_jumpers_muscles():
    Path("reflex.py").write_text(REFLEX)
    overrides = {"options.controller": "reflex.py"}
    assert evo.check_scene("cmj", overrides=overrides) == []
    (rollout,) = rollouts_of("cmj", {"gain": 2}, overrides=overrides)
    excitation, ticks = rollout["soleus_excitation"], np.arange(10, 3200, 10)
    lean = np.maximum(0, rollout["com_x"] + 0.3 * rollout["com_vx"])[ticks - 1]
    assert excitation[ticks] == pytest.approx(excitation[0] + 2 * lean, abs=1e-3)
    assert np.array_equal(excitation[ticks], excitation[ticks + 9])


@pytest.mark.parametrize("controller", ["knots", "periodic", "linear", "mlp"])
@pytest.mark.parametrize("name", ["cmj", "push", "strike", "occlusion", "pair", "stack"])
def test_each_stock_controller_runs_on_each_kind_of_scene(name, controller):
    overrides = {"options.controller": controller}
    first, second = rollouts_of(name, {}, {}, overrides=overrides, timestep=0.004)
    assert np.array_equal(first.state["action"], second.state["action"])
    assert np.isfinite(first.state["action"]).all() and not first.diverged


def test_linear_feedback_evolves_on_the_jumper_with_the_jump_terms():
    run = quick("cmj", overrides={"options.controller": "linear"}, generations=3, population=8)
    assert "jump_height" in run.champion.metrics and run.replay().drift == 0


@pytest.mark.parametrize("controller", ["knots", "linear", "mlp"])
def test_centred_actions_hold_the_starting_pose(controller):
    options = {"controller": controller, "centre": True}
    (rollout,) = rollouts_of(arm(SERVO, options), {})
    assert rollout["elbow"] == pytest.approx(0.6)
    (rollout,) = rollouts_of(arm(SERVO, options | {"centre": False}), {})
    assert rollout["elbow"][-1] == pytest.approx(0, abs=1e-3)


def test_reach_and_input_ranges_scale_the_law():
    options = {"controller": "linear", "centre": True, "reach": 0.25, "inputs": ["elbow"]}
    options["input_ranges"] = {"elb*": [0, 4]}
    (rollout,) = rollouts_of(arm(SERVO, options), {"biceps_elbow": 0.5, "biceps_bias": 0.1})
    level = 0.1 + 0.5 * (rollout["elbow"] - 2) / 2
    assert rollout["biceps_control"] == pytest.approx(0.6 + 0.5 * level)


def test_the_network_is_what_its_genes_say():
    genes = {"hidden0_elbow": 2, "hidden1_bias": 0.3, "biceps_hidden0": -0.5, "biceps_hidden1": 0.4}
    (rollout,) = rollouts_of(arm(options={"controller": "mlp", "hidden": 2}), genes)
    level = -0.5 * np.tanh(2 * rollout["elbow"]) + 0.4 * np.tanh(0.3)
    assert rollout["biceps_control"] == pytest.approx(5 * level)


def test_a_class_takes_options_and_may_plan_before_it_reacts():
    class Late(evo.Controller):
        genes, inputs, open_loop_until = [evo.Gene("gain", 0, 1)], ["elbow"], 0.5

        def __init__(self, plant, torque: float = 0.0):
            self.torque = torque

        def plan(self, params, start, times):
            return self.torque * np.outer(params["gain"], times)

        def control(self, params, seen, memory):
            assert list(seen) == ["time", "elbow"]
            return -seen["elbow"]

    (rollout,) = rollouts_of(arm(options={"controller": Late, "torque": 4}), {"gain": 0.5})
    expected = np.where(rollout["time"] < 0.499, 2 * rollout["time"], -rollout["elbow"])
    assert rollout["biceps_control"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("edit", "genes"),
    [
        (('kp="20"', 'kp="7"'), {"biceps_kp": 7}),
        (('kv="2"', 'kv="0.5"'), {"biceps_kv": 0.5}),
        (('damping="0.1"', 'damping="0.1" stiffness="3"'), {"elbow_stiffness": 3}),
        (('kp="20" kv="2"', 'kp="14" kv="4"'), {"biceps_gain": 2, "biceps_kp": 7}),
    ],
)
def test_a_gene_sets_the_model_as_editing_it_would(edit, genes):
    (edited,) = rollouts_of(arm(SERVO.replace(*edit), {"controller": "knots"}), {})
    tuned = arm(SERVO, {"controller": "knots"}, genes=dict.fromkeys(genes, (0.1, 30)))
    assert evo.check_scene(tuned) == []
    changed, other = rollouts_of(tuned, genes, {})
    assert changed["elbow"] == pytest.approx(edited["elbow"], abs=1e-12)
    assert np.abs(other["elbow"] - edited["elbow"]).max() > 1e-3


def test_a_gene_can_set_a_scenes_own_parameter():
    genes = {"genes.power": {"range": [0.8, 1.2], "sets": "strength"}}
    weak, strong = rollouts_of("sj", {"power": 0.8}, {"power": 1.2}, overrides=genes)
    assert (weak.constants["strength"], strong.constants["strength"]) == (0.8, 1.2)
    assert strong["vasti_force"].max() > 1.1 * weak["vasti_force"].max()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"options.controller": "linaer"}, "Did you mean 'linear'"),
        ({"options.controller": "missing.py"}, "no such file"),
        ({"options.controller": "hold.py"}, "hold is no controller"),
        ({"options.controller": 3}, "a stock name or a .py file"),
        ({"options.controller": "linear", "options.inputs": ["elbo"]}, "Did you mean 'elbow'"),
        ({"options.controller": "linear", "options.centr": True}, "Did you mean 'centre'"),
        ({"options.controller": "mlp", "options.hidden": 0}, "options.hidden: must be"),
        ({"genes.arm_mass": [0, 1]}, "a body needs mass"),
        ({"genes.arm_mass.start": 1}, "needs `range"),
        ({"genes.arm_mass": [1, 2], "phase.0.dynamics.arm_mass": 3}, "'arm_mass' sets it"),
    ],
)
def test_mistakes_are_refused(changes, message):
    with pytest.raises(evo.InputError, match=message):
        quick(arm(), overrides=changes)


def test_an_action_of_the_wrong_width_names_the_controls():
    arm()
    Path("pd.py").write_text(Path("pd.py").read_text().replace("elbow", "knee"))
    with pytest.raises(evo.InputError, match=r"pd.control\(\) must .* gluteus, hamstrings"):
        quick("cmj", overrides={"options.controller": "pd.py"})
