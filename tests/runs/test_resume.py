import json
import ntpath
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import ROOT, SLIDER, outcome, quick, slider, write_slider

import evo
from evo import InputError

EVERY_KIND_OF_PHASE = """
[[phase]]
name = "ramp"
generations = 3
weights = { error = -1, force = [0, -0.1] }

[[phase]]
name = "until"
generations = 9
until = { stall = 2, tolerance = 1 }

[[phase]]
name = "widen"
generations = 4
episodes = 3
aggregate = "cvar"
dynamics.cart_mass = { uniform = [0.5, 3] }
widen = { term = "error", above = 0, step = 0.4 }

[[phase]]
name = "replay"
generations = 5
episodes = 4
dynamics.cart_mass = { uniform = [0.5, 3] }
replay = { term = "error" }
"""
OPTIMIZERS = pytest.mark.parametrize("kind", ["de", "ga", "cma", "cem"])
QUIET = {"jobs": 0, "progress": False, "plots": False}


def interrupt(line):
    raise KeyboardInterrupt


@pytest.fixture
def experiment(kind):
    return write_slider("all.toml", EVERY_KIND_OF_PHASE, f"optimizer.kind = '{kind}'")


@OPTIMIZERS
def test_stopping_after_every_generation_changes_nothing(experiment):
    expected = outcome(quick(experiment).folder)
    with pytest.raises(KeyboardInterrupt, match="python -m evo resume stopped"):
        quick(experiment, out="stopped", callback=interrupt)
    for _ in expected[0][1:]:
        with pytest.raises(KeyboardInterrupt):
            evo.resume("stopped", callback=interrupt, **QUIET)
    assert outcome(evo.resume("stopped", **QUIET).folder) == expected


@pytest.mark.parametrize("kind", ["de", "cma"])  # the others' state is saved alike
def test_being_killed_at_random_moments_changes_nothing(experiment, kind):
    expected = outcome(quick(experiment, generations=80).folder)
    with pytest.raises(KeyboardInterrupt):
        quick(experiment, generations=80, out="killed", callback=interrupt)
    script = "import evo; evo.resume('killed', jobs=0, plots=False, progress=False, callback=print)"
    rng = random.Random(kind)
    for _ in range(4):
        with subprocess.Popen([sys.executable, "-u", "-c", script], stdout=subprocess.PIPE) as run:
            run.stdout.readline()
            time.sleep(rng.uniform(0, 0.04))
            run.kill()
        assert run.returncode == -signal.SIGKILL
    assert outcome(evo.resume("killed", **QUIET | {"jobs": 2}).folder) == expected


def test_lines_beyond_the_checkpoint_are_dropped_and_done_again():
    expected = outcome(quick(slider()).folder)
    with pytest.raises(KeyboardInterrupt):
        quick(slider(), out="torn", callback=interrupt)
    log = Path("torn/generations.jsonl")
    log.write_text(log.read_text() * 2 + '{"generation": 2, "pha')
    assert len(evo.load("torn").history) == 2
    assert outcome(evo.resume("torn", **QUIET).folder) == expected


def test_added_generations_continue_the_last_phase():
    longer = outcome(quick(slider(), overrides={"phase.exact.generations": 9}).folder)
    log, champion = outcome(evo.resume(quick(slider()).folder, add=5, **QUIET).folder)
    assert [line["fitness"] for line in log] == [line["fitness"] for line in longer[0]]
    assert champion == longer[1]


@pytest.fixture
def project():
    """A finished run in project/run, from the user's own experiment, scene and model."""
    Path("project").mkdir()
    source = Path(SLIDER).read_text()
    head, model, tail = source.split('mjcf = """')[0], *source.split('mjcf = """')[1].split('"""')
    Path("project/model.xml").write_text(model)
    Path("project/scene.py").write_text(f"{head}mjcf = 'model.xml'{tail}")
    text = Path(write_slider("project/my.toml")).read_text()
    Path("project/my.toml").write_text(text.replace(SLIDER, "scene.py"))
    return quick("project/my.toml", out="project/run")


def test_a_run_resumes_after_moving_alone_or_with_its_project(project):
    shutil.copytree("project/run", "alone")
    expected = outcome(evo.resume("alone", add=2, **QUIET).folder)
    shutil.move("project", "moved")
    assert outcome(evo.resume("moved/run", add=2, **QUIET).folder) == expected


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("my.toml", "generations = 6", "generations = 7", "my.toml"),
        ("scene.py", "0.02", "0.03", "scene.py"),
        ("model.xml", 'mass="1"', 'mass="2"', "the MuJoCo model"),
        ("run/experiment.toml", "generations = 6", "generations = 7", "experiment.toml .a copy"),
        ("run/run.json", '"seed": 0', '"seed": 1', "the experiment in run.json"),
    ],
)
def test_a_change_is_refused_and_named(project, file, old, new, named):
    before, path = outcome(project.folder), Path("project", file)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"{named}.*start.run=project/run"):
        evo.resume(project.folder, add=1, **QUIET)
    assert outcome(project.folder) == before


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\n\n"),
        bytes.rstrip,
    ],
    ids=["crlf", "empty-lines", "no-last-line-end"],
)
def test_a_log_saved_another_way_resumes(project, resave):
    expected = outcome(evo.resume(shutil.copytree(project.folder, "copy"), add=2, **QUIET).folder)
    log = project.folder / "generations.jsonl"
    log.write_bytes(resave(log.read_bytes()))
    assert len(evo.resume(project.folder, add=2, **QUIET).history) == 8
    log.write_text("\n".join(filter(None, log.read_text().splitlines())))
    assert outcome(project.folder) == expected


