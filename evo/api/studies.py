"""Carry out many runs in one folder, several at a time, so that they can stop and go on."""

import hashlib
import queue
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evo.analysis.preflight import preflight
from evo.api import driving
from evo.errors import EvoError, InputError, Interrupted, require_between
from evo.experiment.setup import Setup
from evo.report.progress import show_progress
from evo.report.run_report import RunReport
from evo.runs import provenance, storage
from evo.runs.folder import MANIFEST, MOTION, PLAN, REPORT, Record, RunFolder
from evo.search.evolution import Evolution
from evo.simulation.workers import MOST_JOBS, Workers, usable_cores

MOST_SEEDS = 1000


@dataclass(frozen=True)
class Task:
    """One run of a study, and what to find out about it once it has ended."""

    place: str  # within the study's folder
    setup: Setup
    seed: int
    rollouts: int  # as planned, for the progress bar
    finish: Callable[[RunFolder, Workers], Any]
    after: str | None = None  # the place of an earlier task that must end first


def seed_range(first: int, count: int) -> range:
    """A study's seeds, if they are within the limits."""
    require_between("seeds", count, 1, MOST_SEEDS)
    require_between("seed", first, 0, driving.LARGEST_SEED - count)
    return range(first, first + count)


def open_teams(
    jobs: int | None, scheduler: str | None, runs: int, stack: ExitStack
) -> list[Workers]:
    """Share out the cores: one to a run, or more where there are fewer runs than cores."""
    require_between("jobs", cores := usable_cores() if jobs is None else jobs, 0, MOST_JOBS)
    lanes = max(1, min(cores, runs))
    return [stack.enter_context(Workers(-(-cores // lanes), scheduler)) for _ in range(lanes)]


def check_setup(setup: Setup, seed: int, workers: Workers) -> None:
    """Raise `InputError` for any fault that a run of `setup` on `seed` would meet at its start."""
    Evolution(setup, seed, provenance.ancestors(setup.experiment.start))
    preflight(setup, workers)


def variant_folder(setups: Mapping[str, Setup], name: str) -> str:
    """Where in a study's folder a variant's runs are."""
    return f"{list(setups).index(name) + 1}-{storage.slug(name)}"


def open_folder(
    kind: str, out: str | Path | None, setups: Mapping[str, Setup], stack: ExitStack
) -> Path:
    """Make or reopen a study's folder, and lock it. By default its name hashes the plan."""
    plan = {
        name: hashlib.sha256(
            repr((setup.experiment.record(), sorted(setup.hashes.items()))).encode()
        ).hexdigest()
        for name, setup in setups.items()
    }
    digest = hashlib.sha256(repr(plan).encode()).hexdigest()[:6]
    name = f"{kind}-{storage.slug(next(iter(setups.values())).name)}-{digest}"
    folder = Path(storage.RESULTS / name if out is None else out)
    if not (folder / PLAN).exists():
        storage.require_vacant(folder)
    elif list(storage.read_json(folder / PLAN).items()) != list(
        plan.items()
    ) and not _only_upgraded(folder, setups):
        raise InputError(
            f"{folder} holds a study of other variants, settings or plug-ins. Choose another --out."
        )
    stack.enter_context(storage.sole_writer(storage.make_folder(folder, name)))
    storage.write_json(folder / PLAN, plan)
    return folder


def _only_upgraded(folder: Path, setups: Mapping[str, Setup]) -> bool:
    """Whether the folder has runs of these variants, which differ only by a newer evo."""
    if list(storage.read_json(folder / PLAN)) != list(setups):
        return False
    runs = [
        (RunFolder(path.parent), setup)
        for name, setup in setups.items()
        for path in (folder / variant_folder(setups, name)).glob(f"*/{MANIFEST}")
    ]
    return any(provenance.upgrades(run, setup) for run, setup in runs) and all(
        run.experiment == setup.experiment
        and provenance.gene_space(run).genes == setup.space.genes
        and not provenance.edits(run, setup)
        for run, setup in runs
    )


class Study:
    """Drives each run from a thread, on whichever team of workers is free."""

    def __init__(self, folder: Path, teams: Sequence[Workers]) -> None:
        self._folder, self._teams = folder, teams
        self._free: queue.SimpleQueue[Workers] = queue.SimpleQueue()
        for team in teams:
            self._free.put(team)
        self._futures: dict[str, Future[Any]] = {}
        self._spent: dict[str, int] = {}
        self._stopping = threading.Event()

    def run(self, tasks: Sequence[Task], title: str, progress: bool) -> list[Any]:
        """What each task's `finish` returned. Tasks start in their order."""
        threads, futures = ThreadPoolExecutor(len(self._teams)), self._futures
        try:
            for task in tasks:
                futures[task.place] = threads.submit(self._run_task, task)
            with show_progress(progress, title, unit="rollout") as show:
                waiting, total = set(futures.values()), sum(task.rollouts for task in tasks)
                while waiting:
                    done, waiting = wait(waiting, timeout=0.5, return_when=FIRST_EXCEPTION)
                    for future in done:
                        future.result()
                    status = f"{len(tasks) - len(waiting)} of {len(tasks)} runs"
                    show(sum(map(self._headway, tasks)), total, "", status)
        except BaseException:
            self._stopping.set()
            threads.shutdown(wait=False, cancel_futures=True)
            for team in self._teams:
                team.close()
            raise
        finally:
            threads.shutdown()
        return [futures[task.place].result() for task in tasks]

    def _headway(self, task: Task) -> int:
        spent = min(task.rollouts, self._spent.get(task.place, 0))
        return task.rollouts if self._futures[task.place].done() else spent

    def _run_task(self, task: Task) -> Any:
        if task.after:
            self._futures[task.after].result()
        setup, run = task.setup, RunFolder(storage.make_folder(self._folder / task.place, ""))

        def observe(line: Record) -> None:
            self._spent[task.place] = line["rollouts"]
            if self._stopping.is_set():
                raise Interrupted

        workers = self._free.get()
        try:
            with storage.sole_writer(run.path):
                setup.equip(workers)
                if not (run.path / MANIFEST).exists():
                    ancestors = provenance.ancestors(setup.experiment.start)
                    driving.create(run, Evolution(setup, task.seed, ancestors), ancestors)
                driving.evolve(run, driving.reopen(run, setup, workers), workers, observe)
                has_news = task.place in self._spent or not (run.path / MOTION).exists()
                if has_news:
                    driving.save_motion(run, setup, workers)
                if has_news or not (run.path / REPORT).exists():
                    RunReport(run).write_page(is_running=False)
                return task.finish(run, workers)
        except EvoError as error:
            error_type = InputError if isinstance(error, InputError) else EvoError
            raise error_type(f"in the run {task.place}: {error}") from error
        finally:
            self._free.put(workers)


@contextmanager
def resumable() -> Iterator[ExitStack]:
    """Holds a study's workers and lock, and says how to go on after Ctrl-C."""
    try:
        with ExitStack() as stack:
            yield stack
    except KeyboardInterrupt:
        raise Interrupted("stopped. Run the same command again to continue.") from None
