"""The genes are an object's physics, fitted to recorded interactions with it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from evo import (
    Array,
    Chart,
    Curve,
    Findings,
    Gene,
    Parameter,
    Rollout,
    Scene,
    Trials,
)

from . import _interactions, _objects
from ._bench import UNITS, Bench
from ._interactions import Interaction
from ._materials import MATERIALS, Material, in_logs, material_in

VOLUME_SPREAD = 0.2  # of its logarithm, among objects that fit one description
SEARCHED = 4.0  # prior standard deviations to each side
Z90 = 1.645
REFINEMENTS, PROBE = 4, 0.01  # Gauss-Newton steps, and the change in logarithms that they try


class Identify(Scene):
    """With no `recording`, it simulates one: of a test object, with measurement noise."""

    mjcf = "identify.xml"
    units = {"predicted": "m", "observed": "m"}

    def __init__(
        self,
        object: str = "a rubber block",
        recording: Path | None = None,
        noise: Annotated[float, Field(gt=0)] = 0.0005,  # m, in each recorded position
        specimen: Annotated[int, Field(ge=0, le=9)] = 0,
        materials: dict[str, Material] | None = None,
    ) -> None:
        known = MATERIALS | (materials or {})
        material, typical = known[material_in(object, known)], _objects.typical(object, known)
        density, spread = in_logs(material.density)
        volume = typical.inertial()[0] / typical.density
        priors = {name: in_logs(prior) for name, prior in material}
        priors["mass"] = density + np.log(volume), np.hypot(spread, VOLUME_SPREAD)
        self.prior_mean, self.prior_spread = np.array([priors[name] for name in UNITS]).T
        bounds = np.exp(self.prior_mean + SEARCHED * np.outer([-1, 1], self.prior_spread))
        bounds[:, 2] = bounds[:, 2].clip(0.01, 0.99)
        self.genes = [
            Gene(name, bounds[0, i], bounds[1, i], UNITS[name], log=True)
            for i, name in enumerate(UNITS)
        ]
        self._limits, self.noise = np.log(bounds), noise
        self._bench = Bench()
        self._bench.model = self.model

        source = f"the recording {recording.name}" if recording else "a simulated recording"
        self._summary = f"The physics of {object}, from {source}."
        self._summary += "" if recording else " The truth is what that simulation used."
        self.truth: dict[str, float] = {}
        if recording:
            self.interactions = _interactions.read(recording)
            return
        name, thing = _objects.source(object, _objects.SOURCES["test"][specimen], known)
        self.truth = {
            name: thing.inertial()[0] if name == "mass" else getattr(thing, name) for name in UNITS
        }
        rng, self.interactions = np.random.default_rng(list(name.encode())), []
        for plan in _interactions.standard(typical.inertial()[0], typical.friction):
            (exact,) = self.predict(np.array([list(self.truth.values())]), [plan])
            self.interactions.append(replace(plan, position=rng.normal(exact, noise)))

    def parameters(self) -> dict[str, Parameter]:
        return {}  # the physics are the genes, so there is nothing left to randomize

    def guesses(self, rng: np.random.Generator, count: int) -> Array:
        return np.exp(rng.normal(self.prior_mean, self.prior_spread, (count, len(UNITS))))

    def predict(
        self, objects: Array, interactions: Sequence[Interaction], timestep: float | None = None
    ) -> Array:
        """Where each of (n, 4) objects would be at every recorded moment."""
        return np.hstack(
            [self._bench.perform(objects, action, timestep)[0] for action in interactions]
        )

    def simulate(self, trials: Trials) -> list[Rollout]:
        """The interactions one after another, at their recorded moments only."""
        objects = np.column_stack([trials.params[name] for name in UNITS])
        predicted, qpos = map(
            np.hstack,
            zip(
                *(
                    self._bench.perform(objects, action, trials.timestep)
                    for action in self.interactions
                ),
                strict=True,
            ),
        )
        starts = np.cumsum([0, *(action.time[-1] + 0.01 for action in self.interactions)])
        observed = np.concatenate([action.position for action in self.interactions])
        channels = {
            "time": np.concatenate(
                [
                    start + action.time
                    for start, action in zip(starts, self.interactions, strict=False)
                ]
            ),
            "predicted": predicted,
            "observed": observed,
            "residual": (predicted - observed) / self.noise,
        }
        oddness = (((np.log(objects) - self.prior_mean) / self.prior_spread) ** 2).sum(axis=1)
        return trials.rollouts(channels, constants={"prior_chi2": oddness}, state={"qpos": qpos})

    def charts(self, rollout: Rollout) -> list[Chart]:
        time = rollout["time"]
        curves = [Curve(name, time, rollout[name]) for name in ("observed", "predicted")]
        kinds = ", ".join(dict.fromkeys(action.kind for action in self.interactions))
        errors = [Curve("residual", time, rollout["residual"])]
        return [
            Chart("Position (m)", curves, f"Time (s): {kinds}"),
            Chart("Error (× noise)", errors),
        ]

    def posterior(self, start: Array, count: int) -> tuple[Array, Array]:
        """Mean and standard deviation of the logarithms, given the first `count` interactions.

        This is Laplace's approximation: a normal, fitted at the most probable point near `start`.
        """
        if not count:
            return self.prior_mean, self.prior_spread
        interactions, logs = self.interactions[:count], np.log(start)
        observed = np.concatenate([action.position for action in interactions])
        probes = PROBE * np.vstack([np.zeros(len(UNITS)), np.eye(len(UNITS)), -np.eye(len(UNITS))])
        for _ in range(REFINEMENTS):
            errors = (self.predict(np.exp(logs + probes), interactions) - observed) / self.noise
            ahead, behind = np.split(errors[1:], 2)
            slopes = (ahead - behind) / (2 * PROBE)
            # Data that the model fits badly are noisier than stated, and so say less.
            trust = 1 / max(1.0, np.mean(errors[0] ** 2))
            covariance = np.linalg.inv(trust * slopes @ slopes.T + np.diag(self.prior_spread**-2))
            gradient = trust * slopes @ errors[0] + (logs - self.prior_mean) / self.prior_spread**2
            logs = np.clip(logs - np.clip(covariance @ gradient, -0.5, 0.5), *self._limits)
        return logs, np.sqrt(np.diag(covariance))

    def _failed_fits(self, champion: Array) -> list[dict[str, float | str]]:
        """A row for each interaction that no object explains. The fit would just be the prior."""
        best = np.exp(self.posterior(champion, len(self.interactions))[0])[None]
        rows: list[dict[str, float | str]] = []
        for number, action in enumerate(self.interactions, 1):
            (predicted,) = self.predict(best, [action])
            if cause := _interactions.misfit_cause(action, predicted, self.noise):
                error = np.sqrt(np.mean((predicted - action.position) ** 2)) / self.noise
                misfit = f"{number} ({action.kind})"
                rows.append(
                    {
                        "no estimate: cannot fit": misfit,
                        "error, × noise": error,
                        "likely cause": cause,
                    }
                )
        return rows

    def conclude(self, params: Mapping[str, float]) -> Findings:
        champion = np.array([params[name] for name in UNITS])
        if failures := self._failed_fits(champion):
            return Findings(failures, summary=self._summary, refines=list(UNITS))
        counts = np.unique(np.linspace(0, len(self.interactions), 11).round().astype(int))
        means, spreads = np.array([self.posterior(champion, count) for count in counts]).transpose(
            1, 2, 0
        )
        kinds = ", ".join(action.kind for action in self.interactions[:10])
        rows, charts, dynamics = [], [], {}
        for i, (name, unit) in enumerate(UNITS.items()):
            middle, low, high = (np.exp(means[i] + z * spreads[i]) for z in (0, -Z90, Z90))
            learned = spreads[i, -1] < 0.5 * self.prior_spread[i]
            row: dict[str, float | str] = {"quantity": name, "unit": unit, "estimate": middle[-1]}
            row |= {
                "90% from": low[-1],
                "to": high[-1],
                "set by": "the data" if learned else "the prior",
            }
            curves = [Curve("estimate, 90%", counts, middle, (low, high))]
            if self.truth:
                row["truth"] = self.truth[name]
                curves.append(Curve("truth", counts, np.full(len(counts), self.truth[name])))
            rows.append(row)
            charts.append(
                Chart(f"{name} ({unit})" if unit else name, curves, f"Interactions used: {kinds}")
            )
            within = np.exp(means[i, -1] + spreads[i, -1] * np.array([-2.5, 2.5])).tolist()
            dynamics[name] = {
                "normal": (middle[-1] * np.array([1, spreads[i, -1]])).tolist(),
                "within": within,
            }
        estimates = dict(zip(UNITS, np.exp(means[:, -1]).tolist(), strict=True))
        return Findings(rows, charts, dynamics, self._summary, list(UNITS), estimates)
