"""The bench on which an object is slid, tapped, pushed, dropped or poked."""

from collections.abc import Sequence

import numpy as np

from evo import Array, Columns, Episode, Memory, Parameter, Simulation, TracedScene, Trials

from . import _interactions, _objects
from ._interactions import Interaction

UNITS = {"friction": "", "mass": "kg", "restitution": "", "stiffness": "GPa"}
GRAVITY = 9.81  # m/s²
BENCH_STIFFNESS, CONTACT_LENGTH = 5e3, 5e-4  # N/m; and m, which turns a modulus into N/m
FASTEST_BOUNCE = 1000.0  # rad/s that the time step resolves


class Bench(TracedScene):
    """The task names the interaction and its amount. Nothing controls the object after that."""

    mjcf = "identify.xml"
    control_period = 1e3
    traced: Sequence[str] = ()
    dynamics = {name: Parameter(1.0, unit) for name, unit in UNITS.items()}

    def randomize(self, sim: Simulation) -> None:
        friction, mass, restitution, modulus = sim.dynamics.values()
        spring = 1 / (1 / (modulus * 1e9 * CONTACT_LENGTH) + 1 / BENCH_STIFFNESS)
        frequency = np.minimum(np.sqrt(spring / mass), FASTEST_BOUNCE)
        damping = 2 * frequency * _objects.damping_ratio(restitution)
        sim.set_mass("object", mass)
        sim.expand("dof_frictionloss")[:, 0] = friction * mass * GRAVITY
        sim.expand("jnt_solref")[:, 1] = -np.column_stack([frequency**2, damping])
        sim.constants["rest"] = -GRAVITY / frequency**2  # m that its weight sinks it

    def reset(self, sim: Simulation) -> None:
        task, mass = sim.task, sim.dynamics["mass"]
        sim.qpos[:, 1] = sim.constants["rest"] + task.get("drop", 0)
        sim.qvel[:, 0] = task.get("slide", 0) + task.get("tap", 0) / mass
        sim.qvel[:, 1] = -task.get("poke", 0) / mass
        sim.qfrc_applied[:, 0] = task.get("push", 0)

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        return np.zeros((len(seen["time"]), 0))

    def channels(self, log: Columns) -> Columns:
        return {}

    def perform(
        self, objects: Array, action: Interaction, timestep: float | None
    ) -> tuple[Array, Array]:
        """The recorded coordinate, and both coordinates, of (n, 4) objects at each moment."""
        timestep = timestep or self.model.opt.timestep
        steps = int(action.time[-1] / timestep) + 2
        episodes = [Episode(task={action.kind: action.amount}, duration=steps * timestep)]
        params, tuned = dict(zip(UNITS, objects.T, strict=True)), {name: name for name in UNITS}
        rollouts = self.simulate(
            Trials(params, episodes * len(objects), self.dynamics, timestep, tuned=tuned)
        )
        path = np.array([rollout.state["qpos"][:steps] for rollout in rollouts])
        before, share = np.divmod(action.time / timestep, 1)
        below, above = path[:, before.astype(int)], path[:, before.astype(int) + 1]
        qpos = below + share[:, None] * (above - below)
        if action.kind not in _interactions.VERTICAL:
            return qpos[..., 0], qpos
        return qpos[..., 1] - [[rollout.constants["rest"]] for rollout in rollouts], qpos
