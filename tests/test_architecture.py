import ast
import re
import subprocess
import sys

import pytest
from helpers import ROOT

import evo

LAYERS = [
    "errors",
    "locations",
    "importing",
    "plugins",
    "catalog",
    "core",
    "simulation",
    "experiment",
    "search",
    "runs",
]
LAYERS += ["analysis", "report", "api", "cli", "__main__"]
HOMES = {
    "deap": {"search"},
    "joblib": {"simulation"},
    "mujoco": {"simulation"},
    "matplotlib": {"report"},
    "pandas": {"analysis"},
}
FILES = [path for path in (ROOT / "evo").rglob("*.py") if path != ROOT / "evo" / "__init__.py"]


def layer(path):
    return path.relative_to(ROOT / "evo").parts[0].removesuffix(".py")


def imports(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_one_way():
    for path in FILES:
        for name in imports(ast.walk(ast.parse(path.read_text()))):
            package, target, *_ = [*name.split("."), ""]
            if package == "evo" and target in LAYERS:
                assert LAYERS.index(target) <= LAYERS.index(layer(path)), f"{path} imports {name}"


def test_each_heavy_library_has_one_home():
    for path in FILES:
        for name in imports(ast.parse(path.read_text()).body):
            assert layer(path) in HOMES.get(name.split(".")[0], LAYERS), f"{path} imports {name}"


def test_plug_ins_use_only_the_public_names():
    for path in [
        *ROOT.glob("scenes/**/*.py"),
        *ROOT.glob("fitness/**/*.py"),
        *ROOT.glob("examples/*/*.py"),
    ]:
        for name in imports(ast.walk(ast.parse(path.read_text()))):
            assert not name.startswith("evo.") or name[4:] in evo.__all__, f"{path} imports {name}"


def test_the_engine_names_no_scene():
    for path in FILES:
        assert not re.search(r"jumper|jump_|puck|com_z|tabletop", path.read_text()), path


@pytest.mark.parametrize(
    ("statement", "absent"),
    [
        ("import evo.cli.commands", "numpy mujoco pydantic"),
        ("import evo.simulation.measuring; evo.builtin_scene('jumper')", "pandas matplotlib deap"),
    ],
)
def test_start_up_stays_light(statement, absent):
    code = f"{statement}; import sys; assert not set({absent!r}.split()) & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_every_public_name_loads():
    assert all(getattr(evo, name) is not None for name in evo.__all__)
