"""Give the built-in body arms that swing."""

from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np

from ._anatomy import Anatomy

FOLDER = Path(__file__).parent


def with_arms(anatomy: Anatomy) -> tuple[mujoco.MjModel, Anatomy]:
    """The model and its anatomy. While the arms hang, mass and inertia are as without them."""
    spec, arms = (mujoco.MjSpec.from_file(str(FOLDER / n)) for n in ("jumper.xml", "arms.xml"))
    trunk, arm = spec.body("trunk"), arms.body("arm")
    rest = trunk.mass - arm.mass
    offset = arm.pos + arm.ipos - trunk.ipos  # of the arms' centre of mass from the whole's
    trunk.inertia -= arm.inertia + arm.mass * trunk.mass / rest * np.dot(offset, offset)
    trunk.ipos -= arm.mass / rest * offset
    trunk.mass = rest
    spec.attach(arms, prefix="arms/", frame=trunk.add_frame())
    return spec.compile(), replace(
        anatomy,
        joints={**anatomy.joints, "shoulder": {"arms/shoulder": 1}},
        muscles={**anatomy.muscles, "deltoid": ["arms/deltoid"], "latissimus": ["arms/latissimus"]},
    )
