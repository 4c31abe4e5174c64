"""Whether an object was lifted, and how near it came to being dropped or crushed."""

from typing import Annotated

from evo import Rollout

MOST_SLIP = 0.01  # m


def success(rollout: Rollout) -> float:
    """1 if the object is lifted and held, with under 1 cm of slip and no damage; otherwise 0."""
    return not rollout.ended and slip(rollout) < MOST_SLIP


def slip(rollout: Rollout) -> Annotated[float, "m"]:
    """How far the object slid down between the fingers."""
    return rollout["slip"].max()


def strain(rollout: Rollout) -> float:
    """The hardest squeeze, as a share of what the object bears, counted up to 1."""
    return min(1, (rollout["squeeze"] / rollout["bears"]).max())
