"""What a model's muscles are made of, and what they cost to use."""

from typing import NamedTuple

import mujoco
import numpy as np

from evo import Array, Flags

FORCE, SCALE, LMAX, FPMAX = 2, 3, 5, 7  # columns of a muscle's gainprm and biasprm
SPECIFIC_TENSION, DENSITY = 0.25e6, 1059.7  # Pa and kg/m³, of muscle
SLOW_TWITCH = 0.5  # the share of such fibres, taken as the same in every muscle
ACTIVATION_HEAT, MAINTENANCE_HEAT = (40, 133), (74, 111)  # W/kg, of slow and fast fibres
SHORTENING_HEAT = 0.25  # for each watt of work
MAINTENANCE_BY_LENGTH = (0.5, 1.0, 1.5), (0.5, 1.0, 0.0)  # optimal lengths, and the factor there


def are_muscles(model: mujoco.MjModel) -> Flags:
    """Which actuators are Hill-type muscles, and not motors."""
    return model.actuator_gaintype == mujoco.mjtGain.mjGAIN_MUSCLE


class MuscleProperties(NamedTuple):
    """One value for each actuator, along the last axis. Lengths are in m, and forces in N."""

    peak_force: Array
    optimal_length: Array  # of the fibres
    tendon_length: Array  # of the rigid tendon within the actuator's length
    passive_onset: Array  # the actuator's length at which passive force begins
    passive_span: Array  # the length over which passive force is quadratic, and then linear
    passive_scale: Array  # twice the passive force at the end of that span


def get_properties(model: mujoco.MjModel) -> Array:
    """Return the `MuscleProperties` of `model` as a (properties, actuators) table."""
    bias = model.actuator_biasprm
    has_passive_force = model.actuator_biastype == mujoco.mjtBias.mjBIAS_MUSCLE
    optimal, tendon = _get_lengths(model, bias, has_passive_force)
    properties = MuscleProperties(
        peak_forces(model),
        *_get_lengths(model, model.actuator_gainprm, are_muscles(model)),
        passive_onset=tendon + optimal,
        passive_span=optimal * np.maximum((bias[:, LMAX] - 1) / 2, mujoco.mjMINVAL),
        passive_scale=has_passive_force * _get_force_scale(model, bias) * bias[:, FPMAX],
    )
    return np.array(properties)


def peak_forces(model: mujoco.MjModel) -> Array:
    """Each muscle's peak isometric force, or the pull of an adopted motor."""
    gain = model.actuator_gainprm
    return np.where(are_muscles(model), _get_force_scale(model, gain), -gain[:, 0])


def _get_force_scale(model: mujoco.MjModel, parameters: Array) -> Array:
    """Return the peak force in N that `parameters`, a gainprm or a biasprm table, specify."""
    scaled = parameters[:, SCALE] / model.actuator_acc0.clip(min=mujoco.mjMINVAL)
    return np.where(parameters[:, FORCE] < 0, scaled, parameters[:, FORCE])


def _get_lengths(model: mujoco.MjModel, parameters: Array, mask: Flags) -> tuple[Array, Array]:
    """Return the optimal fibre and rigid tendon lengths in m, or 1 and 0 outside `mask`."""
    optimal, tendon = np.ones(model.nu), np.zeros(model.nu)
    lengths, shares = model.actuator_lengthrange[mask], parameters[mask, :2]
    optimal[mask] = np.ptp(lengths, axis=1) / np.ptp(shares, axis=1)
    tendon[mask] = lengths[:, 0] - shares[:, 0] * optimal[mask]
    return optimal, tendon


def elastic_tendons(model: mujoco.MjModel) -> dict[int, int]:
    """For each muscle that pulls on a slide of its own, the tendon from there to the skeleton."""
    tendons = {model.tendon(i).name: i for i in range(model.ntendon)}
    on_joint = are_muscles(model) & (model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT)
    names = {i: model.actuator(i).name for i in np.flatnonzero(on_joint).tolist()}
    return {i: tendons[name] for i, name in names.items() if name and name in tendons}


def compute_masses(properties: MuscleProperties) -> Array:
    """Return each muscle's mass in kg, from the peak force and fibre length in `properties`."""
    return DENSITY * properties.peak_force / SPECIFIC_TENSION * properties.optimal_length


def compute_passive_forces(properties: MuscleProperties, length: Array) -> Array:
    """Return the passive tension in N of muscles with `properties`, as `mju_muscleBias` does.

    `length` is the (..., actuators) actuator length in m.
    """
    extension = np.maximum(length - properties.passive_onset, 0) / properties.passive_span
    return properties.passive_scale * np.where(extension < 1, extension**2 / 2, extension - 0.5)


def metabolic_power(
    mass: Array,
    excitation: Array,
    activation: Array,
    length: Array,
    shortening_speed: Array,
    tension: Array,
    passive_tension: Array,
) -> Array:
    """Watts above rest, by Bhargava and others' model (2004) in Wang and others' form (2012).

    `mass` is in kg, `excitation` and `activation` from 0 to 1, `length` in optimal lengths and
    `shortening_speed` in m/s. The heat of shortening uses the whole `tension`, in N. Work uses
    only its active part, since `passive_tension` returns stored energy.
    """
    upkeep = np.interp(length, *MAINTENANCE_BY_LENGTH) * _heat(activation, *MAINTENANCE_HEAT)
    speed = np.maximum(shortening_speed, 0)
    shortening_heat = SHORTENING_HEAT * np.maximum(tension, 0) * speed
    active_work = np.maximum(tension - passive_tension, 0) * speed
    return mass * (_heat(excitation, *ACTIVATION_HEAT) + upkeep) + shortening_heat + active_work


def _heat(level: Array, slow: float, fast: float) -> Array:
    """Slow fibres are recruited first."""
    angle = np.pi / 2 * level.clip(0, 1)
    return slow * SLOW_TWITCH * np.sin(angle) + fast * (1 - SLOW_TWITCH) * (1 - np.cos(angle))