def test_a_project_checked_out_with_crlf_has_not_changed(project):
    for path in Path("project").rglob("*.*"):
        if path.suffix != ".npz":
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert evo.resume(project.folder, add=1, **QUIET).changes() == []


def test_a_project_with_a_mesh_moves_but_its_mesh_may_not_change():
    shutil.copytree(ROOT / "tests" / "released" / "format-1" / "arm", "project")
    quick("project/hold.toml", out="project/new")
    mesh = Path(shutil.move("project", "a-longer-name"), "hand.obj")
    assert len(evo.resume("a-longer-name/new", add=1, **QUIET).history) == 7
    mesh.write_text(mesh.read_text().replace("0.05", "0.06"))
    with pytest.raises(InputError, match="Changed: the MuJoCo model"):
        evo.resume("a-longer-name/new", add=1, **QUIET)


def test_a_plug_in_on_another_drive_stays_where_it_is(project, monkeypatch):
    monkeypatch.setattr(os.path, "relpath", lambda *_: ntpath.relpath("D:/scene.py", "C:/run"))
    assert evo.load(project.folder).replay().drift == 0


def test_replay_reports_another_mujoco_and_the_drift(project, command):
    def edit(name, change):
        data = json.loads((project.folder / name).read_text())
        change(data)
        (project.folder / name).write_text(json.dumps(data))

    edit("run.json", lambda run: run["versions"].update(mujoco="4.0.0"))
    edit("best.json", lambda best: best.update(objective=best["objective"] - 0.25))
    printed = command("replay", project.folder)
    assert "a drift of +0.25" in printed and "MuJoCo (from 4.0.0" in printed


def test_plot_runs_no_plug_in_and_nothing_runs_from_the_folder(project):
    trap = "open('executed', 'w')"
    Path("project/scene.py").write_text(trap)
    Path("project/run/scene.py").write_text(trap)
    assert Path("project/run/plots/champion.png") in evo.load(project.folder).plot()
    manifest = Path("project/run/run.json")
    manifest.write_text(manifest.read_text().replace("project/scene.py", "project/run/scene.py"))
    with pytest.raises(InputError, match="runs no code from there"):
        evo.load(project.folder).replay()
    assert not Path("executed").exists()


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("run.json", '{"format": 3}', "format 3.*Upgrade"),
        ("run.json", '{"format": 1', "run.json is damaged"),
        ("run.json", "[]", "run.json is damaged"),
        ("checkpoint.npz", "PK\3\4 cut short", "checkpoint.npz is missing or damaged"),
        ("generations.jsonl", "", "lines are missing"),
        pytest.param("run.json", "[" * 100_000, "run.json is damaged", id="deep"),
    ],
)
def test_a_damaged_or_newer_folder_gets_a_message(file, content, message):
    folder = quick(slider()).folder
    (folder / file).write_text(content)
    with pytest.raises(InputError, match=message):
        evo.resume(folder, **QUIET)


def test_an_existing_run_is_never_overwritten():
    first, second = quick(slider()), quick(slider(), seed=1)
    assert (first.folder.name, second.folder.name) == ("experiment", "experiment-2")
    with pytest.raises(InputError, match="never overwrites"):
        quick(slider(), out=first.folder)


@pytest.mark.parametrize(
    ("edited", "named"), [("tools/late.py", "late.py"), ("goal.txt", "the champion's score")]
)
def test_a_change_to_what_a_term_imports_or_reads_is_refused(edited, named):
    Path("tools").mkdir()
    Path("tools/late.py").write_text("SCALE = 1")
    Path("goal.txt").write_text("1")
    Path("my.py").write_text(
        "from pathlib import Path\n"
        "def score(rollout):\n"
        "    from tools.late import SCALE\n"
        "    return SCALE * float(Path('goal.txt').read_text())\n"
    )
    folder = quick(slider(), fitness="my.py:score").folder
    Path(edited).write_text(Path(edited).read_text() + "0")
    with pytest.raises(InputError, match=named):
        evo.resume(folder, add=1, **QUIET)


def test_a_changed_python_object_is_refused():
    def scaled(factor):
        return lambda rollout: factor * rollout["x"][-1]

    folder = quick(slider(), fitness=scaled(1)).folder
    assert len(evo.resume(folder, add=1, objects=[scaled(1)], **QUIET).history) == 8
    with pytest.raises(InputError, match="Changed: <python>:lambda"):
        evo.resume(folder, add=1, objects=[scaled(2)], **QUIET)


@pytest.mark.parametrize("name", ["cmj", "strike"])
def test_the_reference_runs_still_open(name):
    run = evo.load(shutil.copytree(ROOT / "results" / "reference" / name, name))
    assert len(run.history) == run.experiment.generations and run.plot()
    assert run.replay().objective == pytest.approx(run.champion.objective, abs=0.02)
