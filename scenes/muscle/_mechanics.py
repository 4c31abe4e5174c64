"""A planar muscle body's channels: what a gait laboratory would measure, or work out."""

from collections.abc import Callable
from functools import partial, reduce
from itertools import product
from typing import NamedTuple

import mujoco
import numpy as np

from evo import Array, Columns, on_demand

from . import _muscles
from ._anatomy import Anatomy, couplings
from ._muscles import MuscleProperties

FIELDS = (  # of MuJoCo's data, besides qpos and qvel
    *("sensordata", "act", "actuator_force", "actuator_length", "actuator_velocity"),
    *("qfrc_actuator", "qfrc_passive"),
)
X, Y, Z = range(3)
TORQUE, POINT = 3, 6  # where these start in the ground's sensor, after its force
TENDON_LENGTH = MuscleProperties._fields.index("tendon_length")
LEAST_LOAD = 1.0  # N; under less there is no centre of pressure


class _Channel(NamedTuple):
    unit: str
    compute: Callable[[Columns], Array]


class Mechanics:
    """Turns a log of `FIELDS` and constants into channels, each only when it is read.

    Flexion, dorsiflexion and forward lean are positive, and so are the moments that cause them.
    """

    def __init__(self, model: mujoco.MjModel, anatomy: Anatomy) -> None:
        self._model, self._anatomy = model, anatomy
        self._sensors = {model.sensor(i).name: model.sensor_adr[i] for i in range(model.nsensor)}
        self._wiring, self._couplings = anatomy.wiring(model), couplings(model)
        self._nominal_properties = _muscles.get_properties(model)
        peak_forces = _muscles.peak_forces(model)
        self._strongest = (self._wiring * peak_forces).argmax(axis=1).tolist()  # by group
        self._channels = self._whole_body() | self._joints() | self._groups() | self._later()
        self.units = {name: unit for name, (unit, _) in self._channels.items() if unit}
        need_action = {
            "metabolic_power",
            *(anatomy.name(group, "excitation") for group in anatomy.muscles),
        }
        self._observable = [name for name in self._channels if name not in need_action]

    def add(
        self, name: str, unit: str, compute: Callable[[Columns], Array], observable: bool = True
    ) -> None:
        """Give the body a scene's own channel, which `compute` makes from the log."""
        self._channels[name] = _Channel(unit, compute)
        self._observable += [name] if observable else []
        self.units |= {name: unit} if unit else {}

    def read(self, name: str, log: Columns) -> Array:
        """One channel."""
        return self._channels[name].compute(log)

    def channels(self, log: Columns) -> Columns:
        """Every channel, or if the log has no `action`, those that a controller can see."""
        names = self._channels if "action" in log else self._observable
        return on_demand(names, lambda name: self._channels[name].compute(log))

    def get_muscle_constants(self, properties: Array) -> Columns:
        """Return the log's muscle constants, from (..., properties, actuators) `properties`.

        Each group has its peak force and its optimal fibre length. An actuator's property is
        included only if it differs from nominal, since each constant costs time in every period.
        """
        name, constants = self._anatomy.name, {}
        muscles = MuscleProperties(*np.moveaxis(properties, (-2, -1), (0, 1)))
        for group, row, i in zip(self._anatomy.muscles, self._wiring, self._strongest, strict=True):
            constants[name(group, "peak_force")] = reduce(np.add, muscles.peak_force[row > 0])
            constants[name(group, "optimal_length")] = muscles.optimal_length[i]
        batch_axes = tuple(range(properties.ndim - 2))
        is_edited = (properties != self._nominal_properties).any(axis=batch_axes)
        for index, actuator in np.argwhere(is_edited).tolist():
            constants[_format_property_name(index, actuator)] = muscles[index][actuator]
        return constants

    def _read_property(self, index: int, actuator: int, log: Columns) -> Array:
        """Return the field at `index` of one actuator's `MuscleProperties`, in each simulation."""
        nominal = self._nominal_properties[index, actuator]
        return log.get(_format_property_name(index, actuator), nominal)

    def _read_properties(self, actuators: list[int], log: Columns) -> MuscleProperties:
        """Return the properties of `actuators`, which broadcast against the log's fields."""

        def stack_values(index: int) -> Array:
            values = (self._read_property(index, actuator, log) for actuator in actuators)
            return np.stack(np.broadcast_arrays(*values), axis=-1)

        return MuscleProperties(*map(stack_values, range(len(MuscleProperties._fields))))

    def _whole_body(self) -> dict[str, _Channel]:
        return {
            "com_x": _Channel("m", partial(self._sensor, "com", X)),
            "com_z": _Channel("m", partial(self._sensor, "com", Z)),
            "com_vx": _Channel("m/s", partial(self._sensor, "com_velocity", X)),
            "com_vz": _Channel("m/s", partial(self._sensor, "com_velocity", Z)),
            "grf_z": _Channel("N", partial(self._ground, Z)),
        }

    def _joints(self, field: str = "qpos") -> dict[str, _Channel]:
        """Each angle, or with "qvel" its velocity."""
        model, anatomy = self._model, self._anatomy
        coordinates = {"torso_pitch": (model.joint("torso_pitch").id, 1)}
        coordinates |= {joint: anatomy.coordinate(model, joint) for joint in anatomy.joints}
        suffix, unit, columns = (
            ("", "rad", model.jnt_qposadr)
            if field == "qpos"
            else ("velocity", "rad/s", model.jnt_dofadr)
        )
        return {
            (anatomy.name(name, suffix) if suffix else name): _Channel(
                unit, partial(_column, field, columns[joint], sign)
            )
            for name, (joint, sign) in coordinates.items()
        }

    def _groups(self) -> dict[str, _Channel]:
        name = self._anatomy.name
        channels: dict[str, _Channel] = {}
        for i, (group, row) in enumerate(zip(self._anatomy.muscles, self._wiring, strict=True)):
            members = np.flatnonzero(row).tolist()
            state = self._model.actuator_actadr[members[0]]
            channels |= {
                name(group, "excitation"): _Channel("", partial(_column, "action", i, 1)),
                name(group, "activation"): _Channel("", partial(_column, "act", state, 1)),
                name(group, "force"): _Channel("N", partial(_pull, members)),
            }
        return channels

    def _later(self) -> dict[str, _Channel]:
        name = self._anatomy.name
        channels = self._joints("qvel") | {
            "grf_x": _Channel("N", partial(self._ground, X)),
            "angular_momentum": _Channel("kg m²/s", partial(self._sensor, "spin", Y)),
            "above_standing": _Channel("m", self._above_standing),
            "metabolic_power": _Channel("W", self._metabolic_power),
        }
        for side in self._anatomy.sides:
            channels |= self._foot(side)
        for joint in self._anatomy.joints:
            channels |= {
                name(joint, "moment"): _Channel("N m", partial(self._moment, joint)),
                name(joint, "power"): _Channel("W", partial(self._power, joint)),
                name(joint, "limit_moment"): _Channel("N m", partial(self._limit_moment, joint)),
            }
        for group, row, i in zip(self._anatomy.muscles, self._wiring, self._strongest, strict=True):
            length = partial(self._fibre_length, i)
            force = partial(_pull, np.flatnonzero(row).tolist())
            channels |= {
                name(group, "length"): _Channel("m", length),
                name(group, "velocity"): _Channel(
                    "m/s", partial(_column, "actuator_velocity", i, 1)
                ),
                name(group, "stretch"): _Channel(
                    "", partial(_share, length, name(group, "optimal_length"))
                ),
                name(group, "tension"): _Channel(
                    "", partial(_share, force, name(group, "peak_force"))
                ),
            }
        return channels

    def _foot(self, side: str) -> dict[str, _Channel]:
        load = partial(self._sensor, f"ground{side}", Z)
        channels = {
            "grf_x": _Channel("N", partial(self._sensor, f"ground{side}", X)),
            "grf_z": _Channel("N", load),
            "foot_load": _Channel("BW", partial(_share, load, "weight")),
            "cop_x": _Channel("m", partial(self._centre_of_pressure, side)),
            "com_ahead": _Channel("m", partial(self._ahead_of_foot, side)),
        }
        for sole, (axis, offset) in product(("heel", "toe"), {"x": X, "z": Z}.items()):
            channels[f"{sole}_{axis}"] = _Channel("m", partial(self._sensor, sole + side, offset))
        return {name + side: channel for name, channel in channels.items()}

    def _sensor(self, name: str, offset: int, log: Columns) -> Array:
        return log["sensordata"][..., self._sensors[name] + offset]

    def _ground(self, axis: int, log: Columns) -> Array:
        """The force under all the feet."""
        feet = (self._sensor(f"ground{side}", axis, log) for side in self._anatomy.sides)
        return reduce(np.add, feet)

    def _centre_of_pressure(self, side: str, log: Columns) -> Array:
        """Where the ground's force meets the floor's surface, or 0 in the air."""
        forward, up, torque, x, z = (
            self._sensor(f"ground{side}", offset, log)
            for offset in (X, Z, TORQUE + Y, POINT, POINT + Z)
        )
        shift = (torque + z * forward) / np.maximum(up, LEAST_LOAD)
        return np.where(up > LEAST_LOAD, x - shift, 0)

    def _ahead_of_foot(self, side: str, log: Columns) -> Array:
        heel, toe = self._sensor(f"heel{side}", X, log), self._sensor(f"toe{side}", X, log)
        return self._sensor("com", X, log) - (heel + toe) / 2

    def _above_standing(self, log: Columns) -> Array:
        return self._sensor("com", Z, log) - log["standing_height"]

    def _moment(self, joint: str, log: Columns) -> Array:
        """The net moment of muscles and passive tissue: of both sides, and coupled joints."""
        model, total = self._model, np.zeros(log["qpos"].shape[:-1])

        def force(index: int) -> Array:
            dof = model.jnt_dofadr[index]
            return log["qfrc_actuator"][..., dof] + log["qfrc_passive"][..., dof]

        for name, sign in self._anatomy.joints[joint].items():
            index = model.joint(name).id
            angle = log["qpos"][..., model.jnt_qposadr[index]]
            total += sign * force(index)
            for follower, leader, law in self._couplings:
                if leader == index:
                    total += sign * force(follower) * law.deriv()(angle)
        return total

    def _power(self, joint: str, log: Columns) -> Array:
        velocity = self._channels[self._anatomy.name(joint, "velocity")]
        return self._moment(joint, log) * velocity.compute(log)

    def _limit_moment(self, joint: str, log: Columns) -> Array:
        stops = [self._anatomy.name(name, "stop") for name in self._anatomy.joints[joint]]
        size = sum(self._sensor(stop, 0, log) for stop in stops if stop in self._sensors)
        middle = sum(log[self._anatomy.name(joint, end)] for end in ("min", "max")) / 2
        return size * np.sign(middle - self._channels[joint].compute(log))

    def _fibre_length(self, muscle: int, log: Columns) -> Array:
        return log["actuator_length"][..., muscle] - self._read_property(TENDON_LENGTH, muscle, log)

    def _metabolic_power(self, log: Columns) -> Array:
        """That of all the muscles in groups. Motors use none."""
        model = self._model
        used = np.flatnonzero(self._wiring.any(axis=0) & _muscles.are_muscles(model))
        muscles = self._read_properties(used.tolist(), log)
        length = log["actuator_length"][..., used]
        powers = _muscles.metabolic_power(
            mass=_muscles.compute_masses(muscles),
            excitation=log["action"][..., self._wiring.argmax(axis=0)[used]],
            activation=log["act"][..., model.actuator_actadr[used]],
            length=(length - muscles.tendon_length) / muscles.optimal_length,
            shortening_speed=-log["actuator_velocity"][..., used],
            tension=-log["actuator_force"][..., used],
            passive_tension=_muscles.compute_passive_forces(muscles, length),
        )
        return reduce(np.add, np.moveaxis(powers, -1, 0))  # `sum` rounds by the batch's layout


def _format_property_name(index: int, actuator: int) -> str:
    return f"_{MuscleProperties._fields[index]}_{actuator}"


def _column(field: str, column: int, sign: int, log: Columns) -> Array:
    values = log[field][..., column]
    return values if sign > 0 else -values


def _share(quantity: Callable[[Columns], Array], constant: str, log: Columns) -> Array:
    return quantity(log) / log[constant]


def _pull(members: list[int], log: Columns) -> Array:
    forces = log["actuator_force"]
    if len(members) == 1:
        return -forces[..., members[0]]
    return -reduce(np.add, [forces[..., member] for member in members])
