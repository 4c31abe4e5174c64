"""MyoSuite's 80-muscle legs on the jump scene. Needs: pip install --no-deps myo-sim"""

import warnings

import mujoco
import myo_sim

import evo

jumper = evo.builtin_scene("jumper")


def both(names: str) -> dict[str, int]:
    return {f"{name}_{side}": 1 for name in names.split() for side in "rl"}


class MyoLegs80(jumper.Jumper):
    anatomy = jumper.Anatomy(
        facing=(0, -1),
        feet=["calcn_r", "calcn_l"],
        joints={
            "hip": both("hip_flexion"),
            "knee": both("knee_angle"),
            "ankle": both("ankle_angle"),
        },
        muscles={
            "gluteus": both("glmax1 glmax2 glmax3 glmed1 glmed2 glmed3 glmin1 glmin2 glmin3 piri"),
            "hamstrings": both("bflh semimem semiten addmagDist addmagIsch addmagMid addmagProx"),
            "biceps_short": both("bfsh grac sart"),
            "iliopsoas": both("iliacus psoas tfl addbrev addlong"),
            "rectus": both("recfem"),
            "vasti": both("vasint vaslat vasmed"),
            "gastrocnemius": both("gaslat gasmed"),
            "soleus": both("soleus fdl fhl perbrev perlong tibpost"),
            "tibialis": both("tibant edl ehl"),
        },
    )

    def build(self) -> mujoco.MjModel:
        with warnings.catch_warnings(action="ignore"):  # about how myo-sim joins its parts
            spec = myo_sim.load_spec("myolegs")
            spec.option.timestep = 0.001
            return jumper.adopt(spec, self.anatomy)
