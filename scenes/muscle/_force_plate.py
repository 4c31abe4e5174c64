"""Find the vertical force and the sampling rate in a force plate's export."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import evo
from evo import Array, InputError

from . import _c3d

RATES = (50.0, 20_000.0)  # Hz
LOADED = 100.0  # N between a plate's least and most, for anyone to have stood on it
MOST_LISTED = 40  # columns in a message
SENSORS_PER_PLATE = 4
SENSOR_SUM_TOLERANCE = 0.02  # mean difference from the plate's force, as a fraction of its peak

# These match a column's words, in lower case and with single spaces between them.
TIME = re.compile(r"^t$|\b(time|timestamp|zeit|temps|tempo|tiempo|seconds?|secs?)\b")
COUNTER = re.compile(r"^(sub ?)?(frame|sample|index|item)s?\b")
PLATE = re.compile(
    r"\b(left|right|l|r|a|b|fp|(force ?)?(plate|platform)|ch|(?<!run )(?<!trial )(?<!set )\d+)\b"
)
RUN = re.compile(r"\b(latest|(run|trial|data set) \d+)\b")  # PASCO and Vernier
TOTAL = re.compile(r"\b(total|sum|combined|both)\b")
VERTICAL = re.compile(r"\b((f|force|v?grf) ?z(sum)?|z force|vgrf|vertical|normal force|force vy)\b")
SENSOR = re.compile(r"\bfz ?[1-4]$")
NOT_FORCE = re.compile(r"\b(moment|torque|cop|vel|acc|pos|disp|impulse|power)")
BARE_FORCE = re.compile(r"|z|f|force|grf|load|kraft")  # all of it, but for the plate and the run
STATED_RATE = re.compile(
    r"^(?:(?:sampl\w+|analog|data) ?)?(?:rate|freq\w*)(?:\W*hz)?\W+(\d+(?:[.,]\d+)?) ?(k?)"
    r"|^devices\s+(\d+)",  # Vicon Nexus
    re.MULTILINE,
)


@dataclass(frozen=True)
class Recording:
    """Vertical force in N, upward positive, over all plates."""

    path: Path
    force: Array
    rate: float  # Hz
    columns: str  # that it was read from, in words
    unit_stated: bool
    simulated: bool  # it is one of evo's own replays
    listing: str  # all the file's columns, and how to choose among them


def read(path: Path, rate: float | None = None, columns: Sequence[str] = ()) -> Recording:
    """Read an export. `columns` names or numbers those to add up, each perhaps with a unit."""
    if path.suffix.lower() == ".c3d":
        table, candidates = _c3d.read(path)
    else:
        table = evo.read_table(path, section="Devices")
        candidates = table.columns
    numeric = [column for column in table.columns if column.is_numeric]
    signals = [column for column in numeric if not _is_clock(column)]
    shown = "; ".join([*map(str, signals[:MOST_LISTED]), *["..."] * (len(signals) > MOST_LISTED)])
    listing = f"Its columns of numbers are {shown or 'only times'}. "
    listing += "Name those to add up, as in --columns 2,3."
    candidate_numbers = {column.number for column in candidates}
    chosen = [_named(table, name, listing) for name in columns] or _vertical(
        [column for column in signals if column.number in candidate_numbers]
    )
    if not chosen or len({column.number for column in chosen}) < len(chosen):
        raise InputError(f"{path}: cannot tell which columns hold vertical force. {listing}")
    chosen = [column.in_unit("") if _is_remark(column.unit) else column for column in chosen]
    force = _total(chosen)
    return Recording(
        path,
        force,
        _rate(table, [column for column in numeric if _is_clock(column)], len(force), rate),
        " + ".join(column.header or f"column {column.number}" for column in chosen),
        all(column.unit for column in chosen),
        {"grf_z", "com_z"} <= {column.name for column in signals},
        listing,
    )


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+|\d+", text.lower()))


def _is_remark(unit: str) -> bool:
    """Whether a header's brackets hold something like "left", and so no unit."""
    return bool(unit) and PLATE.sub("", _words(unit)).strip() in ("", "raw", "filtered", "total")


def _is_clock(column: evo.Column) -> bool:
    if column.name:
        return bool(TIME.search(_words(column.name)) or COUNTER.search(column.name))
    steps = (
        np.diff(replace(column, cells=column.cells.iloc[:1000]).numbers())
        if column.number == 1
        else np.zeros(1)
    )
    return bool((steps >= 0).all() and steps.any())


def _named(table: evo.Table, wanted: str, listing: str) -> evo.Column:
    """The column with this header, name or number. A unit in brackets replaces its own."""
    wanted = wanted.strip().lower()
    name, _, unit = (part.strip(" )") for part in wanted.partition("("))
    found = [column for column in table.columns if wanted == column.header.lower()] or [
        column.in_unit(unit or column.unit)
        for column in table.columns
        if name in (column.name, str(column.number))
    ]
    if len(found) != 1:
        raise InputError(f"{table.path}: {len(found)} columns are called {wanted!r}. {listing}")
    return found[0]


