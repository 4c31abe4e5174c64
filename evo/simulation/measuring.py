"""What a worker does: simulate a chunk of trials and measure terms on each rollout."""

import faulthandler
import hashlib
import importlib
import inspect
import io
import pickle
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from evo import importing, plugins
from evo.core import Array, Flags
from evo.core.controller import ControlLaw
from evo.core.episode import Episode
from evo.core.genes import Gene
from evo.core.rollout import Rollout
from evo.core.terms import Term
from evo.errors import EvoError, InputError
from evo.importing import Importer
from evo.simulation import costs
from evo.simulation.scene import Scene
from evo.simulation.trials import Trials

SIMULATORS_KEPT = 4  # by each worker; a cluster's workers serve many runs


class TermRequest(NamedTuple):
    """A term to measure, and the generation to tell it if it asks for one."""

    term: str
    generation: int | None = None


class PluginError(EvoError):
    """A scene or a term raised. Holds a one-line summary and the plug-in's own traceback."""

    def __init__(self, summary: str, trace: str) -> None:
        super().__init__(summary, trace)
        self.summary, self.trace = summary, trace

    def __str__(self) -> str:
        return f"a plug-in failed.\n{self.trace}" if self.trace else self.summary


class _Pickler(cloudpickle.Pickler):
    """Sends what plug-in files define by name, even if it dates from an earlier import of them."""

    def reducer_override(self, thing: Any) -> Any:
        if inspect.ismethod(thing):
            return super().reducer_override(thing)
        if inspect.ismodule(thing):
            module, name = thing.__name__, ""
        else:
            module, name = getattr(thing, "__module__", ""), getattr(thing, "__qualname__", "<>")
        if not str(module).startswith(importing.PREFIX) or "<" in name:
            return super().reducer_override(thing)
        _look_up(module, name)  # imports it afresh, so that its source travels too
        return _look_up, (module, name)


def _look_up(module: str, name: str) -> Any:
    return reduce(getattr, filter(None, name.split(".")), importlib.import_module(module))


@dataclass(frozen=True)
class Simulator:
    """A scene, its controller and the terms: all that a worker needs to measure candidates."""

    scene: Scene
    controller: ControlLaw
    genes: Sequence[Gene]
    terms: Mapping[str, Term] = field(default_factory=dict)
    stay_within: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    tuned: Mapping[str, str] = field(default_factory=dict)  # dynamics parameter -> its gene
    importer: Importer = field(default_factory=Importer)  # of the plug-ins above

    def pack(self) -> PackedSimulator:
        """Bundle it with its plug-ins' source text, since workers may not see the user's files."""
        objects = io.BytesIO()
        try:
            _Pickler(objects).dump(replace(self, importer=Importer()))
        except (TypeError, pickle.PicklingError) as error:
            raise InputError(
                f"the scene, the controller or a term cannot be sent to workers: {error}. "
                "Create such objects inside the function that uses them."
            ) from error
        content = pickle.dumps((self.importer, objects.getvalue()))
        return PackedSimulator(hashlib.sha256(content).hexdigest(), content)

    def trials(
        self,
        params: Array,
        episodes: Sequence[Episode],
        timestep: float | None = None,
        stop_early: bool = False,
    ) -> Trials:
        """Pair each row of physical parameters with the episode at the same index."""
        columns = {gene.name: params[:, i].copy() for i, gene in enumerate(self.genes)}
        drawn = {name for episode in episodes for name in episode.dynamics}
        parameters = self.scene.parameters_of([*drawn, *self.tuned])
        return Trials(
            columns,
            episodes,
            parameters,
            timestep,
            stop_early,
            controller=self.controller,
            stay_within=self.stay_within,
            tuned=self.tuned,
        )

    def simulate(
        self, params: Array, conditions: Sequence[Episode], timestep: float | None = None
    ) -> Iterator[Rollout]:
        """Whole rollouts, a batch at a time: row i of `params` on `conditions[i]`."""
        size = costs.batch_size(
            self.scene, timestep, conditions[0].duration if conditions else None
        )
        for start in range(0, len(params), size):
            batch = slice(start, start + size)
            trials = self.trials(params[batch], conditions[batch], timestep)
            with self.importer.active(), plugins.blame_user_code(), np.errstate(all="ignore"):
                rollouts = self.scene.simulate(trials)
            yield from rollouts

    def measure(self, rollouts: Sequence[Rollout], requests: Sequence[TermRequest]) -> Array:
        """A (rollouts, requests) table. A diverged rollout is not shown to any term."""
        values = np.full((len(rollouts), len(requests)), np.nan)
        wanted = [(self.terms[name], generation) for name, generation in requests]
        for row, rollout in zip(values, rollouts, strict=True):
            if not rollout.diverged:
                row[:] = [term(rollout, generation) for term, generation in wanted]
        return values


