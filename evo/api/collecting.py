"""Write episodes of any scene to disk as a data set, a batch at a time."""

import io
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import Any, Unpack, get_args

import numpy as np

from evo.api.driving import LARGEST_SEED
from evo.api.result import Run, load
from evo.core.episode import Split
from evo.core.rollout import Rollout
from evo.errors import EvoError, InputError, require_between, unknown
from evo.experiment.episodes import stream
from evo.experiment.loading import Changes, Source, load_setup
from evo.experiment.setup import Setup
from evo.report import summaries
from evo.report.progress import show_progress
from evo.runs import provenance, storage
from evo.simulation import samples
from evo.simulation.measuring import Chunk
from evo.simulation.pools import WorkerDied
from evo.simulation.rendering import Mode, Renderer
from evo.simulation.workers import Workers

FORMAT = 1  # of a data set
MOST_EPISODES, MOST_POINTS, LARGEST_IMAGE = 10_000_000, 1_000_000, 1024
SPLIT_CYCLE: tuple[Split, ...] = ("training",) * 8 + ("validation", "test")
BLOCK = 20  # episodes that a worker simulates at once
IMAGE_PERIOD = 0.25  # s, at the least


def collect(
    source: Source | Run,
    *,
    episodes: int = 100,
    out: str | Path | None = None,
    seed: int = 0,
    split: str | None = None,
    sdf: int = 0,
    images: Sequence[str] = (),
    image_size: int = 128,
    jobs: int | None = None,
    progress: bool = True,
    **changes: Unpack[Changes],
) -> Path:
    """Write a data set, and return its folder.

    For a run, every episode uses its champion. For an experiment, each has random parameters.
    Without `split`, 80% are training episodes, 10% validation and 10% test. `sdf` is the number
    of signed-distance samples for each geom. `images` may hold rgb, depth and segmentation.
    """
    require_between("episodes", episodes, 1, MOST_EPISODES)
    require_between("seed", seed, 0, LARGEST_SEED)
    require_between("sdf", sdf, 0, MOST_POINTS)
    require_between("image size", image_size, 16, LARGEST_IMAGE)
    splits: Sequence[Split] = _among("split", [split], get_args(Split)) if split else SPLIT_CYCLE
    modes: list[Mode] = _among("kind of image", images, get_args(Mode))
    if out is not None:
        storage.require_vacant(Path(out))

    with ExitStack() as stack:
        workers = stack.enter_context(Workers(jobs))
        setup, champion = _open(source, changes, workers)
        recorded = _record(setup.equip(workers), _blocks(setup, champion, seed, splits, episodes))
        first, first_arrays = next(recorded)  # a faulty scene shows before there is a folder
        renderer = stack.enter_context(Renderer()) if modes else None
        folder = storage.make_folder(out, f"{setup.name}-data")
        stack.enter_context(storage.sole_writer(folder))
        stack.enter_context(storage.writing(folder))
        storage.write_json(folder / "dataset.json", _description(setup, first, seed))
        index = stack.enter_context(
            (folder / "episodes.jsonl").open("x", encoding="utf-8", buffering=1)
        )
        show = stack.enter_context(show_progress(progress, setup.name, unit="episode"))
        for number, (rollout, arrays) in enumerate(chain([(first, first_arrays)], recorded)):
            if sdf or renderer:
                model = setup.scene.model_of(rollout)
            if sdf:
                rng = np.random.default_rng([seed, number])
                arrays |= samples.signed_distances(model, sdf, rng)
            if renderer:
                arrays |= _photographs(renderer, model, rollout, image_size, modes)
            name, buffer = f"episode-{number:07d}.npz", io.BytesIO()
            (np.savez_compressed if renderer else np.savez)(buffer, allow_pickle=False, **arrays)
            (folder / name).write_bytes(buffer.getvalue())
            facts = {
                "file": name,
                "split": splits[number % len(splits)],
                "diverged": rollout.diverged,
                "params": rollout.params,
            }
            index.write(json.dumps(facts | vars(rollout.episode)) + "\n")
            show(number + 1, episodes, "", "")
    return folder


def _among(kind: str, given: Sequence[str], choices: Sequence[Any]) -> list[Any]:
    for name in set(given) - set(choices):
        raise InputError(unknown(kind, name, choices))
    return list(given)


def _open(
    source: Source | Run, changes: Changes, workers: Workers
) -> tuple[Setup, dict[str, float] | None]:
    if isinstance(source, str | Path) and Path(source).is_dir():
        source = load(source)
    if not isinstance(source, Run):
        return load_setup(source, **changes), None
    if any(changes.values()):
        raise InputError("a run's experiment cannot be changed. Name the experiment instead.")
    if changed := source.detect_changes(workers):
        print(summaries.changes(changed), file=sys.stderr)
    return source.setup, source.champion.params


def _blocks(
    setup: Setup, champion: dict[str, float] | None, seed: int, splits: Sequence[Split], count: int
) -> Iterator[Chunk]:
    for block, start in enumerate(range(0, count, BLOCK), 1):  # a run's own episodes are block 0
        plan = [splits[i % len(splits)] for i in range(start, start + BLOCK)]
        drawn = {
            split: iter(setup.draw(seed, split, plan.count(split), block=block))
            for split in set(plan)
        }
        genomes = stream(seed, "search", block).random((BLOCK, setup.space.size))
        params = setup.space.rows([champion] * BLOCK) if champion else setup.space.decode(genomes)
        plan = plan[: count - start]
        yield Chunk(params[: len(plan)], [next(drawn[split]) for split in plan])


def _record(workers: Workers, blocks: Iterator[Chunk]) -> Iterator[tuple[Rollout, samples.Arrays]]:
    """Yield each episode's rollout and arrays, with one block on each worker at a time."""
    while wave := list(islice(blocks, workers.size)):
        try:
            yield from chain.from_iterable(workers.map(samples.record, wave))
        except WorkerDied:
            raise EvoError(
                "an episode crashed its worker or ran past the timeout. "
                "Run with --jobs 0 to collect in this process, with no time limit."
            ) from None


def _photographs(
    renderer: Renderer, model: Any, rollout: Rollout, size: int, modes: Sequence[Mode]
) -> samples.Arrays:
    shown, cameras = samples.thinned(rollout, IMAGE_PERIOD), range(model.ncam) or [-1]
    qpos, mocap_pose = shown.state["qpos"], shown.state.get("mocap_pose")
    pictures = renderer.render(model, qpos, cameras, (size, size), modes, mocap_pose)
    return {"image_time": shown["time"]} | {
        str(mode): picture for mode, picture in pictures.items()
    }


def _description(setup: Setup, rollout: Rollout, seed: int) -> dict[str, Any]:
    model = setup.scene.model
    return {
        "format": FORMAT,
        "seed": seed,
        "experiment": setup.experiment.record(),
        "versions": provenance.versions(),
        "channels": {name: setup.scene.unit(name) for name in rollout},
        "bodies": [model.body(i).name for i in range(model.nbody)],
        "geoms": [model.geom(i).name for i in range(model.ngeom)],
        "geom_bodies": model.geom_bodyid.tolist(),
        "cameras": [model.camera(i).name for i in range(model.ncam)] or ["free"],
    }
