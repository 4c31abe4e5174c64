"""Differential evolution, with a surrogate that picks the offspring worth simulating."""

import numpy as np
from deap import tools
from numpy.typing import NDArray

from evo.core import Array
from evo.search import surrogate
from evo.search.optimizer import Individual, Optimizer, mutate, one_thread, reflect, seeded_deap

BROOD = 8  # offspring bred for each one that is simulated
MOST_BRED = 2_000_000  # gene values at once; broods shrink to fit
STEPS = (0.4, 1.0)  # the range of a step, as a share of the differences that it is made of
TRAIL = 0.4  # how much of its lag the trailing centre makes up in a generation
REMEMBERED = 160  # losers that the surrogate learns from, and at most as many members
OPTIMISM = 9.0  # with none, the surrogate picks small safe steps, and the population shrinks
FEW_GENES = 0.4  # for each member: up to here, differences between members are enough
CONVERGED = 0.25  # a spread below this share of `restart` is too narrow for a new phase


class DifferentialEvolution(Optimizer):
    """A population is the surviving members, best first, and then children.

    A child competes only with its own parent, which keeps several basins alive for long. It is the
    most promising of a brood, so most poor offspring cost no rollout.
    """

    def begin_phase(self) -> None:
        """Forget the last phase's losers. The next `ask` spreads out again if it converged."""
        for name in ("losers", "losers_fitness"):
            self.state.pop(name, None)

    def _propose(self, rng: np.random.Generator) -> Array:
        state, settings = self.state, self.settings
        members, fitness = (state[name][state["members"]] for name in ("population", "fitness"))
        count, genes = settings.population - len(members), members.shape[1]
        if "losers" not in state and members.std(axis=0).mean() < CONVERGED * settings.restart:
            state.pop("parents", None)
            scattered = rng.normal(members[0], settings.restart, (settings.population - 1, genes))
            return np.vstack([members[0], reflect(scattered)])

        size = max(1, min(BROOD, MOST_BRED // (count * genes)))
        parents = np.resize(rng.permutation(len(members)), count)
        broods = self._breed(rng, members, fitness, parents, size)
        known = np.vstack([state.get("losers", members[:0]), members[:REMEMBERED]])
        scores = np.concatenate([state.get("losers_fitness", fitness[:0]), fitness[:REMEMBERED]])
        with one_thread():
            optimism = min(2, OPTIMISM / np.sqrt(len(members)))  # a few members shrink the fastest
            promise = surrogate.promise(known, scores, broods.reshape(-1, genes), optimism)
        children = broods[range(count), promise.reshape(count, size).argmax(axis=1)]
        state |= {"parents": parents, "members_fitness": fitness}
        with seeded_deap(rng):
            return np.vstack([members, mutate(children, settings.mutation)])

    def _breed(
        self,
        rng: np.random.Generator,
        members: Array,
        fitness: Array,
        parents: NDArray[np.intp],
        size: int,
    ) -> Array:
        """Each parent's offspring, (parents, size, genes)."""
        shape, genes = (len(parents), size), members.shape[1]
        base = members[parents, None]
        entrants = [Individual([i], score) for i, score in enumerate(fitness.tolist())]
        with seeded_deap(rng):
            winners = tools.selTournament(entrants, len(parents), self.settings.tournament)
        guides = members[rng.choice(np.ravel(winners), shape)]
        others = np.vstack([members, self.state.get("replaced", members[:0])])
        steps = guides - base + rng.choice(members, shape) - rng.choice(others, shape)
        steps *= rng.uniform(*STEPS, (*shape, 1))
        # Differences span only as many directions as there are members.
        is_sampled = rng.random(len(parents)) < min(0.9, genes / len(members) - FEW_GENES)
        steps[is_sampled] = self._sample(rng, members, (is_sampled.sum(), size)) - base[is_sampled]

        is_crossed = rng.random((*shape, 1)) < self.settings.crossover
        chances = np.where(is_crossed, rng.uniform(0, 0.5, is_crossed.shape), 0)
        offspring = base + np.where(rng.random(steps.shape) < chances, 0, steps)
        # Past a bound, halfway there: clipping would pile members up on it, with no differences.
        return np.where(offspring < 0, base / 2, np.where(offspring > 1, (1 + base) / 2, offspring))

    def _sample(self, rng: np.random.Generator, members: Array, shape: tuple[int, int]) -> Array:
        """Normal points around the better members, spread farthest the way that they are moving."""
        weights = np.log((len(members) + 0.5) / np.arange(1, len(members) + 1))
        centre = np.average(members, axis=0, weights=weights)
        trail = self.state.get("trail", centre)
        self.state["trail"] = trail + TRAIL * (centre - trail)
        deviations = members[:REMEMBERED] - trail
        count, genes = deviations.shape
        variances = (deviations**2).mean(axis=0)
        typical = np.exp(np.log(variances + 1e-300).mean())
        variances += 0.1 * (typical - variances)  # so that no gene's drifts to nothing
        trust = count / (count + genes)  # in the covariance between genes
        with one_thread():
            together = rng.standard_normal((*shape, count)) @ deviations / np.sqrt(count)
        apart = rng.standard_normal((*shape, genes)) * np.sqrt(variances)
        return centre + np.sqrt(trust) * together + np.sqrt(1 - trust) * apart

    def _learn(self) -> None:
        state, kept, order = self.state, self.settings.elites, self.ranking()
        population, fitness = state["population"], state["fitness"]
        members, past = order[:kept], state.get("losers_fitness", fitness[:0])
        if "parents" in state:
            past = _rescored(past, state["members_fitness"], fitness[:kept])
            if not state["for_front"]:
                families = np.concatenate([np.arange(kept), state["parents"]])
                members = order[np.sort(np.unique(families[order], return_index=True)[1])]
            replaced = population[np.setdiff1d(np.arange(kept), members)]
            state["replaced"] = np.vstack([state.get("replaced", replaced[:0]), replaced])[-kept:]
        losers = np.setdiff1d(order, members)
        earlier = state.get("losers", population[:0])
        state["members"] = members
        state["losers"] = np.vstack([earlier, population[losers]])[-REMEMBERED:]
        state["losers_fitness"] = np.concatenate([past, fitness[losers]])[-REMEMBERED:]


def _rescored(past: Array, before: Array, now: Array) -> Array:
    """Earlier scores on this generation's scale, going by the members that have both."""
    sound = np.isfinite(before) & np.isfinite(now)
    before, now = np.sort(before[sound]), np.sort(now[sound])
    return past + np.interp(past, before, now - before) if sound.any() else past
