"""What is wrong with a walk, as terms to steer a search. BW is body weight."""

from typing import Annotated

import numpy as np

from evo import Array, Rollout

from . import _leg_metrics, gait
from ._strides import SIDES, Leg, LegMetric, legs_of, mean_of, measure_legs, steady

BodyWeights = Annotated[float, "BW"]

USUAL_SPEED = 1.25  # m/s, at which the bands hold
MARGIN = 0.15  # of a band's width, so that a walk stays inside when the time step is refined
MOST_ERROR = 0.05  # of the speed, and between the legs
MOST_FORCE, LEAST_FORCE = 1.3, 0.2  # BW: in stance, and once the heel has struck
LOADING_TIME = 0.12  # s
CLEARANCE = 0.02  # m: a safe gap under the heel and the toe
UPRIGHT = 6.0  # degrees


def _bands(rollout: Rollout) -> dict[LegMetric, tuple[float, float]]:
    """People's ranges. Their cadence and their steps each grow with the root of their speed."""
    pace = np.sqrt(rollout.constants["target_speed"] / USUAL_SPEED)
    return {
        _leg_metrics.measure_cadence: (95 * pace, 125 * pace),
        _leg_metrics.measure_stance_share: (0.57, 0.68),
        _leg_metrics.measure_peak_force: (1.0, 1.45),
        _leg_metrics.measure_force_dip: (0.1, 0.8),
        _leg_metrics.measure_hip_range: (35 * pace, 60 * pace),
        _leg_metrics.measure_stance_knee: (5, 30),
        _leg_metrics.measure_swing_knee: (50, 75),
        _leg_metrics.measure_ankle_range: (18, 45),
    }


def _measure_band_positions(rollout: Rollout) -> Array:
    """Return each leg's metrics as (bands, legs), with 0 and 1 at the ends of each band."""
    bands = _bands(rollout)
    values = np.array([list(measure_legs(rollout, metric).values()) for metric in bands])
    low, high = np.array(list(bands.values())).T[..., None]
    return (values - low) / (high - low)


def shortfall(rollout: Rollout) -> float:
    """For a walk that falls or has no strides, the share of the way that its feet did not go."""
    if not rollout.ended and legs_of(rollout):
        return 0.0
    target, duration = rollout.constants["target_speed"], rollout.constants["duration"]
    rear = min(rollout[f"heel_x{side}"][-1] for side in SIDES)
    return 1 - min(rear, target * rollout["time"][-1]) / (target * duration)


def wandering(rollout: Rollout) -> float:
    """The largest error in any stride's speed, as a share of the target."""
    x, time, target = rollout["com_x"], rollout["time"], rollout.constants["target_speed"]
    speeds = [np.diff(x[leg.strikes]) / np.diff(time[leg.strikes]) for leg in legs_of(rollout)]
    return max(
        (np.abs(own / target - 1).max() for own in speeds), default=gait.speed_error(rollout)
    )


def off_pace(rollout: Rollout) -> float:
    """The error in speed beyond 2.5%, up to 15% more. Without it, a fast walk sells its speed."""
    return min(max(0.0, gait.speed_error(rollout) - MOST_ERROR / 2), 3 * MOST_ERROR)


def headway(rollout: Rollout) -> float:
    """1 less the shortfall and the error in speed: a graded success, for `replay` to compare."""
    return 1 - shortfall(rollout) - gait.speed_error(rollout)


def oddness(rollout: Rollout) -> float:
    """How far each leg is from the middle 70% of eight of people's ranges. Each adds under 1."""
    excess = np.maximum(np.abs(_measure_band_positions(rollout) - 0.5) - 0.5 + MARGIN, 0)
    return float(np.sum(excess / (1 + excess)) / len(SIDES))


def overload(rollout: Rollout) -> BodyWeights:
    """How far each foot's peak force rises above 1.3 BW, as the mean of the two excesses."""
    peaks = measure_legs(rollout, _leg_metrics.measure_peak_force).values()
    return sum(max(0.0, peak - MOST_FORCE) for peak in peaks) / len(SIDES)


def jolting(rollout: Rollout) -> BodyWeights:
    """How far the force under a foot rises and falls in a stride, in all. Two humps make 3 BW."""

    def variation(leg: Leg) -> Array:
        return leg.each(np.add, np.abs(np.diff(rollout[f"foot_load{leg.side}"], prepend=0)))

    return mean_of(rollout, variation)


def bounce(rollout: Rollout) -> BodyWeights:
    """How far the force under a foot falls back below 0.2 BW, just after its heel strikes."""

    def dip(leg: Leg) -> Array:
        samples = leg.strikes[:-1, None] + np.arange(rollout["time"].searchsorted(LOADING_TIME))
        force = rollout[f"foot_load{leg.side}"].take(samples, mode="clip")
        falling = force < np.maximum.accumulate(force, axis=1)
        return LEAST_FORCE - force.min(axis=1, where=falling, initial=LEAST_FORCE)

    return mean_of(rollout, dip)


def dragging(rollout: Rollout) -> Annotated[float, "m/s"]:
    """How fast the feet move within 2 cm of the floor, weighted by how near to it they are."""
    part, total = steady(rollout), 0.0
    for side in SIDES:
        heel, toe, x = (rollout[name + side][part] for name in ("heel_z", "toe_z", "toe_x"))
        gap = np.minimum(heel, toe) - rollout.constants["sole_radius"]
        total += np.sum(np.abs(np.diff(x)) * (1 - gap[1:] / CLEARANCE).clip(0, 1))
    return total / np.ptp(rollout["time"][part]) if total else 0.0


def stop_moment(rollout: Rollout) -> Annotated[float, "N m/kg"]:
    """The mean moment on one leg's joint stops."""
    names = [f"{joint}_limit_moment{side}" for joint in ("hip", "knee", "ankle") for side in SIDES]
    total = sum(np.abs(rollout[name][steady(rollout)]).mean() for name in names)
    return total / len(SIDES) / rollout.constants["body_mass"]


def stoop(rollout: Rollout) -> Annotated[float, "deg"]:
    """How far the trunk's mean lean is from upright, beyond 6 degrees."""
    return max(0.0, abs(gait.trunk_lean(rollout)) - UPRIGHT)


def success(rollout: Rollout) -> float:
    """1 for an even walk at the target speed, with each leg in people's ranges; otherwise 0."""
    return float(
        not rollout.ended
        and bool((np.abs(_measure_band_positions(rollout) - 0.5) <= 0.5).all())
        and max(gait.speed_error(rollout), gait.asymmetry(rollout)) <= MOST_ERROR
        and gait.stumbles(rollout) == gait.flight_share(rollout) == 0
    )
