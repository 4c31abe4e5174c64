"""The world model's example, in its tiny form and on answers that are known."""

import json
import math
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from helpers import ROOT

import evo

pytestmark = pytest.mark.skipif(not find_spec("optax"), reason="needs the extra world-model")
EXAMPLE = ROOT / "examples" / "world_model"


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    out = tmp_path_factory.mktemp("world") / "model"
    command = [sys.executable, EXAMPLE / "learn.py", "--tiny", "--out", out]
    done = subprocess.run(command, capture_output=True, text=True)
    if "no working OpenGL" in done.stderr:
        pytest.skip("needs OpenGL")
    assert done.returncode == 0, done.stderr
    return out


def checked(code, folder):
    """Run code beside the example. JAX's threads stay out of this process, which others fork."""
    setup = f"from pathlib import Path; import numpy as np, episodes; out = Path({str(folder)!r})\n"
    done = subprocess.run(
        [sys.executable, "-B", "-c", setup + code], cwd=EXAMPLE, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


KNOWN_ANSWERS = """
import json, dynamics, materials, shapes
photos, pokes = (episodes.read(out / name) for name in ("photos", "pokes"))
views = shapes.views(photos["training"], ["front", "side", "top", "wrist"])
tool = views["clouds"][views["visible"][:, 1], 1]
estimator = materials.fit(pokes["training"], pokes["validation"], 5, 0)
data = estimator.examples(pokes["test"])
means, spreads = estimator.beliefs(data)
weights = dynamics.load(out / "dynamics.npz")
window = {key: own[2] for key, own in dynamics.windows(pokes["test"]).items()}
turned = window | {key: 1j * window[key] for key in ("places", "moves", "targets")}
first, second = (dynamics.predict(weights, own) for own in (turned, window))
print(json.dumps({
    "heights": [tool[..., 2].min(), tool[..., 2].max()],
    "from the prior": float(np.abs(np.stack([means, spreads], 2)[:, 0] - data["prior"]).max()),
    "widening": float(np.diff(spreads, axis=1).max()),
    "turning": float(np.abs(first - 1j * second).max()),
}))
"""


def test_the_tiny_form_writes_everything_and_keeps_what_must_hold(learned):
    results = json.loads((learned / "results.json").read_text())
    assert len(results) == 13 and all(map(math.isfinite, results.values()))
    assert (learned / "report.html").read_text().count("<img") == 4
    assert {"line_up", "spread"} < set(evo.load(learned / "planner").champion.params)

    found = checked(KNOWN_ANSWERS, learned)
    low, high = found["heights"]  # the tool is a ball of radius 8 mm, 15 mm above the table
    assert low > 0.006 and high == pytest.approx(0.023, abs=0.001)
    assert found["from the prior"] < 1e-5 and found["widening"] < 1e-6
    assert found["turning"] < 1e-3  # cm

    splits = {}
    for line in Path(learned, "pokes", "episodes.jsonl").read_text().splitlines():
        facts = json.loads(line)
        splits.setdefault(facts["labels"]["source"], set()).add(facts["split"])
    assert all(len(own) == 1 for own in splits.values())
