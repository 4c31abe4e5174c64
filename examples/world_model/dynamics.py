"""Graph dynamics on the table: objects are nodes, and contacts are edges.

Points are complex numbers, in centimetres. Each edge works in the frame of its own normal, so the
model need not learn that physics is the same in every direction. Every node rests on the table,
and that contact is the node's own network.
"""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from episodes import Episode, stacked
from nets import Batch, Weights, apply, each, networks, train

from evo import Columns

CM = 100
TOOL_RADIUS = 0.8  # cm
CONTACT_GAP = 2.0  # cm: what is nearer may touch within a period
PERIOD, AHEAD = 0.05, 10  # s, and periods
WIDTHS = {"edge": (23, 64, 64, 2), "node": (8, 32, 2)}


def nodes(
    seen: Columns, travelled: np.ndarray, rolled: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The places and the traits of the tool and the object, from what `tabletop` lets one see.

    `travelled` and `rolled` are the object's speed and its rim's, summed so far. They tell a ball.
    """
    places = [seen[f"{name}_x"] + 1j * seen[f"{name}_y"] for name in ("tool", "puck")]
    sizes = [CM * seen["radius"], CM * seen["corner"]]
    thing = np.column_stack(
        [*sizes, 0 * rolled, rolled / (travelled + 0.02), np.tanh(5 * travelled)]
    )
    tool = np.broadcast_to([TOOL_RADIUS, 0, 1, 0, 0], thing.shape)
    return CM * np.column_stack(places), np.stack([tool, thing], axis=1)


def _length(vectors: jax.Array) -> jax.Array:
    return jnp.sqrt(vectors.real**2 + vectors.imag**2 + 1e-8)


def edges(places: jax.Array, traits: jax.Array) -> tuple[jax.Array, ...]:
    """For every ordered pair of nodes: the two, the normal, the gap, and whether it is an edge."""
    receiver, sender = np.nonzero(~np.eye(len(places), dtype=bool))
    apart = places[receiver] - places[sender]
    gap = _length(apart) - traits[receiver, 0] - traits[sender, 0]
    is_edge = gap < CONTACT_GAP + traits[receiver, 1] + traits[sender, 1]
    return receiver, sender, apart / _length(apart), gap, is_edge


def step(
    weights: Weights, places: jax.Array, moves: jax.Array, traits: jax.Array, target: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """The nodes' places a period later, and their last two moves, given the tool's target."""
    vectors = jnp.column_stack([moves, traits[:, 2] * (target - places)])
    receiver, sender, normal, gap, is_edge = edges(places, traits)
    turned = jnp.hstack([vectors[receiver], vectors[sender]]) * normal.conj()[:, None]
    features = [2 * turned.real, 2 * turned.imag, gap, traits[receiver] / 2, traits[sender] / 2]
    along, across = apply(weights["edge"], jnp.column_stack(features)).T
    shoves = jnp.zeros_like(places).at[receiver].add(is_edge * normal * (along + 1j * across))
    kept, driven = apply(weights["node"], jnp.hstack([2 * _length(vectors), traits / 2])).T
    move = kept * moves[:, 0] + driven * vectors[:, 2] + shoves
    return places + move, jnp.column_stack([move, moves[:, 0]])


def windows(episodes: list[Episode], stride: int = 1) -> Batch:
    """Every half second of the episodes: its start, its actions and what followed."""
    found = []
    for episode in episodes:
        seen, targets = episode["seen"], CM * episode["action"] @ (1, 1j)
        rims = seen["puck_spin"] * seen["radius"]
        places, traits = nodes(seen, np.cumsum(seen["puck_speed"]), np.cumsum(rims))
        moves = np.diff(places, axis=0, prepend=places[[0, 0]])
        velocity = CM * episode["body_velocity"][:, episode["bodies"].index("puck"), :2] @ (1, 1j)
        found += [
            {
                "places": places[now],
                "moves": moves[[now + 1, now]].T,
                "traits": traits[now],
                "targets": targets[now : now + AHEAD],
                "future": places[now + 1 : now + 1 + AHEAD],
                "velocity": velocity[now],
            }
            for now in range(0, len(places) - AHEAD, stride)
        ]
    return stacked(found)


def predict(weights: Weights, window: Batch) -> jax.Array:
    """The nodes' places after each of a window's actions."""

    def advance(state: tuple[jax.Array, jax.Array], target: jax.Array) -> tuple:
        state = step(weights, *state, window["traits"], target)
        return state, state[0]

    return jax.lax.scan(advance, (window["places"], window["moves"]), window["targets"])[1]


def _loss(weights: Weights, window: Batch, key: jax.Array) -> jax.Array:
    return _length(predict(weights, window) - window["future"]).mean()


def fit(episodes: list[Episode], steps: int, seed: int) -> Weights:
    """Train on whole windows, so that errors which grow are the ones that count."""
    return train(_loss, networks(seed, **WIDTHS), windows(episodes), steps, 96, seed)


def score(weights: Weights, data: Batch) -> dict[str, float]:
    """The object's position error at the end of each window, beside that of a constant velocity."""
    truth = data["future"][:, -1, 1]
    guesses = {
        "the model": each(predict, weights, data)[:, -1, 1],
        "constant velocity": data["places"][:, 1] + AHEAD * PERIOD * data["velocity"],
    }
    return {
        f"position error after 0.5 s: {name} (mm)": 10 * np.abs(guess - truth).mean()
        for name, guess in guesses.items()
    }


def save(weights: Weights, path: Path) -> None:
    """Write the weights as an .npz file."""
    np.savez(path, *jax.tree.leaves(weights))


def load(path: Path) -> Weights:
    """Read what `save` wrote."""
    with np.load(path) as archive:
        return jax.tree.structure(networks(0, **WIDTHS)).unflatten(list(archive.values()))
