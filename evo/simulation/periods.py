"""Check that a time step can give a scene's control period."""

import math

from evo.errors import InputError
from evo.simulation.measuring import Simulator
from evo.simulation.scene import Scene, TracedScene

RELATIVE_TOLERANCE = 1e-3  # of a period, so that 1 / 60 s may be written as 0.01667


def round_period(period: float, timestep: float) -> float:
    """Return the positive whole multiple of `timestep` that is nearest to `period`, all in s."""
    rounded = max(1, round(period / timestep)) * timestep
    return period if math.isclose(rounded, period) else rounded


def require_whole_steps(scene: Scene) -> None:
    """Raise `InputError` unless `scene.control_period` is a multiple of its model's time step."""
    period, timestep = scene.control_period, scene.model.opt.timestep
    is_multiple = math.isclose(round_period(period, timestep), period, rel_tol=RELATIVE_TOLERANCE)
    if is_multiple or scene.overrides("simulate"):
        return
    step_counts = sorted({max(1, math.floor(period / timestep)), math.ceil(period / timestep)})
    valid_periods = " or ".join(f"{count * timestep:g}" for count in step_counts)
    raise InputError(
        f"control_period ({period:g} s) must be a whole multiple of the model's time step "
        f"({timestep:g} s). Use {valid_periods}, or change the model's `timestep`."
    )


def require_step_within_period(simulator: Simulator, timestep: float | None, key: str) -> None:
    """Raise `InputError` if `timestep`, in s, would lengthen the control period of `simulator`.

    `key` names the setting in the message. A `timestep` of None is the model's own.
    """
    scene = simulator.scene
    is_open_loop = simulator.controller.open_loop_until == math.inf
    acts_every_step = is_open_loop and isinstance(scene, TracedScene) and scene.plays_plans
    if timestep is None or acts_every_step or scene.overrides("simulate"):
        return
    if timestep > scene.control_period * (1 + RELATIVE_TOLERANCE):
        raise InputError(
            f"{key} ({timestep:g} s) must not exceed control_period ({scene.control_period:g} s). "
            "Use a shorter time step, or a longer control_period."
        )
