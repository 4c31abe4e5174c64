"""Friction and mass from a history of interactions, as a normal distribution of their logarithms.

A network turns each interaction into linear observations of the two, and Bayes' rule adds those to
the prior. So with no interaction the belief is the prior, and each one can only narrow it.
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from episodes import Episode, stacked
from nets import Batch, Weights, apply, each, networks, train

QUANTITIES = ("friction", "mass")
INTERACTIONS = 5  # in an episode, of a second each
Z90 = 1.645


def _truth(episode: Episode) -> np.ndarray:
    mass = episode["body_mass"][episode["bodies"].index("puck")]
    return np.log([episode["dynamics"]["friction"], mass])


def _plane(episode: Episode, array: str, body: str) -> np.ndarray:
    return episode[array][:, episode["bodies"].index(body), :2] @ (1, 1j)


def _tool(episode: Episode) -> tuple[np.ndarray, np.ndarray]:
    """What drives the tool in each period, and how far it then moves."""
    place = _plane(episode, "body_pose", "tool")
    drives = [episode["action"] @ (1, 1j) - place, _plane(episode, "body_velocity", "tool")]
    return np.column_stack(drives)[:-1], np.diff(place)


@dataclass
class Estimator:
    """`priors` has the mean and spread for each kind of object, among its training specimens."""

    priors: dict[str, np.ndarray]
    response: np.ndarray  # how the tool moves when it touches nothing
    weights: Weights
    widening: np.ndarray  # of each interval, so that 90% hold the truth on validation objects

    def examples(self, episodes: list[Episode]) -> Batch:
        """Each episode's prior and truth, and what was felt and seen in each of its periods."""
        return stacked([self._example(episode) for episode in episodes])

    def _example(self, episode: Episode) -> Batch:
        (drives, moves), seen = _tool(episode), episode["seen"]
        thing, speed = (_plane(episode, array, "puck") for array in ("body_pose", "body_velocity"))
        apart = (thing - _plane(episode, "body_pose", "tool"))[:-1]
        held_back = drives @ self.response - moves  # m: in effect, a force sensor
        turn = np.abs(apart) / apart
        vectors = np.column_stack([moves, np.diff(thing), speed[:-1] / 20, speed[1:] / 20])
        vectors = vectors * turn[:, None] / 0.01
        scalars = [
            np.arcsinh(np.abs(held_back) / 1e-6) / 4,
            np.arcsinh(np.abs(held_back) / 2e-4),
            np.tanh((np.abs(apart) - seen["radius"][1:]) / 0.02),
            np.tanh(seen["puck_spin"][1:] / 3),
            np.tanh(-np.diff(np.abs(speed)) / 0.3),  # m/s: in a free slide, set by friction
        ]
        periods = np.column_stack([vectors.real, vectors.imag, *scalars])
        return {
            "periods": periods.reshape(INTERACTIONS, -1, periods.shape[1]),
            "prior": self.priors[episode["labels"]["object"]],
            "truth": _truth(episode),
        }

    def beliefs(self, data: Batch) -> tuple[np.ndarray, np.ndarray]:
        """Means and spreads of the logarithms, (episodes, 0 to 5 interactions, quantities)."""
        means, covariances = each(_beliefs, self.weights, data)
        spreads = np.sqrt(np.diagonal(covariances, axis1=-2, axis2=-1))
        # Widening stops at the prior, which needs none.
        return means, np.minimum(spreads * self.widening, spreads[:, :1])


def _beliefs(weights: Weights, example: Batch) -> tuple[jax.Array, jax.Array]:
    (mean, spread), periods = example["prior"], example["periods"]
    context = jnp.broadcast_to(mean / 3, (*periods.shape[:2], 2))
    features = apply(weights["period"], jnp.concatenate([periods, context], axis=-1))
    pooled = jnp.hstack([features.mean(axis=1), features.max(axis=1)])
    # Two observations from each: y = h · z with unit noise, where z is in the prior's spreads.
    outputs = apply(weights["interaction"], pooled).reshape(-1, 2, 3)
    outputs = jnp.concatenate([jnp.zeros((1, 2, 3)), outputs])
    h, y = outputs[..., :2], outputs[..., 2:]
    covariances = jnp.linalg.inv(jnp.eye(2) + jnp.cumsum(h.mT @ h, axis=0))
    shifts = (covariances @ jnp.cumsum(h.mT @ y, axis=0))[..., 0]
    return mean + spread * shifts, covariances * jnp.outer(spread, spread)


def _loss(weights: Weights, example: Batch, key: jax.Array) -> jax.Array:
    means, covariances = _beliefs(weights, example)
    return -jax.scipy.stats.multivariate_normal.logpdf(example["truth"], means, covariances).mean()


def fit(training: list[Episode], validation: list[Episode], steps: int, seed: int) -> Estimator:
    """Train on some source objects, and size the intervals on others."""
    truths: dict[str, list[np.ndarray]] = {}
    for episode in training:
        truths.setdefault(episode["labels"]["object"], []).append(_truth(episode))
    priors = {
        name: np.array([np.mean(own, 0), np.std(own, 0) + 0.01]) for name, own in truths.items()
    }
    drives, moves = map(np.concatenate, zip(*map(_tool, training), strict=True))
    free = np.ones(len(moves), bool)
    for _ in range(6):  # fit again without the periods that fit worst, in which it touched
        response = np.linalg.lstsq(drives[free], moves[free])[0]
        misses = np.abs(drives @ response - moves)
        free = misses <= np.quantile(misses, 0.3)
    weights = networks(seed, period=(15, 48, 32), interaction=(64, 48, 6))
    estimator = Estimator(priors, response, weights, np.ones(2))
    estimator.weights = train(_loss, weights, estimator.examples(training), steps, 32, seed)
    means, spreads = estimator.beliefs(data := estimator.examples(validation))
    surprises = np.abs(means - data["truth"][:, None]) / spreads
    estimator.widening = np.maximum(1, np.quantile(surprises[:, 1:], 0.9, axis=(0, 1)) / Z90)
    return estimator


def score(estimator: Estimator, data: Batch) -> dict[str, float]:
    """How often the intervals hold the truth after all interactions, and how narrow they are."""
    means, spreads = estimator.beliefs(data)
    held = (np.abs(means[:, -1] - data["truth"]) <= Z90 * spreads[:, -1]).mean(axis=0)
    widths, found = (spreads[:, -1] / spreads[:, 0]).mean(axis=0), {}
    for i, name in enumerate(QUANTITIES):
        found[f"{name}: share of 90% intervals that hold the truth"] = held[i]
        found[f"{name}: their width, as a share of the prior's"] = widths[i]
    return found
