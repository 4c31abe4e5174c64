from pathlib import Path

from evo import Gene

GOAL = float((Path(__file__).parent / "goal.csv").read_text())
genes = [Gene("stiffness", 0, 30), Gene("damping", 0, 2)]


def control(params, seen, memory):
    return params["stiffness"] * (GOAL - seen["elbow"]) - params["damping"] * seen["elbow_velocity"]
