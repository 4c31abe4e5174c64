"""The results of a sweep, and their summary over seeds."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from evo.analysis import statistics

Control = Literal["fixed", "retuned"]
Estimate = tuple[float, float, float]  # over seeds: the IQM, and its interval's two ends


@dataclass(frozen=True)
class Outcome:
    """One controller on the test episodes of one value."""

    value: Any
    seed: int
    control: Control
    metrics: dict[str, float | None]
    objective: float | None
    failed: int  # episodes that diverged, crashed or timed out; with any, only success has a mean
    folder: str  # of the run that the controller comes from, within the sweep's


@dataclass(frozen=True)
class Sweep:
    """Every metric at each value of one setting, with the control fixed and retuned."""

    experiment: str
    name: str
    unit: str
    values: list[Any]
    seeds: list[int]
    warm: bool  # whether retuning started from the nominal champion
    units: dict[str, str]  # of each metric
    shown: list[str]  # the metrics that lead the table and the report
    outcomes: list[Outcome]
    notes: list[str]
    folder: str

    @classmethod
    def of(cls, record: dict[str, Any], folder: Path) -> Sweep:
        """From sweep.json."""
        record = dict(record)
        outcomes = [Outcome(**outcome) for outcome in record.pop("outcomes")]
        return cls(**record, outcomes=outcomes, folder=str(folder))

    def record(self) -> dict[str, Any]:
        """The sweep as JSON data."""
        return {key: value for key, value in asdict(self).items() if key != "folder"}

    def to_frame(self) -> pd.DataFrame:
        """A row for each value, seed and control, as in sweep.csv."""
        frame = pd.json_normalize([asdict(outcome) for outcome in self.outcomes], max_level=0)
        metrics = pd.DataFrame(frame.pop("metrics").tolist(), dtype=float)
        metrics = metrics.rename(columns={name: f"metrics.{name}" for name in frame})
        return pd.concat([frame.iloc[:, :3], metrics, frame.iloc[:, 3:]], axis=1)

    def curve(self, metric: str, control: Control) -> list[Estimate]:
        """The metric at each value, or NaN if a seed lacks it. Few seeds give their range."""
        samples: dict[str, list[float]] = {repr(value): [] for value in self.values}
        for outcome in self.outcomes:
            if outcome.control == control:
                mean = outcome.metrics.get(metric)
                samples[repr(outcome.value)].append(np.nan if mean is None else mean)
        return [_estimate(np.array(sample or [np.nan])) for sample in samples.values()]


def _estimate(sample: np.ndarray) -> Estimate:
    if np.isnan(sample).any():
        return np.nan, np.nan, np.nan
    low, high = statistics.iqm_interval(sample) or (sample.min(), sample.max())
    return float(statistics.interquartile_mean(sample)), float(low), float(high)
