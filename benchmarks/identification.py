"""Identify 30 unseen objects from noisy recordings: how wrong, and how honest are the intervals?

python benchmarks/identification.py
"""

import itertools
import tempfile

import joblib
import pandas as pd

import evo

OBJECTS = ["wooden block", "rubber ball", "metal cylinder", "plastic cup", "glass block"]
SPECIMENS = range(1, 7)  # specimen 0 was used for tuning


def identify(description: str, specimen: int) -> list[dict]:
    """The findings for one test object."""
    overrides = {"options.object": description, "options.specimen": specimen}
    with tempfile.TemporaryDirectory() as folder:
        run = evo.run(
            "identify",
            seed=100,
            jobs=0,
            out=folder,
            progress=False,
            plots=False,
            overrides=overrides,
        )
        return run.files.read("findings.json")["rows"]


if __name__ == "__main__":
    calls = itertools.starmap(joblib.delayed(identify), itertools.product(OBJECTS, SPECIMENS))
    table = pd.DataFrame(itertools.chain(*joblib.Parallel(-1)(calls)))
    table["median error, %"] = 100 * (table["estimate"] / table["truth"] - 1).abs()
    table["truth in the 90% interval"] = table["truth"].between(table["90% from"], table["to"])
    table["set by the data"] = table["set by"] == "the data"
    summary = {
        "median error, %": "median",
        "truth in the 90% interval": "sum",
        "set by the data": "sum",
    }
    print(table.groupby("quantity", sort=False).agg(summary).to_string(float_format="%.2f"))
