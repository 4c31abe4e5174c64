"""Start processes so that Ctrl-C, which reaches the whole group, is left to this one."""

import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


def uninterrupted(start: Callable[[], object]) -> None:
    """Call `start` to its end, and only then raise any KeyboardInterrupt.

    The processes that it starts are deaf to Ctrl-C from their first instruction.
    """

    def deafened() -> None:
        if sys.platform != "win32":
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        start()

    with ThreadPoolExecutor(1) as thread:
        thread.submit(deafened).result()
