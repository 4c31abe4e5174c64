"""The recorder for a scene with the default channels. It works out forces only if they are read."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from mujoco.batch import SimulationError

from evo.core import Array, Columns
from evo.core.controller import Memory
from evo.core.on_demand import on_demand
from evo.simulation.channels import ChannelSource, applied_forces
from evo.simulation.physics import Simulation
from evo.simulation.recording import ENDING_PERIOD, Recorder

if TYPE_CHECKING:
    from evo.simulation.scene import Scene

HOOKS = ("observe", "actuate", "settled")  # which may read anything that MuJoCo derives


class StateRecorder(Recorder):
    """Keeps the observations and MuJoCo's state in each control period.

    Its channels are those of `Scene.measure`, whose forces would cost as much as a step.
    `sources` has the actuators' channels.
    """

    def __init__(self, scene: Scene, sim: Simulation, sources: Mapping[str, ChannelSource]) -> None:
        super().__init__(scene, sim)
        self._sources = sources
        self._refreshes = bool(sim.model.nsensor) or any(map(scene.overrides, HOOKS))
        self._stride = max(1, round(ENDING_PERIOD / scene.control_period))
        self._step = self._looked = 0
        self._names: list[str] = []
        self._log: dict[str, list[Array]] = {
            part: [] for part in ("seen", "state", "ctrl", "qpos", "qvel", "action")
        }

    def reach(self, step: int) -> None:
        if step > self._step:
            self._sim.advance(step - self._step, self._refreshes)
            self._step = step

    def hold(self, start: int, stop: int, action: Array, seen: Columns, memory: Memory) -> None:
        sim, log = self._sim, self._log
        self._names = self._names or list(seen)
        log["seen"].append(np.array(list(seen.values()), float).T)
        log["state"].append(sim.snapshot())
        log["action"].append(action)
        for field in ("ctrl", "qpos", "qvel"):
            log[field].append(sim.bind(field).copy())
        self._record_mocap_poses()
        self.lengths += sim.running

    def may_end(self) -> bool:
        return len(self._log["seen"]) - self._looked >= self._stride

    def latest(self) -> tuple[Columns, int]:
        start, self._looked = self._looked, len(self._log["seen"])
        return self._channels(start), start

    def everything(self) -> tuple[Columns, Columns]:
        state = {part: np.stack(self._log[part], axis=1) for part in ("qpos", "qvel", "action")}
        return self._channels(0), state | self._get_mocap_state()

    def _channels(self, start: int) -> Columns:
        @cache
        def table(part: str) -> Array:
            """(simulations, samples, columns)"""
            if part == "actuator_force":
                return self._forces(self._log["state"][start:])
            return np.stack(self._log[part][start:], axis=1)

        def channel(name: str) -> Array:
            if source := self._sources.get(name):
                return table(source.field)[..., source.column]
            if name in self._names:
                return table("seen")[..., self._names.index(name)]
            return np.broadcast_to(self._sim.task[name][:, None], table("seen").shape[:2])

        names = [*self._names, *self._scene.unseen_task, *self._sources]
        return on_demand(names, channel)

    def _forces(self, states: list[Array]) -> Array:
        sim, forces = self._sim, []
        present = sim.state.copy()
        for sim.state[:] in states:
            with suppress(SimulationError):  # it diverged, and is shown to no term
                sim.forward()
            forces.append(applied_forces(sim))
        sim.state[:] = present
        return np.stack(forces, axis=1)
