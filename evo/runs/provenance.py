"""Record what a run was made from, and find it again or say what has changed."""

import hashlib
import json
import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import evo
from evo import locations
from evo.core.genes import Gene, GeneSpace
from evo.errors import InputError
from evo.experiment import patterns
from evo.experiment.binding import bind
from evo.experiment.files import ExperimentBuilder, fingerprint, read_toml
from evo.experiment.parsing import parse
from evo.experiment.schema import Start
from evo.experiment.setup import Setup
from evo.runs import migration
from evo.runs.folder import BEST, EXPERIMENT, FORMAT, Record, RunFolder
from evo.simulation import models

MODEL = "the MuJoCo model"


def versions() -> dict[str, str]:
    """The software that a run's numbers depend on."""
    libraries = {name: version(name) for name in ("mujoco", "deap", "numpy", "joblib")}
    system = {"python": platform.python_version(), "machine": platform.machine()}
    return {"evo": evo.__version__, **libraries, **system}


def manifest(setup: Setup, seed: int, ancestors: Sequence[Record], folder: Path) -> Record:
    """The contents of run.json."""
    users_files = any(Path(name).is_absolute() for name in setup.hashes)
    return {
        "format": FORMAT,
        "name": setup.name,
        "seed": seed,
        "experiment": setup.experiment.record(),
        "versions": versions(),
        "hashes": setup.hashes,
        "origin": str(folder.resolve()) if users_files else None,
        "physics": models.settings(setup.scene.model),
        "genes": [asdict(gene) for gene in setup.space.genes],
        "terms": {name: term.unit for name, term in setup.terms.items()},
        "descriptions": {name: term.description for name, term in setup.terms.items()},
        "dynamics": {
            key: patterns.parameter(setup.scene, key).unit
            for key in [*setup.scene.parameters(), *setup.experiment.evaluation.grid]
        },
        "validation_episodes": [episode.record() for episode in setup.validation_episodes(seed)],
        "ancestors": list(ancestors),
    }


def identity(run: Mapping[str, Any]) -> str:
    """A hash of what decides a run, which ties a checkpoint to its run.json."""
    decisive = [run[key] for key in ("experiment", "seed", "ancestors")]
    return hashlib.sha256(json.dumps(decisive).encode()).hexdigest()


def gene_space(run: RunFolder) -> GeneSpace:
    """The genes as they were in a run, whose checkpoint holds shares of their ranges."""
    return GeneSpace([Gene(**gene) for gene in run.manifest["genes"]])


def ancestors(start: Start | None) -> list[Record]:
    """The parameters that a warm start begins from: any population, and last the champion."""
    if start is None:
        return []
    earlier = RunFolder(Path(start.run))
    space = gene_space(earlier)
    if start.use == "champion" or (checkpoint := earlier.checkpoint()) is None:
        return [earlier.champion()["params"]]
    population = [space.named(row) for row in space.decode(checkpoint[1]["population.ranked"])]
    champion = earlier.read(BEST)
    return [*population, champion["params"] if champion else population[0]]


def reload(run: RunFolder, objects: Sequence[Any] = ()) -> Setup:
    """Bind a run's experiment again, to its plug-ins as they are now."""
    data = run.experiment.record()
    data["scene"] = _find(run, data["scene"])
    data["fitness"] = [_find(run, name) for name in data["fitness"]]
    data["options"] = {name: _find(run, value) for name, value in data["options"].items()}
    for name in [data["scene"], *data["fitness"], str(data["options"].get("controller", ""))]:
        if Path(name).suffix and Path(name).resolve().is_relative_to(run.path.resolve()):
            raise InputError(f"{name} lies inside the run folder, and evo runs no code from there.")
    builder = ExperimentBuilder()
    for thing in objects:
        builder.keep(thing)
    setup = bind(run.manifest["name"], parse(data, str(run.path)), builder.objects)
    # Files that only shaped the experiment may have gone; run.json holds what they said.
    hashes = dict(setup.hashes)
    for name in run.manifest["hashes"]:
        path = locations.BUILTIN / _find(run, name)
        if path.suffix.lower() == ".toml" and path.is_file():
            hashes[locations.portable(path)] = fingerprint(path)
    space = gene_space(run)  # a built-in's ranges may have changed since
    return replace(
        setup, hashes=hashes, space=space if space.names == setup.space.names else setup.space
    )


