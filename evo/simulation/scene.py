"""The base classes of scenes: a MuJoCo model, its episodes, its channels and its pictures."""

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from mujoco.batch import SimulationError

from evo import locations
from evo.core import Array, Columns, Flags
from evo.core.controller import ActionRange, ControlLaw, Controller, Memory
from evo.core.episode import Episode, Parameter, Split, Value
from evo.core.figures import Chart, Shape, charts_by_unit
from evo.core.genes import Gene
from evo.core.rollout import Rollout
from evo.errors import InputError
from evo.simulation import disturbances, models
from evo.simulation.channels import (
    ACTUATOR_FIELDS,
    ChannelSource,
    applied_forces,
    channel_sources,
    control_names,
    get_force_fields,
    require_distinct_task_names,
)
from evo.simulation.dynamics import Setting, settings_of
from evo.simulation.loop import Loop, misshapen
from evo.simulation.outline import View, outline
from evo.simulation.physics import Simulation
from evo.simulation.recording import PeriodRecorder, Recorder
from evo.simulation.snapshots import StateRecorder
from evo.simulation.tracing import FieldRecorder, StepRecorder
from evo.simulation.trials import Trials


class Scene:
    """Subclass this and set `mjcf`. With `genes` and a `control`, it is its own controller.

    Every method works on a whole batch: a column is an array with one value per simulation.
    The arguments of `__init__` are the experiment's `[options]`.
    """

    mjcf: str | Path = ""  # a file, relative to the scene's own, or MJCF text
    genes: Sequence[Gene] = ()
    dynamics: Mapping[str, Parameter] = {}  # if empty, the model's masses, frictions and gains
    units: Mapping[str, str] = {}  # of the channels that the scene adds
    unseen_task: Collection[str] = ()  # task values that are channels, but no observations
    keyframe = ""  # the one to start from; by default the model's first, if it has any
    duration = 2.0  # s
    control_period = 0.02  # s
    view: View = "side"
    batch_size = 128  # the most simulations that a worker holds in memory at once

    # For a controller that is a separate part
    default_controller: str | type[Controller] = ""  # a stock name or a class
    controller_defaults: Mapping[str, Any] = {}  # options, for any controller that takes them
    action_ranges: Mapping[str, ActionRange] = {}  # if empty, actions are the model's controls

    _folder = Path()  # of the file that set `mjcf`

    def __init_subclass__(cls) -> None:
        if "mjcf" in vars(cls) or not cls.mjcf:
            cls._folder = Path(getattr(sys.modules.get(cls.__module__), "__file__", "")).parent

    @cached_property
    def model(self) -> mujoco.MjModel:
        """The compiled model. Its time step is full fidelity. `__init__` may assign one."""
        return models.load_model(self._source)

    # The episode

    def draw_task(self, rng: np.random.Generator) -> dict[str, float]:
        """What varies between episodes besides the dynamics, such as a start or a goal."""
        return {}

    def draw(self, rng: np.random.Generator, dynamics: dict[str, Value], split: Split) -> Episode:
        """Complete an episode. Override it to derive some dynamics from others, or add labels."""
        return Episode(dynamics, self.draw_task(rng))

    def objection(self, dynamics: Mapping[str, Any]) -> str | None:
        """Why these dynamics, each within its own limits, are not admissible together."""
        return None

    def randomize(self, sim: Simulation) -> None:
        """Write `sim.dynamics` into the physics."""
        for name in (sim.dynamics.keys() & self.dynamics.keys()) - self._settings.keys():
            raise InputError(f"the scene must override randomize() to apply {name!r}.")
        for name, setting in self._settings.items():  # in their order: a gain scales a servo's kp
            if name in sim.dynamics:
                setting.apply(sim, sim.dynamics[name])

    def reset(self, sim: Simulation) -> None:
        """Write the starting state. Before this it is the `keyframe`, or the model's default."""

    def endings(self, channels: Columns) -> Mapping[str, Flags]:
        """For each reason to end an episode, such as a fall, the samples at which it holds.

        It is given the latest (simulations, samples) while they run, and all of them at the end.
        """
        return {}

    def find_events(self, channels: Columns, constants: Columns) -> Mapping[str, Flags]:
        """For each event, flags over (simulations, samples). Its time is that of the first."""
        return {}

    # The control loop

    def observe(self, sim: Simulation) -> Columns:
        """All that the controller may know besides the time: joints, sensors and the task."""
        require_distinct_task_names(sim.task, self._sources)
        fields = {name: sim.bind(name).copy() for name in ("qpos", "qvel", "sensordata")}
        task = {name: own for name, own in sim.task.items() if name not in self.unseen_task}
        return self._read(**fields) | task

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        """The (simulations, controls) action. `memory` starts empty and lasts the episode."""
        raise NotImplementedError(f"{type(self).__name__} needs a control() method")

    def actuate(self, sim: Simulation, action: Array) -> None:
        """Apply an action, which holds until the next control period."""
        if action.shape != sim.ctrl.shape:
            names = control_names(self.model)
            raise InputError(misshapen("control", action, names))
        sim.ctrl = action

    def measure(self, sim: Simulation, seen: Columns, memory: Memory) -> Columns:
        """The rollout's channels at this moment: by default the observations and actuators."""
        sim.refresh()  # or the forces would be those of the last action
        seen = seen | {name: sim.task[name] for name in self.unseen_task}
        return seen | self._read(ctrl=sim.ctrl.copy(), actuator_force=applied_forces(sim))

    def settled(self, sim: Simulation, memory: Memory) -> Flags:
        """Which episodes can no longer change their outcome, and so may stop early."""
        return np.zeros(sim.nsim, bool)

    def start(self, trials: Trials) -> Simulation:
        """A simulation of each trial, at its starting state."""

        def randomized(model: mujoco.MjModel) -> Simulation:
            sim = Simulation(model, trials, self.duration)
            self.randomize(sim)
            disturbances.edit_model(sim, disturbed)
            return sim

        disturbed = self.disturbances_among(trials.parameters)

        # Only the edits themselves show whether they need a variant of the model.
        sim = randomized(plain := self._variant(trials.timestep))
        if (paired := self._variant(trials.timestep, sim.edited_geoms)) is not plain:
            sim = randomized(paired)
        try:
            sim.apply_edits(self.keyframe)
        except SimulationError:  # the centre of mass of a "simple" body was moved
            sim = randomized(self._variant(trials.timestep, sim.edited_geoms, simple=False))
            sim.apply_edits(self.keyframe)
        self.reset(sim)
        disturbances.begin(sim, disturbed)
        for field in ("sensordata", *get_force_fields(sim.model), *getattr(self, "traced", ())):
            sim.bind(field)  # MuJoCo fills in only what was bound before the call
        sim.refresh()
        for failed in np.flatnonzero(sim.status).tolist():
            raise InputError(f"MuJoCo cannot start the episode: {sim.error(failed)}")
        return sim

    def simulate(self, trials: Trials) -> list[Rollout]:
        """Run the control loop. Override it only for a scene that is no controlled simulation."""
        sim = self.start(trials)
        return Loop(self, trials, sim, self._recorder(sim)).run()

    # Pictures

    def excerpt(self, rollout: Rollout) -> Rollout:
        """The part of a rollout that is worth showing."""
        return rollout

    def sketch(self, rollout: Rollout) -> list[Shape]:
        """A flat drawing at each of the rollout's samples: by default, the model's geoms."""
        if not rollout.state:
            return []
        qpos, mocap_pose = rollout.state["qpos"], rollout.state.get("mocap_pose")
        return outline(self.model_of(rollout), qpos, self.view, mocap_pose)

    def charts(self, rollout: Rollout) -> list[Chart]:
        """Charts of one rollout: by default the channels that vary, grouped by unit."""
        return charts_by_unit(rollout, self.unit)

    # For the engine

    def parameters(self) -> dict[str, Parameter]:
        """The scene's own dynamics parameters: those that it declares, or else its model's."""
        return dict(self.dynamics) or {
            name: setting.parameter for name, setting in self._settings.items()
        }

    def parameters_of(self, names: Iterable[str]) -> Mapping[str, Parameter]:
        """What goes into `sim.dynamics`: all that the scene declares, and any others named."""
        names = sorted(set(names))
        known = (name for name in names if name in self._settings)
        own = self.dynamics or {name: self._settings[name].parameter for name in known}
        return {**own, **{name: self.disturbances[name] for name in self.disturbances_among(names)}}

    @cached_property
    def disturbances(self) -> dict[str, Parameter]:
        """The dynamics parameters that the engine applies, to any scene that uses its loop."""
        if self.overrides("simulate"):
            return {}
        units = {name: self.unit(name) for name in self._is_task_by_observation}
        found = disturbances.offered(self.model, units)
        own = self.parameters()
        return {name: parameter for name, parameter in found.items() if name not in own}

    @property
    def task_disturbances(self) -> set[str]:
        """The names of the noise and bias parameters of observations that are task values."""
        names = [name for name, is_task in self._is_task_by_observation.items() if is_task]
        suffixes = disturbances.NOISE, disturbances.BIAS
        return {name + suffix for name in names for suffix in suffixes}

    @cached_property
    def _is_task_by_observation(self) -> dict[str, bool]:
        """For each scalar observation, whether `observe` returns one of `sim.task` unchanged."""
        episode = self.draw(np.random.default_rng(0), {}, "training")
        drawn = [name for name in episode.dynamics if name in self.parameters()]
        sim = self.start(Trials({}, [episode], self.parameters_of(drawn)))
        return {
            name: any(np.shares_memory(column, task) for task in sim.task.values())
            for name, column in self.observe(sim).items()
            if np.ndim(column) == 1
        }

    def disturbances_among(self, names: Iterable[str]) -> list[str]:
        """Those of the names that are `disturbances`."""
        own = self.dynamics or self._settings
        return [name for name in names if name not in own and name in self.disturbances]

    def overrides(self, hook: str) -> bool:
        """Whether the scene has its own form of a method."""
        base = TracedScene if isinstance(self, TracedScene) else Scene
        return getattr(getattr(self, hook), "__func__", None) is not getattr(base, hook)

    def own_law(self) -> ControlLaw:
        """The scene as its own controller."""
        return ControlLaw(type(self).__name__, self, self.genes)

    def prepare(self, dynamics: Iterable[str], timestep: float | None) -> None:
        """Compile now any variant of the model that these dynamics and this time step need."""
        settings = [self._settings[name] for name in dynamics if name in self._settings]
        self._variant(timestep)
        self._variant(
            timestep, frozenset(setting.part for setting in settings if setting.is_friction)
        )

    def model_of(self, rollout: Rollout) -> mujoco.MjModel:
        """The model with a rollout's dynamics, and with its markers where its episode put them."""
        offered = self.parameters()  # the constants include any that genes set
        used = {name: value for name, value in rollout.constants.items() if name in offered}
        episode = replace(rollout.episode, dynamics=rollout.episode.dynamics | used)
        sim = self.start(Trials({}, [episode], self.parameters_of(episode.dynamics)))
        model = sim.get_model(0)
        model.body_pos[model.body_mocapid >= 0] = sim.mocap_pos[0]
        model.body_quat[model.body_mocapid >= 0] = sim.mocap_quat[0]
        return model

    def unit(self, channel: str) -> str:
        """A channel's unit, or "" if it has none."""
        implied = self._sources[channel].unit if channel in self._sources else ""
        return self.units.get(channel, "s" if channel == "time" else implied)

    def _recorder(self, sim: Simulation) -> Recorder:
        if self.overrides("measure"):
            return PeriodRecorder(self, sim)
        actuator_sources = {
            name: source
            for name, source in self._sources.items()
            if source.field in ACTUATOR_FIELDS
        }
        require_distinct_task_names(sim.task, actuator_sources)
        if sim.persistent:
            return PeriodRecorder(self, sim)
        return StateRecorder(self, sim, actuator_sources)

    @property
    def _source(self) -> str | Path:
        mjcf = self.mjcf or "<mujoco/>"
        is_whole = models.is_text(mjcf) or locations.IN_PACKAGE.match(str(mjcf))
        return mjcf if is_whole else self._folder / mjcf

    def _variant(
        self, timestep: float | None, geoms: frozenset[int] = frozenset(), simple: bool = True
    ) -> mujoco.MjModel:
        timestep = timestep or self.model.opt.timestep
        if (key := (self.model, timestep, geoms, simple)) not in self._variants:
            self._variants[key] = models.adapted(self.model, self._source, timestep, geoms, simple)
        return self._variants[key]

    @cached_property
    def _variants(self) -> dict[object, mujoco.MjModel]:
        return {}  # on the scene, so that it reaches workers that lack the model's files

    @cached_property
    def _sources(self) -> dict[str, ChannelSource]:
        return channel_sources(self.model)

    @cached_property
    def _settings(self) -> dict[str, Setting]:
        return settings_of(self.model)

    def _read(self, **arrays: Array) -> Columns:
        sources = self._sources.items()
        return {
            name: arrays[source.field][..., source.column]
            for name, source in sources
            if source.field in arrays
        }


