from dataclasses import replace

import mujoco
import numpy as np
import pytest
from helpers import search

import evo
from evo.experiment.loading import load_setup

tabletop = evo.builtin_scene("tabletop")
objects, SCENE = tabletop._objects, tabletop.Tabletop()
MATERIALS = SCENE.materials
LISTED = {  # density, friction, restitution
    "wooden block": (600, 0.4, 0.3),
    "rubber ball": (1100, 0.8, 0.7),
    "metal cylinder": (7800, 0.2, 0.5),
    "plastic cup": (1200, 0.35, 0.4),
    "soft sponge": (30, 0.6, 0.1),
}


@pytest.mark.parametrize("description", LISTED)
@pytest.mark.parametrize("height", [0.3, 0.2])
def test_a_drop_shows_the_listed_restitution(description, height):
    thing = objects.typical(description, MATERIALS)
    assert (thing.density, thing.friction, thing.restitution) == LISTED[description]
    model = SCENE.build(thing)
    data = mujoco.MjData(model)
    data.qpos[2] += height
    speeds = []
    for _ in range(400):
        mujoco.mj_step(model, data)
        speeds.append(data.qvel[2])
    assert max(speeds) / -min(speeds) == pytest.approx(thing.restitution, abs=0.05)


@pytest.mark.parametrize("description", LISTED)
def test_mass_and_inertia_follow_from_shape_and_density(description):
    thing = replace(objects.typical(description, MATERIALS), width=0.07, height=0.05)
    half, count = np.array([0.035, 0.035, thing.half_height]), 140
    axes = [(np.arange(count) + 0.5) / count * 2 * episode - episode for episode in half]
    x, y, z = np.meshgrid(*axes, sparse=True)
    radius = np.hypot(x, y)
    solid = {
        "block": radius < 1,
        "ball": np.hypot(radius, z) < 0.035,
        "cylinder": radius < 0.035,
        "cup": (radius < 0.035) & ((radius > 0.033) | (z < -0.023)),
    }[thing.shape] * np.full([count] * 3, thing.density * 8 * half.prod() / count**3)
    centre = (solid * z).sum() / solid.sum()
    body = SCENE.build(thing).body("puck")
    assert body.mass[0] == pytest.approx(solid.sum(), rel=0.03)
    assert body.ipos[2] == pytest.approx(centre, abs=5e-4)
    inertia = [(solid * (y**2 + (z - centre) ** 2)).sum()] * 2 + [(solid * radius**2).sum()]
    assert body.inertia == pytest.approx(inertia, rel=0.03)


def test_no_source_object_reaches_two_splits():
    setup, splits = load_setup("tabletop"), {}
    for seed, split in enumerate(["training", "validation", "test"] * 2):
        for episode in setup.draw(seed, split, 200):
            assert splits.setdefault(episode.labels["source"], split) == split
    assert len(splits) > 200


@pytest.mark.parametrize(
    ("description", "material", "shape", "width"),
    [
        ("A small Rubber ball", "rubber", "ball", 0.045),
        ("large metal can", "steel", "cylinder", 0.075),
        ("an oak wood block", "oak wood", "block", 0.06),
        ("a glasses case", "unknown", "block", 0.06),
    ],
)
def test_descriptions(description, material, shape, width):
    overrides = {"options.materials": {"oak wood": {"density": [750, 50]}}}
    setup = load_setup(
        "tabletop", overrides=overrides | {"phase.tune.dynamics.object": description}
    )
    assert setup.draw(0, "training", 1)[0].labels["material"] == material
    thing = objects.typical(description, setup.scene.materials)
    assert (thing.shape, thing.width) == (shape, pytest.approx(width))


def test_sources_follow_their_materials_prior():
    frictions = [objects.source("rubber ball", i, MATERIALS)[1].friction for i in range(500)]
    assert (np.mean(frictions), np.std(frictions)) == pytest.approx((0.8, 0.1), abs=0.015)


def play(name, params, count=8, **overrides):
    setup = load_setup(name, overrides=overrides)
    rollouts = list(
        setup.simulator.simulate(np.array([params] * count), setup.draw(0, "test", count))
    )
    return rollouts, np.mean([setup.terms["success"](rollout) for rollout in rollouts])


def test_only_a_touch_tells_the_cubes_apart():
    assert play("pair", [28, 0.4, 1.05, 0.5, 0.5, 0.001])[1] == 1
    assert play("pair-blind", [28, 0.4])[1] == play("pair-blind", [1.05, 0.5])[1] == 0


def test_only_a_tracker_keeps_hold_of_the_right_puck():
    gains = [0.15, 3, 0.014, 0.02]
    rollouts, success = play("occlusion", [*gains, 0.7, 0.3, 0.03, 0.5])
    assert success == 1 and 0 < play("occlusion-memoryless", gains)[1] < 1
    unlabelled = np.abs(rollouts[0]["first_x"] - rollouts[0]["puck_x"]) < 0.01
    assert 0.2 < unlabelled.mean() < 0.8 and not rollouts[0]["first_visible"].all()


def test_support_passes_from_the_middle_block_to_the_bottom_one():
    (rollout,), success = play("stack", [1.3, 0.076, 0.004], count=1)
    assert rollout.window(0.015, 0.02)["middle_supports_top"].all()
    assert rollout["paddle_touches_middle"].any() and not rollout["bottom_touches_top"][0]
    assert (
        success == rollout["bottom_supports_top"][-1] == rollout["floor_supports_middle"][-1] == 1
    )
    assert play("stack", [0.1, 0.06, 0])[1] == 0


def test_evolution_finds_the_knock():
    assert search("stack", generations=3)[0].champion["metrics"]["success"] > 0.8
