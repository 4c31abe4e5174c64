"""Validate an experiment's tables, and put the first fault into words."""

import typing
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from evo.errors import InputError, unknown
from evo.experiment.distributions import Distribution
from evo.experiment.schema import Experiment, GeneSettings


def parse(data: dict[str, Any], source: str) -> Experiment:
    """Validate an experiment, or say what is wrong with its first bad key."""
    try:
        return Experiment.model_validate(data)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one; the spelling is the cause.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(f"{source}: {_explain(dict(problem), data)}") from None


def _explain(problem: dict[str, Any], data: Any) -> str:
    path, table = [], Experiment
    for key in problem["loc"]:
        if isinstance(data, dict) and key in data:
            data = data[key]
            path.append(key)
        elif isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[key]
            path.append(data.get("name", key) if isinstance(data, dict) else key)
    where = ".".join(map(str, path))
    if problem["type"] == "extra_forbidden":
        inner: type[BaseModel] = table
        for key in problem["loc"][:-1]:
            if key in _keys(inner) and inner not in (Distribution, GeneSettings):
                inner = _table_in(_keys(inner)[key].annotation) or inner
        keys = [*_keys(inner), *(["extends", "dynamics"] if inner is Experiment else [])]
        return f"{where}: {unknown('key', problem['loc'][-1], keys)}"
    prefix = f"{where}: " if where else ""
    if problem["type"] == "missing" and isinstance(problem["loc"][-1], str):
        return f"{prefix}the key {problem['loc'][-1]!r} is missing. Add it."
    if problem["type"] == "missing":
        return f"{prefix}give two numbers, not {problem['input']!r}."
    if problem["type"] == "value_error":
        return f"{prefix}{problem['ctx']['error']}."
    message = problem["msg"].replace("Input should", "must").replace("tuple", "list")
    return f"{prefix}{message}, not {problem['input']!r}."


def _keys(table: type[BaseModel]) -> dict[str, FieldInfo]:
    return {field.alias or name: field for name, field in table.model_fields.items()}


def _table_in(annotation: Any) -> type[BaseModel] | None:
    """The table class somewhere inside a field's type."""
    if typing.get_origin(annotation) is None and isinstance(annotation, type):
        return annotation if issubclass(annotation, BaseModel) else None
    return next(filter(None, map(_table_in, typing.get_args(annotation))), None)
