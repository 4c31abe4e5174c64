"""Simulate a recorded controller again, and export or show what it does."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from evo import plugins
from evo.analysis import motion
from evo.analysis.drift import measure_drift
from evo.core.episode import Value
from evo.core.rollout import Rollout
from evo.errors import InputError, require_between
from evo.experiment.episodes import require_admissible
from evo.experiment.limits import require_untuned
from evo.experiment.schema import LONGEST_STEP, SHORTEST_STEP
from evo.experiment.setup import Setup
from evo.runs import provenance
from evo.runs.folder import BEST, Record, RunFolder
from evo.search import scoring, validation
from evo.simulation import periods, rendering
from evo.simulation.scene import Scene
from evo.simulation.workers import Measurements, Workers


@dataclass(frozen=True)
class Replay:
    """A controller's results on the validation episodes, and one whole rollout."""

    generation: int
    timestep: float
    objective: float | None  # None if an episode diverged
    metrics: dict[str, float | None]
    recorded: float | None  # the objective that the run saved; None for a leader
    drift: float | None  # objective less recorded, under the run's own dynamics
    changed: list[str]  # since the run: its inputs, the software, or the champion's behaviour
    params: dict[str, float]
    member: int | None  # its place on the front, if it was asked for by that
    violations: dict[str, float]  # how far it is past each constraint that it breaks
    ended: dict[str, int]  # the episodes that ended before their time was up, by reason
    dynamics: dict[str, Value]  # set for this replay, in place of the run's
    episodes: list[Record]  # each one's conditions and objective
    episode: int  # the one that `rollout` is
    rollout: Rollout = field(repr=False)
    scene: Scene = field(repr=False)

    def record(self) -> Record:
        """The results as JSON data."""
        return {key: value for key, value in vars(self).items() if key not in ("rollout", "scene")}

    def check_output(self, kind: str, path: str | Path) -> None:
        """Raise `InputError` if saving at `path` would replace anything but an earlier replay.

        `kind` is "csv", "mot", "gif" or "video".
        """
        if kind in ("csv", "mot"):
            from evo.analysis.exports import check_csv_path, check_mot_path

            if kind == "csv":
                return check_csv_path(self.rollout, Path(path))
            return check_mot_path(self.scene, Path(path))
        from evo.report.animation import check_gif_path, check_video_path

        return check_gif_path(Path(path)) if kind == "gif" else check_video_path(Path(path))

    def save_csv(self, path: str | Path) -> None:
        """Write every channel, in SI units and radians."""
        from evo.analysis.exports import write_csv

        self.check_output("csv", path)
        write_csv(self.rollout.to_frame(), Path(path))

    def save_mot(self, path: str | Path) -> list[Path]:
        """Write every channel for OpenSim, and any ground force beside it. Returns the files."""
        from evo.analysis.exports import write_mot

        self.check_output("mot", path)
        return write_mot(self.scene, self.rollout, Path(path))

    def save_gif(self, path: str | Path) -> None:
        """Animate the scene's drawing. This needs no OpenGL."""
        from evo.report.animation import write_gif

        self.check_output("gif", path)
        write_gif(motion.clip(self.scene, self.rollout, gap=math.inf), Path(path))

    def save_video(self, path: str | Path) -> None:
        """Render the MuJoCo scene to a video, such as an .mp4."""
        from evo.report.animation import write_video

        self.check_output("video", path)
        shown = self._poses()
        write_video(self.scene.model_of(shown), shown, Path(path))

    def view(self) -> None:
        """Loop the motion in MuJoCo's viewer until its window is closed."""
        shown = self._poses()
        qpos, mocap_pose = shown.state["qpos"], shown.state.get("mocap_pose")
        rendering.view(self.scene.model_of(shown), shown["time"], qpos, mocap_pose)

    def _poses(self) -> Rollout:
        if not self.rollout.state:
            raise InputError("this scene's rollouts have no `state`, so MuJoCo cannot show them.")
        return self.scene.excerpt(self.rollout)


def replay(
    run: RunFolder,
    setup: Setup,
    generation: int | None,
    timestep: float | None,
    episode: int,
    member: int | None,
    dynamics: Mapping[str, Value],
) -> Replay:
    """Replay the champion, the leader of `generation`, or a `member` of the front."""
    if timestep is not None:
        require_between("timestep", timestep, SHORTEST_STEP, LONGEST_STEP)
        periods.require_step_within_period(setup.simulator, timestep, "timestep")
    if generation is not None and member is not None:
        raise InputError("give a generation or a member of the front, not both.")
    if generation is None:
        best = run.member(member)
        params, generation, recorded = best["params"], best["generation"], best["objective"]
    else:
        params, recorded = _leader(run, generation), None
    if dynamics:
        require_untuned(setup, dynamics, "dynamics")
        drawn = setup.experiment.deployment.dynamics
        values = {name: source.extremes() for name, source in drawn.items()}
        values |= {name: [value] for name, value in dynamics.items()}
        require_admissible(setup.scene, values, "dynamics")
    episodes = setup.validation_episodes(run.manifest["seed"], dynamics)
    require_between("episode", episode, 0, len(episodes) - 1)
    requests, rows = setup.requests(setup.terms), []
    reasons = []
    for index, rollout in enumerate(
        setup.simulator.simulate(setup.space.rows([params] * len(episodes)), episodes, timestep)
    ):
        with plugins.blame_user_code(), np.errstate(all="ignore"):
            rows.append(setup.simulator.measure([rollout], requests))
        reasons.append(rollout.ended)
        if index == episode:
            shown = rollout
    failures = np.zeros((1, len(episodes)), np.int8)  # a diverged one's terms are all NaN
    ratings = validation.rate(setup, Measurements(np.concatenate(rows)[None], failures))
    terms, objective = ratings.terms, ratings.fitness[0]
    changed = provenance.changes(run, setup)
    if reference := run.read(BEST) if member is None else run.member(member):
        is_as_recorded = recorded is not None and timestep is None and not dynamics
        drift = measure_drift(
            run, setup, Workers(0), reference, ratings if is_as_recorded else None
        )
        changed += drift.list_changes()
    return Replay(
        generation=generation,
        timestep=timestep or setup.scene.model.opt.timestep,
        objective=scoring.number(objective),
        metrics={name: scoring.finite_mean(values) for name, values in terms.items()},
        recorded=recorded,
        drift=scoring.number(objective - (math.nan if recorded is None or dynamics else recorded)),
        changed=changed,
        params=params,
        member=member,
        violations=validation.violations(ratings, 0),
        ended=dict(Counter(filter(None, reasons))),
        dynamics=dict(dynamics),
        episodes=[
            each.record() | {"objective": scoring.number(score)}
            for each, score in zip(episodes, ratings.scores[0], strict=True)
        ],
        episode=episode,
        rollout=shown,
        scene=setup.scene,
    )


def _leader(run: RunFolder, generation: int) -> dict[str, float]:
    last = -1
    for line in run.generations():
        if (last := line["generation"]) == generation:
            return line["leader"]
    raise InputError(f"generation must be between 0 and {last}, not {generation}.")
