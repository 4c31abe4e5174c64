"""Graded bursts with the extra freedom that it takes to follow a real person's force."""

from collections.abc import Mapping, Sequence

import numpy as np

from evo import Array, Columns, Gene, Plant

from ._graded import Graded

TRIM_SPACING = 0.05  # s
EXTENSORS = ("gluteus", "hamstrings", "vasti", "gastrocnemius", "soleus")
LEAST_REACH = 0.1  # excitation that a trim of 1 adds to a silent extensor, to shape the descent


class Tracking(Graded):
    """Every burst is maximal, and one curve over time trims the extensors against the rest.

    People start gently, so the holds set in over `ease_time`. They are divided by the `strength`
    gene, so that a crouch survives a change in it.
    """

    def __init__(
        self,
        plant: Plant,
        synergies: Mapping[str, Sequence[Sequence[float]]],
        standing: Mapping[str, float],
        rise_time: float,  # s
        span: float,  # s until take-off
    ) -> None:
        super().__init__(plant, synergies, standing, rise_time)
        self.knots = np.arange(TRIM_SPACING, span + TRIM_SPACING, TRIM_SPACING)
        self.extends = np.isin(self.muscles, EXTENSORS)[:, None]
        self.trims = [f"trim_{knot + 1}" for knot in range(len(self.knots))]
        self.genes = [
            Gene("push_time", 0.0, span, "s"),
            Gene("ease_time", 0.005, 0.4, "s"),
            *(gene for gene in self.genes[1:] if not gene.name.endswith("_reserve")),
            *(Gene(name, -0.8, 0.8, start=0.0, spread=0.03) for name in self.trims),
        ]

    def _bursts(self, params: Columns) -> list[Array]:
        ease_time = params["ease_time"][:, None, None]
        reserves = {f"{muscle}_reserve": np.zeros(len(ease_time)) for muscle in self.muscles}
        hold, *rest = super()._bursts({**params, **reserves})
        hold = np.minimum(1, hold / np.reshape(params.get("strength", 1.0), (-1, 1, 1)))
        return [hold, *rest, ease_time, np.array([params[name] for name in self.trims]).T]

    def _pattern(self, bursts: list[Array], times: Array) -> Array:
        hold, onset, *rest, ease_time, trims = bursts
        share = np.minimum(1, np.minimum(times, onset) / ease_time)
        level = super()._pattern([self.start + share * (hold - self.start), onset, *rest], times)
        trim = np.array([np.interp(times, [0, *self.knots], [0, *own]) for own in trims])
        reach = np.where(self.extends, level + LEAST_REACH, -level)
        return (level + trim[:, None] * reach).clip(0, 1)
