"""How closely a jump follows a recorded one, and what the fitted body's muscles do."""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from evo import Array, Rollout

from ._push import push_of
from .jump import jump_height

ACCEPTS_EARLY_STOP = True  # nothing here looks past both take-offs

HEIGHT_MARGIN = 0.015  # m

BodyWeights = Annotated[float, "BW"]
Metres = Annotated[float, "m"]


def _rms(rollout: Rollout, gaps: Array, start: float = 0.0) -> float:
    first, stop = rollout["time"].searchsorted([start, rollout.events["recorded_takeoff"]])
    return np.sqrt(np.mean(gaps[first:stop] ** 2))


def _force_gaps(rollout: Rollout) -> Array:
    return (rollout["grf_z"] - rollout["recorded_grf_z"]) / rollout.constants["weight"]


def force_error(rollout: Rollout) -> BodyWeights:
    """The RMS gap from the recorded force, between its first movement and its take-off."""
    return _rms(rollout, _force_gaps(rollout), rollout.events["recorded_start"])


def descent_error(rollout: Rollout) -> BodyWeights:
    """The RMS gap from the recorded force, until the recorded descent is at its fastest."""
    before = rollout["time"] < rollout.events["recorded_takeoff"]
    return _rms(rollout, _force_gaps(rollout)[: rollout["recorded_com_vz"][before].argmin() + 1])


def timing_error(rollout: Rollout) -> Annotated[float, "s"]:
    """How far take-off, or else a fall or the end, is from the recorded take-off."""
    return abs(rollout["time"][push_of(rollout).end] - rollout.events["recorded_takeoff"])


def height_error(rollout: Rollout) -> Metres:
    """How far the apex is from the recorded one, either way."""
    return abs(jump_height(rollout) - rollout.constants["recorded_height"])


def height_miss(rollout: Rollout) -> Metres:
    """The height error beyond 1.5 cm, which is about what a force plate can tell."""
    return max(0.0, height_error(rollout) - HEIGHT_MARGIN)


def path_error(rollout: Rollout) -> Metres:
    """The RMS gap from the recorded COM's height, up to take-off."""
    return _rms(rollout, rollout["above_standing"] - rollout["recorded_com_z"])


def strength(rollout: Rollout) -> float:
    """The factor on every muscle's peak force."""
    return rollout.constants["strength"]


def _peak_force(muscle: str) -> Callable[[Rollout], float]:
    def peak(rollout: Rollout) -> BodyWeights:
        force = rollout[f"{muscle}_force"][: push_of(rollout).end + 1]
        return force.max() / rollout.constants["weight"]

    peak.__doc__ = f"The largest force of both legs' {muscle} before take-off."
    return peak


peak_gluteus_force = _peak_force("gluteus")
peak_hamstrings_force = _peak_force("hamstrings")
peak_rectus_force = _peak_force("rectus")
peak_vasti_force = _peak_force("vasti")
peak_gastrocnemius_force = _peak_force("gastrocnemius")
peak_soleus_force = _peak_force("soleus")
