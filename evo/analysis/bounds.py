"""Find the champion's genes that rest on a bound, and what it costs to move them off it."""

from typing import Any

import numpy as np

from evo.experiment.setup import Setup
from evo.search import validation
from evo.simulation.workers import Workers

Record = dict[str, Any]
NEAR = 0.01  # of a gene's range: this close to a bound, it rests there
NUDGE = 0.05  # of its range: how far inward it is moved
FELT = 1e-3  # the least loss that counts, as a share of the objective
MOST_PROBES = 64


def probe_bounds(setup: Setup, seed: int, champion: Record, workers: Workers) -> Record:
    """The contents of bounds.json: each such gene that loses by a nudge inward, worst first."""
    space = setup.space
    params = space.rows([champion["params"]])
    genome = space.encode(params)[0]
    gaps = np.minimum(genome, 1 - genome)
    resting = np.argsort(gaps, kind="stable")[: (gaps < NEAR).sum()]
    probed, genes = resting[:MOST_PROBES], []
    if len(probed):
        nudged = np.tile(genome, (len(probed), 1))
        nudged[range(len(probed)), probed] += np.where(genome[probed] < 0.5, NUDGE, -NUDGE)
        episodes, requests = setup.validation_episodes(seed), setup.requests(setup.terms)
        measured = workers.measure(space.decode(nudged), episodes, requests, every_episode=True)
        losses = champion["objective"] - validation.rate(setup, measured).fitness
        for i, loss in sorted(
            zip(probed.tolist(), losses.tolist(), strict=True), key=lambda p: -p[1]
        ):
            gene, is_low = space.free[i], genome[i] < 0.5
            if FELT * abs(champion["objective"]) < loss < np.inf:
                side, bound = ("lower", gene.low) if is_low else ("upper", gene.high)
                genes.append({"name": gene.name, "side": side, "bound": bound, "loss": loss})
    untried = len(resting) - len(probed)
    return {
        "generation": champion["generation"],
        "nudge": NUDGE,
        "genes": genes,
        "untried": untried,
    }
