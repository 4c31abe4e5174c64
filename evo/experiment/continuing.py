"""Setups that carry on from another run's champion, instead of starting from nothing."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from evo.experiment.schema import Phase, Start
from evo.experiment.setup import Setup, named_terms


def later_phases(setup: Setup) -> list[Phase]:
    """The phases that a taught controller still needs: from the first with the objective's weights.

    They are all of them if the rest would leave a gene untouched, or count on their place in time.
    """
    experiment = setup.experiment
    first = next((i for i, phase in enumerate(experiment.phase) if not phase.weights), 0)
    later = experiment.phase[first:]
    is_timed = any(setup.terms[name].takes_generation for name in named_terms(experiment))
    reach_all = np.any([setup.evolved(phase) for phase in later], axis=0).all()
    return later if reach_all and not (is_timed or experiment.rollouts) else experiment.phase


def continued(setup: Setup, run: Path) -> Setup:
    """The setup's later phases at half their length, starting around the champion of `run`."""
    if (phases := later_phases(setup)) != setup.experiment.phase:
        phases = [
            own.model_copy(update={"generations": -(-own.generations // 2)}) for own in phases
        ]
    changes = {"phase": phases, "start": Start(run=str(run.resolve()))}
    return replace(setup, experiment=setup.experiment.model_copy(update=changes))
