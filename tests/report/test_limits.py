"""The summary says what limits a result, and nothing that does not."""

import pytest
from helpers import point, quick, slider


def test_a_converged_search_inside_its_ranges_has_nothing_to_say():
    experiment = point(80) | {"constraints": {"radius": {"below": 1.3}}}
    assert quick(experiment).limits() == []


def test_it_names_the_genes_on_a_bound_that_matter():
    def score(rollout):
        return 2 * rollout["x"][0] - rollout["x"][1] - (rollout["x"][2] - 0.5) ** 2

    idle_on_a_bound = {"x3": {"start": 1, "spread": 1e-9}}
    experiment = point(60) | {"options": {"genes": 4}, "genes": idle_on_a_bound}
    run = quick(experiment, fitness=score, overrides={"phase.only.evolve": ["x0", "x1", "x2"]})
    (sentence,) = run.limits()
    assert "x0 (upper bound 1, loses 0.1), x1 (lower bound 0, loses 0.05)." in sentence
    assert run.champion.params["x3"] == 1 and "x3" not in sentence


def test_it_names_a_penalty_that_binds_even_if_the_champion_pays_nothing():
    def too_far(rollout):
        return max(0, rollout["x"].sum() - 1)

    def never(rollout):
        return max(0, rollout["x"].sum() - 5)

    (sentence, *_) = quick(point(40, objective={"total": 1, too_far: -10, never: -10})).limits()
    assert sentence.startswith("Penalties that bind") and "too_far" in sentence
    assert "never" not in sentence


def test_it_speaks_of_the_last_phases_own_penalties_and_limits():
    own = {"weights": {"total": 1, "distance": -2}, "constraints": {"zdt1_first": {"below": 0.4}}}
    experiment = point(30, **own) | {"constraints": {"distance": {"below": 100}}}
    limit, penalty, *_ = quick(experiment).limits()
    assert limit.endswith("break them: zdt1_first below 0.4.") and "them: distance (" in penalty


@pytest.mark.parametrize("offset", [0, 1e6])
def test_it_says_when_the_search_was_cut_short(offset):
    def score(rollout):
        return offset - ((rollout["x"] - 0.3) ** 2).sum()

    run = quick(point(8) | {"options": {"genes": 100}}, fitness=score)
    assert "The search was still improving" in run.limits()[-1]


def test_a_champion_that_never_met_the_last_phases_penalty_is_pointed_out():
    def warnings(weight):
        phases = [
            {"name": "exact", "generations": 12},
            {"name": "spare", "generations": 2, "weights": {"error": 1, "force": weight}},
        ]
        return [line for line in quick(slider(phase=phases)).limits() if "before the last" in line]

    assert "which weighs force" in warnings(-1)[0]
    assert not warnings(0)
