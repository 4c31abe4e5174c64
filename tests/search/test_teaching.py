"""What a phase can change besides its weights, and what validation keeps from it."""

import numpy as np
import pytest
from helpers import arm, outcome, point, quick, search, slider

import evo
from evo.experiment.loading import load_setup
from evo.search.population import Population

KINDS = pytest.mark.parametrize("kind", ["de", "ga", "cma", "cem"])


def lesson():
    helped = {"name": "helped", "generations": 3, "duration": 0.5, "evolve": ["stiff*"]}
    helped |= {"dynamics": {"gravity": {"ramp": [0, 9.81]}}, "task": {"goal": {"ramp": [0, 4]}}}
    damped = {"name": "damped", "generations": 3, "evolve": "damping", "duration": 1}
    last = {"name": "all", "generations": 3, "duration": 1.5, "task": {"goal": 7}}
    last["dynamics"] = {"elbow_stiffness": {"ramp": [9, 1]}, "arm_mass": 2}
    experiment = arm(options={"task": {"goal": 5}}, phase=[helped, damped, last])
    return experiment | {"genes": {"damping": {"start": 0.25}}}


def test_training_follows_the_ramps_and_validation_faces_the_real_task():
    faced = set()

    def spy(rollout):
        conditions = [rollout.constants.get(name) for name in ("gravity", "elbow_stiffness")]
        faced.add((rollout["time"][-1], rollout["goal"][0], *conditions))
        return rollout["time"][-1]

    run = quick(lesson() | {"objective": spy})
    assert faced == {
        *((0.5, goal, gravity, None) for goal, gravity in [(0, 0), (2, 4.905), (4, 9.81)]),
        (1, 5, None, None),
        *((1.5, 7, None, spring) for spring in (9, 5, 1)),
        (2, 5, None, None),
    }
    assert run.champion.objective == 2 == run.evaluate(jobs=0).objective
    assert run.files.manifest["validation_episodes"] == [
        {"dynamics": {"arm_mass": 2}, "task": {"goal": 5}}
    ]
    spring, goal = run.remarks()
    assert "validation.dynamics.elbow_stiffness" in spring and "validation.task.goal" in goal


def test_a_ramp_counts_as_trained_on_as_far_as_it_got():
    ramp = {"name": "a", "generations": 5, "dynamics": {"cart_mass": {"ramp": [1, 5]}}}
    ramp["until"] = {"stall": 2, "tolerance": 1e9}
    cells = quick(slider(phase=[ramp])).evaluate({"cart_mass": [0.5, 2.5, 3.5]}, jobs=0).cells
    assert [cell.inside for cell in cells] == [False, True, False]


@KINDS
def test_genes_that_a_phase_does_not_evolve_hold_their_best_value(kind):
    tried = []

    def spy(rollout):
        tried.append((rollout["time"][-1], *rollout.params.values()))
        return -abs(rollout["elbow"] + 1).mean()

    _, log = search(lesson() | {"objective": spy}, optimizer=kind)
    helped, damped, free = (
        np.array([row[1:] for row in tried if row[0] == end]) for end in (0.5, 1, 1.5)
    )
    assert set(helped[:, 1]) == {0.25} and np.ptp(helped[:, 0]) > 5
    assert set(damped[:, 0]) == {log[2]["leader"]["stiffness"]} and np.ptp(damped[:, 1]) > 0.1
    assert (np.ptp(free, axis=0) > 0.05).all()
    assert free[0].tolist() == list(log[5]["leader"].values())


@KINDS
def test_stopping_after_every_generation_changes_nothing(kind, stopped_and_resumed):
    experiment = lesson() | {"optimizer": {"population": 8, "kind": kind}}
    assert outcome(stopped_and_resumed(experiment)) == outcome(quick(experiment).folder)


@KINDS
def test_a_phase_can_search_with_fewer_candidates(kind, stopped_and_resumed):
    experiment = lesson() | {"optimizer": {"population": 12, "kind": kind}}
    for phase in experiment["phase"][1:]:
        phase |= {"evolve": "*", "dynamics": {"arm_mass": {"uniform": [1, 2]}}}
    experiment["phase"][1] |= {"population": 5, "survivors": 0.2}
    run = quick(experiment)
    searched = run.history["rollouts"] - run.history["validation_rollouts"]
    assert searched.diff()[3:6].max() == 5 < searched.diff()[6:].max()
    assert outcome(stopped_and_resumed(experiment)) == outcome(run.folder)


