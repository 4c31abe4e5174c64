"""Any MJCF file, under a stock controller or your own."""

from typing import Annotated, Literal

import mujoco
import numpy as np
from pydantic import Field, FiniteFloat

from evo import InputError, Scene, Simulation, unknown

MOST_TICKS = 100_000  # control periods in an episode
NOISE_SEED = "start_noise_seed"
Range = tuple[FiniteFloat, FiniteFloat]


class AnyModel(Scene):
    """The controller sees the joints, the sensors and the `task`, but not where it started."""

    default_controller = "knots"

    def __init__(
        self,
        model: str,
        duration: Annotated[float, Field(gt=0)] = 2.0,  # s
        control_period: Annotated[float, Field(gt=0)] | None = None,  # s; by default about 0.02
        start: dict[str, Range] | None = None,  # joint -> range to start in
        task: dict[str, Range | FiniteFloat] | None = None,  # such as a goal: a value or a range
        view: Literal["side", "top"] = "side",
        start_noise: Annotated[FiniteFloat, Field(ge=0)] = 0.0,  # m or rad, and the same a second
        keyframe: str = "",
        start_velocity_std: Annotated[FiniteFloat, Field(ge=0)] | None = None,  # m/s or rad/s
    ) -> None:
        if control_period is not None:
            self.control_period = control_period
        if not 1 <= duration / self.control_period <= MOST_TICKS:
            raise InputError(f"options: duration must be 1 to {MOST_TICKS:,} control periods.")
        self.mjcf, self.view, self.keyframe = model, view, keyframe
        self.duration = duration
        joints = map(self.model.joint, range(self.model.njnt))
        simple = [joint.name for joint in joints if joint.qpos0.size == 1]
        for name in (start or {}).keys() - set(simple):
            raise InputError(f"options.start: {unknown('hinge or slide', name, simple)}")
        self._started = {f"{name}_start": name for name in start or {}}
        self._start_noise, self._start_velocity_std = start_noise, start_velocity_std
        self._has_start_noise = bool(start_noise or start_velocity_std)
        self.unseen_task = [*self._started, *[NOISE_SEED] * self._has_start_noise]
        self._ranges: dict[str, tuple[float, float]] = {}
        for key, suffix, table in (("start", "_start", start), ("task", "", task)):
            for name, given in (table or {}).items():
                low, high = given if isinstance(given, tuple) else (given, given)
                if key == "task" and name in ("time", *self.unseen_task, *simple):
                    raise InputError(
                        f"options.task.{name}: a channel has that name. Choose another."
                    )
                if low > high:
                    raise InputError(f"options.{key}.{name}: put the lower bound first.")
                self._ranges[name + suffix] = low, high

    def draw_task(self, rng: np.random.Generator) -> dict[str, float]:
        task = {name: rng.uniform(*span) for name, span in self._ranges.items()}
        return task | {NOISE_SEED: float(rng.integers(2**32))} if self._has_start_noise else task

    def reset(self, sim: Simulation) -> None:
        for name, joint in self._started.items():
            sim.joint(joint).qpos = sim.task[name][:, None]
        for row, seed in enumerate(sim.task[NOISE_SEED] if self._has_start_noise else ()):
            rng = np.random.default_rng(int(seed))
            shift, speed = self._start_noise * rng.uniform(-1, 1, (2, self.model.nv))
            if self._start_velocity_std is not None:
                speed = rng.normal(0, self._start_velocity_std, self.model.nv)
            mujoco.mj_integratePos(self.model, sim.qpos[row], shift, 1.0)  # quaternions stay whole
            sim.qvel[row] += speed
