"""Measurements of a stack whose middle block should be knocked out."""

from typing import Annotated

from evo import Rollout

ACCEPTS_EARLY_STOP = True  # blocks at rest stay where they are

BLOCK_HEIGHT = 0.03  # m


def success(rollout: Rollout) -> float:
    """1 if the top block ends flat on the bottom one, clear of the middle one and the paddle."""
    stacked = rollout["bottom_supports_top"][-1] and rollout["floor_supports_bottom"][-1]
    flat = rollout["top_z"][-1] - rollout["bottom_z"][-1] < BLOCK_HEIGHT + 0.002
    touches = ("bottom_touches_middle", "middle_touches_top", "paddle_touches_top")
    return float(stacked and flat and not any(rollout[name][-1] for name in touches))


def top_offset(rollout: Rollout) -> Annotated[float, "m"]:
    """How far the top block ends from above the bottom one, counted up to 0.1 m."""
    return min(0.1, abs(rollout["top_x"][-1] - rollout["bottom_x"][-1]))


def middle_travel(rollout: Rollout) -> Annotated[float, "m"]:
    """How far the middle block was sent."""
    return rollout["middle_x"][-1] - rollout["middle_x"][0]
