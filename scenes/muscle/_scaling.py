"""The body's parameters that studies vary, and how each is written into the model."""

import math
from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np

from evo import Array, Columns, Parameter, Simulation

from . import _muscles
from ._anatomy import Anatomy

FACTOR = "× nominal"
LEAST_STRENGTH = 0.5  # for its mass, as a share of the nominal body's
# Fields whose every value on the body is a length.
LENGTHS = ("body_pos", "body_ipos", "jnt_pos", "site_pos", "geom_pos", "geom_size", "geom_rbound")


class Scaling:
    """Each parameter changes one thing. Tendons keep their strain at peak force throughout."""

    def __init__(self, model: mujoco.MjModel, anatomy: Anatomy) -> None:
        self._model, self._wiring = model, anatomy.wiring(model)
        self._tendons = _muscles.elastic_tendons(model)
        self._factors = [  # of each group's strength: its own, and any for both legs
            dict.fromkeys([f"{anatomy.split(group)[0]}_strength", anatomy.name(group, "strength")])
            for group in anatomy.muscles
        ]
        root = model.joint("z").bodyid[0]
        self._trunk = int((model.body_mass * (model.body_weldid == root)).argmax())
        self._mass, self._stature = float(model.body_subtreemass[root]), anatomy.stature
        self._rise_time = float(model.actuator_dynprm[self._wiring[0].argmax(), 0])

    def parameters(self) -> dict[str, Parameter]:
        """Those that this model has."""
        found = {
            "strength": Parameter(1.0, FACTOR, 0.25, 2.5, "no person is so weak or so strong"),
            "body_mass": Parameter(self._mass, "kg", 30, 150, "the model is not made for it"),
            "activation_time": Parameter(
                self._rise_time, "s", 0.005, 0.05, "no muscle responds so"
            ),
            "load": Parameter(0.0, "kg", 0, 150, "a load has mass, and a jumper a limit"),
        }
        if self._stature:
            found["stature"] = Parameter(self._stature, "m", 1.2, 2.2, "it has adult proportions")
        if self._tendons:
            found["tendon_stiffness"] = Parameter(1.0, FACTOR, 0.25, 4, "no tendon is like that")
        one_muscle = Parameter(
            1.0, FACTOR, 0.1, 2.5, "1 is the nominal muscle, and the body needs each to stand"
        )
        return found | {name: one_muscle for names in self._factors for name in names}

    def objection(self, dynamics: Mapping[str, Any]) -> str | None:
        """Why this body is too weak for its weight, if it is."""
        moved = dynamics["body_mass"] + dynamics["load"]
        if dynamics["strength"] * self._mass / moved < LEAST_STRENGTH:
            return "a body with under half the usual strength for its mass cannot leave a squat"
        return None

    def size(self, dynamics: Mapping[str, Any]) -> Any:
        """The factor on every length."""
        return dynamics["stature"] / self._stature if self._stature else dynamics["strength"] ** 0

    def apply(self, sim: Simulation) -> None:
        """Scale each simulation's model by `sim.dynamics`. What is nominal stays shared."""
        model, drawn = self._model, sim.dynamics
        size, strengths = self.size(drawn), self.strengths(drawn)
        if (size != 1).any():
            self._resize(sim, size)
        heaviness = drawn["body_mass"] / model.body_subtreemass[model.joint("z").bodyid[0]]
        if (heaviness != 1).any() or (size != 1).any() or drawn["load"].any():
            _scale_field(sim, "body_mass", heaviness)
            sim.expand("body_mass")[:, self._trunk] += drawn["load"]
            _scale_field(sim, "body_inertia", heaviness * size**2)
        driven, muscles = self._wiring.any(axis=0), _muscles.are_muscles(model)
        if (strengths != 1).any():
            for field in ("actuator_gainprm", "actuator_biasprm"):
                for column in (_muscles.FORCE, _muscles.SCALE):
                    sim.expand(field)[:, muscles, column] *= strengths[:, muscles]
            motors = driven & ~muscles
            sim.expand("actuator_gainprm")[:, motors, 0] *= strengths[:, motors]
        stiffness = np.outer(drawn["strength"], np.ones(model.ntendon))
        for muscle, tendon in self._tendons.items():
            stiffness[:, tendon] = strengths[:, muscle] * drawn["tendon_stiffness"]
        if (stiffness != 1).any() or (size != 1).any():
            sim.expand("tendon_stiffness")[:] *= stiffness / size[:, None]
        if ((slowness := drawn["activation_time"] / self._rise_time) != 1).any():
            sim.expand("actuator_dynprm")[:, driven, :2] *= slowness[:, None, None]

    def strengths(self, drawn: Columns) -> Array:
        """The (simulations, actuators) factors on peak force."""
        own = np.array([math.prod(drawn[name] for name in names) for names in self._factors]).T
        grouped = np.where(self._wiring.any(axis=0), own[:, self._wiring.argmax(axis=0)], 1)
        return drawn["strength"][:, None] * grouped

    def _resize(self, sim: Simulation, size: Array) -> None:
        model = self._model
        for field in (*LENGTHS, "tendon_lengthspring", "actuator_lengthrange"):
            _scale_field(sim, field, size)
        # A fixed tendon's coefficient on a hinge is a moment arm.
        on_joint = np.flatnonzero(model.wrap_type == mujoco.mjtWrap.mjWRAP_JOINT)
        arms = on_joint[model.jnt_type[model.wrap_objid[on_joint]] == mujoco.mjtJoint.mjJNT_HINGE]
        sim.expand("wrap_prm")[:, arms] *= size[:, None]


def _scale_field(sim: Simulation, field: str, factors: Array) -> None:
    """Multiply each simulation's model `field` by its factor, keeping any earlier edit."""
    sim.expand(field).T[:] *= factors
