"""Simulated seconds for each CPU second: evo's walker, or a gait model in OpenSim.

    python benchmarks/gait_speed.py RUN_FOLDER
    python benchmarks/gait_speed.py gait9dof18musc.osim

The second needs only the `opensim` package, which may want an older Python than evo does.
"""

import math
import sys
import time

BATCH = 48
ONE_STEP = 0.55  # s of walking; with no controller, OpenSim's model is falling by then


def walker(folder: str) -> dict[str, float]:
    """The champion's own walk, with its reflexes and its recording."""
    import evo

    run, rates = evo.load(folder), {}
    simulate, scene = run.setup.simulator.simulate, run.setup.scene
    params = run.setup.space.rows([run.champion.params] * BATCH)
    scene.duration = 4.0
    for count, timestep in ((BATCH, 0.0025), (BATCH, 0.00125), (BATCH, 0.0005), (1, 0.0005)):
        started = time.process_time()
        rollouts = simulate(params[:count], [evo.Episode()] * count, timestep)
        simulated = sum(rollout["time"][-1] for rollout in rollouts)
        rates[f"{count} at {timestep * 1000:g} ms"] = simulated / (time.process_time() - started)
    return rates


def opensim_model(file: str) -> dict[str, float]:
    """The model from its default pose, under waves of excitation, with no Python in the loop."""
    import opensim

    opensim.Logger.removeFileSink()
    opensim.Logger.setLevelString("error")
    model, waves, rates = opensim.Model(file), opensim.PrescribedController(), {}
    for i, muscle in enumerate(model.getMuscles()):
        waves.addActuator(muscle)
        waves.prescribeControlForActuator(muscle.getName(), opensim.Sine(0.1, 2 * math.pi, i, 0.15))
    model.addController(waves)
    for accuracy in (1e-3, 1e-5):
        state = model.initSystem()
        model.equilibrateMuscles(state)
        manager = opensim.Manager(model)
        manager.setIntegratorAccuracy(accuracy)
        manager.initialize(state)
        started = time.process_time()
        manager.integrate(ONE_STEP)
        rates[f"accuracy {accuracy:g}"] = ONE_STEP / (time.process_time() - started)
    return rates


if __name__ == "__main__":
    (subject,) = sys.argv[1:]
    for label, rate in (opensim_model if subject.endswith(".osim") else walker)(subject).items():
        print(f"{label}: {rate:.3g}")