def _vertical(signals: Sequence[evo.Column]) -> list[evo.Column]:
    """The columns that are vertical forces by their names or a known layout, or else none."""
    if len(signals) == 1:
        return list(signals)
    if not any(column.name for column in signals):
        return _amti(signals)
    words = {
        column.number: _words(f"{column.name} {column.unit * _is_remark(column.unit)}")
        for column in signals
    }
    kinds = {number: " ".join(PLATE.sub("", text).split()) for number, text in words.items()}
    found = [
        column
        for column in signals
        if VERTICAL.search(kinds[column.number]) and not NOT_FORCE.search(kinds[column.number])
    ] or [
        column
        for column in signals
        if column.name
        and BARE_FORCE.fullmatch(TOTAL.sub("", RUN.sub("", kinds[column.number])).strip())
    ]
    found = _drop_sensor_columns(found)
    totals = [
        column for column in found if re.search(f"{TOTAL.pattern}|zsum", words[column.number])
    ]
    if len(totals or found) == 1:
        return totals or found
    # Plates differ only in their labels. All have one or none has, except in OpenSim's files.
    labelled = {
        kinds[column.number] != words[column.number]
        for column in found
        if not column.name.endswith("_vy")
    }
    alike = len({kinds[column.number] for column in found}) == 1 and len(labelled) <= 1
    return _plates(found) if alike and not totals else []


def _drop_sensor_columns(columns: list[evo.Column]) -> list[evo.Column]:
    """Return `columns` without BioWare's `Fz1` to `Fz4`, if those add up to each plate's `Fz`."""
    sensors = [column for column in columns if SENSOR.search(column.name)]
    plates = [column for column in columns if not SENSOR.search(column.name)]
    if not plates or len(sensors) != SENSORS_PER_PLATE * len(plates):
        return columns
    sensor_sum, plate_sum = (
        np.abs(np.sum([column.numbers("N") for column in group], axis=0))
        for group in (sensors, plates)
    )
    difference = np.nanmean(np.abs(sensor_sum - plate_sum))
    return plates if difference < SENSOR_SUM_TOLERANCE * np.nanmax(plate_sum) else columns


def _amti(signals: Sequence[evo.Column]) -> list[evo.Column]:
    """AMTI NetForce writes no header, and Fx, Fy, Fz, Mx, My and Mz for each plate."""
    if not signals or len(signals) % 6:
        return []
    sizes = np.reshape([column.numbers().abs().mean() for column in signals], (-1, 6)).sum(axis=0)
    return _plates(signals[2::6]) if sizes[2] > 3 * sizes[:2].max() else []


def _plates(columns: Sequence[evo.Column]) -> list[evo.Column]:
    """One or two plates. Among more that were stood on, one may be the others' total."""
    if len(columns) > 2:
        columns = [column for column in columns if np.ptp(column.numbers("N").dropna()) > LOADED]
    return list(columns) if len(columns) <= 2 else []


def _total(plates: Sequence[evo.Column]) -> Array:
    """The sum of the plates' forces, without any unfinished rows at the end."""
    total = np.zeros(len(plates[0].cells))
    for plate in plates:
        force = plate.numbers("N")
        downward = -force.min() > force.max()  # some plates report the force on themselves
        (np.subtract if downward else np.add)(total, force.to_numpy(), out=total)
    missing = np.isnan(total)
    end = len(total) - int(missing[::-1].argmin())
    if missing[:end].any():
        line = plates[0].cells.index[int(missing.argmax())]
        raise InputError(f"{plates[0].path}, line {line}: a force is missing. Fill it in.")
    return total[:end]


def _rate(table: evo.Table, clocks: Sequence[evo.Column], count: int, given: float | None) -> float:
    """Samples a second: by the time column, the title block or the user, who must agree."""
    stated = next(filter(None, (_clock_rate(column, count) for column in clocks)), None)
    title = "\n".join(" ".join(row).lower() for row in table.title)
    if not stated and (found := STATED_RATE.search(title)):
        stated = float((found[1] or found[3]).replace(",", ".")) * (1000 if found[2] else 1)
    if stated and given and abs(given / stated - 1) > 0.01:
        raise InputError(f"{table.path}: the file says {stated:g} Hz, not {given:g}. Drop --rate.")
    if (rate := stated or given) is None:
        raise InputError(f"{table.path} has no time column. Give its sampling rate with --rate HZ.")
    if not RATES[0] * 0.999 <= rate <= RATES[1] * 1.001:
        raise InputError(
            f"{table.path}: the rate must be {RATES[0]:g} to {RATES[1]:g} Hz, not {rate:g}. "
            "Check the unit of time."
        )
    return rate


def _clock_rate(clock: evo.Column, count: int) -> float | None:
    """The rate by a column of times. None for one that may merely count the samples."""
    if COUNTER.search(clock.name) and not TIME.search(_words(clock.name)):
        return None
    times = clock.numbers("s").iloc[:count]
    if times.isna().any():
        raise InputError(
            f"{clock.path}, line {times.isna().idxmax()}: a time is missing. Fill it in."
        )
    steps = np.diff(times)
    step = float(steps.mean()) if len(steps) else 0.0
    if not step or (step > 1.001 / RATES[0] and not clock.name):
        return None
    rounding = steps[steps > 0].min(initial=np.inf)  # times may be rounded to more than a step
    tolerance = rounding if 1.1 * step < rounding < np.inf else 0.9 * step
    if np.abs(steps - step).max() >= tolerance:
        worst = int(np.abs(steps - step).argmax())
        raise InputError(
            f"{clock.path}, line {times.index[worst + 1]}: time jumps or repeats here. "
            "Export one unbroken recording."
        )
    in_milliseconds = not clock.unit and step > 1.001 / RATES[0]
    return (1000 if in_milliseconds else 1) / step
