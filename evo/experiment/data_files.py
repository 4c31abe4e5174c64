"""Find the data files that plug-ins read while they load, by auditing `open`."""

import os
import site
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from evo import locations

CODE_SUFFIXES = (".py", ".pyc")  # the importer hashes plug-ins' code itself
SYSTEM_DIRECTORIES = ("/proc", "/sys", "/dev", "/etc", "/usr", "/run", "/System", "/Library")
WRITE_FLAGS = os.O_WRONLY | os.O_RDWR

_open_calls: ContextVar[list[tuple[Any, ...]] | None] = ContextVar("open_calls", default=None)


def _record_open(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and (calls := _open_calls.get()) is not None:
        calls.append(arguments)


sys.addaudithook(_record_open)


@contextmanager
def track_data_files() -> Iterator[list[Path]]:
    """Yield a list that, after the block, holds the user's files that it read and did not write."""
    calls: list[tuple[Any, ...]] = []
    data_files: list[Path] = []
    token = _open_calls.set(calls)
    try:
        yield data_files
    finally:
        _open_calls.reset(token)
    opened = [
        (Path(os.fsdecode(file)), bool(flags & WRITE_FLAGS))
        for file, _, flags in calls
        if not isinstance(file, int)
    ]
    written = {path for path, is_write in opened if is_write}
    paths = {path for path, _ in opened if path.suffix not in CODE_SUFFIXES} - written
    data_files += sorted(filter(_is_user_file, {path.resolve() for path in paths}))


def _is_user_file(path: Path) -> bool:
    """Whether `path` is a file that belongs to no library, no cache and no operating system."""
    installations = sys.prefix, sys.base_prefix, site.getusersitepackages(), locations.PACKAGE
    if any(path.is_relative_to(str(root)) for root in (*installations, *SYSTEM_DIRECTORIES)):
        return False
    is_hidden = any(part.startswith(".") for part in path.parts)
    return path.is_file() and not (is_hidden or locations.is_builtin(locations.portable(path)))
