"""Keep a running search's page up to date, at little cost to the search."""

import sys
import time
from contextlib import suppress

from evo.errors import EvoError
from evo.report.run_report import RunReport
from evo.runs.folder import REPORT, RunFolder
from evo.simulation.interrupts import uninterrupted
from evo.simulation.workers import Workers

SHORTEST_WAIT = 4.0  # s between two writes
SHARE_OF_TIME = 0.02  # that writing may take


class LivePage:
    """A run's report.html. It is kept if it is `wanted`, or if it is there and would go stale."""

    def __init__(self, run: RunFolder, wanted: bool, announce: bool) -> None:
        self._run, self._due = run, time.monotonic()
        self._has_plots = wanted
        self._is_kept = wanted or (run.path / REPORT).exists()
        if wanted and announce:
            print(f"Watch it in {run.path / REPORT}", file=sys.stderr)

    def refresh(self) -> None:
        """Write the page, unless that was done lately."""
        if (started := time.monotonic()) >= self._due:
            with suppress(EvoError):  # a page that cannot be written is no reason to stop a search
                uninterrupted(lambda: self.write(is_running=True))  # no library may lose a Ctrl-C
            cost = time.monotonic() - started
            self._due = started + max(SHORTEST_WAIT, cost / SHARE_OF_TIME)

    def finish(self, workers: Workers) -> None:
        """Write the final page, and the plots if they are wanted."""
        if self._is_kept:
            report = RunReport(self._run)
            if self._has_plots:
                report.draw("png", share=workers.share)
            report.write_page(is_running=False)
            self._is_kept = False

    def close(self) -> None:
        """Say that a run which did not finish has stopped, without hiding the cause."""
        with suppress(KeyboardInterrupt, EvoError):
            self.write(is_running=False)

    def write(self, is_running: bool) -> None:
        """Write the page now, if there is a generation to show."""
        if self._is_kept and next(self._run.generations(), None):
            RunReport(self._run).write_page(is_running)
