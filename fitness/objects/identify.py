"""How well guessed physics explain a recording. The weighted two are minus log probabilities."""

import numpy as np

from evo import Rollout


def misfit(rollout: Rollout) -> float:
    """Half the sum of squared errors, in units of the measurement noise."""
    return np.sum(rollout["residual"] ** 2) / 2


def surprise(rollout: Rollout) -> float:
    """How unlikely the guess is for the object's material."""
    return rollout.constants["prior_chi2"] / 2


def position_error(rollout: Rollout) -> float:
    """The root mean square error in units of the noise; about 1 when the fit is good."""
    return np.sqrt(np.mean(rollout["residual"] ** 2))
