"""A run's follow-up, as a table and in sentences."""

from evo.report.summaries import Record, Rows, figure, measured

AGREEMENT = 0.1  # the widest range that counts as one answer, as a share of its smallest value


def table(manifest: Record, follow_up: Record) -> Rows:
    """Each search's result side by side, and then the retuned one."""
    searches, retuned = follow_up["searches"], follow_up["retuned"]
    header = ["this run", *(f"repeat {number}" for number in range(1, len(searches)))]
    rows = [
        ["metric", *header, *["retuned"] * bool(retuned), "unit"],
        ["objective", *(figure(own["objective"]) for own in searches), *["-"] * bool(retuned), ""],
    ]
    lead = next(iter(manifest["experiment"]["objective"]))
    for name in dict.fromkeys([lead, *follow_up["estimates"]]):
        values = [figure(own["metrics"][name]) for own in filter(None, [*searches, retuned])]
        rows.append([name, *values, manifest["terms"][name]])
    return rows


def sentences(manifest: Record, follow_up: Record) -> list[str]:
    """What the searches agree on, what they leave open, and what retuning gained."""
    searches, retuned, found = follow_up["searches"], follow_up["retuned"], []
    if len(searches) > 1:
        names = follow_up["estimates"]
        agreed = [name for name in names if _agree([own["metrics"][name] for own in searches])]
        if agreed:
            listed = ", ".join(agreed)
            found.append(f"All {len(searches)} searches agree within {AGREEMENT:.0%} on {listed}.")
        if unsettled := ", ".join(name for name in names if name not in agreed):
            found.append(
                f"Not determined, as the searches differ by over {AGREEMENT:.0%}: {unsettled}."
            )
        if (best := max(searches, key=lambda own: own["objective"])) is not searches[0]:
            found.append(f"The best objective is a repeat's. Its run is in {best['folder']}.")
    if retuned:
        name = next(iter(manifest["experiment"]["follow_up"]["retune"]))
        before, after = (
            measured(own["metrics"][name], manifest["terms"][name])
            for own in (searches[0], retuned)
        )
        found.append(
            f"Retuned freely, this run's body takes {name} from {before} to {after}. "
            "That is only as sure as the body is."
        )
    return found


def _agree(values: list[float]) -> bool:
    return None not in values and max(values) - min(values) <= AGREEMENT * min(map(abs, values))
