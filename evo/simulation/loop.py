"""The one control loop: observe, act, record, and stop each episode when it ends or settles."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from evo.core import Array, Columns, Flags
from evo.core.controller import ControlLaw, Memory
from evo.core.rollout import TIME_TOLERANCE, Rollout
from evo.errors import ChannelError, InputError, unknown
from evo.simulation.disturbances import Disturber
from evo.simulation.physics import ABSURD_SPEED, Simulation
from evo.simulation.trials import Trials

if TYPE_CHECKING:
    from evo.simulation.recording import Recorder
    from evo.simulation.scene import Scene

PERIODS_PLANNED = 256  # at once, where each must be applied by itself


class _Seen(dict[str, Array]):
    def __missing__(self, name: str) -> Array:
        hint = "If the controller has `inputs`, it is shown only those."
        raise ChannelError(f"{unknown('observation', name, self)} {hint}")


class Loop:
    """A batch of episodes, from their start to their rollouts.

    Time passes in stretches of physics steps, each run inside MuJoCo. A stretch is one control
    period under feedback, and as long as the recorder allows under a plan.
    """

    def __init__(self, scene: Scene, trials: Trials, sim: Simulation, recorder: Recorder) -> None:
        self._scene, self._trials, self._sim, self._recorder = scene, trials, sim, recorder
        self._law = trials.controller or scene.own_law()
        self._memory: Memory = {}
        self._disturber = Disturber(sim, scene.disturbances_among(trials.parameters))
        self._reasons = np.full(len(trials), "", object)  # why each episode ended
        self._can_end = bool(trials.stay_within) or scene.overrides("endings")
        # A scene's `settled` speaks of its own control(), if it has one.
        replaced = scene.overrides("control") and self._law.source is not scene
        self._can_settle = trials.stop_early and scene.overrides("settled") and not replaced

    def run(self) -> list[Rollout]:
        """Simulate every episode until its duration is up, or it ends, settles or diverges."""
        sim, recorder, disturber = self._sim, self._recorder, self._disturber
        ticks, planned = schedule(self._law, sim.duration, self._scene.control_period, sim.timestep)
        starts = ticks
        if in_blocks := recorder.plays_plans:
            pauses = recorder.pauses(self._can_end, self._can_settle)
            pauses = np.union1d(pauses, ticks) if disturber.pushes else pauses
            starts = np.union1d([0, *pauses[pauses < planned]], ticks[ticks >= planned])
        first_seen = disturber.sensed(self._observe(0), 0) if planned else {}
        each_period = self._planned_actions(first_seen, ticks[ticks < planned])
        periods = (np.searchsorted(ticks, starts, "right") - 1).tolist()
        stretches = pairwise([*starts.tolist(), int(ticks[-1]) + 1])

        for period, (start, stop) in zip(periods, stretches, strict=True):
            recorder.reach(start)
            disturber.lift_pushes()
            if start < planned and in_blocks:
                disturber.push(ticks[period] * sim.timestep)
                recorder.play(start, self._plan(first_seen, np.arange(start, stop), sim.running))
            else:
                seen = self._observe(start)
                action = next(each_period) if start < planned else self._react(seen, period)
                self._scene.actuate(sim, action)
                disturber.push(start * sim.timestep)
                recorder.hold(start, stop, action, seen, self._memory)
            if self._can_end and recorder.may_end():
                self._stop_ended(*recorder.latest())
            if self._can_settle and recorder.may_settle():
                sim.running &= ~np.asarray(self._scene.settled(sim, self._memory), bool)
            if not sim.running.any():
                break

        channels, state = recorder.everything()
        if self._can_end:
            self._confirm_endings(channels, state)
        recorder.find_last_events(channels, everywhere=self._can_end)
        return self._trials.rollouts(
            channels,
            lengths=recorder.lengths.clip(min=1),  # one that failed at its start has that sample
            constants=sim.constants,
            state=state,
            diverged=sim.diverged,
            events=sim.events,
            ended=self._reasons.tolist(),
        )

    def _observe(self, step: int) -> Columns:
        time = np.full(self._sim.nsim, step * self._sim.timestep)
        return {"time": time} | self._scene.observe(self._sim)

    def _react(self, seen: Columns, period: int) -> Array:
        """The (simulations, controls) action that feedback gives for one control period."""
        law, count = self._law, self._sim.nsim
        seen = self._disturber.sensed(seen, period)
        if law.source is not self._scene:  # what it does to them must not reach the channels
            seen = _Seen((name, np.array(column)) for name, column in law.visible(seen).items())
        action = np.array(law.source.control(self._trials.params, seen, self._memory))
        if action.ndim != 2 and action.shape[:1] == (count,):
            action = action.reshape(count, -1)
        self._require_shape("control", action, (count,))
        return action

    def _planned_actions(self, first_seen: Columns, steps: NDArray[np.intp]) -> Iterator[Array]:
        """The plan's (simulations, controls) action at each of these steps."""
        everyone = np.ones(self._sim.nsim, bool)
        for first in range(0, len(steps), PERIODS_PLANNED):
            block = self._plan(first_seen, steps[first : first + PERIODS_PLANNED], everyone)
            yield from np.array(block.swapaxes(0, 1), order="C")

    def _plan(self, first_seen: Columns, steps: NDArray[np.intp], chosen: Flags) -> Array:
        """The plan's (chosen simulations, steps, controls) actions."""
        law, times = self._law, steps * self._sim.timestep
        rows = np.flatnonzero(chosen)
        params, seen = (
            {name: column[rows] for name, column in columns.items()}
            for columns in (self._trials.params, law.visible(first_seen))
        )
        actions = np.asarray(law.source.plan(params, seen, times))
        actions = actions[..., None] if actions.ndim == 2 else actions
        self._require_shape("plan", actions, (len(rows), len(times)))
        return actions

    def _require_shape(self, method: str, actions: Array, leading: tuple[int, ...]) -> None:
        names = list(self._scene.action_ranges)  # if it has none, its actuate() judges the width
        if actions.dtype.kind not in "biuf":
            raise InputError(f"{self._law.name}.{method}() must return an array of real numbers.")
        if actions.shape[:-1] != leading or (names and actions.shape[-1] != len(names)):
            raise InputError(f"{self._law.name}.{misshapen(method, actions, names)}")

    def _endings(self, channels: Columns) -> Iterator[tuple[int, int, str]]:
        """Each simulation with an ending among these samples, the first such sample, and why."""
        shape = channels["time"].shape
        endings = dict(self._scene.endings(channels))
        for reason in [reason for reason, flags in endings.items() if np.shape(flags) != shape]:
            raise InputError(
                f"{type(self._scene).__name__}.endings() must give {reason!r} a flag for each "
                "sample of each simulation, as comparing a channel does."
            )
        for name, (low, high) in self._trials.stay_within.items():
            if name not in channels:
                raise InputError(f"options.stay_within: {unknown('channel', name, channels)}")
            endings[f"{name} below {low:g}"] = channels[name] < low
            endings[f"{name} above {high:g}"] = channels[name] > high
        flags = np.array(list(endings.values()), bool).reshape(-1, *shape)
        over = np.asarray(flags.any(axis=0))
        rows = np.flatnonzero(over.any(axis=1))
        samples, reasons = over[rows].argmax(axis=1), list(endings)
        causes = [reasons[i] for i in flags[:, rows, samples].argmax(axis=0)] if len(rows) else []
        return zip(rows.tolist(), samples.tolist(), causes, strict=True)

    def _stop_ended(self, channels: Columns, first_sample: int) -> None:
        """Stop the episodes that end in the latest stretch, which begins at `first_sample`."""
        sim = self._sim
        for row, sample, reason in self._endings(channels):
            if sim.running[row]:
                self._reasons[row], sim.running[row] = reason, False
                self._recorder.lengths[row] = first_sample + sample + 1

    def _confirm_endings(self, channels: Columns, state: Columns) -> None:
        """Settle the endings on whole episodes, for any that depend on more than one stretch."""
        sim, lengths, stopped = self._sim, self._recorder.lengths, self._reasons != ""
        self._reasons[:] = ""
        for row, sample, reason in self._endings(channels):
            if sim.diverged[row] and sample + 1 < lengths[row]:
                # MuJoCo freezes what diverges, so motion shows that the ending came first.
                moves = (state["qpos"][row, sample] != state["qpos"][row, sample + 1]).any()
                sane = (np.abs(state["qvel"][row, : sample + 1]) < ABSURD_SPEED).all()
                sim.diverged[row] = not (moves and sane)
            if sample < lengths[row] and not sim.diverged[row]:
                self._reasons[row], lengths[row] = reason, sample + 1
        if (stopped & (self._reasons == "")).any():
            raise InputError(
                f"{type(self._scene).__name__} ended an episode at a sample that is no ending in "
                "the whole of it. Let endings() and its channels judge each sample alone."
            )


def misshapen(method: str, actions: Array, controls: Sequence[str]) -> str:
    """What to tell the user whose `control` or `plan` returned an array of the wrong shape."""
    wanted = {
        "control": "a row for each simulation and a column for each control, "
        "as np.column_stack gives",
        "plan": "the shape (simulations, times, controls)",
    }
    listed = f" The controls are: {', '.join(controls)}." if controls else ""
    return (
        f"{method}() must return an array with {wanted[method]}, "
        f"not the shape {actions.shape}.{listed}"
    )


def period_steps(duration: float, period: float, timestep: float) -> NDArray[np.intp]:
    """The steps at which control periods begin, and the one at which the episode ends."""
    times = np.minimum(np.arange(math.ceil(duration / period) + 1) * period, duration)
    return np.unique(np.round(times / timestep).astype(int))


def schedule(
    law: ControlLaw, duration: float, period: float, timestep: float
) -> tuple[NDArray[np.intp], int]:
    """The `period_steps`, and how many steps the plan has."""
    ticks = period_steps(duration, period, timestep)
    feedback = ticks[ticks * timestep >= law.open_loop_until - TIME_TOLERANCE]
    return ticks, int(feedback[0] if len(feedback) else ticks[-1] + 1)
