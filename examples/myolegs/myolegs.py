"""MyoSuite's 26-muscle legs on the jump scene. Needs: pip install --no-deps myo-sim"""

import warnings

import mujoco
import myo_sim

import evo

jumper = evo.builtin_scene("jumper")


def both(name: str, sign: int = 1) -> dict[str, int]:
    return {f"{name}_r": sign, f"{name}_l": sign}


class MyoLegs(jumper.Jumper):
    anatomy = jumper.Anatomy(
        facing=(0, -1),
        feet=["calcn_r", "calcn_l"],
        joints={
            "hip": both("hip_flexion"),
            "knee": both("knee_angle", -1),  # this model's knee flexion is negative
            "ankle": both("ankle_angle"),
        },
        muscles={
            "gluteus": [*both("glutmax"), *both("abd")],
            "hamstrings": [*both("hamstrings"), *both("add")],
            "biceps_short": [*both("bifemsh")],
            "iliopsoas": [*both("iliopsoas")],
            "rectus": [*both("rectfem")],
            "vasti": [*both("vasti")],
            "gastrocnemius": [*both("gastroc")],
            "soleus": [*both("soleus"), *both("fdl")],
            "tibialis": [*both("tibant"), *both("edl")],
        },
    )

    def build(self) -> mujoco.MjModel:
        with warnings.catch_warnings(action="ignore"):  # about how myo-sim joins its parts
            spec = myo_sim.load_spec("myolegs26")
            spec.option.timestep = 0.001
            return jumper.adopt(spec, self.anatomy)
