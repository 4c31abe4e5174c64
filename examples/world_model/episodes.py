"""Read the files that `collect` wrote."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

Episode = dict[str, Any]


def read(folder: Path) -> dict[str, list[Episode]]:
    """Each split's episodes: their facts and arrays, and under `seen` their channels by name."""
    description, splits = json.loads((folder / "dataset.json").read_text()), defaultdict(list)
    for facts in map(json.loads, (folder / "episodes.jsonl").read_text().splitlines()):
        if not facts["diverged"]:
            with np.load(folder / facts["file"]) as archive:
                episode = description | facts | dict(archive)
            episode["seen"] = dict(zip(description["channels"], episode["channels"].T, strict=True))
            splits[facts["split"]].append(episode)
    return splits


def stacked(records: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    """Records with the same keys, as one array for each key."""
    return {key: np.array([record[key] for record in records]) for key in records[0]}
