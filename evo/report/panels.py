"""Charts as data. `plotting` draws them into plots/, and `layout` places them on a page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from evo.core import Array, Flags
from evo.core.figures import Curve, Mark

FEW_POINTS = 15  # a scene's curve with no more gets dots
MOST_PANELS = 60  # in one sheet
MOST_LABELLED_CELLS = 150


@dataclass(frozen=True)
class Series(Curve):
    """A curve, and how to draw it. Where there is no value, it has None or NaN."""

    dots: bool = False
    joined: bool = True
    whiskers: bool = False  # its band is a bar through each point
    notes: Sequence[str] = ()  # a text beside each point
    look: int | None = None  # its place in the palette, if not its place in the panel


@dataclass(frozen=True)
class Lines:
    """Curves on one pair of axes."""

    x_label: str
    y_label: str
    series: Sequence[Series]
    marks: Sequence[Mark] = ()
    title: str = ""
    names: Sequence[str] = ()  # for x = 0, 1, 2 and so on, where x is not a number
    y_range: tuple[float | None, float | None] = (None, None)
    chooses: Literal["generation", "member"] | None = None  # what a click on it plays
    clock: Sequence[float] | None = None  # on the player's clock, x = clock[0] × time + clock[1]

    def looks(self) -> Iterator[tuple[int, Series]]:
        """Each series with its place in the palette."""
        return ((i if own.look is None else own.look, own) for i, own in enumerate(self.series))

    def spans(self) -> Iterator[tuple[Mark, bool]]:
        """Each marked stretch, and whether to shade it. Of neighbours, every second one is."""
        stretches = [mark for mark in self.marks if mark.until is not None]
        starts, is_shaded, end = {mark.x for mark in stretches}, False, None
        for mark in stretches:
            is_shaded = not is_shaded if mark.x == end else mark.until not in starts
            end = mark.until
            yield mark, is_shaded

    def moments(self) -> Iterator[tuple[Mark, bool]]:
        """Each marked moment, and whether its label goes before it, clear of the next one's."""
        moments = [mark for mark in self.marks if mark.until is None]
        return ((mark, i % 2 == 0) for i, mark in enumerate(moments))


@dataclass(frozen=True)
class HeatMap:
    """A value in each cell of a grid. The first row is at the bottom."""

    x_label: str
    y_label: str
    label: str
    columns: Sequence[str]
    rows: Sequence[str]
    values: Array
    limits: tuple[float, float]  # of the colours
    texts: Sequence[Sequence[str]]
    outlined: Flags
    title: str = ""


@dataclass(frozen=True)
class Bars:
    """Named values from top to bottom, with their intervals and a line to hold them against."""

    label: str
    names: Sequence[str]
    values: Array
    intervals: Array  # (values, 2), NaN where there is none
    limits: tuple[float, float]
    reference: tuple[str, float] | None = None


Panel = Lines | HeatMap | Bars


@dataclass(frozen=True)
class Sheet:
    """The panels of one file in plots/."""

    panels: Sequence[Panel]
    columns: int = 1
    height: float = 2.3  # inches for each row
    has_lead: bool = False  # the first panel has a row to itself
    note: str = ""


def of_scene(charts: Sequence[Mapping[str, Any]]) -> Sheet:
    """The charts that a scene described, as a run's files hold them."""
    panels = [
        Lines(
            chart["x_label"],
            chart["y_label"],
            [Series(**curve, dots=len(curve["x"]) <= FEW_POINTS) for curve in chart["curves"]],
            [Mark(**mark) for mark in chart.get("marks", ())],
            clock=chart.get("clock"),
        )
        for chart in charts[:MOST_PANELS]
    ]
    left_out = sum(len(chart["curves"]) for chart in charts[MOST_PANELS:])
    note = f"{left_out} more curves do not fit here. `replay --csv` has them all."
    return Sheet(panels, note=note if left_out else "")
