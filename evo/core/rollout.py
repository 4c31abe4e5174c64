"""One simulated episode, as fitness terms see it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from evo.core import Array
from evo.core.episode import Episode
from evo.core.on_demand import on_demand
from evo.errors import ChannelError, InputError, unknown

if TYPE_CHECKING:
    import pandas as pd

TIME_TOLERANCE = 1e-9  # s; sample times carry rounding error


@dataclass(frozen=True, eq=False, repr=False)
class Rollout:
    """Named, read-only arrays over `rollout["time"]`, in SI units and radians."""

    channels: Mapping[str, Array]
    constants: Mapping[str, float] = field(default_factory=dict)  # such as the body's weight
    params: Mapping[str, float] = field(default_factory=dict)  # the controller's genes
    episode: Episode = field(default_factory=Episode)
    state: Mapping[str, Array] = field(default_factory=dict)  # qpos, qvel, action: (samples, n)
    diverged: bool = False
    events: Mapping[str, float] = field(default_factory=dict)  # s; infinite for one that never came
    ended: str = ""  # why the episode ended before its time was up, if it did

    def __getitem__(self, name: str) -> Array:
        try:
            view = self.channels[name].view()
        except KeyError:
            raise ChannelError(unknown("channel", name, self.channels)) from None
        view.flags.writeable = False
        return view

    def __iter__(self) -> Iterator[str]:
        return iter(self.channels)

    def __repr__(self) -> str:
        return f"<Rollout: {len(self['time'])} samples of {', '.join(self)}>"

    def window(self, start: float = 0.0, end: float = np.inf) -> Rollout:
        """The samples from `start` to `end` seconds, both included.

        If the episode ended before `start`, or its phase cut it short, that is the last sample.
        """
        time = self["time"]
        first, stop = np.searchsorted(time, [start - TIME_TOLERANCE, end + TIME_TOLERANCE])
        if first == len(time) and start <= end and (self.ended or self.episode.duration):
            first -= 1
        if first >= stop:
            raise InputError(
                f"the window from {start:g} to {end:g} s has no samples. "
                f"The rollout runs from {time[0]:g} to {time[-1]:g} s."
            )
        return self.take(slice(first, stop))

    def take(self, samples: slice | NDArray[np.intp]) -> Rollout:
        """The samples at the given indices."""
        channels = on_demand(self.channels, lambda name: self.channels[name][samples])
        state = {name: values[samples] for name, values in self.state.items()}
        return replace(self, channels=channels, state=state)

    def to_frame(self) -> pd.DataFrame:
        """A DataFrame with a column for each channel."""
        import pandas as pd  # here, since workers should not pay for it

        return pd.DataFrame(dict(self.channels))
