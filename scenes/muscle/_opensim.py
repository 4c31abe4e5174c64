"""A motion in the terms of OpenSim's planar gait model, gait10dof18musc, where y is up."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from evo import Array, Rollout

from ._legs import HIP_OFFSET

HIP_IN_PELVIS = complex(-0.0707, -0.0661)  # m forward and up, in the unscaled model
LEGS = {"r": ("", HIP_OFFSET), "l": ("1_", -HIP_OFFSET)}  # its force columns' prefix, and its z


def coordinates(rollout: Rollout, hip: Array, sides: Sequence[str]) -> dict[str, Array]:
    """Those that give its trunk and legs our angles, and put its hips at the (samples, 2) `hip`."""
    tilt = -rollout["torso_pitch"]
    pelvis = hip @ [1, 1j] - HIP_IN_PELVIS * rollout.constants["size"] * np.exp(1j * tilt)
    found = {"pelvis_tilt": np.degrees(tilt), "pelvis_tx": pelvis.real, "pelvis_ty": pelvis.imag}
    for leg, side in zip(LEGS, cycle(sides), strict=False):
        found[f"hip_flexion_{leg}"] = np.degrees(rollout[f"hip{side}"])
        found[f"knee_angle_{leg}"] = -np.degrees(rollout[f"knee{side}"])
        found[f"ankle_angle_{leg}"] = np.degrees(rollout[f"ankle{side}"])
    return found | {"lumbar_extension": np.zeros_like(tilt)}


def ground_force(rollout: Rollout, sides: Sequence[str]) -> dict[str, Array]:
    """Each foot's, or half of the lumped foot's, at its centre of pressure, and no free moment."""
    none = np.zeros_like(rollout["time"])
    found: dict[str, Array] = {}
    share = len(sides) / len(LEGS)
    for (prefix, offset), side in zip(LEGS.values(), cycle(sides), strict=False):
        vectors = {
            "force_v": (rollout[f"grf_x{side}"] * share, rollout[f"grf_z{side}"] * share, none),
            "force_p": (rollout[f"cop_x{side}"], none, none + offset),
            "torque_": (none, none, none),
        }
        for name, vector in vectors.items():
            found |= {
                f"{prefix}ground_{name}{axis}": v for axis, v in zip("xyz", vector, strict=True)
            }
    return found
