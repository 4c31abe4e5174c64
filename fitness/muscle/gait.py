"""Measurements of a walk, as means over its whole strides after the episode's first quarter.

BW is body weight. A term that ends in `_r` or `_l` is one leg's, and without that suffix it is the
mean of both. A measurement of strides is 0 for a walk that has none.
"""

from typing import Annotated

import numpy as np

from evo import Rollout

from . import _leg_metrics
from ._strides import CONTACT, SIDES, average_legs, legs_of, measure_legs, steady

Degrees = Annotated[float, "deg"]
Metres = Annotated[float, "m"]
BodyWeights = Annotated[float, "BW"]

SLOWEST = 0.1  # m/s; a walk that is slower is charged for its energy as if it were this fast


def speed(rollout: Rollout) -> Annotated[float, "m/s"]:
    """Along the floor."""
    x, time = (rollout[name][steady(rollout)] for name in ("com_x", "time"))
    return (x[-1] - x[0]) / (time[-1] - time[0]) if len(time) > 1 else 0.0


def speed_error(rollout: Rollout) -> float:
    """How far the speed is from the target, as a share of it."""
    return abs(speed(rollout) / rollout.constants["target_speed"] - 1)


def cadence(rollout: Rollout) -> Annotated[float, "steps/min"]:
    """Steps in a minute."""
    return average_legs(rollout, _leg_metrics.measure_cadence)


def stance_share(rollout: Rollout) -> float:
    """The share of a stride from heel strike to toe-off. A scuff in swing is not stance."""
    return average_legs(rollout, _leg_metrics.measure_stance_share)


def stance_share_r(rollout: Rollout) -> float:
    """The right leg's `stance_share`."""
    return measure_legs(rollout, _leg_metrics.measure_stance_share)["_r"]


def stance_share_l(rollout: Rollout) -> float:
    """The left leg's `stance_share`."""
    return measure_legs(rollout, _leg_metrics.measure_stance_share)["_l"]


def step_length(rollout: Rollout) -> Metres:
    """How far a heel is ahead of the other when it strikes."""
    return average_legs(rollout, _leg_metrics.measure_step_length)


def step_length_r(rollout: Rollout) -> Metres:
    """The right leg's `step_length`."""
    return measure_legs(rollout, _leg_metrics.measure_step_length)["_r"]


def step_length_l(rollout: Rollout) -> Metres:
    """The left leg's `step_length`."""
    return measure_legs(rollout, _leg_metrics.measure_step_length)["_l"]


def asymmetry(rollout: Rollout) -> float:
    """The largest left-right difference, over the mean, in step time, stance or step length."""
    if not (legs := legs_of(rollout)):
        return 0.0
    right, left = (leg.strikes for leg in legs)
    following = left[left.searchsorted(right[:-1]).clip(max=len(left) - 1)]
    left_step = np.mean((following - right[:-1]) / np.diff(right)).clip(0, 1)  # of a stride
    pairs = [(float(left_step), float(1 - left_step))]
    for metric in (_leg_metrics.measure_stance_share, _leg_metrics.measure_step_length):
        pairs.append((metric(rollout, legs[0]), metric(rollout, legs[1])))
    return max(2 * abs(a - b) / (abs(a) + abs(b)) if a != b else 0.0 for a, b in pairs)


def effort(rollout: Rollout) -> float:
    """The root mean square of the muscles' excitations."""
    return float(np.sqrt(np.mean(rollout.state["action"][steady(rollout)] ** 2)))


def cost_of_transport(rollout: Rollout) -> Annotated[float, "J/kg/m"]:
    """The metabolic energy above rest, for each kilogram and each metre."""
    power = rollout["metabolic_power"][steady(rollout)].mean()
    return power / rollout.constants["body_mass"] / max(speed(rollout), SLOWEST)


def peak_force(rollout: Rollout) -> BodyWeights:
    """The largest vertical force under a foot in a stride."""
    return average_legs(rollout, _leg_metrics.measure_peak_force)


def peak_force_r(rollout: Rollout) -> BodyWeights:
    """The right leg's `peak_force`."""
    return measure_legs(rollout, _leg_metrics.measure_peak_force)["_r"]


