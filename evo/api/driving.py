"""Drive one search in its folder: create it, reopen it, and commit each generation."""

import operator
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace

from evo.analysis.drift import measure_drift
from evo.analysis.motion import record_motion
from evo.errors import EvoError, InputError
from evo.experiment.setup import Setup, named_terms
from evo.report.summaries import failures
from evo.runs import provenance, storage
from evo.runs.folder import BEST, EXPERIMENT, MANIFEST, MOTION, Record, RunFolder
from evo.search.evolution import Evolution
from evo.simulation.workers import Workers

Callback = Callable[[Record], object]
LARGEST_SEED = 2**32 - 1


def create(folder: RunFolder, evolution: Evolution, ancestors: Sequence[Record]) -> None:
    """Write run.json and experiment.toml into an empty folder."""
    storage.require_vacant(folder.path)
    manifest = provenance.manifest(evolution.setup, evolution.seed, ancestors, folder.path)
    storage.write_json(folder.path / MANIFEST, manifest)
    storage.write_toml(folder.path / EXPERIMENT, manifest["experiment"])


def reopen(folder: RunFolder, setup: Setup, workers: Workers, add: int = 0) -> Evolution:
    """The search as its last checkpoint left it, with the folder rolled back to match.

    A new version of evo may continue a run, as long as its champion still measures the same.
    """
    changed, checkpoint = provenance.edits(folder, setup), folder.checkpoint()
    if checkpoint and checkpoint[0].get("identity") != provenance.identity(folder.manifest):
        changed.append(f"the experiment in {MANIFEST}")
    if not changed:
        evolution = Evolution(setup, folder.manifest["seed"], folder.manifest["ancestors"])
        if checkpoint:
            evolution.restore(*checkpoint)
        if evolution.champion and not _is_repeated(folder, setup, workers, evolution.champion):
            upgrade = ", ".join(provenance.upgrades(folder, setup))
            cause = (
                f"with {upgrade}" if upgrade else "has a plug-in's data file or library changed?"
            )
            changed.append(f"the champion's score ({cause})")
    if changed:
        raise InputError(
            f"{folder.path} cannot continue exactly. Changed: {', '.join(changed)}. "
            "Undo the change, or branch off into a new run by adding to your `run` command: "
            f"--set {shlex.quote(f'start.run={folder.path}')} --set start.use=population"
        )
    folder.roll_back(evolution.generation)
    folder.save_honours(vars(evolution.honours))
    evolution.added += operator.index(add)
    if add and checkpoint:
        _commit(folder, evolution, None)
    return evolution


def _is_repeated(folder: RunFolder, setup: Setup, workers: Workers, champion: Record) -> bool:
    """Whether `champion` acts and scores as recorded. An upgrade may redefine unused metrics."""
    drift = measure_drift(folder, setup, workers, champion)
    if provenance.upgrades(folder, setup):
        search_terms = named_terms(setup.experiment)
        used_metrics = [name for name in drift.changed_metrics if name in search_terms]
        drift = replace(drift, changed_metrics=used_metrics)
    return not drift.list_changes()


def evolve(folder: RunFolder, evolution: Evolution, workers: Workers, callback: Callback) -> None:
    """Run the remaining generations. Each is checkpointed before `callback` gets its log line."""
    while not evolution.finished:
        line = evolution.step(workers)
        _commit(folder, evolution, line)
        callback(line)
    if evolution.champion is None:
        raise EvoError(f"the run has no champion. {' '.join(failures(folder.generations()))}")


def _commit(folder: RunFolder, evolution: Evolution, line: Record | None) -> None:
    data, arrays = evolution.state()
    data["identity"] = provenance.identity(folder.manifest)
    folder.commit(line, data | {"planned": evolution.expected_generations()}, arrays)


def save_motion(
    folder: RunFolder, setup: Setup, workers: Workers, every_leader: bool = False
) -> None:
    """Record how the champion so far moves, for plots that load no plug-in."""
    if champion := folder.read(BEST):
        seed, log = folder.manifest["seed"], folder.generations()
        motion = record_motion(setup, seed, champion, log, folder.front(), workers, every_leader)
        storage.write_json(folder.path / MOTION, motion, indent=None)
