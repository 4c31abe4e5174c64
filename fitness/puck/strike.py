"""Measurements of how a puck was struck."""

from evo import Rollout

ACCEPTS_EARLY_STOP = True  # the striker stops only after its last launch


def launches(rollout: Rollout) -> float:
    """How many times the puck was launched, not counting a probe."""
    return rollout["launches"][-1]


def friction_error(rollout: Rollout) -> float:
    """The controller's belief about friction, as a share of the truth, less one and unsigned."""
    return abs(rollout["friction_estimate"][-1] / rollout.constants["friction"] - 1)
