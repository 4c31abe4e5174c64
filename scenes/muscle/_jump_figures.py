"""The charts of a jump that a biomechanist reads."""

import numpy as np

from evo import Array, Chart, Curve, Mark, Rollout

from ._anatomy import Anatomy
from ._recorded_jump import EMPTY

MARKED = {"takeoff": "take-off", "touchdown": "touchdown"}


def charts(anatomy: Anatomy, rollout: Rollout) -> list[Chart]:
    """The whole body, the joints and the muscles, with take-off and touchdown marked."""
    time, weight, mass = (
        rollout["time"],
        rollout.constants["weight"],
        rollout.constants["body_mass"],
    )
    joints, muscles = list(anatomy.joints), list(anatomy.muscles)

    def each(parts: list[str], suffix: str, scale: float = 1.0) -> dict[str, Array]:
        return {part: rollout[part + suffix] * scale for part in parts}

    def running_total(rate: Array) -> Array:
        return np.cumsum(rate * np.diff(time, prepend=time[0]))

    powers = each(joints, "_power", 1 / mass)
    pressure = np.where(rollout["grf_z"] >= EMPTY, rollout["cop_x"], np.nan)
    tables = {
        "Centre of mass (m)": {
            "above standing": rollout["above_standing"],
            "forward": rollout["com_x"],
        },
        "Ground force (BW)": {
            "vertical": rollout["grf_z"] / weight,
            "forward": rollout["grf_x"] / weight,
        },
        "Joint angle (deg)": each([*joints, "torso_pitch"], "", np.degrees(1)),
        "Activation (0 to 1)": each(muscles, "_activation"),
        "Flexion moment (N m/kg)": each(joints, "_moment", 1 / mass),
        "Joint power (W/kg)": powers,
        "Energy (J/kg)": {f"{joint} work": running_total(power) for joint, power in powers.items()}
        | {"metabolic": running_total(rollout["metabolic_power"] / mass)},
        "Moment on stop (N m/kg)": each(joints, "_limit_moment", 1 / mass),
        "Forward position (m)": {"centre of pressure": pressure} | each(["heel", "toe"], "_x"),
        "Angular momentum (kg m²/s)": {"forward": rollout["angular_momentum"]},
        "Muscle force (BW)": each(muscles, "_force", 1 / weight),
        "Fibre length (cm)": each(muscles, "_length", 100),
        "Fibre velocity (m/s)": each(muscles, "_velocity"),
    }
    moments = {label: rollout.events[event] for event, label in MARKED.items()}
    marks = [Mark(label, at) for label, at in moments.items() if at <= time[-1]]
    return [
        Chart(label, [Curve(name, time, values) for name, values in table.items()], marks=marks)
        for label, table in tables.items()
    ]


def overlay(simulated: Rollout, real: Rollout) -> list[Chart]:
    """Force, velocity and height of two jumps, aligned at take-off, with the real one's events."""
    found = real.constants
    takeoffs = min(simulated.events["takeoff"], simulated["time"][-1]), found["takeoff"]
    curves: dict[str, list[Curve]] = {}
    for name, jump, takeoff in zip(
        ("champion", "recording"), (simulated, real), takeoffs, strict=True
    ):
        for label, values in {
            "Ground force (BW)": jump["grf_z"] / jump.constants["weight"],
            "Upward velocity (m/s)": jump["com_vz"],
            "Height above standing (m)": jump["com_z"] - jump.constants["standing_height"],
        }.items():
            curves.setdefault(label, []).append(Curve(name, jump["time"] - takeoff, values))
    weighed = np.maximum([found["weighed_from"], found["weighed_to"]], real["time"][0])
    marks = [Mark("weighing", *(weighed - found["takeoff"])), Mark("take-off", 0)]
    if "flight_time" in found:
        marks.append(Mark("touchdown", found["flight_time"]))
    return [Chart(label, own, "Time from take-off (s)", marks) for label, own in curves.items()]
