"""The commands. Their options are the Python API's arguments, which loads only when one runs."""

from pathlib import Path
from typing import Any

import click
from click import argument, option

import evo
from evo import catalog
from evo.cli import options, printing
from evo.cli.options import PATH
from evo.errors import InputError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
def app() -> None:
    """Evolve controllers for MuJoCo simulations through curricula. Try: run cmj"""


@app.command()
@argument("experiment")
@options.together(options.seed, options.out, options.changes, options.workers, options.as_json)
def run(as_json: bool, **arguments: Any) -> None:
    """Evolve a controller, then plot and report it.

    EXPERIMENT is a built-in name (see `list`) or a .toml file.
    """
    printing.run(evo.run(**arguments), as_json)


@app.command()
@options.run_folder
@option("--add", default=0, help="Generations to add to the last phase.")
@options.together(options.workers, options.as_json)
def resume(as_json: bool, **arguments: Any) -> None:
    """Continue a run exactly where it stopped."""
    printing.run(evo.resume(**arguments), as_json)


@app.command()
@options.together(options.run_folder, options.plot_format)
@option("--recording", type=PATH, metavar="FILE", help="Overlay this real recording instead.")
@option("--rate", type=float, metavar="HZ", help="The recording's, if it has no time column.")
@option("--columns", default="", metavar="A,B", help="The recording's, by name or number.")
@option("--pick", type=int, metavar="N", help="Which of several movements in the recording.")
@options.as_json
def plot(
    folder: Path, format: str, recording: Path | None, columns: str, as_json: bool, **choices: Any
) -> None:
    """Draw the plots and report of a run, a comparison or a sweep."""
    if recording:
        result, names = evo.load(folder), list(filter(str.strip, columns.split(",")))
        both = result.overlay(recording, format=format, columns=names, **choices)
        printing.overlay(result, both, as_json)
    elif columns or any(choice is not None for choice in choices.values()):
        raise InputError("--rate, --columns and --pick describe a recording. Add --recording FILE.")
    else:
        printing.paths(evo.plot(folder, format), as_json)


@app.command()
@options.run_folder
@option("--generation", type=int, help="Its leader, instead of the champion.")
@options.member
@option("--timestep", type=float, help="In seconds; the model's by default.")
@option("--episode", default=0, help="Which validation episode to export or show.")
@option(
    "--dynamics",
    multiple=True,
    callback=options.parse_values,
    metavar="NAME=VALUE",
    help="Replay on another body or world, as in load=20.",
)
@option("--csv", type=PATH, help="Write the channels as CSV.")
@option("--mot", type=PATH, help="Write the motion, and any ground force, for OpenSim.")
@option("--gif", type=PATH, help="Draw an animation; needs no OpenGL.")
@option("--video", type=PATH, help="Render the MuJoCo scene, as .mp4.")
@option("--view", is_flag=True, help="Open MuJoCo's viewer.")
@options.as_json
def replay(folder: Path, view: bool, as_json: bool, **arguments: Any) -> None:
    """Simulate the champion again, and export or show it."""
    files = {kind: path for kind in ("csv", "mot", "gif", "video") if (path := arguments.pop(kind))}
    result = evo.load(folder)
    again = result.replay(**arguments)
    for kind, path in files.items():  # all of them, before any is written
        again.check_output(kind, path)
    written: list[Path] = []
    for kind, path in files.items():
        written += getattr(again, f"save_{kind}")(path) or [path]
    printing.replay(result, again, written, as_json)
    if view:
        again.view()


@app.command()
@options.run_folder
@option("--out", type=PATH, default="policy.py", metavar="FILE", help="By default, policy.py.")
@options.together(options.member, options.as_json)
def export(folder: Path, out: Path, member: int | None, as_json: bool) -> None:
    """Write the champion as one Python file that needs only NumPy."""
    result = evo.load(folder)
    printing.export(result, result.export(out, member), as_json)


