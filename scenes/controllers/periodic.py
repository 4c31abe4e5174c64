"""Open loop: each control follows a sine, and all share one frequency."""

import numpy as np

from evo import Array, Columns, Gene, Plant

from ._levels import Levels, Positive, gene_table

PARTS = {"mean": (-1.0, 1.0), "amplitude": (0.0, 1.0), "phase": (-np.pi, np.pi)}


class Periodic(Levels):
    """The genes are `frequency`, and CONTROL_mean, CONTROL_amplitude and CONTROL_phase."""

    def __init__(self, plant: Plant, centre: bool = False, reach: Positive = 1.0) -> None:
        super().__init__(plant, centre, reach)
        self.genes = [Gene("frequency", 0.2, 5.0, "Hz", log=True)] + [
            Gene(f"{control}_{part}", *bounds)
            for control in self.controls
            for part, bounds in PARTS.items()
        ]

    def plan(self, params: Columns, start: Columns, times: Array) -> Array:
        mean, amplitude, phase = gene_table(params, self.controls, list(PARTS))[:, :, None]
        angle = 2 * np.pi * params["frequency"][:, None] * times
        return self.to_controls(mean + amplitude * np.sin(angle[..., None] + phase))
