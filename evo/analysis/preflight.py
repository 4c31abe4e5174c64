"""Find what mistakes can be found in an experiment before it has a folder."""

import time
from collections.abc import Sequence
from contextlib import suppress

from evo.analysis.held_out import HeldOutSet
from evo.core.episode import Episode
from evo.errors import InputError
from evo.experiment import patterns
from evo.experiment.episodes import stream
from evo.experiment.setup import Setup
from evo.simulation.measuring import Chunk, PluginError, TermRequest, measure
from evo.simulation.pools import WorkerDied
from evo.simulation.probing import loop_problem
from evo.simulation.repeatability import require_repeatable
from evo.simulation.workers import Workers

CANDIDATES = 2
MAX_CRASHES, MAX_TIMEOUTS = 8, 3  # consecutive random candidates, before the experiment is refused


def preflight(setup: Setup, workers: Workers) -> None:
    """Try a few random candidates on these workers, and raise an `InputError` for any fault."""
    HeldOutSet.check(setup)
    setup.equip(workers)
    phases = setup.experiment.phase
    params = setup.space.decode(stream(0, "check").random((CANDIDATES, setup.space.size)))
    requests = list(dict.fromkeys([*setup.requests(setup.terms), *setup.requests(setup.terms, 0)]))
    by_duration = {(phase.duration, phase.integrator): phase for phase in reversed(phases)}
    try:
        _require_repeatable_trial(setup, workers, requests)
        for phase in by_duration.values():
            episodes = setup.draw(0, "training", 1, phase, progress=0)
            workers.measure(params, episodes, requests, phase.timestep)
            if setup.simulator.stay_within or setup.scene.overrides("simulate"):
                probe = Chunk(
                    params, setup.draw(0, "training", CANDIDATES, phase), (), phase.timestep
                )
                if problem := workers.map(loop_problem, [probe])[0]:
                    raise InputError(problem)
    except PluginError as error:
        raise InputError(error.summary) from error
    except WorkerDied:
        return  # the search counts and explains crashes


def _require_repeatable_trial(
    setup: Setup, workers: Workers, requests: Sequence[TermRequest]
) -> None:
    """Require that some random trial neither crashes nor hangs, and that its result repeats."""
    phase, timeout = setup.experiment.phase[-1], setup.experiment.timeout
    episodes = setup.draw(0, "training", CANDIDATES, phase)
    timeout_count = 0
    for genomes in stream(0, "check").random((MAX_CRASHES, CANDIDATES, setup.space.size)):
        chunk = Chunk(setup.space.decode(genomes), episodes, requests, phase.timestep)
        start_time = time.monotonic()
        with suppress(WorkerDied):
            if timeout_count:  # the repeated simulations may have timed out only in their sum
                workers.map(measure, [chunk.select_first()])
            else:
                workers.map(require_repeatable, [chunk])
            return
        timeout_count += time.monotonic() - start_time >= timeout
        if timeout_count == MAX_TIMEOUTS:
            break
    raise InputError(workers.crash_cause())


def remarks(setup: Setup) -> list[str]:
    """A sentence for each condition of the last phase that validation does not share."""
    experiment = setup.experiment
    last, real, found = experiment.phase[-1], experiment.deployment, []
    for name, source in last.dynamics.items():
        nominal = patterns.parameter(setup.scene, name).nominal if source.ramp else None
        if source.ramp and name not in real.dynamics and source.ramp[1] != nominal:
            found.append(
                f"{name} ramps to {source.ramp[1]:g}, but champions are judged at its nominal "
                f"{nominal:g}. To change that, set validation.dynamics.{name}."
            )
    for name, limit in experiment.limits().items():
        if (own_limit := experiment.limits(last).get(name)) != limit:
            change = f"holds {name} {own_limit}" if own_limit else f"lifts the limit on {name}"
            found.append(f"The last phase {change}, but a champion must have it {limit}.")
    own: Episode = setup.validation_episodes(0)[0]
    for name, source in last.task.items():
        if name not in real.task and source.at(1).extremes() != [own.task.get(name)]:
            found.append(
                f"The last phase sets task.{name}, but champions are judged on the scene's own. "
                f"To change that, set validation.task.{name}."
            )
    return found
