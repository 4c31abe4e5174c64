import subprocess
import sys
import zipfile
from pathlib import Path

from helpers import ROOT


def test_the_wheel_holds_the_engine_and_the_plug_ins_and_nothing_else():
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", ".", ROOT],
        check=True,
    )
    names = {
        name
        for name in zipfile.ZipFile(next(Path().glob("*.whl"))).namelist()
        if "dist-info" not in name
    }
    expected = {
        f"{prefix}{path.relative_to(ROOT)}"
        for prefix, folders in {
            "": ["evo"],
            "evo/builtin/": ["scenes", "fitness", "curricula"],
        }.items()
        for folder in folders
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert names == expected and "evo/py.typed" in names
