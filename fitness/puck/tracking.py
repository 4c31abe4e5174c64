"""Measurements of a tracker."""

from typing import Annotated

import numpy as np

from evo import Rollout

ACCEPTS_EARLY_STOP = True  # no episode settles while the pucks are being carried

HANDOVER = 2.6  # s; the pucks have arrived, and the push begins


def tracking_error(rollout: Rollout) -> Annotated[float, "m"]:
    """The mean distance from the track to the right puck, until the push begins."""
    early = rollout.window(0, HANDOVER)
    return np.hypot(early["track_x"] - early["puck_x"], early["track_y"] - early["puck_y"]).mean()
