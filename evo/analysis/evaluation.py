"""Break a champion's held-out results down by cell, label and training range."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from evo.analysis.baseline import Difference, difference
from evo.analysis.held_out import EpisodeResults, HeldOutSet, Summary
from evo.analysis.training_ranges import Spans, covers, spans
from evo.core.episode import Value
from evo.experiment.schema import Dynamics
from evo.experiment.setup import Setup
from evo.simulation.workers import Workers

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Cell(Summary):
    """Results at one point of the grid."""

    dynamics: dict[str, Value]
    inside: bool  # within the range that was trained on


@dataclass(frozen=True)
class Evaluation(Summary):
    """A controller's results on held-out episodes: in all, and broken down."""

    experiment: str  # whose scene was used
    generation: int  # of the champion that was tested
    cells: list[Cell]
    inside: Summary | None
    outside: Summary | None
    groups: dict[str, dict[str, Summary]]  # by each label that the scene gives its episodes
    baseline: Difference | None
    trained: dict[str, list[list[Value]]]  # the ends of each parameter's training ranges
    headline: str | None  # the objective's first term
    metric: str | None  # the one that was asked for
    changed: list[str] = field(default_factory=list)  # since the run: plug-ins, the model, MuJoCo
    files: list[str] = field(default_factory=list)  # where it was saved

    def record(self) -> dict[str, Any]:
        """The evaluation as JSON data."""
        return {key: value for key, value in asdict(self).items() if key != "files"}

    def to_frame(self) -> pd.DataFrame:
        """A row for each cell: its dynamics, and then every metric."""
        import pandas as pd

        rows = []
        for cell in self.cells:
            totals: dict[str, Any] = {
                **cell.dynamics,
                "inside": cell.inside,
                "episodes": cell.episodes,
                "failed": cell.diverged + cell.crashed + cell.timed_out,
                "objective": cell.objective,
            }
            metrics = {f"metrics.{k}" if k in totals else k: v for k, v in cell.metrics.items()}
            rows.append(totals | metrics)
        return pd.DataFrame(rows)


def evaluate(
    setup: Setup,
    champion: Mapping[str, Any],
    held_out: HeldOutSet,
    workers: Workers,
    trained: Sequence[Dynamics],
    baseline: tuple[str, EpisodeResults] | None = None,
    metric: str | None = None,
) -> Evaluation:
    """Test a champion that was `trained` on these ranges, beside a baseline's results if any."""
    results = held_out.run(setup, setup.space.rows([champion["params"]]), workers)
    size = len(held_out.episodes) // len(held_out.cells)
    keys, cells = held_out.cells[0], []
    phases = [{key: spans(setup.scene, ranges, key) for key in keys} for ranges in trained]
    for i, cell in enumerate(held_out.cells):
        seen = any(_covers(reached, cell) for reached in phases)
        summary = results.summary(slice(i * size, (i + 1) * size))
        cells.append(Cell(**vars(summary), dynamics=cell, inside=seen))
    inside = np.repeat([cell.inside for cell in cells], size)
    groups: dict[str, dict[str, Summary]] = {}
    for label in held_out.episodes[0].labels:
        names = np.array([episode.labels[label] for episode in held_out.episodes])
        groups[label] = {str(name): results.summary(names == name) for name in np.unique(names)}
    return Evaluation(
        **vars(results.summary(slice(None))),
        experiment=setup.name,
        generation=champion["generation"],
        cells=cells,
        inside=results.summary(inside) if inside.any() else None,
        outside=results.summary(~inside) if not inside.all() else None,
        groups=groups,
        baseline=difference(results, *baseline, len(cells), metric) if baseline else None,
        trained={name: _spans(name, held_out.cells, phases) for name in keys},
        headline=next(iter(setup.experiment.objective)),
        metric=metric,
    )


def _covers(reached: Mapping[str, Spans], cell: Mapping[str, Value]) -> bool:
    return all(covers(reached[name], value) for name, value in cell.items())


def _spans(
    name: str, cells: Sequence[Mapping[str, Value]], phases: Sequence[Mapping[str, Spans]]
) -> list[list[Value]]:
    """Where along one parameter training reached, together with some cell's other values."""
    rests = [{other: value for other, value in cell.items() if other != name} for cell in cells]
    shown = [reached[name] for reached in phases if any(_covers(reached, rest) for rest in rests)]
    return [list(ends) for ends in dict.fromkeys(chain(*shown))]
