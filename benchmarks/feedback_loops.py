"""Closed-loop rollouts in evo, against one episode at a time in a Python loop over mj_step.

The loop is told when its episode ends, and works out no terms. On the muscle body it calls evo's
own channels and reflexes, for one simulation. A linear policy is one matrix product.
"""

import time
from pathlib import Path

import efficiency
import mujoco
import numpy as np

from evo.experiment.loading import load_setup
from evo.runs.folder import RunFolder
from evo.search.evolution import Evolution
from evo.simulation.loop import schedule
from evo.simulation.workers import Workers

ROOT = Path(__file__).resolve().parent.parent
ROBOTS = ("swimmer", "hopper", "cheetah")
GENERATIONS = 15  # of search, for a robot's population
TURNS = 3


def muscle_feedback(setup, sim, params: dict, data):
    scene, law, memory = setup.scene, setup.simulator.controller, {}
    fields = {name: getattr(data, name)[None] for name in ("qpos", "qvel", *scene.traced)}

    def feedback(now: float) -> np.ndarray:
        seen = law.visible({"time": np.array([now])} | scene.channels(sim.constants | fields))
        return scene.controls(law.source.control(params, seen, memory))[0]

    return feedback


def linear_feedback(setup, sim, params: dict, data):
    law, sources = setup.simulator.controller.source, setup.scene._sources
    table = np.reshape([params[gene.name] for gene in law.genes], (len(law.controls), -1))
    weights = table[:, 1:] * law.scale.T
    bias = table[:, 0] - weights @ law.offset[:, 0]
    first = {"qpos": 0, "qvel": len(data.qpos)}
    columns = np.array([first[sources[name].field] + sources[name].column for name in law.inputs])
    least, most = law.least[:, 0], law.most[:, 0]

    def feedback(now: float) -> np.ndarray:
        seen = np.concatenate([data.qpos, data.qvel])[columns].clip(least, most)
        return (weights @ seen + bias).clip(-1, 1)

    return feedback


def episode_loop(setup, trials, sim, until: float) -> tuple[np.ndarray, float, float]:
    """The last positions, the loop's seconds, and those of them that went to feedback."""
    scene, law, model = setup.scene, setup.simulator.controller, sim.get_model(0)
    data = mujoco.MjData(model)
    data.qpos, data.qvel, data.act, data.ctrl = sim.qpos[0], sim.qvel[0], sim.act[0], sim.ctrl[0]
    mujoco.mj_forward(model, data)
    ticks, planned = schedule(law, sim.duration, scene.control_period, sim.timestep)
    is_muscle, ticks = hasattr(scene, "anatomy"), set(ticks.tolist())
    feedback = (muscle_feedback if is_muscle else linear_feedback)(setup, sim, trials.params, data)
    every_step, log, thinking = is_muscle and scene.every_step, [], 0.0

    started = time.perf_counter()
    if planned:
        times = np.arange(planned) * sim.timestep
        plan = scene.controls(law.source.plan(trials.params, {}, times))[0]
    for step in range(round(until / sim.timestep)):
        if step < planned:
            data.ctrl = plan[step]
        elif step in ticks:
            before = time.perf_counter()
            data.ctrl = feedback(step * sim.timestep)
            thinking += time.perf_counter() - before
        if every_step or step in ticks:
            log.append((data.qpos.copy(), data.qvel.copy(), data.sensordata.copy()))
        mujoco.mj_step(model, data)
    return data.qpos, time.perf_counter() - started, thinking


def population(name: str, seed: int):
    """The setup, and the genomes that a reference run ended with, or that a short search did."""
    if name not in ROBOTS:
        _, arrays = RunFolder(ROOT / "results" / "reference" / name).checkpoint()
        return load_setup(name), arrays["population.ranked"]
    setup = load_setup(ROOT / "examples" / "gymnasium" / f"{name}.toml")
    evolution, workers = Evolution(setup, seed), setup.equip(Workers(0))
    while evolution.generation < GENERATIONS and not evolution.finished:
        evolution.step(workers)
    return setup, evolution.population.state["ranked"]


def race(name: str, seed: int) -> dict:
    """On one core, under the conditions of the last phase. Each time is the best of three."""
    setup, genomes = population(name, seed)
    phase = next((p for p in setup.experiment.phase if p.name == "land"), None)
    phase = phase or setup.experiment.phase[-1]
    params, episodes = setup.space.decode(genomes), setup.draw(seed, "training", 1, phase)
    rollouts = list(setup.simulator.simulate(params, episodes * len(params), phase.timestep))
    arguments = params, episodes, setup.requests(setup.experiment.objective), phase.timestep
    workers, turns = setup.equip(Workers(0)), []
    for _ in range(TURNS):
        started = time.perf_counter()
        inside = efficiency.seconds_in_mujoco(workers.measure, *arguments)
        ours, loops = time.perf_counter() - started, []
        for row, rollout in zip(params, rollouts, strict=True):
            trials = setup.simulator.trials(row[None], episodes, phase.timestep)
            last, *seconds = episode_loop(
                setup, trials, setup.scene.start(trials), rollout["time"][-1]
            )
            loops.append((*seconds, np.abs(last - rollout.state["qpos"][-1]).max()))
        turns.append((ours, inside, *np.sum(loops, axis=0)[:2]))
    ours, inside, theirs, thinking = np.min(turns, axis=0)
    return {
        "evo_per_second": round(len(params) / ours, 1),
        "loop_per_second": round(len(params) / theirs, 1),
        "ratio": round(theirs / ours, 2),
        "ratio_with_no_cost_outside_mujoco": round(theirs / inside, 2),
        "ratio_if_the_loops_feedback_were_free": round((theirs - thinking) / ours, 2),
        "median_gap_in_last_positions": float(np.median(loops, axis=0)[2].round(6)),
    }


def measure(seed: int) -> dict:
    """The landing of `cmj`, `walk`, and linear policies for Gymnasium's robots."""
    return {name: race(name, seed) for name in ("cmj", "walk", *ROBOTS)}
