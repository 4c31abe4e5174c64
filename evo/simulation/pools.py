"""Where chunks run: joblib's worker processes on this machine."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import Any, Protocol

from joblib.externals.loky import ProcessPoolExecutor

from evo.simulation.interrupts import uninterrupted

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
EXIT_WAIT = 1.0  # s before workers that are stuck in C code are killed
THREAD_WAIT = 0.2  # s


class WorkerDied(Exception):
    """A worker process crashed, was killed, or ran out of time."""


class Pool(Protocol):
    """Runs calls on workers, and replaces the workers that die."""

    @property
    def size(self) -> int:
        """How many calls run at once."""

    def starmap(self, function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]) -> list[Any]:
        """Each call's result, in order. Raises `WorkerDied` if any was lost."""

    def close(self) -> None:
        """Let go of the workers at once."""


class LocalPool:
    """A private pool of joblib's loky workers.

    `joblib.Parallel` would share one pool among all runs in a process, run a single job without
    isolation, and poll for results only every 10 ms.
    """

    def __init__(self, size: int, env: Mapping[str, str] = ONE_THREAD, quiet: bool = False) -> None:
        self.size, self._env, self._quiet = size, dict(env), quiet
        self._closed = False
        self._threads: set[threading.Thread] = set()
        # loky replaces a worker that has grown by 300 MB, as after a large batch. Nothing is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", module="joblib")
        self._start()

    def _start(self) -> None:
        # Nothing is ever sent. The system closes our end when this process ends, however it ends.
        self._lifeline, self._our_end = multiprocessing.Pipe(duplex=False)
        others = set(threading.enumerate())
        self._executor = ProcessPoolExecutor(
            self.size,
            initializer=_become_worker,
            initargs=(self._lifeline, self._quiet),
            env=_known_glfw() | self._env,
        )
        if sys.platform != "win32":
            resource_tracker.ensure_running()  # if loky started it, that would let Ctrl-C through
        try:
            # They load while the caller is still reading its experiment.
            uninterrupted(lambda: [self._executor.submit(_preload) for _ in range(self.size)])
        except KeyboardInterrupt:
            self.close()
            raise
        self._threads = set(threading.enumerate()) - others

    def starmap(self, function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]) -> list[Any]:
        try:
            # No call waits in loky's pipe, where it would block a thread if the pool were closed.
            futures, free = [], threading.Semaphore(self.size)
            for call in calls:
                free.acquire()
                futures.append(self._executor.submit(function, *call))
                futures[-1].add_done_callback(lambda _: free.release())
            return [future.result() for future in futures]
        except BrokenProcessPool as error:
            if self._closed:  # by another thread, which is stopping the run
                raise
            self._stop()
            self._start()
            raise WorkerDied from error

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _stop(self) -> None:
        """Cut the lifeline. When the first worker exits, loky kills the rest and cleans up."""
        self._our_end.close()
        with suppress(RuntimeError):  # it is broken or shut down already
            wait([self._executor.submit(os._exit, 1)], timeout=EXIT_WAIT)
        self._executor.shutdown(kill_workers=True)
        for thread in self._threads:  # if one is still ending at exit, loky warns of a leak
            thread.join(THREAD_WAIT)


def _known_glfw() -> dict[str, str]:
    """An environment that names GLFW's library, since a search for it would outlive a worker."""
    library = getattr(sys.modules.get("glfw.library"), "glfw", None)
    return {"PYGLFW_LIBRARY": library._name} if library else {}


def _become_worker(lifeline: Connection, quiet: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_when_cut, args=(lifeline,), daemon=True).start()
    if quiet:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _exit_when_cut(lifeline: Connection) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)


def _preload() -> None:
    import evo.simulation.measuring  # noqa: F401
