"""Turn rollouts into the arrays of a data set."""

from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from evo.core import Array
from evo.core.rollout import Rollout
from evo.errors import InputError
from evo.simulation.measuring import Chunk, Simulator
from evo.simulation.outline import set_pose

Arrays = dict[str, NDArray[Any]]
SDF_REACH = 1.5  # samples fill a box this many times a geom's own
SAMPLE_PERIOD = 0.01  # s, at the least


def record(simulator: Simulator, chunk: Chunk) -> list[tuple[Rollout, Arrays]]:
    """A worker's share of a data set: each whole episode, thinned, with its arrays."""
    rollouts = [
        thinned(rollout, SAMPLE_PERIOD)
        for rollout in simulator.simulate(chunk.params, chunk.episodes)
    ]
    if not rollouts[0].state:
        raise InputError("this scene's rollouts have no `state`, so there are no poses to collect.")
    return [
        (rollout, _trajectory(simulator.scene.model_of(rollout), rollout)) for rollout in rollouts
    ]


def thinned(rollout: Rollout, period: float) -> Rollout:
    """The first sample in each period."""
    return rollout.take(np.unique(np.floor(rollout["time"] / period + 1e-6), return_index=True)[1])


def _trajectory(model: mujoco.MjModel, rollout: Rollout) -> Arrays:
    """Channels, states, each body's pose and velocity, and every contact."""
    data, frames, contacts = mujoco.MjData(model), [], []
    state = dict(rollout.state)
    mocap_pose = state.pop("mocap_pose", None)  # `body_pose` includes it
    for sample in range(len(state["qpos"])):
        set_pose(data, sample, state["qpos"], mocap_pose)
        data.qvel = state["qvel"][sample] if "qvel" in state else np.nan
        mujoco.mj_fwdPosition(model, data)
        mujoco.mj_comVel(model, data)
        found = data.contact
        frames.append(
            [array.copy() for array in (data.xpos, data.xquat, data.cvel, data.subtree_com)]
        )
        contacts.append(
            [array.copy() for array in (found.geom, found.pos, found.frame, found.dist)]
        )
    position, orientation, twist, centre = map(np.array, zip(*frames, strict=True))
    geoms, point, axes, distance = map(np.concatenate, zip(*contacts, strict=True))
    # MuJoCo gives each body's velocity at the centre of mass of its whole tree.
    spin, lever = twist[..., :3], position - centre[:, model.body_rootid]
    return {
        "time": rollout["time"],
        "channels": np.column_stack([rollout[name] for name in rollout]),
        **state,
        "body_pose": np.dstack([position, orientation]),
        "body_velocity": np.dstack([twist[..., 3:] + np.cross(spin, lever), spin]),
        "body_mass": model.body_mass,
        "body_inertia": model.body_inertia,
        "geom_type": model.geom_type,
        "geom_size": model.geom_size,
        "contact_sample": np.repeat(np.arange(len(frames)), [len(found[0]) for found in contacts]),
        "contact_geoms": geoms,
        "contact_position": point,
        "contact_normal": axes[:, :3],
        "contact_distance": distance,
    }


def signed_distances(model: mujoco.MjModel, count: int, rng: np.random.Generator) -> Arrays:
    """Points around each moving sphere, capsule, cylinder and box, in the geom's own frame."""
    kinds = [mujoco.mjtGeom(kind).name.removeprefix("mjGEOM_") for kind in model.geom_type]
    moves = model.body_weldid[model.geom_bodyid] != 0
    geoms = [
        i
        for i, kind in enumerate(kinds)
        if moves[i] and kind in ("SPHERE", "CAPSULE", "CYLINDER", "BOX")
    ]
    points = (
        SDF_REACH * model.geom_aabb[geoms, None, 3:] * rng.uniform(-1, 1, (len(geoms), count, 3))
    )
    distances = [
        _distance(kinds[i], model.geom_size[i], around)
        for i, around in zip(geoms, points, strict=True)
    ]
    return {
        "sdf_geoms": np.array(geoms, int),
        "sdf_points": points,
        "sdf_distances": np.array(distances),
    }


def _distance(kind: str, size: Array, points: Array) -> Array:
    if kind in ("SPHERE", "CAPSULE"):
        axis = np.array([0, 0, size[1] if kind == "CAPSULE" else 0])
        return np.linalg.norm(points - np.clip(points, -axis, axis), axis=1) - size[0]
    if kind == "CYLINDER":
        points, size = np.column_stack([np.hypot(*points.T[:2]), points[:, 2]]), size[:2]
    beyond = np.abs(points) - size
    return np.linalg.norm(beyond.clip(min=0), axis=1) + beyond.max(axis=1).clip(max=0)
