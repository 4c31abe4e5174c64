"""From measured terms to one score for each candidate."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evo.core import Array, Flags
from evo.experiment.schema import Phase


def weigh(terms: Mapping[str, Array], weights: Mapping[str, float]) -> Array:
    """The weighted sum of equally shaped term values. A weight of zero switches its term off."""
    total = np.zeros_like(terms[next(iter(weights))])
    with np.errstate(all="ignore"):
        for name, weight in weights.items():
            if weight:
                total += weight * terms[name]
    return total


def aggregate(scores: Array, phase: Phase) -> Array:
    """Reduce (candidates, episodes) scores to one each. Any non-finite episode makes it -inf."""
    episodes = scores.shape[1]
    kept = {"mean": episodes, "worst": 1, "cvar": math.ceil(phase.tail * episodes - 1e-9)}
    with np.errstate(all="ignore"):
        result = np.sort(scores, axis=1)[:, : max(1, kept[phase.aggregate])].mean(axis=1)
    return np.where(np.isfinite(scores).all(axis=1) & np.isfinite(result), result, -np.inf)


def number(value: float) -> float | None:
    """A value for strict JSON, which has null where Python has NaN and infinity."""
    return float(value) if math.isfinite(value) else None


def finite_mean(values: Array | Sequence[float]) -> float | None:
    """The mean of the finite values, or None if there are none."""
    finite = np.asarray(values)[np.isfinite(values)]
    return number(finite.mean()) if finite.size else None


def summary(scores: Array, measured: Flags) -> dict[str, float | None]:
    """The spread of the finite scores. Those that are estimates are held below the best."""
    finite = np.minimum(scores, scores[measured].max())
    finite = finite[np.isfinite(finite)]
    measures: dict[str, Any] = {
        "best": np.max,
        "mean": np.mean,
        "median": np.median,
        "worst": np.min,
    }
    return {
        name: number(measure(finite)) if finite.size else None for name, measure in measures.items()
    }