class PackedSimulator(NamedTuple):
    """A simulator in transit. `content` is left out when the worker should have it already."""

    digest: str
    content: bytes = b""


class Chunk(NamedTuple):
    """One call's work: row i of `params` meets `episodes[i]`."""

    params: Array
    episodes: Sequence[Episode]
    requests: Sequence[TermRequest] = ()
    timestep: float | None = None

    def select_first(self) -> Chunk:
        """Return a chunk with only the first trial."""
        return self._replace(params=self.params[:1], episodes=self.episodes[:1])


class Outcome(NamedTuple):
    """A chunk's term values, which of its trials diverged, and the seconds that it took."""

    values: Array  # (trials, requests)
    diverged: Flags
    seconds: float


def measure(simulator: Simulator, chunk: Chunk) -> Outcome:
    """Simulate and measure a chunk, stopping episodes early only if every term allows it."""
    started = time.perf_counter()
    rollouts, values = simulate_chunk(simulator, chunk)
    diverged = np.array([rollout.diverged for rollout in rollouts])
    return Outcome(values, diverged, time.perf_counter() - started)


def simulate_chunk(simulator: Simulator, chunk: Chunk) -> tuple[list[Rollout], Array]:
    """Return the rollouts of `chunk` on `simulator`, and their (trials, requests) term values."""
    stop_early = all(simulator.terms[request.term].accepts_early_stop for request in chunk.requests)
    try:
        trials = simulator.trials(chunk.params, chunk.episodes, chunk.timestep, stop_early)
        with simulator.importer.active(), np.errstate(all="ignore"):  # NaN is counted instead
            rollouts = simulator.scene.simulate(trials)
            values = simulator.measure(rollouts, chunk.requests)
    except (Exception, SystemExit) as error:
        frames = traceback.format_list(plugins.plugin_frames(error))
        trace = "".join([*frames, f"{type(error).__name__}: {error}"])
        explained = type(error) is InputError  # raised on purpose, with the cause and the fix
        raise PluginError(plugins.describe(error), "" if explained else trace) from error
    return rollouts, values


_simulators: dict[str, Simulator] = {}


def work_remotely[T](
    work: Callable[[Simulator, Chunk], T], packed: PackedSimulator, chunk: Chunk, timeout: float
) -> T | None:
    """Do `work` in a worker process. None means that this worker needs the simulator's content."""
    simulator = _simulators.get(packed.digest)
    if simulator is None:
        if not packed.content:
            return None
        importer, objects = pickle.loads(packed.content)
        with importer.active(), plugins.blame_user_code():
            simulator = _simulators[packed.digest] = replace(
                pickle.loads(objects), importer=importer
            )
            for digest in list(_simulators)[:-SIMULATORS_KEPT]:
                del _simulators[digest]
    # A hang becomes a crash, which the caller handles. This timer fires even inside C code.
    faulthandler.dump_traceback_later(timeout, exit=True, file=sys.__stderr__ or 2)
    try:
        return work(simulator, chunk)
    finally:
        faulthandler.cancel_dump_traceback_later()
