import json
import os
import pty
import subprocess
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from helpers import ARM, EVO, RANDOM_MASS, cli, quick, slider, write_slider

import evo


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run cjm", "Did you mean 'cmj'? Choose from: cmj, "),
        ("run cmj --set optimiser.kind=ga", "Choose from: description, scene"),
        ("run cmj --set objective=hight", "jump_height, flight_height"),
        ("run cmj --population 0", "greater than or equal to 4"),
        ("run cmj --seed -1", "between 0 and"),
        ("replay nowhere", "is not a run"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_no_folder(arguments, message):
    result = cli(*arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr and result.stderr.count("\n") == 1
    assert not list(Path().iterdir())


def test_results_go_to_stdout_and_plain_progress_to_stderr():
    result = cli("run", "cmj", "--generations", 3, "--population", 4, "--json")
    champion = json.loads(result.stdout)
    assert (
        champion["metrics"]
        == json.loads(Path(champion["folder"], "best.json").read_text())["metrics"]
    )
    assert (
        "generation 3/3, stand, best jump_height" in result.stderr and "\x1b" not in result.stderr
    )


def test_a_terminal_gets_a_progress_bar():
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    subprocess.run(
        [*EVO, "run", write_slider("my.toml"), "--jobs", "0"],
        stderr=terminal,
        check=True,
        env=environment,
    )
    drawn = os.read(screen, 100_000).decode()
    assert "━" in drawn and "my only" in drawn and "best error" in drawn


def test_list_describes_experiments_scenes_and_terms(command):
    listing = json.loads(command("list", "--json"))
    assert all(listing["experiments"].values()) and all(listing["scenes"].values())
    assert all(all(terms.values()) for terms in listing["terms"].values())
    grouped = [kinds.get("experiments", []) for kinds in listing["subjects"].values()]
    assert sorted(chain(*grouped)) == sorted(listing["experiments"])
    lines = command("list").splitlines()
    assert len(lines) <= 60 and max(map(len, lines)) <= 100


def test_list_looks_a_name_up(command):
    assert "jump_height" in command("list", "jump")
    assert "by reflexes" in command("list", "Walker")
    found = json.loads(command("list", "peak_force", "--json"))["terms"]
    assert {file: list(terms) for file, terms in found.items()} == {
        file: ["peak_force"] for file in ("gait", "hopping", "jump")
    }
    refused = cli("list", "walkr")
    assert refused.returncode == 2 and "Did you mean 'walker'?" in refused.stderr


def test_the_starter_checks_runs_and_is_never_overwritten(command):
    command("init", "idea")
    checked = command("check", "idea/experiment.toml")
    assert all(text in checked for text in ("push_time", "com_z[m]", "excess_lean", "s of search"))
    printed = command(
        "run", "idea/experiment.toml", "--generations", 3, "--population", 4, "--jobs", 0
    )
    assert "excess_lean" in printed and "results/experiment" in printed
    assert cli("init", "idea").returncode == 2


def test_the_starter_for_a_model_holds_its_pose(command):
    Path("robot").mkdir()
    Path("robot/bras 'été'.XML").write_text(ARM)
    assert "`init robot/" in cli("check", "robot/bras 'été'.XML").stderr
    command("init", "robot/bras 'été'.XML")
    checked = command("check", "robot/experiment.toml")
    assert "The pattern *_mass covers\n  arm_mass" in checked and "-1 pose_error" in checked
    assert quick("robot/experiment.toml", population=24).champion.metrics["success"] == 1


def test_replay_takes_other_dynamics_and_names_the_worst_episode(command):
    push = {"genes": {"stiffness": 0, "damping": 0, "bias": [1.999999, 2]}, "dynamics": RANDOM_MASS}
    run = quick(slider(), overrides=push)
    again = run.replay(episode=2)
    scores = [episode["objective"] for episode in again.episodes]
    assert np.mean(scores) == pytest.approx(run.champion.objective)
    assert again.episodes[2]["dynamics"] == again.rollout.episode.dynamics
    assert f"The worst is --episode {np.argmin(scores)}," in command("replay", run.folder)

    light, heavy = (run.replay(dynamics={"cart_mass": mass}) for mass in (1, 4))
    assert light.rollout["x"][-1] == pytest.approx(4 * heavy.rollout["x"][-1])
    assert heavy.drift is None
    assert "with cart_mass=4" in command("replay", run.folder, "--dynamics", "cart_mass=4")
    for wrong, message in [("cart_mas=4", "Did you mean"), ("cart_mass=1,2", "one value")]:
        with pytest.raises(evo.InputError, match=message):
            command("replay", run.folder, "--dynamics", wrong)
