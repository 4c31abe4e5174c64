"""A run, as Python sees it."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from evo import plugins
from evo.analysis.baseline import require_same_measure
from evo.analysis.drift import measure_drift
from evo.analysis.evaluation import Evaluation, evaluate
from evo.analysis.held_out import Grid, HeldOutSet
from evo.analysis.motion import chart_record
from evo.analysis.preflight import remarks
from evo.analysis.training_ranges import trained_ranges
from evo.api.exporting import export
from evo.api.replaying import Replay, replay
from evo.core.episode import Value
from evo.errors import InputError, unknown
from evo.experiment.loading import Source, load_setup
from evo.experiment.schema import Experiment
from evo.experiment.setup import Setup
from evo.report.limits import limits
from evo.report.run_report import RunReport
from evo.runs import provenance, storage
from evo.runs.folder import EVALUATION, RECORDING, Record, RunFolder
from evo.search import scoring
from evo.simulation.protocols import ReadsRecordings
from evo.simulation.workers import Workers

if TYPE_CHECKING:
    import pandas as pd

OVERLAID_SAMPLES = 20_000  # in a curve: enough to keep a force plate's peaks


@dataclass(frozen=True)
class Champion:
    """A run's best controller, or a member of its front, as validated at full fidelity."""

    params: dict[str, float]
    objective: float
    metrics: dict[str, float | None]
    generation: int
    violations: dict[
        str, float
    ]  # how far it misses each constraint; empty unless all candidates did

    @classmethod
    def of(cls, record: Record) -> Champion:
        """From best.json, or an entry of front.json."""
        scores = record["objective"], record["metrics"]
        return cls(record["params"], *scores, record["generation"], record.get("violations", {}))


