import sys
from contextlib import suppress

import hypothesis
import pytest
from click.testing import CliRunner
from helpers import quick

import evo
from evo.cli.commands import app

hypothesis.settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, database=None
)
hypothesis.settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def jump_run(tmp_path_factory):
    """A brief jump that gets off the ground, with all its plots. Tests must not change it."""
    out = tmp_path_factory.mktemp("jump") / "run"
    late_push = {"genes": {"push_time": [0.3, 0.5], "*_onset": [-0.1, 0.2]}}  # so few will do
    return quick(
        "cmj-takeoff", generations=30, population=48, overrides=late_push, out=out, plots=True
    )


@pytest.fixture
def command():
    """Run a command that should succeed in this process, and return what it printed."""

    def invoke(*arguments):
        result = CliRunner().invoke(
            app, [str(argument) for argument in arguments], catch_exceptions=False
        )
        print(result.stderr, file=sys.stderr)
        assert result.exit_code == 0
        return result.stdout

    return invoke


@pytest.fixture
def stopped_and_resumed():
    """Run an experiment, stopping it after every generation, and return its folder."""

    def stop(line):
        raise KeyboardInterrupt

    def run(experiment):
        with suppress(KeyboardInterrupt):
            quick(experiment, out="stopped", callback=stop)
        while True:
            with suppress(KeyboardInterrupt):
                return evo.resume(
                    "stopped", jobs=0, progress=False, plots=False, callback=stop
                ).folder

    return run
