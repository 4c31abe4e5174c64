"""A push planner: the cross-entropy method over the learned dynamics. Its settings evolve."""

from pathlib import Path

import dynamics
import jax
import jax.numpy as jnp
import numpy as np
from nets import Batch, Weights

from evo import Array, Columns, Controller, Gene, Memory, Plant

SAMPLES, KEPT, ROUNDS = 48, 6, 2  # plans tried, plans fitted to, and how often in each period
HOLDS = np.array([1, 2, 4])  # periods for which each of a plan's leads holds
STILL = 0.005  # m/s


def _cost(weights: Weights, genes: Batch, now: Batch, leads: jax.Array) -> jax.Array:
    """How badly a plan is predicted to go. A lead is the tool's target, from where it then is."""

    def advance(state: tuple[jax.Array, jax.Array], lead: jax.Array) -> tuple:
        state = dynamics.step(weights, *state, now["traits"], state[0][0] + lead)
        return state, (*state[0], state[1][1, 0])

    start = now["places"], now["moves"]
    tool, thing, move = jax.lax.scan(advance, start, jnp.repeat(leads, HOLDS))[1]
    left, behind = now["goal"] - thing, thing - tool
    # The horizon is too short to see what going round the object gains, so that has its own cost.
    off_line = jnp.abs(jnp.angle(behind * left.conj())) * jnp.tanh(jnp.abs(left))
    gap = jnp.abs(behind) - now["traits"][:, 0].sum()
    costs = jnp.abs(left) + genes["line_up"] * off_line + genes["stay_close"] * jnp.abs(gap)
    return (costs + genes["gentleness"] * jnp.abs(move) ** 2).mean()


@jax.jit
def _improved(
    weights: Weights, genes: Batch, now: Batch, plan: jax.Array, noise: jax.Array
) -> jax.Array:
    spread = genes["spread"] * genes["longest_lead"]
    for own in noise:
        plans = plan + spread * own
        plans /= jnp.maximum(1, jnp.abs(plans) / genes["longest_lead"])
        costs = jax.vmap(_cost, (None, None, None, 0))(weights, genes, now, plans)
        best = plans[jax.lax.top_k(-costs, KEPT)[1]]
        plan, spread = best.mean(axis=0), best.std(axis=0)
    return plan


class Planner(Controller):
    """`weights` is the file of the dynamics that learn.py trained."""

    genes = [
        Gene("longest_lead", 0.3, 2.0, "cm"),
        Gene("spread", 0.1, 1.0),  # of the first plans, as a share of that
        Gene("line_up", 0.2, 20, "cm/rad", log=True),
        Gene("stay_close", 0.02, 2, log=True),
        Gene("gentleness", 0.1, 30, "1/cm", log=True),
        Gene("near_enough", 0.5, 3.0, "cm"),
    ]

    def __init__(self, plant: Plant, weights: Path) -> None:
        self.weights = dynamics.load(weights)

    def control(self, params: Columns, seen: Columns, memory: Memory) -> Array:
        count, period = len(seen["time"]), round(seen["time"][0] / dynamics.PERIOD)
        travelled = memory.get("travelled", 0) + seen["puck_speed"]
        rolled = memory.get("rolled", 0) + seen["puck_spin"] * seen["radius"]
        places, traits = dynamics.nodes(seen, travelled, rolled)
        move = places - memory.get("places", places)
        moves = np.stack([move, memory.get("move", move)], axis=-1)
        plans = memory.get("plans", np.zeros((count, len(HOLDS)), complex))
        memory.update(travelled=travelled, rolled=rolled, places=places, move=move, plans=plans)

        goals = dynamics.CM * (seen["goal_x"] + 1j * seen["goal_y"])
        state = {"places": places, "moves": moves, "traits": traits, "goal": goals}
        # The same samples for every simulation, so that none depends on its batch.
        noise = np.random.default_rng(period).normal(size=(ROUNDS, SAMPLES, len(HOLDS), 2)) @ (
            1,
            1j,
        )
        is_done = (np.abs(goals - places[:, 1]) < params["near_enough"]) & (
            seen["puck_speed"] < STILL
        )
        plans[is_done] = 0
        weights = memory.setdefault("weights", jax.device_put(self.weights))
        for i in np.flatnonzero(~is_done):
            genes, now = ({key: own[i] for key, own in table.items()} for table in (params, state))
            plans[i] = _improved(weights, genes, now, plans[i], noise)
        target = (places[:, 0] + plans[:, 0]) / dynamics.CM
        return np.column_stack([target.real, target.imag])