def _find(run: RunFolder, name: Any) -> Any:
    """Where a file is now: moved with the run or among the built-ins, or else where it was."""
    if isinstance(name, str) and name in run.manifest["hashes"]:
        name = migration.builtin_file(name)
    origin = run.manifest.get("origin")
    if not (origin and isinstance(name, str) and Path(name).is_absolute()):
        return name
    try:
        moved = (run.path.resolve() / os.path.relpath(name, origin)).resolve()
    except ValueError:  # on Windows, it is on another drive, and so did not move with the run
        return name
    return str(moved) if moved.exists() else name


def changes(run: RunFolder, setup: Setup) -> list[str]:
    """What differs between a run's record and its reloaded setup, in words."""
    return [*upgrades(run, setup), *edits(run, setup)]


def upgrades(run: RunFolder, setup: Setup) -> list[str]:
    """A new version of evo, and the built-ins that it changed."""
    then = run.manifest["versions"]["evo"]
    if then == evo.__version__:
        return []
    built_in = list(filter(locations.is_builtin, _changed_files(run, setup)))
    inputs = [run.experiment.scene, *map(str, run.experiment.options.values())]
    if not any(name in run.manifest["hashes"] for name in inputs) and _model_changed(run, setup):
        built_in.append(MODEL)  # none of the user's files went into it
    return [f"evo (from {then} to {evo.__version__})", *built_in]


def edits(run: RunFolder, setup: Setup) -> list[str]:
    """Every change that is not one of the `upgrades`."""
    then, now = run.manifest["versions"]["mujoco"], versions()["mujoco"]
    found = [f"MuJoCo (from {then} to {now})"] if then != now else []
    found += list_edited_inputs(run, setup)
    if _copy_edited(run):
        found.append(
            f"{run.path / EXPERIMENT} (a copy, whose edits apply only to a new `run` of it)"
        )
    return found


def list_edited_inputs(run: RunFolder, setup: Setup) -> list[str]:
    """Return the files and the model of `setup` that differ from `run`, but not by an upgrade."""
    is_same_mujoco = run.manifest["versions"]["mujoco"] == versions()["mujoco"]
    names = _changed_files(run, setup) + [MODEL] * (is_same_mujoco and _model_changed(run, setup))
    upgraded = upgrades(run, setup)
    return [name for name in names if name not in upgraded]


def list_unrecorded_data_files(run: RunFolder, setup: Setup) -> list[str]:
    """Return the data files that `setup` reads, and for which `run` has no hash."""
    recorded = {_find(run, name) for name in run.manifest["hashes"]}
    unrecorded = [name for name in setup.hashes if name not in recorded]
    return [name for name in unrecorded if Path(name).is_absolute() and not name.endswith(".py")]


def _changed_files(run: RunFolder, setup: Setup) -> list[str]:
    """The plug-ins, objects and other inputs that differ by more than their line ends."""
    found = []
    for name, digest in run.manifest["hashes"].items():
        name = _find(run, name)
        if locations.is_builtin(name) and not (locations.BUILTIN / name).exists():
            found.append(name)
        elif name != "model" and setup.hashes.get(name, digest) != digest:
            path = locations.BUILTIN / name
            lines = path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else b""
            forms = lines, lines.replace(b"\n", b"\r\n")
            if digest not in [hashlib.sha256(form).hexdigest() for form in forms]:
                found.append(name)
    return found


def _model_changed(run: RunFolder, setup: Setup) -> bool:
    recorded, model = run.manifest["hashes"]["model"], setup.scene.model
    if run.manifest["format"] == 1 and models.has_asset_files(model):
        # That hash included the assets' paths, so it says nothing once they have moved.
        moved = any(_find(run, name) != name for name in run.manifest["hashes"])
        return not moved and models.binary_digest(model) != recorded
    return bool(setup.hashes["model"] != recorded)


def _copy_edited(run: RunFolder) -> bool:
    path = run.path / EXPERIMENT
    try:
        return path.exists() and read_toml(path) != run.manifest["experiment"]
    except InputError:
        return True
