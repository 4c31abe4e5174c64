"""Evolve walks and hops, and judge each champion over 20 s at a 0.5 ms step.

    python benchmarks/gait_bands.py [VARIANT]... [--seeds 10] [--seed 4000] [--out FOLDER]

A gait is measured here afresh, from every step of the simulation, and not by the fitness terms that
evolution has had every chance to exploit. Each search has one core, and is kept in FOLDER.
"""

import argparse
import json
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import efficiency
import joblib
import numpy as np
import pandas as pd

import evo

CONTACT, SETTLED = 0.025, 5.0  # BW, and the seconds that are left out
MIN_STANCE_IMPULSE = 0.1  # BW s; a contact with less is a scuff or a heel bounce
MAX_BOUNCE_DURATION = 0.1  # s
USUAL_SPEED, PACED = 1.25, ("cadence", "hip")  # these bands grow with the root of the speed
VARIANTS = {
    "walk": ("walk", {}),
    "naive": ("walk-naive", {}),
    "slow": ("walk", {"options.speed": 0.9}),
    "fast": ("walk", {"options.speed": 1.6}),
    "hop": ("hop", {}),
    "robust": ("walk-robust", {}),
    "widen": ("walk-robust", {"phase.recover.widen": {"term": "stays_up", "start": 0.5}}),
    "replay": ("walk-robust", {"phase.recover.replay": {"term": "headway"}}),
}
BANDS = {
    "walker": {
        "speed_error": (-0.05, 0.05),
        "cadence": (95, 125),  # steps a minute
        "stance": (0.57, 0.68),
        "contacts": (1, 1),  # in a stride
        "flight": (0, 0),  # s
        "peak": (1.0, 1.45),  # BW
        "dip": (0.1, np.inf),  # BW
        "hip": (35, 60),  # degrees, as are the next three
        "stance_knee": (5, 30),
        "swing_knee": (50, 75),
        "ankle": (18, 45),
        "asymmetry": (0, 0.05),
    },
    "hopper": {"frequency_error": (-0.05, 0.05), "travel": (0, 0.3), "flights": (1, 1)},
}


def rises(flags: np.ndarray) -> np.ndarray:
    """The samples at which a flag becomes true."""
    return 1 + np.flatnonzero(flags[1:] > flags[:-1])


def find_stances(time: np.ndarray, force: np.ndarray) -> list[tuple[int, int]]:
    """Return the heel-strike and toe-off index of each stance in `force` (BW) over `time` (s).

    A stance is a load-bearing contact, with any contacts that lead up to it by brief bounces.
    """
    is_down = np.concatenate([[False], force > CONTACT, [False]])
    stances: dict[int, int] = {}
    strike, previous_stop = 0, 0
    for start, stop in zip(rises(is_down) - 1, rises(~is_down) - 1, strict=True):
        if time[start] - time[previous_stop] > MAX_BOUNCE_DURATION:
            strike = start
        if force[start:stop].sum() * (time[1] - time[0]) > MIN_STANCE_IMPULSE:
            stances[strike] = stop
        previous_stop = stop
    return [(strike, toe_off) for strike, toe_off in stances.items() if strike > 0]


