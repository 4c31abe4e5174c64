"""Measurements of a jump's flight, its landing, and the standing that follows.

Heights are of the centre of mass (COM), above quiet standing. BW is body weight.
"""

from typing import Annotated

import numpy as np

from evo import Array, Rollout

from ._push import get_gravity, joints_of

Metres = Annotated[float, "m"]
BodyWeights = Annotated[float, "BW"]

# What a legal landing keeps to. Each has a margin, as the jump's limits do.
SPINS = -0.015, 0.05  # m²/s forward. Tipped back, a body has only its short heels to stand on
JOINT_MARGIN = 2.0  # degrees
MOST_FORCE, LEAST_FORCE = 6.0, 0.25  # BW
DEPTHS = 0.15, 0.36  # m

FIRST_CONTACT = 0.02  # s for the force to build up after touchdown
SHORTEST_STAND = 0.8  # s; an episode that stops sooner after touchdown proves no landing
SETTLING_TIME = 2.0  # s from touchdown to standing
FINAL_SPAN = 0.4  # s at the end of an episode, over which the body should be still
STILL_HEIGHT, STILL_SPEED, STILL_LEAN = 0.05, 0.1, 20.0  # m, m/s and degrees
STILL_TURN = 0.2  # rad from the lean at the start
CAPTURE_TIME = 0.3  # s; the square root of the COM's height over gravity (Hof and others 2005)
SAFEST = 0.025  # m ahead of the middle of the foot: a stretched calf keeps the heels light
LOST_BALANCE = 0.25  # m from there
CLEAR_HEIGHT = 0.25  # m; the lowest jump that counts as one


def _after_touchdown(rollout: Rollout, channel: str, wait: float = 0.0) -> Array:
    return rollout[channel][rollout["time"].searchsorted(rollout.events["touchdown"] + wait) :]


def _fell(rollout: Rollout) -> bool:
    return bool(rollout.ended) or rollout.events["fall"] < np.inf


def _stays_up(rollout: Rollout) -> bool:
    seen_through = rollout.events["touchdown"] + SHORTEST_STAND <= rollout["time"][-1]
    return seen_through and not _fell(rollout)


def landing_force(rollout: Rollout) -> BodyWeights:
    """The largest ground force after touchdown."""
    return _after_touchdown(rollout, "grf_z").max(initial=0) / rollout.constants["weight"]


def landing_depth(rollout: Rollout) -> Metres:
    """The lowest point below standing after touchdown."""
    return 0.0 - _after_touchdown(rollout, "above_standing").min(initial=0)


def stop_moment(rollout: Rollout) -> Annotated[float, "N m/kg"]:
    """The largest moment on any joint's stop, flight and landing included."""
    largest = max(np.abs(rollout[f"{joint}_limit_moment"]).max() for joint in joints_of(rollout))
    return largest / rollout.constants["body_mass"]


def final_sag(rollout: Rollout) -> Metres:
    """How far the COM ends from its standing height."""
    return abs(rollout["above_standing"][-1])


def final_speed(rollout: Rollout) -> Annotated[float, "m/s"]:
    """How fast the COM moves at the end."""
    return np.hypot(rollout["com_vx"][-1], rollout["com_vz"][-1])


def final_lean(rollout: Rollout) -> Annotated[float, "deg"]:
    """How far the trunk ends from upright."""
    return np.degrees(abs(rollout["torso_pitch"][-1]))


def _imbalance(rollout: Rollout) -> Array:
    """From touchdown on, how far the COM is heading from where it is safest, in m."""
    ahead, speed = (_after_touchdown(rollout, name) for name in ("com_ahead", "com_vx"))
    return np.abs(ahead + CAPTURE_TIME * speed - SAFEST)


def misstep(rollout: Rollout) -> Metres:
    """How far the feet touch down from where they would stop the COM over them, or 1."""
    return next(iter(_imbalance(rollout)), 1.0)


def unsteadiness(rollout: Rollout) -> float:
    """How far from balance the body is after touchdown, on average: 0 is perfect, 1 is fallen."""
    error = _imbalance(rollout) / LOST_BALANCE
    if not (len(error) and (_stays_up(rollout) or _fell(rollout))):
        return 1.0
    steadiness = np.maximum(0, (1 - error) / (1 + error))
    samples = len(error) if _stays_up(rollout) else SETTLING_TIME / rollout["time"][1]
    return 1 - steadiness.sum() / max(samples, len(error))


