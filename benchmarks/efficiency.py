"""Where a search's time goes: in one process, on one worker and on two."""

import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import numpy as np
from mujoco.batch import Batch

import evo
from evo.api import running
from evo.experiment.loading import load_setup
from evo.search.evolution import Evolution
from evo.simulation.measuring import Simulator
from evo.simulation.workers import Workers

ROBOTS = Path(__file__).resolve().parent.parent / "examples" / "gymnasium"
SEARCHES = {  # the experiment, and its generations where they are fewer than its own
    "take-off": ("cmj-takeoff", None),
    "whole jump": ("cmj", 100),
    "walk": ("walk", 20),
    "push": ("push", None),
    "cheetah": (ROBOTS / "cheetah.toml", 60),
    "hopper": (ROBOTS / "hopper.toml", 60),
}
QUICK_GENERATIONS = 8


class Profile:
    """The seconds spent in each part of a search, less those of the parts that it calls."""

    def __init__(self) -> None:
        self.seconds = Counter()
        self._open = []

    def clock(self, owner, method: str, part: str, outermost: bool = False):
        """A patch that books a method's time to `part`, while an outermost one is running."""
        original = getattr(owner, method)

        def clocked(*arguments, **options):
            if not (self._open or outermost):
                return original(*arguments, **options)
            self._open.append(part)
            started = time.perf_counter()
            try:
                return original(*arguments, **options)
            finally:
                seconds = time.perf_counter() - started
                self.seconds[self._open.pop()] += seconds
                if self._open:
                    self.seconds[self._open[-1]] -= seconds

        return mock.patch.object(owner, method, clocked)


def seconds_in_mujoco(function, *arguments) -> float:
    """How much of a call is spent stepping MuJoCo."""
    parts = Profile()
    with parts.clock(Batch, "step", "MuJoCo", True), parts.clock(Batch, "rollout", "MuJoCo", True):
        function(*arguments)
    return parts.seconds["MuJoCo"]


def search(experiment, **options) -> tuple[float, float]:
    """Seconds from the first generation to the last checkpoint; and the workers', summed."""
    clock = []
    with tempfile.TemporaryDirectory() as folder:
        log = evo.run(
            experiment,
            callback=lambda line: clock.append(time.perf_counter()),
            progress=False,
            plots=False,
            **{"out": folder} | options,
        ).history
    return clock[-1] - clock[0] + log["timing.seconds"][0], log["timing.worker_seconds"].sum()


def profile(experiment, **options) -> dict[str, float]:
    """Each part's share of a search in one process."""
    parts = Profile()
    with ExitStack() as patches:

        def clock_scene(*arguments, **changes):  # each load makes the scene's class anew
            setup = load_setup(*arguments, **changes)
            scene = type(setup.scene)
            patches.enter_context(parts.clock(scene, "start", "setting up batches"))
            patches.enter_context(parts.clock(scene, "simulate", "control and recording"))
            return setup

        for patch in (
            mock.patch.object(running, "load_setup", clock_scene),
            parts.clock(running, "evolve", "log and checkpoint", outermost=True),
            parts.clock(Evolution, "step", "optimizer and scoring"),
            parts.clock(Simulator, "measure", "terms"),
            parts.clock(Batch, "step", "MuJoCo"),
            parts.clock(Batch, "rollout", "MuJoCo"),
        ):
            patches.enter_context(patch)
        search(experiment, jobs=0, **options)
    return {
        part: round(spent / parts.seconds.total(), 3) for part, spent in parts.seconds.most_common()
    }


def measure(seed: int, quick: bool) -> dict:
    """The profile of each search, and then the same search on one worker and on two."""
    results = {}
    for name, (experiment, generations) in SEARCHES.items():
        options = {"seed": seed, "generations": QUICK_GENERATIONS if quick else generations}
        shares = profile(experiment, **options)
        on_workers = 1 - shares["optimizer and scoring"] - shares["log and checkpoint"]
        one, alone = search(experiment, jobs=1, **options)
        main = Profile()
        with (
            main.clock(running, "evolve", "itself", outermost=True),
            main.clock(Workers, "map", "waiting"),
        ):
            two, paired = search(experiment, jobs=2, **options)
        results[name] = {
            "profile_in_one_process": shares,
            "share_in_mujoco_on_one_worker": round(shares["MuJoCo"] / on_workers * alone / one, 3),
            "two_workers_against_one": round(one / two, 2),
            "share_of_time_two_workers_are_idle": round(1 - paired / 2 / two, 3),
            "of_which_for_the_main_process": round(main.seconds["itself"] / two, 3),
        }
    return results


def crowd(seed: int, kind: str, population: int) -> dict:
    """What a generation of take-offs costs the main process, and so how many workers it can feed.

    Workers wait while it works. So n of them are busy for work / (work + n × its time).
    """
    marks = []

    def mark(line) -> None:
        marks.append((time.process_time(), line["timing"]["worker_seconds"]))

    options = {"seed": seed, "population": population, "optimizer": kind, "generations": 4}
    with tempfile.TemporaryDirectory() as out:
        evo.run("cmj-naive", out=out, callback=mark, progress=False, plots=False, **options)
    clock, work = np.transpose(marks)
    main, work = np.median(np.diff(clock)), np.median(work[1:])
    return {
        "main_seconds": round(main, 3),
        "worker_seconds": round(work, 1),
        "workers_busy_90_percent": int(work / main / 9),
        "workers_busy_half_the_time": int(work / main),
    }


def crowds(seed: int, quick: bool) -> dict:
    """`crowd`, for the default search and for CMA-ES."""
    sizes = (1000,) if quick else (1000, 10_000)
    return {f"{kind} {size}": crowd(seed, kind, size) for kind in ("de", "cma") for size in sizes}
