"""Choose the options that `init MODEL.xml` writes, so that the starter suits any model."""

import numpy as np

from evo import Episode, Scene, Trials

MAX_GENE_COUNT = 10_000  # the engine's limit
MAX_HIDDEN_UNITS = 8
MAX_STEP_COUNT = 20_000  # in an episode
MIN_PERIOD_COUNT = 10  # in an episode
DURATION, CONTROL_PERIOD = 2.0, 0.02  # s
START_NOISE = 0.02  # m or rad
MAX_RELATIVE_NOISE = 0.05  # × the model's extent


def choose_options(model_path: str) -> dict[str, object]:
    """Return the variables of the starter's template, for the MJCF file at `model_path`."""
    scene = Scene()
    scene.mjcf = model_path
    model = scene.model
    timestep = model.opt.timestep
    duration = min(DURATION, MAX_STEP_COUNT * timestep)
    period = timestep * max(1, round(min(CONTROL_PERIOD, duration / MIN_PERIOD_COUNT) / timestep))
    # Independent noise on each vertex would tangle a flex, or push it through the floor.
    start_noise = 0 if model.nflex else min(START_NOISE, MAX_RELATIVE_NOISE * model.stat.extent)
    input_count = len(scene.observe(scene.start(Trials({}, [Episode()]))))
    return {
        "duration": f"{max(duration, MIN_PERIOD_COUNT * period):.15g}",
        "control_period": f"{period:.15g}",
        "timestep": f"{timestep:.15g}",
        "start_noise": f"{start_noise:.1g}",
        "has_masses": bool(np.any(model.body_mass[1:])),
        **_choose_controller(input_count, model.nu),
    }


def _choose_controller(input_count: int, control_count: int) -> dict[str, object]:
    """Return the most direct feedback that has at most MAX_GENE_COUNT genes."""
    if control_count * (input_count + 1) <= MAX_GENE_COUNT:
        return {"controller": "linear"}
    genes_per_hidden_unit = input_count + 1 + control_count
    hidden_count = (MAX_GENE_COUNT - control_count) // genes_per_hidden_unit
    if hidden_count >= 1:
        return {"controller": "mlp", "hidden": min(hidden_count, MAX_HIDDEN_UNITS)}
    return {"controller": "linear", "has_no_inputs": True}
