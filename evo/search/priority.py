"""Revisit episodes by regret: those that some candidate solves and the leader does not."""

from typing import Any

import numpy as np

from evo.core import Array
from evo.experiment.episodes import EpisodeSeed
from evo.experiment.schema import Revisit
from evo.search.optimizer import reflect

CAPACITY = 64  # episodes remembered
MUTATION_SPREAD = 0.1  # in quantiles, so that a mutant stays within the admissible ranges
Entry = dict[str, Any]  # id, seed, regret, and for a mutant its parent's id


def choose(
    pool: list[Entry],
    fresh: list[EpisodeSeed],
    rule: Revisit,
    rng: np.random.Generator,
    generation: int,
) -> list[Entry]:
    """A generation's episodes: some from the pool, as they were or mutated, and the rest fresh."""
    entries: list[Entry] = [
        {"id": f"{generation}.{i}", "seed": list(seed)} for i, seed in enumerate(fresh)
    ]
    count = min(len(pool), int(rule.share * len(fresh) + 0.5))
    if not count:
        return entries
    regrets = np.array([entry["regret"] for entry in pool])
    for slot, i in enumerate(
        rng.choice(len(pool), count, replace=False, p=regrets / regrets.sum())
    ):
        quantiles, number = pool[i]["seed"]
        if quantiles and rng.random() < rule.mutate:
            moved = reflect(rng.normal(list(quantiles.values()), MUTATION_SPREAD)).tolist()
            mutant = [dict(zip(quantiles, moved, strict=True)), number]
            entries[slot] |= {"seed": mutant, "parent": pool[i]["id"]}
        else:
            entries[slot] = pool[i]
    return entries


def update(pool: list[Entry], played: list[Entry], values: Array, leader: int) -> list[Entry]:
    """The pool after a generation, given a term's (candidates, episodes) values."""
    solved = np.where(np.isfinite(values), values, -np.inf)
    regrets = np.broadcast_to(solved.max(axis=0) - solved[leader], len(played)).tolist()
    entries = {entry["id"]: entry for entry in pool}
    for entry, regret in zip(played, regrets, strict=True):
        entries[entry["id"]] = entry | {"regret": regret}
    worthwhile = [entry for entry in entries.values() if 0 < entry["regret"] < np.inf]
    ranked = sorted(worthwhile, key=lambda entry: entry["regret"])[::-1]  # newest first in a tie
    return ranked[:CAPACITY]
