"""A comparison's learning curves, performance profile and page, drawn from comparison.json."""

from pathlib import Path

import numpy as np

from evo.report import html, plotting
from evo.report.panels import Lines, Series, Sheet
from evo.report.summaries import Record, with_unit

THRESHOLDS = 600


def draw(comparison: Record, folder: Path, format: str) -> list[Path]:
    """Write the plots and report.html."""
    sheets = {"learning": _learning_curves(comparison), "profile": _profile(comparison)}
    paths = plotting.save(sheets, folder, format)
    spent = [seed["rollouts"] for variant in comparison["variants"] for seed in variant["seeds"]]
    content = {"comparison": comparison, "sheets": sheets, "spent": spent}
    return [*paths, html.write_page("comparison.html", folder, **content)]


def _learning_curves(comparison: Record) -> Sheet:
    curves = {variant["name"]: variant["curve"] for variant in comparison["variants"]}
    series = [
        Series(name, own["rollouts"], own["iqm"], (own["low"], own["high"]))
        for name, own in curves.items()
    ]
    ends = [min(own["rollouts"][0] for own in curves.values()), comparison["budget"]]
    series.append(Series("target", ends, [comparison["target"]] * 2, look=7))
    has_bands = None not in comparison["variants"][0]["interval"]
    title = f"Interquartile mean over seeds, {'with 95%' if has_bands else 'too few for'} bands"
    label = with_unit("Champion's objective", comparison["unit"])
    return Sheet([Lines("Rollouts", label, series, title=title)], height=3.8)


def _profile(comparison: Record) -> Sheet:
    """For each threshold, the share of seeds whose champion scored above it."""
    variants = comparison["variants"]
    scores = np.array([[seed["objective"] for seed in variant["seeds"]] for variant in variants])
    margin = 0.05 * np.ptp(scores) or 0.01
    thresholds = np.linspace(scores.min() - margin, scores.max() + margin, THRESHOLDS)
    series = [
        Series(variant["name"], thresholds, (own[:, None] > thresholds).mean(axis=0))
        for variant, own in zip(variants, scores, strict=True)
    ]
    label = with_unit("Objective on test episodes", comparison["unit"])
    return Sheet([Lines(label, "Share of seeds above it", series)], height=3.4)
