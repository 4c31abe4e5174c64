"""A run's recorded motion as the page's player needs it: SVG strokes, and what can be played."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from evo.core import Array
from evo.report.summaries import Rows, measured
from evo.runs.folder import Record

Clip = dict[str, Any]
MILLIMETRES = 1000
BARBS = np.exp([2.7j, -2.7j])  # the directions of an arrow's head, from its own
MOST_NAMED = 3  # in one entry of the legend


def extent(clips: Iterable[Clip]) -> Array:
    """The lower left and upper right corners of a box around everything, in metres."""
    corners = []
    for shape in (shape for clip in clips for shape in clip["shapes"]):
        points = np.reshape(shape["points"], (-1, 2))
        reach = shape["size"] * (1 if shape["kind"] in ("disc", "ring") else 0.5)
        corners += [points.min(axis=0) - reach, points.max(axis=0) + reach]
    box = np.array([np.min(corners, axis=0), np.max(corners, axis=0)])
    return box + np.array([[-0.03], [0.03]]) * max(np.ptp(box, axis=0).max(), 0.01)


def player(
    motion: Record, log: Sequence[Record], champion: Record, front: Sequence[Record], run: Record
) -> Record:
    """The clips, and the `choices` that play them. The first `slid` are along the slider."""
    clips = list(map(_as_arrays, [*motion["clips"], motion["champion"], *motion["episodes"]]))
    units = run["terms"]
    own, lines = len(motion["clips"]), {line["generation"]: line for line in log}
    choices = [
        _leader(lines[leader["generation"]], leader["clip"], units)
        for leader in motion["leaders"]
        if leader["generation"] in lines
    ]
    is_current = motion["generation"] == champion["generation"]
    who = f"champion, from generation {motion['generation']}"
    choices.append(
        {
            "id": "champion",
            "clip": own,
            "generation": motion["generation"],
            "caption": f"The {who}" if is_current else f"An earlier {who}",
            "scores": _validated(champion, run) if is_current else [],
        }
    )
    slid = len(choices)
    for entry in motion["members"]:
        number = entry["member"]
        if number < len(front) and front[number]["params"] == entry["params"]:
            choices.append(
                {
                    "id": f"member-{number}",
                    "clip": entry["clip"],
                    "member": number,
                    "caption": f"Member {number} of the front",
                    "scores": _validated(front[number], run),
                }
            )
    for number in range(len(motion["episodes"])):
        caption = f"The champion in validation episode {number}"
        choices.append(
            {"id": f"episode-{number}", "clip": own + 1 + number, "caption": caption, "scores": []}
        )
    frame = extent([clips[own]])
    return {
        "clips": [_strokes(clip, frame) for clip in clips],
        "choices": choices,
        "slid": slid,
    }


def _as_arrays(clip: Clip) -> Clip:
    shapes = [shape | {"points": np.array(shape["points"], float)} for shape in clip["shapes"]]
    return clip | {"shapes": shapes}


def _scores(values: Mapping[str, float | None], units: Mapping[str, str]) -> Rows:
    return [[name, measured(value, units.get(name))] for name, value in values.items()]


def _leader(line: Record, clip: int, units: Mapping[str, str]) -> Record:
    generation, terms = line["generation"], {k: v["leader"] for k, v in line["terms"].items()}
    return {
        "id": f"generation-{generation}",
        "clip": clip,
        "generation": generation,
        "caption": f"Leader of generation {generation}, in the phase {line['phase']}",
        "origin": "These scores are from its training episodes, at the phase’s time step.",
        "scores": [*_scores({"fitness": line["fitness"]["best"]}, {}), *_scores(terms, units)],
    }


def _validated(entry: Record, run: Record) -> Rows:
    experiment = run["experiment"]
    names = [
        name for key in ("headline", "pareto", "objective") for name in experiment.get(key, ())
    ]
    terms = {name: entry["metrics"].get(name) for name in names}
    return [*_scores({"objective": entry["objective"]}, {}), *_scores(terms, run["terms"])]


def _strokes(clip: Clip, frame: Array) -> Record:
    """A clip in millimetres with y down, in a view that also holds the champion's `frame`."""
    boxes = np.concatenate([frame, extent([clip]) if clip["shapes"] else frame]) * MILLIMETRES
    (left, bottom), (right, top) = boxes.min(axis=0), boxes.max(axis=0)
    view = [round(side) for side in (left, -top, right - left, top - bottom)]
    thinnest = max(view[2:]) / 400  # about a pixel
    return {
        "time": clip["time"],
        "view": view,
        "shapes": [_stroke(shape, thinnest) for shape in clip["shapes"]],
    }


def _stroke(shape: Record, thinnest: float) -> Record:
    """One SVG path. Each point is followed by `stamp`, or without one is joined to the next."""
    kind, size = shape["kind"], shape["size"] * MILLIMETRES
    points, width, stamp = shape["points"] * (MILLIMETRES, -MILLIMETRES), size, ""
    if kind == "arrow":
        tail, tip = (points[:, :2] @ (1, 1j)).T
        length = np.abs(tip - tail)
        head = np.minimum(1, 4 * size / length.clip(1e-9)) * (tip - tail)
        path = np.column_stack([tail, tip, tip + BARBS[0] * head, tip, tip + BARBS[1] * head])
        points = np.stack([path.real, path.imag], axis=-1)
    elif kind == "disc":
        width, stamp = 2 * size, "h.01"
    elif kind == "ring":
        half = f"a{size:g} {size:g} 0 1 0"
        width, stamp = size / 12, f"m{-size:g} 0{half} {2 * size:g} 0{half} {-2 * size:g} 0"
    frames = points.round().astype(int)
    return {
        "look": f"{kind} {shape['colour']}",
        "width": round(max(width, thinnest), 1),
        "stamp": stamp,
        "frames": frames.reshape(len(frames), -1).tolist(),
        "level": shape["level"],
        "trail": frames[:, 0].ravel().tolist() if shape["trail"] else None,
    }


def legend(clip: Clip) -> list[tuple[str, str]]:
    """The look of each labelled shape, and what it stands for."""
    labels: dict[str, dict[str, None]] = {}
    for shape in filter(lambda shape: shape.get("label"), clip["shapes"]):
        labels.setdefault(f"{shape['kind']} {shape['colour']}", {})[shape["label"]] = None
    return [
        (look, ", ".join(list(own)[:MOST_NAMED]) + " and more" * (len(own) > MOST_NAMED))
        for look, own in labels.items()
    ]
