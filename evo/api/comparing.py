"""Give variants the same seeds, budget and objective, and judge their runs."""

import itertools
import math
import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from evo.analysis.comparison import Comparison, SeedResult, judge
from evo.analysis.exports import write_csv
from evo.analysis.held_out import HeldOutSet
from evo.api import studies
from evo.api.studies import Study, Task
from evo.errors import InputError, prefix_input_errors, require_between
from evo.experiment.files import parse_overrides
from evo.experiment.loading import Changes, Source, load_setup
from evo.experiment.setup import Setup
from evo.report import summaries
from evo.runs import migration, storage
from evo.runs.folder import COMPARISON, RunFolder
from evo.search import scoring
from evo.simulation.workers import Workers

TEST = "test.json"


def compare(
    variants: Sequence[str | Path] | Mapping[str, Source],
    *,
    seeds: int = 10,
    seed: int = 0,
    rollouts: int | None = None,
    target: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    progress: bool = True,
    format: str = "png",
    **changes: Unpack[Changes],
) -> Comparison:
    """Run each variant on `seeds` seeds from `seed` on. Call it again to pick up where it stopped.

    A variant is an experiment with any settings after it, as in "cmj@optimizer.kind=cma", or a
    labelled one in a dictionary. The first sets the test episodes, and the budget unless
    `rollouts` does. `target` is the objective that "rollouts to target" refers to.
    """
    from evo.report import comparison_report, style

    style.require_format(format)
    numbers = studies.seed_range(seed, seeds)
    if target is not None and not math.isfinite(target):
        raise InputError("the target must be a finite number.")
    setups = _load(variants, changes)
    first, seed = next(iter(setups.values())), operator.index(seed)
    budget = rollouts or first.experiment.rollouts or sum(first.planned_rollouts())
    setups = {name: _on_budget(setup, budget) for name, setup in setups.items()}
    objective = _shared_objective(setups)
    with studies.resumable() as stack:
        teams = studies.open_teams(jobs, scheduler, seeds * len(setups), stack)
        held_out = HeldOutSet.of(first, seed)
        for name, setup in setups.items():
            with prefix_input_errors(f"in {name}"):
                held_out.require_fit(setup)
                studies.check_setup(setup, seed, teams[0])
        folder = studies.open_folder("compare", out, setups, stack)
        tasks = [
            Task(
                f"{studies.variant_folder(setups, name)}/seed-{number}",
                setup,
                number,
                budget,
                partial(_result, first, setup, objective),
            )
            for number in numbers
            for name, setup in setups.items()
        ]
        results = Study(folder, teams).run(tasks, "compare", progress)
        by_variant = {name: results[i :: len(setups)] for i, name in enumerate(setups)}
        unit = first.terms[next(iter(objective))].unit
        result = judge(by_variant, objective, unit, budget, target)
        caveats = [_caveat(setups, seed), *_failures(by_variant, folder)]
        result = replace(result, caveat=" ".join(filter(None, caveats)), folder=str(folder))
        storage.write_json(folder / COMPARISON, result.record())
        write_csv(result.to_frame(), folder / "comparison.csv")
        comparison_report.draw(result.record(), folder, format)
    return result


def _load(
    variants: Sequence[str | Path] | Mapping[str, Source], changes: Changes
) -> dict[str, Setup]:
    if isinstance(variants, str | Path) or not variants:
        raise InputError("give the variants as a list, such as ['cmj', 'cmj-naive'].")
    pairs = (
        variants.items()
        if isinstance(variants, Mapping)
        else [(str(variant), variant) for variant in variants]
    )
    kinds = (changes.get("optimizer") or "").split(",")
    setups: dict[str, Setup] = {}
    for (name, source), kind in itertools.product(pairs, kinds):
        settings: list[str] = []
        if isinstance(source, str):
            source, *settings = re.split(r"@(?=[^@/\\=]+=)", source)
        overrides = {**(changes.get("overrides") or {}), **parse_overrides(settings)}
        label = f"{name} ({kind.strip()})" if len(kinds) > 1 else name
        if label in setups:
            raise InputError(f"the variant {label!r} is given twice. Remove one.")
        own: Changes = {**changes, "optimizer": kind.strip() or None, "overrides": overrides}
        with prefix_input_errors(f"in {label}"):
            setups[label] = load_setup(source, **own)
    return setups


