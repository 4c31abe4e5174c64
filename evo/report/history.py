"""Charts of the search, generation by generation."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from evo.core.figures import Mark
from evo.report.panels import MOST_PANELS, Lines, Series, Sheet
from evo.report.summaries import with_unit
from evo.runs.folder import Record

Log = Sequence[Record]
HEALTH = {
    "diversity": ("Diversity", "gene SD ÷ range"),
    "diverged": ("Failed", "candidates"),
    "feasible": ("Within constraints", "candidates"),
    "width": ("Ranges in use", "share"),
    "replay_pool": ("Replay pool", "episodes"),
}


def phases(log: Log) -> dict[str, list[Record]]:
    """The lines of each phase that ran."""
    return {name: list(own) for name, own in itertools.groupby(log, lambda line: line["phase"])}


def _series(log: Log, label: str, *keys: str, look: int | None = None) -> Series:
    def value(entry: Any) -> Any:
        for key in keys:
            entry = None if entry is None else entry.get(key)
        return entry

    generations, values = [line["generation"] for line in log], list(map(value, log))
    return Series(label, generations, values, dots=len(log) - values.count(None) == 1, look=look)


def _panel(log: Log, y_label: str, series: list[Series], title: str = "") -> Lines:
    """With its phases marked, and named unless it has a title there."""
    marks = [
        Mark("" if title else name, own[0]["generation"] - 0.5, own[-1]["generation"] + 0.5)
        for name, own in phases(log).items()
    ]
    marks = [] if title and len(marks) == 1 else marks
    return Lines("Generation", y_label, series, marks, title, chooses="generation")


def objective(log: Log, unit: str) -> Sheet:
    """The objective across the run. Below it fitness, which has a new scale in each phase."""
    searched = {"best": "best, as searched", "median": "median, as searched"}
    labels = {"champion": "champion, validated", **searched}
    whole = [_series(log, label, "objective", key) for key, label in labels.items()]
    panels = [_panel(log, with_unit("Objective", unit), whole)]
    for name, own in list(phases(log).items())[-MOST_PANELS:]:
        curves = [
            _series(own, searched[k], "fitness", k, look=i) for i, k in enumerate(searched, 1)
        ]
        panels.append(_panel(own, "Fitness", curves, title=name))
    return Sheet(panels, columns=4, height=2.2, has_lead=True)


def terms(log: Log, units: Mapping[str, str]) -> Sheet:
    """Each term that the search measured, for the leader and the population."""
    measured = {name for line in log for name in line["terms"]}
    labels = {"leader": "leader", "mean": "population mean"}
    panels = [
        _panel(log, unit, [_series(log, labels[key], "terms", name, key) for key in labels], name)
        for name, unit in units.items()
        if name in measured
    ]
    return Sheet(panels, columns=3, height=2.3 if len(panels) > 1 else 3.2)


def hypervolume(log: Log) -> Lines:
    """The growth of the front."""
    return _panel(log, "Hypervolume", [_series(log, "", "hypervolume")])


def diversity(log: Log) -> Sheet:
    """How spread out the population is, its failures, and what an adaptive curriculum did."""
    panels = [
        replace(_panel(log, f"{name}\n({unit})", [_series(log, "", key)]), y_range=(0, None))
        for key, (name, unit) in HEALTH.items()
        if key == "diversity" or any(line.get(key) for line in log)
    ]
    return Sheet(panels, height=2.4)
