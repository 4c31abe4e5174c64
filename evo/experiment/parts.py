"""Build an experiment's scene and controller, and give each its share of the `[options]`."""

import inspect
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, cast

import pydantic

from evo import locations, plugins
from evo.core.controller import ControlLaw, Controller, Plant
from evo.core.episode import Parameter
from evo.core.genes import Gene
from evo.core.names import matching
from evo.core.terms import annotation, signature_of
from evo.errors import InputError, unknown
from evo.experiment.files import LIVE, live_object
from evo.experiment.schema import Experiment
from evo.simulation.periods import round_period
from evo.simulation.plant import plant_of
from evo.simulation.scene import Scene

LOOP_OPTIONS = ("controller", "stay_within")  # on any scene that does not take them itself
Limits = dict[str, tuple[float, float]]


class Parts(NamedTuple):
    """What the loop runs."""

    scene: Scene
    controller: ControlLaw
    stay_within: Limits


def build(experiment: Experiment, objects: Mapping[str, Any]) -> Parts:
    """Load and build an experiment's scene and controller.

    An option goes to the scene if its `__init__` names it, and otherwise to the loop or the
    controller. The law is `options.controller`, or else the scene's own, or else its default.
    """
    source = _scene_source(experiment.scene, objects)
    named, takes_any = _signature(source) if inspect.isclass(source) else ({}, False)
    options = dict(experiment.options)
    for_scene = {name: options.pop(name) for name in named if name in options}
    stay_within = _limits(options.pop("stay_within", {}))
    chosen = _controller_source(options.pop("controller", None), objects)
    if takes_any:
        theirs = _controller_options(chosen)
        for_scene |= {name: options.pop(name) for name in list(options) if name not in theirs}
    scene = _build_scene(source, for_scene)

    part = chosen or _controller_source(scene.default_controller or None, objects)
    # The stock controllers ignore each other's options.
    stray = sorted(options.keys() - _controller_options(part).keys())
    if stray := [name for name in stray if not (part and name in _stock_options())]:
        if not inspect.isclass(source):
            raise InputError(
                "options cannot apply to a scene that is already built. Pass its class."
            )
        known = dict.fromkeys([*named, *LOOP_OPTIONS, *_controller_options(part)])
        raise InputError(f"options: {unknown('option', stray[0], known)}")

    is_own = scene.overrides("control")
    if not (part or is_own or scene.overrides("simulate")):
        raise InputError(
            f"{type(scene).__name__} needs a control() method, or the experiment an "
            f"options.controller: {', '.join(locations.builtins('controller'))}, or a .py file."
        )
    _require_genes(type(scene).__name__, scene.genes)
    if not part or (is_own and scene.genes and not chosen):
        return Parts(scene, scene.own_law(), stay_within)
    law = _build_controller(part, scene, {**scene.controller_defaults, **options})
    _require_genes(law.name, law.genes)
    if law.inputs is None and "inputs" in options.keys() - _controller_options(part).keys():
        wanted = _validated("inputs", list[str], options["inputs"])
        law = _shown_only(law, wanted, plant_of(scene), "options.inputs")
    if not (chosen or scene.genes):
        scene.genes = law.genes  # for a subclass's own control() or guesses()
    return Parts(scene, scene.own_law() if is_own and not chosen else law, stay_within)


def _require_genes(owner: str, genes: Any) -> None:
    if not (isinstance(genes, Sequence) and all(isinstance(gene, Gene) for gene in genes)):
        raise InputError(f"{owner}.genes must be a list, as in [evo.Gene('gain', 0, 10)].")


def _scene_source(name: str, objects: Mapping[str, Any]) -> Scene | type[Scene]:
    if name.startswith(LIVE):
        source = live_object(name, objects)
        if not issubclass(source if inspect.isclass(source) else type(source), Scene):
            raise InputError(f"the scene must be an evo.Scene or a subclass of it, not {source!r}.")
        return source
    module = plugins.load(name, "scene")
    return _only_subclass(module, Scene) or _refuse_classes(module, Scene, "none")


def _controller_source(choice: Any, objects: Mapping[str, Any]) -> Any:
    """A `Controller` class, or anything else with genes and a law, such as a module; or None."""
    if choice is None or inspect.isclass(choice):
        return choice
    if not isinstance(choice, str):
        raise InputError(f"options.controller: give a stock name or a .py file, not {choice!r}.")
    if choice.startswith(LIVE):
        return live_object(choice, objects)
    module = plugins.load(choice, "controller")
    return _only_subclass(module, Controller) or module


