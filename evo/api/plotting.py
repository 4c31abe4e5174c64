"""Draw whatever a folder holds: a run, a comparison or a sweep."""

from pathlib import Path

from evo.api.result import Run
from evo.runs import storage
from evo.runs.folder import COMPARISON, MANIFEST, SWEEP, RunFolder


def plot(folder: str | Path, format: str = "png") -> list[Path]:
    """Draw a folder's plots and report from its files, and return their paths.

    In a comparison or a sweep, each run's report is written again too.
    """
    from evo.analysis.sweep import Sweep
    from evo.report import comparison_report, style, sweep_report
    from evo.report.run_report import RunReport, explaining_damage

    style.require_format(format)
    folder = Path(folder)
    with explaining_damage(folder):
        if (folder / COMPARISON).is_file():
            record = storage.read_json(folder / COMPARISON, "variants", "verdict")
            paths = comparison_report.draw(record, folder, format)
        elif (folder / SWEEP).is_file():
            record = storage.read_json(folder / SWEEP, "outcomes")
            paths = sweep_report.draw(Sweep.of(record, folder), folder, format)
        else:
            return Run(folder).plot(format)
    for run in (RunFolder(path.parent) for path in folder.glob(f"*/*/{MANIFEST}")):
        if next(run.generations(), None):
            RunReport(run).write_page()
    return paths