class TracedScene(Scene):
    """A scene that is sampled at every time step, inside MuJoCo, where plans are played too.

    Its `channels` come from a log of MuJoCo's fields. `measure` only adds to them, and the
    controller sees sensors as they were one step ago, as after `mj_step`.
    """

    traced: Sequence[str] = ("sensordata", "ctrl")  # fields to log, besides qpos and qvel
    every_step = True  # or only once in each control period, which suits long episodes
    settle_checks: Sequence[float] = ()  # s; when `settled` is asked, with `sim.events` current

    def channels(self, log: Columns) -> Columns:
        """(simulations, samples) channels from the (simulations, samples, n) fields and action.

        `log` also has each of `sim.constants`, as (simulations, 1). Channels that are costly, or
        seldom read, can be returned `on_demand`.
        """
        return self._read(**{name: log[name] for name in log.keys() - {"actuator_force"}})

    def controls(self, actions: Array) -> Array:
        """MuJoCo's controls for actions. The last axis has the columns, and any others stay."""
        return actions

    def actuate(self, sim: Simulation, action: Array) -> None:
        super().actuate(sim, self.controls(action))

    def measure(self, sim: Simulation, seen: Columns, memory: Memory) -> Columns:
        return {}

    @property
    def plays_plans(self) -> bool:
        """Whether a plan can run inside MuJoCo, with no hook to call in each control period."""
        return self.every_step and not (self.overrides("actuate") or self.overrides("measure"))

    def _recorder(self, sim: Simulation) -> Recorder:
        return StepRecorder(self, sim) if self.every_step else FieldRecorder(self, sim)
