"""Describe a scene to a controller: what can be seen, and what can be done."""

import numpy as np

from evo.core.controller import ActionRange, Plant
from evo.core.episode import Episode
from evo.simulation.actuators import compute_control_ranges
from evo.simulation.channels import control_names
from evo.simulation.dynamics import holding_controls
from evo.simulation.physics import Simulation
from evo.simulation.scene import Scene
from evo.simulation.trials import Trials

EPISODES = 8  # started, to see whether the starting pose is always the same


def plant_of(scene: Scene) -> Plant:
    """Start a few of the scene's episodes, and see what a controller would meet in them."""
    rng = np.random.default_rng(0)
    episodes = [scene.draw(rng, {}, "training") for _ in range(EPISODES)]
    trials = Trials({}, episodes, scene.parameters_of(episodes[0].dynamics))
    sim = scene.start(trials)
    actions = scene.action_ranges or _control_ranges(scene, sim)
    return Plant(actions, list(scene.observe(sim)), scene.duration)


def _control_ranges(scene: Scene, sim: Simulation) -> dict[str, ActionRange]:
    """Return each control's limits, and the value that holds the starting pose."""
    model = scene.model
    as_written = Simulation(model, Trials({}, [Episode()]))
    as_written.apply_edits(scene.keyframe)
    started = holding_controls(sim)
    rest = np.where(
        (started == started[0]).all(axis=0), started[0], holding_controls(as_written)[0]
    )
    low, high = compute_control_ranges(model, rest).T
    ranges = np.column_stack([low, high, rest.clip(low, high)]).tolist()
    return {name: ActionRange(*row) for name, row in zip(control_names(model), ranges, strict=True)}
