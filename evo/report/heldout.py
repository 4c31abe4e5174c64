"""Chart an evaluation: a heat map over two parameters, a curve over one, or bars by label."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evo.core.figures import Mark
from evo.report.panels import Bars, HeatMap, Lines, Series, Sheet
from evo.report.summaries import FAILURES, Record, failed, figure, with_unit

MOST_BARS = 12
NO_INTERVAL = (math.nan, math.nan)


@dataclass(frozen=True)
class Measure:
    """What is charted, and how to find it in a summary."""

    label: str
    of: Callable[[Record], float | None]
    is_success: bool = False

    def interval(self, summary: Record) -> Sequence[float]:
        """Only success has one."""
        return (self.is_success and summary["interval"]) or NO_INTERVAL


def varied(evaluation: Record) -> dict[str, list[Any]]:
    """The parameters that differ between its cells, each with its values in order."""
    grid = [cell["dynamics"] for cell in evaluation["cells"]]
    values = {name: sorted({cell[name] for cell in grid}) for name in grid[0]}
    return {name: own for name, own in values.items() if len(own) > 1}


def sheet(evaluation: Record, units: Mapping[str, str], term_units: Mapping[str, str]) -> Sheet:
    """The metric that was asked for. Otherwise success, or the objective if there is none."""
    baseline, metric = evaluation["baseline"], evaluation["metric"]
    theirs = baseline and baseline["cells"]
    if metric not in (None, "success"):
        label = with_unit(metric, term_units.get(metric))
        measure = Measure(label, lambda summary: summary["metrics"][metric])
        theirs = baseline and baseline["metric_cells"]
    elif evaluation["success"] is None:
        measure = Measure("Objective", lambda summary: summary["objective"])
    else:
        measure = Measure("Success (share of episodes)", lambda summary: summary["success"], True)
    rival = (f"baseline: {baseline['name']}", theirs) if theirs else None
    grid = varied(evaluation)
    if len(grid) > 1:
        return Sheet([_heat_map(evaluation["cells"], grid, units, measure)], height=4.6)
    if grid:
        return Sheet([_curve(evaluation, *grid.popitem(), units, measure, rival)], height=3.4)
    bars = _bars(evaluation, measure, rival)
    return Sheet([bars], height=1.1 + 0.35 * len(bars.names))


def _curve(
    evaluation: Record,
    name: str,
    values: list[Any],
    units: Mapping[str, str],
    measure: Measure,
    rival: tuple[str, list[float]] | None,
) -> Lines:
    are_numbers = not isinstance(values[0], str)  # words have no in-between, so no line joins them
    place = {value: value if are_numbers else i for i, value in enumerate(values)}
    order = np.argsort([place[cell["dynamics"][name]] for cell in evaluation["cells"]])
    cells = [evaluation["cells"][i] for i in order]
    x = [place[cell["dynamics"][name]] for cell in cells]
    low, high = np.transpose(list(map(measure.interval, cells)))
    look: dict[str, Any] = {"dots": True, "joined": are_numbers, "whiskers": True}
    y, notes = np.array(list(map(measure.of, cells)), float), list(map(failed, cells))
    series = [Series("champion", x, y, (low, high), notes=notes, **look)]
    if rival:
        series.append(Series(rival[0], x, [rival[1][i] for i in order], **look))
    marks: list[Mark] = []
    for first, last in evaluation["trained"][name]:
        label = "" if marks else "trained"
        if first != last:
            marks.append(Mark(label, first, last))
        elif are_numbers:
            marks.append(Mark(label, first))
        elif first in place:
            marks.append(Mark("trained", place[first] - 0.4, place[first] + 0.4))
    return Lines(
        with_unit(name, units.get(name)),
        measure.label,
        series,
        marks,
        names=() if are_numbers else values,
        y_range=(-0.03, 1.03) if measure.is_success else (None, None),
    )


def _mean(values: Sequence[float | None]) -> float:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else math.nan


def _heat_map(
    cells: Sequence[Record],
    grid: Mapping[str, list[Any]],
    units: Mapping[str, str],
    measure: Measure,
) -> HeatMap:
    up, across, *averaged = grid
    gathered = defaultdict(list)
    for cell in cells:
        gathered[cell["dynamics"][up], cell["dynamics"][across]].append(cell)
    table = [[gathered[row, column] for column in grid[across]] for row in grid[up]]

    def mean(own: list[Record]) -> float:
        return _mean(list(map(measure.of, own)))

    def text(own: list[Record]) -> str:
        lost = failed({kind: sum(cell[kind] for cell in own) for kind in FAILURES})
        value = f"{mean(own):{'.2f' if measure.is_success else '.3g'}}".replace("nan", "-")
        return "\n".join(filter(None, [value, *lost.split(", ")]))

    values = np.array([list(map(mean, row)) for row in table])
    inside = np.array([[any(cell["inside"] for cell in own) for own in row] for row in table])
    known = values[np.isfinite(values)]
    limits = (0, 1) if measure.is_success or not known.size else (known.min(), known.max())
    notes = ["Outlined cells are inside the training range."] * bool(inside.any())
    notes += [f"Averaged over {', '.join(averaged)}."] * bool(averaged)
    return HeatMap(
        with_unit(across, units.get(across)),
        with_unit(up, units.get(up)),
        measure.label,
        columns=list(map(figure, grid[across])),
        rows=list(map(figure, grid[up])),
        values=values,
        limits=limits if limits[0] < limits[1] else (limits[0] - 1, limits[0] + 1),
        texts=[list(map(text, row)) for row in table],
        outlined=inside,
        title=" ".join(notes),
    )


def _bars(evaluation: Record, measure: Measure, rival: tuple[str, list[float]] | None) -> Bars:
    parts = {"all": evaluation}
    for group in evaluation["groups"].values():
        parts |= group if len(group) <= MOST_BARS else {}
    names = [
        ", ".join(filter(None, [name, f"n = {part['episodes']}", failed(part)]))
        for name, part in parts.items()
    ]
    values = np.array(list(map(measure.of, parts.values())), float)
    theirs = _mean(rival[1]) if rival else math.nan
    reach = np.nan_to_num([0, float(measure.is_success), theirs, *values])
    return Bars(
        measure.label,
        names,
        values,
        np.array(list(map(measure.interval, parts.values()))),
        limits=(1.02 * reach.min(), 1.02 * reach.max() if reach.any() else 1),
        reference=(rival[0], theirs) if rival and math.isfinite(theirs) else None,
    )
