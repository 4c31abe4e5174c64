"""Genes, and the map between the optimizers' unit cube and physical values."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evo.core import Array
from evo.errors import InputError


@dataclass(frozen=True)
class Gene:
    """A named, bounded parameter. Equal bounds fix it; `log` searches it by ratio.

    With a `start` or a `spread`, the first population is normal around that first guess, and
    otherwise uniform. `sets` names dynamics parameters, or a pattern, that take the gene's value.
    """

    name: str
    low: float
    high: float
    unit: str = ""
    log: bool = False
    start: float | None = None  # by default, the middle of the range
    spread: float | None = None  # a standard deviation, as a share of the range
    sets: str = ""

    def __post_init__(self) -> None:
        if not (math.isfinite(self.low + self.high) and self.low <= self.high):
            raise InputError(
                f"gene {self.name!r} has bounds {self.low}, {self.high}. "
                "Give two finite numbers, the lower one first."
            )
        if self.log and self.low <= 0:
            raise InputError(f"gene {self.name!r} is logarithmic, so its bounds must be above 0.")
        if self.start is not None and not self.low <= self.start <= self.high:
            raise InputError(
                f"gene {self.name!r} starts at {self.start:g}, outside its range of {self.low:g} "
                f"to {self.high:g}. Move the start, or widen the range."
            )
        if self.spread is not None and not 0 < self.spread <= 1:
            raise InputError(
                f"gene {self.name!r} has a spread of {self.spread:g}. "
                "Give a share of its range, above 0 and at most 1."
            )


class GeneSpace:
    """An experiment's genes. A *genome* has a number in [0, 1] for each that is not fixed."""

    def __init__(self, genes: Sequence[Gene]) -> None:
        self.genes = tuple(genes)
        self.names = [gene.name for gene in genes]
        self._bounds = np.array([(gene.low, gene.high) for gene in genes], float).reshape(-1, 2).T
        self._log = np.array([gene.log for gene in genes], bool)
        self._free = self._bounds[0] < self._bounds[1]
        self._low, self._high = self._linear(self._bounds)[:, self._free]
        self.size = int(self._free.sum())
        self.free = [gene for gene in genes if gene.low < gene.high]

    def defaults(self) -> Array:
        """Each gene's first guess or the middle of its range, as physical values."""
        middles = self.decode(np.full((1, self.size), 0.5))[0]
        starts = np.array([gene.start for gene in self.genes], float)  # None becomes NaN
        return np.where(np.isnan(starts), middles, starts)

    def _linear(self, params: Array) -> Array:
        return np.log(params, out=params.copy(), where=self._log)

    def decode(self, genomes: Array) -> Array:
        """Physical values, (n, all genes), of genomes, (n, free genes)."""
        values = np.repeat(self._linear(self._bounds[:1]), len(genomes), axis=0)
        values[:, self._free] = self._low + genomes * (self._high - self._low)
        np.exp(values, out=values, where=self._log)
        return np.clip(values, self._bounds[0], self._bounds[1])  # rounding may overshoot

    def encode(self, params: Array) -> Array:
        """The genomes nearest to physical values."""
        values = self._linear(np.clip(params, self._bounds[0], self._bounds[1]))[:, self._free]
        return (values - self._low) / (self._high - self._low)

    def named(self, params: Array) -> dict[str, float]:
        """One candidate's physical values by gene name."""
        return dict(zip(self.names, params.tolist(), strict=True))

    def adopt_params(self, candidates: Sequence[Mapping[str, float]]) -> Array:
        """Return another run's `candidates` as (n, all genes) physical values within the bounds.

        A gene that a candidate lacks takes its default.
        """
        defaults = self.named(self.defaults())
        return np.clip(self.rows([{**defaults, **params} for params in candidates]), *self._bounds)

    def rows(self, candidates: Sequence[Mapping[str, float]]) -> Array:
        """Named values as an array in gene order."""
        for params in candidates:
            if missing := [name for name in self.names if name not in params]:
                raise InputError(
                    f"these parameters have no value for the gene {missing[0]!r}. "
                    "Use a run whose scene has the same genes."
                )
        return np.array([[params[name] for name in self.names] for params in candidates], float)
