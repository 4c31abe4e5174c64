"""Time and memory of each command and its Python call, at the usual size and at ten times that.

python benchmarks/scaling.py
"""

import contextlib
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import psutil

import evo

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
CARTPOLE = EXAMPLES / "cartpole" / "cartpole.toml"
VARIANTS = [str(CARTPOLE), f"{CARTPOLE}@optimizer.kind=ga"]
SEED = 300
DEFAULT_RUNS = ("cmj", "cmj-takeoff", "walk", "push", "strike", "grasp", "tabletop", "identify")
run = partial(evo.run, progress=False)
JOBS = [  # the usual size; then, for any size, the command and its Python call
    (
        150,
        "run cmj-takeoff --generations {0} --out long-{0}",
        lambda n: run("cmj-takeoff", generations=n),
    ),
    (
        96,
        "run cmj-takeoff --generations 6 --population {0}",
        lambda n: run("cmj-takeoff", generations=6, population=n),
    ),
    (
        25,
        f"run {CARTPOLE} --generations {{0}} --out own-{{0}}",
        lambda n: run(CARTPOLE, generations=n),
    ),
    (150, "plot long-{0}", lambda n: evo.load(f"long-{n}").plot()),
    (
        150,
        "replay long-{0} --csv a.csv --generation 140",
        lambda n: evo.load(f"long-{n}").replay(140).save_csv("b.csv"),
    ),
    (150, "export long-{0} --out a-{0}.py", lambda n: evo.load(f"long-{n}").export(f"b-{n}.py")),
    (
        64,
        f"check {CARTPOLE} --population {{0}}",
        lambda n: evo.check(CARTPOLE, population=n),
    ),
    (150, "resume long-{0} --add 1", lambda n: evo.resume(f"long-{n}", add=1, progress=False)),
    (24, "eval own-25 --episodes {0}", lambda n: evo.load("own-25").evaluate(episodes=n)),
    (
        2,
        f"compare {' '.join(VARIANTS)} --generations 5 --seeds {{0}}",
        lambda n: evo.compare(VARIANTS, generations=5, seeds=n, out=f"both-{n}", progress=False),
    ),
    (
        1,
        f"sweep {CARTPOLE} --vary cart_mass=0.5,2 --generations 5 --seeds {{0}} --out a-{{0}}",
        lambda n: evo.sweep(
            CARTPOLE, "cart_mass", [0.5, 2], generations=5, seeds=n, out=f"b-{n}", progress=False
        ),
    ),
    (
        100,
        "collect tabletop --episodes {0}",
        lambda n: evo.collect("tabletop", episodes=n, progress=False),
    ),
]


def memory_of(process: psutil.Process) -> float:
    """MB in use by a process and all its workers."""
    return (
        sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])
        / 1e6
    )


def measure(command: str) -> tuple[float, float]:
    """Seconds, and the peak memory in MB of the command and all its workers."""
    started, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen([sys.executable, "-m", "evo", *command.split()], **quiet) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, memory_of(process))
            time.sleep(0.05)
    assert process.returncode == 0, command
    return time.perf_counter() - started, peak


def show(command: str, call=None) -> None:
    """Print the command's seconds and memory, and the seconds of its Python call."""
    seconds, megabytes = measure(command)
    in_python = f"{timeit.timeit(call, 'gc.enable()', number=1):6.1f} s" if call else ""
    label = command.replace(f"{EXAMPLES}/", "")
    print(f"{seconds:6.1f} s {megabytes:5.0f} MB {in_python:8}  {label}", flush=True)


def show_default_run(name: str) -> None:
    """Print a default run's seconds in and around its search, going by its files' times."""
    started = time.time()
    seconds, megabytes = measure(f"run {name} --seed {SEED}")
    files = ("run.json", "checkpoint.npz", "motion.json")
    times = [started, *(Path("results", name, file).stat().st_mtime for file in files)]
    stages = np.diff([*times, started + seconds])
    labels = ("starting", "searching", "testing and recording", "plots and report")
    parts = ", ".join(f"{label} {spent:.1f}" for label, spent in zip(labels, stages, strict=True))
    print(f"{seconds:6.1f} s {megabytes:5.0f} MB  run {name}: {parts}", flush=True)


def show_growth(folder: str) -> None:
    """Print what a generation costs besides simulating, in each third of a run's last phase."""
    log = evo.load(folder).history
    last = log[log["phase"] == log["phase"].iloc[-1]]
    for third in np.array_split(last[["timing.seconds", "timing.worker_seconds"]].to_numpy(), 3):
        whole, simulating = 1000 * third.mean(axis=0)
        print(f"{whole:.0f} ms a generation, for {simulating:.0f} ms of the workers' time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in DEFAULT_RUNS:
            show_default_run(name)
        for command in ("replay results/cmj --gif a.gif", "plot results/cmj", "check cmj"):
            show(command)
        for size, template, call in JOBS:
            for scaled in (size, 10 * size):
                show(template.format(scaled), partial(call, scaled))
        show_growth("long-1500")
