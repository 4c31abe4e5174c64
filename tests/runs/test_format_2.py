"""Directories that evo 0.2.0 wrote open, whole, in this release."""

import json
from pathlib import Path

import pytest
from helpers import ROOT

import evo

FIXTURES = ROOT / "tests" / "released" / "format-2"
RUN_DIRECTORIES = sorted(path.parent.relative_to(FIXTURES) for path in FIXTURES.rglob("run.json"))
# Gait terms and the reading of recordings have changed, so these runs repeat only their motion.
UNCHANGED_METRICS = {"walk": ["effort", "speed"], "fit": ["effort", "jump_height"]}
QUIET = {"jobs": 0, "progress": False, "plots": False}


def copy_fixture(name):
    return (FIXTURES / name).copy(Path(name))


@pytest.mark.parametrize("directory", RUN_DIRECTORIES, ids=str)
def test_each_run_loads_and_replays(directory):
    copy_fixture(directory.parts[0])
    run = evo.load(directory)
    assert len(run.history) == len((directory / "generations.jsonl").read_text().splitlines())
    replay = run.replay()
    assert replay.changed[0] == f"evo (from 0.2.0 to {evo.__version__})"
    assert replay.metrics.keys() >= run.champion.metrics.keys()
    if names := UNCHANGED_METRICS.get(directory.parts[0]):
        recorded = [run.champion.metrics[name] for name in names]
        assert [replay.metrics[name] for name in names] == pytest.approx(recorded, rel=1e-3)
        assert any(change.startswith("scenes/muscle/") for change in replay.changed)
        assert replay.changed[-1].startswith("the champion's")
    else:
        assert replay.objective == pytest.approx(run.champion.objective, rel=1e-3)


@pytest.mark.parametrize(
    ("directory", "expected_stems"),
    [
        ("jump", {"objective", "champion", "phases"}),
        ("walk", {"objective", "champion", "phases"}),
        ("front", {"objective", "front"}),
        ("fit/run", {"objective", "champion"}),
        ("arm/run", {"objective", "champion"}),
        ("sweep", {"sweep", "metrics"}),
    ],
)
def test_each_directory_is_plotted(directory, expected_stems):
    copy_fixture(Path(directory).parts[0])
    assert {path.stem for path in evo.plot(directory)} >= {"report", *expected_stems}


def test_a_member_of_the_front_replays_and_exports():
    run = evo.load(copy_fixture("front"))
    assert run.replay(member=3).objective == pytest.approx(run.front[3].objective)
    assert repr(run.front[3].params["push_time"]) in run.export(member=3).read_text()


def test_the_interrupted_run_ends_as_if_it_had_not_been():
    copy_fixture("arm")
    run = evo.resume("arm/run", **QUIET)
    expected = json.loads(Path("arm/uninterrupted-best.json").read_text())
    assert run.champion.params == pytest.approx(expected["params"])
    assert run.history["generation"].tolist() == list(range(6))


@pytest.mark.parametrize(("goal", "term_edit"), [(1, ""), (-1.02, ""), (1, "# A comment\n")])
def test_an_edited_data_file_blocks_export_although_its_hash_was_not_recorded(goal, term_edit):
    copy_fixture("arm")
    assert evo.load("arm/run").export().exists()
    Path("arm/goal.csv").write_text(f"{goal}\n")
    Path("arm/terms.py").write_text(term_edit + Path("arm/terms.py").read_text())
    with pytest.raises(evo.InputError, match=r"goal\.csv changed .* the champion's score"):
        evo.load("arm/run").export()


def test_a_walk_exports_although_its_terms_were_redefined(monkeypatch):
    monkeypatch.setattr("evo.api.exporting.CROSS_PLATFORM_TOLERANCE", 0)
    assert evo.load(copy_fixture("walk")).export().exists()


def test_a_jump_continues_although_a_metric_was_redefined():
    copy_fixture("jump")
    assert len(evo.resume("jump", add=1, **QUIET).history) == 9
