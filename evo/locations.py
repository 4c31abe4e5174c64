"""Where plug-in files are: a bare name is a built-in, and a name with a suffix is a path."""

import importlib.util
import re
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from evo.errors import InputError, unknown

PACKAGE = Path(__file__).parent
BUILTIN = PACKAGE / "builtin" if (PACKAGE / "builtin").is_dir() else PACKAGE.parent
IN_PACKAGE = re.compile(r"package://([A-Za-z_]\w*)(?=/)")  # starts a path in an installed package
Kind = Literal["scene", "controller", "fitness file", "experiment"]


class Home(NamedTuple):
    """Where the built-ins of one kind are, in subfolders by subject."""

    folder: str
    suffix: str


HOMES: dict[Kind, Home] = {
    "scene": Home("scenes", ".py"),
    "controller": Home("scenes/controllers", ".py"),
    "fitness file": Home("fitness", ".py"),
    "experiment": Home("curricula", ".toml"),
}


@cache
def builtins(kind: Kind) -> dict[str, Path]:
    """The built-in files of a kind, by bare name. Those that start with _ are helpers."""
    folder, suffix = HOMES[kind]
    others = {BUILTIN / home.folder for other, home in HOMES.items() if other != kind}
    paths = sorted((BUILTIN / folder).rglob(f"[!_]*{suffix}"), key=lambda path: path.stem)
    return {path.stem: path for path in paths if path.parent not in others}


def locate(name: str, kind: Kind) -> Path:
    """The file that `name` stands for, or an `InputError` that lists the built-ins."""
    path, suffix = Path(name), HOMES[kind].suffix
    if not path.suffix:
        if name not in builtins(kind):
            hint = f"For your own, give its path with the {suffix} suffix."
            raise InputError(f"{unknown(kind, name, builtins(kind))} {hint}")
        return builtins(kind)[name]
    if path.suffix.lower() != suffix:
        is_model = kind in ("experiment", "scene") and path.suffix.lower() == ".xml"
        hint = f" For an MJCF model, `init {name}` writes an experiment." * is_model
        raise InputError(f"{name}: the {kind} must be a {suffix} file.{hint}")
    if not path.is_file():
        raise InputError(f"{path.absolute()}: no such file. Check the path of the {kind}.")
    return path.resolve()


def with_packages(text: str) -> str:
    """The text with each package://NAME as that Python package's folder, if it is installed."""

    def folder(match: re.Match[str]) -> str:
        spec = importlib.util.find_spec(match[1])  # which does not import it
        folders = list((spec and spec.submodule_search_locations) or ())
        return Path(folders[0]).as_posix() if folders else match[0]

    return IN_PACKAGE.sub(folder, text)


def portable(path: Path) -> str:
    """A file's name in records: the same for a built-in wherever evo is installed."""
    if path.is_relative_to(BUILTIN) and is_builtin(name := path.relative_to(BUILTIN).as_posix()):
        return name
    return str(path)


def is_builtin(name: str) -> bool:
    """Whether a `portable` name is a built-in file's."""
    return any(name.startswith(f"{home.folder}/") for home in HOMES.values())
