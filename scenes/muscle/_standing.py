"""Find the last upright standing before a jump, and weigh the jumper there.

Steady force does not mean rest: it is also that of a steady descent. Nor does rest mean upright:
a squat may be held. So the search runs backward from take-off, to the last steady interval that
a descent follows. Earlier standing is ignored, since the plate may have drifted since.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from evo import Array, Flags

from ._plate_drift import COVERAGE_FACTOR, GRAVITY, Blocks, DriftEstimate, estimate_drift

BLOCK = 0.04  # s over which force is averaged
STEADY = 0.02  # BW between three blocks in a row
USUAL_FLIGHT = 0.5  # s, where there is no landing to give it
MAD_TO_SD = 1.48  # a normal distribution's standard deviation over its median absolute value
MAX_DRIFT = 0.02  # BW; a larger change in steady force is movement
# m/s at the apex time that the flight time implies. The second is used if there is no landing,
# or if no window passes the first.
APEX_VELOCITY_TOLERANCES = (0.4, 1.2)
MIN_DESCENT_DEPTH, MIN_DESCENT_SPEED = 0.05, 0.04  # m, m/s
DISTINCT_UNLOADING, PUSH_LOADING = 0.03, 0.1  # BW below and above the weight
MAX_REST_SPEED = 0.04  # m/s of estimated velocity
MOVEMENT_TIME_SCALE = 1.0  # s; the approximate ratio of height error to velocity error
MAX_REFINEMENTS = 3

# Durations, in blocks.
MIN_REST_BLOCKS = 3
UNLOADING_BLOCKS = 5  # over which DISTINCT_UNLOADING is averaged
SEARCH_WINDOW_BLOCKS = 15  # that give the provisional weight
WEIGHING_BLOCKS = 25
DRIFT_HISTORY_BLOCKS = 75  # of standing that the drift is estimated from
MAX_PAUSE_BLOCKS = 100  # between two stages of one descent


@dataclass(frozen=True)
class Standing:
    """The jumper's weight and the integration's corrections. Integers are sample indices."""

    weight: float  # N
    weighed: tuple[int, int]  # the start and stop of the weighing; the height is 0 at its stop
    velocity_error: Array | float = 0.0  # m/s at each sample, when integrating with `weight`
    height_sd: float = 0.0  # m: the standard error of the apex, from noise, sway and drift
    noise_height_sd: float = 0.0  # m: the same on a plate without drift
    widened_height_sd: float = 0.0  # m: `height_sd`, widened to cover every plausible drift

    def integrate_motion(self, force: Array, rate: float) -> tuple[Array, Array]:
        """Return the centre of mass's upward velocity (m/s) and its height above standing (m).

        `force` (N) has shape (samples,), as do both results, and `rate` is in Hz.
        """
        increment = (force / self.weight - 1) * GRAVITY / rate
        velocity = np.cumsum(increment) - increment - self.velocity_error
        rise = (velocity + increment / 2) / rate
        height = np.cumsum(rise) - rise
        return velocity, height - height[self.weighed[1]]


def stretches(flags: Flags) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The starts and the stops of the runs of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]


def find_standing(
    force: Array, rate: float, takeoff: int, flight_time: float | None
) -> Standing | None:
    """Return the last upright standing before take-off, or None if there is none.

    Args:
        force: Shape (samples,), in N, with zeros in flight.
        rate: The sampling rate, in Hz.
        takeoff: The index of the first sample of flight.
        flight_time: In s, or None if there is no landing.
    """
    block_size = round(BLOCK * rate)
    if takeoff // block_size <= UNLOADING_BLOCKS:
        return None
    sample_noise = MAD_TO_SD * np.median(np.abs(np.diff(force[:takeoff], 2))) / np.sqrt(6)
    blocks = Blocks(
        force=force[: len(force) // block_size * block_size].reshape(-1, block_size).mean(axis=1),
        duration=block_size / rate,
        noise=sample_noise / np.sqrt(block_size),
        takeoff_time=takeoff / rate,
        apex_time=takeoff / rate + (flight_time or USUAL_FLIGHT) / 2,
    )
    is_steady = _get_steady_mask(blocks)
    for tolerance in APEX_VELOCITY_TOLERANCES[0 if flight_time else 1 :]:
        search = _DescentSearch(blocks, is_steady[: takeoff // block_size], tolerance)
        if window := search.find_standing_window():
            break
    else:
        return None

    first = max(0, window.stop - DRIFT_HISTORY_BLOCKS)
    skipped_time = first * blocks.duration
    weight = float(blocks.force[window].mean())
    recent_blocks = replace(
        blocks,
        force=blocks.force[first:],
        takeoff_time=blocks.takeoff_time - skipped_time,
        apex_time=blocks.apex_time - skipped_time,
    )
    weighing, drift = _fit_rests(recent_blocks, is_steady[first:], weight, window.stop - first)

    # Express the correction relative to the final weight, at the start of every sample.
    weight = float(drift.weight[weighing].mean())
    uncorrected = np.cumsum(blocks.force / weight - 1) * GRAVITY * blocks.duration
    block_stops = np.arange(first + 1, len(blocks.force) + 1) * block_size
    error = np.interp(np.arange(len(force)), block_stops, uncorrected[first:] - drift.velocity)
    weighed = (first + weighing.start) * block_size, (first + weighing.stop) * block_size
    widened_sd = max(drift.height_sd, drift.tail_height_sd)
    return Standing(weight, weighed, error, drift.height_sd, drift.noise_height_sd, widened_sd)


def _get_steady_mask(blocks: Blocks) -> Flags:
    """Return which blocks are among three in a row whose mean forces agree."""
    force_range = np.ptp(sliding_window_view(blocks.force, 3), axis=1)
    is_centre = force_range < STEADY * blocks.force[1:-1] + 4 * blocks.noise
    return (np.convolve(is_centre, np.ones(3)) > 0) & (blocks.force > 0)


def _get_rest_speed_limit(velocity: Array) -> float:
    """Return the speed (m/s) below which a block beside this descent may be at rest."""
    return float(np.clip(-velocity.min() / 4, MIN_DESCENT_SPEED / 4, MAX_REST_SPEED))


def _estimate_transition_length(speed: Array, limit: float) -> int:
    """Return how many blocks a movement lasts below `limit`, given its `speed` from there on.

    Under constant jerk, that is 2.4 times as long as the speed takes to double.
    """
    return round(2.4 * np.argmax(np.append(speed, np.inf) > 2 * limit)) + 2


class _DescentSearch:
    """Tests steady windows before take-off, each by integrating from rest at its own weight."""

    def __init__(self, blocks: Blocks, is_steady: Flags, velocity_tolerance: float) -> None:
        takeoff = len(is_steady)
        self.velocity_tolerance = velocity_tolerance
        self.blocks, self.force = blocks, blocks.force[:takeoff]
        self.windows: list[slice] = []  # the latest first
        for start, stop in zip(*stretches(is_steady), strict=True):
            for end in range(start + MIN_REST_BLOCKS, min(stop, takeoff - UNLOADING_BLOCKS) + 1):
                window = self._trim_window(int(max(start, end - SEARCH_WINDOW_BLOCKS)), end)
                if end - window.start >= MIN_REST_BLOCKS and self._is_near_weight(window):
                    self.windows.insert(0, window)

    def find_standing_window(self) -> slice | None:
        """Return the blocks just before the descent, or the last steady ones if there is none."""
        descending = [window for window in self.windows if self._precedes_descent(window)]
        unambiguous = filter(self._exceeds_drift, descending)
        window = next(unambiguous, None) or next(iter(descending), None)
        if window is None:
            return next(iter(self.windows), None)
        window = self._move_to_onset(window, len(self.force))
        while earlier := self._find_earlier_stage(window):
            window = self._move_to_onset(earlier, window.stop)
        return window

    def _trim_window(self, start: int, stop: int) -> slice:
        """Return the blocks before `stop` whose force stays within the drift's range."""
        backward = self.force[start:stop][::-1]
        force_range = np.maximum.accumulate(backward) - np.minimum.accumulate(backward)
        length = np.count_nonzero(force_range < MAX_DRIFT * backward[0] + 4 * self.blocks.noise)
        return slice(stop - int(length), stop)

    def _is_near_weight(self, window: slice) -> bool:
        """Steady force may be a steady push, or one foot. Only weight brings rest at the apex."""
        duration = self.blocks.apex_time - window.stop * self.blocks.duration
        stop = int(self.blocks.apex_time / self.blocks.duration)
        mean_force = self.blocks.force[window.stop : stop].sum() * self.blocks.duration / duration
        tolerance = MAX_DRIFT + self.velocity_tolerance / (GRAVITY * duration)
        return bool(abs(self.force[window].mean() - mean_force) < tolerance * mean_force)

    def _get_excess_load(self, window: slice) -> Array:
        """Return the force after `window`, in BW above the window's mean."""
        return self.force[window.stop :] / self.force[window].mean() - 1

    def _integrate_velocity(self, window: slice) -> Array:
        return np.cumsum(self._get_excess_load(window)) * GRAVITY * self.blocks.duration

    def _precedes_descent(self, window: slice, stop: int | None = None) -> bool:
        velocity = self._integrate_velocity(window)[: stop and stop - window.stop]
        depth = -np.cumsum(velocity).min() * self.blocks.duration
        return bool(depth > MIN_DESCENT_DEPTH and -velocity.min() > MIN_DESCENT_SPEED)

    def _get_unloading_mask(self, window: slice) -> Flags:
        """Return which blocks after `window` start an unloading that drift cannot explain."""
        excess = sliding_window_view(self._get_excess_load(window), UNLOADING_BLOCKS)
        return excess.mean(axis=1) < -DISTINCT_UNLOADING

    def _exceeds_drift(self, window: slice) -> bool:
        """Whether the descent starts with distinct unloading, or is braked before the push."""
        if self._get_unloading_mask(window).any():
            return True
        push = int(np.argmax(self._get_excess_load(window) > PUSH_LOADING))
        velocity = self._integrate_velocity(window)[: max(1, push - 1)]
        return bool(velocity[-1] > velocity.min() + MIN_DESCENT_SPEED)

    def _move_to_onset(self, window: slice, stop: int) -> slice:
        """Return the last window before the descent that follows `window` and precedes `stop`."""
        for _ in range(MAX_REFINEMENTS):
            velocity = self._integrate_velocity(window)[: stop - window.stop]
            limit = _get_rest_speed_limit(velocity)
            crossing = int(np.argmax(velocity < -limit))
            transition = _estimate_transition_length(-velocity[crossing:], limit)
            onset = window.stop + crossing - transition
            if onset >= window.stop:
                break
            earlier = [other for other in self.windows if window.start <= other.stop < window.stop]
            if not earlier:
                break
            window = next((other for other in earlier if other.stop <= onset), earlier[-1])
        return window

    def _find_earlier_stage(self, window: slice) -> slice | None:
        """Return the window before a descent that `window` merely interrupts, if there is one."""
        for earlier in self.windows:
            gap = window.start - earlier.stop
            is_complete = earlier.stop - earlier.start == SEARCH_WINDOW_BLOCKS or not earlier.start
            if not (0 < gap < MAX_PAUSE_BLOCKS and is_complete):
                continue
            if self._get_unloading_mask(earlier)[:UNLOADING_BLOCKS][:gap].any():
                velocity = self._integrate_velocity(earlier)[: window.stop - earlier.stop]
                has_risen = velocity.max() > -velocity.min() / 2
                if not has_risen and self._precedes_descent(earlier, window.stop):
                    return earlier
        return None


