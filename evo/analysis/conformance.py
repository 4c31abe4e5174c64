"""Hold a scene to what the engine assumes of it."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Unpack

import numpy as np

from evo import plugins
from evo.core import Array
from evo.core.episode import Episode, Parameter, Value
from evo.core.rollout import Rollout
from evo.errors import InputError
from evo.experiment.episodes import stream
from evo.experiment.loading import Changes, Source, load_setup
from evo.experiment.setup import Setup
from evo.simulation.measuring import Chunk
from evo.simulation.models import digest
from evo.simulation.probing import watch
from evo.simulation.scene import Scene

CANDIDATES = 4
EARLY_STOP_TOLERANCE = 1e-3  # of a term, absolute or relative
NOMINAL_TOLERANCE = 1e-6  # of a channel, for a nominal value that is the model's up to rounding
TASKS = 16  # tried to see whether the task decides the model


def check_scene(experiment: Source, **changes: Unpack[Changes]) -> list[str]:
    """What is wrong with an experiment's scene. An empty list means that it conforms."""
    return list(faults(load_setup(experiment, **changes)))


def faults(setup: Setup) -> Iterator[str]:
    """Yield each fault in determinism, batching, channels, dynamics or early stops, in words."""
    params = setup.space.decode(stream(0, "check").random((CANDIDATES, setup.space.size)))
    episodes = setup.draw(0, "training", CANDIDATES)
    timestep = setup.experiment.phase[-1].timestep

    def simulate(rows: Array, conditions: list[Episode]) -> list[Rollout]:
        return list(setup.simulator.simulate(rows, conditions, timestep))

    together = simulate(params, episodes)
    if len(together) != CANDIDATES:
        yield f"simulate() returned {len(together)} rollouts for {CANDIDATES} trials"
        return
    yield from _channel_faults(together[0])
    is_own = setup.simulator.controller.source is setup.scene and setup.scene.overrides("control")
    if is_own and not watch(setup.simulator, Chunk(params[:1], episodes[:1], (), timestep))[1]:
        yield "control() is never called, since the scene's own simulate() has no use for it"
    if episodes != setup.draw(0, "training", CANDIDATES):
        yield "draw() is not repeatable: take every random number from the rng it is given"
    if not _same(together, simulate(params, episodes)):
        yield "the same trials gave different rollouts: put any randomness in draw_task()"
        return
    alone = [simulate(params[i : i + 1], episodes[i : i + 1])[0] for i in range(CANDIDATES)]
    if not (
        _same(together, alone) and _same(together[::-1], simulate(params[::-1], episodes[::-1]))
    ):
        yield "a rollout depends on the other trials in its batch: keep each row to itself"

    drawn = {name for phase in setup.experiment.phase for name in phase.dynamics}
    for name, parameter in setup.scene.parameters().items():
        if name in setup.simulator.tuned or isinstance(parameter.nominal, str):
            continue
        if setup.scene.dynamics or name in drawn:
            changed = [_nudged(episode, name, parameter) for episode in episodes]
            if _same(together, simulate(params, changed)):
                yield f"the dynamics parameter {name!r} has no effect: apply it in randomize()"

    yield from _nominal_faults(setup, params[:1], timestep)

    requests = setup.requests(name for name, term in setup.terms.items() if term.accepts_early_stop)
    short = setup.scene.simulate(
        setup.simulator.trials(params, episodes, timestep, stop_early=True)
    )
    values = [setup.simulator.measure(rollouts, requests) for rollouts in (together, short)]
    agree = np.isclose(values[0], values[1], EARLY_STOP_TOLERANCE, EARLY_STOP_TOLERANCE)
    for request, column in zip(requests, (agree | np.isnan(values[0])).T, strict=True):
        if not column.all():
            yield f"the term {request.term!r} changes when an episode stops early: mend settled()"


def _nominal_faults(setup: Setup, params: Array, timestep: float | None) -> Iterator[str]:
    """Yield a fault if dynamics at their nominal values change the model's motion."""
    scene, nominal = (
        setup.scene,
        {name: parameter.nominal for name, parameter in setup.scene.parameters().items()},
    )
    tasks = [replace(episode, dynamics={}) for episode in setup.draw(0, "training", TASKS)]

    def simulate(scene: Scene, dynamics: dict[str, Value]) -> list[Rollout]:
        episode = replace(tasks[0], dynamics=dynamics)
        simulator = replace(setup.simulator, scene=scene, tuned={})
        return list(simulator.simulate(params, [episode], timestep))

    unedited = scene  # the model's own parameters are written only when an episode names them
    if scene.dynamics:
        unedited = copy.copy(scene)
        vars(unedited)["randomize"] = lambda sim: None
    try:
        with plugins.blame_user_code():
            sim = scene.start(setup.simulator.trials(params.repeat(TASKS, axis=0), tasks))
        as_written = simulate(unedited, {})
    except InputError:
        return  # it has a loop of its own, or its randomize() prepares more than the model
    if not nominal or len({digest(sim.get_model(i)) for i in range(TASKS)}) > 1:
        return  # the task decides the model, so none is the one as written
    if _same(as_written, simulate(scene, nominal), NOMINAL_TOLERANCE):
        return
    culprits = [
        repr(name)
        for name, value in nominal.items()
        if not _same(as_written, simulate(scene, {name: value}), NOMINAL_TOLERANCE)
    ]
    yield (
        f"the nominal value of {' or '.join(culprits or map(repr, nominal))} changes the motion: "
        "declare the model's own value, and let randomize() change nothing else"
    )


def _channel_faults(rollout: Rollout) -> Iterator[str]:
    if "time" not in rollout.channels or (np.diff(rollout["time"]) <= 0).any():
        yield "rollouts need a 'time' channel that increases"
        return
    for name in rollout:
        if not (isinstance(name, str) and name) or rollout[name].shape != rollout["time"].shape:
            yield f"the channel {name!r} must have a name, and one number for each time"


def _nudged(episode: Episode, name: str, parameter: Parameter) -> Episode:
    """The episode with a different, admissible value of one parameter."""
    value = float(episode.dynamics.get(name, parameter.nominal))
    step = 0.5 * abs(value) or 0.1
    options = np.clip([value - step, value + step], parameter.low, parameter.high)
    moved = float(options[np.abs(options - value).argmax()])
    return replace(episode, dynamics=episode.dynamics | {name: moved})


def _same(first: list[Rollout], second: list[Rollout], tolerance: float = 0.0) -> bool:
    return all(
        a.diverged == b.diverged
        and a["time"].shape == b["time"].shape
        and all(np.allclose(a[name], b[name], tolerance, tolerance, equal_nan=True) for name in a)
        for a, b in zip(first, second, strict=True)
    )
