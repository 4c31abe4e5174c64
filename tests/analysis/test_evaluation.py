import json
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ARM, FEW_EPISODES, RANDOM_MASS, arm, quick, slider

import evo
from evo.analysis.baseline import paired_verdict
from evo.analysis.held_out import EpisodeResults, HeldOutSet
from evo.experiment.loading import load_setup
from evo.report import heldout, plotting
from evo.simulation.workers import Workers

GRID = {"friction": [0.25, 0.5, 0.75, 1.5]}


def guessing(guess, name="strike-nominal"):
    """A run whose champion guesses this friction."""
    overrides = {"genes.friction_guess": [guess, guess + 1e-6], "evaluation.episodes": 1}
    return quick(
        name, generations=1, population=4, overrides=overrides | {"validation.episodes": 2}
    )


def test_every_cell_has_the_same_tasks():
    held_out = HeldOutSet.of(load_setup("push"), seed=0)
    assert (
        len(held_out.episodes) == 600
        and len({str(episode.task) for episode in held_out.episodes}) == 24
    )
    assert [episode.task for episode in held_out.episodes[:24]] == [
        episode.task for episode in held_out.episodes[-24:]
    ]


def test_eval_gives_each_cell_and_both_sides_of_the_training_range(command):
    folder = guessing(0.5, "strike-blind").folder
    arguments = ["--grid", "friction=0.25,0.5,0.75,1.5", "--episodes", 10, "--jobs", 0, "--json"]
    result = json.loads(command("eval", folder, *arguments))
    cells = [
        (cell["dynamics"]["friction"], cell["success"], cell["episodes"])
        for cell in result["cells"]
    ]
    assert cells == [(0.25, 0, 10), (0.5, 1, 10), (0.75, 0, 10), (1.5, 0, 10)]
    assert (result["success"], result["inside"]["success"], result["outside"]["success"]) == (
        0.25,
        1 / 3,
        0,
    )
    assert result["interval"][0] < 0.25 < result["interval"][1]
    assert json.loads((folder / "evaluation-2.json").read_text()) == result
    assert len(json.loads((folder / "evaluation.json").read_text())["cells"]) == 8
    assert Path(folder, "plots", "evaluation-2.png").exists()


def test_a_baseline_is_called_only_when_the_difference_is_clear():
    right, near, wrong = guessing(0.5), guessing(0.51), guessing(0.1)

    def against(run, baseline, episodes=16):
        return run.evaluate(GRID, episodes, baseline, jobs=0).baseline

    assert against(right, wrong).difference == 0.25 and "better" in against(right, wrong).verdict
    assert "worse" in against(wrong, right).verdict
    assert "too small to call" in against(right, near).verdict
    for few in (1, 3):
        assert "too small to call" in against(right, wrong, episodes=few).verdict


def test_diverged_episodes_are_failures_and_are_shown():
    result = quick(slider()).evaluate({"cart_mass": [1, 0.001]}, jobs=0)
    assert [(cell.diverged, cell.episodes) for cell in result.cells] == [(0, 1), (1, 1)]
    assert result.cells[1].success == 0 and result.diverged == 1


def test_gains_can_be_tried_on_another_scene_and_results_group_by_label():
    overrides = {"validation.episodes": 2, "evaluation.episodes": 2, "phase.tune.episodes": 1}
    run = quick("tabletop", generations=1, population=4, overrides=overrides)
    groups = run.files.read("evaluation.json")["groups"]
    assert {name: group["episodes"] for name, group in groups["material"].items()} == dict.fromkeys(
        ["plastic", "rubber", "sponge", "steel", "wood"], 2
    )
    assert run.evaluate({"mass": [0.2]}, 2, on="push-arm", jobs=0).experiment == "push-arm"
    with pytest.raises(evo.InputError, match="no value for the gene 'probe_speed'"):
        run.evaluate(on="strike", jobs=0)


