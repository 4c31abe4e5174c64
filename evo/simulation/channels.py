"""The channels that any MJCF model offers by the names in it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import NDArray

from evo.core import Array
from evo.errors import InputError
from evo.simulation.naming import NameRequest, assign_unique_names, get_part_name
from evo.simulation.physics import Simulation

_POSE = [("_x", "m"), ("_y", "m"), ("_z", "m"), ("_qw", ""), ("_qx", ""), ("_qy", ""), ("_qz", "")]
_TWIST = [(f"_v{axis}", "m/s") for axis in "xyz"] + [(f"_w{axis}", "rad/s") for axis in "xyz"]
_JOINT_CHANNELS = {  # joint type -> suffixes and units of its qpos, then of its qvel
    mujoco.mjtJoint.mjJNT_FREE: (_POSE, _TWIST),
    mujoco.mjtJoint.mjJNT_BALL: (_POSE[3:], _TWIST[3:]),
    mujoco.mjtJoint.mjJNT_SLIDE: ([("", "m")], [("_velocity", "m/s")]),
    mujoco.mjtJoint.mjJNT_HINGE: ([("", "rad")], [("_velocity", "rad/s")]),
}
_SENSOR_UNITS = {  # by the end of the sensor type's name
    ("FRAMEPOS", "SUBTREECOM", "RANGEFINDER", "TENDONPOS"): "m",
    ("LINVEL", "VELOCIMETER", "TENDONVEL"): "m/s",
    ("ANGVEL", "GYRO"): "rad/s",
    ("LINACC", "ACCELEROMETER"): "m/s²",
    ("TOUCH", "FORCE"): "N",
    ("TORQUE",): "N m",
}
_PART_KINDS = ("joint", "sensor", "actuator")  # in their order of precedence for a channel's name
ACTUATOR_FIELDS = ("ctrl", "actuator_force")


@dataclass(frozen=True)
class ChannelSource:
    """Where a channel is read from: one column of a MuJoCo data field."""

    field: str
    column: int
    unit: str
    part_kind: str  # one of _PART_KINDS
    part_name: str


def channel_sources(model: mujoco.MjModel) -> dict[str, ChannelSource]:
    """Return a channel for every coordinate of the joints, sensors and actuators of `model`.

    A name that several claim goes to the time, a joint, a sensor or an actuator, in that order,
    and within one kind to the part that has exactly that name. The others get their kind appended.
    """
    channels = [*_joint_sources(model), *_sensor_sources(model), *_actuator_sources(model)]
    requests = [
        NameRequest(
            name,
            f"_{source.part_kind}",
            rank=(_PART_KINDS.index(source.part_kind), name != source.part_name),
        )
        for name, source in channels
    ]
    names = assign_unique_names(requests, reserved=["time"])
    return {name: source for name, (_, source) in zip(names, channels, strict=True)}


def require_distinct_task_names(
    task_names: Iterable[str], sources: Mapping[str, ChannelSource]
) -> None:
    """Raise an `InputError` if one of `task_names` is "time" or a channel in `sources`."""
    for name in task_names:
        if name == "time" or name in sources:
            source = sources.get(name)
            owner = f"the {source.part_kind} {source.part_name!r}" if source else "the clock"
            raise InputError(
                f"the task value {name!r} has the same name as a channel of {owner}. "
                "Rename the task value."
            )


def actuator_name(model: mujoco.MjModel, actuator: int) -> str:
    """An actuator's name, made up if the model gives none."""
    return get_part_name(model, "actuator", actuator)


def joint_name(model: mujoco.MjModel, joint: int) -> str:
    """A joint's name: its own, or its body's if it is the only joint there, or made up."""
    return get_part_name(model, "joint", joint)


def control_names(model: mujoco.MjModel) -> list[str]:
    """A unique name for each control: its actuator's, and the input's too if there are several."""
    requests = []
    for actuator, input_count in enumerate(model.actuator_ctrlnum):
        for index in range(input_count):
            name = actuator_name(model, actuator)
            if input_count > 1:
                name += f"_{mujoco.mj_actuatorInputName(model, actuator, index) or index}"
            requests.append(NameRequest(name, "_input", rank=(input_count > 1,)))
    return assign_unique_names(requests)


def driven_joints(model: mujoco.MjModel) -> NDArray[np.intp]:
    """The joint that each actuator drives, or -1 if it acts on something else."""
    on_joint = model.actuator_trntype <= int(mujoco.mjtTrn.mjTRN_JOINTINPARENT)
    return np.where(on_joint, model.actuator_trnid[:, 0], -1)


def get_force_fields(model: mujoco.MjModel) -> list[str]:
    """Return the data fields that `applied_forces` reads for `model`, to bind in advance."""
    fields = ["actuator_force"]
    if model.jnt_actfrclimited.any():
        if model.jnt_actgravcomp.any():
            fields.append("qfrc_gravcomp")
        if (driven_joints(model) < 0).any():
            fields += ["actuator_moment", "moment_rowadr", "moment_rownnz", "moment_colind"]
    return fields


