"""A page of what was learned, all of it on test objects."""

import base64
import html
import io
from pathlib import Path

import dynamics
import materials
import numpy as np
import shapes
from episodes import Episode
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from nets import Batch, Weights, each

BLUE, ORANGE, GREY = "#0072B2", "#E69F00", "#BBBBBB"
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>A learned world model</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>body {{ font: 16px/1.5 system-ui; max-width: 64rem; margin: auto; padding: 1rem }}
img {{ max-width: 100% }} td {{ padding-right: 1rem }}</style>
<h1>A learned world model</h1><p>Every figure is on source objects that were never trained on.
See also the runs of <a href="planner/report.html">the planner</a>
and <a href="pusher/report.html">the four-gain pusher</a>.</p>
<table>{rows}</table>{pictures}</html>"""


def one_of_each(episodes: list[Episode]) -> list[Episode]:
    """The first episode of each kind of object."""
    return list({own["labels"]["object"]: own for own in reversed(episodes)}.values())


def _grid(
    rows: int, episodes: list[Episode], height: float, **shared: str
) -> tuple[Figure, np.ndarray]:
    figure = Figure((11, rows * height), layout="constrained")
    grid = figure.subplots(rows, len(episodes), squeeze=False, **shared)
    for axes, episode in zip(grid[0], episodes, strict=True):
        axes.set_title(episode["labels"]["object"])
    return figure, grid.T


def slices(weights: Weights, episodes: list[Episode]) -> Figure:
    """An upright slice through the object and the tool: distance, expected error and owner."""
    figure, columns = _grid(3, episodes, 1.8, sharex="all", sharey="all")
    across, up = np.meshgrid(np.linspace(-70, 70, 141), np.linspace(-15, 75, 91))  # mm
    for (first, second, third), episode in zip(columns, episodes, strict=True):
        view = {key: own[-1] for key, own in shapes.views([episode], [shapes.TEST_CAMERA]).items()}
        centre, tool = view["points"].mean(axis=1) * (1, 1, 0)
        along = (centre - tool) / np.linalg.norm(centre - tool)
        points = centre + (across[..., None] * along + up[..., None] * (0, 0, 1)) / 1000
        found = shapes.scene(weights, view, points.reshape(-1, 3))
        distance, error = (1000 * found[key].reshape(up.shape) for key in ("distance", "error"))
        owners, colours = found["odds"].argmax(axis=1), ListedColormap([BLUE, ORANGE, GREY])
        images = {
            "Distance (mm)": first.pcolormesh(across, up, distance, cmap="RdBu", vmin=-30, vmax=30),
            "Expected error (mm)": second.pcolormesh(across, up, error, vmin=0, vmax=4),
            "Owner": third.pcolormesh(
                across, up, owners.reshape(up.shape), cmap=colours, vmin=-0.5, vmax=2.5
            ),
        }
        for axes in (first, second, third):
            axes.contour(across, up, distance, [0], colors="black", linewidths=1)
            axes.set_aspect("equal")
        third.set_xlabel("mm")
    bars = [figure.colorbar(image, label=label) for label, image in images.items()]
    bars[-1].set_ticks(range(3), labels=shapes.OWNERS)
    return figure


def estimates(estimator: materials.Estimator, episodes: list[Episode]) -> Figure:
    """The 90% intervals after each interaction. The truth is dashed."""
    figure, columns = _grid(2, episodes, 2.2, sharex="all")
    data = estimator.examples(episodes)
    for column, means, spreads, truth in zip(
        columns, *estimator.beliefs(data), data["truth"], strict=True
    ):
        for i, axes in enumerate(column):
            low, middle, high = (
                np.exp(means + z * materials.Z90 * spreads)[:, i] for z in (-1, 0, 1)
            )
            axes.fill_between(range(len(middle)), low, high, color=BLUE, alpha=0.2, linewidth=0)
            axes.plot(middle, "o-", color=BLUE)
            axes.axhline(np.exp(truth[i]), color=ORANGE, linestyle="--")
        column[-1].set_xlabel("Interactions")
    for axes, label in zip(columns[0], ("Friction", "Mass (kg)"), strict=True):
        axes.set_ylabel(label)
    return figure


def contact_graph(episodes: list[Episode]) -> Figure:
    """The graph at the start, and when the tool is nearest. Each node also rests on the table."""
    figure, columns = _grid(2, episodes, 1.7)
    for column, episode in zip(columns, episodes, strict=True):
        data = dynamics.windows([episode])
        for axes, now in zip(column, (0, np.abs(np.diff(data["places"])).argmin()), strict=True):
            places, traits = data["places"][now], data["traits"][now]
            for place, own, colour in zip(places, traits, (ORANGE, BLUE), strict=True):
                axes.add_patch(Circle((place.real, place.imag), own[0], color=colour, alpha=0.4))
            is_edge = dynamics.edges(places, traits)[-1][0]
            axes.plot(places.real, places.imag, "o-" if is_edge else "o", color="black")
            axes.set(xlabel=f"{now * dynamics.PERIOD:.2f} s", xticks=[], yticks=[])
            axes.set_aspect("equal", "datalim")
    return figure


def motion(weights: Weights, episodes: list[Episode]) -> Figure:
    """The object's true path in grey. From each dot, the half second that the model predicts."""
    figure, columns = _grid(1, episodes, 2.8)
    for (axes,), episode in zip(columns, episodes, strict=True):
        data = dynamics.windows([episode], stride=dynamics.AHEAD)
        true, predicted = (
            np.column_stack([data["places"][:, 1], own[..., 1]]).T
            for own in (data["future"], each(dynamics.predict, weights, data))
        )
        axes.plot(true.real, true.imag, color=GREY, linewidth=4)
        axes.plot(predicted.real, predicted.imag, "o-", color=BLUE, markevery=[0], markersize=4)
        axes.set_aspect("equal", "datalim")
        axes.set_xlabel("cm")
    return figure


def write_page(path: Path, results: Batch, figures: dict[str, Figure]) -> None:
    """One file, with the results above the pictures. Each picture's key is its caption."""
    rows = "".join(f"<tr><td>{html.escape(name)}<td>{value:.3g}" for name, value in results.items())
    pictures = ""
    for caption, figure in figures.items():
        figure.savefig(png := io.BytesIO(), format="png")
        source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
        pictures += f'<h3>{html.escape(caption)}</h3><img alt="" src="{source}">'
    path.write_text(PAGE.format(rows=rows, pictures=pictures), encoding="utf-8")
