from pathlib import Path

import numpy as np
import pytest
from helpers import SLIDER, quick, slider, write_slider
from hypothesis import given
from hypothesis import strategies as st

import evo
from evo import InputError
from evo.experiment.files import parse_overrides
from evo.experiment.loading import load_setup

CMJ = load_setup("cmj-takeoff").experiment


def test_the_classic_curriculum_is_as_published():
    setup = load_setup("cmj-classic")
    crouch = {"early_crouch_depth": 25, "early_knee_flexion": 2, "early_torso_lean": -2}
    phases = [
        (phase.generations, {k: w for k, (w, _) in phase.weights.items()})
        for phase in setup.experiment.phase
    ]
    assert phases == [(40, crouch), (20, crouch | {"jump_height": 100}), (90, {"jump_height": 100})]
    assert setup.space.size == 9 * 20


def test_the_control_has_the_last_phase_throughout():
    naive = load_setup("cmj-naive").experiment
    assert [naive.weights(phase) for phase in naive.phase] == [CMJ.weights(CMJ.phase[-1])]
    assert (naive.generations, naive.optimizer) == (CMJ.generations, CMJ.optimizer)


@given(st.integers(3, 5000))
def test_rescaling_keeps_every_phase_in_proportion(total):
    lengths = [phase.generations for phase in CMJ.rescaled(total).phase]
    assert sum(lengths) == total and min(lengths) >= 1
    assert lengths == pytest.approx([total * length / 150 for length in (40, 20, 90)], abs=1.01)


def test_too_few_generations_keep_the_longest_phases_and_the_last():
    phases = load_setup("cmj", generations=3).experiment.phase
    assert [(p.name, p.generations) for p in phases] == [("jump", 1), ("refine", 1), ("stand", 1)]


def test_a_phase_can_be_put_after_another_and_then_changed():
    added = {"after": "gentle", "generations": 2}
    overrides = {"phase.middle": added, "phase.middle.episodes": 2}
    phases = load_setup(slider(), overrides=overrides).experiment.phase
    assert [(p.name, p.episodes) for p in phases] == [("gentle", 1), ("middle", 2), ("exact", 1)]
    with pytest.raises(InputError, match=r"phase\.middle\.after.*Did you mean 'gentle'"):
        load_setup(slider(), overrides={"phase.middle": added | {"after": "gentel"}})


def test_a_fitness_function_scores_whole_episodes_in_every_phase():
    phases = load_setup("cmj", fitness=lambda rollout: 0).experiment.phase
    assert {phase.duration for phase in phases} == {None}


def test_paths_are_relative_to_the_file_that_names_them():
    Path("base").mkdir()
    Path("base/terms.py").write_text("def error(rollout):\n    return 7\n")
    write_slider("base/base.toml", top='fitness = ["terms.py"]')
    Path("child.toml").write_text('extends = "base/base.toml"\n[phase.only]\ngenerations = 2\n')
    run = quick("child.toml")
    assert (run.champion.objective, len(run.history)) == (-7, 2)


def test_overrides_reach_any_key():
    settings = ["phase.jump.weights.effort=-1", "phase.*.episodes = 2", "optimizer.kind=cem"]
    settings += ["phase.0.dynamics.strength={uniform=[0.9,1.1]}", "objective.drift=0"]
    changed = load_setup("cmj-takeoff", overrides=parse_overrides(settings)).experiment
    assert changed.phase[2].weights.keys() == {"effort", *CMJ.objective}
    assert changed.objective == CMJ.objective | {"drift": 0}
    assert [phase.episodes for phase in changed.phase] == [2, 2, 2]
    assert changed.phase[0].dynamics["strength"].uniform == (0.9, 1.1)
    assert changed.optimizer.kind == "cem"


def test_a_file_saved_on_windows_reads_the_same():
    clean = Path(write_slider("clean.toml"))
    Path("windows.toml").write_bytes(b"\xef\xbb\xbf" + clean.read_bytes().replace(b"\n", b"\r\n"))
    assert load_setup("windows.toml").experiment == load_setup(clean).experiment


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[optimizer]\npopulaton = 8", r"optimizer.populaton: .*Did you mean 'population'.*kind"),
        ("optimizer.population = 1000000000", "less than or equal to 10000"),
        ("optimizer.population = true", "valid integer"),
        ('optimizer.kind = "pso"', "'ga', 'cma' or 'cem'"),
        ("[phase.jump]\nweights.jump_hight = 1", r"phase.jump.weights: .*'jump_height'"),
        ("[phase.jump]\nweights.effort = nan", "finite"),
        ("[phase.leap]\ngenerations = 1", "unknown phase 'leap'.*crouch, rise, jump"),
        ('[phase]\nname = "a"\ngenerations = 1', "double brackets"),
        ('[[phase]]\nname = "a"', "'generations' is missing"),
        ("genes.push_time = [0.5, 0.1]", "the lower one first"),
        ("genes.pushtime = 0.3", "Did you mean 'push_time'"),
        ('options.encoding = "spline"', "'graded' or 'knots'"),
        ("options.knot = 3", "Did you mean 'knots'"),
        ("phase.jump.dynamics.strength.uniform = [1.1, 0.9]", "wrong order"),
        ("phase.jump.dynamics.strength = [0.9, 1.1]", "uniform = "),
        ("phase.jump.dynamics.strength.unifrom = [0.9, 1.1]", "Did you mean 'uniform'"),
        ("phase.jump.dynamics.body_mass.uniform = [10, 80]", "not made for it.*30 and 150 kg"),
        ("phase.jump.dynamics = { strength = 0.6, body_mass = 120 }", "cannot leave a squat"),
        ("phase.jump.dynamics.mass = 70", "body_mass"),
        ("evaluation.grid.strength = [9]", "not admissible"),
        ('fitness = ["absent.py"]', "absent.py: no such file"),
        ('start.run = "nowhere"', "is not a run"),
        ("rollouts = 500", "run out before the last phase"),
        ("objective = = 1", "line 2"),
    ],
)
def test_a_bad_experiment_is_refused_before_anything_is_made(toml, message):
    Path("bad.toml").write_text(f'extends = "cmj"\n{toml}\n')
    with pytest.raises(InputError, match=message):
        quick("bad.toml")
    assert not Path("results").exists()


