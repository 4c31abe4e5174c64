"""A search keeps what it has: a warm start's source, and its champion after a failed generation."""

import math

import pytest
from helpers import outcome, point, quick, search

import evo

OPTIMIZER_KINDS = ["de", "ga", "cma", "cem"]


def create_failing_term(failed_generations):
    def closeness(rollout, generation):
        distance = ((rollout["x"] - 0.3) ** 2).sum()
        return math.nan if generation in failed_generations else -distance

    return closeness


@pytest.mark.parametrize("kind", OPTIMIZER_KINDS)
@pytest.mark.parametrize("use", ["champion", "population"])
def test_a_warm_start_never_ends_below_its_source(kind, use):
    source = quick(point(12))
    misleading_phases = [
        {"name": "away", "generations": 4, "weights": {"total": 1}, "timestep": 0.1},
        {"name": "back", "generations": 1, "weights": {"total": 1}},
    ]

    def score(rollout):
        """At the search's step it prefers the far corner, so the source is never a challenger."""
        distance = ((rollout["x"] - 0.3) ** 2).sum()
        return distance if rollout["step"][0] else -2 * distance

    start = {"run": str(source.folder), "use": use, "spread": 0.3}
    experiment = point(1, {score: 1}) | {"phase": misleading_phases, "start": start}
    warm = quick(experiment, optimizer=kind, population=6)
    assert warm.champion.params == source.champion.params
    assert warm.champion.objective == pytest.approx(2 * source.champion.objective, abs=0)
    assert any("No candidate beat the champion of start.run" in line for line in warm.limits())


def test_a_source_outside_the_new_gene_ranges_is_clipped_to_them():
    start = {"run": str(quick(point(12)).folder)}
    warm = quick(point(1) | {"start": start, "genes": {"x0": [0.5, 1]}})
    assert warm.champion.params == pytest.approx({"x0": 0.5, "x1": 0.3}, abs=0.02)


@pytest.mark.parametrize("kind", OPTIMIZER_KINDS)
@pytest.mark.parametrize("failed_generations", [(3,), (3, 4, 5)])
def test_the_search_converges_past_generations_with_no_finite_fitness(kind, failed_generations):
    evolution, log = search(
        point(30), fitness=create_failing_term(failed_generations), optimizer=kind
    )
    assert tuple(line["generation"] for line in log if line["diverged"] == 32) == failed_generations
    assert log[2]["objective"]["champion"] < evolution.champion["objective"] > -1e-4


@pytest.mark.parametrize("kind", ["de", "cma"])
def test_a_whole_phase_may_fail(kind):
    phases = [
        {"name": "first", "generations": 2, "evolve": ["x0"]},
        {"name": "failing", "generations": 2},
        {"name": "last", "generations": 20},
    ]
    experiment = point(1) | {"phase": phases}
    evolution, _ = search(experiment, fitness=create_failing_term((2, 3)), optimizer=kind)
    assert evolution.champion["objective"] > -1e-3


def test_a_run_with_failed_generations_resumes_exactly_and_reports_them(command):
    term = create_failing_term((2, 3))
    experiment = point(6, {term: 1, "total": -0.01}, episodes=8) | {
        "options": {"noise": 0.01},
        "constraints": {"radius": {"below": 1}},
    }
    expected = quick(experiment, plots=True)
    assert (
        "In 2 generations every candidate failed" in (expected.folder / "report.html").read_text()
    )

    def interrupt(line):
        if line["generation"] == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        quick(experiment, out="stopped", callback=interrupt)
    evo.resume("stopped", jobs=0, progress=False, plots=False, objects=[term])
    assert outcome("stopped") == outcome(expected.folder)


def test_a_failure_that_persists_stops_the_run_with_its_cause():
    with pytest.raises(
        evo.EvoError, match=r"generation 6 .* nor had the 4 before it: closeness gave"
    ):
        quick(point(20), fitness=create_failing_term(range(2, 19)))
