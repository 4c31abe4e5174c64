"""A controller that pushes and taps the object, wanders and pauses, all at random."""

import numpy as np

from evo import Array, Columns, Gene, Memory

genes = [Gene("seed", 0, 2**31)]  # `collect` draws it afresh for each episode
PERIOD, MOVES = 0.05, 21  # s, and how many moves of five periods an episode has
TAP = np.array([1, 1, 0, 0, 0])  # a tap lets the object slide, which shows its friction


def _script(seed: float) -> Array:
    """Each period's lead in metres, as a complex number whose real axis points at the object."""
    rng = np.random.default_rng(int(seed))
    kinds = rng.choice(["push", "wander", "pause", "tap"], (MOVES, 1), p=[0.45, 0.25, 0.1, 0.2])
    lengths = rng.uniform(0.002, 0.02, (MOVES, 1)) * (kinds != "pause")
    lengths = np.where(kinds == "tap", TAP * (0.04 + lengths), lengths)
    return (lengths * np.exp(1j * rng.normal(0, np.where(kinds == "wander", 1.5, 0.3)))).ravel()


def control(params: Columns, seen: Columns, memory: Memory) -> Array:
    if not memory:
        memory["script"] = np.array([_script(seed) for seed in params["seed"]])
    tool, thing = (seen[f"{name}_x"] + 1j * seen[f"{name}_y"] for name in ("tool", "puck"))
    lead = memory["script"][:, round(seen["time"][0] / PERIOD)]
    target = tool + lead * np.exp(1j * np.angle(thing - tool))
    return np.column_stack([target.real, target.imag])
