"""Linear policies for Gymnasium's robots without evo: by ARS and by pycma, in this process.

Each search starts from zero weights, and yields its current policy after every update.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cma
import gymnasium
import numpy as np

# Step, noise, directions, directions kept, and whether observations are normalised: the RL
# Baselines3 Zoo's settings for augmented random search (Mania, Guy and Recht 2018).
ARS = {
    "Swimmer-v5": (0.02, 0.01, 1, 1, False),
    "Hopper-v5": (0.01, 0.025, 8, 4, True),
    "HalfCheetah-v5": (0.02, 0.03, 32, 4, True),
}
FIRST_SIGMA = 0.1  # pycma's, whose other settings are its defaults
environment = cache(gymnasium.make)


@dataclass
class Linear:
    """Weights on observations that are shifted and scaled."""

    weights: np.ndarray
    mean: np.ndarray | float = 0.0
    deviation: np.ndarray | float = 1.0

    def __call__(self, observation: np.ndarray) -> np.ndarray:
        return (self.weights @ ((observation - self.mean) / self.deviation)).clip(-1, 1)


class EpisodeResult(NamedTuple):
    total_reward: float
    survival_bonus: float  # included in `total_reward`
    observations: np.ndarray  # (steps, inputs)


def run_episode(env: gymnasium.Env, policy: Callable, seed: int) -> EpisodeResult:
    """Run `policy`, from an observation to an action, on the episode of `env` with this `seed`."""
    observations, total_reward, survival_bonus = [env.reset(seed=seed)[0]], 0.0, 0.0
    terminated = truncated = False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, info = env.step(policy(observations[-1]))
        total_reward += reward
        survival_bonus += info.get("reward_survive", 0.0)
        observations.append(observation)
    return EpisodeResult(total_reward, survival_bonus, np.array(observations[:-1]))


class Trainer:
    """Runs training episodes of at most `max_steps`, and keeps their observations' statistics."""

    def __init__(self, robot: str, seed: int, max_steps: int) -> None:
        self.robot, self.env = robot, environment(robot, max_episode_steps=max_steps)
        self.rng, self.episode_count = np.random.default_rng(seed), 0
        self.shape = (*self.env.action_space.shape, *self.env.observation_space.shape)
        self.sums = np.zeros((3, self.shape[1]))  # of the observations' powers 0, 1 and 2

    def create_policy(self, weights: np.ndarray, normalises: bool) -> Linear:
        """Return the policy with `weights`, on standardised observations if `normalises`."""
        count, first, second = self.sums
        if not (normalises and count.any()):
            return Linear(weights.reshape(self.shape))
        variance = second / count - (first / count) ** 2
        return Linear(weights.reshape(self.shape), first / count, np.sqrt(variance + 1e-8))

    def evaluate_population(self, population: np.ndarray, normalises: bool) -> np.ndarray:
        """Return one episode's reward, without the survival bonus, for each of `population`.

        All candidates face the same start state, as in evo. `normalises` is for `create_policy`.
        """
        seed = int(self.rng.integers(2**20, 2**31))
        policies = [self.create_policy(weights, normalises) for weights in population]
        results = [run_episode(self.env, policy, seed) for policy in policies]
        observations = np.vstack([result.observations for result in results])
        self.sums += [(observations**power).sum(axis=0) for power in range(3)]
        self.episode_count += len(results)
        return np.array([result.total_reward - result.survival_bonus for result in results])


def run_ars(trainer: Trainer) -> Iterator[Linear]:
    """Yield the policy after each update of augmented random search on `trainer`."""
    step, noise, count, kept, normalises = ARS[trainer.robot]
    weights = np.zeros(trainer.shape)
    while True:
        directions = trainer.rng.standard_normal((count, *trainer.shape))
        population = weights + noise * np.concatenate([directions, -directions])
        pairs = trainer.evaluate_population(population, normalises).reshape(2, count)
        best = np.argsort(pairs.max(axis=0))[-kept:]
        slope = np.tensordot(pairs[0, best] - pairs[1, best], directions[best], 1)
        weights = weights + step * slope / (kept * pairs[:, best].std() + 1e-6)
        yield trainer.create_policy(weights, normalises)


def run_pycma(trainer: Trainer) -> Iterator[Linear]:
    """Yield the mean policy after each generation of CMA-ES on `trainer`."""
    options = {"seed": trainer.rng.integers(1, 2**31), "verbose": -9}
    strategy = cma.CMAEvolutionStrategy(np.zeros(trainer.shape).ravel(), FIRST_SIGMA, options)
    while True:
        population = strategy.ask()
        rewards = trainer.evaluate_population(np.array(population), normalises=True)
        strategy.tell(population, (-rewards).tolist())
        yield trainer.create_policy(np.array(strategy.mean), normalises=True)
