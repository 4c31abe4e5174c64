"""Vary one setting, and test each value with the nominal control and with its own."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack, get_args

import numpy as np

from evo.analysis.exports import write_csv
from evo.analysis.held_out import HeldOutSet
from evo.analysis.sweep import Control, Outcome, Sweep
from evo.api import studies
from evo.api.studies import Study, Task
from evo.core.names import matching
from evo.errors import InputError, prefix_input_errors, require_between, unknown
from evo.experiment import patterns
from evo.experiment.continuing import continued, later_phases
from evo.experiment.loading import Changes, Source, load_setup
from evo.experiment.schema import Experiment
from evo.experiment.setup import Setup
from evo.report import summaries
from evo.runs import storage
from evo.runs.folder import SWEEP, RunFolder
from evo.search import scoring
from evo.simulation.workers import Workers

MOST_VALUES = 200
NOMINAL = "nominal"
# These change the question. Any other setting changes the search, which must then be seen whole.
WARM_TABLES = ("dynamics", "options", "genes", "objective", "constraints")


def sweep(
    experiment: Source,
    name: str,
    values: Iterable[Any],
    *,
    seeds: int = 3,
    seed: int = 0,
    metrics: Sequence[str] | str = (),
    cold: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    progress: bool = True,
    format: str = "png",
    **changes: Unpack[Changes],
) -> Sweep:
    """Give `name` each of the `values`, on each seed. Call it again to pick up where it stopped.

    `name` is a dynamics parameter, a gene or any key of `overrides`. `metrics` are those to lead
    the report with. With `cold`, no retuning starts from the nominal champion.
    """
    from evo.report import style, sweep_report

    style.require_format(format)
    numbers, values = studies.seed_range(seed, seeds), _listed(values)
    nominal = load_setup(experiment, **changes)
    key = _key(nominal, name)
    variants = {}
    for value in values:
        overrides = {**(changes.get("overrides") or {})}
        overrides.pop(key, None)  # so that it is applied last
        own: Changes = {**changes, "overrides": overrides | {key: value}}
        label = f"{name}={value}"
        with prefix_input_errors(f"at {label}"):
            variants[label] = load_setup(experiment, **own)
    units = {term.name: term.unit for own in variants.values() for term in own.terms.values()}
    wanted = [metrics] if isinstance(metrics, str) else metrics
    shown = matching(wanted or list(nominal.experiment.objective)[:1], units, "metric", "metric")
    warm = not cold and all(_can_continue(nominal, own, key) for own in variants.values())

    with studies.resumable() as stack:
        teams = studies.open_teams(jobs, scheduler, seeds * len(values), stack)
        studies.check_setup(nominal, seed, teams[0])
        for label, setup in variants.items():
            with prefix_input_errors(f"at {label}"):
                studies.check_setup(setup, seed, teams[0])
        plan = {NOMINAL: nominal} | {
            f"{label}{' warm' * warm}": own for label, own in variants.items()
        }
        folder = studies.open_folder("sweep", out, plan, stack)
        tasks = list(_tasks(folder, plan, values, numbers, warm))
        found = Study(folder, teams).run(tasks, "sweep", progress)
        outcomes = [outcome for own in found for outcome in own]
        outcomes.sort(key=lambda outcome: values.index(outcome.value))
        table, _, varied = key.partition(".")
        result = Sweep(
            experiment=nominal.name,
            name=name,
            unit=patterns.parameter(nominal.scene, varied).unit if table == "dynamics" else "",
            values=values,
            seeds=list(numbers),
            warm=warm,
            units=units,
            shown=shown,
            outcomes=outcomes,
            notes=[
                *_notes(folder, tasks, outcomes, len(values) * seeds),
                *_unsuccessful(nominal, outcomes),
            ],
            folder=str(folder),
        )
        storage.write_json(folder / SWEEP, result.record())
        write_csv(result.to_frame(), folder / "sweep.csv")
        sweep_report.draw(result, folder, format)
    return result


def _listed(values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError("give the values as a list, such as [0.8, 1.0, 1.2].")
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    require_between("the number of values", len(plain), 1, MOST_VALUES)
    for value in plain:
        if plain.count(value) > 1:
            raise InputError(f"the value {value!r} is given twice. Remove one.")
    return [str(value) if isinstance(value, Path) else value for value in plain]


def _key(setup: Setup, name: str) -> str:
    """The setting that a name stands for."""
    known = {parameter: f"dynamics.{parameter}" for parameter in setup.scene.parameters()}
    known |= {gene: f"genes.{gene}.range" for gene in setup.space.names}
    if name in known or "." in name or name in Experiment.model_fields:
        return known.get(name, name)
    if patterns.covered(setup.scene, name):
        return f"dynamics.{name}"
    raise InputError(
        f"{unknown('dynamics parameter or gene', name, known)} "
        "Give any other setting as for --set, such as options.NAME."
    )


def _can_continue(nominal: Setup, variant: Setup, key: str) -> bool:
    """Whether the nominal champion is a fair start that spares the variant some phases."""
    return (
        key.partition(".")[0] in WARM_TABLES
        and variant.space.names == nominal.space.names
        and len(later_phases(variant)) < len(variant.experiment.phase)
    )


def _tasks(
    folder: Path, plan: Mapping[str, Setup], values: Sequence[Any], seeds: range, warm: bool
) -> Iterator[Task]:
    """Every nominal run first, so that no core waits long for one."""
    places = {label: studies.variant_folder(plan, label) for label in plan}
    rollouts = sum(plan[NOMINAL].planned_rollouts())
    for seed in seeds:
        yield Task(f"{places[NOMINAL]}/seed-{seed}", plan[NOMINAL], seed, rollouts, lambda *_: [])
    for seed in seeds:
        origin = f"{places[NOMINAL]}/seed-{seed}"
        for label, value in zip(list(plan)[1:], values, strict=True):
            setup = continued(plan[label], folder / origin) if warm else plan[label]
            test = partial(_test, plan[label], value, RunFolder(folder / origin))
            cost = sum(setup.planned_rollouts())
            yield Task(f"{places[label]}/seed-{seed}", setup, seed, cost, test, after=origin)


def _test(
    setup: Setup, value: Any, nominal: RunFolder, retuned: RunFolder, workers: Workers
) -> list[Outcome]:
    """Both champions on the same test episodes. The nominal one needs the same genes for it."""
    seed, outcomes = retuned.manifest["seed"], []
    held_out = HeldOutSet.of(setup, seed)
    pinned = {gene.name: gene.low for gene in setup.space.genes if gene not in setup.space.free}
    runs: dict[Control, RunFolder] = {"fixed": nominal, "retuned": retuned}
    for control, run in runs.items():
        if (params := run.champion()["params"]).keys() == set(setup.space.names):
            results = held_out.run(setup, setup.space.rows([params | pinned]), workers)
            # A mean over only the episodes that finished would be biased toward a harmful value.
            metrics = {
                name: scoring.number(values.mean()) for name, values in results.terms.items()
            }
            if results.success is not None and results.failures.any():
                metrics[setup.experiment.evaluation.success] = float(results.success.mean())
            objective = scoring.number(results.objective.mean())
            failed = int(np.count_nonzero(results.failures))
            directory = "/".join(run.path.parts[-2:])
            outcomes.append(Outcome(value, seed, control, metrics, objective, failed, directory))
    return outcomes


def _unsuccessful(nominal: Setup, outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Where the other metrics describe a movement that has gone wrong."""
    term = nominal.experiment.evaluation.success
    for control in get_args(Control):
        values = {
            str(outcome.value): None
            for outcome in outcomes
            if outcome.control == control
            if (share := outcome.metrics.get(term)) is not None and share < 0.5
        }
        if values:
            yield (
                f"By its term `{term}`, a {control} control mostly fails at {', '.join(values)}, "
                "on at least one seed. Look at the motion before you use its other metrics."
            )


def _notes(
    folder: Path, tasks: Sequence[Task], outcomes: Sequence[Outcome], pairs: int
) -> Iterator[str]:
    """What the curves alone would hide."""
    runs = {task.place: RunFolder(folder / task.place) for task in tasks}
    yield from summaries.failures(line for run in runs.values() for line in run.generations())
    if failed := sum(outcome.failed for outcome in outcomes):
        values = dict.fromkeys(str(outcome.value) for outcome in outcomes if outcome.failed)
        yield (
            f"At {', '.join(values)}, {summaries.counted(failed, 'test episode')} diverged, "
            "crashed or timed out. A control with such an episode has no mean but its success rate."
        )
    if missed := [place for place, run in runs.items() if "violations" in run.champion()]:
        yield f"No candidate met the constraints in {', '.join(missed)}: these are closest misses."
    if len(outcomes) < 2 * pairs:
        yield "Where a value changes which genes there are, the control cannot be held fixed."
