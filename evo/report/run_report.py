"""A run's plots and its page, drawn from its files alone. The page needs no matplotlib."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

import tomli_w

from evo.errors import InputError
from evo.report import (
    answer,
    front,
    heldout,
    history,
    html,
    limits,
    panels,
    spread,
    stage,
    summaries,
)
from evo.report.panels import Sheet
from evo.runs import storage
from evo.runs.folder import (
    BEST,
    FINDINGS,
    FOLLOW_UP,
    MANIFEST,
    MOTION,
    PLAN,
    RECORDING,
    Record,
    RunFolder,
)

Job = Callable[[], list[Path]]
Share = Callable[[Sequence[Job]], list[list[Path]]]


@contextmanager
def explaining_damage(folder: Path) -> Iterator[None]:
    """Blame a file that has all its keys, but other things in them than evo put there."""
    try:
        yield
    except (KeyError, TypeError, IndexError) as error:
        raise InputError(
            f"a file in {folder} is damaged: it is not laid out as evo wrote it "
            f"({type(error).__name__}: {error}). Restore it from a copy."
        ) from error


def _in_turn(jobs: Sequence[Job]) -> list[list[Path]]:
    return [job() for job in jobs]


def _save_sheet(name: str, sheet: Sheet, folder: Path, format: str) -> list[Path]:
    from evo.report import plotting  # so that only a process that draws loads matplotlib

    return plotting.save({name: sheet}, folder, format)


def _save_sketches(motion: Record, folder: Path, format: str) -> list[Path]:
    from evo.report import sketches

    return sketches.save(motion, folder, format)


class RunReport:
    """A run's files as they are now."""

    def __init__(self, run: RunFolder) -> None:
        self._run, self._log = run, run.log()
        self._champion, self._motion = run.read(BEST), run.read(MOTION)
        self._findings, self._recording = run.read(FINDINGS), run.about_champion(RECORDING)
        self._front = run.front()
        self._evaluations = dict(reversed(run.evaluations().items()))  # the latest first

    @cached_property
    def sheets(self) -> dict[str, Sheet]:
        """Every chart that the run has data for, by the name of its file in plots/."""
        run, log, units = self._run, self._log, self._run.manifest["terms"]
        found = {
            "objective": history.objective(log, units[next(iter(run.experiment.objective))]),
            "terms": history.terms(log, units),
            "diversity": history.diversity(log),
        }
        own = {"champion": self._motion, "findings": self._findings, "recording": self._recording}
        for name, record in own.items():
            if record and record["charts"]:
                found[name] = panels.of_scene(record["charts"])
        for name, evaluation in self._evaluations.items():
            found[name] = heldout.sheet(evaluation, run.manifest["dynamics"], units)
        if self._front:
            found["front"] = front.sheet(self._front, log, list(run.experiment.pareto), units)
        return found

    def draw(self, format: str, only: str | None = None, share: Share = _in_turn) -> list[Path]:
        """Write the plots, or `only` one of them. `share` may do its jobs in other processes."""
        folder = self._run.path
        with explaining_damage(folder):
            jobs = [
                partial(_save_sheet, name, self.sheets[name], folder, format)
                for name in ([only] if only else self.sheets)
            ]
            if self._motion and self._motion["champion"]["shapes"] and not only:
                jobs.append(partial(_save_sketches, self._motion, folder, format))
            return list(chain(*share(jobs)))

    def write_page(self, is_running: bool | None = None) -> Path:
        """Write report.html. By default the run `is_running` if a process holds its folder."""
        run, log = self._run, self._log
        if is_running is None:
            is_running = storage.is_being_written(run.path)
        above = run.path.absolute().parent.parent
        with explaining_damage(run.path):
            return html.write_page(
                "run.html",
                run.path,
                run=run.manifest,
                log=log,
                planned=answer.planned_generations(run, log),
                is_running=is_running,
                written=time.time(),
                has_parent=any((above / name).is_file() for name in (PLAN, MANIFEST)),
                sheets=self.sheets,
                phases=history.phases(log),
                curriculum=summaries.curriculum(run.experiment.record(), log),
                failures=summaries.failures(log),
                experiment=tomli_w.dumps(run.experiment.record()),
                champion=self._champion,
                **(self._about(self._champion) if self._champion else {"player": None}),
            )

    def _about(self, champion: Record) -> Record:
        run, motion = self._run, self._motion
        drawn = motion if motion and motion["champion"]["shapes"] else None
        return {
            "claims": list(answer.claims(run, champion, self._evaluations, self._front)),
            "readings": list(answer.readings(run, champion).values()),
            "infeasible": limits.infeasible(run.experiment, champion),
            "limits": limits.limits(run, self._log),
            "evaluations": self._evaluations,
            "front": self._front,
            "findings": self._findings,
            "recording": self._recording,
            "follow_up": run.about_champion(FOLLOW_UP),
            "spread": spread,
            "motion": motion,
            "player": drawn and stage.player(drawn, self._log, champion, self._front, run.manifest),
            "legend": drawn and stage.legend(drawn["champion"]),
        }
