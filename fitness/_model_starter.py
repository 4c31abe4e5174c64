"""Your fitness terms. Each takes one rollout and returns one number; weights go in the TOML.

Read a joint or a sensor by name, as in rollout["elbow"]. `python -m evo check` lists them.
"""

import numpy as np

from evo import Rollout


def pose_error(rollout: Rollout) -> float:
    """The root mean square distance of MuJoCo's positions from their start, in m or rad."""
    positions = rollout.state["qpos"]
    return np.sqrt(np.mean((positions - positions[0]) ** 2)) if positions.size else 0.0


def effort(rollout: Rollout) -> float:
    """The mean squared control."""
    return np.mean(rollout.state["action"] ** 2)


def success(rollout: Rollout) -> float:
    """1 if the pose error is under 0.1; otherwise 0."""
    return float(pose_error(rollout) < 0.1)
