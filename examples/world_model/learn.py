"""Collect data on tabletop, train a world model, plan with it, and write a page of the results."""

import argparse
import json
import sys
from pathlib import Path

import dynamics
import episodes
import materials
import pictures
import shapes

import evo

HERE = Path(__file__).parent
# Episodes to collect, steps to train for, and changes to the two searches.
FULL = {"pokes": 3000, "photos": 600, "steps": 8000, "search": {}}
TINY_SEARCH = {"generations": 1, "population": 4}
TINY_EPISODES = {"phase.tune.episodes": 1, "validation.episodes": 1, "evaluation.episodes": 1}
TINY = {
    "pokes": 60,
    "photos": 10,
    "steps": 20,
    "search": TINY_SEARCH | {"overrides": TINY_EPISODES},
}


def learn(out: Path, seed: int, size: dict) -> None:
    """Do it all, in a new folder."""
    explore, steps = HERE / "explore.toml", size["steps"]
    brief = {"options.stay_within.time": [0, 0.5]}  # s: long enough for three images
    photography = {
        "sdf": 256,
        "images": ["depth", "segmentation"],
        "image_size": 160,
        "overrides": brief,
    }
    photos, pokes = (
        episodes.read(
            evo.collect(explore, episodes=size[name], out=out / name, seed=seed, **options)
        )
        for name, options in (("photos", photography), ("pokes", {}))
    )

    print("Training the field, the estimator and the dynamics", file=sys.stderr)
    field = shapes.fit(photos["training"], steps, seed)
    estimator = materials.fit(pokes["training"], pokes["validation"], steps // 2, seed)
    model = dynamics.fit(pokes["training"], steps, seed)
    dynamics.save(model, weights := out.absolute() / "dynamics.npz")
    results = shapes.score(field, shapes.views(photos["test"], [shapes.TEST_CAMERA]))
    results |= materials.score(estimator, estimator.examples(pokes["test"]))
    results |= dynamics.score(model, dynamics.windows(pokes["test"]))

    planner = {"extends": str(HERE / "plan.toml"), "options": {"weights": weights}}
    for name, experiment in (("planner", planner), ("pusher", "tabletop")):
        run = evo.run(experiment, seed=seed, out=out / name, **size["search"])
        evaluation = json.loads((run.folder / "evaluation.json").read_text())
        results[f"share of objects delivered: the {name}"] = evaluation["success"]
        results[f"mean miss (mm): the {name}"] = 1000 * evaluation["metrics"]["miss"]

    shown = pictures.one_of_each(pokes["test"])
    figures = {
        "The field, from one image by a new camera": pictures.slices(
            field, pictures.one_of_each(photos["test"])
        ),
        "90% intervals, and the truth (dashed)": pictures.estimates(estimator, shown),
        "Contacts of the tool (orange) and the object (blue)": pictures.contact_graph(shown),
        "True motion (grey), and 0.5 s predicted from each dot": pictures.motion(model, shown),
    }
    pictures.write_page(out / "report.html", results, figures)
    (out / "results.json").write_text(json.dumps(results, indent=2, default=float))
    print(*(f"{value:8.3g}  {name}" for name, value in results.items()), sep="\n")
    print(f"Open {out / 'report.html'}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results/world-model"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tiny", action="store_true", help="only show that it all runs")
    given = parser.parse_args()
    if given.out.exists():
        parser.error(f"{given.out} already exists. Choose another --out.")
    try:
        learn(given.out, given.seed, TINY if given.tiny else FULL)
    except evo.EvoError as error:
        sys.exit(f"error: {error}")
