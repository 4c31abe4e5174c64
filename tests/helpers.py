"""What many tests need: a cheap experiment, the CLI, and logs without their clocks."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

import evo
from evo.experiment import parts
from evo.experiment.files import LIVE
from evo.experiment.loading import load_setup
from evo.experiment.schema import Experiment
from evo.search.evolution import Evolution
from evo.simulation.measuring import Simulator
from evo.simulation.workers import Workers

ROOT = Path(__file__).parent.parent
SLIDER = str(ROOT / "tests" / "plugins" / "slider.py")
POINT = str(ROOT / "tests" / "plugins" / "point.py")
EVO = [sys.executable, "-m", "evo"]
RANDOM_MASS = {"cart_mass": {"uniform": [0.5, 3.0]}}
FEW_EPISODES = {"validation.episodes": 1, "evaluation.episodes": 1}


def slider(**changes):
    """A two-phase experiment on the slider, as a dictionary."""
    phases = [
        {"name": "gentle", "generations": 3, "weights": {"error": -1, "force": -0.1}},
        {"name": "exact", "generations": 4},
    ]
    base = {"scene": SLIDER, "fitness": [SLIDER], "objective": {"error": -1}, "phase": phases}
    return base | {"optimizer": {"population": 8}, "validation": {"episodes": 4}} | changes


def point(generations, objective=None, **phase):
    """A one-phase experiment on a bare genome."""
    return {
        "scene": POINT,
        "fitness": [POINT],
        "objective": objective or {"distance": -1},
        "optimizer": {"population": 32},
        "phase": [{"name": "only", "generations": generations, **phase}],
    }


def write_slider(path, phases="", top=""):
    """The slider experiment as a file. `phases` and `top` are TOML."""
    phases = phases or '[[phase]]\nname = "only"\ngenerations = 6\n'
    head = f"scene = '{SLIDER}'\nobjective = {{ error = -1 }}\noptimizer.population = 8\n"
    head += "" if "fitness" in top else f"fitness = ['{SLIDER}']\n"
    Path(path).write_text(f"{head}validation.episodes = 4\n{top}\n{phases}", encoding="utf-8")
    return str(path)


def quick(experiment, **options):
    """A run in this process, without pictures."""
    return evo.run(experiment, **({"jobs": 0, "progress": False, "plots": False} | options))


def search(experiment, seed=0, **changes):
    """A finished search and its log, with no folder."""
    setup = load_setup(experiment, **changes)
    evolution, workers, log = Evolution(setup, seed), setup.equip(Workers(0)), []
    while not evolution.finished:
        log.append(evolution.step(workers))
    return evolution, log


def cli(*arguments, **options):
    return subprocess.run([*EVO, *map(str, arguments)], capture_output=True, text=True, **options)


def _refuse(constant):
    raise ValueError(f"{constant} is not strict JSON")


def outcome(folder):
    """A run's log without `timing`, and its champion."""
    lines = (Path(folder) / "generations.jsonl").read_text().splitlines()
    log = [json.loads(line, parse_constant=_refuse) for line in lines]
    for line in log:
        del line["timing"]
    return log, json.loads((Path(folder) / "best.json").read_text())


def scene_of(model, action=lambda time, n: np.zeros(n), duration=2.0, period=0.02):
    """A scene that gives any model's `n` controls an action which depends only on the time."""

    class Driven(evo.Scene):
        mjcf, genes, control_period = model, [evo.Gene("unused", 0, 1)], period

        def control(self, params, seen, memory):
            return np.tile(action(seen["time"][0], self.model.nu), (len(seen["time"]), 1))

    Driven.duration = duration
    return Driven()


def play(scene, timestep=None, **dynamics):
    """One rollout of a `scene_of` under these dynamics."""
    return scene.simulate(trials_of(scene, np.zeros((1, 1)), [evo.Episode(dynamics)], timestep))[0]


def trials_of(scene, *arguments, **options):
    """`Simulator.trials`, for a scene under its own or its default controller."""
    one_phase = {"objective": {"any": 1}, "phase": [{"name": "any", "generations": 1}]}
    experiment = Experiment(scene=LIVE, fitness=["any"], **one_phase)
    law = parts.build(experiment, {LIVE: scene}).controller
    return Simulator(scene, law, law.genes).trials(*arguments, **options)


ARM = """<mujoco>
  <worldbody><body name="arm">
    <joint name="elbow" axis="0 1 0" damping="0.1"/>
    <geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.02" mass="1"/>
  </body></worldbody>
  <actuator><motor name="biceps" joint="elbow" ctrlrange="-5 5"/></actuator>
</mujoco>"""
PD = """from evo import Gene

genes = [Gene("stiffness", 0, 30), Gene("damping", 0, 2)]


def control(params, seen, memory):
    return params["stiffness"] * (-1 - seen["elbow"]) - params["damping"] * seen["elbow_velocity"]
"""
ARM_TERMS = """def error(rollout):
    return abs(rollout["elbow"] + 1).mean()

def alive(rollout):
    return rollout["time"][-1]
"""


def arm(model=ARM, options=(), **changes):
    """An experiment on a one-joint arm under pd.py, with its files in the working folder."""
    for name, text in {"arm.xml": model, "pd.py": PD, "hold.py": ARM_TERMS}.items():
        Path(name).write_text(text)
    return {
        "scene": "mjcf",
        "options": {"model": "arm.xml", "controller": "pd.py", **dict(options)},
        "fitness": ["hold.py"],
        "objective": {"error": -1},
        "optimizer": {"population": 8},
        "phase": [{"name": "hold", "generations": 3}],
    } | changes


def rollouts_of(experiment, *candidates, timestep=None, **changes):
    """A validation rollout for each candidate. Genes that it does not name take their defaults."""
    setup = load_setup(experiment, **changes)
    defaults = setup.space.named(setup.space.defaults())
    params = setup.space.rows([defaults | candidate for candidate in candidates])
    episodes = setup.validation_episodes(0)[:1] * len(params)
    return list(setup.simulator.simulate(params, episodes, timestep))
