"""Record how a run's controllers move, as data, so that drawing them later needs no plug-in."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import batched, chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evo import plugins
from evo.core import Array
from evo.core.episode import Episode
from evo.core.figures import Chart, Mark
from evo.core.rollout import Rollout
from evo.experiment.schema import Phase
from evo.experiment.setup import Setup
from evo.simulation import costs
from evo.simulation.measuring import Chunk, Simulator
from evo.simulation.pools import WorkerDied
from evo.simulation.scene import Scene
from evo.simulation.workers import Workers

Record = dict[str, Any]
FRAME_PERIOD = 0.02  # s
FRAMES, LEADER_FRAMES = 150, 30  # a long clip has up to three times as many, and is then cut
LONGEST_GAP, LEADER_GAP = 0.04, 0.1  # s between frames; any longer, and legs seem to jump about
LEADER_SECONDS = 4.0  # simulated at least, so that a short phase's movement is seen to its end
MEMBERS = 9  # of a front
MOST_EPISODES = 12  # in the top view
MOST_LEADERS = 150
MOST_POINTS = 200_000  # in all the leaders' clips; keeps the report under 5 MB
MOST_SAMPLES = 800  # in one curve


class Cast(NamedTuple):
    """Controllers to record under the same conditions."""

    controllers: Sequence[Mapping[str, float]]
    episode: Episode
    timestep: float | None


def clip(scene: Scene, rollout: Rollout, frames: int = FRAMES, gap: float = LONGEST_GAP) -> Record:
    """A rollout's drawing to the millimetre, in so many frames or at most `gap` seconds apart.

    With an infinite gap it is never cut.
    """
    with plugins.blame_user_code():
        shown = scene.excerpt(rollout)
        time = shown["time"]
        samples = int(time.searchsorted(time[0] + 3 * frames * gap, "right"))
        length = time[samples - 1] - time[0]
        count = min(max(frames, round(length / gap)), samples, round(length / FRAME_PERIOD) + 1)
        shown = shown.take(np.linspace(0, samples - 1, count).round().astype(int))
        shapes = scene.sketch(shown)
    drawn = []
    for shape in shapes:
        points = np.array(shape.points, float, ndmin=3)
        drawn.append(
            vars(shape)
            | {
                "points": _numbers(points[:1] if (points == points[0]).all() else points, 3),
                "size": round(float(shape.size), 4),
                "level": None if shape.level is None else _numbers(np.clip(shape.level, 0, 1), 2),
            }
        )
    return {"time": _numbers(shown["time"], 3), "shapes": drawn}


def chart_record(chart: Chart, most_samples: int = MOST_SAMPLES) -> Record:
    """A chart as JSON data, thinned to what a page can show."""

    def thin(values: ArrayLike) -> list[Any]:
        array = np.asarray(values, float)
        return [
            value if np.isfinite(value) else None
            for value in array[:: len(array) // most_samples + 1].tolist()
        ]

    curves = [
        {
            "label": curve.label,
            "x": thin(curve.x),
            "y": thin(curve.y),
            "band": curve.band and list(map(thin, curve.band)),
        }
        for curve in chart.curves
    ]
    return vars(chart) | {"curves": curves, "marks": [vars(mark) for mark in chart.marks]}


def _motion_chart(chart: Chart, rollout: Rollout) -> Record:
    """A chart of the rollout. One whose x runs evenly with time has a `clock`, and the events."""
    record, time = chart_record(chart) | {"clock": None}, rollout["time"]
    x = np.asarray(chart.curves[0].x if chart.curves else (), float)
    if x.shape == time.shape and x[-1] > x[0]:
        rate = (x[-1] - x[0]) / np.ptp(time)
        offset = x[0] - rate * time[0]
        if np.allclose(x, rate * time + offset):
            events = {**rollout.events, rollout.ended: time[-1] if rollout.ended else np.inf}
            marks = [
                vars(Mark(name.replace("_", " "), rate * at + offset))
                for name, at in sorted(events.items(), key=lambda event: event[1])
                if time[0] < at <= time[-1]
            ]
            record |= {"clock": [rate, offset], "marks": record["marks"] or marks}
    return record


def _numbers(values: ArrayLike, decimals: int) -> Any:
    return np.nan_to_num(np.asarray(values, float).round(decimals), posinf=0, neginf=0).tolist()


def compute_action_moments(rollout: Rollout) -> Array:
    """Return a (3, controls) summary of the actions in `rollout`, for detecting a change in them.

    The rows are each control's mean, its root mean square, and its mean weighted by a time ramp.
    """
    actions = np.asarray(rollout.state.get("action", np.zeros((1, 0))), float)
    actions = np.nan_to_num(actions.reshape(len(actions), -1), posinf=0, neginf=0)
    ramp = np.linspace(0, 1, len(actions))[:, None]
    root_mean_square = np.hypot.reduce(actions, axis=0) / np.sqrt(len(actions))
    return np.array([actions.mean(axis=0), root_mean_square, (ramp * actions).mean(axis=0)])


def record_motion(
    setup: Setup,
    seed: int,
    champion: Mapping[str, Any],
    log: Iterable[Record],
    front: Sequence[Record],
    workers: Workers,
    every_leader: bool,
) -> Record:
    """The champion, some of the front, and the leaders of each phase's end or of the whole run."""
    scene = setup.scene
    episodes = setup.validation_episodes(seed)[: MOST_EPISODES if scene.view == "top" else 1]
    rollouts = list(
        setup.simulator.simulate(setup.space.rows([champion["params"]] * len(episodes)), episodes)
    )
    with plugins.blame_user_code():
        charts = scene.charts(shown := scene.excerpt(rollouts[0]))
    sample = clip(scene, rollouts[0], LEADER_FRAMES, LEADER_GAP)
    points = sum(len(shape["points"]) * len(shape["points"][0]) for shape in sample["shapes"])
    count = min(MOST_LEADERS, MOST_POINTS // points) if every_leader and points else 0
    lines = _spread([(line["generation"], line["phase"], line["leader"]) for line in log], count)

    casts, leaders, recorded = [], [], 0
    for phase in setup.experiment.phase:
        own = [(generation, params) for generation, name, params in lines if name == phase.name]
        unique = {tuple(params.values()): params for _, params in own}
        index = {key: recorded + i for i, key in enumerate(unique)}
        episode = _as_searched(episodes[0], phase, scene)
        casts.append(Cast(list(unique.values()), episode, phase.timestep))
        leaders += [
            {"generation": generation, "phase": phase.name, "clip": index[tuple(params.values())]}
            for generation, params in own
        ]
        recorded += len(unique)
    numbers = np.unique(np.linspace(0, len(front) - 1, MEMBERS * bool(front)).round().astype(int))
    members = [
        {"member": number, "params": front[number]["params"], "clip": recorded + i}
        for i, number in enumerate(numbers.tolist())
    ]
    casts.append(Cast([member["params"] for member in members], episodes[0], None))
    return {
        "view": scene.view,
        "generation": champion["generation"],
        "actions": {
            "params": champion["params"],
            "moments": compute_action_moments(rollouts[0]).tolist(),
        },
        "champion": clip(scene, rollouts[0]),
        "charts": [_motion_chart(chart, shown) for chart in charts],
        "episodes": [
            clip(scene, rollout, 2 * LEADER_FRAMES, LEADER_GAP)
            for rollout in rollouts
            if scene.view == "top"
        ],
        "leaders": leaders,
        "members": members,
        "clips": _clips(setup, workers, casts),
    }


def _as_searched(episode: Episode, phase: Phase, scene: Scene) -> Episode:
    """A validation episode with a phase's integrator, and no longer than it needs to be."""
    seconds = max(phase.duration or scene.duration, LEADER_SECONDS)
    duration = seconds if seconds < scene.duration else None
    return replace(episode, duration=duration, integrator=phase.integrator)


def _clips(setup: Setup, workers: Workers, casts: Sequence[Cast]) -> list[Record]:
    """A brief clip of each controller, in order."""
    fair_share = -(-sum(len(cast.controllers) for cast in casts) // workers.size)
    chunks = []
    for controllers, episode, timestep in casts:
        size = min(fair_share, costs.batch_size(setup.scene, timestep, episode.duration))
        for some in batched(controllers, size, strict=False):
            chunks.append(Chunk(setup.space.rows(some), [episode] * len(some), (), timestep))
    try:
        return list(chain(*setup.equip(workers).map(_brief_clips, chunks)))
    except WorkerDied:  # here, no timeout applies
        return [each for chunk in chunks for each in _brief_clips(setup.simulator, chunk)]


def _brief_clips(simulator: Simulator, chunk: Chunk) -> list[Record]:
    rollouts = simulator.simulate(chunk.params, chunk.episodes, chunk.timestep)
    with simulator.importer.active():
        return [clip(simulator.scene, rollout, LEADER_FRAMES, LEADER_GAP) for rollout in rollouts]


def _spread(lines: Sequence[tuple[int, str, Record]], count: int) -> list[tuple[int, str, Record]]:
    """The last line of each phase, and `count` more at even spacing."""
    ends = {phase: i for i, (_, phase, _) in enumerate(lines)}
    spaced = np.linspace(0, len(lines) - 1, count).round().astype(int).tolist()
    return [lines[i] for i in sorted({*ends.values(), *spaced})]