def applied_forces(sim: Simulation) -> Array:
    """What each actuator applies, (simulations, outputs): its own force, through its gear.

    A gear that is a vector gives the size of its force, or if it has none, of its torque. The
    actuators of a joint that limits their total share the shortfall, with each other and with
    its `actuatorgravcomp`.
    """
    model, gear = sim.model, sim.model_field("actuator_gear")
    factor = gear[..., 0]
    if gear[..., 1:].any():
        push, twist = np.linalg.norm(gear[..., :3], axis=-1), np.linalg.norm(gear[..., 3:], axis=-1)
        factor = np.where(gear[..., 1:].any(axis=-1), np.where(push > 0, push, twist), factor)
    forces = sim.actuator_force * factor
    if model.jnt_actfrclimited.any():
        on_joint = np.flatnonzero(driven_joints(model) >= 0)
        joints, outputs = model.actuator_trnid[on_joint, 0], model.actuator_outadr[on_joint]
        total = _compute_indirect_joint_forces(sim)
        np.add.at(total.T, joints, forces[:, outputs].T)
        allowed = np.clip(total, *sim.model_field("jnt_actfrcrange").transpose(2, 0, 1))
        limited = model.jnt_actfrclimited.astype(bool) & (total != 0)
        share = np.divide(allowed, total, np.ones_like(total), where=limited)
        forces[:, outputs] *= share[:, joints]
    return forces


def _compute_indirect_joint_forces(sim: Simulation) -> Array:
    """Return what counts toward each `actuatorfrcrange` besides the joint's own actuators.

    That is `actuatorgravcomp`, and actuators on tendons, sites and bodies: (simulations, joints).
    """
    model, rows = sim.model, np.arange(sim.nsim)
    dof_forces = np.zeros((sim.nsim, model.nv))
    if model.jnt_actgravcomp.any():
        dof_forces += sim.qfrc_gravcomp * model.jnt_actgravcomp[model.dof_jntid]
    is_indirect = np.repeat(driven_joints(model) < 0, model.actuator_outnum)
    for output in np.flatnonzero(is_indirect):
        first, entry_counts = sim.moment_rowadr[:, output], sim.moment_rownnz[:, output]
        for entry in range(entry_counts.max()):  # of a sparse row, which varies with contacts
            active = rows[entry < entry_counts]
            address = active, first[active] + entry
            force = sim.actuator_moment[address] * sim.actuator_force[active, output]
            dof_forces[active, sim.moment_colind[address]] += force
    return dof_forces[:, model.jnt_dofadr]


def _joint_sources(model: mujoco.MjModel) -> Iterator[tuple[str, ChannelSource]]:
    for joint in map(model.joint, range(model.njnt)):
        positions, velocities = _JOINT_CHANNELS[mujoco.mjtJoint(joint.type[0])]
        name = joint_name(model, joint.id)
        for i, (suffix, unit) in enumerate(positions):
            yield name + suffix, ChannelSource("qpos", joint.qposadr[0] + i, unit, "joint", name)
        for i, (suffix, unit) in enumerate(velocities):
            yield name + suffix, ChannelSource("qvel", joint.dofadr[0] + i, unit, "joint", name)


def _sensor_sources(model: mujoco.MjModel) -> Iterator[tuple[str, ChannelSource]]:
    for sensor in map(model.sensor, range(model.nsensor)):
        kind, size = mujoco.mjtSensor(sensor.type[0]).name, sensor.dim[0]
        unit = next((unit for ends, unit in _SENSOR_UNITS.items() if kind.endswith(ends)), "")
        name = get_part_name(model, "sensor", sensor.id)
        for i, suffix in enumerate(_suffixes(size)):
            column = sensor.adr[0] + i
            yield name + suffix, ChannelSource("sensordata", column, unit, "sensor", name)


def _actuator_sources(model: mujoco.MjModel) -> Iterator[tuple[str, ChannelSource]]:
    controls = control_names(model)
    for i, (first, count) in enumerate(
        zip(model.actuator_ctrladr, model.actuator_ctrlnum, strict=True)
    ):
        name, unit = actuator_name(model, i), _force_unit(model, i)
        for column in range(first, first + count):
            yield f"{controls[column]}_control", ChannelSource("ctrl", column, "", "actuator", name)
        for k, suffix in enumerate(_suffixes(model.actuator_outnum[i])):
            column = model.actuator_outadr[i] + k
            source = ChannelSource("actuator_force", column, unit, "actuator", name)
            yield f"{name}_force{suffix}", source


def _suffixes(size: int) -> list[str]:
    return {1: [""], 3: ["_x", "_y", "_z"]}.get(size, [f"_{i}" for i in range(size)])


def _force_unit(model: mujoco.MjModel, actuator: int) -> str:
    transmission = mujoco.mjtTrn(model.actuator_trntype[actuator]).name.removeprefix("mjTRN_")
    target = model.actuator_trnid[actuator, 0]
    if transmission == "TENDON":  # a fixed tendon's length is a sum of joint angles or shifts
        is_fixed = model.wrap_type[model.tendon_adr[target]] == mujoco.mjtWrap.mjWRAP_JOINT
        return "N or N m" if is_fixed else "N"
    turning = mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_BALL
    turns = transmission.startswith("JOINT") and mujoco.mjtJoint(model.jnt_type[target]) in turning
    gear = model.actuator_gear[model.actuator_outadr[actuator]]
    return (
        "N m" if turns or transmission == "SO3" or (gear[3:].any() and not gear[:3].any()) else "N"
    )
