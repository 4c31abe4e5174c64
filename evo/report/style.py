"""Matplotlib's settings for every plot, and the saving of a figure."""

import io
import sys
import warnings
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from evo.errors import InputError, unknown
from evo.runs import storage

FORMATS = ("png", "svg", "pdf")
WIDTH = 9.0  # inches
FONT = "DejaVu Sans"  # which comes with matplotlib
_SETTINGS: Any = {
    "font.family": FONT,
    "font.size": 10,
    "text.parse_math": False,  # users' names may hold a dollar sign
    "text.usetex": False,
    "axes.axisbelow": True,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # or each title is placed by measuring all that might be under it
    "axes.xmargin": 0.01,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.labelspacing": 0.2,
    "lines.linewidth": 1.6,
    "figure.dpi": 120,
    "savefig.dpi": "figure",
    "svg.hashsalt": "evo",
    "pdf.fonttype": 42,
}


def applied() -> AbstractContextManager[None]:
    """Draw and save inside this, which leaves the caller's matplotlib settings alone."""
    return matplotlib.rc_context(_SETTINGS)


def require_format(format: str) -> None:
    """Refuse a format that plots do not come in."""
    if format not in FORMATS:
        raise InputError(unknown("plot format", format, FORMATS))


def save(figure: Figure, path: Path) -> Path:
    """Write a figure in the format of its suffix."""
    for text in _texts(figure):
        if not text.get_text().isascii():
            text.set_fontfamily(list(dict.fromkeys([FONT, *map(_font_with, text.get_text())])))
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `_font_with` has said so, once
        if engine := figure.get_layout_engine():  # left in place, it would cost a whole extra draw
            engine.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(buffer, format=path.suffix[1:])
    with storage.writing(path):
        path.parent.mkdir(exist_ok=True)
    storage.write_bytes(path, buffer.getvalue())
    return path


def _texts(figure: Figure) -> list[Text]:
    """Those that may hold a user's words. `findobj` would make every tick, which is slow."""
    texts = list(figure.texts)
    for legend in filter(None, [*figure.legends, *(axes.get_legend() for axes in figure.axes)]):
        texts += legend.get_texts()
    for axes in figure.axes:
        texts += [child for child in axes.get_children() if isinstance(child, Text)]
        for axis in (axes.xaxis, axes.yaxis):
            texts += [axis.label, *(tick.label1 for tick in axis.majorTicks)]
    return texts


@cache
def _font_with(character: str) -> str:
    """The name of an installed font that has this character."""
    usual = font_manager.get_font(font_manager.findfont(FONT))
    if character.isascii() or usual.get_char_index(ord(character)):
        return FONT
    for path in _system_fonts():
        with suppress(RuntimeError, OSError, NotImplementedError):  # matplotlib cannot read it
            if (font := font_manager.get_font(path)).get_char_index(ord(character)):
                font_manager.fontManager.addfont(path)
                return font.family_name
    _advise_font()
    return FONT


@cache
def _system_fonts() -> list[str]:
    """Plain sans-serif faces first. Matplotlib's own list misses what was installed after it."""
    paths = sorted(font_manager.findSystemFonts())
    return sorted(paths, key=lambda path: ("Bold" in path, "Sans" not in path))


@cache
def _advise_font() -> None:
    advice = "Install one, such as Noto Sans CJK for Chinese, and run `plot`."
    print(f"No font here has all the characters in the plots. {advice}", file=sys.stderr)
