"""What the loop asks of a recorder, and the one that samples a scene's `measure`."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from evo.core import Array, Columns
from evo.core.controller import Memory
from evo.core.on_demand import on_demand
from evo.simulation.physics import Simulation

if TYPE_CHECKING:
    from evo.simulation.scene import Scene

STATE = ("qpos", "qvel", "action")
ENDING_PERIOD = 0.1  # s of samples between looks at whether an episode has ended


class Recorder(ABC):
    """Steps a batch on the loop's behalf, and keeps its samples."""

    def __init__(self, scene: Scene, sim: Simulation) -> None:
        self._scene, self._sim = scene, sim
        self.lengths = np.zeros(sim.nsim, int)  # each episode's samples so far
        self.plays_plans = False  # whether it takes many periods' actions at once
        self._unsearched = np.ones(sim.nsim, bool)  # episodes with samples not searched for events
        self._mocap_poses: list[Array] = []  # for each sample, (simulations, mocap bodies, 7)

    def pauses(self, can_end: bool, can_settle: bool) -> NDArray[np.intp]:
        """The steps at which a plan must pause, if the recorder `plays_plans`."""
        raise NotImplementedError

    def reach(self, step: int) -> None:  # noqa: B027
        """Bring the running simulations to this step, if they are not there yet."""

    @abstractmethod
    def hold(self, start: int, stop: int, action: Array, seen: Columns, memory: Memory) -> None:
        """Record a control period, whose action has just been applied."""

    def play(self, start: int, actions: Array) -> None:
        """Apply and record (running simulations, steps, controls) actions. See `plays_plans`."""
        raise NotImplementedError

    @abstractmethod
    def latest(self) -> tuple[Columns, int]:
        """The (simulations, samples) channels since the last call, and their first index."""

    def may_end(self) -> bool:
        """Whether to look now for episodes that have ended."""
        return True

    def may_settle(self) -> bool:
        """Whether to ask the scene, after the latest steps, which episodes have settled."""
        return True

    @abstractmethod
    def everything(self) -> tuple[Columns, Columns]:
        """The whole batch's channels and state, from the first sample on."""

    def find_last_events(self, channels: Columns, everywhere: bool) -> None:
        """Bring `sim.events` up to date: in every episode, or in those that have new samples."""
        self._unsearched |= everywhere
        self._find_events(channels)

    def _record_mocap_poses(self, sample_count: int = 1) -> None:
        """Record the mocap bodies' present poses for the next `sample_count` samples."""
        if (sim := self._sim).model.nmocap:
            poses = np.concatenate([sim.mocap_pos, sim.mocap_quat], axis=-1)
            self._mocap_poses += [poses] * sample_count

    def _get_mocap_state(self) -> Columns:
        """Return the state's `mocap_pose`, or no entry if the model has no mocap body."""
        return {"mocap_pose": np.stack(self._mocap_poses, axis=1)} if self._mocap_poses else {}

    def _find_events(self, channels: Columns) -> None:
        """Note when each event first happened in the unsearched episodes, within their lengths."""
        chosen, self._unsearched = self._unsearched, np.zeros_like(self._unsearched)
        if not (chosen.any() and self._scene.overrides("find_events")):
            return
        sim, time = self._sim, channels["time"][0]
        if (self.lengths[chosen] < len(time)).any():  # past its end, an episode stands still
            samples = np.minimum(np.arange(len(time)), self.lengths[:, None] - 1)
            whole = channels
            held = on_demand(whole, lambda name: np.take_along_axis(whole[name], samples, 1))
            channels = held | {"time": whole["time"]}
        for name, flags in self._scene.find_events(channels, sim.constants).items():
            first = flags.argmax(axis=1)
            times = np.where(flags.any(axis=1) & (first < self.lengths), time[first], np.inf)
            sim.events[name] = np.where(chosen, times, sim.events.get(name, np.inf))


class PeriodRecorder(Recorder):
    """Takes one sample in each control period, from the scene's `measure`."""

    def __init__(self, scene: Scene, sim: Simulation) -> None:
        super().__init__(scene, sim)
        self._step = 0
        self._names: list[str] = []
        self._samples: list[Array] = []  # each (channels, simulations)
        self._states: list[tuple[Array, Array, Array]] = []

    def reach(self, step: int) -> None:
        if step > self._step:
            self._sim.advance(step - self._step)
            self._step = step

    def hold(self, start: int, stop: int, action: Array, seen: Columns, memory: Memory) -> None:
        sim = self._sim
        sample = {"time": seen["time"], **self._scene.measure(sim, seen, memory)}
        self._names = self._names or list(sample)
        self._samples.append(np.array(list(sample.values()), float))
        self._states.append((sim.qpos.copy(), sim.qvel.copy(), action))
        self._record_mocap_poses()
        self.lengths += sim.running

    def latest(self) -> tuple[Columns, int]:
        columns = self._samples[-1][..., None]
        return dict(zip(self._names, columns, strict=True)), len(self._samples) - 1

    def everything(self) -> tuple[Columns, Columns]:
        channels = dict(zip(self._names, np.stack(self._samples, axis=-1), strict=True))
        states = (np.stack(values, axis=1) for values in zip(*self._states, strict=True))
        return channels, dict(zip(STATE, states, strict=True)) | self._get_mocap_state()
