import json
from collections import Counter
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from helpers import RANDOM_MASS, SLIDER, slider

import evo
from evo.simulation.rendering import Renderer


def read(folder):
    lines = [json.loads(line) for line in (folder / "episodes.jsonl").read_text().splitlines()]
    return (
        json.loads((folder / "dataset.json").read_text()),
        lines,
        [dict(np.load(folder / line["file"])) for line in lines],
    )


def test_a_data_set_holds_true_physics_and_keeps_its_splits_apart():
    about, lines, episodes = read(evo.collect("tabletop", episodes=10, sdf=500, progress=False))
    assert Counter(line["split"] for line in lines) == {"training": 8, "validation": 1, "test": 1}
    body, geom = about["bodies"].index("puck"), about["geoms"].index("puck")
    for line, arrays in zip(lines, episodes, strict=True):
        index = int(line["labels"]["source"].split()[-1])
        assert line["split"] == ["training", "validation", "test"][max(0, index // 10 - 2)]
        assert arrays["action"].shape == (101, 2) and arrays["channels"].shape[1] == len(
            about["channels"]
        )
        assert arrays["body_pose"][:, body] == pytest.approx(arrays["qpos"][:, :7])
        assert arrays["body_velocity"][:, body, :3] == pytest.approx(arrays["qvel"][:, :3])
        assert {about["geoms"].index("floor"), geom} in map(set, arrays["contact_geoms"])
        thing, own = line["dynamics"], list(arrays["sdf_geoms"]).index(geom)
        filled = {"ball": np.pi / 6, "cylinder": np.pi / 4, "cup": np.pi / 4}.get(
            thing["object"].split()[-1], 1
        )
        assert (arrays["sdf_distances"][own] < 0).mean() == pytest.approx(filled / 1.5**3, abs=0.07)


def test_a_runs_champion_is_collected(jump_run, command):
    command("collect", jump_run.folder, "--episodes", 1, "--split", "test", "--out", "data")
    _, (line,), (arrays,) = read(Path("data"))
    assert line["params"] == jump_run.champion.params and arrays["action"].shape == (161, 9)


def test_a_data_set_is_the_same_on_any_number_of_workers():
    experiment = slider(phase=[{"name": "only", "generations": 1, "dynamics": RANDOM_MASS}])

    def files(jobs):
        folder = evo.collect(experiment, episodes=45, sdf=5, jobs=jobs)
        return {path.name: path.read_bytes() for path in folder.glob("episode*")}

    alone = files(0)
    assert len(alone) == 46 and files(2) == alone


@pytest.mark.parametrize(
    ("fault", "message"), [("1 / 0", "faulty.py.*line 5"), ("os._exit(1)", "crashed its worker")]
)
def test_a_faulty_scene_is_named_before_anything_is_written(fault, message):
    Path("faulty.py").write_text(
        "import os\nimport evo\n"
        f"class Faulty(evo.builtin_scene({SLIDER!r}).Slider):\n"
        f"    def control(self, params, seen, memory):\n        {fault}\n"
    )
    with pytest.raises(evo.EvoError, match=message):
        evo.collect(slider(scene="faulty.py"), out="data", jobs=1)
    assert not Path("data").exists()


@pytest.fixture
def _opengl():
    try:
        with Renderer():
            pass
    except evo.EvoError as error:
        pytest.skip(str(error))


@pytest.mark.usefixtures("_opengl")
def test_cameras_see_the_object_where_it_is(jump_run):
    modes = ["rgb", "depth", "segmentation"]
    about, (line,), (arrays,) = read(
        evo.collect("tabletop", episodes=1, images=modes, image_size=48)
    )
    assert about["cameras"] == ["front", "top", "side", "wrist"] and arrays["rgb"].shape == (
        21,
        4,
        48,
        48,
        3,
    )
    seen = (arrays["segmentation"][0, 1] == (about["geoms"].index("puck"), 5)).all(axis=-1)
    top = 2 * arrays["body_pose"][0, about["bodies"].index("puck"), 2]
    assert arrays["depth"][0, 1][seen].min() == pytest.approx(0.7 - top, abs=0.003), line

    jump_run.replay().save_video("jump.mp4")
    assert imageio_ffmpeg.count_frames_and_secs("jump.mp4")[1] > 0.7


def test_without_opengl_the_message_says_how_to_get_it(jump_run, monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "disable")
    with pytest.raises(evo.EvoError, match="apt-get install libosmesa6"):
        jump_run.replay().save_video("jump.mp4")
