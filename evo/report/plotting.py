"""Draw a sheet of panels with matplotlib."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from evo.report import palette, style
from evo.report.palette import COLOURS
from evo.report.panels import MOST_LABELLED_CELLS, Bars, HeatMap, Lines, Series, Sheet

LEAD_HEIGHT = 1.6  # × a row's
MOST_TICKS = 15


def save(sheets: Mapping[str, Sheet], folder: Path, format: str) -> list[Path]:
    """Write each sheet into the folder's plots/, under its name."""
    with style.applied():
        return [
            style.save(draw(sheet), folder / "plots" / f"{name}.{format}")
            for name, sheet in sheets.items()
        ]


def draw(sheet: Sheet) -> Figure:
    """A page-wide figure. A single column has its legends beside it, and a grid one above it."""
    lead = int(sheet.has_lead)
    columns = max(1, min(sheet.columns, len(sheet.panels) - lead))
    heights = [LEAD_HEIGHT] * lead + [1.0] * -(-(len(sheet.panels) - lead) // columns)
    figure = Figure((style.WIDTH, sheet.height * sum(heights)), layout="constrained")
    grid = figure.add_gridspec(len(heights), columns, height_ratios=heights)
    shared: dict[str, Line2D] = {}
    for i, panel in enumerate(sheet.panels, -lead):
        axes = figure.add_subplot(grid[0, :] if i < 0 else grid[lead + i // columns, i % columns])
        if isinstance(panel, HeatMap):
            _heat_map(axes, panel)
        elif isinstance(panel, Bars):
            _bars(axes, panel)
        elif (lines := _lines(axes, panel)) and sheet.columns == 1:
            if len(lines) > 1 or panel.series[0].label:
                labels = [series.label for series in panel.series]
                axes.legend(lines, labels, loc="center left", bbox_to_anchor=(1, 0.5))
        else:
            shared |= {
                s.label: line for s, line in zip(panel.series, lines, strict=True) if s.label
            }
    if shared:
        figure.legend(shared.values(), shared, loc="outside upper right", ncols=len(shared))
    if sheet.note:
        figure.supxlabel(sheet.note, fontsize=9)
    return figure


def _look(index: int) -> dict[str, Any]:
    colour, dashes = palette.line(index)
    return {"color": COLOURS[colour], "linestyle": (0, dashes) if dashes else "-"}


def _lines(axes: Axes, panel: Lines) -> list[Line2D]:
    lines = [_series(axes, series, _look(index)) for index, series in panel.looks()]
    above: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "fontsize": 9}
    for mark, is_shaded in panel.spans():
        end = mark.until or 0.0
        if is_shaded:
            axes.axvspan(mark.x, end, color=palette.SHADE, zorder=0, linewidth=0)
        axes.text((mark.x + end) / 2, 1.02, mark.label, ha="center", **above)
    for mark, is_before in panel.moments():
        axes.axvline(mark.x, color=COLOURS["grey"], linewidth=0.8)
        axes.text(mark.x, 1.02, mark.label, ha="right" if is_before else "left", **above)
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label, ylim=panel.y_range)
    axes.set_title(panel.title, pad=16 if any(mark.label for mark in panel.marks) else 6)
    axes.grid(axis="y", color=palette.SHADE)
    if any(series.dots for series in panel.series):
        axes.margins(x=0.04)
    if panel.names:
        axes.set_xticks(range(len(panel.names)), panel.names)
    elif panel.chooses == "generation":
        whole = MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
        axes.xaxis.set_major_locator(whole)
    return lines


def _series(axes: Axes, series: Series, look: dict[str, Any]) -> Line2D:
    x, y = np.array(series.x, float), np.array(series.y, float)
    look = look if series.joined else look | {"linestyle": ""}
    (line,) = axes.plot(x, y, marker="o" if series.dots else None, ms=4, **look)
    if series.band:
        low, high = np.array(series.band, float)
        if series.whiskers:
            axes.vlines(x, low, high, color=look["color"], linewidth=1)
        else:
            axes.fill_between(x, low, high, color=look["color"], alpha=0.2, linewidth=0)
    for i, note in enumerate(series.notes):
        if note and np.isfinite(y[i]):
            axes.annotate(note, (x[i], y[i]), (5, -10), textcoords="offset points", fontsize=8)
        elif note:
            axes.text(x[i], 0.03, note, transform=axes.get_xaxis_transform(), fontsize=8)
    return line


def _heat_map(axes: Axes, panel: HeatMap) -> None:
    colours, (low, high) = LinearSegmentedColormap.from_list("", palette.HEAT), panel.limits
    image = axes.imshow(panel.values, colours, vmin=low, vmax=high, origin="lower", aspect="auto")
    axes.figure.colorbar(image, ax=axes, label=panel.label)
    for (row, column), value in np.ndenumerate(panel.values):
        if panel.outlined[row, column]:
            corner = (column - 0.46, row - 0.46)
            axes.add_patch(Rectangle(corner, 0.92, 0.92, fill=False, color=COLOURS["red"], lw=1.5))
        if panel.values.size <= MOST_LABELLED_CELLS:
            colour = "white" if value < (low + high) / 2 else "black"
            axes.text(column, row, panel.texts[row][column], ha="center", va="center", color=colour)
    for axis, names in ((axes.xaxis, panel.columns), (axes.yaxis, panel.rows)):
        step = 1 + len(names) // MOST_TICKS
        axis.set_ticks(range(0, len(names), step), names[::step])
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label, title=panel.title)


def _bars(axes: Axes, panel: Bars) -> None:
    places = -np.arange(len(panel.names))
    axes.barh(places, panel.values, 0.6, color=COLOURS["sky"])
    axes.hlines(places, *panel.intervals.T, color=COLOURS["black"])
    axes.set_yticks(places, panel.names)
    axes.set(xlabel=panel.label, xlim=panel.limits, ylim=(0.4 - len(places), 0.6))
    if panel.reference:
        name, value = panel.reference
        line = axes.axvline(value, **_look(1))
        axes.legend([line], [name], loc="lower left", bbox_to_anchor=(0, 1))
