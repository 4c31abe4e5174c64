"""A flat drawing of any MuJoCo model, for scenes that supply none."""

import itertools
from dataclasses import replace
from typing import Literal

import mujoco
import numpy as np

from evo.core import Array, Flags
from evo.core.figures import Colour, Shape

View = Literal["side", "top"]
_AXES = {"side": [0, 2], "top": [0, 1]}
_BODY_COLOURS: tuple[Colour, ...] = ("blue", "orange", "green", "purple", "sky", "red")
_FAR, _FAR_SHARE = 1.0, 1.2  # m, and × its own size: what travels past both is followed
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)), float)
_AROUND = np.radians(np.arange(0, 360, 30) + 1)  # off the axes, so that no two corners tie


def shown_groups(model: mujoco.MjModel) -> Flags:
    """Which geom groups to draw: MuJoCo's usual ones, or all if those hide all that moves."""
    usual = mujoco.MjvOption().geomgroup.astype(bool)
    moving = model.geom_group[model.body_weldid[model.geom_bodyid] != 0]
    return usual | (len(moving) > 0 and not usual.take(moving, mode="clip").any())


def set_pose(data: mujoco.MjData, sample: int, qpos: Array, mocap_pose: Array | None) -> None:
    """Write row `sample` of `qpos`, (samples, nq), and of `mocap_pose` into `data`.

    `mocap_pose` is (samples, mocap bodies, 7): a position in m, then a quaternion. If it is None,
    the mocap bodies keep their poses.
    """
    data.qpos = qpos[sample]
    if mocap_pose is not None:
        data.mocap_pos, data.mocap_quat = mocap_pose[sample, :, :3], mocap_pose[sample, :, 3:]


def outline(
    model: mujoco.MjModel, qpos: Array, view: View, mocap_pose: Array | None = None
) -> list[Shape]:
    """Each visible geom's silhouette in `view`, at `qpos` and `mocap_pose` as in `set_pose`."""
    data, axes = mujoco.MjData(model), _AXES[view]
    centres = np.empty((len(qpos), model.ngeom, 3))
    frames = np.empty((len(qpos), model.ngeom, 3, 3))
    for sample in range(len(qpos)):
        set_pose(data, sample, qpos, mocap_pose)
        mujoco.mj_kinematics(model, data)
        centres[sample], frames[sample] = data.geom_xpos, data.geom_xmat.reshape(-1, 3, 3)

    is_shown = shown_groups(model).take(model.geom_group, mode="clip") & (model.geom_rgba[:, 3] > 0)
    is_plane = model.geom_type == int(mujoco.mjtGeom.mjGEOM_PLANE)
    shapes = _follow(model, centres, is_shown & ~is_plane, view)
    is_followed = bool(shapes)
    for geom in map(model.geom, np.flatnonzero(is_shown).tolist()):
        kind, body = mujoco.mjtGeom(geom.type[0]).name, geom.bodyid[0]
        if kind == "mjGEOM_PLANE" and view == "top":
            continue
        moves = model.body_weldid[body] != 0
        colour: Colour = _BODY_COLOURS[(body - 1) % len(_BODY_COLOURS)] if moves else "light"
        points = centres[:, geom.id, None] + _key_points(model, geom.id) @ frames[:, geom.id].mT
        flat = points[..., axes]
        if kind == "mjGEOM_PLANE":
            margin = 0.3 * np.ptp(centres[0][:, axes], axis=0).max() + 0.02
            ends = centres[..., 0].min() - margin, centres[..., 0].max() + margin
            shape = Shape("line", [(x, centres[0, geom.id, 2]) for x in ends], "grey", margin / 40)
        elif kind == "mjGEOM_SPHERE":
            shape = Shape("disc", flat, colour, geom.size[0], trail=bool(moves and not is_followed))
        elif kind == "mjGEOM_CAPSULE" and np.allclose(flat[:, 0], flat[:, 1]):  # seen end on
            shape = Shape("disc", flat, colour, geom.size[0])
        elif kind == "mjGEOM_CAPSULE":
            shape = Shape("line", flat, colour, 2 * geom.size[0])
        else:
            shape = Shape("polygon", _silhouette(flat), colour)
        shapes.append(replace(shape, label=model.body(body).name if moves else ""))
    return shapes


def _follow(model: mujoco.MjModel, centres: Array, solid: Flags, view: View) -> list[Shape]:
    """If one body travels far over a bare floor, keep its geoms' `centres` in the middle.

    Returns the floor's marks, which then pass by, or none if the view stays still.
    """
    bodies = model.geom_bodyid[solid]
    if len(set(model.body_rootid[bodies])) != 1 or not model.body_weldid[bodies].all():
        return []
    along = 2 if view == "top" else 1
    camera = centres[:, solid, :along].mean(axis=1)
    size = np.ptp(centres[0, solid], axis=0).max() + 2 * model.geom_rbound[solid].max()
    if np.ptp(camera, axis=0).max() < max(_FAR, _FAR_SHARE * size):
        return []
    centres[:, solid, :along] -= camera[:, None]
    centres[:, ~solid, :along] = 0
    spacing = float(f"{size / 3:.0e}")  # m, to one digit
    grid = spacing * np.array(list(itertools.product(range(4), repeat=along)))
    marks = (grid - camera[:, None]) % (4 * spacing) - 2 * spacing
    if view == "side":
        planes = centres[0, model.geom_type == int(mujoco.mjtGeom.mjGEOM_PLANE), 2]
        marks = np.insert(marks, 1, (planes.max() if planes.size else 0) - size / 30, axis=-1)
    return [
        Shape("disc", marks, "grey", size / 100, label=f"marks on the floor, {spacing:g} m apart")
    ]


def _key_points(model: mujoco.MjModel, geom: int) -> Array:
    """Points in the geom's own frame that fix its silhouette."""
    kind, size = mujoco.mjtGeom(model.geom_type[geom]).name, model.geom_size[geom]
    if kind in ("mjGEOM_SPHERE", "mjGEOM_PLANE"):
        return np.zeros((1, 3))
    if kind == "mjGEOM_CAPSULE":
        return np.array([[0, 0, -size[1]], [0, 0, size[1]]])
    if kind == "mjGEOM_CYLINDER":
        rim = size[0] * np.column_stack([np.cos(_AROUND), np.sin(_AROUND)])
        return np.array([(x, y, z) for x, y in rim for z in (-size[1], size[1])])
    return model.geom_aabb[geom, :3] + _CORNERS * model.geom_aabb[geom, 3:]


def _silhouette(points: Array) -> Array:
    """The farthest of (samples, n, 2) points in each of a ring of directions."""
    reach = points @ np.array([np.cos(_AROUND), np.sin(_AROUND)])
    return np.take_along_axis(points, reach.argmax(axis=1)[..., None], axis=1)
