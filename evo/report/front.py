"""A run's front of trade-offs, as charts."""

import itertools
from collections.abc import Mapping, Sequence

from evo.report import history
from evo.report.panels import Lines, Series, Sheet
from evo.report.summaries import spaced, with_unit
from evo.runs.folder import Record


def sheet(
    members: Sequence[Record], log: history.Log, terms: Sequence[str], units: Mapping[str, str]
) -> Sheet:
    """Each pair of terms over the front, with some members' numbers; then the hypervolume."""
    numbered, panels = spaced(len(members)), []
    notes = [str(i) if i in numbered else "" for i in range(len(members))]
    for up, across in itertools.combinations(terms, 2):
        x, y = ([member["metrics"][name] for member in members] for name in (across, up))
        points = Series("", x, y, dots=True, joined=False, notes=notes)
        labels = with_unit(across, units[across]), with_unit(up, units[up])
        panels.append(Lines(*labels, [points], chooses="member"))
    return Sheet([*panels, history.hypervolume(log)], columns=2, height=3.6)
