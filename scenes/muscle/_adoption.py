"""Fit a stranger's muscle model to the planar scenes."""

import itertools
from collections.abc import Sequence

import mujoco
import numpy as np

from evo import InputError, unknown

from ._anatomy import LEG_JOINTS, REVERSED, Anatomy

SOLE_RADIUS = 0.03  # m
SOLE_STIFFNESS, SOLE_DAMPING = 140e3, 570.0  # N/m and N s/m, shared among the feet
BALL_OF_FOOT = 0.78  # of the way from the back of the heel to the tip of the toes
MOTOR_LAG = (0.01, 0.04)  # s to rise and to fall, as a muscle's activation does
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


def adopt(spec: mujoco.MjSpec, anatomy: Anatomy) -> mujoco.MjModel:
    """Give a free-standing muscle model the root, soles and sensors that jumper.xml has.

    It becomes planar: joints that are neither mapped nor coupled to others are locked at zero.
    """
    _check_names(spec, anatomy)
    for element in [*spec.keys, *spec.sensors, *spec.pairs]:
        spec.delete(element)
    root = spec.body(anatomy.feet[0])
    while root.parent.name != "world":
        root = root.parent
    kept = {name for names in anatomy.joints.values() for name in names}
    kept |= {
        equality.name1 for equality in spec.equalities if equality.type == mujoco.mjtEq.mjEQ_JOINT
    }
    for joint in [joint for joint in spec.joints if joint.name not in kept]:
        spec.delete(joint)
    for geom in list(spec.worldbody.geoms):
        spec.delete(geom)
    _make_planar(root, anatomy.facing)
    _convert_motors(spec, anatomy)
    _add_soles(spec, anatomy.feet)
    _add_sensors(spec, root, anatomy)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 200
    model = spec.compile()
    model.geom_contype[:] = model.geom_conaffinity[:] = 0  # only the soles touch anything
    # At low impedance, MuJoCo divides solref by the body's inverse mass to get a force.
    softness = model.body_invweight0[model.geom_bodyid[model.pair_geom2], :1] / len(anatomy.feet)
    model.pair_solref[:] = -softness * (SOLE_STIFFNESS, SOLE_DAMPING)
    return model


def _check_names(spec: mujoco.MjSpec, anatomy: Anatomy) -> None:
    if not set(anatomy.joints) >= set(LEG_JOINTS) or not anatomy.feet:
        raise InputError("the anatomy must map hip, knee and ankle, and name the feet.")
    for kind, wanted, parts in [
        ("joint", itertools.chain(*anatomy.joints.values()), spec.joints),
        ("muscle", itertools.chain(*anatomy.muscles.values()), spec.actuators),
        ("body", anatomy.feet, spec.bodies),
    ]:
        names = [part.name for part in parts]
        for name in wanted:
            if name not in names:
                raise InputError(unknown(kind, name, names))


def _convert_motors(spec: mujoco.MjSpec, anatomy: Anatomy) -> None:
    """Make each direction of a motor that a group uses an actuator that only pulls."""
    used = {name for group in anatomy.muscles for name in anatomy.actuators(group)}
    for motor in list(spec.actuators):
        directions = {motor.name: 1, REVERSED.format(motor.name): -1}
        directions = {name: sign for name, sign in directions.items() if name in used}
        if motor.gaintype == mujoco.mjtGain.mjGAIN_MUSCLE and -1 not in directions.values():
            continue
        kinds = motor.gaintype, motor.biastype, motor.dyntype
        if directions and any(map(int, kinds)):
            raise InputError(
                f"the anatomy's groups can hold muscles, and motors in either direction. "
                f"{motor.name!r} is neither, so leave it out."
            )
        low, high = motor.ctrlrange if np.ptp(motor.ctrlrange) else (-1, 1)
        weakest, strongest = motor.forcerange if np.ptp(motor.forcerange) else (-np.inf, np.inf)
        forces = np.clip(motor.gainprm[0] * np.array([low, high]), weakest, strongest)
        shared = {"target": motor.target, "trntype": motor.trntype}
        gear = motor.gear.copy()
        if directions:
            spec.delete(motor)
        for name, sign in directions.items():
            half = spec.add_actuator(name=name, gear=-sign * gear, ctrlrange=[0, 1], **shared)
            half.set_to_motor()
            half.ctrllimited, half.forcelimited = True, False
            half.dyntype, half.dynprm[:3] = mujoco.mjtDyn.mjDYN_MUSCLE, (*MOTOR_LAG, 0)
            half.gainprm[0] = -max(0, *(sign * forces))