def _shared_objective(setups: Mapping[str, Setup]) -> dict[str, float]:
    """The weighted terms that every variant's objective has: the same function and weight."""

    def parts(setup: Setup) -> list[tuple[str, float, object]]:
        return [
            (name, weight, setup.meaning(name))
            for name, weight in setup.experiment.objective.items()
        ]

    first, *others = map(parts, setups.values())
    shared = [part for part in first if all(part in other for other in others)]
    if not all(own[0] in shared for own in (first, *others)):  # a penalty alone is no objective
        found = "; ".join(
            f"{name} has {', '.join(setup.experiment.objective)}" for name, setup in setups.items()
        )
        raise InputError(
            f"these variants share no objective: {found}. Give them the same one with "
            "--set objective=TERM or --fitness. If it takes `generation`, give them one length."
        )
    return {name: weight for name, weight, _ in shared}


def _on_budget(setup: Setup, budget: int) -> Setup:
    """The setup with its phases stretched to about `budget` rollouts, which then end the run.

    An experiment whose fixed phases already fit is left alone, so that its runs are its usual ones.
    One that races its candidates would leave some of the budget unspent.
    """
    require_between("rollouts", budget, 1, 10**12)
    experiment = setup.experiment
    length = experiment.generations * budget // sum(setup.planned_rollouts())
    fixed = not (experiment.rollouts or any(phase.until for phase in experiment.phase))
    is_raced = any(
        len(experiment.stages(phase, len(setup.training_sample(phase)))) > 1
        for phase in experiment.phase
    )
    if fixed and not is_raced and length == experiment.generations:
        return setup
    stretched = experiment.rescaled(max(length, len(experiment.phase)))
    return replace(setup, experiment=stretched.model_copy(update={"rollouts": budget}))


def _result(
    first: Setup, setup: Setup, objective: dict[str, float], run: RunFolder, workers: Workers
) -> SeedResult:
    """A run's test, and its champion's progress by the shared objective."""
    test = _test(first, setup, objective, run, workers)
    log = [(line["rollouts"], line["champion"]) for line in run.generations()]
    terms = {name: np.array([champion[name] for _, champion in log], float) for name in objective}
    return SeedResult(
        seed=run.manifest["seed"],
        folder="/".join(run.path.parts[-2:]),
        scores=np.array(test["scores"], float),
        success=test["success"],
        metrics=test["metrics"],
        failures=migration.test_failures(test),
        rollouts=np.array([rollouts for rollouts, _ in log], float),
        champion=scoring.weigh(terms, objective),
        feasible="violations" not in run.champion(),
    )


def _test(
    first: Setup, setup: Setup, objective: dict[str, float], run: RunFolder, workers: Workers
) -> dict[str, Any]:
    """The champion on the first variant's test episodes, kept for the next call."""
    params = run.champion()["params"]
    if (run.path / TEST).exists():
        test = storage.read_json(run.path / TEST, "params", "scores", "success", "metrics")
        if test["params"] == params:
            return test
    held_out = HeldOutSet.of(first, run.manifest["seed"])
    results = held_out.run(setup, setup.space.rows([params]), workers)
    summary = results.summary(slice(None))
    test = {
        "params": params,
        "scores": [scoring.number(score) for score in scoring.weigh(results.terms, objective)],
        "success": summary.success,
        "failures": {kind: getattr(summary, kind) for kind in summaries.FAILURES},
        "metrics": summary.metrics,
    }
    storage.write_json(run.path / TEST, test, indent=None)
    return test


def _caveat(setups: Mapping[str, Setup], seed: int) -> str:
    first, *others = setups
    episodes = {name: setup.validation_episodes(seed) for name, setup in setups.items()}
    if unlike := [name for name in others if episodes[name] != episodes[first]]:
        return (
            f"Validation differs between {first} and {', '.join(unlike)}, so their learning curves "
            "and rollouts to the target are not comparable. Their test scores are."
        )
    return ""


def _failures(results: Mapping[str, Sequence[SeedResult]], folder: Path) -> Iterator[str]:
    """What failed in each variant's searches and tests, which its scores alone would hide."""
    for name, runs in results.items():
        log = (line for run in runs for line in RunFolder(folder / run.folder).generations())
        found = summaries.failures(log)
        tested = {kind: sum(run.failures[kind] for run in runs) for kind in summaries.FAILURES}
        if lost := summaries.failed(tested):
            found.append(f"Of the test episodes, {lost}; each counts as the worst one finished.")
        if missed := sum(not run.feasible for run in runs):
            found.append(
                f"On {missed} of {len(runs)} seeds no candidate met the constraints. Their closest "
                "misses score no higher than the worst test episode of any champion that did."
            )
        if found:
            yield f"In {name}: {' '.join(found)}"
