"""Results as rows of text, header first, for the terminal and the HTML report alike."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Rows = list[list[str]]
Record = Mapping[str, Any]
FAILURES = {"diverged": "diverged", "crashed": "crashed", "timed_out": "timed out"}  # of a rollout
_IN_VALIDATION = FAILURES | {"not_finite": "had no finite score", "unknown": "failed"}


def figure(value: float | str | None) -> str:
    """A number to about the precision that anyone reads."""
    if value is None or isinstance(value, str):
        return value or "-"
    return f"{value + 0.0:.4g}" if abs(value) < 1e4 else f"{value:,.0f}"


def measured(value: float | str | None, unit: str | None) -> str:
    """A figure with its unit."""
    return f"{figure(value)} {unit}" if unit and value is not None else figure(value)


def with_unit(name: str, unit: str | None) -> str:
    """The label of an axis or a column."""
    return f"{name} ({unit})" if unit else name


def counted(count: int, noun: str) -> str:
    """As in "1 generation" and "2 generations"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def worded(value: Any) -> str:
    """A setting's value without Python's brackets and quotes."""
    if isinstance(value, Mapping):
        return "; ".join(f"{key} {worded(own)}" for key, own in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(worded, value))
    return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0")


def weighed(weights: Mapping[str, float]) -> str:
    """A weighted sum of terms, as in "height − 0.5 × effort"."""
    parts = (
        f"{'−' if weight < 0 else '+'} {f'{abs(weight):g} × ' * (abs(weight) != 1)}{name}"
        for name, weight in weights.items()
    )
    return " ".join(parts).removeprefix("+ ")


def span(interval: Sequence[float | None] | None) -> str:
    """An interval, or a dash if there is none."""
    if interval is None or None in interval:
        return "-"
    return f"{interval[0]:.3g} to {interval[1]:.3g}"


def headline(champion: Record) -> str:
    """A champion's origin and score."""
    who = "Closest miss" if champion.get("violations") else "Champion"
    return (
        f"{who} from generation {champion['generation']}, objective {figure(champion['objective'])}"
    )


def metrics(manifest: Record, values: Mapping[str, float | None]) -> Rows:
    """Each metric with its unit. Those with an expected range come first, beside it."""
    expected = manifest["experiment"].get("expected", {})
    rows = [["metric", "value", "unit", "expected"]]
    for name in dict.fromkeys([*(name for name in expected if name in values), *values]):
        value, note = values[name], " to ".join(map(figure, expected.get(name, ())))
        if note and not (value is not None and expected[name][0] <= value <= expected[name][1]):
            note += "  (outside)"
        rows.append([name, figure(value), manifest["terms"].get(name, ""), note])
    return rows if expected else [row[:3] for row in rows]


def failed(counts: Record, words: Mapping[str, str] = FAILURES) -> str:
    """Counts of failures in words, as in "2 diverged, 1 timed out", or "" if there are none."""
    return ", ".join(f"{counts[kind]} {word}" for kind, word in words.items() if counts[kind])


def failures(log: Iterable[Record]) -> list[str]:
    """A sentence on the candidates that failed in the search, and one on those in validation."""
    search: Counter[str] = Counter()
    validation: Counter[str] = Counter()
    failed_generation_count = 0
    for line in log:
        failed_generation_count += line["fitness"]["best"] is None
        lost, late = len(line["crashed"]), line["timed_out"]
        search.update(diverged=line["diverged"] - lost, crashed=lost - late, timed_out=late)
        validation.update(line["validation_failures"])
    found = []
    if search.total():
        counts = failed(search, FAILURES | {"diverged": "diverged or had no finite score"})
        found.append(f"Of the candidates, {counts}, and ranked last.")
    if failed_generation_count:
        generations = counted(failed_generation_count, "generation")
        found.append(f"In {generations} every candidate failed, so the search learned nothing.")
    if validation.total():
        counts = failed(validation, _IN_VALIDATION)
        found.append(f"Of the best candidates, {counts} in validation, and could not be champion.")
    if search["timed_out"] or validation["timed_out"]:
        found.append("To give them longer, raise `timeout`.")
    return found


def changes(changed: Sequence[str]) -> str:
    """What is no longer as it was in a run, or "" if nothing."""
    return f"Changed since the run: {', '.join(changed)}." if changed else ""


def spaced(count: int, most: int = 9) -> list[int]:
    """Evenly spaced indices, the first and the last among them."""
    return sorted({round(i * (count - 1) / (most - 1)) for i in range(most) if count})


def front(manifest: Record, members: Sequence[Record]) -> Rows:
    """Some members of a front, from one end to the other."""
    terms = [(name, manifest["terms"][name]) for name in manifest["experiment"]["pareto"]]
    rows = [
        [str(i), *(figure(members[i]["metrics"][name]) for name, _ in terms)]
        for i in spaced(len(members))
    ]
    return [["member", *(with_unit(*term) for term in terms)], *rows]


def findings(record: Record) -> Rows:
    """A scene's own table."""
    return [list(record["rows"][0]), *([*map(figure, row.values())] for row in record["rows"])]


def overlay(record: Record, units: Mapping[str, str]) -> Rows:
    """A recording's metrics beside the champion's."""
    rows = [
        [name, figure(value), figure(record["champion"][name]), units.get(name, "")]
        for name, value in record["recording"].items()
    ]
    return [["metric", "recording", "champion", "unit"], *rows]


def recorded(record: Record) -> Rows:
    """What was read from a recording. These rows have no header."""
    numbers = record["constants"].items()
    texts = record["labels"] | {key: measured(own, record["units"][key]) for key, own in numbers}
    return [list(row) for row in texts.items()]