def test_a_range_that_never_widened_was_not_trained_on():
    phase = {"dynamics": {"cart_mass": {"uniform": [0.5, 9]}}, "widen": {"above": 2}}
    run = quick(slider(), overrides={"phase.exact": phase})
    assert [cell.inside for cell in run.evaluate({"cart_mass": [1, 9]}, jobs=0).cells] == [
        True,
        False,
    ]


def test_a_baseline_with_another_objective_is_refused():
    def error(rollout):
        return rollout["x"][-1]

    runs = [
        quick(
            {
                "scene": slider()["scene"],
                "objective": {error: mass},
                "phase": [{"name": "a", "generations": 1}],
            }
        )
        for mass in (1, 10)
    ]
    with pytest.raises(evo.InputError, match="cannot be compared"):
        runs[0].evaluate(baseline=runs[1], jobs=0)


def test_an_earlier_champions_evaluation_is_not_shown_as_the_present_ones():
    run = quick(slider())
    run.evaluate(jobs=0)
    assert run.files.evaluations()
    assert not evo.resume(run.folder, add=30, jobs=0, plots=False).files.evaluations()


@pytest.mark.parametrize("fault", ["timed_out", "crashed"])
def test_a_lost_episode_fails_alone_and_is_called_what_it_is(fault, command):
    def score(rollout):
        if rollout.episode.dynamics.get("cart_mass") == 3:
            time.sleep(1000) if fault == "timed_out" else os._exit(1)
        return 1.0

    run = quick(slider(timeout=1.0, evaluation={"success": "score"}), fitness=score)
    result = run.evaluate({"cart_mass": [1, 2, 3]}, jobs=1)
    assert [(cell.success, getattr(cell, fault)) for cell in result.cells] == [
        (1, 0),
        (1, 0),
        (0, 1),
    ]
    assert result.diverged == 0 and result.crashed + result.timed_out == 1
    assert f"1 {fault.replace('_', ' ')}" in run.plot()[-1].read_text()


@pytest.mark.parametrize(("file", "named"), [("my.py", True), ("bar.txt", False)])
def test_a_result_under_a_changed_plug_in_does_not_replace_the_saved_one(file, named, command):
    Path("bar.txt").write_text("0")
    Path("my.py").write_text(
        "def success(rollout):\n    return 0 + float(open('bar.txt').read())\n"
    )
    experiment = slider(validation={"episodes": 2, "dynamics": RANDOM_MASS})
    folder = quick(experiment | {"fitness": [*experiment["fitness"], "my.py"]}).folder
    saved = (folder / "evaluation.json").read_text()
    assert "evaluation.json" in command("eval", folder, "--jobs", 0)
    Path(file).write_text(Path(file).read_text().replace("0", "1"))
    printed = command("eval", folder, "--jobs", 0)
    assert ("Changed since the run" in printed and "my.py" in printed) == named
    assert (folder / "evaluation.json").read_text() == saved
    assert json.loads((folder / "evaluation-2.json").read_text())["success"] == 1


def test_episodes_with_nothing_random_need_no_interval_and_give_a_sure_verdict():
    good, bad = (
        quick(slider(genes={"stiffness": 40, "damping": 10, "bias": [0, 0.01]})),
        quick(slider(genes={"stiffness": [0, 1], "bias": 0})),
    )
    result = good.evaluate({"cart_mass": [0.9, 1, 1.1]}, baseline=bad, jobs=0)
    assert [part.interval for part in (result, *result.cells, result.baseline)] == [None] * 5
    assert "is better" in result.baseline.verdict


def test_many_small_wins_and_a_few_great_losses_are_not_called():
    gaps = np.repeat([0.1, -3.0], [38, 12])
    interval, verdict = paired_verdict(gaps, np.arange(50)[None], False, "b")
    assert interval[1] < 0 and "Neither" in verdict