@app.command("eval")
@options.run_folder
@option("--grid", multiple=True, callback=options.parse_grid, metavar="NAME=V1,V2", help="To try.")
@option("--episodes", type=int, help="In each cell of the grid.")
@option("--metric", help="Plot this instead of success.")
@option("--baseline", type=PATH, metavar="RUN", help="Compare with this run's champion.")
@option("--on", metavar="EXPERIMENT", help="Use this experiment's scene and terms.")
@options.together(options.workers, options.as_json)
def evaluate(folder: Path, as_json: bool, **arguments: Any) -> None:
    """Test the champion on held-out dynamics.

    This evolves nothing: it shows how one controller copes. To see what the body could do with
    its control tuned again at each value, use `sweep`.
    """
    printing.evaluation(evo.load(folder).evaluate(**arguments), as_json)


@app.command()
@argument("variants", metavar="EXPERIMENT...", nargs=-1, required=True)
@option("--seeds", default=10, help="Runs of each variant: 10 by default.")
@option("--seed", default=0, help="The first seed.")
@option("--rollouts", type=int, help="Each run's budget; by default the first variant's.")
@option("--target", type=float, help="Count the rollouts to this objective.")
@options.together(
    options.out, options.changes, options.workers, options.plot_format, options.as_json
)
def compare(as_json: bool, **arguments: Any) -> None:
    """Run variants on the same seeds and budget, and judge them.

    Each experiment may carry settings, as in cmj@optimizer.population=32.
    --optimizer may list several, as in de,cma,cem.
    """
    printing.comparison(evo.compare(**arguments), as_json)


@app.command()
@argument("experiment")
@option(
    "--vary",
    required=True,
    multiple=True,
    callback=options.parse_vary,
    metavar="NAME=V1,V2",
    help="A dynamics parameter, a gene or a --set key.",
)
@option("--metric", "metrics", multiple=True, help="To show; by default the objective's first.")
@option("--seeds", default=3, help="Runs at each value: 3 by default.")
@option("--seed", default=0, help="The first seed.")
@option("--cold", is_flag=True, help="Retune from nothing, not from the nominal champion.")
@options.together(
    options.out, options.changes, options.workers, options.plot_format, options.as_json
)
def sweep(experiment: str, vary: tuple[str, list[Any]], as_json: bool, **arguments: Any) -> None:
    """Vary one setting, with the control fixed and retuned.

    For example: sweep cmj-takeoff --vary load=0,20,40
    """
    printing.sweep(evo.sweep(experiment, *vary, **arguments), as_json)


@app.command()
@argument("source")
@option("--episodes", default=100, help="How many to write: 100 by default.")
@option("--split", metavar="training|validation|test", help="Only this one.")
@option("--sdf", default=0, help="Signed-distance samples for each geom.")
@option("--images", default="", metavar="rgb,depth,segmentation", help="Render these.")
@option("--image-size", default=128, help="Pixels along each side: 128 by default.")
@options.together(options.seed, options.out, options.jobs, options.overrides, options.as_json)
def collect(images: str, as_json: bool, **arguments: Any) -> None:
    """Write episodes of a scene as NumPy files.

    SOURCE is a run, for its champion, or an experiment, for random parameters.
    """
    printing.paths([evo.collect(images=images.replace(",", " ").split(), **arguments)], as_json)


@app.command("list")
@argument("name", required=False)
@options.as_json
def list_builtins(name: str | None, as_json: bool) -> None:
    """List the built-in experiments by subject.

    With a NAME, describe that scene, controller or term, or that fitness file's terms.
    """
    show = printing.subjects if name is None else printing.builtins
    show(catalog.catalog(name), as_json)


@app.command()
@argument("place", metavar="[DIR | MODEL.xml]", type=PATH, default=".")
def init(place: Path) -> None:
    """Write a commented, working experiment to start from.

    It is a jump, in DIR. Given an MJCF file, it is for that model, and is written beside it.
    """
    printing.starter(catalog.write_starter(place))


@app.command()
@argument("experiment")
@options.together(options.changes, options.jobs, options.as_json)
def check(as_json: bool, **arguments: Any) -> None:
    """Validate an experiment, and try a few candidates."""
    result = evo.check(**arguments)
    printing.check(result, as_json)
    if result["faults"]:
        raise InputError(f"the scene does not conform: {'; '.join(result['faults'])}.")
