"""A command that writes to a named path replaces only its own earlier output."""

import os
from pathlib import Path

import pytest
from helpers import quick, slider

import evo

OUTPUT_NAMES = {"csv": "out.csv", "mot": "out.mot", "gif": "out.gif", "video": "out.mp4"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return quick(slider(), out=tmp_path_factory.mktemp("slider") / "run")


@pytest.mark.parametrize("kind", OUTPUT_NAMES)
def test_a_file_that_evo_did_not_write_is_kept(kind, run):
    path = Path(OUTPUT_NAMES[kind])
    path.write_text("time,x\n0,1\n")
    with pytest.raises(evo.InputError, match=f"{path} exists"):
        getattr(run.replay(), f"save_{kind}")(path)
    assert path.read_text() == "time,x\n0,1\n"


@pytest.mark.parametrize("kind", OUTPUT_NAMES)
def test_an_empty_file_and_an_earlier_output_are_replaced(kind, run):
    path = Path(OUTPUT_NAMES[kind])
    path.touch()
    try:
        getattr(run.replay(generation=0), f"save_{kind}")(path)
    except evo.EvoError as error:
        if "no working OpenGL" not in str(error):
            raise
        pytest.skip(str(error))
    earlier_content = path.read_bytes()
    getattr(run.replay(dynamics={"cart_mass": 9}), f"save_{kind}")(path)
    assert b"" != earlier_content != path.read_bytes()


@pytest.mark.parametrize("name", ["best.json", "front.json", "generations.jsonl"])
def test_the_files_of_a_run_are_neither_replaced_nor_imitated(name, run, command):
    files = {path: path.read_bytes() for path in run.folder.iterdir()}
    with pytest.raises(evo.InputError, match="the run's own"):
        command("replay", run.folder, "--csv", run.folder / name)
    assert {path: path.read_bytes() for path in run.folder.iterdir()} == files


def test_one_refused_path_stops_every_output(run, command):
    Path("holiday.gif").write_bytes(b"GIF89a")
    with pytest.raises(evo.InputError, match=r"holiday\.gif exists"):
        command("replay", run.folder, "--csv", "new.csv", "--gif", "holiday.gif")
    assert not Path("new.csv").exists()


def test_a_special_file_is_not_replaced(run):
    os.mkfifo("pipe")
    with pytest.raises(evo.InputError, match="cannot write pipe"):
        run.replay().save_csv("pipe")
    assert Path("pipe").is_fifo()
