"""Draw a scene's recorded shapes: strips of poses, and top views of episodes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrow, Polygon
from matplotlib.transforms import Affine2D

from evo.core import Array
from evo.report import palette, style
from evo.report.stage import Clip, extent
from evo.runs.folder import Record

MOST_STRIPS = 8
POSES, STRIP_SHAPE = 7, 4.6  # in a strip; and its width over its height
MARGINS = (0.8, 0.55, 0.1, 0.3)  # inches left of, below, right of and above each drawing


def save(motion: Record, folder: Path, format: str) -> list[Path]:
    """Write each phase's last leader into plots/, and from above the champion's episodes too."""
    last_of_phase = {leader["phase"]: leader for leader in motion["leaders"]}
    ends = [
        (f"{phase}: leader of generation {leader['generation']}", motion["clips"][leader["clip"]])
        for phase, leader in list(last_of_phase.items())[-MOST_STRIPS:]
    ]
    episodes = [(f"Episode {i}", clip) for i, clip in enumerate(motion["episodes"])]
    draw = strips if motion["view"] == "side" else top_views
    with style.applied():
        return [
            style.save(draw(titled), folder / "plots" / f"{name}.{format}")
            for name, titled in (("phases", ends), ("episodes", episodes))
            if titled
        ]


def add_frame(
    axes: Axes, clip: Clip, frame: int, shift: float = 0.0, alpha: float = 1.0
) -> list[Artist]:
    """Draw one moment of a clip, `shift` metres to the right. The axes' limits must be set."""
    inches = axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
    points_per_metre = 72 * inches / np.ptp(axes.get_xlim())
    place = Affine2D().translate(shift, 0) + axes.transData
    artists: list[Artist] = []
    for shape in clip["shapes"]:
        points = np.array(shape["points"][frame if len(shape["points"]) > 1 else 0])
        kind, size, colour = (
            shape["kind"],
            shape["size"],
            np.array(to_rgb(palette.COLOURS[shape["colour"]])),
        )
        if shape["level"]:
            colour += (1 - shape["level"][frame]) * (to_rgb(palette.PALE) - colour)
        look: dict[str, Any] = {
            "color": tuple(colour),
            "alpha": alpha,
            "transform": place,
            "zorder": 2,
        }
        if kind == "line":
            width = max(0.8, size * points_per_metre)
            artists.append(Line2D(*points.T, linewidth=width, solid_capstyle="round", **look))
        elif kind == "polygon":
            artists.append(Polygon(points, linewidth=0, **look))
        elif kind == "arrow" and (length := np.hypot(*(points[1] - points[0]))) > size:
            head = {"head_width": 3.5 * size, "head_length": min(length, 4 * size)}
            (x, y), (dx, dy) = points[0], points[1] - points[0]
            artists.append(
                FancyArrow(
                    x, y, dx, dy, width=size, length_includes_head=True, lw=0, **head, **look
                )
            )
        elif kind in ("disc", "ring"):
            filled = kind == "disc"
            artists += [
                Circle(point, size, fill=filled, lw=0 if filled else 1.2, **look)
                for point in points
            ]
    return [axes.add_artist(artist) for artist in artists]


def _stages(count: int, columns: int, box: Array, height_limit: float) -> tuple[Figure, list[Axes]]:
    """A grid of axes at one true scale, laid out by hand so that line widths can be in metres."""
    left, below, right, above = MARGINS
    size = np.ptp(box, axis=0)
    width, height = size * min(
        (style.WIDTH / columns - left - right) / size[0], height_limit / size[1]
    )
    cell, rows = np.array([left + width + right, below + height + above]), -(-count // columns)
    whole = cell * (columns, rows)
    figure, stages = Figure(tuple(whole)), []
    for i in range(count):
        x, y = (cell * (i % columns, rows - 1 - i // columns) + (left, below)) / whole
        axes = figure.add_axes((x, y, width / whole[0], height / whole[1]))
        axes.set(xlim=box[:, 0], ylim=box[:, 1])
        stages.append(axes)
    return figure, stages


def strips(titled: Sequence[tuple[str, Clip]]) -> Figure:
    """For each clip a row of poses, evenly spaced in time and seen from the side."""
    box = extent(clip for _, clip in titled)
    width, height = np.ptp(box, axis=0)
    spacing = min(width, (STRIP_SHAPE * height - width) / (POSES - 1))
    if spacing < width / 3:  # it travels too far for a strip: one picture, earlier poses fainter
        spacing = 0.0
    row = box + np.array([[0, 0], [(POSES - 1) * spacing, 0]])
    figure, stages = _stages(len(titled), 1, row, height_limit=2.4)
    for axes, (title, clip) in zip(stages, titled, strict=True):
        frames = np.linspace(0, len(clip["time"]) - 1, POSES).round().astype(int)
        for i, frame in enumerate(frames):
            add_frame(axes, clip, frame, i * spacing, alpha=1 if spacing else (i + 1) / POSES)
        axes.set(title=title, ylabel="Height (m)", xlabel="Time (s)" if spacing else "x (m)")
        if spacing:
            start = np.concatenate([shape["points"][0] for shape in clip["shapes"]])
            centres = np.median(start[:, 0]) + spacing * np.arange(POSES)
            axes.set_xticks(centres, [f"{clip['time'][frame]:.2f}" for frame in frames])
    return figure


def top_views(titled: Sequence[tuple[str, Clip]]) -> Figure:
    """For each clip its start (faint), the paths taken, and its end."""
    box = extent(clip for _, clip in titled)
    figure, stages = _stages(len(titled), min(3, len(titled)), box, height_limit=2.4)
    for axes, (title, clip) in zip(stages, titled, strict=True):
        add_frame(axes, clip, 0, alpha=0.25)
        add_frame(axes, clip, -1)
        for shape in filter(lambda shape: shape["trail"], clip["shapes"]):
            path = np.array(shape["points"])[:, 0]
            axes.plot(*path.T, color=palette.COLOURS[shape["colour"]], linewidth=1, zorder=3)
        axes.set(title=title, xlabel="x (m)", ylabel="y (m)")
        axes.locator_params(nbins=4)
    return figure
