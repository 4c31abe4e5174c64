"""The crouch terms of the classic jump curriculum, each over its own time window."""

from typing import Annotated

import numpy as np

from evo import Rollout

ACCEPTS_EARLY_STOP = True  # the jumper never stops within the first 0.5 s


def early_crouch_depth(rollout: Rollout) -> Annotated[float, "m"]:
    """The centre of mass's lowest point below its start, in the first 0.3 s."""
    height = rollout.window(0, 0.3)["com_z"]
    return height[0] - height.min()


def early_knee_flexion(rollout: Rollout) -> Annotated[float, "deg"]:
    """The deepest knee bend in the first 0.3 s, capped at 90 degrees."""
    return min(90.0, np.degrees(rollout.window(0, 0.3)["knee"].max()))


def early_torso_lean(rollout: Rollout) -> Annotated[float, "deg"]:
    """The farthest lean from upright in the first 0.5 s."""
    return np.degrees(np.abs(rollout.window(0, 0.5)["torso_pitch"]).max())
