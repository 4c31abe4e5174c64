"""MuJoCo's batch of simulations, with safe edits of its physics and a check for divergence."""

import copy
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Any

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError
from numpy.typing import ArrayLike, NDArray

from evo.core import Array, Columns, Flags
from evo.errors import InputError
from evo.simulation.contacts import contacts_of
from evo.simulation.latency import DelayLine
from evo.simulation.luck import Luck
from evo.simulation.models import keyframe_id, short_histories
from evo.simulation.trials import Trials

ABSURD_SPEED = 1e4  # m/s or rad/s; MuJoCo itself warns only at 1e10
FULL_ARENA = [int(mujoco.mjtWarning.mjWARN_CONTACTFULL), int(mujoco.mjtWarning.mjWARN_CNSTRFULL)]
NEEDS_OWN_DATA = mujoco.mjtEnableBit.mjENBL_SLEEP | mujoco.mjtEnableBit.mjENBL_IPC


def _silence_mujoco() -> None:
    """Keep MuJoCo's warnings off the console and out of MUJOCO_LOG.TXT. evo counts them."""
    config = mujoco.MjLogConfig.get()
    config.logto_console = config.logto_file = False
    config.set()


_silence_mujoco()


class Simulation(Batch):
    """A `mujoco.batch.Batch` with one simulation for each trial.

    `task` and `dynamics` hold each episode's values, and `constants` what terms will be told of
    it. `running` says which simulations still step, and `diverged` which have blown up. `events`
    holds the times of those found so far, and `luck` makes each episode's random numbers.
    """

    def __init__(self, model: mujoco.MjModel, trials: Trials, duration: float = 0.0) -> None:
        self._views: dict[str, NDArray[Any]] = {}
        self.duration = trials.duration or duration  # s
        self.timestep: float = trials.timestep or model.opt.timestep
        persistent = bool(
            model.opt.enableflags & NEEDS_OWN_DATA or model.nplugin or model.flex_ipc.any()
        )
        stepped = self._as_stepped(model, trials.episodes[0].integrator)
        super().__init__(stepped, len(trials), nthread=1, persistent=persistent)
        self.task = trials.tasks()
        self.dynamics = trials.dynamics()
        self.constants: Columns = {
            name: values for name, values in self.dynamics.items() if values.dtype.kind != "U"
        }
        self.events: Columns = {}
        self.luck = Luck([episode.luck for episode in trials.episodes])
        self.delay_line: DelayLine | None = None  # between `ctrl` and the actuators
        self.running: Flags = np.ones(len(trials), bool)
        self.diverged: Flags = np.zeros(len(trials), bool)
        self._nominal = model
        # Force and acceleration sensors need the constraint solver, which others can skip.
        needs_solver = (model.sensor_needstage == int(mujoco.mjtStage.mjSTAGE_ACC)).any()
        self._refresh_stage = (
            mujoco.mjtStage.mjSTAGE_ACC if needs_solver else mujoco.mjtStage.mjSTAGE_VEL
        )
        self._frictions: dict[int, Array] = {}
        self._started = False

    def _as_stepped(self, model: mujoco.MjModel, integrator: str | None) -> mujoco.MjModel:
        if model.opt.timestep == self.timestep and not integrator:
            return model
        for (kind, index), (samples, _) in short_histories(model, self.timestep).items():
            raise InputError(
                f"a time step of {self.timestep:g} s would shorten the delay of the {kind} "
                f'{getattr(model, kind)(index).name or index!r}. Give it nsample="{samples}".'
            )
        model = copy.copy(model)
        model.opt.timestep = self.timestep
        if integrator:
            model.opt.integrator = getattr(mujoco.mjtIntegrator, f"mjINT_{integrator.upper()}")
        return model

    def bind(self, name: str) -> NDArray[Any]:
        """A live (simulations, ...) array of a data field. `Batch` would remake a state's view."""
        if (view := self._views.get(name)) is None:
            view = self._views[name] = super().bind(name)
        return view

    def model_field(self, name: str) -> NDArray[Any]:
        """Each simulation's values of a model field, whether or not they were edited."""
        if isinstance(self.models, tuple):
            return np.array([getattr(model, name) for model in self.models])
        edited = self.expanded(name)
        return getattr(self.models or self.model, name)[None] if edited is None else edited

    def set_mass(self, body: str | int, mass: ArrayLike) -> None:
        """Set a body's mass in kg, and scale its inertia to match."""
        nominal = self.model.body(body)
        scale = np.asarray(mass) / nominal.mass[0]
        self.expand("body_mass")[:, nominal.id] = mass
        self.expand("body_inertia")[:, nominal.id] = scale[..., None] * nominal.inertia

    def set_friction(self, geom: str | int, friction: ArrayLike) -> None:
        """Set the sliding friction of all of a geom's contacts, and nothing else about them.

        Between two such geoms, the larger holds. NaN stands for each contact's own friction.
        """
        self._frictions[self.model.geom(geom).id] = np.full(self.nsim, friction, float)
        if self._started:
            contacts_of(self._nominal).set_friction(self, self._frictions)

    @property
    def edited_geoms(self) -> frozenset[int]:
        """The geoms whose friction was set, or none if they all keep their own."""
        edited = any(not np.isnan(friction).all() for friction in self._frictions.values())
        return frozenset(self._frictions if edited else ())

    def set_const(self, ids: ArrayLike | None = None) -> None:
        """Update the constants that MuJoCo derives from the model, but not muscles' strength."""
        super().set_const(ids)
        # A muscle with no `force` of its own has `scale / acc0`, which would grow with its load.
        if self.expanded("actuator_acc0") is not None:
            self.expand("actuator_acc0")[:] = self.model.actuator_acc0

    def apply_edits(self, keyframe: str = "") -> None:
        """Make the edits of the model take effect, and start afresh from a keyframe."""
        if self.edited_geoms:
            contacts_of(self._nominal).set_friction(self, self._frictions)
        if self.models is None:
            self.set_const()
        self.reset(keyframe=keyframe_id(self.model, keyframe), stage=mujoco.mjtStage.mjSTAGE_NONE)
        self._started = True

    def refresh(self) -> None:
        """Bring forces and sensors up to date with the state and the controls."""
        with self._keeping_controls():
            self._deliver()
            self.forward(self.running)
        if self.status.any():
            self._stop_diverged()

    def advance(self, steps: int, refresh: bool = True) -> None:
        """Advance the running simulations by `steps` time steps.

        `refresh` leaves positions, velocities and all sensors current, under the last controls.
        """
        stage = self._refresh_stage if refresh else mujoco.mjtStage.mjSTAGE_NONE
        with self._keeping_controls():
            if self.delay_line:
                arriving = self.delay_line.send(self.running, self._held(steps))
                if steps > 1:  # a rollout computes no stages, so the last step is made by itself
                    self.rollout(steps - 1, arriving[:, :-1], record=(), ids=self.running)
                self.ctrl[self.running], steps = arriving[:, -1], 1
            self.step(self.running, steps, stage)
        self._stop_diverged()

    def play(
        self, steps: int, fields: Sequence[str], controls: Array | None = None
    ) -> dict[str, NDArray[Any]]:
        """Step the running simulations in C, and return `fields` as (running, steps, ...) arrays.

        `controls` is (running, steps, controls). Without it, the present ones hold.
        """
        count = int(self.running.sum())
        records = {name: np.zeros((count, steps, *self.bind(name).shape[1:])) for name in fields}
        if self.delay_line:
            sent = self._held(steps) if controls is None else controls
            self.ctrl[self.running] = sent[:, -1]
            controls = self.delay_line.send(self.running, sent)
        with self._keeping_controls():
            self.rollout(steps, controls, record=fields, ids=self.running, out=records)
        self._stop_diverged()
        return records

    def snapshot(self) -> Array:
        """A copy of the whole `state`, with the controls that are reaching the actuators."""
        with self._keeping_controls():
            self._deliver()
            return self.state.copy()

    def _deliver(self) -> None:
        """Replace the controls that were sent by those that are reaching the actuators."""
        if self.delay_line:
            self.ctrl[:] = self.delay_line.next(self.ctrl)

    def _held(self, steps: int) -> Array:
        return np.repeat(self.ctrl[self.running, None], steps, axis=1)

    def _keeping_controls(self) -> AbstractContextManager[object]:
        """Around a call of MuJoCo. Its errors show in `status`, and `ctrl` stays what was sent."""
        if not self.delay_line:
            return suppress(SimulationError)
        stack = ExitStack()
        stack.callback(np.copyto, self.ctrl, self.ctrl.copy())
        stack.enter_context(suppress(SimulationError))
        return stack

    def _stop_diverged(self) -> None:
        is_calm = np.vdot(self.qvel, self.qvel) < ABSURD_SPEED**2
        if is_calm and not (np.count_nonzero(self.warning) or np.count_nonzero(self.status)):
            return
        warned = self.warning.reshape(self.nsim, -1).any(axis=1) | (self.status != 0)
        sane = (np.abs(self.qvel) < ABSURD_SPEED).all(axis=1)
        if any(map(self._ran_out_of_memory, np.flatnonzero(self.running & warned & sane).tolist())):
            raise InputError(
                "MuJoCo ran out of memory for the model's contacts and constraints. Give it more, "
                f'as with <size memory="{max(64, 4 * self.model.narena >> 20)}M"/>, and remove '
                "any `njmax` or `nstack`."
            )
        self.diverged |= self.running & (warned | ~sane)
        self.running &= ~self.diverged

    def _ran_out_of_memory(self, sim: int) -> bool:
        """Whether the arena filled up, and not merely because the simulation had blown up."""
        counts = self.warning[sim].reshape(int(mujoco.mjtWarning.mjNWARNING), -1)
        full = counts[FULL_ARENA].any() or "memory" in self.error(sim)
        return bool(full and not np.delete(counts, FULL_ARENA, axis=0).any())
