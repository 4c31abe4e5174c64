"""Tell whether two functions or scenes are the same, where there is no file to hash."""

import dataclasses
import hashlib
import inspect
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from types import CodeType
from typing import Any

import numpy as np

from evo import importing


def signature(thing: Any) -> str:
    """A hash of an object's code and the plain values that it refers to, but not of where it is."""
    return hashlib.sha256("\n".join(_parts(thing, {})).encode()).hexdigest()


def _parts(thing: Any, seen: dict[int, Any]) -> Iterator[str]:
    if thing is None or isinstance(thing, str | bytes | int | float | complex | np.generic):
        yield repr(thing)
    elif isinstance(thing, np.ndarray):
        yield hashlib.sha256(thing.tobytes()).hexdigest()
    elif isinstance(thing, set | frozenset):
        yield from sorted(map(signature, thing))
    elif id(thing) not in seen:
        seen[id(thing)] = thing
        for part in _contents(thing):
            yield from _parts(part, seen)


def _contents(thing: Any) -> list[Any]:
    if isinstance(thing, list | tuple):
        return list(thing)
    if isinstance(thing, Mapping):
        return list(thing.items())
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_names, thing.co_consts]
    if inspect.ismethod(thing):
        return [thing.__func__, thing.__self__]
    if inspect.ismodule(thing):
        return []
    if hasattr(thing, "__wrapped__"):
        return [thing.__wrapped__]
    if dataclasses.is_dataclass(thing) and not inspect.isclass(thing):
        return [vars(thing)]
    if _from_library(thing):
        return [getattr(thing, "__qualname__", "")]
    if inspect.isfunction(thing):
        used = [thing.__globals__.get(name) for name in _names(thing.__code__)]
        enclosed = [cell.cell_contents for cell in thing.__closure__ or ()]
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, enclosed, used]
    public = {
        name: value for name, value in getattr(thing, "__dict__", {}).items() if name[0] != "_"
    }
    if inspect.isclass(thing):
        return [thing.__bases__, public, vars(thing).get("__init__"), vars(thing).get("__call__")]
    public.pop("model", None)  # a scene compiles it on first use, and it is hashed on its own
    return [type(thing), public]


def _from_library(thing: Any) -> bool:
    """Whether it is installed code, whose insides say nothing of what the user wrote."""
    is_code = inspect.isclass(thing) or inspect.isroutine(thing)
    name = str(getattr(thing if is_code else type(thing), "__module__", None))
    if name.startswith(importing.PREFIX):
        return False
    installed = "site-packages" in (getattr(sys.modules.get(name), "__file__", None) or "")
    return installed or name.partition(".")[0] in {"evo", *sys.stdlib_module_names}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names(inner)
