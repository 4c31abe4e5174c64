"""Two ways to replace an experiment's fitness with one function.

python -m evo run cmj --fitness examples/fitness/my_fitness.py:peak_rise
python -m evo run cmj --fitness examples/fitness/my_fitness.py:crouch_then_jump
"""

import evo

jump = evo.builtin_fitness("jump")


def peak_rise(rollout: evo.Rollout) -> float:
    """How far the centre of mass rises above its start, in metres."""
    return rollout["com_z"].max() - rollout["com_z"][0]


def crouch_then_jump(rollout: evo.Rollout, generation: int) -> float:
    """A whole curriculum: over 60 generations, the reward shifts from the squat to the height."""
    share = min(1.0, generation / 60)
    return share * jump.jump_height(rollout) - (1 - share) * 0.3 * jump.squat_error(rollout)
