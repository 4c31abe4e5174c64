"""Gymnasium's rewards for its planar robots, summed over an episode."""

import numpy as np

from evo import Rollout


def progress(rollout: Rollout) -> float:
    """The forward speed, summed over the control periods. The first joint slides forward."""
    time, x = rollout["time"], rollout.state["qpos"][:, 0]
    return np.sum(np.diff(x) / np.diff(time))


def control_cost(rollout: Rollout) -> float:
    """The sum of the squared controls."""
    return np.sum(rollout.state["action"][:-1] ** 2)


def healthy_steps(rollout: Rollout) -> float:
    """The control periods that ended within the limits."""
    return len(rollout["time"]) - 1 - bool(rollout.ended)


def falls(rollout: Rollout) -> float:
    """1 if the episode ended early; otherwise 0."""
    return bool(rollout.ended)
