"""Find the separator, the header and the first row of data, from the top of a text table."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from evo.core import units

Row = list[str]
BODY_ROWS = 20  # the last of the lines that are looked at; they are taken to be data
NUMBER = re.compile(r"[-+−]?(?:\d[\d.,'\u00a0\u202f]*|[.,]\d+)(?:[eE][-+]?\d+)?")
BLANKS = ("", "nan", "na", "n/a")
VISUAL3D_HEADER_ROWS = 5  # file, signal, type, folder and component


@dataclass(frozen=True)
class Layout:
    """How a table is written. A `separator` of " " stands for any run of white space."""

    separator: str
    decimal: str
    width: int
    start: int  # the index of the first line of data
    title: list[Row]  # the rows above the header
    names: Row  # empty if there is no header
    units: Row  # empty if they have no row of their own


def split(line: str, separator: str) -> Row:
    """A line's cells, without the empty ones at its end. A comment's mark is dropped."""
    line = line.removeprefix("#")
    if separator == " ":
        line = " ".join(line.split()).replace(" (", "(").replace(" [", "[")
    cells = [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def count_numbers(row: Row) -> int:
    """How many of the cells are numbers."""
    return sum(bool(NUMBER.fullmatch(cell)) for cell in row)


def find_layout(lines: Sequence[str]) -> Layout | None:
    """The layout of a table that begins with these lines, or None if they hold no numbers."""
    separator = _separator(lines)
    rows = {i: row for i, line in enumerate(lines) if (row := split(line, separator))}
    body = [row for row in rows.values() if count_numbers(row)]
    body = body[len(body) // 2 :][-BODY_ROWS:]
    counts = Counter(i for row in body for i, cell in enumerate(row) if NUMBER.fullmatch(cell))
    numeric = [i for i, count in counts.items() if 2 * count > len(body)]
    if not numeric:
        return None

    def is_data(row: Row) -> bool:
        cells = [row[i] for i in numeric if i < len(row) and row[i].lower() not in BLANKS]
        return count_numbers(cells) == len(cells) > len(numeric) / 2

    def is_header(row: Row) -> bool:
        fits = len(row) == max(numeric) + 1 if separator == " " else len(row) > max(numeric)
        return fits and not count_numbers(row) and (not row[0] or 2 * row.count("") < len(row))

    def is_units(row: Row) -> bool:
        return not count_numbers(row) and any(map(units.is_unit, row))

    # A title block may hold numbers too, but not three full rows of them.
    places, flags = list(rows), [is_data(row) for row in rows.values()]
    first = next((k for k in range(len(flags)) if all(flags[k : k + 3])), len(flags))
    headers = [k for k in range(first) if is_header(rows[places[k]])]
    names, stated, top = Row(), Row(), first
    if visual3d := _find_visual3d_header([rows[i] for i in places[: first + 1]]):
        top, names = visual3d
        first = top + VISUAL3D_HEADER_ROWS
    elif headers:
        top = headers[-1]
        top -= top - 1 in headers and is_units(rows[places[top]])
        names = rows[places[top]]
        if top + 1 < first and is_units(rows[places[top + 1]]):
            stated = rows[places[top + 1]]
        first = top + 1 + bool(stated)  # so that a bad cell just below is reported
    cells = [cell for row in body for cell in row if NUMBER.fullmatch(cell)]
    decimal = (
        ","
        if sum(cell.rfind(",") > cell.rfind(".") for cell in cells)
        > sum("." in cell for cell in cells)
        else "."
    )
    width = max(map(len, [names, *body]))
    start = places[min(first, len(places) - 1)]
    return Layout(separator, decimal, width, start, [rows[i] for i in places[:top]], names, stated)


def _find_visual3d_header(rows: Sequence[Row]) -> tuple[int, Row] | None:
    """Return the index in `rows` at which a Visual3D header starts, and its column names.

    A scalar signal is named as in "FZsum", and a component as in "FP1 FORCE Z". The folder and
    the trial's number are appended only where they distinguish columns.
    """
    for start in range(len(rows) - VISUAL3D_HEADER_ROWS + 1):
        *descriptions, components = rows[start : start + VISUAL3D_HEADER_ROWS]
        is_aligned = all(len(row) == len(components) and not row[0] for row in descriptions)
        if components[0].upper() == "ITEM" and is_aligned:
            break
    else:
        return None
    signals = list(zip(*descriptions, strict=True))[1:]
    files = list(dict.fromkeys(file for file, *_ in signals))
    component_counts = Counter(signals)
    folder_counts = Counter(signal[:-1] for signal in component_counts)
    names = [components[0]]
    for signal, component in zip(signals, components[1:], strict=True):
        file, name, signal_type, folder = signal
        if component_counts[signal] > 1:
            name += f" {signal_type} {component}"
        if folder_counts[signal[:-1]] > 1:
            name += f" {folder}"
        if len(files) > 1:
            name += f" trial {files.index(file) + 1}"
        names.append(name)
    return start, names


def _separator(lines: Sequence[str]) -> str:
    filled = [line for line in lines if any(map(str.isdigit, line))]
    body = filled[len(filled) // 2 :][-BODY_ROWS:]

    for separator in "\t;|":
        if 2 * sum(separator in line for line in body) > len(body):
            return separator
    spaced = [split(line, " ") for line in body if ", " not in line]
    if len(spaced) == len(body) and all(
        count_numbers(row) >= max(2, len(row) - 1) for row in spaced
    ):
        return " "
    # "686,7" is one number, unless the header has two names or the first part counts upward.
    if all(re.fullmatch(r'\s*"?[-+]?\d+(,\d+)?"?\s*', line) for line in body):
        firsts = [int(line.strip(' "').split(",")[0]) for line in body]
        headers = [row for line in lines if (row := split(line, ",")) and not count_numbers(row)]
        two_names = bool(headers) and len(headers[-1]) == 2
        if not (
            two_names or (len(body) > 2 and all(map(int.__lt__, firsts, firsts[1:], strict=False)))
        ):
            return "\t"
    return "," if any("," in line for line in body) else "\t"
