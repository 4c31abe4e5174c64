"""The dynamics parameters that any MJCF model offers, and how each is written into the physics."""

from collections.abc import Callable
from dataclasses import dataclass

import mujoco
import numpy as np

from evo.core import Array
from evo.core.episode import Parameter
from evo.simulation.actuators import (
    convert_length_to_control,
    get_gain_and_bias_types,
    get_input_kinds,
)
from evo.simulation.channels import actuator_name, driven_joints, joint_name
from evo.simulation.contacts import contacts_of
from evo.simulation.naming import get_part_name
from evo.simulation.physics import Simulation

SMALLEST_MASS = 1e-6  # kg, or for a body under 1 kg, × its nominal mass
SMALLEST_GAIN = 1e-12  # of a DC motor, whose resistance must be finite and whose states must stay

# The columns of gainprm and of biasprm that are proportional to an actuator's force, by type.
_SCALED_GAINS = {
    "FIXED": [0],
    "AFFINE": [0, 1, 2],
    "MUSCLE": [2, 3],  # its peak force, and the scale that stands in for one
    "DCMOTOR": [4, 5, 6],  # its controller's gains
    "SO3": [0],
    "PID": [0],
}
_SCALED_BIASES = {"AFFINE": [0, 1, 2], "MUSCLE": [2, 3], "SO3": [0, 1, 2]}


@dataclass(frozen=True)
class Setting:
    """A parameter of one part of the model, and the function that writes it."""

    parameter: Parameter
    part: int  # the id of the body, geom, joint or actuator
    write: Callable[[Simulation, int, Array], None]

    @property
    def is_friction(self) -> bool:
        """Whether the part is a geom, whose contacts this sets."""
        return self.write is _set_friction

    def apply(self, sim: Simulation, values: Array) -> None:
        """Write a value for each simulation. The nominal one is the model as it was written."""
        if self.is_friction:  # a geom's contacts may have had several frictions
            values = np.where(values == self.parameter.nominal, np.nan, values)
        self.write(sim, self.part, values)


def settings_of(model: mujoco.MjModel) -> dict[str, Setting]:
    """The masses, frictions, springs, dampers and gains of a model that have an effect, by name."""
    found = {}
    for body in map(model.body, range(1, model.nbody)):
        if (nominal_mass := body.mass.item()) > 0:
            min_mass = SMALLEST_MASS * min(1.0, nominal_mass)
            mass = Parameter(nominal_mass, "kg", min_mass, reason="a body needs mass")
            name = f"{get_part_name(model, 'body', body.id)}_mass"
            found[name] = Setting(mass, body.id, Simulation.set_mass)
    for geom in map(model.geom, range(model.ngeom)):
        if geom.name and (friction := contacts_of(model).nominal_friction(geom.id)) is not None:
            found[f"{geom.name}_friction"] = Setting(Parameter(friction), geom.id, _set_friction)
    for joint in range(model.njnt):
        damping = Parameter(float(model.joint(joint).damping[0]))
        found[f"{joint_name(model, joint)}_damping"] = Setting(damping, joint, _set_damping)
        stiffness = Parameter(float(model.jnt_stiffness[joint]))
        found[f"{joint_name(model, joint)}_stiffness"] = Setting(stiffness, joint, _set_spring)
    for tendon in map(model.tendon, range(model.ntendon)):
        if tendon.name:
            stiffness = Parameter(float(model.tendon_stiffness[tendon.id]))
            name = f"{tendon.name}_stiffness"
            name = f"{tendon.name}_tendon_stiffness" if name in found else name
            found[name] = Setting(stiffness, tendon.id, _set_tendon_spring)
    if pull := float(np.linalg.norm(model.opt.gravity)):
        found["gravity"] = Setting(Parameter(pull, "m/s²"), 0, _set_gravity)
    for actuator in range(model.nactuator):
        if is_servo(model, actuator):
            for column, (name, write) in enumerate({"kp": _set_kp, "kv": _set_kv}.items(), 1):
                nominal = Parameter(0.0 - float(model.actuator_biasprm[actuator, column]))
                found[f"{actuator_name(model, actuator)}_{name}"] = Setting(
                    nominal, actuator, write
                )
        if _can_scale(model, actuator):
            gain = Setting(Parameter(1.0, "× nominal"), actuator, _scale_gain)
            found[f"{actuator_name(model, actuator)}_gain"] = gain
    return found


def _set_friction(sim: Simulation, geom: int, friction: Array) -> None:
    sim.set_friction(geom, friction)


def _set_damping(sim: Simulation, joint: int, damping: Array) -> None:
    sim.joint(joint).damping = damping[:, None]


