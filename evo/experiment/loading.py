"""The one way from what a user gives (a name, a path or tables, and overrides) to a setup."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

from evo import plugins
from evo.core.terms import TermFunction, public_functions
from evo.errors import InputError, unknown
from evo.experiment.binding import bind
from evo.experiment.files import TOO_DEEP, ExperimentBuilder, Raw
from evo.experiment.limits import require_feasible
from evo.experiment.parsing import parse
from evo.experiment.schema import Phase
from evo.experiment.setup import Setup
from evo.simulation.scene import Scene

Source = str | Path | Mapping[str, Any]


class Changes(TypedDict, total=False):
    """What can be changed about an experiment without editing it."""

    generations: int | None  # rescales the phases in proportion
    population: int | None
    optimizer: str | None
    fitness: str | TermFunction | None  # replaces every phase's weights and the objective
    scene: str | Path | Scene | type[Scene] | None
    overrides: Mapping[str, Any] | None  # by dotted key, as for --set


def load_setup(source: Source, **changes: Unpack[Changes]) -> Setup:
    """Read, change, validate and bind an experiment."""
    if stray := changes.keys() - Changes.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {stray.pop()!r}")
    if isinstance(source, Mapping):
        name, label = Path(str(source.get("extends", "experiment"))).stem, "the experiment"
    else:
        name, label = Path(source).stem, str(source)
    try:
        builder = _assemble(source, changes)
        experiment = parse(builder.finish(), label)
    except RecursionError:
        raise InputError(f"{label}: {TOO_DEEP}") from None
    if (generations := changes.get("generations")) is not None:
        experiment = experiment.rescaled(int(generations))
    setup = _free_other_genes(bind(name, experiment, builder.objects, builder.files), builder)
    require_feasible(setup)
    if isinstance(fitness := changes.get("fitness"), str):
        # Another fitness file must not stand in for the one named
        file, _, function = fitness.rpartition(":")
        offered = public_functions(plugins.load(os.path.expanduser(file), "fitness file"))  # noqa: PTH111
        if function not in offered:
            raise InputError(f"{file}: {unknown('function', function, offered)}")
    return setup


def _free_other_genes(setup: Setup, builder: ExperimentBuilder) -> Setup:
    """Drop an `evolve` that was right for the genes before a later layer changed them."""
    phases = []
    for phase in setup.experiment.phase:
        try:
            setup.evolved(phase)
        except InputError:
            if any(_could_evolve(data, phase, builder) for data in reversed(builder.earlier)):
                phase = phase.model_copy(update={"evolve": None})
        phases.append(phase)
    return replace(setup, experiment=setup.experiment.model_copy(update={"phase": phases}))


def _could_evolve(data: Raw, phase: Phase, builder: ExperimentBuilder) -> bool:
    try:
        experiment = parse(ExperimentBuilder(data).finish(), "")
        if phase.evolve not in [own.evolve for own in experiment.phase]:
            return False
        return bool(bind("", experiment, builder.objects).evolved(phase).any())
    except InputError:
        return False


def _assemble(source: Source, changes: Changes) -> ExperimentBuilder:
    builder = ExperimentBuilder()
    if isinstance(source, Mapping):
        builder.add(source, Path.cwd())
    else:
        builder.add_file(str(source))
    if (fitness := changes.get("fitness")) is not None:
        builder.use_fitness(fitness)
    shortcuts = {
        "scene": changes.get("scene"),
        "optimizer.population": changes.get("population"),
        "optimizer.kind": changes.get("optimizer"),
    }
    for key, value in {**shortcuts, **(changes.get("overrides") or {})}.items():
        if value is not None:
            builder.set(key, value)
    return builder
