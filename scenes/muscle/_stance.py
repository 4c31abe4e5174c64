"""Solve for true stillness: the pose and the activations in which all forces balance."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import mujoco
import numpy as np
from mujoco.minimize import least_squares
from numpy.typing import ArrayLike

from evo import Array, InputError

from . import _muscles
from ._anatomy import Anatomy, couplings

STANDING_KNEE = np.radians(10)  # off the straight leg, where muscles have no leverage on the COM
HALF_SQUAT = {"hip": 0.8, "knee": 0.8, "ankle": 0.2}  # rad
LEAST_ACTIVATION = 0.01  # keeps every tendon taut
SETTLING = 1e-4  # m; the first guess at how far soles sink and tendons stretch
LARGEST_IMBALANCE = 3.0  # N or N m; a real model's two sides are not quite alike


@dataclass(frozen=True)
class Stance:
    """A state of rest."""

    qpos: Array
    activation: Array  # of each muscle group
    height: float  # of the centre of mass, m


def balance(model: mujoco.MjModel, anatomy: Anatomy, depth: float = 0.0) -> Stance:
    """The stance that is `depth` metres below standing and holds with the least activation."""
    data = mujoco.MjData(model)
    _find_pose(model, data, anatomy, depth)
    take_up_slack(model, data)

    posed = {"x", *(name for names in anatomy.joints.values() for name in names)}
    free = [model.jnt_qposadr[i] for i in range(model.njnt) if model.joint(i).name not in posed]
    guess, wiring = data.qpos[free].copy(), anatomy.wiring(model)
    groups = len(wiring)

    def imbalance(unknowns: Array) -> Array:
        data.ctrl[:] = unknowns[:groups] @ wiring
        data.act[:] = activations(model, data.ctrl)
        data.qpos[free] = guess + 1e-3 * unknowns[groups:]  # in mm, to suit the solver's steps
        mujoco.mj_forward(model, data)
        muscles = data.qfrc_actuator.copy()
        data.qacc[:] = 0
        mujoco.mj_inverse(model, data)
        return np.concatenate([data.qfrc_inverse - muscles, unknowns[:groups]])

    lower = [LEAST_ACTIVATION] * groups + [-50] * len(free)
    upper = [1] * groups + [50] * len(free)
    best = _solve(imbalance, [0.05] * groups + [0] * len(free), lower, upper)
    if np.abs(imbalance(best)[: model.nv]).max() > LARGEST_IMBALANCE:
        raise InputError(
            f"the muscles cannot hold the body still {depth:g} m below standing. "
            "Start higher, or with a strength and a load nearer to nominal. For a model of your "
            "own, check the anatomy's signs and muscle groups."
        )
    return Stance(data.qpos.copy(), best[:groups], data.sensor("com").data[2])


def take_up_slack(model: mujoco.MjModel, data: mujoco.MjData) -> None:
    """Give each fibre the length at which its tendon is just taut, in the pose last computed."""
    for muscle, tendon in _muscles.elastic_tendons(model).items():
        slack = model.tendon_lengthspring[tendon, 1] - data.ten_length[tendon]
        data.joint(model.actuator_trnid[muscle, 0]).qpos -= slack + SETTLING


def activations(model: mujoco.MjModel, controls: Array) -> Array:
    """The activations at which these controls, along the last axis, are steady."""
    return np.repeat(controls, model.actuator_actnum, axis=-1)


def synergies(model: mujoco.MjModel, anatomy: Anatomy) -> dict[str, list[list[float]]]:
    """For each joint, the least excitations of the groups for 1 N m/kg of flexion, and extension.

    They leave the other joints alone, going by peak forces and the moment arms in a half squat.
    """
    data, tendons, nudge = mujoco.MjData(model), _muscles.elastic_tendons(model), 1e-4

    def paths(moved: str, by: float) -> Array:
        pose = {
            joint: HALF_SQUAT.get(anatomy.split(joint)[0], 0) + by * (joint == moved)
            for joint in anatomy.joints
        }
        set_angles(model, data, anatomy, pose)
        mujoco.mj_fwdPosition(model, data)
        lengths = data.actuator_length.copy()
        lengths[list(tendons)] = data.ten_length[list(tendons.values())]
        return lengths

    arms = np.array([paths(joint, 0) - paths(joint, nudge) for joint in anatomy.joints]) / nudge
    mass = model.body_subtreemass[model.joint("z").bodyid[0]]
    moments = (arms * _muscles.peak_forces(model) / mass) @ anatomy.wiring(model).T
    none, most = np.zeros(moments.shape[1]), np.full(moments.shape[1], 10)

    def least(goal: Array) -> list[float]:
        return _solve(lambda x: np.append(3 * (moments @ x - goal), x), none, none, most).tolist()

    goals = zip(anatomy.joints, np.eye(len(moments)), strict=True)
    return {joint: [least(goal), least(-goal)] for joint, goal in goals}


def _find_pose(model: mujoco.MjModel, data: mujoco.MjData, anatomy: Anatomy, depth: float) -> None:
    """Bend the knees until the COM is at that depth, and lean until it is over the foot."""
    heel, toe = (data.geom(sole + anatomy.sides[0]) for sole in ("heel", "toe"))

    def place(knee: float, lean: float) -> tuple[float, float]:
        ankle = np.radians(6) + 0.24 * knee
        angles = {"hip": lean + knee - ankle, "knee": knee, "ankle": ankle, "shoulder": lean}
        both = {joint + side: angle for joint, angle in angles.items() for side in anatomy.sides}
        set_angles(model, data, anatomy, both)
        data.joint("torso_pitch").qpos = lean
        mujoco.mj_kinematics(model, data)
        forward, _, up = toe.xpos - heel.xpos
        data.joint("torso_pitch").qpos += np.arctan2(up, forward)  # real joints' axes are skew
        mujoco.mj_kinematics(model, data)
        middle = (heel.xpos + toe.xpos) / 2
        data.joint("x").qpos -= middle[0]
        data.joint("z").qpos -= middle[2] - model.geom(toe.id).size[0] + SETTLING
        mujoco.mj_forward(model, data)
        return data.sensor("com").data[0], data.sensor("com").data[2]

    (lean,) = _solve(lambda x: np.array(place(STANDING_KNEE, x[0])[:1]), [0.1], [-0.5], [1.5])
    standing = place(STANDING_KNEE, lean)[1]
    if depth:
        goal = np.array([0, standing - depth])
        place(*_solve(lambda x: np.array(place(*x)) - goal, [1.2, 0.6], [0, -0.5], [2.1, 1.5]))


def set_angles(
    model: mujoco.MjModel, data: mujoco.MjData, anatomy: Anatomy, angles: Mapping[str, float]
) -> None:
    """Give the anatomy's joints these angles, or 0, and put the rest where the model has them."""
    data.qpos[:] = model.qpos0
    for joint, names in anatomy.joints.items():
        for name, sign in names.items():
            data.joint(name).qpos = sign * angles.get(joint, 0)
    for follower, leader, law in couplings(model):
        data.joint(follower).qpos = law(data.joint(leader).qpos)


def _solve(
    residual: Callable[[Array], Array], guess: ArrayLike, lower: ArrayLike, upper: ArrayLike
) -> Array:
    def columns(points: Array) -> Array:
        return np.column_stack([residual(point) for point in points.T])

    bounds = [np.array(lower, float), np.array(upper, float)]
    return least_squares(np.array(guess, float), columns, bounds, verbose=0)[0]