def _fit_rests(
    blocks: Blocks, is_steady: Flags, weight: float, standing_stop: int
) -> tuple[slice, DriftEstimate]:
    """Return the weighing's blocks, and the drift given every rest from the standing onward."""
    index = np.arange(len(blocks.force))
    # Later rests may have drifted further. Their velocity is checked too.
    tolerance = np.where(index < standing_stop, 1, 2) * MAX_DRIFT * weight + 3 * blocks.noise
    is_candidate = is_steady & (np.abs(blocks.force - weight) < tolerance)
    is_candidate[standing_stop - MIN_REST_BLOCKS : standing_stop] = True
    starts, stops = stretches(is_candidate)
    standing_run = np.searchsorted(stops, standing_stop)
    start, stop = int(starts[standing_run]), int(stops[standing_run])
    # A movement is under way before the force stops being steady.
    standing_stop = min(standing_stop, stop - min(MIN_REST_BLOCKS, (stop - start) // 5))
    is_known_rest = (index >= start) & (index < standing_stop)

    takeoff = int(blocks.takeoff_time / blocks.duration)
    if starts[-1] > takeoff and stops[-1] - starts[-1] > 2 * MIN_REST_BLOCKS:
        is_known_rest[starts[-1] + 2 : stops[-1]] = True

    is_rest = is_known_rest
    drift = drift_without_pauses = estimate_drift(blocks, weight, is_rest, standing_stop)
    for _ in range(MAX_REFINEMENTS):
        velocity_sd = drift.height_sd / MOVEMENT_TIME_SCALE
        is_paused = _get_pause_mask(drift.velocity[:takeoff], velocity_sd, is_candidate[:takeoff])
        is_paused = _trim_pauses(is_paused, blocks)
        is_paused[start:standing_stop] = False
        is_paused[standing_stop:][: np.argmax(~is_paused[standing_stop:])] = False
        updated = is_known_rest | np.pad(is_paused, (0, len(index) - takeoff))
        if np.array_equal(updated, is_rest):
            break
        is_rest = updated
        drift = estimate_drift(blocks, weight, is_rest, standing_stop)
    # A pause may be a slow, steady descent, so the error must cover the height without it too.
    pause_effect = drift.apex_correction - drift_without_pauses.apex_correction
    tail_sd = float(np.hypot(drift.tail_height_sd, pause_effect / COVERAGE_FACTOR))
    weighing = slice(max(start, standing_stop - WEIGHING_BLOCKS), standing_stop)
    return weighing, replace(drift, tail_height_sd=tail_sd)


def _trim_pauses(is_paused: Flags, blocks: Blocks) -> Flags:
    """Return `is_paused` without the blocks at each pause's ends whose force differs from its own.

    They belong to a gentle braking or push, which would otherwise be fitted as drift.
    """
    is_trimmed = np.zeros_like(is_paused)
    for start, stop in zip(*stretches(is_paused), strict=True):
        force = blocks.force[start:stop]
        median = np.quantile(force, 0.5, method="lower")
        tolerance = STEADY / 2 * median + 3 * blocks.noise
        first, last = start + np.flatnonzero(np.abs(force - median) <= tolerance)[[0, -1]]
        is_trimmed[first : last + 1] = True
    return is_trimmed


def _get_pause_mask(velocity: Array, velocity_sd: float, is_steady: Flags) -> Flags:
    """Return which blocks are steady and slow, without the ends of the adjacent movements."""
    speed, limit = np.abs(velocity), _get_rest_speed_limit(velocity)
    is_paused = np.zeros_like(is_steady)
    for start, stop in zip(*stretches(is_steady & (speed < limit + velocity_sd)), strict=True):
        first = start + _estimate_transition_length(speed[:start][::-1], limit)
        last = stop - _estimate_transition_length(speed[stop:], limit)
        if last - first >= MIN_REST_BLOCKS:
            is_paused[first:last] = True
    return is_paused
