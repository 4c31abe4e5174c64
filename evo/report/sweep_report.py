"""A sweep's tables, curves and page."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np

from evo.analysis.statistics import FEWEST_FOR_RANGE
from evo.analysis.sweep import Control, Estimate, Sweep
from evo.report import html, plotting
from evo.report.panels import MOST_PANELS, Lines, Series, Sheet
from evo.report.summaries import Rows, counted, figure, measured, span, with_unit, worded

CONTROLS = get_args(Control)


def draw(result: Sweep, folder: Path, format: str) -> list[Path]:
    """Write the plots and report.html."""
    sheets = {"sweep": _curves(result, result.shown, columns=1, height=3.6)}
    if others := [name for name in result.units if name not in result.shown]:
        sheets["metrics"] = _curves(result, others[:MOST_PANELS], columns=3, height=2.0)
    paths = plotting.save(sheets, folder, format)
    page = html.write_page(
        "sweep.html",
        folder,
        sweep=result,
        answers=[_answer(result, name) for name in result.shown],
        tables={title(result, name): table(result, name) for name in result.shown},
        method=method(result),
        runs=_runs(result),
        sheets=sheets,
    )
    return [*paths, page]


def title(result: Sweep, metric: str) -> str:
    """A metric with its unit."""
    return with_unit(metric, result.units[metric])


def _answer(result: Sweep, metric: str) -> str:
    """How a metric changes from the first value to the last."""

    def change(values: Sequence[float | str], unit: str) -> str:
        return f"from {figure(values[0])} to {measured(values[-1], unit)}"

    ways = []
    for control in reversed(CONTROLS):
        middles = [estimate[0] for estimate in result.curve(metric, control)]
        if math.isfinite(middles[0] + middles[-1]):
            way = change(middles, result.units[metric])
            turns = {np.nanmin(middles), np.nanmax(middles)} - {middles[0], middles[-1]}
            by = f", by way of {' and '.join(map(figure, sorted(turns)))}," * bool(turns)
            ways.append(f"{way}{by} with the control {control}")
    setting = change(list(map(worded, result.values)), result.unit)
    outcome = f"goes {', and '.join(ways)}" if ways else "has no value at one end"
    return f"As {result.name} goes {setting}, {metric.replace('_', ' ')} {outcome}."


def table(result: Sweep, metric: str) -> Rows:
    """One metric at each value."""

    def format_cell(control: Control, value: Any, estimate: Estimate) -> str:
        if math.isnan(estimate[0]):
            outcomes = [o for o in result.outcomes if (o.control, o.value) == (control, value)]
            failure_count = sum(outcome.failed for outcome in outcomes)
            return f"{counted(failure_count, 'episode')} failed" if failure_count else "-"
        return figure(estimate[0]) + (f" ({span(estimate[1:])})" if len(result.seeds) > 1 else "")

    curves = [
        map(
            partial(format_cell, control), result.values, result.curve(metric, control), strict=True
        )
        for control in CONTROLS
    ]
    rows = zip(map(worded, result.values), *curves, strict=True)
    return [[with_unit(result.name, result.unit), *CONTROLS], *map(list, rows)]


def _runs(result: Sweep) -> list[list[Any]]:
    """A row for each value, with a link to its run on each seed. The nominal runs come first."""
    nominal, retuned = {}, defaultdict(list)
    for outcome in result.outcomes:
        if outcome.control == "fixed":
            nominal[outcome.seed] = {"text": "open", "href": outcome.folder}
        else:
            link = {"text": figure(outcome.objective), "href": outcome.folder}
            retuned[worded(outcome.value)].append(link)
    header = [with_unit(result.name, result.unit), *(f"seed {seed}" for seed in result.seeds)]
    rows = [("nominal", list(nominal.values())), *retuned.items()]
    return [header, *([name, *links] for name, links in rows if links)]


def method(result: Sweep) -> str:
    """What the two controls and the intervals are."""
    origin = "from that champion" if result.warm else "from nothing"
    return (
        "Fixed is the nominal champion's control. "
        f"Retuned is evolved for each value, {origin}. {_seeds(result)}."
    )


def _seeds(result: Sweep) -> str:
    if (count := len(result.seeds)) == 1:
        return "One seed"
    interval = "its 95% interval" if count >= FEWEST_FOR_RANGE else "their range"
    return f"The interquartile mean of {count} seeds, with {interval}"


def _curves(result: Sweep, metrics: list[str], columns: int, height: float) -> Sheet:
    are_numbers = all(type(value) in (int, float) for value in result.values)
    places = np.array(result.values if are_numbers else range(len(result.values)), float)
    order = places.argsort()

    def series(metric: str, control: Control) -> Series:
        middle, low, high = np.array(result.curve(metric, control))[order].T
        band = (low, high) if len(result.seeds) > 1 else None
        # Words have no in-between, so no line joins them.
        return Series(control, places[order], middle, band, True, are_numbers, whiskers=True)

    panels = [
        Lines(
            with_unit(result.name, result.unit),
            title(result, metric) if columns == 1 else "",
            [series(metric, control) for control in reversed(CONTROLS)],
            title="" if columns == 1 else title(result, metric),
            names=[] if are_numbers else list(map(worded, result.values)),
        )
        for metric in metrics
    ]
    return Sheet(panels, columns, height, note=f"{_seeds(result)}.")
