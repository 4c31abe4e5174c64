"""When a jump leaves the ground or falls, simulated or recorded."""

import numpy as np

from evo import Columns, Flags, Rollout

AIRBORNE = 0.025  # body weights; about the 20 N that force-plate studies use
SHORTEST_FLIGHT = 0.03  # s; a briefer gap in contact is a stumble
FALLEN = 0.55  # m below standing, at the nominal stature


def fallen(channels: Columns, constants: Columns) -> Flags:
    """The (simulations, samples) at which the centre of mass is too low to be squatting."""
    depth = constants["standing_height"][:, None] - channels["com_z"]
    return depth > FALLEN * constants["size"][:, None]


def taking_off(channels: Columns, constants: Columns) -> Flags:
    """The (simulations, samples) at which a rising body leaves the ground and stays off it.

    A flight that lasts until the last sample counts, however short.
    """
    time = channels["time"][0]
    airborne = channels["grf_z"] / constants["weight"][:, None] < AIRBORNE
    flight = round(SHORTEST_FLIGHT / (time[1] - time[0])) if len(time) > 1 else 1
    leaves = np.zeros_like(airborne)
    leaves[:, 1:] = airborne[:, 1:] > airborne[:, :-1]
    for row, sample in np.argwhere(leaves).tolist():
        rising = channels["com_vz"][row, sample] > 0
        leaves[row, sample] = rising and airborne[row, sample : sample + flight].all()
    return leaves


def landed(channels: Columns, constants: Columns, takeoff: Flags) -> Flags:
    """The (simulations, samples) at which the feet bear load after a take-off."""
    loaded = channels["grf_z"] >= AIRBORNE * constants["weight"][:, None]
    return loaded & np.logical_or.accumulate(takeoff, axis=1)


def of_recording(rollout: Rollout) -> dict[str, float]:
    """The events of a real jump. A person may squat deeper than the model without falling."""
    channels = {name: rollout[name][None] for name in rollout}
    (leaves,) = taking_off(channels, {"weight": np.array([rollout.constants["weight"]])})
    return {"takeoff": float(rollout["time"][leaves].min(initial=np.inf)), "fall": np.inf}
