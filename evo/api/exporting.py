"""Save a run's champion as a policy file."""

import shlex
from dataclasses import replace
from pathlib import Path

from evo import locations
from evo.analysis.drift import Drift, measure_drift
from evo.core.terms import Term
from evo.errors import InputError
from evo.experiment.setup import Setup
from evo.runs import outputs, provenance, storage
from evo.runs.folder import RunFolder
from evo.simulation.workers import Workers

POLICY_PREFIX = b'"""An evolved controller.'  # of every exported file
# Other library versions or another processor round differently, and contacts amplify that.
CROSS_PLATFORM_TOLERANCE = 0.05  # of the objective and of the actions


def export(run: RunFolder, setup: Setup, path: Path, member: int | None) -> Path:
    """Write the policy to `path`. An earlier export is replaced, and any other file is kept."""
    from evo.analysis.policy import policy_source

    if path.suffix != ".py":
        raise InputError(f"cannot write {path}. Give a .py file's name in a folder that exists.")
    is_plug_in = str(path.resolve()) in setup.hashes
    outputs.require_replaceable(
        path,
        "exported policy",
        lambda content: content.startswith(POLICY_PREFIX) and not is_plug_in,
    )
    _require_same_behaviour(run, setup, member)
    source = policy_source(setup, run.manifest["seed"], run.member(member)["params"])
    storage.write_bytes(path, source.encode())
    return path


def _require_same_behaviour(run: RunFolder, setup: Setup, member: int | None) -> None:
    """Refuse to pair the genes with code, data or a model under which they were never tested."""
    record = run.member(member)
    drift = measure_drift(run, setup, Workers(0), record)
    unrecorded_files = provenance.list_unrecorded_data_files(run, setup)
    if not unrecorded_files:
        drift = _discount_explained_drift(run, setup, drift, len(record["metrics"]))
    if differences := drift.list_changes():
        causes = provenance.edits(run, setup) or provenance.upgrades(run, setup)[:1]
        cause = ", ".join(causes) or "a data file or a library that a plug-in uses"
        cause += "".join(f" or {name}" for name in unrecorded_files)
        start = shlex.quote(f"start.run={run.path}")
        raise InputError(
            f"{cause} changed since the run, and so did {' and '.join(differences)}. Undo the "
            f"change, or validate the champion under it: add --set {start} to your `run` command."
        )


def _discount_explained_drift(
    run: RunFolder, setup: Setup, drift: Drift, metric_count: int
) -> Drift:
    """Return `drift` without what redefined terms or another platform's rounding explain."""
    experiment, edited_inputs = setup.experiment, provenance.list_edited_inputs(run, setup)
    term_files = set(experiment.fitness) - {experiment.scene, experiment.options.get("controller")}
    without_score = replace(drift, objective_error=0.0, changed_metrics=[])
    if edited_inputs and set(edited_inputs) <= term_files:
        return without_score
    if run.manifest["versions"] == provenance.versions():
        return drift
    # Another motion would change nearly every metric, so these few were redefined.
    is_minority = 0 < 2 * len(drift.changed_metrics) < metric_count
    are_builtin = all(_is_builtin_term(setup.terms[name]) for name in drift.changed_metrics)
    if provenance.upgrades(run, setup) and is_minority and are_builtin and not edited_inputs:
        return without_score
    largest_error = max(drift.objective_error, drift.action_error)
    if largest_error <= CROSS_PLATFORM_TOLERANCE and not edited_inputs:
        return replace(without_score, action_error=0.0)
    return drift


def _is_builtin_term(term: Term) -> bool:
    code = getattr(term.function, "__code__", None)
    return code is not None and locations.is_builtin(locations.portable(Path(code.co_filename)))
