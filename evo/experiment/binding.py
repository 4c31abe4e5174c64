"""Load an experiment's plug-ins, and find in them the terms and genes that it names."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from evo import locations, plugins
from evo.core.episode import Parameter
from evo.core.genes import Gene, GeneSpace
from evo.core.names import matching
from evo.core.terms import Term, is_defined_in, is_metric, public_functions
from evo.errors import InputError, unknown
from evo.experiment import parts, patterns
from evo.experiment.data_files import track_data_files
from evo.experiment.files import LIVE, fingerprint, live_object
from evo.experiment.schema import Experiment, GeneSettings
from evo.experiment.setup import Setup, named_terms
from evo.experiment.signatures import signature
from evo.importing import Importer
from evo.simulation import models
from evo.simulation.measuring import Simulator
from evo.simulation.scene import Scene


def bind(
    name: str, experiment: Experiment, objects: Mapping[str, Any], files: Sequence[Path] = ()
) -> Setup:
    """Import an experiment's plug-ins afresh, and return it with them and their hashes."""
    importer = Importer()
    with importer.active(), track_data_files() as data_files:
        scene, controller, stay_within = parts.build(experiment, objects)
        terms = _find_terms(experiment, objects)
        # A scene's genes that set its model stay, whichever controller drives it.
        physical = [gene for gene in scene.genes if gene.sets and gene not in controller.genes]
        genes = _edit_genes([*controller.genes, *physical], experiment.genes, scene)
        tuned = _tuned_parameters(genes, scene)
        _prepare_models(experiment, scene, list(tuned))
        simulator = Simulator(scene, controller, genes, terms, stay_within, tuned, importer)
        packed = simulator.pack()
    hashes = {file: hashlib.sha256(text).hexdigest() for file, text in importer.sources.items()}
    named = [Path(value) for value in experiment.options.values() if isinstance(value, str)]
    for path in [*files, *(path for path in named if path.is_absolute() and path.is_file())]:
        hashes[locations.portable(path)] = fingerprint(path)
    for path in data_files:
        with suppress(InputError, OSError):  # the plug-in may have tolerated an unreadable file
            hashes.setdefault(str(path), fingerprint(path))
    hashes |= {name: signature(thing) for name, thing in objects.items()}
    hashes["model"] = models.digest(scene.model)
    space, follow_up = GeneSpace(genes), experiment.follow_up
    if follow_up and follow_up.retune and all(gene.sets for gene in space.free):
        raise InputError(
            "follow_up.retune: every free gene sets the model, so none is left to retune."
        )
    return Setup(name, experiment, simulator, space, hashes, packed)


def _find_terms(experiment: Experiment, objects: Mapping[str, Any]) -> dict[str, Term]:
    """The experiment's terms by name. A later file's function replaces an earlier one's."""
    offered: dict[str, Any] = {}
    metrics: list[str] = []
    for source in experiment.fitness:
        if source.startswith(LIVE):
            offered[source.removeprefix(LIVE)] = live_object(source, objects)
            metrics.append(source.removeprefix(LIVE))
            continue
        module = plugins.load(source, "fitness file")
        functions = public_functions(module)
        own = [name for name, function in functions.items() if is_metric(function, module)]
        offered = (
            functions
            | offered
            | {
                name: function
                for name, function in functions.items()
                if is_defined_in(function, module)
            }
        )
        metrics += own
    named = named_terms(experiment) | dict.fromkeys(experiment.expected, "expected")
    named |= dict.fromkeys(experiment.headline, "headline")
    if experiment.follow_up:
        named |= dict.fromkeys(experiment.follow_up.retune, "follow_up.retune")
        matching(experiment.follow_up.estimates, [*metrics, *named], "term", "follow_up.estimates")
    if experiment.evaluation.success != "success" or "success" in offered:
        named[experiment.evaluation.success] = "evaluation.success"
    for name, where in named.items():
        if name not in offered:
            raise InputError(f"{where}: {unknown('term', name, metrics or offered)}")
    return {name: Term.of(name, offered[name]) for name in [*metrics, *named]}


def _edit_genes(own: Sequence[Gene], edits: Mapping[str, GeneSettings], scene: Scene) -> list[Gene]:
    """The plug-ins' genes as `[genes]` changes them, and those that it adds to set the model."""
    genes = {gene.name: gene for gene in own}
    if len(genes) < len(own):
        ((twice, _),) = Counter(gene.name for gene in own).most_common(1)
        raise InputError(f"two genes have the same name, {twice!r}. Give each its own.")
    changes: dict[str, dict[str, Any]] = {}
    for pattern, edit in edits.items():
        is_name = pattern not in genes and not patterns.is_pattern(scene, pattern)
        if (pattern not in genes and edit.sets) or (is_name and patterns.covered(scene, pattern)):
            if edit.range is None:
                raise InputError(f"genes.{pattern}: a new gene needs `range = [low, high]`.")
            first, *_ = _settable(scene, edit.sets or pattern, f"genes.{pattern}.sets").values()
            genes[pattern] = Gene(pattern, *edit.range, first.unit, sets=edit.sets or pattern)
        given = edit.model_dump(exclude_none=True, exclude={"range"})
        given |= dict(zip(("low", "high"), edit.range or (), strict=False))
        for name in matching([pattern], genes, "gene", "genes"):
            changes[name] = changes.get(name, {}) | given
    for name, given in changes.items():
        if (start := genes[name].start) is not None and "low" in given:
            given.setdefault("start", min(max(start, given["low"]), given["high"]))
        genes[name] = replace(genes[name], **given)
    return list(genes.values())


def _settable(scene: Scene, pattern: str, where: str) -> dict[str, Parameter]:
    """The parameters that a gene sets: the scene's own, or failing those, steady disturbances."""
    offered = scene.parameters()
    if not patterns.covered(scene, pattern).keys() & offered.keys():
        offered |= {name: own for name, own in scene.disturbances.items() if not own.random}
    return {
        name: offered[name] for name in matching([pattern], offered, "dynamics parameter", where)
    }


def _tuned_parameters(genes: Sequence[Gene], scene: Scene) -> dict[str, str]:
    """The gene that sets each dynamics parameter, for those that have one."""
    tuned: dict[str, str] = {}
    for gene in (gene for gene in genes if gene.sets):
        where = f"genes.{gene.name}.sets"
        for name in _settable(scene, gene.sets, where):
            if tuned.setdefault(name, gene.name) != gene.name:
                raise InputError(f"{where}: the gene {tuned[name]!r} sets {name!r} too. Drop one.")
    return tuned


def _prepare_models(experiment: Experiment, scene: Scene, tuned: Sequence[str]) -> None:
    """Compile here any variant of the model that workers will need, as they may lack its files."""
    for phase in experiment.phase:
        scene.prepare(patterns.names_of(scene, [*phase.dynamics, *tuned]), phase.timestep)
    for grid in ({}, experiment.evaluation.grid):
        keys = [*experiment.deployment.dynamics, *tuned, *grid]
        scene.prepare(patterns.names_of(scene, keys), None)