def _set_spring(sim: Simulation, joint: int, stiffness: Array) -> None:
    sim.expand("jnt_stiffness")[:, joint] = stiffness


def _set_tendon_spring(sim: Simulation, tendon: int, stiffness: Array) -> None:
    sim.expand("tendon_stiffness")[:, tendon] = stiffness


def _set_gravity(sim: Simulation, _: int, pull: Array) -> None:
    nominal = sim.model.opt.gravity
    sim.expand("opt.gravity")[:] = np.outer(pull / np.linalg.norm(nominal), nominal)


def is_servo(model: mujoco.MjModel, actuator: int) -> bool:
    """Whether an actuator pulls toward a set point, as <position>, <intvelocity> and <pid> do."""
    gain, bias = get_gain_and_bias_types(model, actuator)
    kp = -model.actuator_biasprm[actuator, 1]
    follows = gain == "PID" or (gain == "FIXED" and model.actuator_gainprm[actuator, 0] == kp)
    return bool(bias == "AFFINE" and kp > 0 and follows)


def holding_controls(sim: Simulation) -> Array:
    """Return the (simulations, controls) of `sim`, with unset set points at the present pose."""
    model, controls, lengths = sim.model, sim.ctrl.copy(), sim.bind("actuator_length")
    sim.refresh()
    for actuator in range(model.nactuator):
        kinds = get_input_kinds(model, actuator)
        first, output = model.actuator_ctrladr[actuator], model.actuator_outadr[actuator]
        if "position" in kinds:
            column = first + kinds.index("position")
            if not controls[:, column].any():
                controls[:, column] = convert_length_to_control(model, actuator, lengths[:, output])
        elif "orientation" in kinds:
            set_points = controls[:, first : first + len(kinds)]
            if not set_points[:, -3:].any():  # the identity, as a rotation vector or a quaternion
                rotations = lengths[:, output : output + 3]
                set_points[:] = rotations if len(kinds) == 3 else _convert_to_quaternions(rotations)
    return controls


def _convert_to_quaternions(rotation_vectors: Array) -> Array:
    half_angles = np.linalg.norm(rotation_vectors, axis=1, keepdims=True) / 2
    return np.hstack([np.cos(half_angles), rotation_vectors / 2 * np.sinc(half_angles / np.pi)])


def _set_kp(sim: Simulation, actuator: int, kp: Array) -> None:
    sim.expand("actuator_biasprm")[:, actuator, 1] = -kp
    if get_gain_and_bias_types(sim.model, actuator)[0] == "FIXED":
        sim.expand("actuator_gainprm")[:, actuator, 0] = kp


def _set_kv(sim: Simulation, actuator: int, kv: Array) -> None:
    sim.expand("actuator_biasprm")[:, actuator, 2] = -kv


def _can_scale(model: mujoco.MjModel, actuator: int) -> bool:
    return (
        get_gain_and_bias_types(model, actuator)[0] in _SCALED_GAINS
        and model.actuator_plugin[actuator] < 0
    )


def is_motor(model: mujoco.MjModel, actuator: int) -> bool:
    """Whether an actuator has a strength that can be scaled, and is no muscle."""
    return _can_scale(model, actuator) and get_gain_and_bias_types(model, actuator)[0] != "MUSCLE"


def scale_strength(sim: Simulation, actuator: int, scale: Array) -> None:
    """Scale a motor's force and its limits: its own, and its joint's if it drives that alone."""
    _scale_gain(sim, actuator, scale)
    model = sim.model
    sim.expand("actuator_forcerange")[:, actuator] *= scale[:, None]
    joints = driven_joints(model)
    if joints[actuator] >= 0 and np.count_nonzero(joints == joints[actuator]) == 1:
        sim.expand("jnt_actfrcrange")[:, joints[actuator]] *= scale[:, None]


def _scale_gain(sim: Simulation, actuator: int, scale: Array) -> None:
    """Scale an actuator's force, so that a servo keeps its set point and a muscle its shape."""
    gain, bias = get_gain_and_bias_types(sim.model, actuator)
    if gain == "DCMOTOR":  # its torque is K (V - K ω) / R, so it keeps its top speed
        scale = np.maximum(scale, SMALLEST_GAIN)
        sim.expand("actuator_gainprm")[:, actuator, 0] /= scale
    for field, columns in (
        ("actuator_gainprm", _SCALED_GAINS[gain]),
        ("actuator_biasprm", _SCALED_BIASES.get(bias, [])),
    ):
        sim.expand(field)[:, actuator, columns] *= scale[:, None]
