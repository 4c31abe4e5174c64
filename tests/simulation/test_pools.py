import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from evo.simulation.pools import LocalPool

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")


def workers():
    return {
        child.pid for child in psutil.Process().children() if "popen_loky" in str(child.cmdline())
    }


def test_closing_at_once_leaves_no_error_thread_or_process():
    threads, processes = set(threading.enumerate()), workers()
    for _ in range(20):
        LocalPool(2).close()
        assert set(threading.enumerate()) <= threads and workers() <= processes


def test_closing_with_a_backlog_stops_the_caller_and_leaves_no_thread(tmp_path):
    def stall(ballast):
        (tmp_path / "started").touch()
        time.sleep(1000)

    threads, pool = set(threading.enumerate()), LocalPool(1)
    with ThreadPoolExecutor(1) as caller:
        waiting = caller.submit(pool.starmap, stall, [(bytes(200_000),)] * 20)  # fills the pipe
        while not (tmp_path / "started").exists() and not waiting.done():
            time.sleep(0.01)
        pool.close()
        with pytest.raises(RuntimeError, match="terminated"):
            waiting.result(timeout=30)
    assert set(threading.enumerate()) <= threads


def test_a_worker_that_has_grown_is_replaced_without_a_word(recwarn):
    def grow():
        os.ballast = b"x" * 400_000_000
        time.sleep(1.1)  # loky looks once a second
        return os.getpid()

    pool = LocalPool(1)
    (first,), (second,) = pool.starmap(grow, [()]), pool.starmap(os.getpid, [()])
    pool.close()
    assert first != second and not recwarn.list
