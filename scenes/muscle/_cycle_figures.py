"""The charts of a stride or a hop."""

import numpy as np

from evo import Array, Chart, Curve, Mark, Rollout

from ._anatomy import Anatomy

LEGS = {"": "", "_r": "right ", "_l": "left "}


def charts(anatomy: Anatomy, rollout: Rollout, cycle: str) -> list[Chart]:
    """Angles, moments, force and activation over one cycle, or before a fall, over time."""
    time, constants = rollout["time"], rollout.constants
    x, x_label = time, "Time (s)"
    if not rollout.ended and 0 < time[0] < time[-1] < constants["duration"]:
        x, x_label = 100 * (time - time[0]) / np.ptp(time), f"Share of the last {cycle} (%)"

    def joints(quantity: str, scale: float) -> dict[str, Array]:
        return {
            LEGS[side] + plain: scale
            * rollout[anatomy.name(joint, quantity) if quantity else joint]
            for joint, (plain, side) in zip(
                anatomy.joints, map(anatomy.split, anatomy.joints), strict=True
            )
        }

    tables = {
        "Joint angle (deg)": joints("", np.degrees(1))
        | {"trunk": np.degrees(rollout["torso_pitch"])},
        "Flexion moment (N m/kg)": joints("moment", 1 / constants["body_mass"]),
        "Joint power (W/kg)": joints("power", 1 / constants["body_mass"]),
        "Ground force (BW)": {
            LEGS[side] + label: rollout[channel + side] / constants["weight"]
            for side in anatomy.sides
            for label, channel in {"vertical": "grf_z", "forward": "grf_x"}.items()
        },
    }
    for side in anatomy.sides:
        own = [plain for plain, its in map(anatomy.split, anatomy.muscles) if its == side]
        label = f"{LEGS[side]}activation (0 to 1)".capitalize()
        tables[label] = {muscle: rollout[f"{muscle}_activation{side}"] for muscle in own}
    marks = []
    for side in anatomy.sides:
        if time[0] <= (toe_off := rollout.events[f"toe_off{side}"]) <= time[-1]:
            marks.append(Mark(f"{LEGS[side]}toe-off", float(np.interp(toe_off, time, x))))
    marks.sort(key=lambda mark: mark.x)
    return [
        Chart(label, [Curve(name, x, values) for name, values in table.items()], x_label, marks)
        for label, table in tables.items()
    ]
