"""Read a C3D file's forces as a table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import evo
from evo import InputError

# By FORCE_PLATFORM:TYPE: the number of channels, and the indices of the calibrated outputs whose
# sum is the force along the platform's normal.
CHANNEL_COUNTS = {1: 6, 2: 6, 3: 8, 4: 6, 5: 8, 6: 12, 7: 8}
NORMAL_OUTPUTS = {
    1: [2],
    2: [2],
    3: [4, 5, 6, 7],
    4: [2],
    5: [2],
    6: [2, 5, 8, 11],
    7: [4, 5, 6, 7],
}
CALIBRATED_TYPES = (4, 5, 6, 7)  # whose channels are multiplied by CAL_MATRIX


def read(path: Path) -> tuple[evo.Table, list[evo.Column]]:
    """Return the table in the C3D file at `path`, and the columns to seek the vertical force in.

    The table has each force platform's force along its own normal, then the analog channels.
    The force is sought in the platforms, or in every column unless all platforms can be computed.
    """
    import pandas as pd

    try:
        import ezc3d
    except ImportError:
        raise InputError(f"{path}: C3D files need ezc3d. Run: pip install '.[c3d]'") from None
    evo.Table.require_readable(path)
    try:
        file = ezc3d.c3d(str(path))
    except (OSError, ValueError, RuntimeError, IndexError) as error:
        raise InputError(f"{path}: this is not a readable C3D file ({error}).") from None
    analog, platforms = (file["parameters"].get(name, {}) for name in ("ANALOG", "FORCE_PLATFORM"))
    samples = file["data"]["analogs"][0]
    labels, units = (
        [*_get_parameter(analog, name), *[""] * len(samples)] for name in ("LABELS", "UNITS")
    )

    platform_count = int(next(iter(_get_parameter(platforms, "USED")), 0))
    signals = []
    for index in range(platform_count):
        weights = _get_channel_weights(platforms, index, units[: len(samples)])
        if weights:
            force = sum(weight * samples[channel] for channel, weight in weights.items())
            main_channel = max(weights, key=lambda channel: abs(weights[channel]))
            stated_units = [*_get_parameter(platforms, "UNITS")[:1], units[main_channel]]
            unit = next((unit for unit in stated_units if _is_force_unit(path, unit)), "")
            signals.append((f"Plate {index + 1} vertical", force, unit))
    has_all_platforms = 0 < len(signals) == platform_count
    signals += zip(labels, samples, units, strict=False)
    columns = [
        evo.Column.of(path, number, name, pd.Series(values), unit)
        for number, (name, values, unit) in enumerate(signals, 1)
    ]

    # The header's rate derives from the markers' rate, which may be 0 in a file without markers.
    rates = [file["header"]["analogs"]["frame_rate"], *_get_parameter(analog, "RATE")]
    title = [["rate", str(rate)] for rate in rates if rate > 0]
    table = evo.Table(path, title, columns)
    return table, columns[:platform_count] if has_all_platforms else columns


def _get_parameter(group: Mapping[str, Any], name: str) -> Any:
    """Return a parameter's array or list of strings, which is empty if the parameter is absent."""
    return group[name]["value"] if name in group else []


def _get_channel_weights(
    platforms: Mapping[str, Any], index: int, units: Sequence[str]
) -> dict[int, float]:
    """Return each analog channel's coefficient in the normal force of platform `index`.

    `units` has one entry per analog channel. The result is empty if the platform's type is
    unknown, or its parameters are incomplete.
    """
    types = np.ravel(_get_parameter(platforms, "TYPE"))
    channel_table = np.asarray(_get_parameter(platforms, "CHANNEL"), dtype=int)
    if index >= len(types) or types[index] not in CHANNEL_COUNTS or not channel_table.size:
        return {}
    platform_type = int(types[index])
    channel_count, outputs = CHANNEL_COUNTS[platform_type], NORMAL_OUTPUTS[platform_type]
    channel_table = channel_table.reshape(len(channel_table), -1)
    channels = channel_table[:channel_count, index : index + 1].ravel() - 1
    if len(channels) < channel_count or channels.min() < 0 or channels.max() >= len(units):
        return {}

    matrices = np.atleast_3d(_get_parameter(platforms, "CAL_MATRIX"))
    matrix = matrices[:, :channel_count, index : index + 1]
    if platform_type in CALIBRATED_TYPES and matrix.any():
        if len(matrix) <= max(outputs) or matrix.shape[1] < channel_count:
            return {}
        weights = matrix[outputs, :, 0].sum(axis=0)
        return dict(zip(channels.tolist(), weights.tolist(), strict=True))
    # Without a matrix the channels are the outputs, except that type 5 has only raw sensors.
    if platform_type == 5 or len({units[channel] for channel in channels[outputs]}) > 1:
        return {}
    return dict.fromkeys(channels[outputs].tolist(), 1.0)


def _is_force_unit(path: Path, unit: str) -> bool:
    """Whether `unit` converts to N. Many files state volts for channels that are scaled to N."""
    import pandas as pd

    try:
        evo.Column.of(path, 1, "", pd.Series([1.0]), unit).numbers("N")
    except InputError:
        return False
    return bool(unit)