def test_a_phase_can_validate_less_often_but_always_does_at_its_ends():
    log = search(point(10, validate_every=4))[1]
    checked = [line["generation"] for line in log if line["objective"]["validated"] is not None]
    assert checked == [0, 3, 7, 9]


def test_an_inherited_evolve_gives_way_to_another_controller_but_a_misspelt_one_does_not():
    knots = {"options.encoding": "knots"}
    assert load_setup("cmj", overrides=knots).experiment.phase[0].evolve is None
    assert load_setup("cmj", overrides={"options.control_period": 0.01}).experiment.phase[0].evolve
    posed = {"genes.push_time": 0.3, "genes.*_hold": 0.05}
    assert load_setup("cmj", overrides=posed).experiment.phase[0].evolve is None
    assert load_setup("cmj", fitness=lambda rollout: 0).experiment.phase[0].evolve is None
    with pytest.raises(evo.InputError, match="unknown gene 'xx0'"):
        load_setup(point(1, evolve=["xx0"]), overrides={"options.noise": 0.0})
    with pytest.raises(evo.InputError, match=r"phase\.crouch\.evolve"):
        load_setup("cmj", overrides=knots | {"phase.crouch.evolve": ["*_hold"]})


def test_the_first_population_surrounds_the_first_guesses():
    genes = {"stiffness": {"start": 12, "spread": 0.05}, "bias": {"spread": 0.01}}
    setup = load_setup(slider(genes=genes), population=4000)
    first = setup.space.decode(Population(setup, 0, ()).ask(0, 0))
    assert first[0, [0, 2]].tolist() == [12, 0]
    assert first.mean(axis=0) == pytest.approx([12, 5, 0], abs=0.15)
    assert first.std(axis=0) == pytest.approx([2, 10 / 12**0.5, 0.1], rel=0.05)


def test_a_start_set_later_keeps_the_range_set_earlier():
    setup = load_setup("sj", overrides={"genes.push_time.start": 0.1, "genes.*_hold.spread": 0.2})
    assert setup.space.genes[0] == evo.Gene("push_time", 0, 0.3, "s", start=0.1)
    assert sum(gene.spread == 0.2 for gene in setup.space.genes) == 9


@pytest.mark.parametrize("use", ["champion", "population"])
def test_a_warm_start_gives_new_genes_their_defaults(use):
    earlier = quick(arm(phase=[{"name": "a", "generations": 3, "evolve": ["stiffness"]}]))
    genes = {"arm_mass": [1, 3], "elbow_stiffness": {"range": [0, 9], "start": 0}}
    run = quick(arm(genes=genes, start={"run": str(earlier.folder), "use": use}))
    population = Population(run.setup, 0, run.files.manifest["ancestors"]).ask(0, 0)
    first = run.setup.space.decode(population)
    assert first[0] == pytest.approx([*earlier.champion.params.values(), 2, 0])
    assert (first[:, 2:].std(axis=0) > 0).all()
    with pytest.raises(evo.InputError, match="none of this experiment's genes"):
        quick(arm(options={"controller": "knots"}, start={"run": str(earlier.folder)}))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"phase.all.evolve": ["stifness"]}, "phase.all.evolve: unknown gene 'stifness'"),
        ({"phase.all.evolve": []}, "at least 1 item"),
        (
            {"genes.damping": 0.25, "phase.all.evolve": ["damp*"]},
            "phase.all.evolve: these genes are all fixed",
        ),
        ({"genes.damping.start": 3}, "outside its range"),
        ({"genes.damping.sprad": 3}, "Did you mean 'spread'"),
        ({"phase.all.task.gaol": 3}, "Did you mean 'goal'"),
        ({"phase.all.task.goal": "far"}, "give numbers"),
        ({"phase.all.duration": 0.001}, "at least one control period"),
        ({"phase.all.duration": 1e9}, "Shorten the duration"),
        ({"phase.all.dynamics.arm_mass.ramp": [1, 0]}, "a body needs mass"),
        ({"validation.dynamics.arm_mass.ramp": [1, 2]}, "cannot ramp"),
    ],
)
def test_mistakes_are_refused(changes, message):
    with pytest.raises(evo.InputError, match=message):
        quick(lesson(), overrides=changes)
