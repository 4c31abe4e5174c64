"""Heel strikes and toe-offs of one foot, distinguished from heel bounces and swing-phase scuffs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evo import Array, Rollout

CONTACT = 0.025  # BW; about the 20 N that force-plate studies use
MAX_SCUFF_IMPULSE = 0.2  # fraction of a stride's vertical impulse, before or after its stance
MAX_BOUNCE_DURATION = 0.1  # s off the floor between a heel strike and the load-bearing contact
MIN_STANCE_COUNT = 4  # an ambiguous final one is kept if the terms might lack a stride without it


class Stances(NamedTuple):
    """Sample indices of one foot's stances. The first is any that precedes its first stride."""

    strikes: NDArray[np.intp]  # first sample in contact
    toe_offs: NDArray[np.intp]  # first sample off the floor, or the end of the stride


def find_contacts(load: Array) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return each contact's start and exclusive stop index in the (samples,) `load`, in BW."""
    edges = np.flatnonzero(np.diff(load > CONTACT, prepend=False, append=False))
    return edges[::2], edges[1::2]


def find_stances(rollout: Rollout, side: str) -> Stances:
    """Return the stances in a walker's `rollout` of the foot on `side`, "_r" or "_l".

    A stance spans the contacts that carry the middle 60% of a stride's vertical impulse, and any
    heel bounces just before them. Every other contact is a scuff.
    """
    time, load = rollout["time"], rollout[f"foot_load{side}"]
    starts, stops = find_contacts(load)
    stride_starts = np.append(0, 1 + np.flatnonzero(np.diff(rollout[f"strides{side}"])))
    stride_stops = np.append(stride_starts[1:], len(time))

    impulse = np.append(0, np.cumsum(load * (load > CONTACT)))  # before each sample
    stride_impulses = impulse[stride_stops] - impulse[stride_starts]
    margins = MAX_SCUFF_IMPULSE * stride_impulses
    loading = impulse.searchsorted(impulse[stride_starts] + margins) - 1
    unloading = impulse.searchsorted(impulse[stride_stops] - margins) - 1

    is_after_swing = time[starts[1:]] - time[stops[:-1]] > MAX_BOUNCE_DURATION
    touchdowns = np.concatenate([[0], starts[:1], starts[1:][is_after_swing]])
    strikes = touchdowns[touchdowns.searchsorted(loading.clip(min=0), "right") - 1]
    strikes = np.maximum(strikes, stride_starts)
    toe_offs = np.append(stops, len(time))[stops.searchsorted(unloading, "right")]
    toe_offs = np.where(stride_impulses > 0, np.minimum(toe_offs, stride_stops), strikes)

    # If the previous stride began with a scuff, a final contact with little impulse may be one too.
    follows_scuff = len(strikes) > MIN_STANCE_COUNT and strikes[-2] > stride_starts[-2]
    if follows_scuff and stride_impulses[-1] < margins[-2]:
        return Stances(strikes[:-1], toe_offs[:-1])
    return Stances(strikes, toe_offs)
