"""Classify an actuator's inputs, and derive a range for each control that has no `ctrlrange`."""

from typing import Literal

import mujoco
import numpy as np

from evo.core import Array

InputKind = Literal["position", "orientation", "velocity", "force", "activation", "other"]

UNLIMITED_ROTATION = np.pi  # rad to either side of the start
UNLIMITED_TRANSLATION = 1.0  # m to either side of the start
TRAVERSAL_TIME = 1.0  # s in which the largest velocity set point crosses the range of motion
KEYFRAME_HEADROOM = 2.0  # × a keyframe's control, so that feedback can act in both directions

_KINDS_BY_INPUT_NAME: dict[str, InputKind] = {
    "pos": "position",
    "vel": "velocity",
    "ff": "force",
    "voltage": "force",
}


def get_gain_and_bias_types(model: mujoco.MjModel, actuator: int) -> tuple[str, str]:
    """Return the `gaintype` and `biastype` of the actuator with id `actuator`, in upper case."""
    gain = mujoco.mjtGain(model.actuator_gaintype[actuator])
    bias = mujoco.mjtBias(model.actuator_biastype[actuator])
    return gain.name.removeprefix("mjGAIN_"), bias.name.removeprefix("mjBIAS_")


def get_input_kinds(model: mujoco.MjModel, actuator: int) -> list[InputKind]:
    """Return what each control of the actuator with id `actuator` commands."""
    gain, bias = get_gain_and_bias_types(model, actuator)
    input_count = model.actuator_ctrlnum[actuator]
    if model.actuator_plugin[actuator] >= 0:
        return ["other"] * input_count
    if gain in ("PID", "DCMOTOR"):
        names = (mujoco.mj_actuatorInputName(model, actuator, i) for i in range(input_count))
        return [_KINDS_BY_INPUT_NAME.get(name, "other") for name in names]

    dynamics = mujoco.mjtDyn(model.actuator_dyntype[actuator]).name.removeprefix("mjDYN_")
    is_integrated = dynamics == "INTEGRATOR"
    is_linear = gain == "FIXED" and model.actuator_gainprm[actuator, 0] != 0
    stiffness, damping = -model.actuator_biasprm[actuator, 1:3] * (bias == "AFFINE")
    kind: InputKind = "other"
    if dynamics == "MUSCLE":
        kind = "activation"
    elif gain == "SO3":
        kind = "velocity" if is_integrated else "orientation"
    elif is_linear and stiffness > 0:
        kind = "velocity" if is_integrated else "position"
    elif is_linear and not is_integrated:
        kind = "velocity" if damping > 0 else "force"
    return [kind] * input_count


def convert_length_to_control(model: mujoco.MjModel, actuator: int, length: Array) -> Array:
    """Return the position input at which `actuator` is at rest at each `length`, of any shape."""
    if get_gain_and_bias_types(model, actuator)[0] != "FIXED":
        return length
    gain = model.actuator_gainprm[actuator, 0]
    offset, slope = model.actuator_biasprm[actuator, :2]
    return length * (-slope / gain) - offset / gain


def compute_control_ranges(model: mujoco.MjModel, rest_controls: Array) -> Array:
    """Return the (controls, 2) limits: each `ctrlrange`, clamped or not, or else a derived range.

    `rest_controls` is (controls,), and holds the starting pose. A derived range includes it and
    the controls of the model's keyframes.
    """
    ranges = model.actuator_ctrlrange.copy()
    for actuator in range(model.nactuator):
        for input_index, kind in enumerate(get_input_kinds(model, actuator)):
            column = model.actuator_ctrladr[actuator] + input_index
            if ranges[column, 0] < ranges[column, 1]:
                continue
            rest = rest_controls[column]
            low, high = np.sort(_derive_range(model, actuator, input_index, kind, rest))
            keyframe_controls = model.key_ctrl[:, column]
            # A keyframe without `ctrl` has zeros, which may be outside a joint's range.
            required = np.append(keyframe_controls[keyframe_controls != 0], rest)
            outside = required[(required < low) | (required > high)]
            if kind in ("velocity", "force", "other"):
                outside = KEYFRAME_HEADROOM * np.concatenate([outside, -outside])
            ranges[column] = outside.min(initial=low), outside.max(initial=high)
    return ranges


