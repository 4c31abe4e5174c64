"""The errors that evo raises on purpose, and the wording that they share."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

MOST_CHOICES_SHOWN = 60


class EvoError(Exception):
    """Work that had started could not go on. The message says why."""


class InputError(EvoError):
    """Something that the user gave is wrong. The message has the cause and the fix."""


class ChannelError(InputError, KeyError):
    """A rollout was asked for a channel that it does not have."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would quote it


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """Say that `name` is not a known `kind`, with the nearest match and the valid choices."""
    valid = list(choices)
    nearest = difflib.get_close_matches(str(name).lower(), valid, n=1)
    guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
    shown = ", ".join(valid[:MOST_CHOICES_SHOWN]) + (", ..." if valid[MOST_CHOICES_SHOWN:] else "")
    listing = f"Choose from: {shown}." if valid else "There are none."
    return f"unknown {kind} {name!r}.{guess} {listing}"


def require_between(name: str, value: float, low: float, high: float) -> None:
    """Refuse a number outside its limits, or NaN."""
    if not low <= value <= high:
        raise InputError(f"{name} must be between {low:,} and {high:,}, not {value:,}.")


@contextmanager
def prefix_input_errors(prefix: str) -> Iterator[None]:
    """Start the message of any `InputError` from the block with `prefix`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{prefix}: {error}") from error


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped work that can be continued. The message says how."""
