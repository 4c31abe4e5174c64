"""What limits a run's result, in sentences for the terminal and the report."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evo.experiment.schema import Experiment
from evo.report.summaries import counted, figure
from evo.runs.folder import BEST, BOUNDS, Record, RunFolder

MOST_NAMED = 8  # genes
OFTEN = 0.25  # of the last phase's second half: what holds back so many leaders binds
LATELY = 0.15  # of the run's generations
BRISK = 0.01  # a gain of this share of the score, lately, is still improving
STEEP = 0.05  # and so is this share of all that the run gained, whatever the score's offset
SETTLED = 1e-5  # but this share of it is not, even for an error that is closing on 0
_KEPT = (
    "generation",
    "phase",
    "binding_constraints",
    "binding_penalties",
    "objective",
    "hypervolume",
)


def limits(run: RunFolder, lines: Iterable[Record] | None = None) -> list[str]:
    """The constraints and penalties that bind, genes on bounds, and a search that was cut short."""
    champion, experiment = run.read(BEST), run.experiment
    log = [{key: line.get(key) for key in _KEPT} for line in lines or run.generations()]
    if not (champion and log):
        return []
    found = [
        _unweighed(experiment, champion, log),
        _describe_unbeaten_source(run.manifest["ancestors"], champion),
        *_binding(experiment, champion, log),
        _bounds(run.read(BOUNDS), champion),
        _improving(log, "hypervolume" if experiment.pareto else "objective"),
    ]
    return list(filter(None, found))


def missed(experiment: Experiment, violations: Mapping[str, float]) -> str:
    """The constraints that a controller breaks, or "" if none."""
    asked = experiment.limits()
    return "; ".join(
        f"{name} must be {asked[name]}, and misses by {figure(excess)}"
        for name, excess in violations.items()
    )


def infeasible(experiment: Experiment, champion: Mapping[str, Any]) -> str:
    """The warning for a champion that is only the closest miss, or "" for a true one."""
    if not champion.get("violations"):
        return ""
    return (
        "No candidate met the constraints, so this is only the closest: "
        f"{missed(experiment, champion['violations'])}. Loosen them, or search for longer."
    )


def _unweighed(experiment: Experiment, champion: Record, log: Sequence[Record]) -> str:
    """The warning for a champion that never met a weight which only the last phase has."""
    last = experiment.phase[-1]
    lines = [line["generation"] for line in log if line["phase"] == last.name]
    weights = experiment.weights(last)
    extra = [name for name in weights if weights[name][1] and name not in experiment.objective]
    if not (extra and lines and champion["generation"] < lines[0]):
        return ""
    return (
        f"The champion is from before the last phase, which weighs {', '.join(extra)}. "
        "Only the objective picks a champion, so add that under [objective] if it should count."
    )


def _describe_unbeaten_source(ancestors: Sequence[Record], champion: Record) -> str:
    """Return a sentence if `champion` is the last of a warm start's `ancestors`, or else ""."""
    if not (ancestors and ancestors[-1].items() <= champion["params"].items()):
        return ""
    return (
        "No candidate beat the champion of start.run, so it is this run's champion too. "
        "Search for longer, or remove any phases that teach what it already does."
    )


def _binding(experiment: Experiment, champion: Record, log: Sequence[Record]) -> list[str]:
    phase, found = experiment.phase[-1], []
    lines = [line for line in log if line["phase"] == phase.name]
    late = lines[len(lines) // 2 :]

    def often(kind: str) -> list[str]:
        counts = Counter(name for line in late for name in line[f"binding_{kind}"])
        return [name for name, count in counts.items() if count >= OFTEN * len(late)]

    if held := [f"{name} {experiment.limits(phase)[name]}" for name in often("constraints")]:
        found.append(
            f"Constraints that bind, since better candidates break them: {', '.join(held)}."
        )
    weights, metrics = experiment.weights(phase), champion["metrics"]
    costs = [
        f"{name} (costs the champion {figure(-weights[name][1] * (metrics[name] or 0))})"
        for name in often("penalties")
    ]
    if costs:
        found.append(
            f"Penalties that bind, since others would lead without them: {', '.join(costs)}."
        )
    return found


def _bounds(probed: Record | None, champion: Record) -> str:
    if not probed or probed["generation"] != champion["generation"]:
        return ""
    genes, text = probed["genes"], ""
    named = [
        f"{gene['name']} ({gene['side']} bound {gene['bound']:g}, loses {gene['loss']:.2g})"
        for gene in genes[:MOST_NAMED]
    ]
    if named:
        more = f" and {len(genes) - len(named)} more" * (len(genes) > len(named))
        text = (
            f"Genes that rest on a bound, and lose by a move of {probed['nudge']:.0%} inward: "
            f"{', '.join(named)}{more}. If the bound is not physical, widen it under [genes]. "
        )
    if probed["untried"]:
        text += f"Genes on a bound that were not tried: {probed['untried']}."
    return text.strip()


def _improving(log: Sequence[Record], measure: str) -> str:
    if measure == "hypervolume":  # its last line leaps, as the whole front is validated
        scores = [line[measure] for line in log[:-1] if line[measure]]
    else:
        scores = [
            line[measure]["champion"] for line in log if line[measure]["champion"] is not None
        ]
    span = min(max(2, round(LATELY * len(log))), len(scores) - 1)
    if span < 1:
        return ""
    gain, total = scores[-1] - scores[-1 - span], scores[-1] - scores[0]
    if gain <= min(BRISK * abs(scores[-1]), STEEP * total) or gain <= SETTLED * total:
        return ""
    return (
        f"The search was still improving: the {measure} rose by {gain:.2g} in the last "
        f"{counted(span, 'generation')}. To go on, use `resume --add {len(log)}`."
    )
