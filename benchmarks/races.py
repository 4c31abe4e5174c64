"""CPU time to a good controller, for evo's default optimizer and for its peers.

Every search runs in this process, on one thread. Its clock starts with the experiment loaded, and
stops while a controller is checked against the target on held-out episodes.
"""

import math
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
import peers
from threadpoolctl import threadpool_limits

from evo.analysis.preflight import preflight
from evo.api import driving
from evo.experiment import schema
from evo.experiment.episodes import distinct, stream
from evo.experiment.loading import load_setup
from evo.experiment.setup import Setup
from evo.runs.folder import RunFolder
from evo.search import scoring
from evo.search.evolution import Evolution
from evo.search.population import _cold_start
from evo.simulation.workers import Workers

EXAMPLES = Path(__file__).parent.parent / "examples"
HELD_OUT_EPISODES = 48
CHECK_MARGIN = 0.25  # a peer is checked once its training score is within this share of the target
FAILURE_SCORE = -1e3
RUN_ON_EVERY_SEED = ("evo", "pycma", "pycma, elitist")


def swum(rollout) -> float:
    return rollout["slider1"][-1] - rollout["slider1"][0]


def hopped(rollout) -> float:
    return rollout["rootx"][-1] - rollout["rootx"][0]


def gymnasium_robot(name: str, objective, generations: int, **options) -> dict:
    """One of Gymnasium's models, for 4 s under linear feedback."""
    model = str(files("gymnasium") / f"envs/mujoco/assets/{name}.xml")
    return {
        "scene": "mjcf",
        "objective": objective,
        "options": {"model": model, "controller": "linear", "duration": 4, **options},
        "phase": [{"name": "go", "generations": generations}],
    }


SWIMMER = gymnasium_robot("swimmer", swum, 60, control_period=0.04)
UPRIGHT = {"rootz": [0.7, math.inf], "rooty": [-0.2, 0.2]}
HOPPER = gymnasium_robot("hopper", hopped, 100, control_period=0.008, stay_within=UPRIGHT)


class Task(NamedTuple):
    experiment: str | Path | dict
    target: float  # the mean objective on held-out episodes, at the model's own time step
    limit: float  # CPU seconds
    seeds: int = 5


TASKS = {
    "jump": Task("cmj-takeoff", 0.45, 40, seeds=7),
    "cartpole": Task(EXAMPLES / "cartpole/cartpole.toml", -0.05, 6),
    "swimmer": Task(SWIMMER, 1.8, 15, seeds=3),
    "hopper": Task(HOPPER, 2.0, 15, seeds=3),  # falling forward gets about 1.6 m
}


class RaceResult(NamedTuple):
    """The cost of reaching the target. Both are infinite if the time limit came first."""

    seconds: float = math.inf
    rollouts: float = math.inf


class Finished(Exception):
    """The target was reached, or the time ran out."""


class Race:
    """One racer's CPU clock and result on one seed."""

    def __init__(self, task: Task, setup: Setup, seed: int) -> None:
        self.task, self.setup, self.seed = task, setup, seed
        self.workers = setup.equip(Workers(0))
        self.episodes = distinct(setup.draw(seed, "test", HELD_OUT_EPISODES))
        self.result = RaceResult()
        self._start_time = time.process_time()

    def check_progress(self, params: np.ndarray | None, rollouts: int) -> None:
        """Raise `Finished` past the time limit, or if a row of `params` reaches the target.

        `params` is (candidates, genes) physical values, and `rollouts` is the search's total.
        """
        seconds = time.process_time() - self._start_time
        if seconds > self.task.limit:
            raise Finished
        if params is not None:
            objective = self.setup.experiment.objective
            measured = self.workers.measure(params, self.episodes, self.setup.requests(objective))
            scores = measured.values.mean(axis=1) @ list(objective.values())
            if (scores >= self.task.target).any():
                self.result = RaceResult(seconds, rollouts)
                raise Finished
        self._start_time = time.process_time() - seconds


