"""MuJoCo's own pictures, which need OpenGL: off-screen images, and the viewer."""

import os
import sys
import time
from collections.abc import Sequence
from typing import Any, Literal, Self

import mujoco
import numpy as np
from numpy.typing import NDArray

from evo.core import Array
from evo.errors import EvoError
from evo.simulation.outline import set_pose, shown_groups
from evo.simulation.pools import LocalPool, WorkerDied

Mode = Literal["rgb", "depth", "segmentation"]
BACKENDS = {"linux": ("egl", "osmesa", "glfw"), "darwin": ("cgl", "glfw")}  # elsewhere, GLFW
OPENGL_ADVICE = {
    "linux": "On Debian or Ubuntu, install it with `apt-get install libosmesa6` (software) or "
    "`libegl1` (GPU)",
    "darwin": "Run this in a desktop session",
}
HOLD_LAST_FRAME = 0.5  # s before the viewer loops


class Renderer:
    """Renders in a process of its own, since a bad OpenGL back end can abort its process."""

    def __init__(self) -> None:
        chosen = os.environ.get("MUJOCO_GL")
        for backend in [chosen] if chosen else BACKENDS.get(sys.platform, ("glfw",)):
            self._pool = LocalPool(1, {"MUJOCO_GL": backend}, quiet=True)
            try:
                self.render(
                    mujoco.MjModel.from_xml_string("<mujoco/>"), np.zeros((1, 0)), [-1], (16, 16)
                )
            except Exception:  # each back end fails in its own way
                self._pool.close()
            else:
                return
        raise EvoError(
            _no_opengl() + (f" MUJOCO_GL is set to {chosen}; try unsetting it." if chosen else "")
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.close()

    def render(
        self,
        model: mujoco.MjModel,
        qpos: Array,
        cameras: Sequence[int],
        size: tuple[int, int],
        modes: Sequence[Mode] = ("rgb",),
        mocap_pose: Array | None = None,
    ) -> dict[Mode, NDArray[Any]]:
        """(samples, cameras, height, width, ...) images. Camera -1 looks at the whole model.

        `qpos` and `mocap_pose` are as in `set_pose`.
        """
        try:
            return self._pool.starmap(_render, [(model, qpos, cameras, size, modes, mocap_pose)])[0]
        except WorkerDied:
            raise EvoError(_no_opengl()) from None


def _no_opengl() -> str:
    advice = OPENGL_ADVICE.get(sys.platform, "Update the graphics driver")
    return f"MuJoCo found no working OpenGL. {advice}. `replay --gif` needs none."


def _render(
    model: mujoco.MjModel,
    qpos: Array,
    cameras: Sequence[int],
    size: tuple[int, int],
    modes: Sequence[Mode],
    mocap_pose: Array | None,
) -> dict[Mode, NDArray[Any]]:
    width, height = model.vis.global_.offwidth, model.vis.global_.offheight = size
    if "segmentation" in modes:
        model.vis.quality.offsamples = 0  # smoothing would blend the ids of neighbours
    model.vis.quality.shadowsize = 0  # shadows cost most of a frame in software
    data, options, images = mujoco.MjData(model), mujoco.MjvOption(), {}
    options.geomgroup = shown_groups(model)
    with mujoco.Renderer(model, height, width) as renderer:
        for mode in modes:
            renderer.disable_depth_rendering()
            renderer.disable_segmentation_rendering()
            if mode != "rgb":
                getattr(renderer, f"enable_{mode}_rendering")()
            frames = []
            for sample in range(len(qpos)):
                set_pose(data, sample, qpos, mocap_pose)
                mujoco.mj_forward(model, data)
                for camera in cameras:
                    renderer.update_scene(data, camera, options)
                    frames.append(renderer.render())
            images[mode] = np.reshape(frames, (len(qpos), len(cameras), *frames[0].shape))
    return images


def view(model: mujoco.MjModel, times: Array, qpos: Array, mocap_pose: Array | None = None) -> None:
    """Loop a motion in MuJoCo's viewer, in real time, until its window is closed.

    `times` is (samples,) in s, and `qpos` and `mocap_pose` are as in `set_pose`.
    """
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        raise EvoError("the viewer needs a display, and there is none. Use --gif or --video.")
    from mujoco import viewer

    data = mujoco.MjData(model)
    try:
        window = viewer.launch_passive(model, data, show_left_ui=False, show_right_ui=False)
    except RuntimeError as error:  # on macOS, which needs `mjpython -m evo`
        raise EvoError(f"the viewer cannot start: {error}") from error
    with window:
        window.opt.geomgroup = shown_groups(model)
        if model.ncam:
            window.cam.type, window.cam.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
        started = time.monotonic()
        while window.is_running():
            now = (time.monotonic() - started) % (times[-1] + HOLD_LAST_FRAME)
            with window.lock():
                sample = min(int(np.searchsorted(times, now)), len(times) - 1)
                set_pose(data, sample, qpos, mocap_pose)
                mujoco.mj_forward(model, data)
            window.sync()
            time.sleep(1 / 60)
