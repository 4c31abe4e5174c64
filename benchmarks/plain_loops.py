"""One episode at a time, in a Python loop over mj_step: how each task is written without evo.

The models, genes and fitness terms are evo's own. speed.py reports how well the scores agree.
"""

import cmath
import copy
import math
from functools import cache

import mujoco
import numpy as np

import evo
from evo.experiment.loading import load_setup

JUMP_HORIZON = 1.1  # s; no human jump takes longer to leave the ground
HOME = 0.36


@cache
def setup_of(name: str):
    return load_setup(name)


@cache
def _jumper(timestep: float):
    setup = setup_of("cmj-takeoff")
    scene, genes = setup.scene, np.zeros((1, len(setup.space.genes)))
    trials = setup.simulator.trials(genes, [evo.Episode()], timestep)
    sim = scene.start(trials)
    return sim.get_model(0), sim.qpos[0], sim.act[0], scene.simulate(trials)[0].constants


def jump(genes: dict, episode: evo.Episode, timestep: float) -> evo.Rollout:
    model, qpos, activation, constants = _jumper(timestep)
    data = mujoco.MjData(model)
    data.qpos, data.act = qpos, activation
    time = np.arange(0, JUMP_HORIZON, timestep)
    scene, law = setup_of("cmj-takeoff").scene, setup_of("cmj-takeoff").simulator.controller
    params = {name: np.array([value]) for name, value in genes.items()}
    (excitation,) = law.source.plan(params, {}, time)
    sensors, angles = np.empty((len(time), 9)), np.empty((len(time), 4))
    for step, controls in enumerate(excitation):
        data.ctrl, angles[step] = controls, data.qpos[2:6]
        mujoco.mj_step(model, data)
        sensors[step] = data.sensordata[:9]
    names = ["com_x", "com_z", "com_vx", "com_vz", "grf_z", "torso_pitch", "hip", "knee", "ankle"]
    channels = dict(zip(names, [*sensors.T[[0, 2, 3, 5, 8]], *angles.T], strict=True))
    channels["time"] = time
    batch = (
        {name: np.array([row]) for name, row in table.items()} for table in (channels, constants)
    )
    found = scene.find_events(*batch)
    events = {name: time[flags[0]].min(initial=np.inf) for name, flags in found.items()}
    return evo.Rollout(channels, constants, events=events)


def _puck_episode(name: str, episode: evo.Episode, decide, before_step=None) -> evo.Rollout:
    """Five seconds, with `decide(data, puck, goal)` called every 25 steps."""
    model = copy.copy(setup_of(name).scene.model)
    data, task = mujoco.MjData(model), episode.task
    model.body("puck").inertia *= episode.dynamics["mass"] / 0.2
    model.body("puck").mass = episode.dynamics["mass"]
    for geom in ("puck", "floor"):
        model.geom(geom).friction[0] = episode.dynamics["friction"]
    mujoco.mj_setConst(model, data)
    data.qpos[:2], goal = (
        (task["start_x"], task["start_y"]),
        complex(task["goal_x"], task["goal_y"]),
    )
    mujoco.mj_forward(model, data)
    rows = []
    for _ in range(100):
        puck, speed = complex(*data.qpos[:2]), math.hypot(*data.qvel[:3])
        rows.append(
            (data.time, puck.real, puck.imag, goal.real, goal.imag, speed, decide(data, puck, goal))
        )
        for _ in range(25):
            if before_step:
                before_step(model, data)
            mujoco.mj_step(model, data)
    names = ["time", "puck_x", "puck_y", "goal_x", "goal_y", "puck_speed", "launches"]
    return evo.Rollout(dict(zip(names, np.array(rows).T, strict=True)))


def _capped(offset: complex) -> complex:
    return offset * min(1, 0.02 / (abs(offset) or 1))


def push(genes: dict, episode: evo.Episode, timestep=None, name="push", before_step=None):
    target, pushing, resting = complex(HOME), False, False

    def decide(data, puck, goal):
        nonlocal target, pushing, resting
        tool, distance = complex(*data.sensordata[:2]), abs(goal - puck)
        ahead = (goal - puck) / distance
        behind = (puck - tool) / ahead
        pushing = behind.real > 0 and abs(behind.imag) < genes["sideways_error"] * (
            1 if pushing else 0.5
        )
        if distance < 0.01:
            wanted = target if resting else tool
        elif pushing:
            speed = min(genes["speed"], genes["slow_gain"] * distance)
            wanted = puck + ahead * (genes["push_depth"] + 0.05 * speed - 0.043)
        else:
            bearing = cmath.phase(behind)
            wanted = puck - ahead * cmath.rect(
                0.055, math.copysign(max(0, abs(bearing) - 0.02 / 0.055), bearing)
            )
        resting = distance < 0.01
        target = tool + _capped(target + _capped(wanted - target) - tool)
        data.ctrl[:2] = target.real - HOME, target.imag
        return 0

    return _puck_episode(name, episode, decide, before_step)


def push_arm(genes: dict, episode: evo.Episode, timestep=None) -> evo.Rollout:
    """The impedance is computed in Python at every step, in place of the model's actuators."""
    jacobian, turn = np.zeros((6, 13)), np.zeros(3)
    stiffness, damping = np.repeat([2000.0, 150], 3), np.repeat([126.5, 10], 3)

    def impedance(model, data):
        model.opt.disableflags = int(mujoco.mjtDisableBit.mjDSBL_ACTUATION)
        tool = data.site("tool")
        mujoco.mj_jacSite(model, data, jacobian[:3], jacobian[3:], tool.id)
        mujoco.mju_quat2Vel(turn, data.body("hand").xquat, 1)
        error = np.concatenate([data.ctrl[:3] + np.array([HOME, 0, 0.03]) - tool.xpos, -turn])
        data.qfrc_applied = jacobian.T @ (stiffness * error - damping * (jacobian @ data.qvel))

    return push(genes, episode, name="push-arm", before_step=impedance)


def strike(genes: dict, episode: evo.Episode, timestep=None) -> evo.Rollout:
    start, estimate, made, done = None, 0.0, 0, False

    def decide(data, puck, goal):
        nonlocal start, estimate, made, done
        distance, speed = abs(goal - puck), 0.0
        if start is None:
            start, speed = puck, genes["probe_speed"]
        elif math.hypot(*data.qvel[:3]) < 0.002 and math.hypot(*data.qvel[3:]) < 0.05:
            slide = max(abs(puck - start) + genes["slide_offset"], 1e-4)
            estimate = estimate or genes["estimate_scale"] * genes["probe_speed"] ** 2 / slide
            done = done or distance < genes["tolerance"] or made >= 6
            if not done:
                speed = math.sqrt(estimate * distance / max(round(genes["strokes"]) - made, 1))
                made += 1
        if speed:
            data.qvel[:2] = np.array([(goal - puck).real, (goal - puck).imag]) * speed / distance
        return made

    return _puck_episode("strike", episode, decide)


LOOPS = {"cmj-takeoff": jump, "push": push, "push-arm": push_arm, "strike": strike}


def score(name: str, genome: np.ndarray, episodes: list[evo.Episode]) -> float:
    """A genome's mean objective, at the time step of the experiment's last phase."""
    setup = setup_of(name)
    genes = setup.space.named(setup.space.decode(np.asarray(genome)[None])[0])
    rollouts = [
        LOOPS[name](genes, episode, setup.experiment.phase[-1].timestep) for episode in episodes
    ]
    weights = setup.experiment.objective.items()
    return float(
        np.mean(
            [sum(w * setup.terms[term](rollout) for term, w in weights) for rollout in rollouts]
        )
    )
