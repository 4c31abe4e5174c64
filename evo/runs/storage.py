"""Files that are either whole or untouched, and folders that only one process writes."""

import errno
import itertools
import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock
import tomli_w

from evo.errors import EvoError, InputError

RESULTS = Path("results")
LOCK = ".lock"
READER_WAITS = (0.01, 0.03, 0.1, 0.3, 1.0)  # s; Windows cannot replace a file while it is open


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Explain a failure to write `path`."""
    try:
        yield
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EFBIG) or "quota" in str(error)
        fix = (
            "Free some space" if is_full else "Close any program that has it open, or allow writing"
        )
        raise EvoError(f"cannot write {path}: {error.strerror or error}. {fix}.") from error


def write_bytes(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}.partial")
    with writing(path):
        try:
            with temporary.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            for wait in READER_WAITS:
                with suppress(PermissionError):
                    temporary.replace(path)
                    return
                time.sleep(wait)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def write_json(path: Path, data: Any, indent: int | None = 2) -> None:
    """Write strict JSON atomically."""
    separators = None if indent else (",", ":")
    text = json.dumps(data, indent=indent, separators=separators, allow_nan=False)
    write_bytes(path, f"{text}\n".encode())


def write_toml(path: Path, data: Mapping[str, Any]) -> None:
    """Write TOML atomically."""
    write_bytes(path, tomli_w.dumps(data).encode())


def read_json(path: Path, *keys: str, listed: bool = False) -> Any:
    """Read a JSON object that must have these keys, or if `listed` a list of such objects."""
    try:
        return parse_json(path.read_bytes(), str(path), *keys, listed=listed)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None


def parse_json(content: bytes, where: str, *keys: str, listed: bool = False) -> Any:
    """Parse a JSON object that must have these keys, or if `listed` a list of such objects."""
    try:
        data = json.loads(content)
        if listed and not isinstance(data, list):
            raise ValueError("it is no list")
        for entry in data if listed else [data]:
            if missing := [key for key in keys if not isinstance(entry, dict) or key not in entry]:
                raise ValueError(f"it has no {missing[0]!r}")
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is damaged: {error}. Restore it from a copy.") from None
    return data


def require_vacant(folder: Path) -> None:
    """Refuse a folder that has anything in it."""
    if folder.exists() and (
        not folder.is_dir() or any(path.name != LOCK for path in folder.iterdir())
    ):
        raise InputError(
            f"{folder} already exists, and evo never overwrites. "
            "Choose another --out, or continue a run there with `resume`."
        )


def slug(text: str) -> str:
    """The end of a label, fit to be part of a folder's name."""
    return re.sub(r"[^\w.=]+", "-", text).strip("-.")[-40:]


def make_folder(out: str | Path | None, stem: str) -> Path:
    """Create `out`, or else the first free one of results/STEM, results/STEM-2 and so on."""
    folder = RESULTS / stem if out is None else Path(out)
    try:
        for number in itertools.count(2):
            try:
                folder.mkdir(parents=True, exist_ok=out is not None)
                break
            except FileExistsError:
                if out is not None or not RESULTS.is_dir():
                    raise
                folder = RESULTS / f"{stem}-{number}"
    except OSError as error:
        raise InputError(
            f"cannot create {folder}: {error.strerror}. Choose another --out."
        ) from None
    return folder


def is_being_written(folder: Path) -> bool:
    """Whether a process holds the folder's lock."""
    if not (folder / LOCK).exists():
        return False
    try:
        with sole_writer(folder):
            return False
    except InputError:
        return True


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Hold a folder's lock. The system frees it when the process ends, however it ends."""
    lock = filelock.FileLock(folder / LOCK, blocking=False, thread_local=False)
    with writing(folder):
        try:
            lock.acquire()
        except filelock.Timeout:
            raise InputError(
                f"another process is writing {folder}. Wait for it to end, or stop it."
            ) from None
    try:
        yield
    finally:
        lock.release()
