"""Regenerate the runs in results/reference, and the pictures that the docs take from them.

make results
python benchmarks/reference_runs.py NAME...
"""

import shutil
import sys
import tempfile
from pathlib import Path

import evo

ROOT = Path(__file__).resolve().parent.parent
REFERENCE, IMAGES = ROOT / "results" / "reference", ROOT / "docs" / "images"
KEPT = (
    "run.json",
    "experiment.toml",
    "generations.jsonl",
    "best.json",
    "front.json",
    "evaluation.json",
    "checkpoint.npz",
)
PICTURES = {
    "cmj": {"objective": "cmj-objective", "phases": "cmj-phases"},
    "cmj-effort": {"front": "cmj-effort-front"},
    "walk": {"phases": "walk-phases"},
    "push": {"evaluation": "push-held-out"},
    "strike-blind": {},
    "strike": {"evaluation-2": "strike-held-out"},
}

if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or PICTURES:
            run = evo.run(name, out=Path(scratch, name))
            if name in ("cmj", "walk"):
                (IMAGES / f"{name}.gif").unlink(missing_ok=True)
                run.replay().save_gif(IMAGES / f"{name}.gif")
            if name == "strike":
                run.evaluate(baseline=Path(scratch, "strike-blind"))
            for plot, image in PICTURES[name].items():
                shutil.copy(run.folder / "plots" / f"{plot}.png", IMAGES / f"{image}.png")
            shutil.rmtree(REFERENCE / name, ignore_errors=True)
            (REFERENCE / name).mkdir(parents=True)
            for file in filter(Path.exists, map(run.folder.joinpath, KEPT)):
                shutil.copy(file, REFERENCE / name)
