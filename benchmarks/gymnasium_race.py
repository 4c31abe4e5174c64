"""Race evo's default optimizer against ARS and pycma on Gymnasium's robots, at equal CPU time.

    python benchmarks/gymnasium_race.py [ROBOT]... [--seeds 3] [--seed 9100]

Every search runs in this process, on one thread. All train on the environment's reward without its
survival bonus, with the model's own integrator and time step, and on episodes of the same length.
Each returns the policy that did best on its validation episodes, which count as time only for evo.
A policy's score is its mean return over 20 other episodes of the unmodified v5 environment.
"""

import argparse
import itertools
import runpy
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import gymnasium_peers as peers
import numpy as np
from threadpoolctl import threadpool_limits

from evo.analysis.policy import policy_source
from evo.analysis.preflight import preflight
from evo.api import driving
from evo.experiment.loading import load_setup
from evo.runs.folder import RunFolder
from evo.search.evolution import Evolution
from evo.simulation.workers import Workers

EXAMPLES = Path(__file__).parent.parent / "examples" / "gymnasium"
TEST_SEEDS = range(20)
VALIDATION_SEEDS = range(100, 104)  # evo draws as many episodes of its own
PEER_VALIDATION_COUNT = 4  # at equal intervals of the budget
EVO_VALIDATION_INTERVAL = 5  # generations
UNLIMITED_GENERATIONS = 10**6


class Robot(NamedTuple):
    environment_id: str
    target: float  # a mean return
    training_steps: int  # at most, in a training episode; a whole episode has 1,000
    budget: float  # CPU seconds for each search
    has_termination: bool = False


ROBOTS = {
    "swimmer": Robot("Swimmer-v5", 325, 300, 8),
    "hopper": Robot("Hopper-v5", 3000, 1000, 25, has_termination=True),
    "cheetah": Robot("HalfCheetah-v5", 3430, 160, 15),
}


class SearchResult(NamedTuple):
    policy: Callable
    training_episodes: int
    seconds: float  # CPU time, which can pass the budget by the last update


def compute_mean_return(robot: Robot, policy: Callable, seeds: range) -> float:
    """Return the mean return of `policy` on the `seeds` of the unmodified environment."""
    env = peers.environment(robot.environment_id)
    return float(np.mean([peers.run_episode(env, policy, seed).total_reward for seed in seeds]))


def create_experiment(name: str) -> dict:
    """Return the example `name` with the default optimizer, and the race's training conditions.

    What remains of the example is its policy: the inputs, their ranges, and the genes' ranges.
    """
    robot = ROBOTS[name]
    example = tomllib.loads((EXAMPLES / f"{name}.toml").read_text(encoding="utf-8"))
    options, objective = example["options"], example["objective"]
    if not robot.has_termination:
        options.pop("stay_within", None)
    phase = {
        "name": "train",
        "generations": 1,  # `run_evo` adds to it
        "duration": robot.training_steps * options["control_period"],
        "weights": {term: weight for term, weight in objective.items() if term != "healthy_steps"},
        "validate_every": EVO_VALIDATION_INTERVAL,
    }
    return example | {
        "fitness": [EXAMPLES / file for file in example["fitness"]],
        "validation": {"episodes": len(VALIDATION_SEEDS)},
        "optimizer": {},
        "phase": [phase],
    }


def run_evo(name: str, seed: int) -> SearchResult:
    """Run evo on the robot `name` with `seed`, and return its champion as exported."""
    setup, workers = load_setup(create_experiment(name)), Workers(0)
    start_time = previous_time = time.process_time()

    def check_budget(log_entry: dict) -> None:
        """Make the generation that will pass the budget the last, which evo then validates."""
        nonlocal previous_time
        now = time.process_time()
        if now + (now - previous_time) >= start_time + ROBOTS[name].budget:
            evolution.added = min(evolution.added, 1)
        previous_time = now

    with tempfile.TemporaryDirectory() as path:
        evolution, run_directory = Evolution(setup, seed), RunFolder(Path(path))
        preflight(setup, workers)
        driving.create(run_directory, evolution, ())
        evolution.added = UNLIMITED_GENERATIONS
        driving.evolve(run_directory, evolution, workers, check_budget)
        seconds = time.process_time() - start_time
        policy_file = Path(path) / "policy.py"
        policy_file.write_text(policy_source(setup, seed, evolution.champion["params"]))
        policy = runpy.run_path(policy_file)["Policy"]()  # linear, so it can serve many episodes
    return SearchResult(policy, evolution.rollouts - evolution.validation_rollouts, seconds)


def run_peer(
    search: Callable[[peers.Trainer], Iterator[Callable]], name: str, seed: int
) -> SearchResult:
    """Run `search` on the robot `name` with `seed`, and return its best validated policy."""
    robot = ROBOTS[name]
    trainer = peers.Trainer(robot.environment_id, seed, robot.training_steps)
    policies, scored_policies, seconds = search(trainer), [], 0.0
    for deadline in np.linspace(0, robot.budget, PEER_VALIDATION_COUNT + 1)[1:]:
        while seconds < deadline:
            start_time = time.process_time()
            policy = next(policies)
            seconds += time.process_time() - start_time
        scored_policies.append((compute_mean_return(robot, policy, VALIDATION_SEEDS), policy))
    _, best_policy = max(scored_policies, key=lambda pair: pair[0])
    return SearchResult(best_policy, trainer.episode_count, seconds)


RACERS = {
    "evo": run_evo,
    "pycma": partial(run_peer, peers.run_pycma),
    "ARS": partial(run_peer, peers.run_ars),
}


def run_robot_race(name: str, seeds: range) -> None:
    """Print every racer's score on the robot `name` for each of `seeds`, and then a summary."""
    robot, scores = ROBOTS[name], {racer: [] for racer in RACERS}
    for seed, racer in itertools.product(seeds, RACERS):  # racers take turns on each seed
        with threadpool_limits(1):
            result = RACERS[racer](name, seed)
        scores[racer].append(compute_mean_return(robot, result.policy, TEST_SEEDS))
        cost = f"{result.training_episodes} episodes in {result.seconds:.1f} s"
        print(f"  {name}, seed {seed}, {racer}: {scores[racer][-1]:.0f} after {cost}", flush=True)
    for racer, values in scores.items():
        reached = f"{sum(value >= robot.target for value in values)} of {len(values)} seeds"
        print(f"{name}, {racer}: median {np.median(values):.0f}; {reached} reach {robot.target}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("robots", nargs="*", choices=ROBOTS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=9100, help="the first")
    arguments = parser.parse_args()
    for name in arguments.robots or ROBOTS:
        run_robot_race(name, range(arguments.seed, arguments.seed + arguments.seeds))


if __name__ == "__main__":
    main()
