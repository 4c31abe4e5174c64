"""Fitness terms: plain functions that measure one rollout."""

import inspect
import numbers
import typing
from annotationlib import Format, ForwardRef
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from evo.core.rollout import Rollout
from evo.errors import InputError

TermFunction = Callable[..., float]


@dataclass(frozen=True)
class Term:
    """A named measurement of a rollout, with what evo reads from its function."""

    name: str
    function: TermFunction
    unit: str  # from a return annotation such as Annotated[float, "m"]
    takes_generation: bool
    accepts_early_stop: bool  # its file sets ACCEPTS_EARLY_STOP = True

    @classmethod
    def of(cls, name: str, function: TermFunction) -> Term:
        """Describe a function, or refuse it if evo cannot call it."""
        try:
            signature = signature_of(function)
        except ValueError:  # compiled code, such as a NumPy function
            raise InputError(
                f"the term {name!r} is compiled code. Call it from a function of (rollout)."
            ) from None
        takes_generation = "generation" in signature.parameters
        try:
            signature.bind(None, **({"generation": 0} if takes_generation else {}))
        except TypeError:
            raise InputError(
                f"{_where(function)}the term {name!r} must take (rollout) or "
                f"(rollout, generation), not {signature}."
            ) from None
        notes = typing.get_args(annotation(function, "return"))
        unit = next((note for note in notes if isinstance(note, str)), "")
        accepts_early_stop = _scope(function).get("ACCEPTS_EARLY_STOP", False)
        return cls(name, function, unit, takes_generation, accepts_early_stop)

    @property
    def description(self) -> str:
        """The first paragraph of its function's docstring."""
        function = inspect.unwrap(self.function)
        text = inspect.getdoc(function) if inspect.isfunction(function) else None
        return " ".join((text or "").partition("\n\n")[0].split())

    def __call__(self, rollout: Rollout, generation: int | None = None) -> float:
        extra = {"generation": generation} if self.takes_generation else {}
        value: Any = self.function(rollout, **extra)
        if isinstance(value, float | numbers.Real | np.bool_):
            return float(value)
        if isinstance(value, np.ndarray) and value.ndim == 0:
            return float(value)
        if value is None:
            problem = "returned None. Add a return statement with one number"
        elif np.ndim(value):
            problem = "returned an array. Reduce it to one number, with .max() or .mean()"
            problem += ", or if it is only a helper, start its name with _"
        else:
            problem = f"returned {value!r}. Return one number"
        raise InputError(f"{_where(self.function)}the term {self.name!r} {problem}.")


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """The signature, even if an annotation names something imported only for type checking."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def annotation(function: Callable[..., Any], name: str) -> Any:
    """The annotation of one argument, or of "return". None if it has none that can be known.

    Under `from __future__ import annotations` they are text.
    """
    signature = signature_of(function)
    note = (
        signature.return_annotation if name == "return" else signature.parameters[name].annotation
    )
    if not isinstance(note, str):
        return None if note is signature.empty or isinstance(note, ForwardRef) else note
    with suppress(Exception):
        return eval(note, _scope(function))
    return None


def _scope(function: Callable[..., Any]) -> dict[str, Any]:
    return getattr(inspect.unwrap(function), "__globals__", {})


def _where(function: TermFunction) -> str:
    code = getattr(function, "__code__", None)
    return f"{code.co_filename}, line {code.co_firstlineno}: " if code else ""


def public_functions(module: ModuleType) -> dict[str, TermFunction]:
    """What an experiment may name in a fitness file."""
    return {
        name: value
        for name, value in vars(module).items()
        if callable(value) and not name.startswith("_") and not inspect.isclass(value)
    }


def is_defined_in(function: TermFunction, module: ModuleType) -> bool:
    """Whether a function is the module's own, and not one that it imported."""
    return getattr(function, "__module__", None) == module.__name__


def is_metric(function: TermFunction, module: ModuleType) -> bool:
    """Whether a function is reported for the champion even though no weight names it."""
    if not is_defined_in(function, module):
        return False
    return list(signature_of(function).parameters) in (["rollout"], ["rollout", "generation"])
