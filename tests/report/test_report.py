from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import mujoco
import numpy as np
import pandas as pd
import pytest
from helpers import SLIDER, quick, slider
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.font_manager import findSystemFonts
from PIL import Image

import evo
from evo.report import layout, summaries
from evo.simulation import rendering
from evo.simulation.outline import outline
from evo.simulation.pools import WorkerDied

HAS_CHINESE_FONT = any("wqy" in path or "CJK" in path for path in findSystemFonts())
HOSTILE = "</script><img src=x onerror=alert(1)> $\\frac$"


def test_a_run_has_all_its_plots_and_a_small_report(jump_run):
    names = {"objective", "terms", "diversity", "champion", "phases"}
    assert {path.stem for path in jump_run.folder.glob("plots/*.png")} == names
    assert (jump_run.folder / "report.html").stat().st_size < 5e6


def test_exports(jump_run, command):
    command(
        "replay",
        jump_run.folder,
        "--csv",
        "a.csv",
        "--mot",
        "a.mot",
        "--gif",
        "a.gif",
        "--generation",
        29,
    )
    table = pd.read_csv("a.csv")
    assert " ".join(table.columns[:13]) == (
        "time com_x com_z com_vx com_vz grf_z torso_pitch hip knee ankle "
        "gluteus_excitation gluteus_activation gluteus_force"
    )
    header, _ = Path("a.mot").read_text().split("endheader\n")
    motion = pd.read_csv("a.mot", sep="\t", skiprows=6)
    assert {f"nRows={len(table)}", f"nColumns={motion.shape[1]}", "inDegrees=yes"} < set(
        header.split()
    )
    assert list(motion)[: table.shape[1]] == list(table)
    assert motion["knee"].max() == pytest.approx(table["knee"].max() * 57.29578)
    assert Image.open("a.gif").n_frames > 30


@pytest.fixture
def hostile_run():
    class Labelled(evo.builtin_scene(SLIDER).Slider):
        def measure(self, sim, seen, memory):
            return super().measure(sim, seen, memory) | {"=1+1": seen["x"]}

    def term(rollout):
        return rollout["x"][-1]

    term.__name__ = "=$x^$ <b>!"
    phases = [
        {"name": HOSTILE, "generations": 2, "weights": term},
        {"name": "_b", "generations": 1},
    ]
    return quick(slider(scene=Labelled, phase=phases, description=HOSTILE))


def test_users_text_stays_text(hostile_run):
    *plots, report = hostile_run.plot("svg")
    assert "<img src=x" not in report.read_text() and "&lt;img src=x" in report.read_text()
    assert "$\\frac$" in plots[0].read_text() and "=$x^$" in plots[1].read_text()
    hostile_run.replay().save_csv("a.csv")
    assert "'=1+1" in pd.read_csv("a.csv").columns


def test_users_text_stays_text_in_the_player(hostile_run, visit):
    hostile_run.plot()
    page = visit(hostile_run.folder)
    page.fill("#generation", "0")
    assert HOSTILE in page.inner_text("#caption")


@pytest.mark.skipif(not HAS_CHINESE_FONT, reason="needs a Chinese font")
def test_chinese_names_keep_their_glyphs():
    def plotted(name):
        return quick(slider(phase=[{"name": name, "generations": 1}])).plot()[0].read_bytes()

    assert plotted("下蹲") != plotted("起跳")  # missing glyphs would all be the same box


@given(st.floats(-1e12, 1e12), st.floats(0, 1e12))
def test_an_axis_has_a_few_distinct_ticks_at_their_true_places(low, width):
    axis = layout.Axis.around([[low, low + width, None]], margin=0.04)
    places, texts = zip(*axis.ticks(), strict=True)
    assert 2 <= len(set(texts)) == len(texts) <= 6
    assert [axis.percent(float(text.replace(",", ""))) for text in texts] == pytest.approx(
        places, abs=0.1
    )


def test_the_drawing_follows_a_body_that_travels():
    model = mujoco.MjModel.from_xml_string(
        """<mujoco><worldbody><geom type="plane" size="1 1 1"/>
        <body name="ball" pos="0 0 0.1"><joint type="slide" axis="1 0 0"/><geom size="0.1"/></body>
        </worldbody></mujoco>"""
    )
    travel = np.linspace(0, 10, 1001)[:, None]
    marks, _, ball = outline(model, travel, "side")
    assert ball.label == "ball" and not ball.points[..., 0].any()
    assert np.median(np.diff(marks.points[..., 0], axis=0)) == pytest.approx(-0.01)
    _, near = outline(model, travel / 100, "side")
    assert near.points[-1, 0, 0] == pytest.approx(0.1)


def test_an_expected_range_keeps_its_signs():
    manifest = {"experiment": {"expected": {"lean": [-0.5, -0.1]}}, "terms": {}}
    assert summaries.metrics(manifest, {"lean": -0.2})[1][-1] == "-0.5 to -0.1"


@pytest.mark.parametrize(
    ("platform", "first"), [("linux", "egl"), ("darwin", "cgl"), ("win32", "glfw")]
)
def test_each_system_gets_its_own_opengl_and_its_own_advice(platform, first, monkeypatch):
    pool = Mock(**{"return_value.starmap.side_effect": WorkerDied})
    monkeypatch.delenv("MUJOCO_GL", raising=False)
    monkeypatch.setattr(rendering, "LocalPool", pool)
    monkeypatch.setattr(rendering, "sys", SimpleNamespace(platform=platform))
    with pytest.raises(evo.EvoError, match="no working OpenGL") as refusal:
        rendering.Renderer()
    assert pool.call_args_list[0].args[1] == {"MUJOCO_GL": first}
    assert ("apt-get" in str(refusal.value)) == (platform == "linux")