def _only_subclass(module: ModuleType, base: type) -> Any:
    """The subclass of `base` that a file defines and builds no other on, or None."""
    own = [
        value
        for value in vars(module).values()
        if inspect.isclass(value) and issubclass(value, base)
        if value.__module__ == module.__name__
    ]
    leaves = [cls for cls in own if not any(cls in other.__mro__[1:] for other in own)]
    if len(leaves) > 1:
        _refuse_classes(module, base, ", ".join(cls.__name__ for cls in leaves))
    return next(iter(leaves), None)


def _refuse_classes(module: ModuleType, base: type, found: str) -> Any:
    raise InputError(
        f"{module.__file__}: define one subclass of evo.{base.__name__}; it has {found}."
    )


def _build_scene(source: Scene | type[Scene], options: Mapping[str, Any]) -> Scene:
    if isinstance(source, Scene):
        scene = source
    else:
        checked = _checked(source, _signature(source)[0], options, "scene")
        with plugins.blame_user_code():
            scene = source(**checked)
    with plugins.blame_user_code():
        timestep = scene.model.opt.timestep
    owners = [scene, *(cls for cls in type(scene).__mro__ if cls is not Scene)]
    if not any("control_period" in vars(owner) for owner in owners):
        scene.control_period = round_period(scene.control_period, timestep)
    declared = scene.dynamics.values() if isinstance(scene.dynamics, Mapping) else [None]
    if not all(isinstance(parameter, Parameter) for parameter in declared):
        raise InputError(
            f"{type(scene).__name__}.dynamics must be like {{'mass': evo.Parameter(1.0, 'kg')}}."
        )
    return scene


def _build_controller(source: Any, scene: Scene, options: Mapping[str, Any]) -> ControlLaw:
    with plugins.blame_user_code():
        plant = plant_of(scene)
    if not plant.actions and not scene.overrides("actuate"):
        raise InputError(
            "the scene's model has no actuator with an input, so there is nothing to control. "
            "Add one."
        )
    if inspect.isclass(source):
        accepted = _controller_options(source)
        own = {name: value for name, value in options.items() if name in accepted}
        checked = _checked(source, accepted, own, "controller")
        with plugins.blame_user_code():
            source = cast(Any, source)(plant, **checked)
    name = Path(source.__file__ or "").stem if inspect.ismodule(source) else type(source).__name__
    law = ControlLaw.of(name, source)
    return law if law.inputs is None else _shown_only(law, law.inputs, plant, f"{name}.inputs")


def _shown_only(law: ControlLaw, patterns: Sequence[str], plant: Plant, where: str) -> ControlLaw:
    wanted = [pattern for pattern in patterns if pattern != "time"]
    return replace(law, inputs=matching(wanted, plant.observations, "channel", where))


def _signature(cls: type, skipped: int = 0) -> tuple[dict[str, inspect.Parameter], bool]:
    """The named arguments of a class's `__init__`, and whether it takes any others."""
    arguments = list(signature_of(cls).parameters.values())[skipped:]
    loose = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    named = {argument.name: argument for argument in arguments if argument.kind not in loose}
    return named, any(argument.kind == argument.VAR_KEYWORD for argument in arguments)


def _controller_options(source: Any) -> dict[str, inspect.Parameter]:
    return _signature(source, skipped=1)[0] if inspect.isclass(source) else {}


def _stock_options() -> set[str]:
    stock = (_controller_source(name, {}) for name in locations.builtins("controller"))
    return {option for source in stock for option in _controller_options(source)}


def _checked(
    cls: Any, named: Mapping[str, inspect.Parameter], options: Mapping[str, Any], kind: str
) -> dict[str, Any]:
    """The options, held to the annotations of a class's `__init__`."""
    checked = dict(options)
    for name, argument in named.items():
        if name not in options and argument.default is argument.empty:
            raise InputError(f"options: the {kind} needs the option {name!r}. Add it.")
        if name in options and (wanted := annotation(cls.__init__, name)) is not None:
            with suppress(pydantic.PydanticUserError):  # a class of the user's is theirs to check
                checked[name] = _validated(name, wanted, options[name])
    return checked


def _validated(name: str, wanted: Any, given: Any) -> Any:
    try:
        return pydantic.TypeAdapter(wanted).validate_python(given)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        for key in problem["loc"]:
            if isinstance(given, dict) and key in given:
                name, given = f"{name}.{key}", given[key]
        rule = problem["msg"].replace("Input should", "must")
        rule = rule.replace("a valid tuple", "a list, such as [low, high]")
        raise InputError(f"options.{name}: {rule}, not {given!r}.") from None


def _limits(given: Any) -> Limits:
    try:
        limits = pydantic.TypeAdapter(Limits).validate_python(given)
    except pydantic.ValidationError:
        raise InputError(
            "options.stay_within: give each channel two limits, as in { height = [0.7, inf] }, "
            f"not {given!r}."
        ) from None
    for name, (low, high) in limits.items():
        if not low < high:
            raise InputError(f"options.stay_within.{name}: put the lower limit first.")
    return limits