class Run:
    """A run folder, live, interrupted or finished. Plug-ins load only when it simulates."""

    def __init__(
        self, folder: Path, objects: Sequence[Any] = (), setup: Setup | None = None
    ) -> None:
        self.folder = folder
        self.files = RunFolder(folder)
        self.experiment: Experiment = self.files.experiment
        self.seed: int = self.files.manifest["seed"]
        self._objects = objects
        if setup:
            self.setup = setup

    def __repr__(self) -> str:
        return f"<Run in {self.folder}>"

    @cached_property
    def setup(self) -> Setup:
        """The experiment, bound to its plug-ins."""
        return provenance.reload(self.files, self._objects)

    @property
    def champion(self) -> Champion:
        """The best controller so far."""
        return Champion.of(self.files.champion())

    @property
    def front(self) -> list[Champion]:
        """The trade-offs of a `pareto` run, from the best in its first term to the worst."""
        return list(map(Champion.of, self.files.front()))

    @property
    def history(self) -> pd.DataFrame:
        """A row for each generation, with dotted columns such as "objective.best"."""
        from evo.analysis.exports import history_frame

        return history_frame(self.files.log())

    def changes(self) -> list[str]:
        """What has changed since the run began: plug-ins, the model, MuJoCo or evo."""
        return provenance.changes(self.files, self.setup)

    def detect_changes(self, workers: Workers | None = None) -> list[str]:
        """Return `changes`, and any difference in the champion's actions or score.

        It simulates the champion on `workers`, or by default in this process.
        """
        drift = measure_drift(self.files, self.setup, workers or Workers(0), self.files.champion())
        return [*self.changes(), *drift.list_changes()]

    def remarks(self) -> list[str]:
        """Where validation differs from the end of training, in sentences."""
        return remarks(self.setup)

    def limits(self) -> list[str]:
        """What limits the result, in sentences: constraints, penalties, bounds and time."""
        return limits(self.files)

    def plot(self, format: str = "png") -> list[Path]:
        """Draw the plots and the report from the folder's files, and return their paths."""
        from evo.report import style

        style.require_format(format)
        report = RunReport(self.files)
        return [*report.draw(format), report.write_page()]

    def overlay(
        self,
        recording: str | Path,
        rate: float | None = None,
        format: str = "png",
        *,
        columns: Sequence[str | int] | str = (),
        pick: int | None = None,
    ) -> Record:
        """Plot a real recording over the champion. Returns both their metrics, and what was read.

        `columns` names or numbers the columns to read, where the file leaves that open. `pick`
        chooses among several movements in it, from 1.
        """
        from evo.report import style

        style.require_format(format)
        simulated, scene = self.replay(), self.setup.scene
        names = [columns] if isinstance(columns, str) else list(map(str, columns))
        choices = {
            key: choice
            for key, choice in (("columns", names or None), ("pick", pick))
            if choice is not None
        }
        if not isinstance(scene, ReadsRecordings):
            raise InputError(f"the scene {type(scene).__name__} cannot read recordings.")
        with plugins.blame_user_code():
            real, overlaid = scene.overlay(simulated.rollout, Path(recording), rate, **choices)
        measured = {}
        for name, generation in self.setup.requests(self.setup.terms):
            try:
                measured[name] = self.setup.terms[name](real, generation)
            except KeyError:  # the term needs a channel that only a simulation has
                continue
        both = {
            "recording": {name: scoring.number(value) for name, value in measured.items()},
            "champion": {name: simulated.metrics[name] for name in measured},
            "labels": real.episode.labels,
            "constants": {name: scoring.number(value) for name, value in real.constants.items()},
            "units": {name: scene.unit(name) for name in real.constants},
            "changed": simulated.changed,
        }
        charts = [chart_record(chart, OVERLAID_SAMPLES) for chart in overlaid]
        about = {"generation": simulated.generation, "file": Path(recording).name}
        storage.write_json(self.folder / RECORDING, about | both | {"charts": charts}, indent=None)
        return both | {"plot": self._add_plot("recording", format)}

    def replay(
        self,
        generation: int | None = None,
        timestep: float | None = None,
        episode: int = 0,
        member: int | None = None,
        dynamics: Mapping[str, Value] | None = None,
    ) -> Replay:
        """Simulate the champion again, a generation's leader, or a member of the front.

        `dynamics` gives parameters or patterns other values than the run's.
        """
        return replay(self.files, self.setup, generation, timestep, episode, member, dynamics or {})

    def export(self, path: str | Path = "policy.py", member: int | None = None) -> Path:
        """Write the champion, or a member of the front, as one file that needs only NumPy."""
        return export(self.files, self.setup, Path(path), member)

    def evaluate(
        self,
        grid: Grid | None = None,
        episodes: int | None = None,
        baseline: Run | str | Path | None = None,
        on: Source | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        metric: str | None = None,
    ) -> Evaluation:
        """Test the champion on held-out episodes, and save the result and its plot in the run.

        `grid` maps dynamics parameters to the values to try. `baseline` is another run, whose
        champion faces the same episodes. `on` is another experiment, whose scene stands in.
        `metric` is plotted instead of success.
        """
        from evo.analysis.exports import write_csv

        rival = baseline if isinstance(baseline, Run | None) else load(baseline)
        with Workers(jobs, scheduler) as workers:
            result = self.test(workers, grid, episodes, rival, on, metric)
            changed = [] if on else self.detect_changes(workers)
            has_drifted = changed != result.changed
            if rival and not on:
                changed += [
                    f"{change} for the baseline"
                    for change in rival.detect_changes(workers)
                    if change not in changed
                ]
        result = replace(result, changed=changed)
        choices = grid, episodes, rival, on, metric
        default = all(choice is None for choice in choices) and not has_drifted
        name = self.save_evaluation(result, default)
        write_csv(result.to_frame(), table := (self.folder / name).with_suffix(".csv"))
        files = self.folder / name, self._add_plot(table.stem, "png"), table
        return replace(result, files=list(map(str, files)))

    def _add_plot(self, name: str, format: str) -> Path:
        """Draw a new result, and bring the report up to date with it."""
        report = RunReport(self.files)
        (path,) = report.draw(format, only=name)
        report.write_page()
        return path

    def test(
        self,
        workers: Workers,
        grid: Grid | None = None,
        episodes: int | None = None,
        baseline: Run | None = None,
        on: Source | None = None,
        metric: str | None = None,
    ) -> Evaluation:
        """`evaluate`, on workers that are already running, and without saving."""
        setup = self.setup if on is None else load_setup(on)
        if metric is not None and metric not in setup.terms:
            raise InputError(unknown("metric", metric, setup.terms))
        if grid is not None:
            grid = {name: np.ravel(values).tolist() for name, values in grid.items()}
        held_out, rival = HeldOutSet.of(setup, self.seed, grid, episodes), None
        if baseline:
            theirs = baseline.setup if on is None else setup
            require_same_measure(setup, theirs)
            params = theirs.space.rows([baseline.champion.params])
            rival = baseline.folder.resolve().name, held_out.run(theirs, params, workers)
        trained = trained_ranges(self.setup, self.files.generations())
        result = evaluate(setup, self.files.champion(), held_out, workers, trained, rival, metric)
        return replace(result, changed=[] if on else self.changes())

    def save_evaluation(self, result: Evaluation, default: bool) -> str:
        """Keep an evaluation in the folder, where `plot` finds it, and return the file's name.

        The `default` test of an unchanged run is evaluation.json, unless that holds another
        result for this champion. Everything else gets a new file.
        """
        record = result.record()
        saved = self.files.evaluations().get(Path(EVALUATION).stem, record)
        repeats = all(saved[key] == record[key] for key in ("success", "objective", "metrics"))
        name = EVALUATION
        if not (default and repeats) or provenance.edits(self.files, self.setup):
            names = (f"evaluation-{number}.json" for number in itertools.count(2))
            name = next(name for name in names if not (self.folder / name).exists())
        storage.write_json(self.folder / name, record)
        return name


def load(folder: str | Path, objects: Sequence[Any] = ()) -> Run:
    """Open a run. To simulate one that was given Python objects, pass the same `objects`."""
    return Run(Path(folder), objects)
