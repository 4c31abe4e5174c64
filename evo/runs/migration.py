"""Bring what format 1 wrote up to date, in memory. Anything newer passes through unchanged.

A resumed run has files and log lines of both formats, so each is judged by its own keys.
"""

from typing import Any

import numpy as np

from evo.locations import BUILTIN, is_builtin, portable
from evo.simulation.workers import Failure

Record = dict[str, Any]


def log_line(line: Record) -> Record:
    """Format 1 did not tell timeouts from crashes, nor say why a validation failed."""
    failures = ["unknown"] if line["objective"].get("validated", 0) is None else []
    return {
        "timed_out": 0,
        "validation_failures": failures,
        "dropped": 0,
        "binding_constraints": [],
        "binding_penalties": [],
    } | line


def experiment(record: Record) -> Record:
    """Format 1 gave every candidate every episode."""
    settings = record.get("optimizer")
    return (
        record | {"optimizer": {"racing": False} | settings}
        if isinstance(settings, dict)
        else record
    )


def evaluation(record: Record) -> Record:
    """Format 1 counted every failed episode as diverged, and kept metrics only in all."""
    groups = [summary for group in record.get("groups", {}).values() for summary in group.values()]
    sides = filter(None, [record.get("inside"), record.get("outside")])
    for summary in [record, *record["cells"], *sides, *groups]:
        summary.setdefault("crashed", 0)
        summary.setdefault("timed_out", 0)
        summary.setdefault("metrics", {})
    trained: dict[str, list[Any]] = {}  # all that it knew of training were the cells inside it
    for cell in record["cells"]:
        for name, value in cell["dynamics"].items():
            trained.setdefault(name, []).extend([[value, value]] * cell["inside"])
    return {"changed": [], "trained": trained, "headline": None, "metric": None} | record


def motion(record: Record) -> Record:
    """Format 1 had no front, and did not say which charts run on the player's clock."""
    for chart in record["charts"]:
        chart.setdefault("clock", [1, 0] if chart["x_label"].startswith("Time (s)") else None)
    return {"members": []} | record


def findings(record: Record) -> Record:
    """Format 1 had only the table and the charts."""
    return {"summary": "", "refines": []} | record


def test_failures(test: Record) -> dict[str, int]:
    """The failed episodes in a comparison's test.json, which format 1 did not count."""
    return test.get(
        "failures", {"diverged": test["scores"].count(None), "crashed": 0, "timed_out": 0}
    )


def builtin_file(name: str) -> str:
    """Where a built-in that a run recorded is now. Format 1 had no folders by subject."""
    if not is_builtin(name) or (BUILTIN / name).exists():
        return name
    root, *_, file = name.split("/")
    return next((portable(path) for path in (BUILTIN / root).rglob(file)), name)


def checkpoint(header: Record, arrays: dict[str, Any]) -> tuple[Record, dict[str, Any]]:
    """Format 1 kept two flags, `diverged` and `crashed`, in place of `failures`.

    It also called an episode's seed a recipe, and had no genomes apart from the optimizer's.
    """
    header = {"front": [], "reference": None, "margins": {}, "verdicts": {}} | header
    header.setdefault("failed_generation_count", 0)  # before 0.3.0, one ended the run
    for entry in header["progress"]["pool"]:
        if "recipe" in entry:
            entry["seed"] = entry.pop("recipe")
    if "population.ranked" not in arrays:
        order = np.argsort(-arrays["optimizer.fitness"], kind="stable")
        arrays["population.ranked"] = arrays["optimizer.population"][order]
    for name in ("B", "BD", "diagD"):  # CMA-ES now works these out from its covariance
        arrays.pop(f"optimizer.{name}", None)
    for memo in [key.removesuffix(".crashed") for key in arrays if key.endswith(".crashed")]:
        diverged, crashed = arrays.pop(f"{memo}.diverged"), arrays.pop(f"{memo}.crashed")
        failures = np.where(crashed[:, None], Failure.CRASHED, diverged * Failure.DIVERGED)
        arrays[f"{memo}.failures"] = failures.astype(np.int8)
    return header, arrays
