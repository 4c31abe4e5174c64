from pathlib import Path

import numpy as np
import pytest
from helpers import quick, search

import evo
from evo.experiment.loading import load_setup

TIMES = np.arange(1, 21) * 0.02
FRICTION, MASS = 0.45, 0.12


def record(*kinds):
    """A recording worked out by hand, not by the scene."""
    braking = FRICTION * 9.81
    moving = np.minimum(TIMES, 1 / braking)
    motions = {
        "slide": (1.0, moving - braking * moving**2 / 2),
        "push": (1.0, (1 / MASS - braking) * TIMES**2 / 2),
    }
    rows = [
        f"{kind},{motions[kind][0]},{t:.3f},{x:.6f}"
        for kind in kinds
        for t, x in zip(TIMES, motions[kind][1], strict=True)
    ]
    Path("bench.csv").write_text("\n".join(["Interaction,Amount,Time (s),Position (m)", *rows]))
    return {"options.recording": "bench.csv", "options.object": "a wooden block"}


def findings(run):
    return {row["quantity"]: row for row in run.files.read("findings.json")["rows"]}


def test_a_free_slide_gives_friction_and_says_nothing_of_mass():
    found = findings(quick("identify", generations=10, overrides=record("slide")))
    assert found["friction"]["estimate"] == pytest.approx(FRICTION, rel=0.01)
    assert found["friction"]["set by"] == "the data" and found["mass"]["set by"] == "the prior"
    assert found["mass"]["to"] / found["mass"]["90% from"] > 2


def test_a_push_then_gives_mass_and_the_result_can_be_trained_on():
    run = quick("identify", generations=10, overrides=record("slide", "push"))
    assert findings(run)["mass"]["estimate"] == pytest.approx(MASS, rel=0.01)
    learned = dict.fromkeys(("mass", "friction"), str(run.folder / "dynamics.toml"))
    for episode in load_setup("push", overrides={"phase.tune.dynamics": learned}).draw(
        0, "training", 9
    ):
        assert episode.dynamics == pytest.approx({"mass": MASS, "friction": FRICTION}, rel=0.03)


def test_a_simulated_rubber_object_gives_up_all_four():
    for row in findings(quick("identify", generations=15)).values():
        assert row["estimate"] == pytest.approx(row["truth"], rel=0.05)


def test_an_unknown_interaction_is_named_with_its_line():
    options = record("slide")
    Path("bench.csv").write_text(Path("bench.csv").read_text().replace("slide", "slip"))
    with pytest.raises(evo.InputError, match=r"line 2: unknown interaction 'slip'.*'slide'"):
        load_setup("identify", overrides=options)


def test_the_search_finds_the_object_by_itself():
    """The findings are refined by Gauss-Newton, which would hide a search that does nothing."""
    options = record("slide", "push")
    truth = pytest.approx({"friction": FRICTION, "mass": MASS}, rel=0.02)

    def champion(**settings):
        params = search("identify", overrides=options, **settings)[0].champion["params"]
        return {name: params[name] for name in ("friction", "mass")}

    assert champion() == truth and champion(generations=1, population=4) != truth


def rewritten(options, header, change):
    """The recording under another header, with `change(row number, time, position)` applied."""
    rows = [line.split(",") for line in Path("bench.csv").read_text().splitlines()[1:]]
    lines = [
        ",".join(map(str, [kind, amount, *change(i, float(time), float(position))]))
        for i, (kind, amount, time, position) in enumerate(rows)
    ]
    Path("bench.csv").write_text("\n".join([f"interaction,amount,{header}", *lines]))
    return options


@pytest.mark.parametrize(
    "header", ["time [ms],position (cm)", "TIME_MS,POSITION_CM", "time,position\n,,ms,cm"]
)
def test_units_in_the_header_count(header):
    options = rewritten(record("slide"), header, lambda i, time, x: (1000 * time, 100 * x))
    found = findings(quick("identify", generations=3, overrides=options))
    assert found["friction"]["estimate"] == pytest.approx(FRICTION, rel=0.01)


@pytest.mark.parametrize(
    ("header", "step", "message"),
    [("time,position (yd)", 0, "'yd'"), ("time,position", 0.02, "one clock runs across")],
)
def test_an_unknown_unit_or_a_running_clock_is_refused(header, step, message):
    options = rewritten(record("slide", "push"), header, lambda i, time, x: (step * i or time, x))
    with pytest.raises(evo.InputError, match=message):
        load_setup("identify", overrides=options)


@pytest.mark.parametrize(
    ("kinds", "change", "cause"),
    [
        (["slide"], lambda i, time, x: (time, 100 * x), "not in metres"),
        (["slide"], lambda i, time, x: (time, -x), "wrong sign"),
        (["slide"], lambda i, time, x: (time + 3, x), "does not start at 0"),
        (["slide", "slide"], lambda i, time, x: (0.02 * (i + 1), x), "one clock"),
    ],
)
def test_a_hopeless_fit_gives_its_likely_cause_and_no_dynamics(kinds, change, cause):
    run = quick(
        "identify", generations=10, overrides=rewritten(record(*kinds), "time,position", change)
    )
    (row,) = run.files.read("findings.json")["rows"]
    assert cause in row["likely cause"] and not (run.folder / "dynamics.toml").exists()


def test_best_json_holds_the_estimates_and_their_score():
    run = quick("identify", generations=2, population=4, overrides=record("slide", "push"))
    estimates = {name: row["estimate"] for name, row in findings(run).items()}
    assert run.champion.params == pytest.approx(estimates, rel=1e-12)
    assert run.champion.params["mass"] == pytest.approx(MASS, rel=0.01)
    assert run.replay().drift == 0
    resumed = evo.resume(run.folder, jobs=0, progress=False, plots=False)
    assert resumed.champion.params == pytest.approx(estimates, rel=1e-12)
