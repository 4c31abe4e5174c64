"""Place a panel's parts as shares of its area, so that a page can stretch it to any width."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from evo.core import Array
from evo.report import palette
from evo.report.panels import Lines, Series

Record = dict[str, Any]
UNITS = 1000  # along each side of a drawing
TICKS = 5  # at most, which a phone has room for
MOST_POINTS = 1000  # of a curve
MARGIN = 0.04


@dataclass(frozen=True)
class Axis:
    """A range of values."""

    low: float
    high: float

    @classmethod
    def around(cls, values: list[Any], margin: float) -> Axis:
        """One that holds all the finite values."""
        flat = np.concatenate([np.empty(0), *(np.array(own, float).ravel() for own in values)])
        flat = flat[np.isfinite(flat)]
        low, high = (float(flat.min()), float(flat.max())) if flat.size else (0.0, 0.0)
        is_flat = high - low <= 1e-12 * abs(high)
        room = (0.05 * abs(high) or 1) if is_flat else margin * (high - low)
        return cls(low - room, high + room)

    def share(self, value: Any) -> Any:
        """How far along it a value is, from 0 to 1."""
        return (value - self.low) / (self.high - self.low)

    def percent(self, value: float) -> float:
        """The same in percent, and no farther than its ends."""
        return round(100 * min(max(self.share(value), 0), 1), 2)

    def ticks(self, whole: bool = False) -> list[tuple[float, str]]:
        """Round values, as their place in percent and their text."""
        least = max((self.high - self.low) / TICKS, whole)
        power = 10.0 ** math.floor(math.log10(least))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= least)
        numbers = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(self.percent(n * step), f"{n * step:,.15g}") for n in numbers]


def lines(panel: Lines) -> Record:
    """All that the page's `lines` macro draws, and under `data` what its script reads out."""
    every = panel.series
    ends = [[mark.x, mark.until] for mark in panel.marks]
    across = Axis.around([*(s.x for s in every), *ends], MARGIN * any(s.dots for s in every))
    across = Axis(-0.5, len(panel.names) - 0.5) if panel.names else across
    up = Axis.around([*(s.y for s in every), *(s.band for s in every if s.band)], MARGIN)
    low, high = panel.y_range
    up = Axis(up.low if low is None else low, up.high if high is None else high)
    step = 1 + len(panel.names) // (TICKS + 2)
    named = [(across.percent(i), name) for i, name in enumerate(panel.names)][::step]
    tables = [_table(series) for series in every]
    places = {tuple(_rounded(table[0], 7)): None for table in tables}  # most curves share one
    return {
        "across": across,
        "x_ticks": named or across.ticks(whole=panel.chooses == "generation"),
        "y_ticks": up.ticks(),
        "series": [
            _drawn(series, table, look, across, up)
            for (look, series), table in zip(panel.looks(), tables, strict=True)
        ],
        "data": {
            "range": [across.low, across.high],
            "places": list(places),
            "names": panel.names,
            "clock": panel.clock,
            "chooses": panel.chooses,
            "series": [
                {
                    "places": list(places).index(tuple(_rounded(x, 7))),
                    "values": [_rounded(row, 6) for row in rows],
                }
                for x, *rows in tables
            ],
        },
    }


def _table(series: Series) -> Array:
    """Rows of x, y and any band, thinned to what a page can show."""
    table = np.array([series.x, series.y, *(series.band or ())], float)
    count = table.shape[1]
    if count <= MOST_POINTS or series.notes:
        return table
    return table[:, np.linspace(0, count - 1, MOST_POINTS).round().astype(int)]


def _rounded(values: Array, digits: int) -> list[float | None]:
    return [float(f"{v:.{digits}g}") if math.isfinite(v) else None for v in values.tolist()]


def _drawn(series: Series, table: Array, look: int, across: Axis, up: Axis) -> Record:
    x, (y, *band) = across.share(table[0]), 1 - up.share(table[1:])
    points, shade, whiskers = _points(x, y), "", ""
    if band:
        pairs = zip(_points(x, band[0]), _points(x, band[1]), strict=True)
        ends = [pair for pair in pairs if all(pair)]
        if series.whiskers:
            whiskers = "".join(f"M{low} {high}" for low, high in ends)
        elif ends:
            shade = "M" + " ".join([low for low, _ in ends] + [high for _, high in ends[::-1]])
    stretches = " ".join(point or "|" for point in points).split("|")
    colour, dashes = palette.line(look)
    heights = np.nan_to_num(1 - y, nan=0.15)
    return {
        "label": series.label,
        "colour": colour,
        "dashes": " ".join(str(2 * length) for length in dashes) or "none",
        "line": "".join(f"M{own}" for own in stretches if own.strip() and series.joined),
        "dots": "".join(f"M{point}h.01" for point in points if point and series.dots),
        "band": shade,
        "whiskers": whiskers,
        "notes": [(100 * x[i], 100 * heights[i], n) for i, n in enumerate(series.notes) if n],
    }


def _points(x: Array, y: Array) -> list[str]:
    """Each point in a drawing's units, or "" where it has no value."""
    is_known = np.isfinite(x + y)
    places = (UNITS * np.where(is_known, [x, y], 0)).round().astype(int).tolist()
    return [f"{a},{b}" * known for a, b, known in zip(*places, is_known.tolist(), strict=True)]
