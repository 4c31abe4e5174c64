"""Small networks in JAX, and the one training loop."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import jax
import numpy as np
import optax

Layers = list[tuple[Any, Any]]
Weights = dict[str, Layers]
Batch = dict[str, Any]


def networks(seed: int, **widths: tuple[int, ...]) -> Weights:
    """Perceptrons by name, each with layers of these widths. Their outputs start small."""
    rng = np.random.default_rng(seed)

    def layer(inputs: int, outputs: int, gain: float) -> tuple[Any, Any]:
        matrix = rng.normal(0, gain / np.sqrt(inputs), (inputs, outputs))
        return matrix.astype(np.float32), np.zeros(outputs, np.float32)

    return {
        name: [*(layer(*pair, 1.4) for pair in pairwise(own[:-1])), layer(*own[-2:], 0.2)]
        for name, own in widths.items()
    }


def apply(layers: Layers, values: jax.Array) -> jax.Array:
    """A perceptron's outputs, for inputs along the last axis."""
    for matrix, bias in layers[:-1]:
        values = jax.nn.relu(values @ matrix + bias)
    return values @ layers[-1][0] + layers[-1][1]


def train(
    loss: Callable[[Weights, Batch, jax.Array], jax.Array],
    weights: Weights,
    data: Batch,
    steps: int,
    batch: int,
    seed: int,
) -> Weights:
    """Lower the mean of `loss(weights, one example, a random key)`, by Adam."""
    rate = optax.cosine_decay_schedule(2e-3, steps)
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(rate, weight_decay=0.01))

    @jax.jit
    def step(weights: Weights, state: Any, examples: Batch, number: int) -> tuple[Weights, Any]:
        keys = jax.random.split(jax.random.fold_in(jax.random.key(seed), number), batch)
        losses = jax.vmap(loss, (None, 0, 0))
        slopes = jax.grad(lambda own: losses(own, examples, keys).mean())(weights)
        changes, state = optimizer.update(slopes, state, weights)
        return optax.apply_updates(weights, changes), state

    rng, state = np.random.default_rng(seed), optimizer.init(weights)
    for number in range(steps):
        rows = rng.integers(len(next(iter(data.values()))), size=batch)
        weights, state = step(weights, state, {key: own[rows] for key, own in data.items()}, number)
    return jax.device_get(weights)


def each(function: Callable[..., Any], weights: Weights, data: Batch) -> Any:
    """`function(weights, one example)` for every example, as NumPy arrays."""
    return jax.device_get(jax.lax.map(lambda one: function(weights, one), data, batch_size=16))
