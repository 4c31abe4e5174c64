"""What the joints and muscles do in a jump, up to take-off. All are for each kilogram of body."""

from typing import Annotated

import numpy as np

from evo import Array, Rollout

from ._push import push_of

ACCEPTS_EARLY_STOP = True  # nothing here looks past take-off or a fall

Energy = Annotated[float, "J/kg"]
Moment = Annotated[float, "N m/kg"]
Power = Annotated[float, "W/kg"]


def _in_push(rollout: Rollout, channel: str) -> Array:
    return rollout[channel][: push_of(rollout).end + 1] / rollout.constants["body_mass"]


def _integral(rollout: Rollout, channel: str, least: float = -np.inf) -> float:
    time = rollout["time"][: push_of(rollout).end + 1]
    return float(np.trapezoid(np.maximum(_in_push(rollout, channel), least), time))


def hip_work(rollout: Rollout) -> Energy:
    """The net work of the hips up to take-off: what they give, less what the descent takes."""
    return _integral(rollout, "hip_power")


def knee_work(rollout: Rollout) -> Energy:
    """The net work of the knees up to take-off: what they give, less what the descent takes."""
    return _integral(rollout, "knee_power")


def ankle_work(rollout: Rollout) -> Energy:
    """The net work of the ankles up to take-off: what they give, less what the descent takes."""
    return _integral(rollout, "ankle_power")


def positive_hip_work(rollout: Rollout) -> Energy:
    """The work of the hips up to take-off, while their power is positive."""
    return _integral(rollout, "hip_power", least=0)


def positive_knee_work(rollout: Rollout) -> Energy:
    """The work of the knees up to take-off, while their power is positive."""
    return _integral(rollout, "knee_power", least=0)


def positive_ankle_work(rollout: Rollout) -> Energy:
    """The work of the ankles up to take-off, while their power is positive."""
    return _integral(rollout, "ankle_power", least=0)


def peak_hip_moment(rollout: Rollout) -> Moment:
    """The largest moment that extends the hips."""
    return -_in_push(rollout, "hip_moment").min()


def peak_knee_moment(rollout: Rollout) -> Moment:
    """The largest moment that extends the knees."""
    return -_in_push(rollout, "knee_moment").min()


def peak_ankle_moment(rollout: Rollout) -> Moment:
    """The largest moment that points the feet."""
    return -_in_push(rollout, "ankle_moment").min()


def peak_hip_power(rollout: Rollout) -> Power:
    """The largest power of the hips."""
    return _in_push(rollout, "hip_power").max()


def peak_knee_power(rollout: Rollout) -> Power:
    """The largest power of the knees."""
    return _in_push(rollout, "knee_power").max()


def peak_ankle_power(rollout: Rollout) -> Power:
    """The largest power of the ankles."""
    return _in_push(rollout, "ankle_power").max()


def metabolic_energy(rollout: Rollout) -> Energy:
    """What the muscles use above rest, by the model of Bhargava and others (2004)."""
    return _integral(rollout, "metabolic_power")