class PeerEvaluator:
    """Scores a peer's candidates on evo's simulator, with each phase's weights and time step.

    As in evo, a gene that a phase does not evolve has the leader's value. The first is `leader`.
    """

    def __init__(self, race: Race, leader: np.ndarray) -> None:
        self._race, self._leader = race, leader
        self._batch_count = self._rollout_count = 0
        self.evolved_masks = [race.setup.evolved(phase) for phase in race.setup.experiment.phase]

    def evaluate(
        self, values: np.ndarray, phase_index: int, mean: np.ndarray | None = None
    ) -> np.ndarray:
        """Implement `peers.SearchProblem.evaluate`, and check the batch's best and `mean`."""
        race, setup, experiment = self._race, self._race.setup, self._race.setup.experiment
        phase = experiment.phase[phase_index]
        self._batch_count += 1
        episodes = distinct(
            setup.draw(race.seed, "training", phase.episodes, phase, block=self._batch_count)
        )
        genomes = self._to_genomes(values, phase_index)
        params = setup.space.decode(genomes)
        weights = {term: ramp[0] for term, ramp in experiment.weights(phase).items()}
        names = list(weights | experiment.objective)
        measured = race.workers.measure(params, episodes, setup.requests(names), phase.timestep)
        self._rollout_count += len(params) * len(episodes)
        terms = dict(zip(names, measured.values.mean(axis=1).T, strict=True))
        fitness, objective = (
            np.nan_to_num(scoring.weigh(terms, table), nan=FAILURE_SCORE)
            for table in (weights, experiment.objective)
        )
        self._leader = genomes[fitness.argmax()]

        candidates = params[[objective.argmax()]]
        if mean is not None and len(race.episodes) > 1:  # under noise, the mean is often better
            mean_params = setup.space.decode(self._to_genomes(mean[None], phase_index))
            candidates = np.vstack([candidates, mean_params])
        is_close = objective.max() >= race.task.target - CHECK_MARGIN * abs(race.task.target)
        race.check_progress(candidates if is_close else None, self._rollout_count)
        return fitness

    def _to_genomes(self, values: np.ndarray, phase_index: int) -> np.ndarray:
        genomes = np.tile(self._leader, (len(values), 1))
        genomes[:, self.evolved_masks[phase_index]] = values
        return genomes


def _run_peer(search: Callable[[peers.SearchProblem], None], race: Race) -> None:
    """Run a peer from evo's initial population, with evo's number of candidates in each phase."""
    experiment = race.setup.experiment
    population, default_genome = _cold_start(race.setup, stream(race.seed, "search"))
    evaluator = PeerEvaluator(race, default_genome)
    offspring_count = experiment.optimizer.population - experiment.optimizer.elites
    candidate_counts = [phase.generations * offspring_count for phase in experiment.phase[:-1]]
    search(
        peers.SearchProblem(
            evaluator.evaluate, race.seed, population, evaluator.evolved_masks, candidate_counts
        )
    )


def _run_evo(race: Race) -> None:
    """Run evo, with its preflight checks, validation, log and checkpoints on the clock."""

    def check_champion(log_entry: dict) -> None:
        champion = evolution.champion
        is_new = champion and champion["generation"] == log_entry["generation"]
        params = race.setup.space.rows([champion["params"]]) if is_new else None
        race.check_progress(params, log_entry["rollouts"])

    with tempfile.TemporaryDirectory() as path:
        evolution, run_directory = Evolution(race.setup, race.seed), RunFolder(Path(path))
        preflight(race.setup, race.workers)
        driving.create(run_directory, evolution, ())
        evolution.added = peers.UNLIMITED_GENERATIONS
        driving.evolve(run_directory, evolution, race.workers, check_champion)


RACERS = {"evo": _run_evo} | {
    name: partial(_run_peer, search) for name, search in peers.PEERS.items()
}


def race_all(name: str, seeds: range) -> dict[str, list[RaceResult]]:
    """Return each racer's result on each of `seeds`, for the task `name`.

    A racer that is not in `RUN_ON_EVERY_SEED` stops once it has missed on most of the seeds, since
    its median is then known.
    """
    task = TASKS[name]
    setup = load_setup(task.experiment, optimizer=schema.Optimizer().kind)
    preflight(setup, Workers(0))  # fills the simulator's caches before any clock starts
    results = {racer: [] for racer in RACERS}
    for seed in seeds:  # racers take turns, so that a change in the machine's load affects them all
        for racer, run_search in RACERS.items():
            miss_count = sum(math.isinf(result.seconds) for result in results[racer])
            if racer not in RUN_ON_EVERY_SEED and 2 * miss_count > len(seeds):
                continue
            with threadpool_limits(1), suppress(Finished):
                race = Race(task, setup, seed)
                run_search(race)
            results[racer].append(race.result)
            seconds, rollouts = race.result
            print(
                f"  {name}, seed {seed}, {racer}: {seconds:.2f} s, {rollouts} rollouts", flush=True
            )
    return results
