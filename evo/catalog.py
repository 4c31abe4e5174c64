"""Describe the built-in plug-ins and write the starters. Listing imports no plug-in."""

import ast
import json
import tomllib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from evo import plugins
from evo.errors import InputError, unknown
from evo.locations import BUILTIN, HOMES, Kind, builtins

SUBJECTS = "curricula/_subjects.toml"
MODEL_STARTER = "scenes/controllers/_model_starter.py"
ANY_MODEL = "For your own model"  # the subject of what is in no subject's folder


def catalog(name: str | None = None) -> dict[str, Any]:
    """The built-ins with the first line of each one's description: all, or those of one name."""

    def texts(kind: Kind) -> Iterator[tuple[str, str]]:
        return ((stem, path.read_text(encoding="utf-8")) for stem, path in builtins(kind).items())

    found: dict[str, Any] = {
        "experiments": {
            stem: tomllib.loads(text)["description"] for stem, text in texts("experiment")
        },
        "scenes": {stem: _summary(ast.parse(text)) for stem, text in texts("scene")},
        "controllers": {stem: _summary(ast.parse(text)) for stem, text in texts("controller")},
        "terms": {
            stem: {
                node.name: _summary(node)
                for node in ast.parse(text).body
                if isinstance(node, ast.FunctionDef) and not node.name.startswith("_")
            }
            for stem, text in texts("fitness file")
        },
    }
    return found | {"subjects": _subjects()} if name is None else _named(found, name.lower())


def _named(found: dict[str, Any], name: str) -> dict[str, Any]:
    """Whatever has this name. A term comes under its fitness file's."""
    chosen = {kind: {name: own[name]} if name in own else {} for kind, own in found.items()}
    for file, terms in found["terms"].items():
        if name in terms:
            chosen["terms"].setdefault(file, {name: terms[name]})
    if not any(chosen.values()):
        names = dict.fromkeys(chain(*found.values(), *found["terms"].values()))
        raise InputError(unknown("built-in", name, names))
    return chosen


def _subjects() -> dict[str, dict[str, list[str]]]:
    """Under each subject's title, the names of its experiments, scenes and fitness files."""
    titles = tomllib.loads((BUILTIN / SUBJECTS).read_text(encoding="utf-8"))
    subjects: dict[str, dict[str, list[str]]] = {title: {} for title in titles.values()}
    for kind in HOMES:
        for name, path in builtins(kind).items():
            subject = subjects.setdefault(titles.get(path.parent.name, ANY_MODEL), {})
            subject.setdefault(f"{kind}s", []).append(name)
    return subjects


def _summary(node: ast.Module | ast.FunctionDef) -> str:
    return (ast.get_docstring(node) or "").partition("\n")[0]


def write_starter(place: Path) -> list[Path]:
    """Write a working experiment and its terms into a folder, or beside an MJCF file and for it."""
    is_model = place.suffix.lower() == ".xml"
    if is_model and not place.is_file():
        raise InputError(f"{place.absolute()}: no such file. Check the path of the model.")
    folder, stem = (place.parent, "_model_starter") if is_model else (place, "_starter")
    sources = {
        folder / "experiment.toml": BUILTIN / "curricula" / f"{stem}.toml",
        folder / "my_terms.py": BUILTIN / "fitness" / f"{stem}.py",
    }
    for path in filter(Path.exists, sources):
        fix = "Move it aside" if is_model else "Name another folder, as in `init my-idea`"
        raise InputError(f"{path} already exists. {fix}.")
    texts = {path: source.read_text(encoding="utf-8") for path, source in sources.items()}
    if is_model:
        experiment_path = folder / "experiment.toml"
        texts[experiment_path] = _render_model_starter(texts[experiment_path], place)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in texts.items():
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}. Name another.") from None
    return list(sources)


def _render_model_starter(template: str, model_path: Path) -> str:
    """Compile the model at `model_path`, and fill in `template` with options that suit it."""
    import jinja2  # here, to keep it out of the start-up of every other command

    starter = plugins.load(str(BUILTIN / MODEL_STARTER), "controller")
    options = starter.choose_options(str(model_path.absolute()))
    model = json.dumps(model_path.name, ensure_ascii=False)  # which is a TOML string too
    compiled = jinja2.Template(template, trim_blocks=True, keep_trailing_newline=True)
    return compiled.render(options, model=model)
