"""A batch of work for a scene, and the way back from its arrays to rollouts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evo.core import Array, Columns, Flags
from evo.core.controller import ControlLaw
from evo.core.episode import Episode, Parameter
from evo.core.on_demand import on_demand
from evo.core.rollout import Rollout


@dataclass(frozen=True)
class Trials:
    """Pairs of controller parameters and episodes, to be simulated side by side."""

    params: Columns
    episodes: Sequence[Episode]
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    timestep: float | None = None  # s; None is the model's own
    stop_early: bool = False  # whether an episode may stop once its outcome is settled
    controller: ControlLaw | None = None  # None for the scene's own
    stay_within: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # by channel
    tuned: Mapping[str, str] = field(default_factory=dict)  # dynamics parameter -> its gene

    def __len__(self) -> int:
        return len(self.episodes)

    @property
    def duration(self) -> float | None:
        """The seconds that a phase gives these episodes, or None for the scene's own."""
        return self.episodes[0].duration

    def tasks(self) -> Columns:
        """Each task value across the batch."""
        names = self.episodes[0].task
        return {name: np.array([episode.task[name] for episode in self.episodes]) for name in names}

    def dynamics(self) -> dict[str, NDArray[Any]]:
        """Each dynamics parameter across the batch: a gene's value, an episode's, or nominal."""
        return {
            name: self.params[self.tuned[name]]
            if name in self.tuned
            else np.array([episode.dynamics.get(name, own.nominal) for episode in self.episodes])
            for name, own in self.parameters.items()
        }

    def rollouts(
        self,
        channels: Mapping[str, Array],
        *,
        lengths: NDArray[np.intp] | None = None,
        constants: Columns | None = None,
        state: Mapping[str, Array] | None = None,
        diverged: Flags | None = None,
        events: Columns | None = None,
        ended: Sequence[str] = (),
    ) -> list[Rollout]:
        """Split (trials, samples) arrays into rollouts. `time` may be one row for them all."""
        shape = (len(self), np.shape(channels["time"])[-1])
        names = list(channels)
        tables = on_demand(names, lambda name: np.broadcast_to(channels[name], shape))

        def samples(row: int, end: int, name: str) -> Array:
            return tables[name][row, :end]

        ends = [shape[1]] * len(self) if lengths is None else lengths.tolist()
        params, facts, moments = map(self._rows, (self.params, constants or {}, events or {}))
        return [
            Rollout(
                on_demand(names, partial(samples, i, end)),
                constants=facts[i],
                params=params[i],
                episode=self.episodes[i],
                state={name: values[i, :end] for name, values in (state or {}).items()},
                diverged=diverged is not None and bool(diverged[i]),
                events=moments[i],
                ended=ended[i] if ended else "",
            )
            for i, end in enumerate(ends)
        ]

    def _rows(self, columns: Columns) -> list[dict[str, float]]:
        table = np.array(list(columns.values()), float).reshape(len(columns), len(self))
        return [dict(zip(columns, row, strict=True)) for row in table.T.tolist()]
