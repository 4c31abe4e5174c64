"""Refuse a new experiment that its scene cannot carry out, or that is too large."""

from collections.abc import Iterable

from evo.errors import InputError, unknown
from evo.experiment import episodes, patterns
from evo.experiment.schema import Phase
from evo.experiment.setup import Setup
from evo.simulation import costs, periods

MOST_GENES = 10_000
MOST_COVARIANCE_VALUES = 100_000_000  # CMA-ES holds a genes × genes matrix for each candidate
MOST_GENE_VALUES = 5_000_000  # in a population; the GA needs about 150 bytes for each


def require_feasible(setup: Setup) -> None:
    """Check the size of the search and of an episode, and every range of dynamics."""
    experiment, scene, genes = setup.experiment, setup.scene, setup.space.size
    settings = experiment.optimizer
    if not 1 <= genes <= MOST_GENES:
        raise InputError(
            f"{settings.kind} evolves from 1 to {MOST_GENES:,} genes, "
            f"and {setup.simulator.controller.name} has {genes:,} that are not fixed."
        )
    is_large = genes**2 * settings.population > MOST_COVARIANCE_VALUES
    if settings.kind == "cma" and is_large and not settings.is_diagonal(genes):
        raise InputError(
            f"for cma, population × genes² must be at most {MOST_COVARIANCE_VALUES:,}, and there "
            f"are {genes:,} genes. Set optimizer.diagonal = true, or lower the population."
        )
    if (count := len(setup.space.genes)) * experiment.optimizer.population > MOST_GENE_VALUES:
        raise InputError(
            f"population × genes must be at most {MOST_GENE_VALUES:,}. With {count:,} "
            f"genes, lower the population to {MOST_GENE_VALUES // count:,}."
        )
    costs.batch_size(scene, None)
    periods.require_whole_steps(scene)
    for name, gene_name in setup.simulator.tuned.items():
        gene = setup.space.genes[setup.space.names.index(gene_name)]
        episodes.require_admissible(scene, {name: [gene.low, gene.high]}, "genes")
    for phase in experiment.phase:
        where = f"phase.{phase.name}"
        costs.batch_size(scene, phase.timestep, phase.duration)
        if phase.duration and phase.duration < scene.control_period:
            raise InputError(
                f"{where}.duration: give at least one control period, {scene.control_period:g} s."
            )
        periods.require_step_within_period(setup.simulator, phase.timestep, f"{where}.timestep")
        setup.evolved(phase)
        _require_conditions(setup, phase, where)
        if phase.widen and not any(source.span for source in phase.dynamics.values()):
            raise InputError(f"{where}.widen: give the phase a range to widen.")
    _require_conditions(setup, experiment.deployment, "validation")


def _require_conditions(setup: Setup, phase: Phase, where: str) -> None:
    """Refuse dynamics and task values that the scene does not have, or does not admit."""
    require_untuned(setup, phase.dynamics, f"{where}.dynamics")
    extremes = {name: source.extremes() for name, source in phase.dynamics.items()}
    episodes.require_admissible(setup.scene, extremes, f"{where}.dynamics")
    for name, source in phase.dynamics.items():
        if source.each and not patterns.is_pattern(setup.scene, name):
            raise InputError(f'{where}.dynamics.{name}: `each` is for a pattern, such as "*_mass".')
    for name, source in phase.task.items():
        offered = setup.draw(0, "training", 1, phase.model_copy(update={"task": {}}))[0].task
        if name not in offered:
            raise InputError(f"{where}.task: {unknown('task value', name, offered)}")
        if any(isinstance(value, str) for value in source.extremes()):
            raise InputError(f"{where}.task.{name}: give numbers, not words.")


def require_untuned(setup: Setup, names: Iterable[str], where: str) -> None:
    """Refuse to draw a dynamics parameter whose value is a gene's."""
    tuned = setup.simulator.tuned
    for name in sorted(tuned.keys() & set(patterns.names_of(setup.scene, names))):
        raise InputError(
            f"{where}.{name}: the gene {tuned[name]!r} sets it. Remove one of the two. "
            f"To give it one value, set genes.{tuned[name]}=VALUE."
        )