def _derive_range(
    model: mujoco.MjModel, actuator: int, input_index: int, kind: InputKind, rest: float
) -> Array:
    """Return the two limits of one input, in either order."""
    unit_range = np.array([-1.0, 1.0])
    if kind == "activation":
        return np.array([0.0, 1.0])
    if kind == "orientation":
        is_quaternion = model.actuator_ctrlnum[actuator] == 4
        return unit_range if is_quaternion else UNLIMITED_ROTATION * unit_range
    if kind == "force" and (forces := _get_force_limits(model, actuator)) is not None:
        return forces / _get_force_per_control(model, actuator, input_index)
    if kind not in ("position", "velocity"):
        return unit_range

    lengths, is_limited = _get_length_range(model, actuator)
    if kind == "velocity":
        speed = np.ptp(lengths) / TRAVERSAL_TIME
        return max(1.0, speed * _get_control_per_velocity(model, actuator)) * unit_range
    controls = convert_length_to_control(model, actuator, lengths)
    return controls if is_limited else controls - controls.mean() + rest


def _get_length_range(model: mujoco.MjModel, actuator: int) -> tuple[Array, bool]:
    """Return two extreme actuator lengths, and whether they are limits or only give a width."""
    output = model.actuator_outadr[actuator]
    declared, gear = model.actuator_lengthrange[output], model.actuator_gear[output]
    if declared[0] < declared[1]:
        return declared, True
    transmission = mujoco.mjtTrn(model.actuator_trntype[actuator]).name.removeprefix("mjTRN_")
    target = model.actuator_trnid[actuator, 0]
    if transmission.startswith("JOINT"):
        lengths, is_limited = _get_joint_range(model, target)
        is_ball = model.jnt_type[target] == mujoco.mjtJoint.mjJNT_BALL
        scale = np.linalg.norm(gear[:3]) if is_ball else gear[0]
    elif transmission == "TENDON":
        (lengths, is_limited), scale = _get_tendon_range(model, target), gear[0]
    else:
        translation = UNLIMITED_TRANSLATION * np.linalg.norm(gear[:3])
        rotation = UNLIMITED_ROTATION * np.linalg.norm(gear[3:])
        lengths, is_limited = np.array([-1.0, 1.0]), False
        scale = UNLIMITED_ROTATION if transmission == "SO3" else translation + rotation
    return lengths * (scale or 1.0), is_limited


def _get_joint_range(model: mujoco.MjModel, joint: int) -> tuple[Array, bool]:
    joint_type = model.jnt_type[joint]
    if not model.jnt_limited[joint]:
        is_slide = joint_type == mujoco.mjtJoint.mjJNT_SLIDE
        travel = UNLIMITED_TRANSLATION if is_slide else UNLIMITED_ROTATION
        return np.array([-travel, travel]), False
    low, high = model.jnt_range[joint]
    return np.array([-high if joint_type == mujoco.mjtJoint.mjJNT_BALL else low, high]), True


def _get_tendon_range(model: mujoco.MjModel, tendon: int) -> tuple[Array, bool]:
    if model.tendon_limited[tendon]:
        return model.tendon_range[tendon], True
    first = model.tendon_adr[tendon]
    if model.wrap_type[first] != mujoco.mjtWrap.mjWRAP_JOINT:
        return np.array([0.0, 2 * model.tendon_length0[tendon]]), True
    lengths, is_limited = np.zeros(2), True
    for wrap in range(first, first + model.tendon_num[tendon]):
        positions, is_joint_limited = _get_joint_range(model, model.wrap_objid[wrap])
        lengths += np.sort(model.wrap_prm[wrap] * positions)
        is_limited &= is_joint_limited
    return lengths, is_limited


def _get_force_limits(model: mujoco.MjModel, actuator: int) -> Array | None:
    """Return the limits of the force before the gear: its own, or its joint's or tendon's."""
    if model.actuator_forcelimited[actuator]:
        return model.actuator_forcerange[actuator]
    transmission = mujoco.mjtTrn(model.actuator_trntype[actuator]).name.removeprefix("mjTRN_")
    target = model.actuator_trnid[actuator, 0]
    gear = model.actuator_gear[model.actuator_outadr[actuator], 0]
    if transmission.startswith("JOINT") and model.jnt_actfrclimited[target] and gear:
        return model.jnt_actfrcrange[target] / gear
    if transmission == "TENDON" and model.tendon_actfrclimited[target]:
        return model.tendon_actfrcrange[target]
    return None


def _get_force_per_control(model: mujoco.MjModel, actuator: int, input_index: int) -> float:
    if mujoco.mj_actuatorInputName(model, actuator, input_index) == "voltage":
        resistance, motor_constant = model.actuator_gainprm[actuator, :2]
        return motor_constant / resistance
    is_fixed = get_gain_and_bias_types(model, actuator)[0] == "FIXED"
    return model.actuator_gainprm[actuator, 0] if is_fixed else 1.0


def _get_control_per_velocity(model: mujoco.MjModel, actuator: int) -> float:
    if get_gain_and_bias_types(model, actuator)[0] != "FIXED":
        return 1.0
    stiffness, damping = -model.actuator_biasprm[actuator, 1:3]
    return abs((stiffness if stiffness > 0 else damping) / model.actuator_gainprm[actuator, 0])
