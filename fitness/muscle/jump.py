"""Measurements of a vertical jump, from the first movement to take-off.

Heights are of the centre of mass (COM), above quiet standing. BW is body weight.
"""

from typing import Annotated

import numpy as np

from evo import Rollout

from ._push import get_gravity, joints_of, push_of

ACCEPTS_EARLY_STOP = True  # nothing here looks past take-off or a fall

Metres = Annotated[float, "m"]
Speed = Annotated[float, "m/s"]
Degrees = Annotated[float, "deg"]
BodyWeights = Annotated[float, "BW"]

FIRST_MOVEMENT = 0.05  # BW of change in ground force
LOADING_SPAN = 0.02  # s over which a rise of ground force is measured

# What a legal jump keeps to. Each has a margin, so that a jump on the edge stays human when
# the time step is refined.
LEAST_FORCE = 0.15  # BW
MOST_FORCE = 2.8  # BW
MOST_DRIFT = 0.27  # m/s
MOST_LOADING_RATE = 20.0  # BW/s
JOINT_MARGIN = np.radians(3)
GOOD_HEIGHT = 0.36  # m; the lowest that counts as a success

SQUAT = {"torso_pitch": 45.0, "hip": 105.0, "knee": 92.0, "ankle": 32.0}  # degrees
SQUAT_DEADLINE = 0.6  # s


def jump_height(rollout: Rollout) -> Metres:
    """The apex above standing. After take-off the COM follows a parabola."""
    jump = push_of(rollout)
    return max(jump.height[jump.start :].max(), jump.height[-1] + flight_height(rollout))


def flight_height(rollout: Rollout) -> Metres:
    """The apex above take-off, which a heel raise does not add to."""
    return takeoff_velocity(rollout) ** 2 / (2 * get_gravity(rollout))


def takeoff_velocity(rollout: Rollout) -> Speed:
    """Upward speed as the feet leave the ground, or 0 if they never do."""
    jump = push_of(rollout)
    return jump.speed[-1] if jump.took_off else 0.0


def takeoff_time(rollout: Rollout) -> Annotated[float, "s"]:
    """From the first movement, or a drop's first contact, to take-off, a fall or the end."""
    jump = push_of(rollout)
    first = jump.start or (np.abs(jump.force - 1) > FIRST_MOVEMENT).argmax()
    return rollout["time"][jump.end] - rollout["time"][first]


def crouch_depth(rollout: Rollout) -> Metres:
    """The lowest point below standing."""
    return -push_of(rollout).height.min()


def knee_flexion(rollout: Rollout) -> Degrees:
    """The deepest knee bend."""
    return np.degrees(rollout["knee"][: push_of(rollout).end + 1].max())


def torso_lean(rollout: Rollout) -> Degrees:
    """The farthest lean from upright, either way."""
    return np.degrees(np.abs(rollout["torso_pitch"][: push_of(rollout).end + 1]).max())


def peak_force(rollout: Rollout) -> BodyWeights:
    """The largest ground force."""
    return push_of(rollout).force.max()


def least_force(rollout: Rollout) -> BodyWeights:
    """The smallest ground force before the push is over."""
    jump = push_of(rollout)
    return jump.force[jump.start : jump.fastest + 1 if jump.took_off else None].min()


def loading_rate(rollout: Rollout) -> Annotated[float, "BW/s"]:
    """The steepest rise of ground force over 20 ms."""
    force = push_of(rollout).force
    time = rollout["time"][: len(force)]
    return (force - np.interp(time - LOADING_SPAN, time, force)).max() / LOADING_SPAN


def peak_power(rollout: Rollout) -> Annotated[float, "W/kg"]:
    """The largest product of ground force and upward speed, for each kilogram."""
    jump = push_of(rollout)
    return get_gravity(rollout) * (jump.force * jump.speed).max()


def horizontal_speed(rollout: Rollout) -> Speed:
    """Speed forward or back at take-off."""
    return abs(rollout["com_vx"][push_of(rollout).end])


def effort(rollout: Rollout) -> Annotated[float, "s"]:
    """The integral of squared activation, averaged over the muscles."""
    stop, time = push_of(rollout).end + 1, rollout["time"]
    names = [name for name in rollout if name.endswith("_activation")] or ["activation"]
    return np.mean([rollout[name][:stop] ** 2 for name in names]) * time[stop - 1]


def upward_speed(rollout: Rollout) -> Speed:
    """The fastest rise, which rewards a push long before it is enough to leave the ground."""
    jump = push_of(rollout)
    return jump.speed[jump.fastest]


def squat_error(rollout: Rollout) -> float:
    """How far the bottom of the first descent is from a still, balanced squat; 0 is perfect."""
    jump = push_of(rollout)
    deadline = min(jump.end, int(np.searchsorted(rollout["time"], SQUAT_DEADLINE - 1e-9)))
    rising = (jump.speed[:deadline] > 0) & (jump.height[:deadline] < -0.03)
    bottom = int(rising.argmax()) if rising.any() else min(deadline, int(jump.height.argmin()))
    angles = [np.degrees(rollout[joint][bottom]) - goal for joint, goal in SQUAT.items()]
    pose = np.sqrt(np.dot(angles, angles) / len(angles)) / 20  # 20 degrees off counts 1
    sway = abs(rollout["com_x"][bottom] - rollout["com_x"][0]) / 0.2  # and so does 0.2 m
    return pose + sway + abs(rollout["com_vx"][bottom]) / 2 + abs(jump.speed[bottom]) / 4


def unloading(rollout: Rollout) -> BodyWeights:
    """Illegal: how far ground force falls below 0.15 BW, as when the feet are pulled up."""
    return max(0.0, LEAST_FORCE - least_force(rollout))


def overload(rollout: Rollout) -> BodyWeights:
    """How far ground force rises above 2.8 BW, for a study that caps it."""
    return max(0.0, peak_force(rollout) - MOST_FORCE)


def stamping(rollout: Rollout) -> Annotated[float, "BW/s"]:
    """Illegal: how much faster than 20 BW/s ground force rises, as when a heel slaps down."""
    return max(0.0, loading_rate(rollout) - MOST_LOADING_RATE)


def drift(rollout: Rollout) -> Speed:
    """Illegal: horizontal speed at take-off beyond 0.27 m/s."""
    return max(0.0, horizontal_speed(rollout) - MOST_DRIFT)


def joint_limit(rollout: Rollout) -> Degrees:
    """Illegal: how far the joints enter the last 3 degrees of their ranges during the push."""
    stop, limits, total = push_of(rollout).fastest + 1, rollout.constants, 0.0
    for joint in joints_of(rollout):
        angle = rollout[joint][:stop]
        room = min(angle.min() - limits[f"{joint}_min"], limits[f"{joint}_max"] - angle.max())
        total += max(0.0, JOINT_MARGIN - room)
    return np.degrees(total)


def dip(rollout: Rollout) -> Metres:
    """Illegal in a squat jump: how far the COM sinks below where it started."""
    height = push_of(rollout).height
    return height[0] - height.min()


def success(rollout: Rollout) -> float:
    """1 for a jump of at least 0.36 m that is legal, without the margins; otherwise 0."""
    return float(
        jump_height(rollout) >= GOOD_HEIGHT
        and least_force(rollout) >= 0.05
        and horizontal_speed(rollout) <= 0.3
        and joint_limit(rollout) < np.degrees(JOINT_MARGIN)
    )
