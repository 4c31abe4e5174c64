import itertools
import os
import re
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from threading import Barrier

import psutil
import pytest
from helpers import EVO, cli, outcome, quick, slider, write_slider

import evo
from evo.report import summaries
from evo.runs import storage
from evo.simulation.cluster import ClusterPool

LONG = '[[phase]]\nname = "long"\ngenerations = 100000\n'


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def live_run():
    """A run in the folder `live` that is under way, and its worker processes."""
    arguments = [*EVO, "run", write_slider("long.toml", LONG), "--out", "live", "--jobs", "2"]
    with subprocess.Popen(
        arguments, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        try:
            wait_for(Path("live/checkpoint.npz").exists)
            yield run, psutil.Process(run.pid).children(recursive=True)
        finally:
            run.kill()


def gone(processes):
    def dead(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return lambda: all(map(dead, processes))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_run_with_its_champion_and_the_way_on(stop):
    with live_run() as (run, workers):
        os.killpg(run.pid, stop)
        messages = run.communicate(timeout=30)[1]
    assert run.returncode == 130 and "python -m evo resume live" in messages
    assert "Traceback" not in messages
    assert evo.load("live").replay().drift == 0
    wait_for(gone(workers))


@pytest.mark.parametrize(
    "swallower", ["ctypes.CFUNCTYPE(None)(stop)()", "type('Doomed', (), {'__del__': stop})()"]
)
def test_a_signal_that_arrives_where_python_drops_exceptions_still_stops_the_run(swallower):
    Path("terms.py").write_text(
        "import ctypes, os, signal\n"
        "def stop(*_):\n"
        "    signal.raise_signal(signal.SIGTERM)\n"
        "def once(rollout):\n"
        "    if os.path.exists('live/checkpoint.npz') and not os.path.exists('sent'):\n"
        "        os.mkdir('sent')\n"
        f"        {swallower}\n"
        "    return 0.0\n"
    )
    arguments = [write_slider("long.toml", LONG), "--fitness", "terms.py:once", "--out", "live"]
    run = subprocess.run(
        [*EVO, "run", *arguments, "--jobs", "0"], capture_output=True, text=True, timeout=30
    )
    assert run.returncode == 130 and "python -m evo resume live" in run.stderr
    assert "Exception ignored" not in run.stderr


@pytest.mark.parametrize("library", ["numpy", "mujoco", "workers"])
def test_ctrl_c_during_start_up_shows_no_traceback(library):
    arguments = [*EVO, "run", write_slider("long.toml", LONG), "--jobs", "2"]
    with subprocess.Popen(
        arguments, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        process = psutil.Process(run.pid)
        if library == "workers":
            wait_for(lambda: len(process.children()) >= 4)  # two of them only track resources
        else:
            wait_for(lambda: any(library in region.path for region in process.memory_maps()))
        os.killpg(run.pid, signal.SIGINT)
        try:
            messages = run.communicate(timeout=60)[1]
        finally:
            run.kill()
    assert run.returncode == 130 and "stopped." in messages and "Traceback" not in messages


def test_a_live_run_has_one_writer_can_be_plotted_and_leaves_no_orphans():
    with live_run() as (run, workers):
        with pytest.raises(evo.InputError, match="another process is writing"):
            evo.resume("live")
        with pytest.raises(evo.InputError, match="never overwrites"):
            quick(slider(), out="live")
        run.send_signal(signal.SIGSTOP)  # spares the processor, and may tear a line
        assert Path("live/report.html") in evo.load("live").plot()
    assert len(workers) >= 2
    wait_for(gone(workers), seconds=10)


def test_a_worker_killed_in_mid_generation_is_replaced(tmp_path):
    def score(rollout, generation):
        if generation == 3 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return rollout["x"][-1]

    disturbed = outcome(quick(slider(), fitness=score, jobs=2).folder)
    assert (tmp_path / "killed").exists()
    assert disturbed == outcome(quick(slider(), fitness=score).folder)


@pytest.mark.parametrize(("fault", "jobs"), [("crash", 2), ("hang", 1)])
def test_a_candidate_that_kills_or_hangs_its_worker_ranks_last(fault, jobs):
    experiment = slider(phase=[{"name": "only", "generations": 1}], timeout=1.0)
    (best,) = quick(experiment, fitness=lambda rollout: rollout.params["bias"]).history[
        "leader.bias"
    ]

    def score(rollout):
        if rollout.params["bias"] == best:
            os._exit(1) if fault == "crash" else time.sleep(1000)
        return rollout.params["bias"]

    (line,), champion = outcome(quick(experiment, fitness=score, jobs=jobs).folder)
    assert [params["bias"] for params in line["crashed"]] == [best] and line["diverged"] == 1
    assert champion["params"]["bias"] < best and line["timed_out"] == (fault == "hang")


def test_a_timeout_in_validation_is_counted_and_reported():
    experiment = slider(phase=[{"name": "only", "generations": 2}], timeout=1.0)
    experiment["validation"] = {"dynamics": {"cart_mass": 2}}
    first = quick(experiment, fitness=lambda rollout: rollout.params["bias"]).history[
        "leader.bias"
    ][0]

    def score(rollout):
        if rollout.params["bias"] == first and rollout.episode.dynamics:
            time.sleep(1000)
        return rollout.params["bias"]

    run = quick(experiment, fitness=score, jobs=1)
    log = list(run.files.generations())
    assert [line["validation_failures"] for line in log] == [["timed_out"], []]
    assert run.champion.generation == 1
    assert re.search("1 timed out in validation.*`timeout`", " ".join(summaries.failures(log)))


def test_a_run_whose_validation_always_hangs_stops_early():
    def score(rollout):
        time.sleep(1000 if rollout.episode.dynamics else 0)
        return rollout.params["bias"]

    experiment = slider(validation={"dynamics": {"cart_mass": 2}}, timeout=0.3)
    with pytest.raises(evo.EvoError, match=r"in validation, every rollout .* timeout = 0\.3 s"):
        quick(experiment, fitness=score, jobs=1, optimizer="cem", out="run")
    assert len(evo.load("run").history) < 6


def test_a_run_whose_every_candidate_fails_validation_says_so():
    experiment = slider(validation={"dynamics": {"cart_mass": 2}})
    with pytest.raises(evo.EvoError, match=r"no champion.*had no finite score in validation"):
        quick(experiment, fitness=lambda rollout: float("nan") if rollout.episode.dynamics else 0)


def test_a_term_that_raises_mid_run_shows_its_own_traceback():
    Path("my.py").write_text("def score(rollout, generation):\n    return 1 / (generation - 3)\n")
    result = cli("run", write_slider("my.toml"), "--fitness", "my.py:score", "--out", "run")
    assert result.returncode == 1 and "ZeroDivisionError" in result.stderr
    assert 'my.py", line 2, in score' in result.stderr and "evo/" not in result.stderr
    assert len(outcome("run")[0]) == 3


def test_a_full_disk_leaves_the_last_checkpoint_whole():
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))

    experiment = write_slider("my.toml")
    result = cli(
        "run", experiment, "--generations", 40, "--out", "run", "--jobs", 0, preexec_fn=little_room
    )
    assert result.returncode == 1 and "cannot write run/generations.jsonl" in result.stderr
    assert "Traceback" not in result.stderr
    resumed = evo.resume("run", jobs=0, plots=False)
    assert outcome(resumed.folder) == outcome(quick(experiment, generations=40).folder)


@pytest.mark.parametrize("refusals", [2, 99])
def test_a_file_that_a_reader_holds_open_on_windows_is_waited_for(refusals, monkeypatch):
    attempts, replace = itertools.count(), Path.replace

    def replace_unless_open(self, target):
        if next(attempts) < refusals:
            raise PermissionError(13, "Access is denied")
        return replace(self, target)

    Path("best.json").write_text("old")
    monkeypatch.setattr(Path, "replace", replace_unless_open)
    with pytest.raises(evo.EvoError, match="Close any program") if refusals > 9 else nullcontext():
        storage.write_bytes(Path("best.json"), b"new")
    assert [path.read_text() for path in Path().iterdir()] == ["old" if refusals > 9 else "new"]


def test_a_folder_that_cannot_be_made_is_refused():
    Path("file").touch()
    with pytest.raises(evo.InputError, match="cannot create file/run"):
        quick(slider(), out="file/run")


def test_two_runs_interleaved_in_one_process_equal_the_same_runs_alone():
    variants = [
        {"optimizer": "ga", "seed": 1},
        {"optimizer": "ga", "fitness": lambda rollout: rollout["x"][-1]},
    ]
    in_step = Barrier(2, timeout=60)

    def together(variant):
        return outcome(quick(slider(), callback=lambda line: in_step.wait(), **variant).folder)

    with ThreadPoolExecutor(2) as threads:
        interleaved = list(threads.map(together, variants))
    assert interleaved == [outcome(quick(slider(), **variant).folder) for variant in variants]


def test_a_dask_cluster_gives_the_local_log_without_a_worker_and_a_message_without_a_scheduler():
    for folder in ("user", "elsewhere"):
        Path(folder).mkdir()
    Path("user/helper.py").write_text("GOAL = 0.7\n")
    Path("user/my.py").write_text(
        "from helper import GOAL\ndef score(rollout):\n    return -abs(rollout['x'][-1] - GOAL)\n"
    )
    options = {"fitness": "user/my.py:score", "generations": 12}
    expected = outcome(quick(slider(), **options).folder)

    def dask(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        return subprocess.Popen(
            [*command, "--scheduler-file", "s.json"], cwd="elsewhere", stderr=subprocess.DEVNULL
        )

    def disturb(line):
        if line["generation"] == 0:
            Path("user").rename("hidden")  # the workers must not need the user's files
        if line["generation"] == 4:
            cluster[1].kill()

    cluster = [dask("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")]
    try:
        cluster += [dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        from distributed import Client

        with Client(scheduler_file="elsewhere/s.json", timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            run = quick(slider(), scheduler=client.scheduler.address, callback=disturb, **options)
            loaded = "'evo.simulation.measuring' in __import__('sys').modules"
            assert list(client.run(eval, loaded).values()) == [True]
            address = client.scheduler.address
            with closing(ClusterPool(address)) as pool, pytest.raises(ZeroDivisionError):
                pool.starmap(divmod, [(1, 1), (1, 0)])

        arguments = [*EVO, "run", write_slider("long.toml", LONG), "--out", "live"]
        with subprocess.Popen(
            [*arguments, "--scheduler", address], stderr=subprocess.PIPE, text=True
        ) as lost:
            wait_for(Path("live/checkpoint.npz").exists)
            cluster[0].kill()
            messages = lost.communicate(timeout=60)[1]
        assert lost.returncode == 1 and "Traceback" not in messages
        assert "cluster at" in messages and "python -m evo resume live" in messages
    finally:
        for process in cluster:
            process.kill()
            process.wait()
    assert outcome(run.folder) == expected
