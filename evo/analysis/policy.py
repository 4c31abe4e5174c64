"""Write a controller as one NumPy file, and prove that the file acts as it does."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from evo.analysis.extraction import Extraction, NotPortable, literal
from evo.core import Columns
from evo.core.rollout import TIME_TOLERANCE, Rollout
from evo.errors import InputError
from evo.experiment.setup import Setup
from evo.simulation.channels import channel_sources, control_names
from evo.simulation.loop import schedule
from evo.simulation.measuring import Chunk
from evo.simulation.probing import watch
from evo.simulation.scene import TracedScene

TOLERANCE = 1e-9  # between the file's actions and the champion's
EPISODES = 3  # of validation, on which they are compared
OWN_NAMES = ("INPUTS", "OUTPUTS", "PERIOD", "TIMESTEP", "MODEL", "GENES", "Law", "Policy")


def policy_source(setup: Setup, seed: int, params: Mapping[str, float]) -> str:
    """The text of the file, or an `InputError` that says why there can be none."""
    watched = [
        watch(setup.simulator, Chunk(setup.space.rows([params]), [episode]))
        for episode in setup.validation_episodes(seed)[:EPISODES]
    ]
    try:
        (first,), shown = watched[0]
        if not shown or "action" not in first.state:
            raise NotPortable(
                "its scene has a simulate() of its own, and no controller to lift out"
            )
        with setup.simulator.importer.active():
            source = _render(setup, params, [name for name in shown[0] if name != "time"])
        for (rollout,), shown in watched:
            _require_same_actions(source, rollout, shown)
    except NotPortable as reason:
        raise InputError(
            f"{setup.simulator.controller.name} cannot be exported: {reason}."
        ) from None
    return source


def _render(setup: Setup, params: Mapping[str, float], inputs: list[str]) -> str:
    scene, law, timestep = setup.scene, setup.simulator.controller, setup.scene.model.opt.timestep
    plans, reacts = law.open_loop_until > 0, law.open_loop_until < math.inf
    extraction = Extraction(OWN_NAMES)
    extraction.define("np", np)
    extraction.law("Law", law.source, ["plan"] * plans + ["control"] * reacts)

    every_step = plans and isinstance(scene, TracedScene) and scene.plays_plans
    period = timestep if every_step else max(scene.control_period, timestep)
    outputs, notes = list(scene.action_ranges) or control_names(scene.model), []
    sources = channel_sources(scene.model)
    if others := [name for name in inputs if name not in sources]:
        named = textwrap.shorten(", ".join(others), 40, placeholder=" and more")
        notes.append(f"Some INPUTS are no joint or sensor, but the scene's: {named}.")
    if any(sources[name].field == "sensordata" for name in inputs if name in sources):
        notes.append(
            "Read its sensors after mj_forward at the start, and then as mj_step leaves them."
            if isinstance(scene, TracedScene)
            else "To read its sensors, run mj_forward with the previous controls still set."
        )
    if abs(period / timestep - round(period / timestep)) > 1e-6:
        notes.append("PERIOD is no whole number of steps: make each call at the nearest step.")
    if scene.overrides("actuate") or outputs != control_names(scene.model):
        notes.append("Its OUTPUTS are the scene's actions, which may not be MuJoCo's own controls.")
    template = jinja2.Template(
        Path(f"{__file__}.jinja").read_text(encoding="utf-8"),
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return template.render(
        notes=notes,
        imports=sorted(extraction.imports, key=lambda line: (line.startswith("from"), line)),
        inputs=repr(inputs),
        outputs=repr(outputs),
        period=period,
        timestep=timestep,
        model=repr({name: params[gene] for name, gene in setup.simulator.tuned.items()}),
        genes=[(repr(name), literal(params[name], name)) for name in setup.space.names],
        law="\n\n\n".join(extraction.definitions),
        plans=plans,
        reacts=reacts,
        holds=every_step and reacts,
        control_period=scene.control_period,
        planned_steps=schedule(law, scene.duration, scene.control_period, timestep)[1],
    )


def _require_same_actions(source: str, rollout: Rollout, shown: Sequence[Columns]) -> None:
    """Run the file on the observations of a rollout, and compare its actions with the rollout's."""
    file: dict[str, Any] = {"__name__": __name__}
    moments, time = [seen["time"][0] for seen in shown], rollout["time"]
    try:
        exec(source, file)
        policy, period, timestep = file["Policy"](), file["PERIOD"], file["TIMESTEP"]
        for call in range(math.ceil(time[-1] / period - 1e-6) or 1):
            now = round(call * period / timestep) * timestep + TIME_TOLERANCE
            seen = shown[np.searchsorted(moments, now) - 1]
            with np.errstate(all="ignore"):
                action = policy([seen[name][0] for name in file["INPUTS"]])
            expected = rollout.state["action"][np.searchsorted(time, now) - 1]
            if not np.allclose(action, expected, 0, TOLERANCE, equal_nan=True):
                raise NotPortable(
                    f"on its own it acts differently at {now:.3f} s. It may use nothing but its "
                    "genes, what it sees and its `memory`"
                )
    except NotPortable:
        raise
    except Exception as error:
        raise NotPortable(f"on its own it raises {type(error).__name__}: {error}") from error
