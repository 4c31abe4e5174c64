"""Load plug-ins, built-in or the user's, and explain the errors that they raise."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from evo import importing
from evo.errors import InputError
from evo.locations import PACKAGE, Kind, locate


def load(name: str, kind: Kind) -> ModuleType:
    """Import the scene, controller or fitness file called `name`."""
    path = locate(name, kind)
    if "." in path.stem or path.suffix != ".py":
        raise InputError(f"{path}: Python cannot import this name. Rename it like my_file.py.")
    with blame_user_code():
        return importing.load(path)


def builtin_scene(name: str) -> ModuleType:
    """The module of a built-in scene, to subclass or to borrow from."""
    return load(name, "scene")


def builtin_fitness(name: str) -> ModuleType:
    """The module of a built-in fitness file, whose terms your own can call."""
    return load(name, "fitness file")


def plugin_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """The frames of a traceback that are neither evo's engine nor an installed library."""
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if _is_plugin(Path(frame.filename))]


def _is_plugin(file: Path) -> bool:
    if file.name.startswith("<frozen"):
        return False
    if file.is_relative_to(PACKAGE):
        return file.is_relative_to(PACKAGE / "builtin")
    return "site-packages" not in file.parts and file.parent != Path(traceback.__file__).parent


def describe(error: BaseException) -> str:
    """One line on an error in a plug-in: the file, the line and what went wrong."""
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: syntax error: {error.msg}."
    if type(error) is InputError:
        return str(error)  # raised on purpose, so it says where by itself
    what = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    frames = plugin_frames(error)
    return f"{frames[-1].filename}, line {frames[-1].lineno}: {what}" if frames else what


@contextmanager
def blame_user_code() -> Iterator[None]:
    """Turn whatever a plug-in raises into an input error that names its file and line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise InputError(describe(error)) from error