def _add_sensors(spec: mujoco.MjSpec, root: mujoco.MjsBody, anatomy: Anatomy) -> None:
    """The sensors of jumper.xml."""
    kind, part = mujoco.mjtSensor, mujoco.mjtObj

    def add(name: str, sensor: int, objtype: int, objname: str) -> mujoco.MjsSensor:
        return spec.add_sensor(name=name, type=sensor, objtype=objtype, objname=objname)

    add("com", kind.mjSENS_SUBTREECOM, part.mjOBJ_BODY, root.name)
    add("com_velocity", kind.mjSENS_SUBTREELINVEL, part.mjOBJ_BODY, root.name)
    ground = add("ground", kind.mjSENS_CONTACT, part.mjOBJ_GEOM, "floor")
    ground.reftype, ground.refname = part.mjOBJ_XBODY, root.name
    fields = (getattr(mujoco.mjtConDataField, f"mjCONDATA_{n}") for n in ("FORCE", "TORQUE", "POS"))
    ground.intprm = [sum(1 << field.value for field in fields), 3, 1]  # as one net force
    add("spin", kind.mjSENS_SUBTREEANGMOM, part.mjOBJ_BODY, root.name)
    for sole in ("heel", "toe"):
        add(sole, kind.mjSENS_FRAMEPOS, part.mjOBJ_GEOM, sole)
    model = spec.compile()
    for name in itertools.chain(*anatomy.joints.values()):
        if model.joint(name).limited:
            add(f"{name}_stop", kind.mjSENS_JOINTLIMITFRC, part.mjOBJ_JOINT, name)


def _make_planar(root: mujoco.MjsBody, facing: tuple[float, float]) -> None:
    """Turn the body to face along x, and let it slide and pitch in that plane."""
    turn, turned, back = np.empty(4), np.empty(4), np.empty(9)
    mujoco.mju_axisAngle2Quat(turn, [0, 0, 1], -np.arctan2(facing[1], facing[0]))
    mujoco.mju_mulQuat(turned, turn, root.quat / np.linalg.norm(root.quat))
    mujoco.mju_quat2Mat(back, turned)
    root.quat, root.name = turned, root.name or "root"
    forward, left, up = back.reshape(3, 3)  # the world's axes in the body's frame
    free = {"damping": 0, "armature": 0, "limited": False}
    root.add_joint(name="x", type=mujoco.mjtJoint.mjJNT_SLIDE, axis=forward, **free)
    root.add_joint(name="z", type=mujoco.mjtJoint.mjJNT_SLIDE, axis=up, **free)
    root.add_joint(name="torso_pitch", type=mujoco.mjtJoint.mjJNT_HINGE, axis=left, **free)


def _add_soles(spec: mujoco.MjSpec, feet: Sequence[str]) -> None:
    """Put a sphere in the heel and in the ball of each foot, from the box around its geoms."""
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    spec.worldbody.add_geom(name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[3, 3, 0.1])
    for number, name in enumerate(feet):
        foot = data.body(name)
        parts = model.body_weldid[model.geom_bodyid] == model.body_weldid[foot.id]
        boxes = model.geom_aabb[parts, None, :3] + _CORNERS * model.geom_aabb[parts, None, 3:]
        corners = data.geom_xpos[parts, None] + boxes @ data.geom_xmat[parts].reshape(-1, 3, 3).mT
        low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
        along = {"heel": SOLE_RADIUS, "toe": BALL_OF_FOOT * (high[0] - low[0])}
        for part, x in along.items():
            centre = np.array([low[0] + x, (low[1] + high[1]) / 2, low[2] + SOLE_RADIUS])
            sole = f"{part}{number or ''}"
            local = (centre - foot.xpos) @ foot.xmat.reshape(3, 3)
            sphere = {"type": mujoco.mjtGeom.mjGEOM_SPHERE, "size": [SOLE_RADIUS, 0, 0]}
            spec.body(name).add_geom(name=sole, pos=local, density=0, **sphere)
            pair = spec.add_pair(geomname1="floor", geomname2=sole, condim=3, margin=0)
            pair.friction, pair.solimp = [0.9, 0.9, 0, 0, 0], [0.005, 0.005, 0.001, 0.5, 2]
