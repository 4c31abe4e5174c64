"""A planar muscle body as a scene: its dynamics, its start at rest, its actions and channels."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import mujoco
import numpy as np

from evo import ActionRange, Array, Columns, Rollout, Shape, Simulation, TracedScene

from . import _muscles, _opensim, _sketch
from ._anatomy import Anatomy
from ._mechanics import FIELDS, Mechanics
from ._scaling import Scaling
from ._stance import Stance, activations, balance
from ._start import SoleCalibration, Start, hash_models

STARTS_KEPT = 512
MASS_TOLERANCE = 1e-9  # kg


class MuscleBody(TracedScene):
    """Its actions are the excitations of its `anatomy`'s muscle groups."""

    anatomy: Anatomy
    traced = FIELDS
    batch_size = 48

    def __init__(self, start_depth: float = 0.0) -> None:
        self.model = self.build()
        self.start_depth = start_depth
        self.standing = balance(self.model, self.anatomy)
        wiring = self.anatomy.wiring(self.model)
        self._group_of, self._driven = wiring.argmax(axis=0), wiring.any(axis=0)  # by actuator
        self._mechanics = Mechanics(self.model, self.anatomy)
        self._scaling = Scaling(self.model, self.anatomy)
        self._soles = SoleCalibration(self.model, self.anatomy, self.standing.qpos)
        self._starts: dict[bytes, Start] = {}
        self.units, self.dynamics = self._mechanics.units, self._scaling.parameters()
        rest = self._solve_start(copy.copy(self.model), self.model).activation.tolist()
        self.action_ranges = {
            group: ActionRange(0.0, 1.0, level)
            for group, level in zip(self.anatomy.muscles, rest, strict=True)
        }

    def build(self) -> mujoco.MjModel:
        """The compiled model, with the root joints, soles and sensors that `adopt` gives."""
        return self.model

    def objection(self, dynamics: Mapping[str, Any]) -> str | None:
        return self._scaling.objection(dynamics)

    def randomize(self, sim: Simulation) -> None:
        self._scaling.apply(sim)

    def reset(self, sim: Simulation) -> None:
        starts, sizes = [], self._scaling.size(sim.dynamics)
        for i, digest in enumerate(hash_models(sim)):
            if (start := self._starts.get(digest)) is None:
                if len(self._starts) >= STARTS_KEPT:
                    self._starts = {}
                start = self._solve_start(sim.get_model(i), sim.model, sizes[i])
                self._starts[digest] = start
            starts.append(start)
        sim.expand("pair_solref")[:] = [start.solref for start in starts]
        sim.qpos = [start.qpos for start in starts]
        sim.ctrl = self.controls(np.array([start.activation for start in starts]))
        sim.act = activations(self.model, sim.ctrl)
        sim.constants["size"], sim.constants["duration"] = sizes, np.full(sim.nsim, sim.duration)
        self._write_constants(sim, starts)

    def _write_constants(self, sim: Simulation, starts: list[Start]) -> None:
        """Set the constants that describe each simulation's model, as `randomize` left it."""
        constants = sim.constants
        for name in starts[0].constants:
            constants[name] = np.array([start.constants[name] for start in starts])
        properties = np.array([start.muscle_properties for start in starts])
        constants |= self._mechanics.get_muscle_constants(properties)
        body_mass, load = sim.dynamics["body_mass"], sim.dynamics["load"]
        added_mass = np.array([start.mass for start in starts]) - body_mass - load
        constants["added_mass"] = np.where(np.abs(added_mass) > MASS_TOLERANCE, added_mass, 0.0)
        constants["body_mass"] = body_mass + constants["added_mass"]
        constants["weight"] = (constants["body_mass"] + load) * constants["gravity_magnitude"]

    def _solve_start(
        self, model: mujoco.MjModel, unedited: mujoco.MjModel, size: float = 1.0
    ) -> Start:
        """Return the start of `model`, an edited copy of `unedited`. Rescales its soles."""
        self._soles.apply(model, unedited, size)
        standing = balance(model, self.anatomy)
        depth = self.start_depth * size  # the same posture at any stature
        stance = balance(model, self.anatomy, depth) if depth else standing
        constants = self.anatomy.limits(model) | {
            "standing_height": standing.height,
            "gravity_magnitude": float(np.linalg.norm(model.opt.gravity)),
            "sole_radius": float(model.geom(f"heel{self.anatomy.sides[0]}").size[0]),
        }
        return Start(
            qpos=self._compute_initial_pose(model, stance, size),
            activation=stance.activation,
            solref=model.pair_solref.copy(),
            mass=float(model.body_subtreemass[model.joint("z").bodyid[0]]),
            constants=constants,
            muscle_properties=_muscles.get_properties(model),
        )

    def _compute_initial_pose(self, model: mujoco.MjModel, stance: Stance, size: float) -> Array:
        """Return the initial (nq,) positions of `model`. By default they are those of `stance`."""
        return stance.qpos

    def model_of(self, rollout: Rollout) -> mujoco.MjModel:
        # `randomize` adds `added_mass` again, so it must get the parameter's own value.
        parameter = rollout.constants["body_mass"] - rollout.constants["added_mass"]
        constants = {**rollout.constants, "body_mass": parameter}
        return super().model_of(replace(rollout, constants=constants))

    def when_standing(self) -> dict[str, float]:
        """What a controller sees of the nominal body as it stands still."""
        data = mujoco.MjData(self.model)
        data.qpos, data.ctrl = self.standing.qpos, self.controls(self.standing.activation)
        data.act = activations(self.model, data.ctrl)
        mujoco.mj_forward(self.model, data)
        log = {name: getattr(data, name) for name in ("qpos", "qvel", *FIELDS)}
        weight = self.dynamics["body_mass"].nominal * -self.model.opt.gravity[2]
        log |= self._mechanics.get_muscle_constants(_muscles.get_properties(self.model))
        log |= self.anatomy.limits(self.model)
        log |= {"standing_height": np.array(self.standing.height), "weight": weight}
        return {name: float(value) for name, value in self._mechanics.channels(log).items()}

    def controls(self, actions: Array) -> Array:
        return actions.take(self._group_of, axis=-1) * self._driven

    def observe(self, sim: Simulation) -> Columns:
        """Every channel but the excitations and metabolic power."""
        state = {name: sim.bind(name).copy() for name in ("qpos", "qvel", *self.traced)}
        return self.channels(sim.constants | state)

    def channels(self, log: Columns) -> Columns:
        return self._mechanics.channels(log)

    def sketch(self, rollout: Rollout) -> list[Shape]:
        return _sketch.on_the_spot(self.model_of(rollout), self.anatomy, rollout)

    def opensim(self, rollout: Rollout) -> tuple[Columns, Columns]:
        sides = self.anatomy.sides
        hip = _sketch.landmarks(self.model_of(rollout), self.anatomy, rollout, sides[0])[0]
        return _opensim.coordinates(rollout, hip, sides), _opensim.ground_force(rollout, sides)