def unrest(rollout: Rollout) -> float:
    """How far the last 0.4 s are from standing still and upright: 0 is perfect, 1 is fallen."""
    if not _stays_up(rollout):
        return 1.0
    end = rollout.window(rollout["time"][-1] - FINAL_SPAN, np.inf)
    turned = np.abs(end["torso_pitch"] - rollout["torso_pitch"][0])
    moving = np.hypot(end["com_vx"], end["com_vz"]) / STILL_SPEED
    error = np.mean(np.abs(end["above_standing"]) / STILL_HEIGHT + moving + turned / STILL_TURN)
    return error / (4 + error)


def landing_effort(rollout: Rollout) -> float:
    """The mean squared activation from take-off to 1.2 s later, if the jumper stays up."""
    if not _stays_up(rollout):
        return 0.0
    landing = rollout.window(takeoff := rollout.events["takeoff"], takeoff + 1.2)
    return float(np.mean([landing[name] ** 2 for name in landing if name.endswith("_activation")]))


def spin(rollout: Rollout) -> Annotated[float, "m²/s"]:
    """Illegal: forward angular momentum at take-off, for each kilogram, outside -0.015 to 0.05."""
    flying = rollout["angular_momentum"][rollout["time"].searchsorted(rollout.events["takeoff"]) :]
    forward = flying[:1].sum() / rollout.constants["body_mass"]
    return max(0.0, SPINS[0] - forward, forward - SPINS[1])


def overreach(rollout: Rollout) -> Annotated[float, "deg"]:
    """Illegal: how far the joints enter the last 2 degrees of their ranges, short of a fall."""
    limits, total = rollout.constants, 0.0
    stop = rollout["time"].searchsorted(rollout.events["fall"]) + 1
    for joint in joints_of(rollout):
        angle = rollout[joint][:stop]
        room = min(angle.min() - limits[f"{joint}_min"], limits[f"{joint}_max"] - angle.max())
        total += max(0.0, JOINT_MARGIN - np.degrees(room))
    return total


def jolt(rollout: Rollout) -> Annotated[float, "N m/kg"]:
    """Illegal: the largest moment on a joint's stop, in a jump that stays up."""
    return stop_moment(rollout) if _stays_up(rollout) else 0.0


def impact(rollout: Rollout) -> BodyWeights:
    """Illegal: how far the landing's force rises above 6 BW."""
    return max(0.0, landing_force(rollout) - MOST_FORCE)


def bounce(rollout: Rollout) -> BodyWeights:
    """Illegal: how far ground force falls back below 0.25 BW after touchdown."""
    force = _after_touchdown(rollout, "grf_z", FIRST_CONTACT) / rollout.constants["weight"]
    return LEAST_FORCE - force.min(initial=LEAST_FORCE)


def stiffness(rollout: Rollout) -> Metres:
    """Illegal: how far short of 0.15 m a landing sinks, or how far beyond 0.36 m."""
    depth = landing_depth(rollout)
    return max(0.0, DEPTHS[0] - depth, depth - DEPTHS[1]) if _stays_up(rollout) else 0.0


def shortfall(rollout: Rollout) -> Metres:
    """How far the COM's highest point is below 0.27 m, which is a clear jump with a margin."""
    rise = np.maximum(rollout["com_vz"], 0) ** 2 / (2 * get_gravity(rollout))
    top = rollout["above_standing"] + rise
    return max(0.0, CLEAR_HEIGHT + 0.02 - top.max())


def stays_up(rollout: Rollout) -> float:
    """1 for a jump that lands and does not fall; otherwise 0."""
    return float(_stays_up(rollout))


def sticks(rollout: Rollout) -> float:
    """1 for a jump of at least 0.25 m that lands and ends standing still; otherwise 0."""
    return float(
        _stays_up(rollout)
        and rollout["above_standing"].max() >= CLEAR_HEIGHT
        and final_sag(rollout) <= STILL_HEIGHT
        and final_speed(rollout) <= STILL_SPEED
        and final_lean(rollout) <= STILL_LEAN
    )
