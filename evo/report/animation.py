"""Moving pictures: a GIF of a scene's drawing, or a video rendered by MuJoCo."""

import io
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from evo.core.rollout import Rollout
from evo.errors import InputError, unknown
from evo.report import sketches, stage, style
from evo.runs import storage
from evo.runs.outputs import require_replaceable
from evo.simulation.rendering import Renderer

GIF_INCHES, GIF_DPI = 4.2, 100  # along the longer side
CAPTION_INCHES = 0.25  # a strip above the drawing
SHORTEST_PLAY = 2.5  # s; a quicker motion is shown in slow motion
LAST_FRAME_HOLD = 700  # ms
VIDEO_SIZE, VIDEO_RATE = (640, 480), 50  # pixels, frames a second
VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi")
FRAMES_AT_ONCE = 50
COMMENT = "Replay written by evo"  # in the metadata, so that a later replay may replace the file


def check_gif_path(path: Path) -> None:
    """Raise `InputError` if `path` holds anything but an earlier GIF of a replay."""
    require_replaceable(
        path,
        "GIF that evo wrote",
        lambda content: content.startswith(b"GIF") and COMMENT.encode() in content,
    )


def check_video_path(path: Path) -> None:
    """Raise `InputError` if `path` is no video's name, or holds anything but an earlier replay."""
    if path.suffix.lower() not in VIDEO_SUFFIXES:
        raise InputError(unknown("video format", path.suffix, VIDEO_SUFFIXES))
    require_replaceable(path, "video that evo wrote", lambda content: COMMENT.encode() in content)


def write_gif(clip: stage.Clip, path: Path) -> None:
    """Animate a clip."""
    if not clip["shapes"]:
        raise InputError("this scene draws nothing. Give it a sketch() method.")
    box, times = stage.extent([clip]), clip["time"]
    size = np.ptp(box, axis=0)
    size = np.maximum(size, 0.55 * size.max())  # room for the caption
    box = box.mean(axis=0) + np.outer([-0.5, 0.5], size)
    slowdown = max(1, round(SHORTEST_PLAY / max(times[-1] - times[0], 0.1)))
    frames = []
    with style.applied():
        width, height = size * GIF_INCHES / size.max()
        figure = Figure((width, height + CAPTION_INCHES), dpi=GIF_DPI)
        canvas = FigureCanvasAgg(figure)
        axes = figure.add_axes((0, 0, 1, height / (height + CAPTION_INCHES)))
        axes.set(xlim=box[:, 0], ylim=box[:, 1])
        axes.set_axis_off()
        caption = figure.text(0.03, 0.98, "", va="top")
        for frame, time in enumerate(times):
            artists = sketches.add_frame(axes, clip, frame)
            caption.set_text(f"{time:.2f} s" + (f", {slowdown}× slower" if slowdown > 1 else ""))
            pixels, shape = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
            frames.append(Image.frombytes("RGBA", shape, pixels).convert("RGB").quantize(64))
            for artist in artists:
                artist.remove()
    delays = [*(1000 * slowdown * np.diff(times)).clip(20).round().tolist(), LAST_FRAME_HOLD]
    buffer = io.BytesIO()
    frames[0].save(
        buffer,
        "GIF",
        save_all=True,
        append_images=frames[1:],
        duration=delays,
        loop=0,
        comment=COMMENT,
    )
    storage.write_bytes(path, buffer.getvalue())


def write_video(model: Any, rollout: Rollout, path: Path) -> None:
    """Render a rollout in real time, from the model's first camera."""
    time = rollout["time"]
    moments = np.arange(time[0], time[-1] + 1e-9, 1 / VIDEO_RATE)
    sample_indices = np.searchsorted(time, moments - 1e-9)
    with Renderer() as renderer, storage.writing(path):
        # An absolute path cannot be taken for one of ffmpeg's options.
        encoder = imageio_ffmpeg.write_frames(
            str(path.absolute()),
            VIDEO_SIZE,
            fps=VIDEO_RATE,
            output_params=["-metadata", f"comment={COMMENT}"],
        )
        encoder.send(None)
        cameras = [0 if model.ncam else -1]
        for start in range(0, len(sample_indices), FRAMES_AT_ONCE):
            state = rollout.take(sample_indices[start : start + FRAMES_AT_ONCE]).state
            images = renderer.render(
                model, state["qpos"], cameras, VIDEO_SIZE, mocap_pose=state.get("mocap_pose")
            )
            for image in images["rgb"]:
                encoder.send(image.tobytes())
        encoder.close()
