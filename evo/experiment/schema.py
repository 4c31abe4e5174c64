"""Every key of an experiment, with its default and its limits."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    StrictBool,
    StrictFloat,
    model_validator,
)

from evo.core.episode import Value
from evo.errors import InputError
from evo.experiment.distributions import Distribution, Pair, Table

MOST_GENERATIONS = 1_000_000
MOST_CANDIDATES = 10_000
MOST_EPISODES = 10_000
MOST_ROLLOUTS_AT_ONCE = 1_000_000  # in one generation, or one evaluation
MOST_TRADEOFFS = 5  # terms; the cost of a hypervolume grows as a power of their number
MOST_CORRELATED = 100  # genes whose whole covariance CMA-ES learns, unless it is told otherwise
SHORTEST_STEP, LONGEST_STEP = 1e-5, 0.1  # s


def _pair(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _replaced(value: Any, old: Sequence[Any], new: Sequence[Any]) -> Any:
    """Nested tables and lists, with each of the `old` values in them replaced."""
    if isinstance(value, dict):
        return {key: _replaced(inner, old, new) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_replaced(inner, old, new) for inner in value]
    return new[old.index(value)] if isinstance(value, str | float) and value in old else value


INFINITIES, SPELLED_OUT = (math.inf, -math.inf), ("inf", "-inf")  # strict JSON has only the latter
Options = Annotated[
    dict[str, Any],
    BeforeValidator(lambda options: _replaced(options, SPELLED_OUT, INFINITIES)),
    PlainSerializer(lambda options: _replaced(options, INFINITIES, SPELLED_OUT)),
]
Span = Annotated[Pair, BeforeValidator(_pair)]  # one number stands for both ends
Share = Annotated[float, Field(gt=0, le=1, strict=True)]
Proportion = Annotated[float, Field(ge=0, le=1, strict=True)]
Amount = Annotated[float, Field(ge=0, strict=True)]
Timestep = Annotated[float, Field(ge=SHORTEST_STEP, le=LONGEST_STEP)]
Episodes = Annotated[int, Field(ge=1, le=MOST_EPISODES, strict=True)]
Aggregate = Literal["mean", "worst", "cvar"]
Integrator = Annotated[
    Literal["euler", "rk4", "implicit", "implicitfast"],
    BeforeValidator(lambda name: str(name).lower()),  # MJCF writes Euler and RK4
]
Dynamics = dict[str, Distribution]


class GeneSettings(Table):
    """Changes to a gene, or a new gene that sets the model. A bare number or pair is its range."""

    range: Span | None = None
    start: StrictFloat | None = None
    spread: Share | None = None
    log: bool | None = None
    sets: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_range(cls, value: Any) -> Any:
        return value if isinstance(value, dict | cls) else {"range": value}


class Optimizer(Table):
    """How candidates are proposed. Each kind ignores the others' keys."""

    kind: Literal["de", "ga", "cma", "cem"] = "de"
    population: int = Field(default=64, ge=4, le=MOST_CANDIDATES, strict=True)
    survivors: float = Field(default=0.5, gt=0, lt=1, strict=True)  # de, ga: the share kept
    tournament: int = Field(default=3, ge=1, le=MOST_CANDIDATES, strict=True)  # de, ga
    crossover: Proportion = 0.1  # de, ga: chance that a child mixes two genomes, gene by gene
    mutation: Amount = 0.1  # de, ga: genes mutated in each child, on average
    diagonal: StrictBool | None = None  # cma: learn no covariance between genes
    fitted: Share = 0.25  # cem: share of the population that the next one is fitted to
    restart: Share = 0.1  # spread when a phase begins, as a share of each range
    racing: StrictBool = True  # stop simulating a candidate once it is far behind

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_kind(cls, data: Any) -> Any:
        is_ga = isinstance(data, dict) and data.get("kind") == "ga"
        return {"crossover": 0.3, "mutation": 1.0} | data if is_ga else data

    @property
    def elites(self) -> int:
        """How many candidates go on unchanged from one generation to the next."""
        return max(1, int(self.survivors * self.population)) if self.kind in ("de", "ga") else 1

    def is_diagonal(self, genes: int) -> bool:
        """Whether CMA-ES takes its diagonal form for this many genes."""
        return genes > MOST_CORRELATED if self.diagonal is None else self.diagonal


