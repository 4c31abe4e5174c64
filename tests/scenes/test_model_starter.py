"""`init MODEL.xml` writes an experiment that runs, whatever the model."""

import importlib.util
import shutil
import tomllib
from pathlib import Path

import mujoco
import numpy as np
import pytest
from helpers import ARM, FEW_EPISODES, play, quick, scene_of

import evo
from evo import catalog
from evo.experiment.loading import load_setup

SHORT_RUN = {"generations": 2, "population": 4}
FLEX_MODEL = """<mujoco>
  <option integrator="discrete" solver="CG" timestep="0.005"/>
  <worldbody>
    <geom type="plane" size="1 1 0.1"/>
    <body pos="0.5 0 0.2"><joint name="rail" type="slide" axis="1 0 0"/><geom size="0.02"/></body>
    <flexcomp name="sheet" type="grid" dim="2" count="3 3 1" spacing="0.05 0.05 0.05"
              pos="0 0 0.02" mass="0.05" radius="0.002">
      <elasticity young="1e4" poisson="0.2" thickness="0.002" elastic2d="both"/>
      <contact ipc="true"/>
    </flexcomp>
  </worldbody>
  <actuator><motor joint="rail" ctrlrange="-1 1"/></actuator>
</mujoco>"""
TINY_BODY = '<body name="tool"><inertial pos="0 0 0" mass="1e-6" diaginertia="1e-12 1e-12 1e-12"/>'


def find_packaged_models():
    """Return the path of each MJCF file with actuators in Gymnasium and in MuJoCo."""
    roots = [Path(importlib.util.find_spec(name).origin).parent for name in ("gymnasium", "mujoco")]
    paths = sorted(path for root in roots for path in root.rglob("*.xml"))
    return [path for path in paths if "<actuator" in path.read_text(encoding="utf-8")]


def build_sliders(joint_count, motor_count):
    """Return MJCF with independent slides, and motors that all drive the first."""
    bodies = "".join(
        f'<body><joint name="x{index}" type="slide"/><geom size="1" contype="0"/></body>'
        for index in range(joint_count)
    )
    motors = '<motor joint="x0"/>' * motor_count
    return f"<mujoco><worldbody>{bodies}</worldbody><actuator>{motors}</actuator></mujoco>"


def write_starter(model):
    """Write the MJCF text `model` and its starter, and return the starter's options."""
    Path("model.xml").write_text(model)
    experiment_path, _ = catalog.write_starter(Path("model.xml"))
    return tomllib.loads(experiment_path.read_text())["options"]


def run_starter(period_count=2):
    """Run the starter briefly, with episodes of `period_count` control periods."""
    period = tomllib.loads(Path("experiment.toml").read_text())["options"]["control_period"]
    overrides = FEW_EPISODES | {"options.duration": period_count * period}
    return quick("experiment.toml", overrides=overrides, **SHORT_RUN)


@pytest.mark.parametrize("path", find_packaged_models(), ids=lambda path: path.stem)
def test_starter_runs_on_each_packaged_model(path):
    shutil.copy(path, "model.xml")
    catalog.write_starter(Path("model.xml"))
    assert np.isfinite(run_starter().champion.objective)


@pytest.mark.parametrize(
    "model",
    [
        ARM.replace(' name="arm"', ""),
        ARM.replace("</body>", f"{TINY_BODY}</body></body>"),
        ARM.replace('"elbow"', '"bias"'),
        FLEX_MODEL,
        '<mujoco><worldbody><site name="s"/></worldbody>'
        '<actuator><motor site="s"/></actuator></mujoco>',
    ],
    ids=["unnamed body", "tiny mass", "joint named bias", "IPC flex", "no body"],
)
def test_starter_runs_on_unusual_models(model):
    write_starter(model)
    assert np.isfinite(run_starter().champion.objective)


def test_mass_pattern_covers_unnamed_bodies():
    write_starter(ARM.replace(' name="arm"', ""))
    episode = load_setup("experiment.toml").validation_episodes(0)[0]
    assert list(episode.dynamics) == ["body1_mass"]


def test_starter_holds_a_servo_without_ctrlrange():
    servo = '<position joint="elbow" kp="50"/></actuator><option gravity="0 0 0"/>'
    keyframe = '<keyframe><key qpos="3" ctrl="3"/></keyframe>'
    motor = '<motor name="biceps" joint="elbow" ctrlrange="-5 5"/></actuator>'
    write_starter(ARM.replace(motor, servo + keyframe))
    assert run_starter(period_count=20).champion.metrics["pose_error"] < 0.03


@pytest.mark.parametrize(
    ("timestep", "period", "duration"),
    [(0.003, 0.021, 2), (1 / 240, 5 / 240, 2), (0.05, 0.05, 2), (3, 3, 30), (1e-7, 2e-4, 2e-3)],
)
def test_control_period_is_a_multiple_of_the_time_step(timestep, period, duration):
    options = write_starter(ARM.replace("<actuator>", f'<option timestep="{timestep}"/><actuator>'))
    assert (options["control_period"], options["duration"]) == pytest.approx((period, duration))
    assert load_setup("experiment.toml").scene.control_period == pytest.approx(period, rel=1e-12)


@pytest.mark.parametrize(
    ("joint_count", "motor_count", "gene_count"),
    [(62, 80, 80 * 125), (62, 81, 8 * 125 + 81 * 9), (1, 5000, 5000)],
)
def test_large_model_gets_a_controller_within_the_gene_limit(joint_count, motor_count, gene_count):
    write_starter(build_sliders(joint_count, motor_count))
    assert load_setup("experiment.toml").space.size == gene_count


def test_invalid_model_is_refused_before_anything_is_written():
    with pytest.raises(evo.InputError, match=r"model\.xml: MuJoCo refuses it"):
        write_starter("<mujoco><worldbody><planet/></worldbody></mujoco>")
    assert not Path("experiment.toml").exists()


def test_ipc_flex_moves_as_in_plain_mujoco():
    rollout = play(scene_of(FLEX_MODEL, duration=0.2))
    model = mujoco.MjModel.from_xml_string(FLEX_MODEL)
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 40)
    assert data.qpos.min() < -0.01
    assert rollout.state["qpos"][-1] == pytest.approx(data.qpos, abs=1e-12)
