"""Pictures as data. Scenes describe them; plots, animations and the report draw them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from evo.core.rollout import Rollout

MOST_CURVES = 9  # in one default chart
Colour = Literal["black", "grey", "light", "blue", "orange", "green", "red", "purple", "sky"]


@dataclass(frozen=True)
class Shape:
    """Part of a scene's flat drawing, in metres.

    `points` is (samples, n, 2) for a shape that moves, or (n, 2) for one that does not. A line
    joins its points and a polygon fills them. A disc or ring stands at each point. An arrow
    runs from the first point to the second.
    """

    kind: Literal["line", "polygon", "disc", "ring", "arrow"]
    points: ArrayLike
    colour: Colour = "grey"
    size: float = 0.01  # width of a line or arrow, radius of a disc or ring
    level: ArrayLike | None = None  # 0 to 1 at each sample: fades from pale to `colour`
    trail: bool = False  # pictures show the path of its first point
    label: str = ""  # for the player's legend


@dataclass(frozen=True)
class Curve:
    """A labelled line in a chart, with an optional band around it."""

    label: str
    x: ArrayLike
    y: ArrayLike
    band: tuple[ArrayLike, ArrayLike] | None = None


@dataclass(frozen=True)
class Mark:
    """A labelled moment in a chart, or with `until`, a shaded stretch."""

    label: str
    x: float
    until: float | None = None


@dataclass(frozen=True)
class Chart:
    """One pair of axes. Labels carry their units, as in "Force (N)"."""

    y_label: str
    curves: Sequence[Curve]
    x_label: str = "Time (s)"
    marks: Sequence[Mark] = ()


@dataclass(frozen=True)
class Findings:
    """A scene's own conclusions, for the closing summary, the plots and the report."""

    rows: Sequence[Mapping[str, float | str]]  # a table
    charts: Sequence[Chart] = ()
    dynamics: Mapping[str, Mapping[str, Sequence[float]]] = field(default_factory=dict)
    """Distributions that other experiments can train on, as in a phase's `dynamics`."""
    summary: str = ""  # what the table is about, in a sentence or two
    refines: Sequence[str] = ()  # genes that the table estimates better than the champion does
    params: Mapping[str, float] = field(default_factory=dict)
    """Refined values of genes. They are validated, and replace the champion's in best.json."""


def charts_by_unit(rollout: Rollout, unit_of: Callable[[str], str]) -> list[Chart]:
    """Charts of the channels that vary, with those of one unit together."""
    groups: dict[str, list[Curve]] = {}
    for name in rollout:
        if name != "time" and np.ptp(rollout[name]) > 0:
            curve = Curve(name, rollout["time"], rollout[name])
            groups.setdefault(unit_of(name) or "-", []).append(curve)
    return [
        Chart(
            f"{curves[0].label if len(curves) == 1 else 'Value'} ({unit})",
            curves[first : first + MOST_CURVES],
        )
        for unit, curves in groups.items()
        for first in range(0, len(curves), MOST_CURVES)
    ]