def strides(walk: evo.Rollout, side: str) -> pd.DataFrame:
    """A row for each of one leg's strides, from one heel strike to the next."""
    force, times = walk[f"grf_z{side}"] / walk.constants["weight"], walk["time"]
    rows = []
    for (start, lift), (stop, _) in pairwise(find_stances(times, force)):
        hip, knee, ankle = (
            np.degrees(walk[name + side][start:stop]) for name in ("hip", "knee", "ankle")
        )
        fifth = (lift - start) // 5
        early, middle, late = np.split(force[start:lift], [2 * fifth, 3 * fifth])
        rows.append(
            {
                "start": times[start],
                "step_length": abs(walk["heel_x_r"][start] - walk["heel_x_l"][start]),
                "cadence": 120 / (times[stop] - times[start]),
                "stance": (lift - start) / (stop - start),
                "contacts": 1 + len(rises(force[start:stop] > CONTACT)),
                "peak": force[start:stop].max(),
                "dip": min(early.max(), late.max()) - middle.mean(),
                "hip": np.ptp(hip),
                "stance_knee": knee[: (lift - start) // 2].max(),
                "swing_knee": knee[lift - start :].max(),
                "ankle": np.ptp(ankle),
            }
        )
    return pd.DataFrame(rows)


def measure_walk(whole: evo.Rollout) -> dict[str, float]:
    """Means over each leg's strides, named with its suffix, and measures of the whole walk."""
    walk = whole.window(SETTLED)
    right, left = strides(walk, "_r"), strides(walk, "_l")
    steps = np.diff(np.sort([*right["start"], *left["start"]]))
    speed = np.ptp(walk["com_x"]) / np.ptp(walk["time"])
    airborne = np.maximum(walk["foot_load_r"], walk["foot_load_l"]) <= CONTACT
    means = pd.concat([right.mean().add_suffix("_r"), left.mean().add_suffix("_l")])
    pairs = [(means[f"{name}_r"], means[f"{name}_l"]) for name in ("stance", "step_length")]
    pairs.append((steps[::2].mean(), steps[1::2].mean()))
    return means.drop(["start_r", "start_l"]).to_dict() | {
        "speed_error": speed / walk.constants["target_speed"] - 1,
        "asymmetry": max(np.ptp(pair) / np.mean(pair) for pair in pairs),
        "flight": airborne.sum() * whole["time"][1],
    }


def measure_hop(whole: evo.Rollout) -> dict[str, float]:
    """All of the hops after the first second, each from one top of the body's path to the next."""
    hops = whole.window(1.0)
    tops = rises(hops["com_vz"] < 0)
    return {
        "frequency_error": 1
        / np.diff(hops["time"][tops]).mean()
        / hops.constants["target_frequency"]
        - 1,
        "travel": np.abs(whole["com_x"] - whole["com_x"][0]).max(),
        "flights": np.mean(hops["foot_load"][tops] <= CONTACT),
    }


def judge(run: evo.Run) -> dict:
    """The champion on level ground with nothing to disturb it, and the bands that it misses."""
    setup, kind = run.setup, run.setup.experiment.scene
    setup.scene.every_step = True
    (rollout,) = setup.simulator.simulate(setup.space.rows([run.champion.params]), [evo.Episode()])
    if rollout.ended:
        return {"misses": "fell"}
    found = (measure_walk if kind == "walker" else measure_hop)(rollout)
    pace = np.sqrt(rollout.constants.get("target_speed", USUAL_SPEED) / USUAL_SPEED)
    bands = {
        name: np.multiply(ends, pace if name in PACED else 1) for name, ends in BANDS[kind].items()
    }
    misses = [
        name + side
        for name, (low, high) in bands.items()
        for side in ([""] if name in found else ["_r", "_l"])
        if not low <= found[name + side] <= high
    ]
    return found | {"misses": " ".join(misses)}


def disturbed(run: evo.Run) -> dict[str, float]:
    """The share of walk-robust's held-out episodes in which the champion stays up, by push."""
    if not any(run.folder.glob("evaluation*.json")):
        run.evaluate(on="walk-robust", jobs=0)
    results = [json.loads(file.read_text()) for file in sorted(run.folder.glob("evaluation*.json"))]
    cells = next((own["cells"] for own in results if "push" in own["cells"][0]["dynamics"]), [])
    return {f"up_at_{cell['dynamics']['push']:g}": cell["metrics"]["stays_up"] for cell in cells}


def trial(variant: str, seed: int, folder: Path) -> dict:
    """One run's row of the table."""
    (name, overrides), out = VARIANTS[variant], folder / f"{variant}-{seed}"
    if not (cost := out.with_suffix(".json")).exists():
        started = time.process_time()
        shares = efficiency.profile(name, seed=seed, out=out, overrides=overrides)
        seconds = time.process_time() - started
        cost.write_text(json.dumps({"cpu_seconds": seconds, "in_mujoco": shares["MuJoCo"]}))
    run = evo.load(out)
    metrics = run.champion.metrics
    shown = ("effort", "cost_of_transport", "trunk_lean", "leg_stiffness", "peak_force")
    row = {"variant": variant, "seed": seed} | json.loads(cost.read_text()) | judge(run)
    row |= {term: metrics[term] for term in shown if term in metrics}
    if "cost_of_transport" in metrics:
        row |= disturbed(run)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("variants", nargs="*", choices=VARIANTS)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=4000, help="the first")
    parser.add_argument("--out", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        rows = joblib.Parallel(-1)(
            joblib.delayed(trial)(variant, seed, given.out or Path(temporary))
            for variant in given.variants or ["walk"]
            for seed in range(given.seed, given.seed + given.seeds)
        )
    print(pd.DataFrame(rows).to_string(index=False, float_format="%.3g"))


if __name__ == "__main__":
    main()
