"""The comparisons that the docs report. Each picks up where it stopped.

    python benchmarks/studies.py [NAME]...

None of these seeds was used to tune its experiment.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import evo
from evo.cli import printing

OTHER_SEARCHES = [f"cmj-takeoff@optimizer.kind={kind}" for kind in ("ga", "cma")]
OTHER_PUSHES = ["push@optimizer.kind=de", "push@optimizer.kind=cma", "push-widening"]
STUDIES = {  # name -> variants, seeds, and the first seed if not 100
    "jump": (["cmj-takeoff", "cmj-naive", "cmj-classic", "cmj-adaptive", *OTHER_SEARCHES], 6, 1000),
    "push": (["push", "push-nominal", *OTHER_PUSHES], 7, 200),
    "replay": (["stack", "stack-replay"], 6, 200),
    "strike": (["strike", "strike@options.most_launches=1", "strike-blind", "strike-nominal"], 6),
    "pair": (["pair", "pair-blind"], 5, 200),
    "tabletop": (["tabletop", "tabletop-block"], 5),
    "occlusion": (["occlusion", "occlusion-memoryless"], 5),
    "stack": (["stack", "stack-slow"], 5, 200),
    "grasp": (["grasp", "grasp-fixed", "grasp@genes.slip_gain=0"], 5, 200),
}


def run_study(variants: Sequence[str], seeds: int, first_seed: int = 100) -> evo.Comparison:
    """Run or reopen a comparison, and print it."""
    target = 0.36 if variants[0] == "cmj-takeoff" else None
    comparison = evo.compare(variants, seeds=seeds, seed=first_seed, target=target, progress=False)
    printing.comparison(comparison, as_json=False)
    return comparison


def describe(name: str, comparison: evo.Comparison) -> None:
    """Print each variant's metrics, and what the docs need beyond the comparison itself."""
    table = comparison.to_frame().filter(regex="^(variant|rollouts|success|metrics.*)$")
    print(table.groupby("variant", sort=False).mean().T.to_string(float_format="%.3f"))
    for variant in comparison.variants:
        print(
            variant.name, "success by seed:", [round(seed["success"], 4) for seed in variant.seeds]
        )
        runs = [evo.load(Path(comparison.folder) / seed["folder"]) for seed in variant.seeds]
        if name.startswith("jump"):
            heights = [seed["metrics"]["jump_height"] for seed in variant.seeds]
            print("  heights:", np.round(heights, 3), "median", np.median(heights).round(3))
        if name == "strike":
            cells = np.array([[cell.success for cell in run.evaluate().cells] for run in runs])
            print(
                "  by friction, mean:",
                cells.mean(axis=0).round(3),
                "least:",
                cells.min(axis=0).round(3),
            )
        if name == variant.name == "push":
            cells = pd.json_normalize([vars(cell) for run in runs for cell in run.evaluate().cells])
            by_friction = cells.groupby("dynamics.friction")["success"].mean()
            print("  by friction:", by_friction.round(3).to_dict())
            print("  at frictions outside training:", by_friction[[0.1, 1.5]].mean().round(3))
            print("  on the arm:", [round(run.evaluate(on="push-arm").success, 4) for run in runs])


if __name__ == "__main__":
    for study in sys.argv[1:] or STUDIES:
        print(f"\n## {study}\n", flush=True)
        describe(study, run_study(*STUDIES[study]))
