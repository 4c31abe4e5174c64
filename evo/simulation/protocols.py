"""What a scene may offer besides its episodes. It needs only the method or attribute."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from evo.core import Array, Columns
from evo.core.figures import Chart, Findings
from evo.core.rollout import Rollout


@runtime_checkable
class HasPrior(Protocol):
    """A scene that knows where its own genes are likely to lie."""

    def guesses(self, rng: np.random.Generator, count: int) -> Array | None:
        """A (count, genes) first population, or None for the usual one."""


@runtime_checkable
class HasClusters(Protocol):
    """A scene whose episodes are not independent if they share a label, for `eval`."""

    cluster_label: str


@runtime_checkable
class Concludes(Protocol):
    """A scene with results of its own."""

    def conclude(self, params: Mapping[str, float]) -> Findings | None:
        """What it has to add about the champion's genes, once the search is over."""


@runtime_checkable
class DrivesOpenSim(Protocol):
    """A scene whose motion can be played on an OpenSim model."""

    def opensim(self, rollout: Rollout) -> tuple[Columns, Columns]:
        """That model's coordinates, in degrees and metres, and the columns of its ground force."""


@runtime_checkable
class ReadsRecordings(Protocol):
    """A scene that can be compared with real measurements."""

    def overlay(
        self, rollout: Rollout, recording: Path, rate: float | None
    ) -> tuple[Rollout, list[Chart]]:
        """The recording as a rollout, and charts of it over the simulated `rollout`.

        It may also take `columns` and `pick`, which are passed only if the user gives them. The
        recorded rollout's constants and its episode's labels are shown as what was read.
        """
