"""Unique names for a model's parts, controls and channels."""

from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

import mujoco


class NameRequest(NamedTuple):
    """A preferred name, and how a collision with another request is resolved."""

    name: str
    suffix: str  # appended if another request gets `name`
    rank: tuple[int, ...] = ()  # the lowest gets `name`, and among equals the first


def assign_unique_names(requests: Sequence[NameRequest], reserved: Iterable[str] = ()) -> list[str]:
    """Return a distinct name for each of `requests`, in order, and none that is in `reserved`."""
    used = set(reserved)
    names: dict[int, str] = {}
    for index, request in sorted(enumerate(requests), key=lambda item: item[1].rank):
        if request.name not in used:
            names[index] = request.name
            used.add(request.name)
    for index, request in enumerate(requests):
        if index not in names:
            stem = request.name + request.suffix
            candidates = chain([stem], (f"{stem}{number}" for number in count(2)))
            names[index] = next(name for name in candidates if name not in used)
            used.add(names[index])
    return [names[index] for index in range(len(requests))]


def get_part_name(model: mujoco.MjModel, kind: str, index: int) -> str:
    """Return the name of the body, joint, sensor or actuator (`kind`) with id `index`.

    An unnamed part is KIND + INDEX, except that a body's only joint takes the body's name. A
    generated name is never the MJCF name of another part of that kind.
    """
    if name := getattr(model, kind)(index).name:
        return name
    stem = f"{kind}{index}"
    candidates = chain([stem], (f"{stem}_{number}" for number in count(2)))
    if kind == "joint":
        body = model.body(model.jnt_bodyid[index])
        if body.name and body.jntnum[0] == 1:
            candidates = chain([body.name], candidates)
    object_type = mujoco.mju_str2Type(kind)
    return next(name for name in candidates if mujoco.mj_name2id(model, object_type, name) < 0)