def test_variants_of_one_source_object_count_as_one():
    held_out = HeldOutSet.of(load_setup("tabletop"), seed=0)
    sources = np.array([episode.labels["source"] for episode in held_out.episodes])
    assert all(np.ptp(held_out.clusters[1, sources == source]) == 0 for source in sources)
    many = HeldOutSet.of(load_setup("tabletop"), seed=0, count=400).clusters
    perfect = EpisodeResults(np.ones(2000), np.ones(2000), np.zeros(2000, np.int8), {}, many)
    assert perfect.summary(slice(None)).interval[0] == pytest.approx(0.025 ** (1 / 50), abs=0.005)


def test_one_sound_cell_among_many_that_crash_is_kept():
    def score(rollout):
        return 1.0 if rollout.episode.dynamics.get("cart_mass", 1) == 1 else os._exit(1)

    run = quick(slider(evaluation={"success": "score"}), fitness=score)
    result = run.evaluate({"cart_mass": [2, 1, 3, 4, 5, 6, 7, 8, 9]}, jobs=1)
    assert (result.crashed, result.cells[1].success) == (8, 1)


def test_each_cell_has_every_metric_and_the_plot_shades_only_what_was_trained():
    def travel(rollout):
        return rollout["x"][-1]

    push = {"stiffness": 0, "damping": 0, "bias": [1.999999, 2]}
    overrides = {"genes": push, "fitness": travel, "dynamics.cart_mass": {"uniform": [0.9, 1.2]}}
    run = quick(slider(), overrides=overrides)
    grid = {"cart_mass": [0.5, 1, 4]}
    result = run.evaluate(grid, episodes=1, baseline=run, metric="travel", jobs=0)
    travels = [cell.metrics["travel"] for cell in result.cells]
    assert travels == pytest.approx([2, 1, 0.25], rel=0.02)
    assert pd.read_csv(result.files[2])["travel"].tolist() == pytest.approx(travels)
    (axes,) = plotting.draw(heldout.sheet(result.record(), {}, {})).axes
    assert axes.get_ylabel() == "travel"
    assert axes.lines[0].get_xydata().T.tolist() == [grid["cart_mass"], travels]
    assert axes.lines[1].get_ydata().tolist() == travels
    (shade,) = axes.patches
    assert (shade.get_x(), shade.get_width()) == pytest.approx((0.9, 0.3))
    with pytest.raises(evo.InputError, match="travel"):
        run.evaluate(metric="travle", jobs=0)


@pytest.mark.parametrize(
    ("dynamics", "key", "inside", "outside", "trained"),
    [
        ({"*_mass": {"uniform": [0.5, 3]}}, "arm_mass", [0.05, 0.3], [0.04, 0.4], [[0.05, 0.3]]),
        ({"arm_mass": {"uniform": [0.2, 0.3]}}, "*_mass", [2, 3], [1, 4], [[2, 3]]),
        ({"*_mass": 2, "a*_mass": {"choice": [1, 3]}}, "arm_mass", [0.2, 0.6], [0.4], None),
        ({"*_mass": 2, "arm_mass": 1}, "arm_mass", [1], [0.2], [[1, 1]]),
        ({"*_sensor_noise": 0.1}, "elbow_sensor_noise", [0.1], [0], [[0.1, 0.1]]),
        ({"elbow_sensor_noise": 0.1}, "*_sensor_noise", [], [0, 0.1], []),
    ],
)
def test_a_pattern_and_its_parts_share_their_training_range(
    dynamics, key, inside, outside, trained
):
    experiment = arm(ARM.replace('mass="1"', 'mass="0.1"'), dynamics=dynamics)
    run = quick(experiment, generations=1, overrides=FEW_EPISODES)
    result = run.test(Workers(0), {key: [*inside, *outside]})
    assert [cell.dynamics[key] for cell in result.cells if cell.inside] == inside
    assert result.trained[key] == ([[0.2, 0.2], [0.6, 0.6]] if trained is None else trained)
