"""On how many held-out bodies does a champion jump 0.25 m and stay up, at a 0.25 ms step?

    python benchmarks/jump_bodies.py [EXPERIMENT]... [--seeds 4] [--seed 1000]

As in jump_bands.py, nothing here uses the fitness terms.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from jump_bands import FINE_STEP, FIRST_SEED

import evo

BODIES = {
    "strength": [0.8, 0.9, 1.0, 1.1, 1.2],
    "body_mass": [60, 68, 74.5, 81, 90],  # kg
    "activation_time": [0.007, 0.009, 0.012, 0.015],  # s
}
CLEAR_HEIGHT, UPRIGHT = 0.25, -0.15  # m above standing: at the apex, and at the end


def judge(experiment: str, seed: int) -> dict:
    """Run an experiment, and try its champion on every body."""
    quiet = {"jobs": 0, "progress": False, "plots": False, "overrides": {"evaluation.grid": {}}}
    with tempfile.TemporaryDirectory() as scratch:
        run = evo.run(experiment, seed=seed, out=Path(scratch, "run"), **quiet)
        simulator, params = run.setup.simulator, run.setup.space.rows([run.champion.params])
    episodes = [
        evo.Episode(dict(zip(BODIES, body, strict=True)))
        for body in itertools.product(*BODIES.values())
    ]
    apex, up = [], []
    for rollout in simulator.simulate(params.repeat(len(episodes), 0), episodes, FINE_STEP):
        height = rollout["com_z"] - rollout.constants["standing_height"]
        apex.append(height.max())
        up.append(height[-1] > UPRIGHT and not rollout.ended)
    clear = np.array(apex) >= CLEAR_HEIGHT
    shares = {"clear": clear.mean(), "up": np.mean(up), "both": (clear & up).mean()}
    return {"experiment": experiment, "seed": seed, "median_apex": np.median(apex), **shares}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", default=["cmj-robust"])
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.seeds)
    runs = itertools.product(arguments.experiments, seeds)
    table = pd.DataFrame(joblib.Parallel(-1)(joblib.delayed(judge)(*run) for run in runs))
    print(table.to_string(index=False, float_format="%.3f"))
