"""A standing long jump, as one term of your own."""

from typing import Annotated

import numpy as np

import evo

ACCEPTS_EARLY_STOP = True  # nothing here looks past take-off or a fall
GRAVITY = 9.81  # m/s²
LANDING_DEPTH = 0.25  # m below standing: about where the centre of mass is when the heels land


def distance(rollout: evo.Rollout) -> Annotated[float, "m"]:
    """How far forward the centre of mass flies, by its parabola from take-off. A fall gets 0."""
    if rollout.events["takeoff"] >= rollout.events["fall"]:
        return 0.0
    push = rollout.window(0, rollout.events["takeoff"])
    drop, rise = max(0, push["above_standing"][-1] + LANDING_DEPTH), push["com_vz"][-1]
    flight = (rise + np.sqrt(rise**2 + 2 * GRAVITY * drop)) / GRAVITY
    return push["com_x"][-1] - push["com_x"][0] + push["com_vx"][-1] * flight
