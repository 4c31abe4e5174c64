"""How a planar muscle body is drawn."""

from dataclasses import replace
from typing import Literal

import mujoco
import numpy as np

from evo import Array, Rollout, Shape

from ._anatomy import LEG_JOINTS, Anatomy

ARROW_SCALE = 0.3  # m for one body weight
FLOOR = -0.005  # m; the middle of its line
VIEW, MARK_SPACING = 0.65, 0.5  # m of floor on either side of the body, and between its marks
ARM_LENGTH = 0.62  # m
LOAD_RADIUS = 0.031  # m for 1 kg, as of an iron ball
MUSCLES = "muscles, stronger in colour as they activate"
# Each muscle's belly: its segment, where along it (0 is proximal), and how far in front, in m.
BELLIES = {
    "gluteus": ("thigh", (-0.12, 0.25), -0.095),
    "hamstrings": ("thigh", (0.3, 0.95), -0.075),
    "biceps_short": ("thigh", (0.55, 0.95), -0.035),
    "iliopsoas": ("trunk", (0.25, -0.02), 0.05),
    "rectus": ("thigh", (0.2, 0.9), 0.075),
    "vasti": ("thigh", (0.3, 0.95), 0.033),
    "gastrocnemius": ("shank", (0.1, 0.5), -0.07),
    "soleus": ("shank", (0.35, 0.82), -0.033),
    "tibialis": ("shank", (0.2, 0.75), 0.035),
}


def on_the_spot(model: mujoco.MjModel, anatomy: Anatomy, rollout: Rollout) -> list[Shape]:
    """The body, on as much floor as it needs."""
    left, right = min(-0.45, rollout["heel_x"].min() - 0.2), max(0.55, rollout["toe_x"].max() + 0.2)
    return [Shape("line", [(left, FLOOR), (right, FLOOR)], "grey"), *_body(model, anatomy, rollout)]


def followed(model: mujoco.MjModel, anatomy: Anatomy, rollout: Rollout) -> list[Shape]:
    """The body as a camera that goes with it sees it, on a sloping floor whose marks pass by."""
    travelled, slope = rollout["com_x"], np.radians(rollout.constants.get("slope", 0))
    marks = np.arange(np.floor(travelled.min() - VIEW), travelled.max() + VIEW, MARK_SPACING)
    passing = (marks - travelled[:, None]).clip(-VIEW, VIEW)
    camera = np.column_stack([travelled, 0 * travelled])[:, None]
    shapes = [
        Shape("line", [(-VIEW, FLOOR), (VIEW, FLOOR)], "grey"),
        Shape("disc", np.stack([passing, 0 * passing + 5 * FLOOR], axis=-1), "grey", 0.012),
        *(replace(s, points=s.points - camera) for s in _body(model, anatomy, rollout)),
    ]
    turn = np.array([[np.cos(slope), np.sin(slope)], [-np.sin(slope), np.cos(slope)]])
    return [replace(shape, points=np.asarray(shape.points) @ turn) for shape in shapes]


def _body(model: mujoco.MjModel, anatomy: Anatomy, rollout: Rollout) -> list[Shape]:
    """The body, its nearer leg's muscles by activation, its COM and the ground forces."""
    near, *others = anatomy.sides
    legs = {side: landmarks(model, anatomy, rollout, side) for side in anatomy.sides}
    hip, knee, ankle, heel, toe = legs[near]
    up = np.column_stack([np.sin(rollout["torso_pitch"]), np.cos(rollout["torso_pitch"])])
    size, load = rollout.constants["size"], rollout.constants["load"]
    shoulder, head = hip + 0.47 * size * up, hip + 0.71 * size * up
    nose = head + 0.1 * np.column_stack([up[:, 1], -up[:, 0]])
    shapes = [
        *(shape for side in others for shape in _leg(legs[side], "grey")),
        Shape("line", _path(hip, shoulder), "light", 0.19),
        Shape("line", _path(shoulder, head), "light", 0.08),
        Shape("disc", _path(head), "light", 0.1),
        Shape("disc", _path(nose), "light", 0.022),
        *_leg(legs[near], "light"),
        Shape("line", _path(shoulder, hip, knee, ankle, heel, toe, ankle), "black", 0.012),
    ]
    segments = {"trunk": (hip, shoulder), "thigh": (hip, knee), "shank": (knee, ankle)}
    for muscle in [name for name in BELLIES if name + near in anatomy.muscles]:
        segment, reach, offset = BELLIES[muscle]
        start, end = segments[segment]
        down = (end - start) * (-1 if segment == "trunk" else 1)
        front = np.column_stack([-down[:, 1], down[:, 0]]) / np.hypot(*down.T)[:, None]
        ends = [start + share * (end - start) + offset * front for share in reach]
        activation = rollout[f"{muscle}_activation{near}"]
        shapes.append(Shape("line", _path(*ends), "red", 0.036, activation, label=MUSCLES))

    if "shoulder" in anatomy.joints:
        swing = rollout["shoulder"] - rollout["torso_pitch"]
        arm = _path(
            shoulder,
            shoulder + ARM_LENGTH * size * np.column_stack([np.sin(swing), -np.cos(swing)]),
        )
        shapes += [Shape("line", arm, "grey", 0.06), Shape("line", arm, "black", 0.012)]

    if load:
        radius = LOAD_RADIUS * load ** (1 / 3)
        shapes.append(Shape("disc", _path(hip + 0.365 * size * up), "grey", radius, label="load"))

    com = np.column_stack([rollout["com_x"], rollout["com_z"]])
    arrows = [_ground_force(rollout, side, leg[-1]) for side, leg in legs.items()]
    return [*shapes, Shape("disc", _path(com), "black", 0.022, label="centre of mass"), *arrows]


def _leg(points: Array, colour: Literal["light", "grey"]) -> list[Shape]:
    hip, knee, ankle, heel, toe = points
    return [
        Shape("line", _path(hip, knee), colour, 0.13),
        Shape("line", _path(knee, ankle), colour, 0.085),
        Shape("line", _path(ankle, heel, toe, ankle), colour, 0.055),
    ]


def _ground_force(rollout: Rollout, side: str, toe: Array) -> Shape:
    forward, up, centre = (rollout[name + side] for name in ("grf_x", "grf_z", "cop_x"))
    base = np.where(centre, centre, toe[:, 0])[:, None] * (1.0, 0.0)
    tip = base + ARROW_SCALE * np.column_stack([forward, up]) / rollout.constants["weight"]
    return Shape("arrow", _path(base, tip), "blue", 0.016, label="ground force")


def _path(*points: Array) -> Array:
    return np.stack(points, axis=1)


def landmarks(model: mujoco.MjModel, anatomy: Anatomy, rollout: Rollout, side: str) -> Array:
    """One leg's hip, knee, ankle, heel and toe, each (samples, 2). `model` is the rollout's."""
    data = mujoco.MjData(model)
    joints = [model.joint(next(iter(anatomy.joints[joint + side]))).id for joint in LEG_JOINTS]
    soles = [model.geom(f"heel{side}").id, model.geom(f"toe{side}").id]
    points = np.empty((5, len(rollout["time"]), 3))
    for sample, qpos in enumerate(rollout.state["qpos"]):
        data.qpos = qpos
        mujoco.mj_kinematics(model, data)
        points[:3, sample], points[3:, sample] = data.xanchor[joints], data.geom_xpos[soles]
    return points[..., [0, 2]]
