"""Open loop: each control follows straight lines through evenly spaced knots."""

from typing import Annotated

import numpy as np
from pydantic import Field

from evo import Array, Columns, Gene, InputError, Plant

from ._levels import Levels, Positive, gene_table


class Knots(Levels):
    """The genes are CONTROL_0, CONTROL_1 and so on. After the last knot, its value holds."""

    def __init__(
        self,
        plant: Plant,
        knots: Annotated[int, Field(ge=2, le=1000)] = 8,
        span: Positive | None = None,  # s from the first knot to the last; by default the episode
        levels: bool = True,  # or else the genes are the controls themselves
        centre: bool = False,
        reach: Positive = 1.0,
    ) -> None:
        if not levels and (centre or reach != 1):
            raise InputError("options: `centre` and `reach` apply to levels. Set levels = true.")
        super().__init__(plant, centre, reach)
        self.levels, self.times = levels, np.linspace(0, span or plant.duration, knots)
        self.parts = [str(knot) for knot in range(knots)]
        self.genes = [
            Gene(f"{control}_{part}", -1.0 if levels else low, 1.0 if levels else high)
            for control, (low, high, _) in plant.actions.items()
            for part in self.parts
        ]

    def plan(self, params: Columns, start: Columns, times: Array) -> Array:
        knots = gene_table(params, self.controls, self.parts).swapaxes(0, 1)
        place = np.interp(times, self.times, np.arange(len(self.times)))
        before = np.minimum(place.astype(int), len(self.times) - 2)
        values = knots[:, before] + (place - before)[:, None] * np.diff(knots, axis=1)[:, before]
        return self.to_controls(values) if self.levels else values
