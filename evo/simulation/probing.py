"""Watch a controller while it is simulated: whether it is used at all, and what it is shown."""

import copy
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from evo.core import Columns
from evo.core.rollout import Rollout
from evo.simulation.measuring import Chunk, Simulator


def watch(simulator: Simulator, chunk: Chunk) -> tuple[list[Rollout], list[Columns]]:
    """A chunk's rollouts, and a copy of the observations in each call of `control` or `plan`."""
    law, scene, shown = simulator.controller, simulator.scene, []

    def watched(method: str) -> Any:
        def call(params: Columns, seen: Columns, *others: Any) -> Any:
            shown.append(copy.deepcopy(seen))
            return getattr(law.source, method)(params, seen, *others)

        return call

    source: Any = SimpleNamespace(control=watched("control"), plan=watched("plan"))
    if law.source is scene:  # a simulate() of its own may call its control() directly
        source = scene = copy.copy(scene)
        vars(scene)["control"] = watched("control")
    spied = replace(simulator, scene=scene, controller=replace(law, source=source))
    return list(spied.simulate(chunk.params, chunk.episodes, chunk.timestep)), shown


def loop_problem(simulator: Simulator, chunk: Chunk) -> str:
    """Why the experiment's controller, limits or duration cannot work on its scene, or ""."""
    rollouts, shown = watch(simulator, chunk)
    scene, duration = simulator.scene, chunk.episodes[0].duration
    own_loop = f"{type(scene).__name__} has a simulate() of its own"
    if not shown and simulator.controller.source is not scene:
        return f"options.controller: {own_loop}, which uses no controller. Remove the option."
    if not shown and simulator.stay_within:
        return f"options.stay_within: {own_loop}, which cannot end early. Remove the option."
    if duration and rollouts[0]["time"][-1] > duration + scene.control_period:
        return f"duration: {own_loop}, which ignores `trials.duration`. Remove the key."
    if all(rollout.ended and len(rollout["time"]) == 1 for rollout in rollouts):
        return (
            f"episodes end as they start, with {rollouts[0].ended}. "
            "Widen options.stay_within to include the starting state."
        )
    return ""
