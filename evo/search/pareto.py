"""Trade-offs. A *point* has a value for each term that is traded off, and higher is better."""

from types import SimpleNamespace

import moocore
import numpy as np
from deap.tools.emo import assignCrowdingDist
from numpy.typing import NDArray

from evo.core import Array, Flags


def order(points: Array) -> NDArray[np.intp]:
    """Indices from best to worst, as NSGA-II has them: by front, and then the least crowded."""
    _, firsts = np.unique(points, axis=0, return_index=True)
    fronts, room = np.full(len(points), len(points)), np.zeros(len(points))  # copies come last
    fronts[firsts] = moocore.pareto_rank(-points[firsts])
    for front in np.unique(fronts[firsts]):
        members = np.flatnonzero(fronts == front)
        crowd = [
            SimpleNamespace(fitness=SimpleNamespace(values=p)) for p in points[members].tolist()
        ]
        assignCrowdingDist(crowd)
        room[members] = [member.fitness.crowding_dist for member in crowd]
    return np.lexsort((-room, fronts))


def undominated(points: Array) -> Flags:
    """Which points no other beats or equals in every term. Of equal ones, one is kept."""
    return np.asarray(moocore.is_nondominated(-points), bool)


def hypervolume(points: Array, reference: Array) -> float:
    """The volume between the points and a reference that is worse in every term."""
    return float(moocore.hypervolume(-points, ref=-reference))
