import numpy as np

from evo import Rollout


def wobble(rollout: Rollout) -> float:
    """The pole's mean distance from upright, in radians."""
    return np.abs(rollout["tilt"]).mean()


def wander(rollout: Rollout) -> float:
    """The cart's mean distance from the middle, in metres."""
    return np.abs(rollout["slider"]).mean()


def success(rollout: Rollout) -> float:
    """1 if the pole is within 0.05 rad of upright for all of the last second."""
    return float(np.abs(rollout.window(3, 4)["tilt"]).max() < 0.05)
