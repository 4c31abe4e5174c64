"""What the stock controllers share. Each gives a level from -1 to 1 for each control."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from evo import Array, Columns, Controller, InputError, Plant, matching

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Ranges = dict[str, tuple[float, float]]


class Levels(Controller):
    """Level 0 is the middle of a control's range, or with `centre` what holds the starting pose.

    Levels -1 and 1 are `reach` times half that range to either side, within its limits.
    """

    inputs: Sequence[str] = ()

    def __init__(self, plant: Plant, centre: bool, reach: float) -> None:
        self.controls = list(plant.actions)
        self.low, self.high, rest = np.array(list(plant.actions.values()), float).reshape(-1, 3).T
        self.bottom, self.top = self.low, self.high
        if centre or reach != 1:
            middle = rest if centre else (self.low + self.high) / 2
            half = reach * (self.high - self.low) / 2
            self.bottom, self.top = middle - half, middle + half

    def to_controls(self, levels: Array) -> Array:
        """The controls for levels whose last axis is the controls'."""
        controls = self.bottom + (self.top - self.bottom) * (levels.clip(-1, 1) + 1) / 2
        return controls.clip(self.low, self.high)


class Feedback(Levels):
    """Reads the chosen `inputs`. One that has a range in `input_ranges` is -1 to 1 across it.

    One that has `input_limits` is first clipped to them, as a sensor saturates.
    """

    def __init__(
        self,
        plant: Plant,
        centre: bool,
        reach: float,
        inputs: Sequence[str] | None,
        input_ranges: Mapping[str, tuple[float, float]],
        input_limits: Mapping[str, tuple[float, float]],
    ) -> None:
        super().__init__(plant, centre, reach)
        offered = plant.observations
        self.inputs = matching(
            offered if inputs is None else inputs, offered, "channel", "options.inputs"
        )
        lows, highs = self._spans(offered, "input_ranges", input_ranges, 1.0)
        self.offset, self.scale = (lows + highs) / 2, 2 / (highs - lows)
        self.least, self.most = self._spans(offered, "input_limits", input_limits, np.inf)

    def _spans(
        self,
        offered: Sequence[str],
        option: str,
        given: Mapping[str, tuple[float, float]],
        default: float,
    ) -> Array:
        """An option's lower and upper values, (2, inputs, 1)."""
        spans = dict.fromkeys(offered, (-default, default))
        for pattern, (low, high) in given.items():
            if not -np.inf < low < high < np.inf:
                raise InputError(
                    f"options.{option}.{pattern}: give two finite numbers, the lower one first."
                )
            for name in matching([pattern], offered, "channel", f"options.{option}"):
                spans[name] = low, high
        return np.reshape([spans[name] for name in self.inputs], (-1, 2)).T[..., None]

    def read(self, seen: Columns) -> Array:
        """The scaled inputs, (inputs, simulations)."""
        values = np.array([seen[name] for name in self.inputs], float)
        values = values.reshape(-1, len(seen["time"]))
        return (np.minimum(np.maximum(values, self.least), self.most) - self.offset) * self.scale


def get_gene_names(units: Sequence[str], parts: Sequence[str]) -> list[str]:
    """Return UNIT_PART for each of `units`, and within it each of `parts`.

    A name that repeats an earlier one gets the suffix _2, _3 and so on.
    """
    names = [f"{unit}_{part}" for unit in units for part in parts]
    reserved = set(names)
    if len(reserved) == len(names):
        return names
    assigned: set[str] = set()
    for index, name in enumerate(names):
        number = 1
        while name in assigned and names[index] in reserved:
            number += 1
            names[index] = f"{name}_{number}"
        reserved.add(names[index])
        assigned.add(name)
    return names


def gene_table(params: Columns, units: Sequence[str], parts: Sequence[str]) -> Array:
    """The genes that `get_gene_names` names, as (parts, simulations, units)."""
    values = np.array([params[name] for name in get_gene_names(units, parts)])
    by_part = values.reshape(len(units), len(parts), -1).swapaxes(0, 1)
    return np.ascontiguousarray(by_part).swapaxes(1, 2)


def layer(table: Array, inputs: Array) -> Array:
    """(simulations, units) sums, from a `gene_table` of a bias and then each input's weight."""
    if not len(inputs):
        return table[0]
    # A running sum adds in one order, so no result depends on the size of its batch.
    return table[0] + np.cumsum(table[1:] * inputs[..., None], axis=0)[-1]
