"""Families of objects. A description gives a material and a shape; the rest is derived from those.

Each family has a fixed set of source objects, each of which belongs to one split for good. An
episode's object is a variant of one source.
"""

import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from evo import Array, Split

from ._materials import Material, material_in, sample, words

SHAPES = {"ball": "ball", "sphere": "ball", "cylinder": "cylinder", "can": "cylinder", "cup": "cup"}
SCALES = {"small": 0.75, "tiny": 0.75, "large": 1.25, "big": 1.25}
WIDTH, HEIGHT, CUP_WALL = 0.06, 0.045, 0.002  # m
SOURCE_SPREAD, VARIANT_SPREAD = 0.15, 0.05  # the most that a dimension or a property is scaled by
SOURCES: dict[Split, range] = {
    "training": range(30),
    "validation": range(30, 40),
    "test": range(40, 50),
}
BOUNCIEST = 0.9


@dataclass(frozen=True)
class Thing:
    """One object, in SI units but for `stiffness`, which is Young's modulus in GPa."""

    shape: str  # block, ball, cylinder or cup
    width: float
    height: float  # a ball's is its width, whatever is given
    density: float
    friction: float
    restitution: float
    stiffness: float

    @property
    def half_height(self) -> float:
        return (self.width if self.shape == "ball" else self.height) / 2

    def inertial(self) -> tuple[float, float, Array]:
        """Mass, the centre of mass's height above the shape's centre, and principal inertias."""
        radius, height = self.width / 2, self.height
        if self.shape == "ball":
            mass = self.density * 4 / 3 * math.pi * radius**3
            return mass, 0.0, np.full(3, 0.4 * mass * radius**2)
        if self.shape == "block":
            mass, across = self.density * self.width**2 * height, self.width**2 + height**2
            return mass, 0.0, mass / 12 * np.array([across, across, 2 * self.width**2])
        mass, inertia = self._cylinder(radius, height)
        if self.shape == "cylinder":
            return mass, 0.0, inertia
        # A cup is a cylinder less its hollow, which sits half a wall above the centre.
        hollow, hollow_inertia = self._cylinder(radius - CUP_WALL, height - CUP_WALL)
        rise = -hollow * CUP_WALL / 2 / (mass - hollow)
        shift = hollow * (CUP_WALL / 2) ** 2 + (mass - hollow) * rise**2
        return mass - hollow, rise, inertia - hollow_inertia - shift * np.array([1, 1, 0])

    def _cylinder(self, radius: float, height: float) -> tuple[float, Array]:
        mass, across = self.density * math.pi * radius**2 * height, (3 * radius**2 + height**2) / 12
        return mass, mass * np.array([across, across, radius**2 / 2])


def shape_in(description: str) -> str:
    """The shape that a description names, or a block."""
    return next((SHAPES[word] for word in words(description) if word in SHAPES), "block")


def typical(description: str, materials: Mapping[str, Material]) -> Thing:
    """The object with its family's size and its material's mean properties."""
    scale = next((SCALES[word] for word in words(description) if word in SCALES), 1.0)
    means = {name: prior[0] for name, prior in materials[material_in(description, materials)]}
    return Thing(shape_in(description), scale * WIDTH, scale * HEIGHT, **means)


def source(description: str, index: int, materials: Mapping[str, Material]) -> tuple[str, Thing]:
    """A family's nth source object, and its name. It is the same in every run and experiment."""
    material, thing = material_in(description, materials), typical(description, materials)
    name = f"{material} {thing.shape} {index}"
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    drawn = {quantity: sample(prior, rng) for quantity, prior in materials[material]}
    drawn["restitution"] = min(drawn["restitution"], BOUNCIEST)
    width, height = 1 + rng.uniform(-SOURCE_SPREAD, SOURCE_SPREAD, 2)
    return name, Thing(thing.shape, width * thing.width, height * thing.height, **drawn)


def variant(thing: Thing, rng: np.random.Generator) -> Thing:
    """Another specimen of the same source object."""
    names = ("width", "height", "density", "friction")
    scales = (1 + rng.uniform(-VARIANT_SPREAD, VARIANT_SPREAD, len(names))).tolist()
    changed: dict[str, float] = {
        quantity: getattr(thing, quantity) * scale
        for quantity, scale in zip(names, scales, strict=True)
    }
    return replace(thing, shape=thing.shape, **changed)


# e = exp(-2 ζ arccos(ζ) / √(1 - ζ²)), in complex numbers so that it holds past critical damping.
_RATIOS = np.geomspace(8, 0.002, 1000)
_BOUNCES = np.exp(-2 * _RATIOS * np.abs(np.arccos(_RATIOS + 0j) / np.sqrt(1 - _RATIOS**2 + 0j)))


def damping_ratio(restitution: ArrayLike) -> Array:
    """The ratio at which a spring and damper that cannot pull give this restitution."""
    return np.interp(np.asarray(restitution), _BOUNCES, _RATIOS)
