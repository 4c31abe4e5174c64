"""Start a run or continue one, and see it through to its plots."""

import operator
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Unpack

from evo.analysis.bounds import probe_bounds
from evo.analysis.preflight import preflight
from evo.api.driving import LARGEST_SEED, Callback, create, evolve, reopen, save_motion
from evo.api.findings import save_findings
from evo.api.following import follow_up
from evo.api.result import Run
from evo.api.watching import LivePage
from evo.errors import EvoError, Interrupted, require_between
from evo.experiment.loading import Changes, Source, load_setup
from evo.experiment.schema import MOST_GENERATIONS
from evo.report.progress import show_progress
from evo.runs import provenance, storage
from evo.runs.folder import (
    BEST,
    BOUNDS,
    Record,
    RunFolder,
)
from evo.search.evolution import Evolution
from evo.simulation.workers import Workers


def run(
    experiment: Source,
    *,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    callback: Callback | None = None,
    progress: bool = True,
    plots: bool = True,
    **changes: Unpack[Changes],
) -> Run:
    """Evolve a controller, in a new folder.

    `experiment` is a built-in name, the path of a TOML file, or a dictionary of the same shape
    in which scenes and functions may stand for their names. `jobs` is the number of worker
    processes: all usable cores by default, and 0 for none. `callback` is given each generation's
    line of the log.
    """
    seed = operator.index(seed)
    require_between("seed", seed, 0, LARGEST_SEED)
    if out is not None:
        storage.require_vacant(Path(out))
    with Workers(jobs, scheduler) as workers:
        setup = load_setup(experiment, **changes)
        ancestors = provenance.ancestors(setup.experiment.start)
        evolution = Evolution(setup, seed, ancestors)
        preflight(setup, workers)
        folder = RunFolder(storage.make_folder(out, setup.name))
        with storage.sole_writer(folder.path):
            create(folder, evolution, ancestors)
            return _see_through(folder, evolution, workers, callback, progress, plots)


def resume(
    folder: str | Path,
    *,
    add: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    callback: Callback | None = None,
    progress: bool = True,
    plots: bool = True,
    objects: Sequence[Any] = (),
) -> Run:
    """Continue a run exactly where it stopped, and `add` generations to its last phase.

    `objects` are the scene and functions that were given to `run` as Python objects, if any.
    """
    require_between("add", add, 0, MOST_GENERATIONS)
    files = RunFolder(Path(folder))
    _ = files.experiment  # so that a folder that is no run gets no lock file
    with storage.sole_writer(files.path), Workers(jobs, scheduler) as workers:
        setup = provenance.reload(files, objects)
        evolution = reopen(files, setup, setup.equip(workers), add)
        return _see_through(files, evolution, workers, callback, progress, plots)


def _see_through(
    folder: RunFolder,
    evolution: Evolution,
    workers: Workers,
    callback: Callback | None,
    progress: bool,
    plots: bool,
) -> Run:
    setup, result = evolution.setup, Run(folder.path, setup=evolution.setup)
    how = f"Continue with: python -m evo resume {shlex.quote(str(folder.path))}"
    page = LivePage(folder, wanted=plots, announce=progress and not evolution.finished)
    try:
        with show_progress(progress, setup.name, evolution.generation) as show:

            def observe(line: Record) -> None:
                headline = setup.terms[next(iter(setup.experiment.objective))]
                best = line["champion"][headline.name]
                status = "" if best is None else f"best {headline.name} {best:.3f} {headline.unit}"
                show(evolution.generation, evolution.expected_generations(), line["phase"], status)
                if callback:
                    callback(line)
                if plots and "phase_ended" in line and not evolution.finished:
                    save_motion(folder, setup, workers)
                page.refresh()

            evolve(folder, evolution, workers, observe)
        save_findings(folder, setup, workers)
        bounds = probe_bounds(setup, evolution.seed, folder.champion(), workers)
        storage.write_json(folder.path / BOUNDS, bounds)
        if setup.experiment.evaluation.grid or len(evolution.validation) > 1:
            result.save_evaluation(result.test(workers), default=True)
        save_motion(folder, setup, workers, every_leader=plots)
        if setup.experiment.follow_up:
            page.write(is_running=True)
            follow_up(folder, setup, workers, progress)
        page.finish(workers)
    except KeyboardInterrupt:
        workers.close()
        with suppress(KeyboardInterrupt, EvoError):
            if not evolution.finished:
                save_motion(folder, setup, Workers(0))
        saved = f"The champion so far is in {folder.path / BEST}. " if evolution.champion else ""
        raise Interrupted(f"stopped. {saved}{how}") from None
    except EvoError as error:
        raise EvoError(
            f"{error}\nThe run's files are whole. Mend the cause first. {how}"
        ) from error
    finally:
        page.close()
    return result
