"""The units that a table's header may state."""

from evo.errors import InputError

_POUND, _KILOGRAM = 4.4482216152605, 9.80665  # N, as forces
_FACTORS: dict[str, dict[str, float]] = {
    # to each SI unit, from spellings in lower case without spaces or dots
    "s": {"s": 1, "sec": 1, "secs": 1, "seconds": 1, "min": 60, "ms": 1e-3, "msec": 1e-3}
    | {"milliseconds": 1e-3, "us": 1e-6, "μs": 1e-6, "ns": 1e-9},
    "m": {"m": 1, "metres": 1, "meters": 1, "cm": 1e-2, "mm": 1e-3, "in": 0.0254, "ft": 0.3048},
    "m/s": {"m/s": 1, "cm/s": 1e-2, "mm/s": 1e-3, "km/h": 1 / 3.6, "ft/s": 0.3048},
    "N": {"n": 1, "newton": 1, "newtons": 1, "kn": 1e3, "kg": _KILOGRAM, "kgf": _KILOGRAM}
    | dict.fromkeys(("lb", "lbs", "lbf", "pounds"), _POUND),
    "N s": {"ns": 1, "kgm/s": 1},
}
_UNCALIBRATED = ("v", "mv", "volts", "counts", "bw")  # units, but of no known size


def _spelling(unit: str) -> str:
    return "".join(letter for letter in unit.casefold() if letter not in " .·*()[]")


def is_unit(text: str) -> bool:
    """Whether a word in a header is recognisably a unit."""
    return any(_spelling(text) in known for known in (*_FACTORS.values(), _UNCALIBRATED))


def factor(unit: str, si_unit: str, where: str) -> float:
    """What to multiply a value in `unit` by to get it in `si_unit`."""
    known = _FACTORS[si_unit]
    if _spelling(unit) not in known:
        raise InputError(
            f"{where}: the unit {unit!r} cannot be converted to {si_unit}. "
            f"Use one of: {', '.join(known)}."
        )
    return known[_spelling(unit)]
