"""Save a scene's conclusions about a finished search."""

from collections.abc import Mapping

from evo import plugins
from evo.analysis.motion import chart_record
from evo.errors import EvoError
from evo.experiment.setup import Setup
from evo.runs import storage
from evo.runs.folder import BEST, DYNAMICS, FINDINGS, RunFolder
from evo.search import validation
from evo.simulation.protocols import Concludes
from evo.simulation.workers import Workers


def save_findings(run: RunFolder, setup: Setup, workers: Workers) -> None:
    """Write the `Findings` of the scene of `setup` into `run`, validating any on `workers`."""
    if not isinstance(setup.scene, Concludes):
        return
    with plugins.blame_user_code():
        findings = setup.scene.conclude(run.champion()["params"])
    if not findings:
        return
    if findings.params:
        _refine_champion(run, setup, workers, findings.params)
    charts = [chart_record(chart) for chart in findings.charts]
    record = {key: getattr(findings, key) for key in ("summary", "rows", "refines")}
    storage.write_json(run.path / FINDINGS, record | {"charts": charts})
    if findings.dynamics:
        storage.write_toml(run.path / DYNAMICS, findings.dynamics)


def _refine_champion(
    run: RunFolder, setup: Setup, workers: Workers, refined_params: Mapping[str, float]
) -> None:
    """Rewrite best.json with `refined_params` and their scores. The checkpoint is unchanged."""
    champion, space = run.champion(), setup.space
    params = space.adopt_params([{**champion["params"], **refined_params}])
    episodes = setup.validation_episodes(run.manifest["seed"])
    ratings = validation.rate(setup, workers.measure(params, episodes, setup.requests(setup.terms)))
    record = validation.create_record(space.named(params[0]), ratings, 0, champion["generation"])
    if record["objective"] is None:
        raise EvoError(f"the scene's refined genes have no finite score: {dict(refined_params)}.")
    storage.write_json(run.path / BEST, record)
