import numpy as np
import pytest
from helpers import search

from evo import Gene, Scene
from evo.experiment import schema
from evo.search.population import OPTIMIZERS


@pytest.fixture(params=OPTIMIZERS)
def kind(request):
    return request.param


def minimize(kind, function, genes, generations, population=40, **settings):
    rng = np.random.default_rng(1)
    settings = schema.Optimizer(kind=kind, population=population, **settings)
    optimizer, best = OPTIMIZERS[kind](settings, rng.random((population, genes))), []
    for _ in range(generations):
        genomes = optimizer.ask(rng)
        assert genomes.shape == (population, genes) and ((genomes >= 0) & (genomes <= 1)).all()
        costs = function(genomes)
        optimizer.tell(-costs)
        best.append(np.nanmin(costs))
    assert (np.diff(best) <= 0).all()
    return best[-1]


@pytest.mark.parametrize("scales", [np.ones(8), np.logspace(0, 2, 8)], ids=["sphere", "ellipsoid"])
def test_quadratic_bowls(kind, scales):
    assert minimize(kind, lambda x: (x - 0.3) ** 2 @ scales, 8, 300) < 1e-6


def test_an_optimum_in_a_corner(kind):
    assert minimize(kind, lambda x: (x[:, :3] + 1 - x[:, 3:]).sum(axis=1), 6, 120) < 1e-3


def test_rosenbrock(kind):
    if kind == "cem":
        pytest.skip("with no covariance between genes, it cannot follow a curved valley")

    def rosenbrock(genomes):
        x, y = (4 * genomes - 2).T
        return (1 - x) ** 2 + 100 * (y - x**2) ** 2

    assert minimize(kind, rosenbrock, 2, 150, population=200) < 1e-6


def rastrigin(genomes):
    x = 10.24 * genomes - 4
    return (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=1)


def test_rastrigin_whose_next_best_optima_score_1(kind):
    assert minimize(kind, rastrigin, 3, 300, population=100) < 0.01


def test_cma_restarts_until_it_finds_the_best_basin():
    assert minimize("cma", rastrigin, 2, 40, population=7) > 0.9
    assert minimize("cma", rastrigin, 2, 2500, population=7) < 1e-6


@pytest.mark.parametrize("kind", ["de", "cma"])
def test_rosenbrock_in_six_genes(kind):
    def rosenbrock(genomes):
        x = 4 * genomes - 2
        return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1)

    assert minimize(kind, rosenbrock, 6, 300, population=48) < 1e-4


@pytest.mark.parametrize("kind", ["de", "cma"])
def test_two_hundred_genes(kind):
    def bowl(x):
        return ((x - np.linspace(0.1, 0.9, 200)) ** 2).mean(axis=1)

    assert minimize(kind, bowl, 200, 200, population=64) < 1e-3  # the box's middle scores 0.05


def test_only_the_whole_covariance_follows_a_slanted_valley():
    def valley(x):
        return (x.mean(axis=1) - 0.3) ** 2 + 1e6 * x.var(axis=1)

    whole, diagonal = (minimize("cma", valley, 5, 150, 16, diagonal=flag) for flag in (False, True))
    assert whole < 1e-9 and diagonal > 1e-5


@pytest.mark.parametrize("key", ["survivors", "tournament", "crossover", "mutation"])
def test_each_key_changes_the_default_search(key):
    value = 9 if key == "tournament" else 0.8
    assert minimize("de", rastrigin, 5, 10, **{key: value}) != minimize("de", rastrigin, 5, 10)


def test_ackley_which_has_many_local_optima(kind):
    def ackley(genomes):
        x = 20 * genomes - 7
        bowl = -20 * np.exp(-0.2 * np.sqrt((x**2).mean(axis=1)))
        return bowl - np.exp(np.cos(2 * np.pi * x).mean(axis=1)) + 20 + np.e

    assert minimize(kind, ackley, 5, 150, population=60) < 0.01


def test_one_gene_and_scores_that_are_not_numbers(kind):
    def patchy(x):
        return np.where(x[:, 0] < 0.2, np.nan, (x[:, 0] - 0.6) ** 2)

    assert minimize(kind, patchy, 1, 40) < 1e-6


def test_a_flat_or_long_converged_search_goes_on_soundly(kind):
    assert minimize(kind, lambda x: np.zeros(len(x)), 4, 300, population=8) == 0
    assert minimize(kind, lambda x: x[:, 0] ** 2, 4, 1500, population=8) < 1e-9


class Point(Scene):
    genes = [Gene(f"x{i}", 0, 1) for i in range(10)]

    def simulate(self, trials):
        position = np.column_stack(list(trials.params.values()))
        return trials.rollouts({"time": np.arange(10.0), "x": position})


def trap(rollout):
    """A wide hill of height 1, and far from it a narrow peak of height 2."""
    x = rollout["x"]
    return max(1 - np.linalg.norm(x - 0.2), 2 - 3 * np.linalg.norm(x - 0.85))


def hint(rollout):
    """Leads near the peak, but not to it: the search must move again after converging."""
    return -np.linalg.norm(rollout["x"] - 0.75)


def test_a_curriculum_escapes_a_trap_that_direct_search_falls_into(kind):
    def best(*phases):
        experiment = {"scene": Point, "objective": trap, "phase": list(phases)}
        return search(experiment, optimizer=kind, population=32)[0].champion["objective"]

    assert best({"name": "direct", "generations": 120}) <= 1
    guided = {"name": "hint", "generations": 50, "weights": hint}
    assert best(guided, {"name": "direct", "generations": 70}) > 1.9
