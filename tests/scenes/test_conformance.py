import numpy as np
import pytest
from helpers import SLIDER, slider

import evo
from evo.catalog import catalog
from evo.experiment.loading import load_setup

Slider = evo.builtin_scene(SLIDER).Slider
EXAMPLES = ["cmj", "sj", "cmj-classic", "push", "push-arm", "strike", "strike-blind", "tabletop"]
EXAMPLES += ["pair", "occlusion", "stack", "identify", "walk-robust", "hop", "strike-contact"]
EXAMPLES += ["grasp"]


@pytest.mark.parametrize("experiment", EXAMPLES)
def test_built_in_scenes_conform(experiment):
    assert evo.check_scene(experiment) == []


def test_every_experiment_loads_and_every_scene_is_covered():
    plain = set(catalog()["experiments"]) - {"cmj-fit"}  # which test_athlete.py gives a recording
    scenes = {name: load_setup(name).experiment.scene for name in plain}
    assert {scenes[name] for name in EXAMPLES} | {"mjcf", "athlete"} == set(catalog()["scenes"])


class Noisy(Slider):
    def control(self, params, seen, memory):
        return np.random.default_rng().random(len(seen["x"]))


class Nosy(Slider):
    def control(self, params, seen, memory):
        return params["bias"] - params["bias"].mean()


class Deaf(Slider):
    dynamics = {"wind": evo.Parameter(1.0)}

    def randomize(self, sim):
        pass


@pytest.mark.parametrize(
    ("scene", "fault"),
    [
        (Noisy, "different rollouts"),
        (Nosy, "other trials in its batch"),
        (Deaf, "'wind' has no effect"),
    ],
)
def test_faulty_scenes_are_caught(scene, fault):
    (found,) = evo.check_scene(slider(), scene=scene)
    assert fault in found


class Misdeclared(Slider):
    dynamics = {"mass": evo.Parameter(2.0)}  # the model's is 1

    def randomize(self, sim):
        sim.set_mass("cart", sim.dynamics["mass"])


class Meddling(Slider):
    def randomize(self, sim):
        super().randomize(sim)
        if "motor_gain" in sim.dynamics:
            sim.expand("dof_damping")[:] = 1


@pytest.mark.parametrize(("scene", "name"), [(Misdeclared, "mass"), (Meddling, "motor_gain")])
def test_a_nominal_value_that_changes_the_motion_is_caught(scene, name):
    (found,) = evo.check_scene(slider(), scene=scene)
    assert f"the nominal value of {name!r} changes the motion" in found


def test_a_scene_without_mujoco_may_declare_dynamics():
    class Decay(evo.Scene):
        genes, dynamics = [evo.Gene("start", 1, 2)], {"rate": evo.Parameter(1.0)}

        def simulate(self, trials):
            time = np.linspace(0, 1, 5)
            x = trials.params["start"][:, None] * np.exp(-np.outer(trials.dynamics()["rate"], time))
            return trials.rollouts({"time": time, "x": x})

    assert evo.check_scene(slider(), scene=Decay) == []