def peak_force_l(rollout: Rollout) -> BodyWeights:
    """The left leg's `peak_force`."""
    return measure_legs(rollout, _leg_metrics.measure_peak_force)["_l"]


def force_dip(rollout: Rollout) -> BodyWeights:
    """How far the mean force from 40 to 60% of stance is below the peaks on both sides of it."""
    return average_legs(rollout, _leg_metrics.measure_force_dip)


def force_dip_r(rollout: Rollout) -> BodyWeights:
    """The right leg's `force_dip`."""
    return measure_legs(rollout, _leg_metrics.measure_force_dip)["_r"]


def force_dip_l(rollout: Rollout) -> BodyWeights:
    """The left leg's `force_dip`."""
    return measure_legs(rollout, _leg_metrics.measure_force_dip)["_l"]


def hip_range(rollout: Rollout) -> Degrees:
    """How far the hip moves in a stride."""
    return average_legs(rollout, _leg_metrics.measure_hip_range)


def hip_range_r(rollout: Rollout) -> Degrees:
    """The right leg's `hip_range`."""
    return measure_legs(rollout, _leg_metrics.measure_hip_range)["_r"]


def hip_range_l(rollout: Rollout) -> Degrees:
    """The left leg's `hip_range`."""
    return measure_legs(rollout, _leg_metrics.measure_hip_range)["_l"]


def ankle_range(rollout: Rollout) -> Degrees:
    """How far the ankle moves in a stride."""
    return average_legs(rollout, _leg_metrics.measure_ankle_range)


def ankle_range_r(rollout: Rollout) -> Degrees:
    """The right leg's `ankle_range`."""
    return measure_legs(rollout, _leg_metrics.measure_ankle_range)["_r"]


def ankle_range_l(rollout: Rollout) -> Degrees:
    """The left leg's `ankle_range`."""
    return measure_legs(rollout, _leg_metrics.measure_ankle_range)["_l"]


def stance_knee(rollout: Rollout) -> Degrees:
    """The knee's deepest bend in the first half of stance."""
    return average_legs(rollout, _leg_metrics.measure_stance_knee)


def stance_knee_r(rollout: Rollout) -> Degrees:
    """The right leg's `stance_knee`."""
    return measure_legs(rollout, _leg_metrics.measure_stance_knee)["_r"]


def stance_knee_l(rollout: Rollout) -> Degrees:
    """The left leg's `stance_knee`."""
    return measure_legs(rollout, _leg_metrics.measure_stance_knee)["_l"]


def swing_knee(rollout: Rollout) -> Degrees:
    """The knee's deepest bend in swing."""
    return average_legs(rollout, _leg_metrics.measure_swing_knee)


def swing_knee_r(rollout: Rollout) -> Degrees:
    """The right leg's `swing_knee`."""
    return measure_legs(rollout, _leg_metrics.measure_swing_knee)["_r"]


def swing_knee_l(rollout: Rollout) -> Degrees:
    """The left leg's `swing_knee`."""
    return measure_legs(rollout, _leg_metrics.measure_swing_knee)["_l"]


def trunk_lean(rollout: Rollout) -> Degrees:
    """The trunk's lean from the vertical, positive forward."""
    return np.degrees(rollout["lean"][steady(rollout)].mean())


def stumbles(rollout: Rollout) -> float:
    """How far a foot's contacts in a stride are from one: a toe scuffs, or a heel bounces."""
    return average_legs(rollout, _leg_metrics.measure_stumbles)


def stumbles_r(rollout: Rollout) -> float:
    """The right leg's `stumbles`."""
    return measure_legs(rollout, _leg_metrics.measure_stumbles)["_r"]


def stumbles_l(rollout: Rollout) -> float:
    """The left leg's `stumbles`."""
    return measure_legs(rollout, _leg_metrics.measure_stumbles)["_l"]


def flight_share(rollout: Rollout) -> float:
    """The share of the time for which both feet are off the floor."""
    right, left = (rollout[f"foot_load{side}"][steady(rollout)] for side in SIDES)
    return float(np.mean(np.maximum(right, left) <= CONTACT))


def stays_up(rollout: Rollout) -> float:
    """1 if the body lasts the whole episode without a fall; otherwise 0."""
    return float(not rollout.ended)
