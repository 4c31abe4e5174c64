"""Measurements of one leg, each as a mean over its whole strides.

Every function takes a walker's `rollout` and one `leg` of it, from `legs_of`. BW is body weight.
"""

import numpy as np

from evo import Rollout

from ._strides import POINTS, Leg


def measure_cadence(rollout: Rollout, leg: Leg) -> float:
    """Return the steps per minute, at two for each stride of `leg`."""
    return float(120 / np.diff(rollout["time"][leg.strikes]).mean())


def measure_stance_share(rollout: Rollout, leg: Leg) -> float:
    """Return the fraction of a stride of `leg` from heel strike to toe-off."""
    return float(np.mean((leg.lifts - leg.strikes[:-1]) / np.diff(leg.strikes)))


def measure_step_length(rollout: Rollout, leg: Leg) -> float:
    """Return the distance in m from the other heel to the heel of `leg`, at its strikes."""
    separation = rollout["heel_x_r"][leg.strikes] - rollout["heel_x_l"][leg.strikes]
    return float(separation.mean() * (1 if leg.side == "_r" else -1))


def measure_peak_force(rollout: Rollout, leg: Leg) -> float:
    """Return the largest vertical force under `leg` in a stride, in BW."""
    return float(leg.each(np.maximum, rollout[f"foot_load{leg.side}"]).mean())


def measure_force_dip(rollout: Rollout, leg: Leg) -> float:
    """Return the smaller force peak of `leg` minus the mean from 40 to 60% of stance, in BW."""
    force = rollout[f"foot_load{leg.side}"][leg.stance()].mean(axis=0)
    first, middle, last = np.split(force, [int(0.4 * POINTS), int(0.6 * POINTS)])
    first_peak = first[POINTS // 8 :].max()  # excludes the impact of the heel strike
    return float(min(first_peak, last.max()) - middle.mean())


def measure_hip_range(rollout: Rollout, leg: Leg) -> float:
    """Return the range of motion of the hip of `leg` in a stride, in degrees."""
    return _measure_range(rollout, leg, "hip")


def measure_ankle_range(rollout: Rollout, leg: Leg) -> float:
    """Return the range of motion of the ankle of `leg` in a stride, in degrees."""
    return _measure_range(rollout, leg, "ankle")


def measure_stance_knee(rollout: Rollout, leg: Leg) -> float:
    """Return the peak knee flexion of `leg` in the first half of stance, in degrees."""
    flexion = rollout[f"knee{leg.side}"][leg.stance()[:, : POINTS // 2]]
    return float(np.degrees(flexion.max(axis=1).mean()))


def measure_swing_knee(rollout: Rollout, leg: Leg) -> float:
    """Return the peak knee flexion of `leg` in swing, in degrees."""
    return float(np.degrees(rollout[f"knee{leg.side}"][leg.swing()].max(axis=1).mean()))


def measure_stumbles(rollout: Rollout, leg: Leg) -> float:
    """Return the absolute difference between 1 and the contacts per stride of `leg`."""
    return abs(leg.contacts / len(leg.lifts) - 1)


def _measure_range(rollout: Rollout, leg: Leg, joint: str) -> float:
    angle = rollout[joint + leg.side]
    return float(np.degrees(np.mean(leg.each(np.maximum, angle) - leg.each(np.minimum, angle))))
