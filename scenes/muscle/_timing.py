"""The jumper's default controller: one burst of excitation for each muscle."""

import numpy as np

from evo import Array, Columns, Controller, Gene, Plant

RAMP = 0.05  # s for a burst to rise or fall
RELAXED = 0.02  # excitation after the burst
RELEASE = 0.02  # s to go from the stance's excitations to the pattern


class Timing(Controller):
    """Each muscle holds a low level, fires one full burst near a shared push time, and relaxes."""

    def __init__(self, plant: Plant) -> None:
        self.muscles = list(plant.actions)
        self.inputs = [f"{muscle}_activation" for muscle in self.muscles]  # in the stance
        genes = [Gene("push_time", 0.0, 0.8, "s")]
        for muscle in self.muscles:
            genes += [
                Gene(f"{muscle}_hold", 0.005, 1.0, log=True),
                Gene(f"{muscle}_onset", -0.3, 0.3, "s"),  # after the push time
                Gene(f"{muscle}_duration", 0.0, 0.6, "s"),
            ]
        self.genes = genes

    def plan(self, params: Columns, start: Columns, times: Array) -> Array:
        # These are (simulations, muscles, times): NumPy is fastest along the last axis.
        hold, onset, duration, stance = (
            np.array([columns[f"{muscle}_{part}"] for muscle in self.muscles]).T[..., None]
            for columns, part in (
                (params, "hold"),
                (params, "onset"),
                (params, "duration"),
                (start, "activation"),
            )
        )
        since = np.subtract(times, onset, order="C") - params["push_time"][:, None, None]
        base = hold + (RELAXED - hold) * np.clip(since / RAMP, 0, 1)
        pattern = base + (1 - base) * np.clip(np.minimum(since, duration - since) / RAMP, 0, 1)
        early = pattern[..., : np.searchsorted(times, RELEASE)]
        early += (stance - early) * (1 - times[: early.shape[-1]] / RELEASE)
        return pattern.swapaxes(1, 2)
