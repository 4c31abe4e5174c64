"""Measure candidates on episodes, in chunks, whatever happens to the workers."""

import operator
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Self

import joblib
import numpy as np
from numpy.typing import NDArray

from evo.core import Array, Flags
from evo.core.episode import Episode
from evo.errors import EvoError, require_between
from evo.simulation import costs
from evo.simulation.measuring import (
    Chunk,
    PackedSimulator,
    Simulator,
    TermRequest,
    measure,
    work_remotely,
)
from evo.simulation.pools import LocalPool, Pool, WorkerDied

MOST_JOBS = 1024
TRIES_ALONE = 2  # before a rollout is held to be the one that kills its worker
HOPELESS = 8  # rollouts that all kill their worker, with none that does not
CHUNKS_IN_FLIGHT = 32  # for each worker, so that memory does not grow with the work


class Failure(IntEnum):
    """Why a rollout gave no measurements. Checkpoints store these numbers."""

    NONE = 0
    DIVERGED = 1
    CRASHED = 2  # it killed its worker
    TIMED_OUT = 3


LOST = Failure.CRASHED, Failure.TIMED_OUT  # took its worker with it


@dataclass(frozen=True)
class Measurements:
    """Term values of candidates on episodes. They are NaN wherever a rollout failed."""

    values: Array  # (candidates, episodes, requests)
    failures: NDArray[np.int8]  # (candidates, episodes), each a `Failure`

    def suffered(self, *kinds: Failure) -> Flags:
        """Which candidates had one of these failures on some episode."""
        return np.asarray(np.isin(self.failures, kinds).any(axis=1))


def usable_cores() -> int:
    """The cores that this process may use, within any container's quota."""
    return joblib.cpu_count()


class Workers:
    """`jobs` worker processes, a Dask cluster, or with `jobs=0` this process alone."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        self.busy_seconds = 0.0  # summed over the workers
        self._pool: Pool | None = None
        if jobs is not None:
            require_between("jobs", jobs, 0, MOST_JOBS)
        if scheduler:
            from evo.simulation.cluster import ClusterPool

            self._pool = ClusterPool(scheduler)
        elif jobs != 0:
            self._pool = LocalPool(jobs or usable_cores())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the workers at once, even in the middle of a chunk."""
        if self._pool:
            self._pool.close()

    @property
    def size(self) -> int:
        """How many chunks run at once."""
        return self._pool.size if self._pool else 1

    def equip(self, simulator: Simulator, packed: PackedSimulator, timeout: float) -> None:
        """Choose the scene and terms that the work uses, and the seconds allowed to a chunk."""
        self._simulator, self._packed, self._timeout = simulator, packed, timeout

    def measure(
        self,
        params: Array,
        episodes: Sequence[Episode],
        requests: Sequence[TermRequest],
        timestep: float | None = None,
        every_episode: bool = False,
    ) -> Measurements:
        """Simulate every row of `params` on every episode.

        A candidate that crashes or times out on one episode is given up on all of them, unless
        `every_episode` is set.
        """
        shape = (len(params), len(episodes))
        values = np.full((*shape, len(requests)), np.nan)
        failures, done = np.zeros(shape, np.int8), np.zeros(shape, bool)

        def run(groups: Sequence[NDArray[np.intp]]) -> bool:
            """Fill in the trials at these flat indices; False if a worker died."""
            places = [np.divmod(group, len(episodes)) for group in groups]
            chunks = [
                Chunk(params[rows], [episodes[i] for i in columns], requests, timestep)
                for rows, columns in places
            ]
            try:
                outcomes = self.map(measure, chunks)
            except WorkerDied:
                return False
            for place, outcome in zip(places, outcomes, strict=True):
                values[place], failures[place] = outcome.values, outcome.diverged * Failure.DIVERGED
                done[place] = True
                self.busy_seconds += outcome.seconds
            return True

        size = costs.batch_size(self._simulator.scene, timestep, episodes[0].duration)
        groups, wave = self._split(done.size, size), self.size * CHUNKS_IN_FLIGHT
        suspects: list[int] = []
        for first in range(0, len(groups), wave):
            if not run(groups[first : first + wave]):
                suspects += [
                    trial for g in groups[first : first + wave] if not run([g]) for trial in g
                ]
        # One by one, so that a merely slow chunk blames nobody. Shuffled, so that the first few
        # are a fair sample of them.
        lost = 0
        for trial in np.random.default_rng(0).permutation(np.array(suspects, int)):
            row, column = divmod(trial, len(episodes))
            if not failures[row, column] and (failure := self._alone(partial(run, [trial[None]]))):
                place = row, column if every_episode else slice(None)
                values[place], failures[place] = np.nan, failure
                lost += 1
                if lost >= HOPELESS and not (done.any() or every_episode):
                    raise EvoError(self.crash_cause())
        return Measurements(values, failures)

    def _alone(self, run: Callable[[], bool]) -> Failure:
        """Run one rollout alone. If its worker always dies, say if it crashed or timed out."""
        for _ in range(TRIES_ALONE):
            with suppress(WorkerDied):  # a new worker's start must not count as the rollout's time
                self.map(_stand_by, [Chunk(np.empty(0), ())] * self.size)
            started = time.monotonic()
            if run():
                return Failure.NONE
        return Failure.TIMED_OUT if time.monotonic() - started >= self._timeout else Failure.CRASHED

    def map[T](self, work: Callable[[Simulator, Chunk], T], chunks: Sequence[Chunk]) -> list[T]:
        """What `work` makes of each chunk, in order. Raises `WorkerDied` if any was lost."""
        if self._pool is None:
            return [work(self._simulator, chunk) for chunk in chunks]
        results: dict[int, T] = {}
        for packed in (PackedSimulator(self._packed.digest), self._packed):
            if waiting := [i for i in range(len(chunks)) if i not in results]:
                calls = [(work, packed, chunks[i], self._timeout) for i in waiting]
                answers = zip(waiting, self._pool.starmap(work_remotely, calls), strict=True)
                results |= {i: result for i, result in answers if result is not None}
        return [results[i] for i in range(len(chunks))]

    def share[T](self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """Each job's result, from this machine's workers, or from this process if they cannot."""
        if isinstance(self._pool, LocalPool):
            with suppress(WorkerDied):
                return self._pool.starmap(operator.call, [(job,) for job in jobs])
        return [job() for job in jobs]

    def crash_cause(self) -> str:
        """What to tell the user when no rollout survives its worker."""
        return (
            f"every rollout crashed its worker or ran past timeout = {self._timeout:g} s. "
            "Run with --jobs 0 to see the fault in this process, or raise the timeout."
        )

    def _split(self, trials: int, batch_size: int) -> list[NDArray[np.intp]]:
        """The indices of each chunk's trials, interleaved so that slow ones are shared out."""
        rounds = -(-trials // (self.size * batch_size))
        count = min(trials, self.size * rounds)
        return [np.arange(first, trials, count) for first in range(count)]


def _stand_by(simulator: Simulator, chunk: Chunk) -> bool:
    return True
