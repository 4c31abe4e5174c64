"""Recorded interactions with an object: what was done to it, and where it went."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import evo
from evo import Array, InputError, unknown

AMOUNTS = {  # the unit of `amount` for each interaction
    "slide": "m/s",  # at release, on the level
    "drop": "m",  # of height
    "push": "N",  # steady and sideways
    "tap": "N s",  # sideways
    "poke": "N s",  # downward
}
COLUMNS = ("interaction", "amount", "time", "position")
MOST_INTERACTIONS, LONGEST = 100, 10.0  # and seconds in each
VERTICAL = ("drop", "poke")
WORST_FIT, WORST_SHARE = 10.0, 0.2  # a fit fails if its error passes both: × noise, × the motion


@dataclass(frozen=True)
class Interaction:
    """`position` is the distance slid, or for a drop or poke the height above rest, in metres."""

    kind: str
    amount: float
    time: Array
    position: Array = field(default_factory=lambda: np.empty(0))


def standard(mass: float, friction: float) -> list[Interaction]:
    """One of each, scaled to what the object is expected to weigh so that none flings it."""
    plan = [
        ("slide", 0.8, 0.4),
        ("drop", 0.3, 0.4),
        ("push", 2.5 * friction * mass * 9.81, 0.3),
        ("tap", 0.8 * mass, 0.3),
        ("poke", 1.0 * mass, 0.05),
    ]
    return [Interaction(kind, amount, np.linspace(0, span, 41)[1:]) for kind, amount, span in plan]


def read(path: Path) -> list[Interaction]:
    """A table with the four COLUMNS. A new interaction starts wherever time starts again."""
    import pandas as pd

    columns = evo.read_table(path).columns
    if any([column.name for column in columns].count(name) != 1 for name in COLUMNS):
        raise InputError(f"{path}: the header must name each of {', '.join(COLUMNS)} once.")
    named = {column.name: column for column in columns}
    kinds = named["interaction"].cells.astype(str).str.strip().str.lower()
    for line in kinds.index[~kinds.isin(AMOUNTS)][:1]:
        raise InputError(f"{path}, line {line}: {unknown('interaction', kinds[line], AMOUNTS)}")
    amounts = [named["amount"].numbers(AMOUNTS[kind])[kinds == kind] for kind in kinds.unique()]
    table = pd.DataFrame(
        {
            "amount": pd.concat(amounts).sort_index(),
            "time": named["time"].numbers("s"),
            "position": named["position"].numbers("m"),
        }
    )
    for name in table.columns[table.isna().any()]:
        raise InputError(f"{path}, line {table[name].isna().idxmax()}: {name} must be a number.")
    starts = (kinds != kinds.shift()) | (table["amount"].diff() != 0) | (table["time"].diff() <= 0)
    if starts.sum() > MOST_INTERACTIONS:
        raise InputError(
            f"{path}: give at most {MOST_INTERACTIONS} interactions, each in time order."
        )
    if 1 < starts.sum() <= len(table) / 2 and table["time"].is_monotonic_increasing:
        raise InputError(
            f"{path}: one clock runs across the interactions. Start `time` at 0 for each of them."
        )
    found = []
    for _, rows in table.groupby(starts.cumsum()):
        line = rows.index[0]
        kind, amount, time = kinds[line], rows["amount"][line], rows["time"].to_numpy()
        if amount <= 0 or time[0] < 0 or time[-1] > LONGEST:
            raise InputError(
                f"{path}, line {line}: give the amount ({AMOUNTS[kind]}) above 0, and times from "
                f"0 to {LONGEST:g} s. State any other unit in the header, as in `time (ms)`."
            )
        found.append(Interaction(kind, amount, time, rows["position"].to_numpy()))
    return found


def misfit_cause(action: Interaction, predicted: Array, noise: float) -> str | None:
    """Why the best prediction of an interaction may be so far off, or None if it is near enough."""
    error, size = (
        np.sqrt(np.mean(values**2)) for values in (predicted - action.position, action.position)
    )
    if error < WORST_FIT * noise or error < WORST_SHARE * size:
        return None
    falls_back = -np.diff(action.position).min(initial=0) > 0.5 * np.abs(action.position).max()
    if action.time[0] > np.ptp(action.time) / 2 or (falls_back and action.kind not in VERTICAL):
        return "time does not start at 0 with it, as when one clock runs across interactions"
    if size > 5 * np.sqrt(np.mean(predicted**2)):
        return "its positions are not in metres; state their unit, as in `position (cm)`"
    if np.dot(predicted, action.position) < 0:
        return "its positions have the wrong sign"
    return "its amount or positions are in other units, or the object is not as described"
