"""evo against its peers, side by side on this machine. Prints ratios, and writes JSON.

python benchmarks/speed.py [--quick] [PART]...
"""

import argparse
import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import efficiency
import feedback_loops
import numpy as np
import plain_loops
import races

from evo.search import scoring
from evo.search.evolution import Evolution
from evo.simulation.workers import Workers

FIRST_SEED = 5000  # none of these was used for tuning
FIRST_RACE_SEED = 9100  # nor were these


def timed(function, *arguments, **options):
    started = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - started, result


def time_to_target(name: str, seed_count: int) -> dict:
    """Return each racer's median cost on the task `name`, or null if most seeds missed."""
    task, seeds = races.TASKS[name], range(FIRST_RACE_SEED, FIRST_RACE_SEED + seed_count)
    summary = {"target": task.target, "limit_cpu_seconds": task.limit}
    for racer, results in races.race_all(name, seeds).items():
        seconds, rollouts = np.transpose(results)
        summary[racer] = {
            "median_cpu_seconds": scoring.number(np.median(seconds).round(2)),
            "median_rollouts": scoring.number(np.median(rollouts)),
            "reached": f"{np.isfinite(seconds).sum()} of {len(seconds)}",
        }
    return summary


def throughput() -> dict:
    """Rollouts a second on one core, for a population from halfway through a real search."""
    results = {}
    for name in plain_loops.LOOPS:
        setup = plain_loops.setup_of(name)
        evolution, workers = Evolution(setup, FIRST_SEED), setup.equip(Workers(0))
        while evolution.generation < setup.experiment.generations // 2:
            evolution.step(workers)
        phase, objective = setup.experiment.phase[-1], setup.experiment.objective
        genomes = evolution.population.ask(-1, evolution.generation)
        episodes = setup.draw(FIRST_SEED, "training", phase.episodes)
        arguments = setup.space.decode(genomes), episodes, setup.requests(objective), phase.timestep
        ours, theirs, inside = [], [], []
        for _ in range(3):
            ours.append(timed(workers.measure, *arguments))
            inside.append(efficiency.seconds_in_mujoco(workers.measure, *arguments))
            theirs.append(
                timed(list, (plain_loops.score(name, genome, episodes) for genome in genomes))
            )
        scores = ours[0][1].values.mean(axis=1) @ list(objective.values())
        fast, slow = (min(seconds for seconds, _ in values) for values in (ours, theirs))
        count = len(genomes) * len(episodes)
        results[name] = {
            "evo_per_second": round(count / fast),
            "loop_per_second": round(count / slow),
            "ratio": round(slow / fast, 2),
            "ratio_with_no_cost_outside_mujoco": round(slow / min(inside), 2),
            "median_score_gap": float(np.median(np.abs(scores - theirs[0][1])).round(5)),
        }
    return results


def start_up() -> dict:
    def seconds(argument: str) -> float:
        command = [sys.executable, "-m", "evo", argument]
        return timed(subprocess.run, command, capture_output=True, check=True)[0]

    return {
        argument: round(float(np.median([seconds(argument) for _ in range(7)])), 3)
        for argument in ("--help", "list")
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--quick", action="store_true", help="one seed, and short searches")
    options = parser.parse_args()
    quick = options.quick
    parts = {
        "start-up": start_up,
        "throughput": throughput,
        "feedback": partial(feedback_loops.measure, FIRST_SEED),
        "efficiency": partial(efficiency.measure, FIRST_SEED, quick),
        "crowds": partial(efficiency.crowds, FIRST_SEED, quick),
        **{
            name: partial(time_to_target, name, 1 if quick else task.seeds)
            for name, task in races.TASKS.items()
        },
    }
    results = {}
    for part in options.parts or parts:
        results[part] = parts[part]()
        print(part, json.dumps(results[part], indent=2), flush=True)
    Path("results").mkdir(exist_ok=True)
    Path("results/speed.json").write_text(json.dumps(results, indent=2))
