"""The part of a rollout that is the jump's push."""

from dataclasses import dataclass
from functools import lru_cache

from evo import Array, InputError, Rollout

EARTH_GRAVITY = 9.81  # m/s²


@dataclass(frozen=True)
class Push:
    """Its arrays end at take-off, or at a fall, or with the rollout."""

    height: Array  # m above standing
    speed: Array
    force: Array  # body weights
    took_off: bool
    start: int  # the sample of first contact, which only a drop jump has to wait for
    fastest: int  # the sample where the push is over
    end: int


@lru_cache(maxsize=1)  # the terms of one rollout are measured one after another
def push_of(rollout: Rollout) -> Push:
    """The push of a simulated or a recorded jump."""
    time, speed = rollout["time"], rollout["com_vz"]
    height = rollout["com_z"] - rollout.constants["standing_height"]
    force = rollout["grf_z"] / rollout.constants["weight"]
    if "takeoff" not in rollout.events:
        raise InputError("the jump's terms need the events of the jumper scene. Use that scene.")
    takeoff, fall = time.searchsorted([rollout.events["takeoff"], rollout.events["fall"]]).tolist()
    took_off = 0 < takeoff <= min(fall, len(time) - 1)
    end = takeoff if took_off else min(fall, len(time) - 1)
    stop = end + 1
    start = int((force[:stop] > 0).argmax()) if rollout.constants.get("drop_height") else 0
    fastest = start + int(speed[start:stop].argmax())
    return Push(height[:stop], speed[:stop], force[:stop], took_off, start, fastest, end)


def get_gravity(rollout: Rollout) -> float:
    """Return the gravity of `rollout` in m/s². A recording has the Earth's."""
    return rollout.constants.get("gravity_magnitude", EARTH_GRAVITY)


def joints_of(rollout: Rollout) -> list[str]:
    """The body's joints: hip, knee, ankle, and any others that its anatomy names."""
    named = [name.removesuffix("_min") for name in rollout.constants if name.endswith("_min")]
    return named or ["knee"]  # so that a recording, which has none, lacks their terms
