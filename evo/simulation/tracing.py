"""Recorders that log MuJoCo's own fields, from which a `TracedScene` makes its channels."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from evo.core import Array, Columns
from evo.core.controller import Memory
from evo.simulation.loop import period_steps
from evo.simulation.physics import Simulation
from evo.simulation.recording import ENDING_PERIOD, STATE, Recorder

if TYPE_CHECKING:
    from evo.simulation.scene import TracedScene

AFTER_STEP = ("qpos", "qvel", "act")  # MuJoCo records these after a step, and the rest before it


class _Tracer(Recorder):
    """Keeps a (simulations, samples, n) log of each field, with a sample at each of `steps`."""

    _scene: TracedScene

    def __init__(self, scene: TracedScene, sim: Simulation, steps: NDArray[np.intp]) -> None:
        super().__init__(scene, sim)
        self._time = steps * sim.timestep
        self._fields = list(dict.fromkeys(["qpos", "qvel", *scene.traced]))
        self._log = {name: self._blank(sim.bind(name).shape[1:]) for name in self._fields}
        self._measured: Columns = {}  # what `measure` adds, held through each control period
        self._checks = np.searchsorted(self._time, scene.settle_checks)
        self._looked = self._stop = 0  # samples searched for endings, and recorded
        self._stride = max(1, round(ENDING_PERIOD / (steps[:2].max() or 1) / sim.timestep))

    def _blank(self, shape: tuple[int, ...]) -> Array:
        return np.zeros((self._sim.nsim, len(self._time) + 1, *shape))

    def _measure(self, samples: slice, seen: Columns, memory: Memory) -> None:
        for name, values in self._scene.measure(self._sim, seen, memory).items():
            if name not in self._measured:
                self._measured[name] = self._blank(())
            self._measured[name][:, samples] = np.asarray(values)[:, None]

    def _extend(self, stop: int, actions: Array) -> slice | NDArray[np.intp]:
        """Take the running episodes up to this sample, with their actions. Returns their rows."""
        running = self._sim.running
        rows = slice(None) if running.all() else np.flatnonzero(running)
        if "action" not in self._log:
            self._log["action"] = self._blank(actions.shape[2:])
        self._log["action"][rows, self._stop : stop] = actions
        self._record_mocap_poses(stop - self._stop)
        self.lengths[rows], self._unsearched[rows], self._stop = stop, True, stop
        return rows

    def _channels(self, start: int) -> Columns:
        samples = slice(start, self._stop)
        constants = {name: values[..., None] for name, values in self._sim.constants.items()}
        log = {name: values[:, samples] for name, values in self._log.items()}
        channels = self._scene.channels(constants | log)
        measured = {name: values[:, samples] for name, values in self._measured.items()}
        shape = (self._sim.nsim, self._stop - start)
        task = {
            name: np.broadcast_to(values[:, None], shape)
            for name, values in self._sim.task.items()
            if values.ndim == 1
        }
        own = {"time": np.broadcast_to(self._time[samples], shape)} | channels
        return own | {name: rows for name, rows in (task | measured).items() if name not in own}

    def latest(self) -> tuple[Columns, int]:
        start, self._looked = self._looked, self._stop
        return self._channels(start), start

    def may_end(self) -> bool:
        return self._stop // self._stride > self._looked // self._stride

    def may_settle(self) -> bool:
        due = self._checks <= self._stop
        if is_due := bool((self._checks[due] > 0).any()):
            self._checks = self._checks[~due]
            self._find_events(self._channels(0))
        return is_due

    def everything(self) -> tuple[Columns, Columns]:
        state = {name: self._log[name][:, : self._stop] for name in STATE}
        return self._channels(0), state | self._get_mocap_state()


class StepRecorder(_Tracer):
    """Has MuJoCo write the log itself, at every step."""

    def __init__(self, scene: TracedScene, sim: Simulation) -> None:
        super().__init__(scene, sim, np.arange(round(sim.duration / sim.timestep) + 1))
        for name in set(self._fields) & set(AFTER_STEP):
            self._log[name][:, 0] = sim.bind(name)
        self.plays_plans = scene.plays_plans

    def pauses(self, can_end: bool, can_settle: bool) -> NDArray[np.intp]:
        steps = np.arange(0, len(self._time) if can_end else 0, self._stride)
        return np.union1d(steps, self._checks) if can_settle else steps

    def hold(self, start: int, stop: int, action: Array, seen: Columns, memory: Memory) -> None:
        self._measure(slice(start, stop), seen, memory)
        self._run(start, stop, action[self._sim.running, None], None)

    def play(self, start: int, actions: Array) -> None:
        self._run(start, start + actions.shape[1], actions, self._scene.controls(actions))

    def _run(self, start: int, stop: int, actions: Array, controls: Array | None) -> None:
        rows = self._extend(stop, actions)
        for name, values in self._sim.play(stop - start, self._fields, controls).items():
            lag = name in AFTER_STEP
            self._log[name][rows, start + lag : stop + lag] = values


class FieldRecorder(_Tracer):
    """Copies the fields once in each control period, as the controller sees them."""

    def __init__(self, scene: TracedScene, sim: Simulation) -> None:
        super().__init__(scene, sim, period_steps(sim.duration, scene.control_period, sim.timestep))

    def _blank(self, shape: tuple[int, ...]) -> Array:
        """Each sample lies in one piece, so that writing it is quick."""
        return np.zeros((len(self._time), self._sim.nsim, *shape)).swapaxes(0, 1)

    def hold(self, start: int, stop: int, action: Array, seen: Columns, memory: Memory) -> None:
        sim, sample = self._sim, self._stop
        self._measure(slice(sample, sample + 1), seen, memory)
        for name in self._fields:
            self._log[name][:, sample] = sim.bind(name)
        self._extend(sample + 1, action[sim.running, None])
        sim.advance(stop - start, refresh=False)
