"""What a run found and how far it got, in the sentences that its page leads with."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from evo.errors import InputError
from evo.report import heldout
from evo.report.summaries import counted, figure, measured
from evo.runs.folder import Record, RunFolder


@dataclass(frozen=True)
class Claim:
    """A sentence around one figure."""

    before: str
    figure: str
    after: str
    note: str = ""
    section: str = ""  # of the page, which has more on it


@dataclass(frozen=True)
class Reading:
    """One of the champion's metrics."""

    name: str
    value: float | None
    unit: str
    description: str
    expected: Sequence[float] | None

    @property
    def is_inside(self) -> bool:
        """Whether it has an expected range, and is in it."""
        span, value = self.expected, self.value
        return span is not None and value is not None and span[0] <= value <= span[1]

    @property
    def range(self) -> str:
        """The expected range in words."""
        low, high = self.expected or (0, 0)
        return f"{figure(low)} to {measured(high, self.unit)}"


def readings(run: RunFolder, champion: Record) -> dict[str, Reading]:
    """Every metric, with those that have an expected range first."""
    expected, values = run.experiment.expected, champion["metrics"]
    units, descriptions = run.manifest["terms"], run.manifest.get("descriptions", {})
    return {
        name: Reading(
            name, values[name], units.get(name, ""), descriptions.get(name, ""), expected.get(name)
        )
        for name in [*(name for name in expected if name in values), *values]
    }


def claims(
    run: RunFolder, champion: Record, evaluations: Mapping[str, Record], front: Sequence[Record]
) -> Iterator[Claim]:
    """The headline terms, the front's ends, and each held-out test."""
    experiment, found = run.experiment, readings(run, champion)
    who = "The closest miss" if champion.get("violations") else "The champion"
    episodes = len(run.manifest["validation_episodes"])
    success = found.get(experiment.evaluation.success)
    for name in experiment.headline or list(experiment.objective)[:1]:
        own = found[name]
        if own is success and own.value is not None:
            if not evaluations:
                count = counted(episodes, "validation episode")
                yield Claim(f"{who} succeeds in", _percent(own.value), f" of {count}.")
            continue
        after = f", on average over {episodes} episodes" * (episodes > 1)
        if own.expected:
            after += f", {'inside' if own.is_inside else 'outside'} the expected {own.range}"
        value = measured(own.value, own.unit)
        yield Claim(f"{who}’s {_words(name)} is", value, f"{after}.", own.description)
    if len(front) > 1:
        first, last = (
            " and ".join(
                f"{_words(name)} {measured(end['metrics'][name], found[name].unit)}"
                for name in experiment.pareto
            )
            for end in (front[0], front[-1])
        )
        span = f", from {first} to {last}."
        yield Claim("The front has", f"{len(front)} trade-offs", span, section="front")
    for name, evaluation in evaluations.items():
        yield _held_out(run, who, name, evaluation, success.description if success else "")


def _words(name: str) -> str:
    return name.replace("_", " ")


def _percent(share: float) -> str:
    """With a decimal where rounding would make it none or all."""
    return f"{share:.0%}" if share in (0, 1) or 0.01 <= share <= 0.99 else f"{share:.1%}"


def _held_out(run: RunFolder, who: str, name: str, result: Record, meaning: str) -> Claim:
    where = counted(result["episodes"], "held-out episode")
    if is_elsewhere := result["experiment"] != run.manifest["name"]:
        where += f" of {result['experiment']}"
    tested = " and ".join(
        f"{parameter} {_tried(values, run.manifest['dynamics'].get(parameter))}"
        for parameter, values in (heldout.varied(result) or _fixed(result)).items()
    )
    where += f", with {tested}" * bool(tested)
    if result["success"] is None:
        objective = figure(result["objective"])
        return Claim(f"{who}’s objective is", objective, f" on {where}.", section=name)
    notes = [] if is_elsewhere or not meaning else [f"Success is: {meaning}"]
    if result["inside"] and result["outside"]:
        inside, outside = (_percent(result[side]["success"]) for side in ("inside", "outside"))
        notes.insert(0, f"That is {inside} inside the training range, and {outside} outside it.")
    if result["interval"]:
        low, high = result["interval"]
        notes.insert(0, f"The 95% interval is {low:.0%} to {high:.0%}.")
    share = _percent(result["success"])
    return Claim(f"{who} succeeds in", share, f" of {where}.", " ".join(notes), name)


def _fixed(evaluation: Record) -> dict[str, list[float | str]]:
    return {name: [value] for name, value in evaluation["cells"][0]["dynamics"].items()}


def _tried(values: Sequence[float | str], unit: str | None) -> str:
    if len(values) == 1:
        return measured(values[0], unit)
    if isinstance(values[0], str):
        return f"at each of {len(values)} values"
    return f"from {figure(values[0])} to {measured(values[-1], unit)}"


def planned_generations(run: RunFolder, log: Sequence[Record]) -> int:
    """How long the search is to be. A finished one has no more than its log."""
    with suppress(InputError):  # the page needs no checkpoint
        if (checkpoint := run.checkpoint()) and "planned" in checkpoint[0]:
            return max(len(log), checkpoint[0]["planned"])
    experiment = run.experiment
    if experiment.rollouts:
        costliest = max(phase.episodes for phase in experiment.phase) * (
            experiment.optimizer.population + len(run.manifest["validation_episodes"])
        )
        has_ended = log[-1]["rollouts"] + costliest > experiment.rollouts
    else:
        last = experiment.phase[-1].name
        has_ended = any("phase_ended" in line for line in log if line["phase"] == last)
    return len(log) if has_ended else max(experiment.generations, len(log) + 1)
