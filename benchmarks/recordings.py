"""Read made-up jumps whose answers are known: how many are refused, and how wrong are the rest?

python benchmarks/recordings.py
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

import evo

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from made_up_jumps import Jump, any_jump, sample_drifting_jump, sample_truncated_jump

JUMP_COUNT, SEED = 1000, 900  # seeds up to 300 were used for tuning
jumper, terms = evo.builtin_scene("jumper"), evo.builtin_fitness("jump")


def print_accuracy(label: str, sample_jump: Callable[[np.random.Generator], Jump]) -> None:
    """Print a table row named `label`, for `JUMP_COUNT` jumps drawn by `sample_jump`."""
    rng, results = np.random.default_rng(SEED), []
    for jump in (sample_jump(rng) for _ in range(JUMP_COUNT)):
        plate = jumper._force_plate.Recording(Path(), jump.force, jump.rate, "", True, False, "")
        try:
            rollout = jumper._recorded_jump.measure(plate)
        except evo.InputError:
            continue
        height_error = terms.jump_height(rollout) - jump.apex
        mass_error = rollout.constants["mass"] / jump.mass - 1
        results.append([height_error, rollout.constants["height_noise"], mass_error])
    height_errors, standard_errors, mass_errors = np.abs(results).T
    coverage = np.mean(height_errors < 2 * standard_errors)
    outlier_count = np.count_nonzero(height_errors > np.maximum(0.01, 4 * standard_errors))
    print(
        f"| {label} | {1 - len(results) / JUMP_COUNT:.1%} | {np.mean(height_errors < 0.01):.1%} "
        f"| {100 * height_errors.max():.1f} cm | {coverage:.1%} "
        f"| {outlier_count} | {mass_errors.max():.1%} |"
    )


if __name__ == "__main__":
    print(
        "| Plate | Refused | Within 1 cm | Worst | Within 2 standard errors "
        "| Above max(1 cm, 4 standard errors) | Worst mass |"
    )
    print_accuracy("Stable", any_jump)
    print_accuracy("Drifting", sample_drifting_jump)
    print_accuracy("Drifting, with no rest after the landing", sample_truncated_jump)
