"""Fill an HTML template, escaping all text, into one file that needs nothing else."""

import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from evo.report import layout, palette, panels, summaries
from evo.runs import storage
from evo.runs.folder import REPORT


def _prose(sentence: str) -> Markup:
    """A sentence that the terminal prints too, with what it has in backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(sentence)))


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
_templates.filters |= {"prose": _prose, "figure": summaries.figure, "counted": summaries.counted}
_templates.globals |= {
    "layout": layout,
    "palette": palette,
    "panels": panels,
    "summaries": summaries,
    "isinstance": isinstance,
}


def write_page(template: str, folder: Path, **content: Any) -> Path:
    """Write a folder's report.html."""
    page = _templates.get_template(template).render(**content)
    storage.write_bytes(folder / REPORT, page.encode())
    return folder / REPORT
