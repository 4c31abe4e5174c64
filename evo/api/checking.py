"""Try an experiment out without running it."""

import time
from dataclasses import asdict
from typing import Unpack

from evo.analysis.conformance import faults
from evo.analysis.preflight import preflight, remarks
from evo.errors import require_between
from evo.experiment import patterns
from evo.experiment.episodes import stream
from evo.experiment.loading import Changes, Source, load_setup
from evo.experiment.setup import Setup, named_terms
from evo.runs import provenance
from evo.runs.folder import Record
from evo.search import scoring
from evo.search.evolution import Evolution
from evo.simulation.channels import control_names
from evo.simulation.models import keyframe_id
from evo.simulation.scene import Scene
from evo.simulation.workers import MOST_JOBS, Workers, usable_cores

SHOWN, TIMED = 3, 16  # random candidates


def check(experiment: Source, jobs: int | None = None, **changes: Unpack[Changes]) -> Record:
    """An experiment's genes, channels, terms on a few candidates, faults and expected run time."""
    require_between("jobs", jobs or 0, 0, MOST_JOBS)
    with Workers(0 if jobs == 0 else 1) as workers:  # only a worker process has a timeout
        setup = load_setup(experiment, **changes)
        Evolution(setup, 0, provenance.ancestors(setup.experiment.start))
        preflight(setup, workers)
        params = setup.space.decode(stream(0, "check").random((SHOWN, setup.space.size)))
        episodes = setup.draw(0, "training", 1)
        values = workers.measure(params, episodes, setup.requests(setup.terms)).values[:, 0]
        search_seconds = _search_seconds(setup, workers)
    rollout = next(setup.simulator.simulate(params[:1], episodes))
    cores, follow_up = jobs or usable_cores(), setup.experiment.follow_up
    return {
        "name": setup.name,
        "genes": [asdict(gene) for gene in setup.space.genes],
        "channels": {name: setup.scene.unit(name) for name in rollout},
        "constants": list(rollout.constants),
        "objective": dict(setup.experiment.objective),
        "patterns": {
            key: list(patterns.covered(setup.scene, key))
            for phase in (*setup.experiment.phase, setup.experiment.deployment)
            for key in phase.dynamics
            if patterns.is_pattern(setup.scene, key)
        },
        "dynamics": {
            name: {"nominal": parameter.nominal, "unit": parameter.unit}
            for name, parameter in setup.scene.parameters().items()
        },
        "disturbances": list(setup.scene.disturbances),
        "start": _start(setup.scene),
        "terms": {
            name: {"unit": term.unit, "values": [scoring.number(value) for value in column]}
            for (name, term), column in zip(setup.terms.items(), values.T, strict=True)
        },
        "controls": list(setup.scene.action_ranges) or control_names(setup.scene.model),
        "task": list(episodes[0].task),
        "remarks": remarks(setup),
        "faults": list(faults(setup)),
        "rollouts": sum(setup.planned_rollouts()),
        "jobs": cores,
        "seconds": search_seconds / cores,
        "follow_up_searches": follow_up.repeats + bool(follow_up.retune) if follow_up else 0,
    }


def _start(scene: Scene) -> str:
    """What an episode starts from, in words; nothing for a scene with a loop of its own."""
    if scene.overrides("simulate"):
        return ""
    start = "the model's default pose, as it has no keyframe"
    if (key := keyframe_id(scene.model, scene.keyframe)) >= 0:
        start = f"the keyframe {scene.model.key(key).name or key!r}"
    return start + (", with any changes that the scene makes" if scene.overrides("reset") else "")


def _search_seconds(setup: Setup, workers: Workers) -> float:
    """The time for each phase's rollouts on one core, from a sample of random candidates."""
    params = setup.space.decode(stream(0, "check").random((TIMED, setup.space.size)))
    requests, total = setup.requests(named_terms(setup.experiment)), 0.0
    for phase, count in zip(setup.experiment.phase, setup.planned_rollouts(), strict=True):
        started = time.perf_counter()
        workers.measure(params, setup.draw(0, "training", 1, phase), requests, phase.timestep)
        total += (time.perf_counter() - started) / TIMED * count
    return total
