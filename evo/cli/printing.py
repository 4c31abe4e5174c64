"""Each command's results on standard output, as aligned text or as JSON."""

import json
import math
import shlex
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evo.report import spread, summaries
from evo.report.summaries import Rows, figure

if TYPE_CHECKING:
    from evo import Comparison, Evaluation, Replay, Run, Sweep

Record = dict[str, Any]
LONGEST_TABLE = 24  # rows
NO_BREAK = "\N{NO-BREAK SPACE}"


def _json(data: Any) -> None:
    print(json.dumps(data, indent=2, default=str))


def _table(rows: Rows, title: str = "") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  " + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
    print("\n".join([title, *lines] if title else lines), end="\n\n")


def _names(names: Sequence[str], title: str) -> None:
    if names:
        lines = textwrap.wrap(", ".join(names), 96, break_long_words=False)
        _table([[line.replace(NO_BREAK, " ")] for line in lines], title)


def _listing(rows: Rows, title: str) -> None:
    """A table, or if that would fill the screen, its rows run together."""
    if len(rows) > LONGEST_TABLE:
        _names([" ".join(row).strip().replace(" ", NO_BREAK) for row in rows], title)
    elif rows:
        _table(rows, title)


def _changes(changed: Sequence[str]) -> None:
    if changed:
        print(summaries.changes(changed))


def paths(files: Sequence[Path | str], as_json: bool = False) -> None:
    """The files that a command wrote."""
    if as_json:
        return _json({"files": files})
    for path in files:
        print(f"Wrote {path}")


def run(result: Run, as_json: bool) -> None:
    """The closing summary of `run` and `resume`."""
    from evo.report import limits

    champion, files, front = result.champion, result.files, result.files.front()
    held_out, findings = files.evaluations().get("evaluation"), files.read("findings.json")
    failures = summaries.failures(files.generations())
    follow_up = files.about_champion("follow_up.json")
    if as_json:
        extras = {"evaluation": held_out, "findings": findings and findings["rows"]}
        extras |= {"front": front} if result.experiment.pareto else {}
        extras |= {"follow_up": follow_up} if follow_up else {}
        extras |= {"failures": failures, "limits": result.limits(), "changed": result.changes()}
        return _json({"folder": result.folder, **vars(champion), **extras})
    _table(summaries.metrics(files.manifest, champion.metrics), summaries.headline(vars(champion)))
    if front:
        title = f"A front of {len(front)}, in front.json. `replay` and `export` take --member"
        _table(summaries.front(files.manifest, front), title)
    if findings:
        _table(summaries.findings(findings), findings["summary"] or "Findings")
    if held_out:
        _table(summaries.overview(held_out), "Held-out episodes")
    if follow_up:
        _table(spread.table(files.manifest, follow_up), "Follow-up searches")
        print("\n".join(spread.sentences(files.manifest, follow_up)))
    missed = limits.infeasible(result.experiment, vars(champion))
    for warning in filter(None, [missed, *result.limits(), *failures, *result.remarks()]):
        print(warning)
    _changes(result.changes())
    print(f"The run is in {result.folder}: open report.html, or see plots/ and best.json.")


def replay(result: Run, again: Replay, files: Sequence[Path], as_json: bool) -> None:
    """A replay's metrics, and how they compare with the record."""
    from evo.report import limits

    if as_json:
        return _json(again.record() | {"files": files})
    who = "Leader of" if again.recorded is None else "Champion from"
    who = "Closest miss from" if again.recorded is not None and result.champion.violations else who
    who = who if again.member is None else f"Member {again.member} of the front, from"
    title = f"{who} generation {again.generation}, at a {again.timestep * 1000:g} ms step"
    title += f", with {_settings(again.dynamics)}" if again.dynamics else ""
    _table(summaries.metrics(result.files.manifest, again.metrics), title)
    outcome = f"Objective {figure(again.objective)}"
    if again.objective is None:
        outcome = "No objective: the simulation diverged, or a term was not finite"
    elif again.drift is not None:
        outcome += f", recorded {figure(again.recorded)}: "
        outcome += f"a drift of {again.drift:+.3g}" if again.drift else "the same"
    print(f"{outcome}.")
    if again.violations:
        print(f"It breaks the constraints: {limits.missed(result.experiment, again.violations)}.")
    for reason, count in again.ended.items():
        print(f"{summaries.counted(count, 'episode')} ended early: {reason}.")
    _episodes(again)
    _changes(again.changed)
    paths(files)


def _episodes(again: Replay) -> None:
    """Which episode a replay shows, what happens in it, and which is the worst."""
    scores = [-math.inf if own["objective"] is None else own["objective"] for own in again.episodes]
    if len(scores) > 1:
        shown, worst = again.episodes[again.episode], scores.index(min(scores))
        conditions = _settings(shown.get("dynamics", {}) | shown.get("task", {}))
        print(
            f"These are over {len(scores)} episodes. The worst is --episode {worst}, "
            f"at {figure(again.episodes[worst]['objective'])}."
        )
        sentence = f"Episode {again.episode} scores {figure(shown['objective'])}"
        print(
            textwrap.fill(f"{sentence}, with {conditions}." if conditions else f"{sentence}.", 98)
        )
    events = sorted((at, name) for name, at in again.rollout.events.items() if at < math.inf)
    if events:
        print(f"Events: {', '.join(f'{name} at {at:g} s' for at, name in events)}.")


def _settings(values: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name}={value if isinstance(value, str) else f'{value:.4g}'}"
        for name, value in values.items()
    )