def test_extends_cannot_go_in_a_circle():
    Path("a.toml").write_text('extends = "a.toml"')
    with pytest.raises(InputError, match="leads back"):
        load_setup("a.toml")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def score(rollout:\n", r"my.py, line 1: syntax error"),
        ("import absent\n", r"my.py, line 1: ModuleNotFoundError"),
        ("def scores(rollout):\n    return 1\n", "unknown term 'score'. Did you mean 'scores'"),
        ("def score(rollout):\n    pass\n", r"my.py, line 1: .*returned None"),
        ("def score(rollout):\n    return rollout['x']\n", r"my.py, line 1: .*an array"),
        ("def score(rollout):\n    return rollout['y']\n", r"my.py, line 2: .*x, x_velocity"),
        ("def score(rollout, extra):\n    return 1\n", r"must take \(rollout\)"),
    ],
)
def test_a_bad_fitness_file_is_named_with_its_line(source, message):
    Path("my.py").write_text(source)
    with pytest.raises(InputError, match=message):
        quick(slider(), fitness="my.py:score")
    assert not Path("results").exists()


def test_broken_mjcf_is_named_with_its_line():
    Path("bad.xml").write_text("<mujoco>\n<worldbody><geom sise='1'/></worldbody></mujoco>")
    with pytest.raises(InputError, match=r"(?i)bad.xml.*sise.*line 2"):
        quick(slider(scene="mjcf", options={"model": "bad.xml"}))


def test_a_gene_with_bounds_in_the_wrong_order_is_refused():
    with pytest.raises(InputError, match="'gain' has bounds 2, 1"):
        evo.Gene("gain", 2, 1)


def test_inherited_weights_are_the_final_objectives_and_tables_can_be_replaced():
    settings = {
        "phase.exact.weights.force": -1,
        "objective": "success",
        "phase.gentle.weights": "force",
    }
    gentle, exact = load_setup(slider(), overrides=settings).experiment.phase
    assert (list(gentle.weights), list(exact.weights)) == (["force"], ["success", "force"])
    assert (
        not load_setup("push", overrides={"phase.tune.dynamics": {}}).experiment.phase[0].dynamics
    )


def test_a_function_must_be_in_the_file_that_is_named():
    Path("my.py").write_text("def mine(rollout):\n    return 1\n")
    with pytest.raises(InputError, match=r"unknown function 'force'.*mine"):
        load_setup(slider(), fitness="my.py:force")


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"genes": [("k", 0, 1)]}, r"Mine.genes must be a list, as in \[evo.Gene"),
        ({"dynamics": {"mass": 1.0}}, "Mine.dynamics must be like"),
        ({"control": lambda *arguments: None}, r"Mine.control\(\) must return an array"),
        ({"objection": lambda self, dynamics: dynamics["mass"]}, r"line \d+: KeyError"),
    ],
)
def test_mistakes_in_a_first_scene(parts, message):
    scene = type("Mine", (evo.builtin_scene(SLIDER).Slider,), parts | {"__module__": __name__})
    with pytest.raises(InputError, match=message):
        quick(slider(scene=scene))


def test_depth_without_end_gets_a_message():
    for i in range(600):
        Path(f"{i}.toml").write_text(f'extends = "{i + 1}.toml"')
    Path("lists.toml").write_text("options.a = " + "[" * 5000 + "]" * 5000)
    Path("tables.toml").write_text('extends = "cmj"\n' + "a." * 1000 + "a = 1")
    for file, message in {"0": "over 50 files", "lists": "nested", "tables": "nested"}.items():
        with pytest.raises(InputError, match=message):
            load_setup(f"{file}.toml")


@pytest.mark.parametrize("future", ["", "from __future__ import annotations"])
def test_a_fitness_file_may_import_compiled_functions_and_postpone_its_annotations(future):
    Path("my.py").write_text(
        f"{future}\n"
        "from typing import TYPE_CHECKING, Annotated\n"
        "from scipy.special import expit\n"
        "if TYPE_CHECKING:\n"
        "    from evo import Rollout\n"
        "def reach(rollout: Rollout) -> Annotated[float, 'm']:\n"
        "    return expit(rollout['x'][-1])\n"
    )
    assert load_setup(slider(), fitness="my.py:reach").terms["reach"].unit == "m"


def test_an_option_whose_annotation_cannot_be_checked_is_passed_as_it_is():
    class Weighted(evo.builtin_scene(SLIDER).Slider):
        def __init__(self, weights: np.ndarray, label: "Unimported", count: "int"):  # noqa: F821, UP037
            self.given = weights, label, count

    options = {"weights": [1, 2], "label": "a", "count": 3}
    assert load_setup(slider(scene=Weighted, options=options)).scene.given == ([1, 2], "a", 3)
    with pytest.raises(InputError, match=r"options\.count"):
        load_setup(slider(scene=Weighted, options=options | {"count": "many"}))
