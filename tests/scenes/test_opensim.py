from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evo


def read(path):
    return pd.read_csv(path, sep="\t", skiprows=6)


def test_the_coordinates_keep_the_gait_models_foot_flat_and_in_place(jump_run, command):
    assert "jump_grf.mot" in command("replay", jump_run.folder, "--mot", "jump.mot")
    motion = read("jump.mot").query("time < 0.3")
    assert motion["knee_angle_r"].min() < -20 and motion["pelvis_tilt"].min() < -5

    def turned(*names):  # the gait model's angles all turn anticlockwise
        return np.exp(1j * np.radians(motion[list(names)].sum(axis=1).to_numpy()))

    ankle = (motion["pelvis_tx"] + 1j * motion["pelvis_ty"]).to_numpy()
    ankle = ankle + (-0.0707 - 0.0661j) * turned("pelvis_tilt")
    ankle = ankle - 0.396j * turned("pelvis_tilt", "hip_flexion_l")
    ankle = ankle - 0.43j * turned("pelvis_tilt", "hip_flexion_l", "knee_angle_l")
    assert np.abs(ankle - ankle[0]).max() < 0.03 and 0.03 < ankle[0].imag < 0.08
    foot = turned("pelvis_tilt", "hip_flexion_r", "knee_angle_r", "ankle_angle_r")
    assert np.abs(np.angle(foot, deg=True)).max() < 12


def test_each_foot_has_half_the_ground_force(jump_run):
    again = jump_run.replay()
    force = read(again.save_mot("jump.mot")[1])
    for prefix in ("", "1_"):
        assert 2 * force[f"{prefix}ground_force_vy"].values == pytest.approx(
            again.rollout["grf_z"], abs=1e-6
        )
        assert 2 * force[f"{prefix}ground_force_vx"].values == pytest.approx(
            again.rollout["grf_x"], abs=1e-6
        )
        assert force[f"{prefix}ground_force_px"].values == pytest.approx(
            again.rollout["cop_x"], abs=1e-6
        )


def test_a_measured_ground_force_is_never_replaced(jump_run):
    again = jump_run.replay()
    assert again.save_mot("ours.mot") == again.save_mot("ours.mot")
    Path("trial_grf.mot").write_text("measured")
    with pytest.raises(evo.InputError, match=r"trial_grf\.mot exists"):
        again.save_mot("trial.mot")
    assert Path("trial_grf.mot").read_text() == "measured" and not Path("trial.mot").exists()
