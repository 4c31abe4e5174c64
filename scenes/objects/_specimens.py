"""What scenes share that meet another object from the families in each episode."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from string import Template
from typing import Any

import mujoco
import numpy as np

from evo import Episode, Parameter, Scene, Simulation, Split, Value

from . import _objects
from ._materials import MATERIALS, Material, material_in
from ._objects import Thing

CONTACT_FREQUENCY = 150.0  # rad/s; a bounce lasts 20 ms, which the time step resolves


class Specimens(Scene):
    """`object` is a description. Any of the other dynamics that is not given is derived from it."""

    template = ""  # an MJCF file beside this one, with blanks for the object
    cluster_label = "source"  # variants of one object tend to succeed or fail together
    dynamics = {
        "object": Parameter("wooden block"),
        "width": Parameter(_objects.WIDTH, "m", 0.032, 0.1, "it would miss or touch the tool"),
        "height": Parameter(_objects.HEIGHT, "m", 0.025, 0.1, "the tool would pass over it"),
        "density": Parameter(600.0, "kg/m³", 10, 20_000, "no solid is so light or so dense"),
        "friction": Parameter(0.4, "", 0.02, 1.5, "it would never stop, or tip over"),
        "restitution": Parameter(0.3, "", 0.05, _objects.BOUNCIEST, "the contact cannot give it"),
    }

    def __init__(self, materials: dict[str, Material] | None = None) -> None:
        self.materials = MATERIALS | (materials or {})
        self._physical = [name for name in self.dynamics if name != "object"]
        self._template = Template(
            Path(__file__).with_name(self.template).read_text(encoding="utf-8")
        )
        self.model = self.build(_objects.typical("wooden block", self.materials))

    def build(self, thing: Thing) -> mujoco.MjModel:
        """The scene with this object on it."""
        mass, centre, inertia = thing.inertial()
        geom = {"block": "box", "ball": "sphere"}.get(thing.shape, "cylinder")
        size = [thing.width / 2] * (2 if geom == "box" else 1) + [thing.half_height]
        damping = 2 * CONTACT_FREQUENCY * _objects.damping_ratio(thing.restitution)
        mjcf = self._template.substitute(
            asdict(thing),
            geom=geom,
            size=" ".join(map(str, size)),
            half_height=thing.half_height,
            mass=mass,
            centre=centre,
            inertia=" ".join(map(str, inertia)),
            condim=6 if geom == "sphere" else 3,
            solref=f"{-(CONTACT_FREQUENCY**2)} {-damping}",
        )
        return mujoco.MjModel.from_xml_string(mjcf)

    def draw(self, rng: np.random.Generator, dynamics: dict[str, Value], split: Split) -> Episode:
        description = str(dynamics.get("object", self.dynamics["object"].nominal))
        index = int(rng.choice(_objects.SOURCES[split]))
        name, source = _objects.source(description, index, self.materials)
        thing = _objects.variant(source, rng)
        derived = {quantity: float(getattr(thing, quantity)) for quantity in self._physical}
        material = material_in(description, self.materials)
        labels = {"material": material, "object": description, "source": name}
        return Episode({"object": description, **derived, **dynamics}, self.draw_task(rng), labels)

    def _thing(self, dynamics: Mapping[str, Any]) -> Thing:
        typical = _objects.typical(str(dynamics["object"]), self.materials)
        return replace(typical, **{quantity: dynamics[quantity] for quantity in self._physical})

    def randomize(self, sim: Simulation) -> None:
        rows = [{name: values[i] for name, values in sim.dynamics.items()} for i in range(sim.nsim)]
        things = [self._thing(row) for row in rows]
        models = {thing: self.build(thing) for thing in set(things)}
        for model in models.values():
            model.opt.timestep = sim.timestep
        sim.set_models([models[thing] for thing in things])
