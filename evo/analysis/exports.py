"""Rollouts and tables in other programs' formats."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evo.core.rollout import Rollout
from evo.runs.outputs import require_replaceable
from evo.runs.storage import write_bytes
from evo.simulation.protocols import DrivesOpenSim
from evo.simulation.scene import Scene

MOT_MARKER = [b"evo", b"version=1"]  # the first two lines
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table whose text stays text in a spreadsheet."""
    write_bytes(path, _format_csv(table))


def check_csv_path(rollout: Rollout, path: Path) -> None:
    """Raise `InputError` if `path` holds anything but a CSV of the channels of `rollout`."""
    header = _format_csv(pd.DataFrame(columns=list(rollout), dtype=float))
    require_replaceable(
        path, "earlier CSV of these channels", lambda content: content.startswith(header)
    )


def check_mot_path(scene: Scene, path: Path) -> None:
    """Raise `InputError` if `write_mot` would replace a file that it did not write."""
    for file in _list_mot_paths(scene, path):
        require_replaceable(
            file, "motion file that evo wrote", lambda content: content.split()[:2] == MOT_MARKER
        )


def _list_mot_paths(scene: Scene, path: Path) -> list[Path]:
    has_forces = isinstance(scene, DrivesOpenSim)
    return [path, path.with_stem(f"{path.stem}_grf")] if has_forces else [path]


def _format_csv(table: pd.DataFrame) -> bytes:
    text = {str(name): table[name].map(_inert) for name in table.select_dtypes(exclude="number")}
    safe = table.assign(**text).rename(columns=_inert)
    return safe.to_csv(index=False, float_format="%.12g", lineterminator="\n").encode()


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def write_mot(scene: Scene, rollout: Rollout, path: Path) -> list[Path]:
    """Write OpenSim's storage format, with angles in degrees as its tools expect.

    A scene that drives a model adds its coordinates, and a second file for the ground force.
    """
    table = rollout.to_frame()
    for name in rollout:
        if scene.unit(name).startswith("rad"):
            table[name] = np.degrees(table[name])
    tables = {path: table}
    if isinstance(scene, DrivesOpenSim):
        coordinates, forces = scene.opensim(rollout)
        tables[path] = table.assign(**coordinates)
        tables[_list_mot_paths(scene, path)[1]] = table[["time"]].assign(**forces)
    for file, own in tables.items():
        own = own.rename(columns=lambda name: "_".join(_inert(name).split()))
        header = ["evo", "version=1", f"nRows={len(own)}", f"nColumns={own.shape[1]}"]
        body = own.to_csv(sep="\t", index=False, float_format="%.8f", lineterminator="\n")
        write_bytes(file, "\n".join([*header, "inDegrees=yes", "endheader", body]).encode())
    return list(tables)


def history_frame(log: list[dict[str, Any]]) -> pd.DataFrame:
    """The log with a row for each generation and dotted column names, without its lists."""
    lines = [{k: v for k, v in line.items() if not isinstance(v, list)} for line in log]
    table = pd.json_normalize(lines)
    return table.astype({name: float for name in table if "." in str(name)})
