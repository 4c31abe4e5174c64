"""Your fitness terms. Each takes one rollout and returns one number; weights go in the TOML.

`python -m evo check experiment.toml` lists the channels, which are in SI units and radians.
"""

import numpy as np

from evo import Rollout


def excess_lean(rollout: Rollout) -> float:
    """Degrees of forward lean beyond 30, in the first 0.6 s."""
    lean = np.degrees(rollout.window(0, 0.6)["torso_pitch"])
    return max(0.0, lean.max() - 30)
