"""Where chunks run: a Dask cluster."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from evo.errors import EvoError, InputError
from evo.simulation.pools import WorkerDied

CONNECT_TIMEOUT = 10  # s
WORKER_WAIT = 600  # s; a batch queue may take a while to replace pre-empted workers
CHECK_PERIOD = 2  # s between looks at a cluster that has not answered yet


class ClusterPool:
    """The workers of the Dask scheduler at `address`."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                "--scheduler needs Dask. Install it with: pip install '.[cluster]'"
            ) from None
        try:
            connect: Any = Client
            self._client = connect(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"no Dask scheduler answers at {address}. Start one with `dask scheduler`, "
                "and give the address that it prints."
            ) from error
        for handler in logging.getLogger("distributed").handlers:
            handler.addFilter(_has_no_traceback)
        self._address = address

    @property
    def size(self) -> int:
        with self._talking():
            return max(1, sum(self._client.nthreads().values()))

    def starmap(self, function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]) -> list[Any]:
        from distributed import KilledWorker

        with self._talking():
            # As partials, so that Dask does not search the arguments for tasks of its own.
            futures = [self._client.submit(partial(function, *call), pure=False) for call in calls]
            for future in futures:
                while not future.done():
                    try:
                        future.exception(timeout=CHECK_PERIOD)  # only to wait for it
                    except TimeoutError:
                        if not self._client.nthreads():
                            self._client.wait_for_workers(1, WORKER_WAIT)
            task_errors = [future.exception() for future in futures if future.status == "error"]
            if not task_errors:
                return self._client.gather(futures)
        if isinstance(task_errors[0], KilledWorker):
            raise WorkerDied from task_errors[0]
        raise task_errors[0]

    @contextmanager
    def _talking(self) -> Iterator[None]:
        """Explain a lost cluster. Dask raises half a dozen unrelated errors for one."""
        try:
            yield
        except Exception as error:
            raise EvoError(
                f"the Dask cluster at {self._address} has gone or has no workers "
                f"({type(error).__name__}: {error}). Start it again."
            ) from error

    def close(self) -> None:
        with suppress(OSError):
            self._client.close()


def _has_no_traceback(record: logging.LogRecord) -> bool:
    """A log filter that drops Dask's tracebacks for broken connections. See `_talking`."""
    return not record.exc_info
