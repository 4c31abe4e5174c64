"""Guess which untried genomes are promising, from those that were simulated."""

import numpy as np
from scipy import linalg

from evo.core import Array

LENGTH = 1.15  # of the kernel, in root-mean-square distances of the genomes from their centre
NUGGET = 0.01  # the share of the ranks' variance that the fit may leave unexplained
FLATTEST = 1e-6  # least weight of a direction in the metric, against the mean


def promise(genomes: Array, scores: Array, untried: Array, optimism: float) -> Array:
    """The expected rank of each untried genome's score, plus `optimism` standard deviations.

    It is a Gaussian process with a Matérn 3/2 kernel, on ranks, so that no scale or outlier of the
    scores matters. A first fit finds the directions in which the score changes, and a second
    measures distance mostly along those.
    """
    target, count = _ranks(scores), len(genomes)
    points = (np.vstack([genomes, untried]) - genomes.mean(axis=0)) / (genomes.std(axis=0) + 1e-12)
    known = _normalized(points, count)[:count]
    factor, decay = _fit(known)
    weights = linalg.cho_solve((factor, True), target)
    slopes = (decay * weights) @ known - (decay @ weights)[:, None] * known
    points = _normalized(_stretch(points, slopes), count)
    factor, _ = _fit(points[:count])
    distances = _distances(points[:count], points[count:])
    kernel = np.column_stack([target, (1 + distances) * np.exp(-distances)])
    solved = linalg.solve_triangular(factor, kernel, lower=True, check_finite=False)
    fitted, related = solved[:, 0], solved[:, 1:]
    variance = np.maximum(1 - (related**2).sum(axis=0), 0) * np.mean(fitted**2)
    return fitted @ related + optimism * np.sqrt(variance)


def _ranks(scores: Array) -> Array:
    """Each score's rank from -0.5 to 0.5. Equal scores share theirs."""
    ordered = np.sort(scores)
    places = np.searchsorted(ordered, scores) + np.searchsorted(ordered, scores, "right")
    return places / (2 * len(scores)) - 0.5


def _normalized(points: Array, known: int) -> Array:
    """The points in units of the kernel's length, which the first `known` of them set."""
    return points / (LENGTH * np.sqrt((points[:known] ** 2).sum(axis=1).mean()) or 1.0)


def _distances(rows: Array, columns: Array) -> Array:
    squares = (rows**2).sum(axis=1)[:, None] + (columns**2).sum(axis=1) - 2 * rows @ columns.T
    return np.sqrt(np.maximum(squares, 0))


def _fit(known: Array) -> tuple[Array, Array]:
    """The Cholesky factor of the points' kernel, and exp(-distance) between them."""
    distances = _distances(known, known)
    decay = np.exp(-distances)
    kernel = (1 + distances) * decay + NUGGET * np.eye(len(known))
    return linalg.cholesky(kernel, lower=True, check_finite=False), decay


def _stretch(points: Array, slopes: Array) -> Array:
    """The points in a space where each direction is as long as the score is steep along it."""
    if points.shape[1] > len(slopes):  # the same distances, from the smaller matrix
        return points @ slopes.T
    steepness, axes = np.linalg.eigh(slopes.T @ slopes)
    return points @ (axes * np.sqrt(np.maximum(steepness, FLATTEST * steepness.mean())))
