"""Is each champion inside the human bands when replayed at a 0.25 ms step?

    python benchmarks/jump_bands.py [VARIANT]... [--seeds 10] [--seed 1000]

The jump is measured here afresh, from the whole simulated flight, and not by the fitness terms
that evolution has had every chance to exploit.
"""

import argparse
import itertools
import tempfile
from collections.abc import Sequence
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import evo
from evo.experiment.files import parse_overrides

FIRST_SEED = 1000
FINE_STEP = 0.00025  # s
BANDS = {
    "height": (0.36, 0.58),  # m above standing
    "velocity": (2.2, 3.0),  # m/s at take-off
    "depth": (0.22, 0.42),  # m
    "peak": (2.0, 3.0),  # BW
    "least": (0.05, np.inf),  # BW
    "time": (0.55, 1.05),  # s from first movement to take-off
    "drift": (0.0, 0.3),  # m/s
    "rate": (0.0, 25.0),  # BW/s over 20 ms
    "hip_lead": (1e-9, np.inf),  # s by which the hip starts to extend before the knee
    "knee_lead": (1e-9, np.inf),  # s, and the knee before the ankle
    "stop": (0.0, 1.0),  # N m/kg
    "impact": (0.0, 7.0),  # BW
    "flights": (1, 1),
    "sink": (0.08, 0.45),  # m
    "sag": (0.0, 0.05),  # m, and the next two, at 2 s after touchdown
    "speed": (0.0, 0.1),  # m/s
    "lean": (0.0, 20.0),  # degrees
}
TAKEOFF_BANDS = list(BANDS)[: list(BANDS).index("stop")]
JOINTS = ("hip", "knee", "ankle")


def measure(rollout: evo.Rollout) -> dict[str, float]:
    """The banded quantities. The flight is the gap in contact around the apex."""
    height = rollout["com_z"] - rollout.constants["standing_height"]
    force, time = rollout["grf_z"] / rollout.constants["weight"], rollout["time"]
    apex, contacts = height.argmax(), np.flatnonzero(force > 0.025)
    takeoff, touchdown = (
        contacts[contacts <= apex][-1],
        contacts[contacts > apex].min(initial=len(time) - 1),
    )
    push, span = slice(takeoff + 1), round(0.02 / time[1])
    hip, knee, ankle = (time[starts_to_extend(rollout[joint][push])] for joint in JOINTS)
    stops = [rollout[name] for name in rollout if name.endswith("_limit_moment")]

    def settled(values: np.ndarray) -> float:
        return np.interp(time[touchdown] + 2, time, np.abs(values), right=np.inf)

    return {
        "height": height[apex],
        "velocity": rollout["com_vz"][takeoff],
        "depth": -height[push].min(),
        "peak": force[push].max(),
        "least": force[: rollout["com_vz"][push].argmax() + 1].min(),
        "time": time[takeoff] - time[(np.abs(force - 1) > 0.05).argmax()],
        "drift": abs(rollout["com_vx"][takeoff]),
        "rate": (force[push][span:] - force[push][:-span]).max(initial=0) / 0.02,
        "hip_lead": knee - hip,
        "knee_lead": ankle - knee,
        "stop": np.abs(stops).max() / rollout.constants["body_mass"],
        "impact": force[touchdown:].max(),
        "flights": (np.diff(contacts) > 1).sum(),
        "sink": -height[touchdown:].min(),
        "sag": settled(height),
        "speed": settled(np.hypot(rollout["com_vx"], rollout["com_vz"])),
        "lean": settled(np.degrees(rollout["torso_pitch"])),
    }


def starts_to_extend(flexion: np.ndarray) -> int:
    """The first sample that is 5 degrees past a joint's deepest flexion."""
    deepest = flexion.argmax()
    return deepest + (flexion[deepest:] < flexion[deepest] - np.radians(5)).argmax()


def missed(found: dict[str, float]) -> list[str]:
    """The bands that a jump is outside."""
    return [name for name, (low, high) in BANDS.items() if not low <= found[name] <= high]


def judge(variant: str, seed: int) -> dict:
    """Run a variant, such as "sj@options.start_depth=0.3", and measure its champion."""
    name, *settings = variant.split("@")
    quiet = {"jobs": 0, "progress": False, "plots": False}
    with tempfile.TemporaryDirectory() as scratch:
        overrides = parse_overrides(settings)
        run = evo.run(name, seed=seed, out=Path(scratch, "run"), overrides=overrides, **quiet)
        found = measure(run.replay(timestep=FINE_STEP).rollout)
        error = 1000 * abs(found["height"] - run.champion.metrics["jump_height"])
    outside = missed(found)
    verdict = {"takeoff": not set(outside) & set(TAKEOFF_BANDS), "human": not outside}
    return {"variant": variant, "seed": seed, **found, "error_mm": error, **verdict}


def bands(variants: Sequence[str], seeds: int, first_seed: int) -> pd.DataFrame:
    """A row for each default run."""
    runs = itertools.product(variants, range(first_seed, first_seed + seeds))
    return pd.DataFrame(joblib.Parallel(-1)(joblib.delayed(judge)(*run) for run in runs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", default=["cmj"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    table = bands(arguments.variants, arguments.seeds, arguments.seed)
    print(table.to_string(index=False, float_format="%.3f"), end="\n\n")
    summary = dict.fromkeys(BANDS, "median") | {"error_mm": "max", "takeoff": "sum", "human": "sum"}
    print(table.groupby("variant", sort=False).agg(summary).T.to_string(float_format="%.3f"))
