"""Measurements of two cubes, each of which should end at the goal straight ahead of it."""

from typing import Annotated

import numpy as np

from evo import Rollout

GOAL_RADIUS = 0.03  # m


def _misses(rollout: Rollout) -> list[float]:
    return [
        np.hypot(
            rollout[f"{side}_x"][-1] - rollout[f"{side}_goal"][0],
            rollout[f"{side}_y"][-1] - rollout[f"{side}_y"][0],
        )
        for side in ("left", "right")
    ]


def success(rollout: Rollout) -> float:
    """1 if both cubes end within 3 cm of their goals; otherwise 0."""
    return float(max(_misses(rollout)) <= GOAL_RADIUS)


def miss(rollout: Rollout) -> Annotated[float, "m"]:
    """The cubes' mean distance from their goals, each counted up to 0.3 m."""
    return np.minimum(_misses(rollout), 0.3).mean()
