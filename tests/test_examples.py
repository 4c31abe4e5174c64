"""Run the examples briefly, and the code in the guides as it stands."""

import importlib.util
import re
import shlex
from pathlib import Path

import pytest
from helpers import FEW_EPISODES, ROOT, quick

import evo

EXAMPLES = ROOT / "examples"
BRIEF = {"generations": 3, "population": 6}


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*/*.toml")), ids=lambda path: path.stem)
def test_example_experiments(example):
    if example.stem == "plan":
        pytest.skip("needs the weights that test_world_model.py trains")
    package = {"myolegs": "myo_sim", "go1": "mjlab"}.get(example.parent.name, "evo")
    if not importlib.util.find_spec(package):
        pytest.skip(f"needs the package {package}")
    assert evo.check_scene(example) == []
    assert quick(example, jobs=2, overrides=FEW_EPISODES, **BRIEF).replay().drift == 0


@pytest.mark.parametrize("function", ["peak_rise", "crouch_then_jump"])
def test_example_fitness(function):
    run = quick("cmj", fitness=f"{EXAMPLES}/fitness/my_fitness.py:{function}", **BRIEF)
    assert run.champion.objective == run.champion.metrics[function]


@pytest.mark.parametrize("controller", ["knots", "periodic"])
def test_stock_open_loop_controllers_play_their_genes(controller):
    genes = {
        "knots": {"motor_0": -1, "motor_1": [0.999999, 1]},
        "periodic": {
            "frequency": 0.25,
            "motor_mean": 0,
            "motor_phase": 0,
            "motor_amplitude": [0.999999, 1],
        },
    }[controller]
    overrides = {"options.controller": controller, "options.knots": 2, "genes": genes}
    run = quick(
        EXAMPLES / "cartpole" / "cartpole.toml", overrides=overrides, generations=1, population=4
    )
    each_second = run.replay().rollout["motor_control"][::50]
    expected = {"knots": [-1, -0.5, 0, 0.5, 1], "periodic": [0, 1, 0, -1, 0]}[controller]
    assert each_second == pytest.approx(expected, abs=1e-5)


def blocks_of(guide):
    return re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / f"{guide}.md").read_text(), re.S)


@pytest.mark.parametrize(
    "guide",
    [
        "constraints",
        "questions",
        "reflexes",
        *(path.stem for path in sorted(ROOT.glob("docs/your-own-*.md"))),
    ],
)
def test_guides(guide, command, monkeypatch):
    """A block that starts with a file's name in a comment is that file. Other blocks are run."""
    brief = BRIEF | {"jobs": 0, "plots": False}

    def run_briefly(experiment, run=evo.run, **options):
        return run(experiment, **options | brief)

    def sweep_briefly(experiment, name, values, sweep=evo.sweep, **options):
        return sweep(experiment, name, values[-1:], **options | BRIEF | {"jobs": 0, "seeds": 1})

    monkeypatch.setattr(evo, "sweep", sweep_briefly)
    monkeypatch.setattr(evo, "run", run_briefly)
    earlier = blocks_of("your-own-scene")[:2] if guide == "your-own-controller" else []
    for language, code in [*earlier, *blocks_of(guide)]:
        if name := re.match(r"(?:#|<!--) (\S+\.\w+)( -->)?\n", code):
            Path(name[1]).write_text(code)
        elif language == "python":
            exec(code, {})
        else:
            assert language == "sh"
            for line in code.replace("\\\n", "").splitlines():
                command(*shlex.split(line.removeprefix("python -m evo "), comments=True))
    assert list(Path("results").rglob("best.json"))
