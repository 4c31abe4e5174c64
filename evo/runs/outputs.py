"""Check a path that a user names for an output file, so that no other data is overwritten."""

from collections.abc import Callable
from pathlib import Path

from evo.errors import InputError
from evo.runs.folder import MANIFEST, PLAN

RUN_SUFFIXES = (".json", ".jsonl", ".npz", ".toml", ".html")  # of the files that a run may read
INSPECTED_BYTES = 1_000_000  # at each end of an existing file


def require_replaceable(path: Path, kind: str, is_earlier_output: Callable[[bytes], bool]) -> None:
    """Raise `InputError` unless `path` is new, empty, or an earlier output of the same `kind`.

    `is_earlier_output` is given the existing file's content, without its middle if it is large.
    """
    directory = path.absolute().parent
    if not directory.is_dir() or (path.exists() and not path.is_file()):
        raise InputError(f"cannot write {path}. Give a file's name in a folder that exists.")
    is_in_run = (directory / MANIFEST).exists() or (directory / PLAN).exists()
    if is_in_run and path.suffix.lower() in RUN_SUFFIXES:
        raise InputError(
            f"cannot write {path}: {path.suffix} files in a run's directory are the run's own. "
            "Choose another name."
        )
    content = _read_ends(path) if path.exists() else b""
    if content and not is_earlier_output(content):
        raise InputError(f"{path} exists and is no {kind}. Choose another name, or delete it.")


def _read_ends(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            head = file.read(INSPECTED_BYTES)
            file.seek(max(len(head), path.stat().st_size - INSPECTED_BYTES))
            return head + file.read()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Choose another name.") from None