def _shown(evaluation: Record) -> list[str]:
    """The metrics that an evaluation's tables have room for."""
    names = dict.fromkeys([evaluation["headline"], evaluation["metric"]])
    return [name for name in names if name and name != "success"]


def _summary_cells(summary: Record, shown: Sequence[str]) -> list[str]:
    counts = [str(summary["episodes"]), failed(summary) or "0"]
    return [
        figure(summary["success"]),
        span(summary["interval"]),
        figure(summary["objective"]),
        *counts,
        *(figure(summary["metrics"][name]) for name in shown),
    ]


_SUMMARY_HEADER = ["success", "95% interval", "objective", "episodes", "failed"]


def overview(evaluation: Record) -> Rows:
    """An evaluation in all, inside and outside the training range, and by each label."""
    parts = {"all": evaluation}
    if evaluation["inside"] and evaluation["outside"]:
        parts |= {f"{side} the training range": evaluation[side] for side in ("inside", "outside")}
    for label, groups in evaluation["groups"].items():
        parts |= {f"{label}: {name}": summary for name, summary in groups.items()}
    return [
        ["", *_SUMMARY_HEADER, *_shown(evaluation)],
        *([name, *_summary_cells(summary, _shown(evaluation))] for name, summary in parts.items()),
    ]


def cells(evaluation: Record) -> Rows:
    """An evaluation, cell by cell."""
    shown = _shown(evaluation)
    rows = [
        [
            *map(figure, cell["dynamics"].values()),
            "inside" if cell["inside"] else "outside",
            *_summary_cells(cell, shown),
        ]
        for cell in evaluation["cells"]
    ]
    return [[*evaluation["cells"][0]["dynamics"], "training", *_SUMMARY_HEADER, *shown], *rows]


def difference(baseline: Record) -> str:
    """The paired difference from a baseline, in words."""
    interval = f" (95% interval {span(baseline['interval'])})" if baseline["interval"] else ""
    return (
        f"Paired difference in {baseline['measure']}: {baseline['difference']:+.3f}{interval}, "
        f"from the baseline's {figure(baseline['baseline'])}. {baseline['verdict']}"
    )


def per_seed(comparison: Record) -> Rows:
    """Each variant's test objective on each seed."""
    variants = comparison["variants"]
    rows = [
        [str(seeds[0]["seed"]), *(figure(seed["objective"]) for seed in seeds)]
        for seeds in zip(*(variant["seeds"] for variant in variants), strict=True)
    ]
    return [["seed", *(variant["name"] for variant in variants)], *rows]


def standings(comparison: Record) -> Rows:
    """Each variant over all seeds."""
    target = figure(comparison["target"])
    header = ["variant", "IQM", "95% interval", "success", "P(first beats it)"]
    rows = [[*header, f"reached {target}", "median rollouts to it"]]
    for variant in comparison["variants"]:
        rates = [seed["success"] for seed in variant["seeds"]]
        chance = f"{figure(variant['improvement'])} ({span(variant['improvement_interval'])})"
        rows.append(
            [
                variant["name"],
                figure(variant["iqm"]),
                span(variant["interval"]),
                figure(None if None in rates else sum(rates) / len(rates)),
                "-" if variant["improvement"] is None else chance,
                f"{variant['reached']} of {len(variant['seeds'])}",
                f"{variant['rollouts_to_target']:,.0f}"
                if variant["rollouts_to_target"]
                else "never",
            ]
        )
    return rows


def _distribution(keys: Record) -> str:
    """A phase's distribution of one value."""
    joints = {"normal": " ± ", "ramp": " → ", "choice": " or "}
    return ", ".join(
        f"{key.replace('_', ' ')} " * (key != "fixed")
        + joints.get(key, " to ").join(map(worded, own if isinstance(own, list | tuple) else [own]))
        for key, own in keys.items()
    )


def curriculum(experiment: Record, log: Sequence[Record]) -> Rows:
    """Each phase as it was run."""
    rows, start = [["phase", "generations", "weights", "episodes", "conditions"]], 0
    by_name = {phase["name"]: phase for phase in experiment["phase"]}
    for name, members in itertools.groupby(line["phase"] for line in log):
        phase, length = by_name[name], len(list(members))
        weights = phase.get("weights") or {k: (v, v) for k, v in experiment["objective"].items()}
        terms = [f"{a:g}{'' if a == b else f' → {b:g}'} {term}" for term, (a, b) in weights.items()]
        if experiment.get("pareto") and "weights" not in phase:
            terms = [f"trading off {', '.join(experiment['pareto'])}"]
        dynamics = [
            f"{parameter} {_distribution(keys)}"
            for parameter, keys in [*phase["dynamics"].items(), *phase["task"].items()]
        ]
        if "duration" in phase:
            dynamics.append(f"{phase['duration']:g} s")
        if "integrator" in phase:
            dynamics.append(phase["integrator"])
        if "constraints" in phase:
            dynamics.append("its own constraints" if phase["constraints"] else "no constraints")
        if "evolve" in phase:
            dynamics.append(f"evolving only {', '.join(phase['evolve'])}")
        episodes = f"{phase['episodes']}, {phase['aggregate']}" if phase["episodes"] > 1 else "1"
        generations = str(start) + f" to {start + length - 1}" * (length > 1)
        rows.append(
            [name, generations, ", ".join(terms), episodes, "; ".join(dynamics) or "nominal"]
        )
        start += length
    return rows
