"""Plug-ins import their neighbours as scripts do, and disturb nothing else."""

import importlib.util
import shutil
import sys
from pathlib import Path

import pytest
from helpers import quick, slider

import evo
from evo.experiment.loading import load_setup
from evo.simulation.workers import Workers

LATE = "def score(rollout):\n    import helper\n    return helper.VALUE\n"
CIRCULAR = "import helper\ndef get():\n    return helper.TWO\n"


def write(**files):
    for name, text in files.items():
        path = Path(f"{name if '/' in name else name.replace('__', '/')}.py")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def score(setup, workers):
    measured = setup.equip(workers).measure(
        setup.space.defaults()[None], [evo.Episode()], setup.requests(["score"])
    )
    return measured.values.item()


@pytest.mark.parametrize("jobs", [0, 1])
def test_experiments_keep_their_own_neighbours_even_without_the_files(jobs):
    write(a__my=LATE, a__helper="from tools.deep import VALUE", a__tools__deep="VALUE = 1")
    write(b__my=LATE, b__helper="from . import other\nVALUE = other.TWO", b__other="TWO = 2")
    setups = [load_setup(slider(), fitness=f"{folder}/my.py:score") for folder in "ab"]
    for folder in "ab":
        shutil.rmtree(folder)
    with Workers(jobs) as workers:
        assert [score(setup, workers) for setup in setups * 2] == [1, 2, 1, 2]


def test_a_notebooks_own_import_is_neither_used_nor_lost(monkeypatch):
    write(my=LATE, helper="VALUE = 2")
    monkeypatch.setitem(sys.modules, "helper", stale := type(sys)("helper"))
    stale.VALUE = 1
    assert quick(slider(), fitness="my.py:score").champion.objective == 2
    assert sys.modules["helper"] is stale


def test_each_file_gets_the_neighbour_in_its_own_folder():
    both = "import helper\ndef {}(rollout):\n    from helper import VALUE\n"
    both += "    return VALUE + helper.VALUE\n"
    write(a__my=both.format("one"), a__helper="VALUE = 1")
    write(b__my=both.format("two"), b__helper="VALUE = 2")
    experiment = slider()
    experiment["fitness"] += ["a/my.py", "b/my.py"]
    assert quick(experiment, jobs=1).champion.metrics.items() >= {"one": 2, "two": 4}.items()
    assert "helper" not in sys.modules and importlib.util.find_spec("helper") is None


@pytest.mark.parametrize(
    "files",
    [
        {"helper": "import other\nTWO = 2\nVALUE = other.get()", "other": CIRCULAR},
        {"helper": "import os, lib.a\nVALUE = lib.a.b.V", "lib__a": "import b", "lib__b": "V = 2"},
        {"helper": "import lib.a as a\nVALUE = a.V", "lib__a": "from top import *", "top": "V = 2"},
        {
            "helper": "from lib import VALUE",
            "lib/__init__": "from lib.a import *",
            "lib/a": "VALUE = 2",
        },
        {"helper": "from statistics import VALUE", "statistics": "VALUE = 2"},
        {"helper": "import json.decoder\nVALUE = json.loads('2')", "json__data": ""},
    ],
)
def test_neighbours_import_each_other_in_every_way(files):
    write(my=LATE, **files)
    assert quick(slider(), fitness="my.py:score").champion.objective == 2


def test_only_what_is_imported_travels():
    write(my="import numpy, yaml_like\n" + LATE, helper="VALUE = 1", yaml_like="", secret="KEY = 1")
    Path("numpy").mkdir()
    sent = load_setup(slider(), fitness="my.py:score").simulator.importer.sources
    assert {Path(name).stem for name in sent} == {"slider", "my", "helper", "yaml_like"}
