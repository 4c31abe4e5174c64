"""Run a command, and turn whatever stops it into one message and an exit status."""

import io
import signal
import sys
import threading
from types import FrameType

BAD_INPUT, FAILED, INTERRUPTED = 2, 1, 130
STOP_SIGNALS = signal.SIGINT, signal.SIGTERM
DEFERRAL, MOST_DEFERRALS = 0.02, 100  # s by which Ctrl-C is put off during an import, and how often


class _Stop(KeyboardInterrupt):
    """A plain KeyboardInterrupt that passes through `exec` makes Python kill itself at exit."""


def main() -> None:
    """The entry point of `python -m evo`."""
    interrupts = 0

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal interrupts
        interrupts += 1
        if interrupts > MOST_DEFERRALS or not _is_importing(frame):
            raise _Stop
        _raise_soon(number)

    sys.unraisablehook = _repeat_lost_stop
    try:
        for stop in STOP_SIGNALS:
            signal.signal(stop, interrupt)
        message, status = _run_command()
    except BaseException:
        if not interrupts:
            raise
        message, status = "", FAILED  # a library may turn Ctrl-C into any error
    for stop in STOP_SIGNALS:
        signal.signal(stop, signal.SIG_IGN)  # only the clean-up is left
    if interrupts and status not in (0, INTERRUPTED):
        message, status = "stopped.", INTERRUPTED
    if message:
        print(message, file=sys.stderr)
    sys.exit(status)


def _raise_soon(number: int) -> None:
    retry = threading.Timer(DEFERRAL, signal.raise_signal, [number])
    retry.daemon = True
    retry.start()


def _repeat_lost_stop(lost: sys.UnraisableHookArgs) -> None:
    """Python drops an exception that is raised in a finalizer, or in a callback from C."""
    if isinstance(lost.exc_value, _Stop):
        _raise_soon(signal.SIGINT)
    else:
        sys.__unraisablehook__(lost)


def _is_importing(frame: FrameType | None) -> bool:
    """Whether a module is loading. Some swallow a KeyboardInterrupt, or are left half-made."""
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def _run_command() -> tuple[str, int]:
    """The last message, if any, and the exit status. Ctrl-C is handled before this imports."""
    import click

    from evo.cli.commands import app
    from evo.errors import EvoError, InputError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # units and names may not be ASCII
    try:
        app(prog_name="python -m evo", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        return "", BAD_INPUT
    except click.Abort as stop:
        return str(stop.__cause__ or "") or "stopped.", INTERRUPTED
    except EvoError as error:
        return f"error: {error}", BAD_INPUT if isinstance(error, InputError) else FAILED
    return "", 0
