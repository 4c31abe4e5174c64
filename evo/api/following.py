"""A run's follow-up: the same search on other seeds, and its body tuned for another objective."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from evo.api.driving import LARGEST_SEED
from evo.api.studies import Study, Task
from evo.core.genes import GeneSpace
from evo.core.names import matching
from evo.experiment.continuing import continued
from evo.experiment.schema import GeneSettings
from evo.experiment.setup import Setup
from evo.runs import storage
from evo.runs.folder import FOLLOW_UP, Record, RunFolder
from evo.simulation.workers import Workers

FOLDER = "follow-up"
SEED_STRIDE = 1_000_003  # so that runs on neighbouring seeds share no repeat


def follow_up(run: RunFolder, setup: Setup, workers: Workers, progress: bool) -> None:
    """Do what the experiment's `[follow_up]` asks, or what is left of it, and save the results."""
    if not (plan := setup.experiment.follow_up):
        return
    champion, seed = run.champion(), run.manifest["seed"]
    independent = {"follow_up": None, "start": None}  # a shared start would make them agree
    plain = replace(setup, experiment=setup.experiment.model_copy(update=independent))
    runs = []
    for i in range(plan.repeats):
        # Searches that all began with one body could agree on it for that reason alone.
        body = setup.space.decode(np.full((1, setup.space.size), (i + 0.5) / plan.repeats))[0]
        repeat = _with_body(plain, setup.space.named(body), fixed=False)
        runs.append(
            (f"repeat-{i + 1}", repeat, (seed + (i + 1) * SEED_STRIDE) % (LARGEST_SEED + 1))
        )
    if plan.retune:
        retuned = _aimed_at(plan.retune, continued(plain, run.path))
        retuned = _with_body(retuned, champion["params"], fixed=True)
        runs.append((f"retuned-from-{champion['generation']}", retuned, seed))
    tasks = [
        Task(f"{FOLDER}/{name}", own, number, sum(own.planned_rollouts()), _outcome)
        for name, own, number in runs
    ]
    found = Study(run.path, [workers]).run(tasks, "follow-up", progress) if tasks else []
    record = {
        "generation": champion["generation"],
        "estimates": matching(plan.estimates, setup.terms, "term", "follow_up.estimates"),
        "searches": [_outcome(run, workers) | {"folder": "."}, *found[: plan.repeats]],
        "retuned": found[-1] if plan.retune else None,
    }
    storage.write_json(run.path / FOLLOW_UP, record)


def _outcome(run: RunFolder, _: Workers) -> Record:
    champion = run.champion()
    scores = {key: champion[key] for key in ("objective", "metrics")}
    return {"folder": f"{FOLDER}/{run.path.name}", "seed": run.manifest["seed"], **scores}


def _aimed_at(objective: dict[str, float], setup: Setup) -> Setup:
    """The setup with every phase, and every gene, given over to this objective."""
    unset = dict.fromkeys(("weights", "evolve", "duration", "until"))
    phases = [phase.model_copy(update=unset) for phase in setup.experiment.phase]
    changes = {"objective": objective, "pareto": {}, "phase": phases}
    return replace(setup, experiment=setup.experiment.model_copy(update=changes))


def _with_body(setup: Setup, params: Mapping[str, float], fixed: bool) -> Setup:
    """The setup with the genes that set the model starting at `params`, or fixed there."""
    genes, settings = [], dict(setup.experiment.genes)
    for gene in setup.space.genes:
        if gene.sets:
            value = params[gene.name]
            low, high = (value, value) if fixed else (gene.low, gene.high)
            gene = replace(gene, low=low, high=high, start=value)
            own = settings.pop(gene.name, GeneSettings())  # so that it comes after any pattern
            settings[gene.name] = own.model_copy(update={"range": (low, high), "start": value})
        genes.append(gene)
    experiment = setup.experiment.model_copy(update={"genes": settings})
    return replace(setup, experiment=experiment, space=GeneSpace(genes))
