"""What a material says about an object, before it has been touched."""

import math
import re
from collections.abc import Mapping
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Prior = tuple[Positive, Positive]  # mean and standard deviation of a log-normal


class Material(BaseModel):
    """The defaults are the wide prior of an object whose material is not known."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    friction: Prior = (0.5, 0.3)
    density: Prior = (1500, 1500)  # kg/m³
    restitution: Prior = (0.4, 0.15)
    stiffness: Prior = (10, 100)  # Young's modulus, GPa


def _known(friction: Prior, density: Prior, restitution: float, stiffness: Prior) -> Material:
    bounce = (restitution, 0.1 * restitution)
    return Material(friction=friction, density=density, restitution=bounce, stiffness=stiffness)


UNKNOWN = "unknown"
MATERIALS = {
    "rubber": _known((0.8, 0.1), (1100, 200), 0.7, (0.01, 0.005)),
    "steel": _known((0.2, 0.05), (7800, 500), 0.5, (200, 20)),
    "wood": _known((0.4, 0.1), (600, 100), 0.3, (10, 3)),
    "glass": _known((0.15, 0.05), (2500, 300), 0.6, (70, 10)),
    "plastic": _known((0.35, 0.08), (1200, 200), 0.4, (3, 1)),
    "sponge": _known((0.6, 0.1), (30, 6), 0.1, (5e-5, 2e-5)),
    UNKNOWN: Material(),
}
SYNONYMS = {"wooden": "wood", "metal": "steel", "metallic": "steel", "foam": "sponge"}


def words(description: str) -> list[str]:
    """A description's words, in lower case."""
    return re.findall(r"[^\W_]+", description.lower())


def material_in(description: str, materials: Mapping[str, Material]) -> str:
    """The material that a description names. The longest name wins, then a user's own."""
    said = words(description)
    text = f" {' '.join(said)} | {' '.join(SYNONYMS.get(word, word) for word in said)} "
    named = [name for name in materials if f" {' '.join(words(name))} " in text]
    return max(named, key=lambda name: (len(words(name)), name not in MATERIALS), default=UNKNOWN)


def in_logs(prior: Prior) -> tuple[float, float]:
    """The mean and standard deviation of the logarithm."""
    variance = math.log1p((prior[1] / prior[0]) ** 2)
    return math.log(prior[0]) - variance / 2, math.sqrt(variance)


def sample(prior: Prior, rng: np.random.Generator) -> float:
    """A draw, held within 2.5 standard deviations so that it stays admissible."""
    mean, spread = in_logs(prior)
    return math.exp(mean + spread * np.clip(rng.standard_normal(), -2.5, 2.5))
