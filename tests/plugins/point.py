"""A scene with no physics, whose terms have optima that are known in closed form."""

import numpy as np

from evo import Gene, Scene


class Point(Scene):
    """Its channel `x` is the genome. `luck` is drawn for each episode if there is `noise`."""

    def __init__(self, genes: int = 2, noise: float = 0.0):
        self.genes, self.noise = [Gene(f"x{i}", 0, 1) for i in range(genes)], noise

    def draw_task(self, rng):
        return {"luck": self.noise * rng.standard_normal()} if self.noise else {}

    def simulate(self, trials):
        x = np.column_stack(list(trials.params.values()))
        step = np.full_like(x, trials.timestep or 0)
        return trials.rollouts({"time": np.arange(float(x.shape[1])), "x": x, "step": step})


def total(rollout):
    return rollout["x"].sum()


def radius(rollout):
    return np.linalg.norm(rollout["x"])


def flattered_radius(rollout):
    """A search step of 0.1 s understates the radius by 0.1."""
    return radius(rollout) - rollout["step"][0]


def distance(rollout):
    """Squared, from a target that luck moves about 0.3 in every gene."""
    return ((rollout["x"] - 0.3 - rollout.episode.task.get("luck", 0)) ** 2).sum()


def lucky_total(rollout):
    return total(rollout) + rollout.episode.task.get("luck", 0)


def zdt1_first(rollout):
    return rollout["x"][0]


def zdt1_second(rollout):
    """The front is 1 - sqrt(zdt1_first), where every other gene is 0."""
    first, *others = rollout["x"]
    g = 1 + 9 * np.mean(others)
    return g * (1 - np.sqrt(first / g))