def export(result: Run, path: Path, as_json: bool) -> None:
    """Where a policy was written, what it misses, and what has changed since its run."""
    from evo.report import limits

    changed, champion = result.detect_changes(), result.champion
    if as_json:
        return _json({"files": [path], "changed": changed, "violations": champion.violations})
    if champion.violations:
        print(limits.infeasible(result.experiment, vars(champion)))
    _changes(changed)
    paths([path])


def overlay(result: Run, both: Record, as_json: bool) -> None:
    """A recording's metrics beside the champion's."""
    if as_json:
        return _json(both)
    _table(summaries.overlay(both, result.files.manifest["terms"]))
    _table(summaries.recorded(both), "From the recording")
    _changes(both["changed"])
    paths([both["plot"]])


def evaluation(result: Evaluation, as_json: bool) -> None:
    """Held-out results, cell by cell and in all."""
    record = result.record()
    if as_json:
        return _json(record)
    if len(result.cells) > 1:
        _table(summaries.cells(record))
    _table(summaries.overview(record))
    if result.baseline:
        print(summaries.difference(record["baseline"]))
    _changes(result.changed)
    paths(result.files)


def comparison(result: Comparison, as_json: bool) -> None:
    """Per-seed results, the summary and the verdict."""
    record = result.record()
    if as_json:
        return _json(record | {"folder": result.folder})
    _table(summaries.per_seed(record), "Objective on test episodes")
    _table(summaries.standings(record), f"With a budget of {result.budget:,} rollouts for each run")
    print("\n".join(filter(None, [result.verdict, result.caveat])))
    print(f"The comparison is in {result.folder}: open report.html.")


def sweep(result: Sweep, as_json: bool) -> None:
    """The chosen metrics at each value, with the control fixed and retuned."""
    from evo.report import sweep_report

    if as_json:
        return _json(result.record() | {"folder": result.folder})
    for metric in result.shown:
        _table(sweep_report.table(result, metric), sweep_report.title(result, metric))
    print("\n".join([sweep_report.method(result), *result.notes]))
    print(f"The sweep is in {result.folder}: open report.html. sweep.csv has every metric.")


def subjects(builtins: Record, as_json: bool) -> None:
    """The built-in experiments by subject, with the names of their scenes and fitness files."""
    if as_json:
        return _json(builtins)
    for title, kinds in builtins["subjects"].items():
        rows = [[name, builtins["experiments"][name]] for name in kinds.get("experiments", ())]
        rows += [
            [f"({kind})", ", ".join(names)]
            for kind, names in kinds.items()
            if kind != "experiments"
        ]
        _table(rows, title)
    print("`list NAME` describes a scene, a controller, a term, or all of a fitness file's terms.")


def builtins(named: Record, as_json: bool) -> None:
    """The built-ins of one name."""
    if as_json:
        return _json(named)
    tables = {kind.title()[:-1]: rows for kind, rows in named.items() if kind != "terms"}
    tables |= {f'Terms of fitness = ["{file}"]': rows for file, rows in named["terms"].items()}
    for title, rows in tables.items():
        if rows:
            _table([list(row) for row in rows.items()], title)


def starter(files: Sequence[Path]) -> None:
    """What `init` wrote, and what to do next."""
    paths(files)
    for command in ("check", "run"):
        print(f"  python -m evo {command} {shlex.quote(str(files[0]))}")


def check(result: Record, as_json: bool) -> None:
    """An experiment's parts, and its expected run time."""
    if as_json:
        return _json(result)
    genes = [
        [gene["name"], f"{gene['low']:g} to {gene['high']:g}", gene["unit"]]
        for gene in result["genes"]
    ]
    _listing(genes, f"Genes ({len(genes)})")
    channels = [f"{name}[{unit}]" if unit else name for name, unit in result["channels"].items()]
    _names(channels, "Channels")
    _names(result["constants"], "Constants")
    _names(result["controls"], "Controls, in the order of an action's columns")
    _names(result["task"], "Task values that a phase can set")
    dynamics = [
        [name, figure(parameter["nominal"]), parameter["unit"]]
        for name, parameter in result["dynamics"].items()
    ]
    _listing(dynamics, "Dynamics that can be randomized, and their nominal values")
    sensed = [name for name in result["disturbances"] if "_sensor_" in name]
    others = [name for name in result["disturbances"] if name not in set(sensed)]
    _names(
        [*others, *["CHANNEL_sensor_noise", "CHANNEL_sensor_bias"] * bool(sensed)], "Disturbances"
    )
    for pattern, covered in result["patterns"].items():
        _names(covered, f"The pattern {pattern} covers")
    if result["start"]:
        print(f"An episode starts from {result['start']}.")
    terms = [
        [name, *map(figure, term["values"]), term["unit"]] for name, term in result["terms"].items()
    ]
    _table(terms, "Terms, on three random candidates")
    weights = [f"{weight:+g}{NO_BREAK}{name}" for name, weight in result["objective"].items()]
    _names(weights, "The objective, which picks the champion")
    for remark in result["remarks"]:
        print(remark)
    if not result["faults"]:
        print("The scene passes the conformance checks.")
    print(
        f"Expect about {result['rollouts']:,} rollouts and {result['seconds']:,.0f} s of search "
        f"with --jobs {result['jobs']}."
    )
    if result["follow_up_searches"]:
        print(f"The follow-up adds {result['follow_up_searches']} more, each up to as long.")
