"""The options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click import option

from evo.errors import InputError

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
PATH = click.Path(path_type=Path, readable=False)


def together(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, listed in this order."""

    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _overrides(
    context: click.Context, _: click.Parameter, texts: tuple[str, ...]
) -> dict[str, Any]:
    from evo.experiment.files import parse_overrides

    return parse_overrides(texts)


def parse_grid(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, list[Any]] | None:
    """NAME=V1,V2 texts as lists of numbers, or else of words."""
    grid: dict[str, list[Any]] = {}
    for text in texts:
        name, _equals, listed = (part.strip() for part in text.partition("="))
        words = list(dict.fromkeys(word.strip() for word in listed.split(",") if word.strip()))
        if not words or name in grid:
            form = f"{option.opts[0]} as {option.make_metavar(context)}"
            raise InputError(f"give {form} and each name once, not {text!r}.")
        try:
            grid[name] = [float(word) for word in words]
        except ValueError:
            grid[name] = words
    return grid or None


def parse_values(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, Any]:
    """NAME=VALUE texts as numbers, or else as words."""
    grid = parse_grid(context, option, texts) or {}
    for name in (name for name, values in grid.items() if len(values) > 1):
        raise InputError(f"give {name} one value. To try several, use `eval --grid`.")
    return {name: value for name, (value,) in grid.items()}


def parse_vary(
    context: click.Context, _: click.Parameter, texts: tuple[str, ...]
) -> tuple[str, list[Any]]:
    """NAME=V1,V2 as the name and its values. Each is read as by --set, and may be a list."""
    from evo.experiment.files import parse_overrides

    name, _equals, listed = (part.strip() for part in texts[0].partition("="))
    if len(texts) > 1 or not (name and listed.strip(", ")):
        raise InputError("give --vary once, as NAME=V1,V2,... Fix other settings with --set.")
    values = parse_overrides([f"all=[{listed}]"])["all"]
    if isinstance(values, str):  # not TOML as a whole, as when it has bare words or .5
        words = filter(None, map(str.strip, listed.split(",")))
        values = [_number(parse_overrides([f"one={word}"])["one"]) for word in words]
    return name, values


def _number(value: Any) -> Any:
    return (
        float(value)
        if isinstance(value, str) and re.fullmatch(r"-?(\d+\.|\.\d+)", value)
        else value
    )


run_folder = click.argument("folder", metavar="RUN", type=PATH)
as_json = option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
member = option("--member", type=int, metavar="N", help="Of the front, instead of the champion.")
seed = option("--seed", default=0, help="The same seed gives the same results.")
out = option("--out", type=PATH, metavar="DIR", help="By default, a new one under results/.")
jobs = option("--jobs", type=int, help="Worker processes: all cores by default, 0 for none.")
workers = together(jobs, option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster."))
plot_format = option("--format", default="png", metavar="png|svg|pdf", help="Of the plots.")
overrides = option(
    "--set",
    "overrides",
    multiple=True,
    callback=_overrides,
    metavar="KEY=VALUE",
    help="Change a key, as in optimizer.tournament=4.",
)
changes = together(
    option("--generations", type=int, help="Rescale the phases to this total."),
    option("--population", type=int, help="Candidates in each generation."),
    option("--optimizer", metavar="de|ga|cma|cem", help="The search method."),
    option("--fitness", metavar="FILE.py:FUNCTION", help="Maximise this instead."),
    overrides,
)
