"""The steady strides of a walk."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from evo import Array, InputError, Rollout, builtin_scene

SIDES = ("_r", "_l")
SETTLING = 0.25  # the share of an episode that is left out, while the gait settles
CONTACT = 0.025  # BW; about the 20 N that force-plate studies use
POINTS = 40  # at which a stance and a swing are each looked at


@dataclass(frozen=True)
class Leg:
    """One leg's whole strides, each from a heel strike to the next. Integers are samples."""

    side: str
    strikes: NDArray[np.intp]  # one more than there are strides
    lifts: NDArray[np.intp]  # each stride's toe-off, or its end if the foot never lifts
    contacts: int  # separate ones, which should be one for each stride

    def stance(self) -> NDArray[np.intp]:
        """(strides, POINTS) samples, from heel strike to toe-off."""
        return _spaced(self.strikes[:-1], self.lifts)

    def swing(self) -> NDArray[np.intp]:
        """(strides, POINTS) samples, from toe-off to heel strike."""
        return _spaced(self.lifts, self.strikes[1:])

    def each(self, reduction: np.ufunc, values: Array) -> Array:
        """A reduction, such as `np.maximum`, of the values over each stride."""
        return np.asarray(reduction.reduceat(values[: self.strikes[-1]], self.strikes[:-1]))


@lru_cache(maxsize=1)  # the terms of one rollout are measured one after another
def legs_of(rollout: Rollout) -> list[Leg]:
    """Both legs, or neither if one makes no whole stride once the gait has settled."""
    if "strides_r" not in rollout.channels:
        raise InputError("the gait's terms need the strides of the walker scene. Use that scene.")
    legs, first = [], int(SETTLING * len(rollout["time"]))
    for side in SIDES:
        strikes, toe_offs = _load_walker().find_stances(rollout, side)
        is_steady = strikes > first
        strikes, toe_offs = strikes[is_steady], toe_offs[is_steady]
        if len(strikes) < 2:
            return []
        down = rollout[f"foot_load{side}"][strikes[0] : strikes[-1]] > CONTACT
        contact_count = np.count_nonzero(down > np.append(down[1:], False))
        legs.append(Leg(side, strikes, toe_offs[:-1], int(contact_count)))
    return legs


@cache
def _load_walker() -> ModuleType:
    """Return the walker's module, so that terms and charts share one definition of a stance."""
    return builtin_scene("walker")


def _spaced(starts: NDArray[np.intp], stops: NDArray[np.intp]) -> NDArray[np.intp]:
    return starts[:, None] + (stops - starts)[:, None] * np.arange(POINTS) // POINTS


type LegMetric = Callable[[Rollout, Leg], float]


def measure_legs(rollout: Rollout, metric: LegMetric) -> dict[str, float]:
    """Return `metric` of each leg of `rollout` by side, or 0 for both if there are no strides."""
    return dict.fromkeys(SIDES, 0.0) | {leg.side: metric(rollout, leg) for leg in legs_of(rollout)}


def average_legs(rollout: Rollout, metric: LegMetric) -> float:
    """Return the mean of `metric` over the legs of `rollout`, or 0 if there are no strides."""
    return sum(measure_legs(rollout, metric).values()) / len(SIDES)


def mean_of(rollout: Rollout, measure: Callable[[Leg], Array | float]) -> float:
    """The mean of a measurement over both legs' strides, or 0 if there are none."""
    return float(sum(np.mean(measure(leg)) for leg in legs_of(rollout)) / len(SIDES))


def steady(rollout: Rollout) -> slice:
    """The right leg's whole strides, or if there are none, all after the first quarter."""
    if legs := legs_of(rollout):
        return slice(legs[0].strikes[0], legs[0].strikes[-1] + 1)
    return slice(int(SETTLING * len(rollout["time"])), None)