class Limit(Table):
    """A constraint on a term. It holds in every episode, or with `aggregate` on their mean."""

    below: StrictFloat | None = None
    above: StrictFloat | None = None
    aggregate: Literal["worst", "mean"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _is_table(cls, value: Any) -> Any:
        if not isinstance(value, dict | cls):
            raise ValueError("say which side is allowed, as in { below = 3 } or { above = 3 }")
        return value

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        if self.below is None and self.above is None:
            raise ValueError("give below, above or both")
        if self.is_empty:
            raise ValueError(f"nothing is {self}. Swap the two")
        return self

    @property
    def is_empty(self) -> bool:
        """Whether no value could meet it."""
        return self.below is not None and self.above is not None and self.above > self.below

    def __str__(self) -> str:
        sides = {"above": self.above, "below": self.below}
        return " and ".join(f"{side} {at:g}" for side, at in sides.items() if at is not None)


Limits = dict[str, Limit | Literal[False]]  # false lifts a limit that would otherwise apply


class Until(Table):
    """Ends a phase early, on the leader's value of a term (by default its fitness)."""

    term: str | None = None
    above: StrictFloat | None = None
    below: StrictFloat | None = None
    stall: int | None = Field(default=None, ge=1, strict=True)  # generations
    tolerance: Amount = 0.0  # a smaller change still counts as a stall

    @model_validator(mode="after")
    def _has_condition(self) -> Self:
        if self.above is None and self.below is None and self.stall is None:
            raise ValueError("give at least one of above, below, stall")
        return self


class Widen(Table):
    """Opens a phase's ranges from nominal, a step each time the leader validates well."""

    term: str = "success"
    above: StrictFloat = 0.8
    start: Proportion = 0.0  # share of the full ranges
    step: Share = 0.25


class Revisit(Table):
    """The key `replay`: brings back the episodes on which the leader lags other candidates."""

    term: str = "success"
    share: Share = 0.5  # of each generation's episodes
    mutate: Proportion = 0.5  # chance that one comes back altered


class Phase(Table):
    """A stretch of generations with its own weights and conditions."""

    name: str = Field(min_length=1)
    generations: int = Field(ge=1, le=MOST_GENERATIONS, strict=True)
    weights: dict[str, Span] | None = Field(default=None, min_length=1)  # else the objective's
    constraints: Limits | Literal[False] | None = None  # changes to the experiment's
    dynamics: Dynamics = {}
    task: Dynamics = {}  # in place of what the scene draws
    duration: float | None = Field(default=None, gt=0, strict=True)  # s
    evolve: Annotated[list[str], BeforeValidator(_listed), Field(min_length=1)] | None = None
    episodes: Episodes = 1
    aggregate: Aggregate = "mean"
    tail: Share = 0.25  # cvar: the worst share of episodes that is averaged
    timestep: Timestep | None = None  # s, for the search
    integrator: Integrator | None = None  # for the search
    population: int | None = Field(default=None, ge=4, strict=True)  # at most the optimizer's
    survivors: float | None = Field(default=None, gt=0, lt=1, strict=True)
    validate_every: int = Field(default=1, ge=1, strict=True)  # generations
    until: Until | None = None
    widen: Widen | None = None
    revisit: Revisit | None = Field(default=None, alias="replay")

    @property
    def ramps(self) -> bool:
        """Whether its conditions change from one generation to the next."""
        return any(source.ramp for source in (*self.dynamics.values(), *self.task.values()))

    def at(self, progress: float) -> Phase:
        """The phase with each ramp of its conditions fixed, once this share of it has passed."""
        tables = {"dynamics": self.dynamics, "task": self.task}
        return self.model_copy(
            update={
                key: {name: source.at(progress) for name, source in table.items()}
                for key, table in tables.items()
            }
        )


class Validation(Table):
    """The episodes that pick the champion. See `Experiment.deployment` for what is not given."""

    episodes: Episodes = 32
    dynamics: Dynamics | None = None
    task: Dynamics = {}
    aggregate: Aggregate | None = None
    tail: Share | None = None

    @model_validator(mode="after")
    def _stands_still(self) -> Self:
        for name, source in [*(self.dynamics or {}).items(), *self.task.items()]:
            if source.ramp:
                raise ValueError(f"{name} cannot ramp, since validation never changes; fix it")
        return self


class Evaluation(Table):
    """The held-out test that `eval` runs by default."""

    grid: dict[str, Annotated[list[Value], Field(min_length=1)]] = {}
    episodes: Episodes = 24  # in each cell
    success: str = "success"  # the term that is 1 for a success and 0 for a failure


class Start(Table):
    """A warm start from an earlier run."""

    run: str
    use: Literal["champion", "population"] = "champion"
    spread: Share = 0.05  # of the first population around a champion


class FollowUp(Table):
    """More searches once a run has ended, which show how far its result can be trusted."""

    repeats: int = Field(default=0, ge=0, le=100, strict=True)  # on other seeds
    estimates: Annotated[list[str], BeforeValidator(_listed)] = []  # terms to compare among them
    retune: dict[str, StrictFloat] = {}  # an objective for the champion's body


class Experiment(Table):
    """A whole experiment, with `extends` and overrides already applied."""

    description: str = ""
    scene: str
    options: Options = {}
    genes: dict[str, GeneSettings] = {}
    fitness: list[str] = Field(min_length=1)
    objective: dict[str, StrictFloat] = Field(min_length=1)
    constraints: Limits = {}
    pareto: dict[str, StrictFloat] = {}  # the terms to trade off: 1 to raise one, -1 to lower it
    headline: Annotated[
        list[str], BeforeValidator(_listed)
    ] = []  # terms that the report leads with
    expected: dict[str, Pair] = {}  # ranges shown beside the champion's metrics
    optimizer: Optimizer = Optimizer()
    phase: list[Phase] = Field(min_length=1)
    validation: Validation = Validation()
    evaluation: Evaluation = Evaluation()
    start: Start | None = None
    follow_up: FollowUp | None = None
    rollouts: int | None = Field(default=None, ge=1, strict=True)  # a budget that ends the run
    timeout: float = Field(default=60.0, ge=0.1, le=1e6, strict=True)  # s for one chunk

    @model_validator(mode="before")
    @classmethod
    def _shorthands(cls, data: Any) -> Any:
        """`false` empties a table, and the objective defaults to the first term of `pareto`."""
        if not isinstance(data, dict):
            return data
        data = data | {key: {} for key in ("constraints", "pareto") if data.get(key) is False}
        data = {key: value for key, value in data.items() if (key, value) != ("follow_up", False)}
        if not isinstance(pareto := data.get("pareto", {}), dict):
            raise ValueError(
                "pareto: give each term a direction, as in { height = 1, effort = -1 }"
            )
        return {"objective": dict([next(iter(pareto.items()))])} | data if pareto else data

    @model_validator(mode="after")
    def _can_trade_off(self) -> Self:
        if not self.pareto:
            return self
        if not 2 <= len(self.pareto) <= MOST_TRADEOFFS:
            raise ValueError(f"pareto: name from 2 to {MOST_TRADEOFFS} terms")
        if any(abs(direction) != 1 for direction in self.pareto.values()):
            raise ValueError("pareto: give each term 1 to raise it or -1 to lower it")
        if self.optimizer.kind not in ("de", "ga"):
            raise ValueError(
                f"pareto: {self.optimizer.kind} converges on one point, and cannot spread along "
                'a front. Set optimizer.kind to "de" or "ga"'
            )
        if self.phase[-1].weights:
            raise ValueError(
                f"pareto: the front is evolved in phases that have no weights, and the last, "
                f"{self.phase[-1].name!r}, has some. Remove them, or add a phase"
            )
        return self

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        names = [phase.name for phase in self.phase]
        for phase in self.phase:
            if names.count(phase.name) > 1:
                raise ValueError(f"two phases are named {phase.name!r}; give each its own name")
            for name, limit in self.limits(phase).items():
                if limit.is_empty:
                    raise ValueError(
                        f"phase.{phase.name}.constraints: {name} cannot be {limit}. Give both sides"
                    )
            if phase.episodes * self.optimizer.population > MOST_ROLLOUTS_AT_ONCE:
                raise ValueError(
                    f"population × episodes must be at most {MOST_ROLLOUTS_AT_ONCE:,}; "
                    f"lower one of them for the phase {phase.name!r}"
                )
        if self.generations > MOST_GENERATIONS:
            raise ValueError(f"the phases must total at most {MOST_GENERATIONS:,} generations")
        return self

    @property
    def generations(self) -> int:
        """The run's length if no phase ends early."""
        return sum(phase.generations for phase in self.phase)

    @property
    def deployment(self) -> Phase:
        """The conditions of validation, and of whatever a test grid leaves open.

        They are the last phase's without what only teaches: ramps, task, duration, integrator.
        """
        last = self.phase[-1]
        steady = {name: source for name, source in last.dynamics.items() if not source.ramp}
        given = {key: value for key, value in self.validation if value is not None}
        real = {"dynamics": steady, "duration": None, "integrator": None}
        return last.model_copy(update=real | given)

    def weights(self, phase: Phase) -> dict[str, Pair]:
        """Each term's weight at the start and at the end of a phase."""
        return phase.weights or {name: (weight, weight) for name, weight in self.objective.items()}

    def search(self, phase: Phase) -> Optimizer:
        """The optimizer's settings in a phase."""
        settings = self.optimizer
        population = min(settings.population, phase.population or settings.population)
        own = {"population": population, "survivors": phase.survivors or settings.survivors}
        return settings.model_copy(update=own)

    def limits(self, phase: Phase | None = None) -> dict[str, Limit]:
        """The constraints in a phase, or with none those that a champion must meet."""
        changes = phase.constraints if phase else None
        if changes is False:
            return {}
        limits = dict(self.constraints)
        for name, change in (changes or {}).items():
            if change and (limit := limits.get(name)):
                change = limit.model_copy(update=change.model_dump(exclude_none=True))
            limits[name] = change
        return {name: limit for name, limit in limits.items() if limit}

    def tradeoffs(self, phase: Phase) -> dict[str, float]:
        """The terms that a phase trades off: none if it has weights of its own."""
        return {} if phase.weights else self.pareto

    def stages(self, phase: Phase, episodes: int) -> list[int]:
        """After how many of its episodes a generation's candidates are compared, the last too."""
        races = self.optimizer.racing and not (phase.revisit or self.tradeoffs(phase))
        doublings = (2**power for power in range(1, episodes.bit_length() - 1))
        return [*(doublings if races else ()), episodes]

    def rescaled(self, generations: int) -> Experiment:
        """The same phases in the same proportions, `generations` long in all.

        If that is too few for one each, the shortest phases before the last are left out.
        """
        if not 1 <= generations <= MOST_GENERATIONS:
            raise InputError(
                f"generations must be between 1 and {MOST_GENERATIONS:,}, not {generations:,}."
            )
        longest = sorted(self.phase[:-1], key=lambda phase: -phase.generations)[: generations - 1]
        kept = [*(phase for phase in self.phase if phase in longest), self.phase[-1]]
        phases, planned, start, total = [], 0, 0, sum(phase.generations for phase in kept)
        for later, phase in zip(range(len(kept) - 1, -1, -1), kept, strict=True):
            planned += phase.generations
            end = round(planned * generations / total)
            end = min(max(end, start + 1), generations - later)
            phases.append(phase.model_copy(update={"generations": end - start}))
            start = end
        return self.model_copy(update={"phase": phases})

    def record(self) -> dict[str, Any]:
        """The experiment as JSON data, which `parse` reads back."""
        return self.model_dump(mode="json", exclude_none=True, by_alias=True)
