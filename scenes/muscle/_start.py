"""The initial state of each simulation's edited model, and the constants that describe it."""

import hashlib
from typing import NamedTuple

import mujoco
import numpy as np
from mujoco.batch import MODEL_FIELDS

from evo import Array, Simulation

from ._anatomy import Anatomy

LENGTH_TOLERANCE = 1e-9  # m


class Start(NamedTuple):
    """Everything that is derived from one edited model at one time step."""

    qpos: Array
    activation: Array  # of each muscle group
    solref: Array  # of the model's contact pairs
    mass: float  # kg, with any load
    constants: dict[str, float]
    muscle_properties: Array  # (properties, actuators), from `_muscles.get_properties`


def hash_models(sim: Simulation) -> list[bytes]:
    """Return a digest of the time step and the edited model fields of each simulation in `sim`."""
    fields = {name: sim.expanded(name) for name in sorted(MODEL_FIELDS)}
    edited = {name: values for name, values in fields.items() if values is not None}
    header = repr((sim.timestep, sim.model.npair, list(edited))).encode()
    tables = [values.reshape(sim.nsim, -1) for values in edited.values()]
    rows = np.hstack([np.empty((sim.nsim, 0)), *tables])
    return [hashlib.sha256(header + row.tobytes()).digest() for row in rows]


class SoleCalibration:
    """Keeps the soles' stiffness in quiet standing at that of the nominal `model`.

    MuJoCo scales it by the foot's effective mass, which grows with the body's mass and the time
    step. `standing` is the nominal (nq,) pose, and `anatomy` names the feet.
    """

    def __init__(self, model: mujoco.MjModel, anatomy: Anatomy, standing: Array) -> None:
        self._heel, self._standing = f"heel{anatomy.sides[0]}", standing
        self._clearance = self._measure_clearance(model, standing)
        self._stiffness = _measure_stiffness(model, standing)

    def apply(self, model: mujoco.MjModel, unedited: mujoco.MjModel, size: float) -> None:
        """Rescale the soles of `model`, whose lengths are `size` times nominal, in place.

        Differences from the contact parameters of `unedited` are deliberate, and keep their effect.
        """
        pose = self._standing.copy()
        pose[model.jnt_qposadr[model.jnt_type == mujoco.mjtJoint.mjJNT_SLIDE]] *= size
        height_error = self._measure_clearance(model, pose) - size * self._clearance
        if abs(height_error) > LENGTH_TOLERANCE:  # a segment's length was edited
            pose[model.joint("z").qposadr[0]] -= height_error
        solref, solimp = model.pair_solref.copy(), model.pair_solimp.copy()
        model.pair_solref, model.pair_solimp = unedited.pair_solref, unedited.pair_solimp
        factors = self._stiffness / _measure_stiffness(model, pose)
        # A positive solref is a time constant and a damping ratio, not a stiffness and a damping.
        model.pair_solref = np.where(solref < 0, solref * factors[:, None], solref)
        model.pair_solimp = solimp

    def _measure_clearance(self, model: mujoco.MjModel, qpos: Array) -> float:
        """Return the heel's height above the floor in m, which is negative under load."""
        data = mujoco.MjData(model)
        data.qpos = qpos
        mujoco.mj_kinematics(model, data)
        return float(data.geom(self._heel).xpos[2] - model.geom(self._heel).size[0])


def _measure_stiffness(model: mujoco.MjModel, qpos: Array) -> Array:
    """Return the N/m of each pair that is in contact at `qpos`, and 1 for the other pairs."""
    data, stiffness = mujoco.MjData(model), np.ones(model.npair)
    data.qpos = qpos
    mujoco.mj_inverse(model, data)
    pairs = np.sort([model.pair_geom1, model.pair_geom2], axis=0).T
    for contact in data.contact:
        pair = (pairs == np.sort(contact.geom)).all(axis=1)
        stiffness[pair] = data.efc_force[contact.efc_address] / -contact.dist
    return stiffness
