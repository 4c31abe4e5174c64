"""Controllers: genes, and the law from what is seen to the action. They know nothing of MuJoCo."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from evo.core import Array, Columns
from evo.core.genes import Gene
from evo.errors import InputError

Memory = dict[str, Any]


class ActionRange(NamedTuple):
    """The limits of one column of an action, and the value that holds the starting pose."""

    low: float
    high: float
    rest: float


@dataclass(frozen=True)
class Plant:
    """All that a controller is told about the scene that it will drive."""

    actions: Mapping[str, ActionRange]  # in the order of an action's columns
    observations: Sequence[str]  # the names in `seen`, besides "time"
    duration: float  # s


class Controller:
    """Subclass this, set `genes`, and write `control` for feedback or `plan` for open loop.

    `__init__` takes the `Plant`, and then any of the experiment's `[options]`. Every value in
    `params`, `seen` and `start` is an array with one entry for each simulation.
    """

    genes: Sequence[Gene] = ()
    inputs: Sequence[str] | None = None  # the observations that it reads; by default, all
    open_loop_until = 0.0  # s; for a controller with both laws, when `control` takes over

    def __init__(self, plant: Plant) -> None:
        pass

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        """The (simulations, controls) action now. `memory` starts empty and lasts the episode."""
        raise NotImplementedError

    def plan(self, params: Columns, start: Columns, times: Array) -> Array:
        """The (simulations, times, controls) actions, given only what was seen at the start."""
        raise NotImplementedError


@dataclass(frozen=True)
class ControlLaw:
    """A controller as the loop sees it, whether it was a class, a plain file or the scene."""

    name: str  # for messages
    source: Any  # whatever has the `control` or `plan`
    genes: Sequence[Gene]
    inputs: Sequence[str] | None = None
    open_loop_until: float = 0.0  # s; infinite if it has only a plan

    @classmethod
    def of(cls, name: str, source: Any) -> ControlLaw:
        """Read a `Controller`, or a module with the same names, and refuse an incomplete one."""
        has_control, has_plan = (_defines(source, law) for law in ("control", "plan"))
        if not (has_control or has_plan):
            raise InputError(
                f"{name} is no controller. Give it `genes` and control(params, seen, memory)."
            )
        until = getattr(source, "open_loop_until", 0.0)
        if not isinstance(until, int | float):
            raise InputError(f"{name}.open_loop_until must be a number of seconds, not {until!r}.")
        if has_control and has_plan and not until > 0:
            raise InputError(
                f"{name} has both plan() and control(). Set `open_loop_until` to the time at "
                "which control() takes over, or rename one."
            )
        inputs = getattr(source, "inputs", None)
        if inputs is not None and not isinstance(inputs, list | tuple):
            raise InputError(f"{name}.inputs must be a list of channels' names.")
        until = 0.0 if not has_plan else until if has_control else math.inf
        return cls(name, source, getattr(source, "genes", ()), inputs, until)

    def visible(self, seen: Columns) -> Columns:
        """The part of the observations that the controller is shown."""
        return seen if self.inputs is None else {key: seen[key] for key in ("time", *self.inputs)}


def _defines(source: Any, law: str) -> bool:
    function = getattr(source, law, None)
    return callable(function) and getattr(function, "__func__", None) is not vars(Controller)[law]
