"""Progress on standard error: a bar in a terminal, plain lines when piped."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Show = Callable[[int, int, str, str], None]  # done, total, phase, status
LINES_WHEN_PIPED = 20


@contextmanager
def show_progress(
    enabled: bool, title: str, start: int = 0, unit: str = "generation"
) -> Iterator[Show]:
    """Yield a function that reports how far the work has come."""
    if not enabled:
        yield lambda *_: None
    elif sys.stderr.isatty():
        with _bar(title, start) as show:
            yield show
    else:
        yield _lines(title, start, unit)


@contextmanager
def _bar(title: str, start: int) -> Iterator[Show]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(compact=True, elapsed_when_finished=True),
        progress.TextColumn("{task.fields[status]}", markup=False),
    )
    console = Console(stderr=True)
    with progress.Progress(
        *columns, console=console, refresh_per_second=4, redirect_stdout=False
    ) as bar:
        task = bar.add_task(title, total=None, completed=start, status="")
        yield lambda done, total, phase, status: bar.update(
            task, description=f"{title} {phase}", completed=done, total=total, status=status
        )


def _lines(title: str, start: int, unit: str) -> Show:
    started, last = time.monotonic(), (-1, "")

    def show(done: int, total: int, phase: str, status: str) -> None:
        nonlocal last
        if last != (last := (LINES_WHEN_PIPED * done // total, phase)):
            left = (time.monotonic() - started) * (total - done) / max(1, done - start)
            guess = f"{left:.0f} s left" * (done - start >= total / LINES_WHEN_PIPED)
            parts = [f"{title}: {unit} {done}/{total}", phase, status.strip(), guess]
            print(", ".join(filter(None, parts)), file=sys.stderr, flush=True)

    return show
