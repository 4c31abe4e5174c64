"""Keep an episode's steps and memory within limits, and size batches to match."""

import math

from evo.errors import InputError
from evo.simulation.scene import Scene, TracedScene

MOST_STEPS = 2_000_000  # in an episode, and in a batch, which has to finish within the timeout
MOST_EPISODE_BYTES, BATCH_BYTES = 500e6, 250e6
BYTES_A_VALUE = 24  # a float64, and the copies made on its way into a rollout
BYTES_IN_PLACE = 12  # where a rollout reads the log itself, and only a few channels are derived


def batch_size(scene: Scene, timestep: float | None, duration: float | None = None) -> int:
    """How many episodes to simulate at once. Refuses an episode that is too long by itself."""
    model = scene.model
    timestep, duration = timestep or model.opt.timestep, duration or scene.duration
    if not (0 < duration < math.inf and 0 < scene.control_period < math.inf):
        raise InputError("the scene's duration and control_period must be finite and above 0.")
    if not model.nv:  # it does not step MuJoCo, so there is no telling what it costs
        return scene.batch_size
    steps = duration / timestep
    every_step, bytes_a_value = scene.overrides("simulate"), BYTES_A_VALUE
    if isinstance(scene, TracedScene):
        every_step = scene.every_step
        bytes_a_value = BYTES_A_VALUE if every_step else BYTES_IN_PLACE
    samples = steps if every_step else min(steps, duration / scene.control_period)
    values = 2 * (model.nq + model.nv + model.nu) + model.na + model.nout + model.nsensordata
    memory = (samples + 1) * values * bytes_a_value
    if steps > MOST_STEPS or memory > MOST_EPISODE_BYTES:
        raise InputError(
            f"an episode of {duration:g} s at a {timestep * 1000:g} ms step takes "
            f"{steps:,.0f} steps and about {memory / 1e6:,.0f} MB, and the limits are "
            f"{MOST_STEPS:,} and {MOST_EPISODE_BYTES / 1e6:.0f} MB. "
            "Shorten the duration, or lengthen the time step."
        )
    return max(1, int(min(scene.batch_size, MOST_STEPS / steps, BATCH_BYTES / memory)))
