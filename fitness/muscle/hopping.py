"""Measurements of hopping in place. A hop runs from one lowest point of the body to the next.

The first quarter of an episode is left out, while the hops settle. BW is body weight.
"""

from functools import lru_cache
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from evo import Array, Rollout

from ._strides import CONTACT, SETTLING

CLEAR_FLIGHT, SHORTEST_FLIGHT = 0.1, 0.03  # s: that is asked for, and that counts as one
FARTHEST = 0.3  # m from the start


@lru_cache(maxsize=1)  # the terms of one rollout are measured one after another
def _bottoms(rollout: Rollout) -> NDArray[np.intp]:
    rising = rollout["com_vz"] > 0
    samples = 1 + np.flatnonzero(rising[1:] > rising[:-1])
    return samples[samples >= SETTLING * len(rising)]


def _each_hop(rollout: Rollout, reduction: np.ufunc, values: Array) -> Array:
    bottoms = _bottoms(rollout)
    if len(bottoms) < 2:
        return np.zeros(1)
    return np.asarray(reduction.reduceat(values[: bottoms[-1]], bottoms[:-1]))


def _steps(rollout: Rollout) -> Array:
    return np.diff(rollout["time"], prepend=0)


def _flights(rollout: Rollout) -> Array:
    return _each_hop(rollout, np.add, _steps(rollout) * (rollout["foot_load"] <= CONTACT))


def frequency(rollout: Rollout) -> Annotated[float, "Hz"]:
    """Hops in a second, or 0 if there are none."""
    period = _each_hop(rollout, np.add, _steps(rollout)).mean()
    return 1 / period if period else 0.0


def frequency_error(rollout: Rollout) -> float:
    """How far a hop's time is from the target's, on average, as a share of it, up to 1."""
    periods = _each_hop(rollout, np.add, _steps(rollout))
    return np.abs(periods * rollout.constants["target_frequency"] - 1).clip(max=1).mean()


def shortest_flight(rollout: Rollout) -> Annotated[float, "s"]:
    """The least time that any hop spends in the air."""
    return _flights(rollout).min()


def grounded(rollout: Rollout) -> float:
    """How far the hops are from flying for 0.1 s: 0 if all do, and 2 if none eases the load."""
    lightest = _each_hop(rollout, np.minimum, rollout["foot_load"]) if frequency(rollout) else 1
    return np.mean((1 - _flights(rollout) / CLEAR_FLIGHT).clip(0) + np.minimum(lightest, 1))


def hop_height(rollout: Rollout) -> Annotated[float, "m"]:
    """The centre of mass's highest point in a hop, above standing."""
    return _each_hop(rollout, np.maximum, rollout["above_standing"]).mean()


def peak_force(rollout: Rollout) -> Annotated[float, "BW"]:
    """The largest ground force in a hop."""
    return _each_hop(rollout, np.maximum, rollout["foot_load"]).mean()


def leg_stiffness(rollout: Rollout) -> Annotated[float, "kN/m"]:
    """The largest force over how far the centre of mass sinks while the feet are down."""
    height = rollout["com_z"]
    down = np.where(rollout["foot_load"] > CONTACT, height, 0)
    sink = (_each_hop(rollout, np.maximum, down) - _each_hop(rollout, np.minimum, height)).mean()
    return peak_force(rollout) * rollout.constants["weight"] / 1000 / sink if sink > 0 else 0.0


def travel(rollout: Rollout) -> Annotated[float, "m"]:
    """The farthest that the centre of mass gets from its start, in the whole episode."""
    return np.abs(rollout["com_x"] - rollout["com_x"][0]).max()


def effort(rollout: Rollout) -> float:
    """The root mean square of the muscles' excitations, in the whole episode."""
    return float(np.sqrt(np.mean(rollout.state["action"] ** 2)))


def stop_moment(rollout: Rollout) -> Annotated[float, "N m/kg"]:
    """The mean moment on the joints' stops, in the whole episode."""
    moments = [rollout[f"{joint}_limit_moment"] for joint in ("hip", "knee", "ankle")]
    return np.abs(moments).sum(axis=0).mean() / rollout.constants["body_mass"]


def shortfall(rollout: Rollout) -> float:
    """The share of the episode that a fall cut off."""
    return 1 - rollout["time"][-1] / rollout.constants["duration"] if rollout.ended else 0.0


def stays_up(rollout: Rollout) -> float:
    """1 if it does not fall; otherwise 0."""
    return float(not rollout.ended)


def success(rollout: Rollout) -> float:
    """1 if it stays up, within 0.3 m and 5% of the frequency, and every hop flies for 30 ms."""
    return float(
        not rollout.ended
        and frequency_error(rollout) <= 0.05
        and travel(rollout) <= FARTHEST
        and shortest_flight(rollout) >= SHORTEST_FLIGHT
    )
