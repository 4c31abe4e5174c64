"""Check that a trial's result depends on neither earlier trials nor the others in its batch."""

import numpy as np

from evo.core import Array
from evo.core.rollout import Rollout
from evo.errors import InputError
from evo.simulation.measuring import Chunk, Simulator, simulate_chunk

REPEAT_TOLERANCE = 1e-9  # relative and absolute
BATCH_TOLERANCE = 1e-4  # of the largest action; float32 libraries round differently by batch size


def require_repeatable(simulator: Simulator, chunk: Chunk) -> bool:
    """Return True if the first trial of `chunk` repeats, both alone and in the whole chunk.

    Otherwise raise `InputError`. Global state that soon reaches a fixed value is detected only if
    this is the first use of `simulator`.
    """
    (first,), (first_values,) = simulate_chunk(simulator, chunk.select_first())
    (second,), (second_values,) = simulate_chunk(simulator, chunk.select_first())
    subject = f"the controller {simulator.controller.name!r} or its scene is not repeatable"
    if not all(_are_equal(first.state[name], second.state[name]) for name in first.state):
        raise InputError(
            f"{subject}: the same trials gave different rollouts. Keep state in `memory`, not in a "
            "global or an attribute, and draw random numbers in draw_task() or from `sim.luck`."
        )
    for request, value, repeated in zip(chunk.requests, first_values, second_values, strict=True):
        if not _are_equal(value, repeated):
            raise InputError(
                f"the term {request.term!r}, or a channel that it reads, is not repeatable: the "
                f"same trial gave {value:.9g} and {repeated:.9g}. Remove its global state, and "
                "draw random numbers in the scene's draw_task()."
            )
    (batched, *_), _ = simulate_chunk(simulator, chunk)
    if _compute_first_action_error(first, batched) > BATCH_TOLERANCE:
        raise InputError(
            f"{subject}: a rollout depends on the other trials in its batch. Each array has a row "
            "for each simulation, so do not reduce over that axis, as a bare .mean() does."
        )
    return True


def _are_equal(first: Array, second: Array) -> bool:
    return np.shape(first) == np.shape(second) and np.allclose(
        first, second, REPEAT_TOLERANCE, REPEAT_TOLERANCE, equal_nan=True
    )


def _compute_first_action_error(first: Rollout, second: Rollout) -> float:
    """Return the relative difference at the first sample whose actions differ, or 0 if none does.

    Later samples are ignored, since contacts can amplify a rounding error to any size.
    """
    if "action" not in first.state:
        return 0.0
    sample_count = min(len(first["time"]), len(second["time"]))
    first_actions, second_actions = (
        np.nan_to_num(rollout.state["action"][:sample_count].astype(float), posinf=0, neginf=0)
        for rollout in (first, second)
    )
    errors = np.abs(first_actions - second_actions).reshape(sample_count, -1).max(axis=1, initial=0)
    differing = errors[errors > 0]
    scale = max(np.abs(first_actions).max(initial=0), REPEAT_TOLERANCE)
    return float(differing[0] / scale) if len(differing) else 0.0
