"""Work out a real jump from its vertical force, and check the result against physics.

The force is zeroed on the flight, and integrated from upright standing to the centre of mass's
(COM) velocity and height.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evo import Array, Episode, Flags, InputError, Rollout

from ._force_plate import Recording
from ._jump_events import of_recording
from ._plate_drift import GRAVITY
from ._standing import Standing, find_standing, stretches

EMPTY = 20.0  # N above the plate's zero; with less, nobody is on it
NEARLY_EMPTY = 60.0  # N, for a first look, when the zero is not yet known well
FLIGHT_TIMES = (0.1, 1.2)  # s
PUSH_TIME, LEAST_PUSH = 0.6, 0.3  # s before a jump's flight, and m/s that it must gain in them
LOOK_BACK, LANDING = 12.0, 1.0  # s that are used before take-off and after touchdown
LANDING_REST_SEARCH = 3.0  # s after touchdown in which a rest can constrain the drift
MOST_LISTED = 20  # jumps in a message

MASSES = (10.0, 300.0)  # kg
LIGHTEST_WITHOUT_UNIT = 30.0  # kg; an adult in pounds-force looks lighter
TAKEOFF_HEIGHTS = (-0.05, 0.25)  # m of the COM above standing
DEEPEST = 0.8  # m; a tall person's full squat is about 0.65
MIN_DEPTH = 0.02  # m below standing; no jump is possible without a descent
SPEED_MISMATCH = 0.2  # between impulse and flight time, as a share; good recordings reach 0.17
MAX_NOISE_HEIGHT_SD = 0.01  # m of standard error in the height, from noise alone
MAX_HEIGHT_SD = 0.04  # m, with drift
MAX_FLIGHT_HEIGHT_MISMATCH = 2 * MAX_HEIGHT_SD  # m within which the flight time confirms a height
UNITS = {"rate": "Hz", "mass": "kg", "weight": "N", "landing_force": "BW"}
UNITS |= dict.fromkeys(("weighed_from", "weighed_to", "takeoff", "touchdown"), "s")
UNITS |= dict.fromkeys(("standing_height", "height_noise", "landing_depth"), "m")
UNITS |= {"zero": "N", "flight_time": "s", "speed_by_flight_time": "m/s"}


class Flight(NamedTuple):
    """Samples of a recording, and what the empty plate read."""

    since: int  # the plate has been stood on since
    takeoff: int
    touchdown: int | None  # None if there is no landing
    until: int  # the plate is stood on until
    zero: float  # N


def measure(recording: Recording, pick: int | None = None) -> Rollout:
    """The recording's only jump, or the one numbered `pick`, from standing through the landing."""
    path, rate = recording.path, recording.rate
    flights = list(_flights(recording.force, rate))
    flights = [flight for flight in flights if flight.touchdown] or flights[
        :1
    ]  # the rest hop off the plate
    if not flights:
        raise InputError(
            f"{path}: found no jump in {recording.columns} at {rate:g} Hz. It needs a push, then "
            f"at least {FLIGHT_TIMES[0]:g} s of flight, in newtons. {recording.listing}"
        )
    if recording.simulated:  # anything later is a bounce, and a brief one is no offset of the plate
        flights = [flights[0]._replace(zero=0.0)]
    if not 1 <= (pick or 1) <= len(flights) or pick == 0 or (pick is None and len(flights) > 1):
        shown = [_describe(n, flight, rate) for n, flight in enumerate(flights[:MOST_LISTED], 1)]
        raise InputError(
            f"{path}: found {len(flights)} jump{'s' * (len(flights) > 1)}. Choose with --pick N.\n"
            + "\n".join([*shown, *["  ..."] * (len(flights) > MOST_LISTED)])
        )
    rollout = _integrate(recording, flights[(pick or 1) - 1])
    labels = {"recording": path.name, "columns": recording.columns}
    labels["jump"] = f"{pick or 1} of {len(flights)}"
    # A countermovement can unload the plate fully, so take-off is sought after the lowest point.
    lowest = int(rollout["com_z"][rollout["time"] < rollout.constants["takeoff"]].argmin())
    events = of_recording(rollout.take(slice(lowest, None)))
    return replace(rollout, episode=Episode(labels=labels), events=events)


def _describe(number: int, flight: Flight, rate: float) -> str:
    lasts = (
        f", {(flight.touchdown - flight.takeoff) / rate:.3f} s of flight"
        if flight.touchdown
        else ""
    )
    return f"  {number}: take-off at {flight.takeoff / rate:.2f} s{lasts}"


def _flights(force: Array, rate: float) -> Iterator[Flight]:
    """Each time that the plate is left after a push. Its zero is wherever it reads least."""
    shortest, longest, push = (round(limit * rate) for limit in (*FLIGHT_TIMES, PUSH_TIME))
    if len(force) < 2 * shortest:
        return
    width = shortest // 2
    floor = force[: len(force) // width * width].reshape(-1, width).mean(axis=1).min()
    gaps = _bridged(force < floor + NEARLY_EMPTY, width // 2)
    gaps = [(start, stop) for start, stop in gaps if stop - start >= shortest]
    absent = {(a, b) for a, b in gaps if not a or b == len(force) or b - a > longest}
    present = len(force) - sum(b - a for a, b in absent)
    if not present:
        return
    weight = (force.sum() - floor * len(force)) / present  # roughly: the mean, flights included

    def follows_push(start: int) -> bool:
        before = force[max(0, start - push) : start][::-1] - floor
        return bool(
            np.cumsum(before - weight).max(initial=0) > LEAST_PUSH * rate * weight / GRAVITY
        )

    # A quick countermovement can unload the plate too, but without a push.
    gaps = [gap for gap in gaps if gap in absent or follows_push(gap[0])]
    for i, (start, stop) in enumerate(gaps):
        if not follows_push(start):
            continue
        air = force[start : min(stop, start + longest)]
        zero = float(air[len(air) // 5 : -(len(air) // 5)].mean())
        takeoff, last = (start + np.flatnonzero(air < zero + EMPTY)[[0, -1]]).tolist()
        since = max(gaps[i - 1][1] if i else 0, start - round(LOOK_BACK * rate))
        if (start, stop) in absent:
            yield Flight(since, takeoff, None, start + len(air), zero)
        else:
            until = gaps[i + 1][0] if i + 1 < len(gaps) else len(force)
            yield Flight(since, takeoff, last + 1, until, zero)


def _bridged(flags: Flags, gap: int) -> list[tuple[int, int]]:
    """The stretches of true values, joined where noise breaks them for under `gap` samples."""
    starts, stops = stretches(flags)
    breaks = starts[1:] - stops[:-1] >= max(2, gap)
    return list(
        zip([*starts[:1], *starts[1:][breaks]], [*stops[:-1][breaks], *stops[-1:]], strict=True)
    )


def _integrate(recording: Recording, flight: Flight) -> Rollout:
    path, rate = recording.path, recording.rate
    last_event = flight.touchdown or flight.takeoff
    end = min(flight.until, last_event + round(LANDING_REST_SEARCH * rate))
    force = recording.force[flight.since : end] - flight.zero
    lead = round(rate / 2) if recording.simulated else 0  # a replay starts in equilibrium
    force = np.concatenate([np.full(lead, force[0]), force])
    first = flight.since - lead
    takeoff = flight.takeoff - first
    touchdown = flight.touchdown and flight.touchdown - first
    aloft = (touchdown - takeoff) / rate if touchdown else None
    force[takeoff:touchdown] = 0

    standing = (
        Standing(float(force[0]), (0, lead))  # its only rest, however steadily it sinks afterwards
        if recording.simulated
        else find_standing(force, rate, takeoff, aloft)
    )
    if standing is None:
        raise InputError(
            f"{path}: there is no quiet standing before the jump to weigh the jumper by. "
            "Export a second or more of standing upright and still before it, "
            f"and check that the rate is {rate:g} Hz."
        )
    speed, height = standing.integrate_motion(force, rate)
    stop = last_event - first + round(LANDING * rate)
    force, speed, height = force[:stop], speed[:stop], height[:stop]
    start = standing.weighed[0]
    constants = {
        "rate": rate,
        "mass": standing.weight / GRAVITY,
        "weight": standing.weight,
        "zero": flight.zero,
        "weighed_from": (first + standing.weighed[0]) / rate,
        "weighed_to": (first + standing.weighed[1]) / rate,
        "standing_height": 0.0,
        # A larger error is refused below, unless the flight time excludes it.
        "height_noise": min(standing.widened_height_sd, MAX_HEIGHT_SD),
        "takeoff": flight.takeoff / rate,
    }
    if touchdown and aloft and not recording.simulated:  # which may land on its back
        constants |= {
            "touchdown": (first + touchdown) / rate,
            "flight_time": aloft,
            "speed_by_flight_time": GRAVITY * aloft / 2,
            "landing_force": force[touchdown:].max() / standing.weight,
            "landing_depth": -height[touchdown:].min(),
        }
    path_up = height[start : takeoff + 1]
    fault = _format_uncertainty_error(standing)
    fault = fault or _fault(constants, speed[takeoff], path_up, recording)
    if fault := fault or _format_ambiguity_error(standing, constants, speed[takeoff]):
        raise InputError(f"{path}: no height can be given for {recording.columns}. {fault}")
    channels = {
        "time": (first + np.arange(len(force))) / rate,
        "grf_z": force,
        "com_vz": speed,
        "com_z": height,
    }
    return Rollout(channels, constants).take(slice(start, None))


def _fault(
    found: dict[str, float], speed: float, heights: Array, recording: Recording
) -> str | None:
    """Why a result cannot be right, given the COM's speed at take-off and its heights till then."""
    height = heights[-1]
    lightest = MASSES[0] if recording.unit_stated else LIGHTEST_WITHOUT_UNIT
    if not lightest <= found["mass"] <= MASSES[1]:
        return (
            f"The jumper would weigh {found['mass']:.1f} kg. State the force's unit in its header, "
            'or as in --columns "2 (lbf)".'
        )
    by_flight = found.get("speed_by_flight_time", speed)
    if speed <= 0 or abs(speed / by_flight - 1) > SPEED_MISMATCH:
        return (
            f"The impulse gives {speed:.2f} m/s at take-off, but the flight time "
            f"{by_flight:.2f} m/s. Check that the columns cover both feet, and that the jumper "
            "first stands still."
        )
    if not TAKEOFF_HEIGHTS[0] <= height <= TAKEOFF_HEIGHTS[1]:
        return (
            f"The centre of mass would leave the ground at {height:+.2f} m from standing, where "
            "people are near or a little above it. Check the rate, and that the recording starts "
            "with the jumper upright and still, not in a squat."
        )
    if heights.min() > -MIN_DEPTH and not recording.simulated:
        return (
            f"The centre of mass descends less than {MIN_DEPTH:g} m before the push. Either the "
            "recording starts in a squat, or the descent is too slow to distinguish from drift. "
            "Record from upright standing, with a quicker descent."
        )
    if heights.min() < -DEEPEST:
        return (
            f"The centre of mass would sink by {-heights.min():.2f} m, which is deeper than a "
            f"squat. Check that the rate is {found['rate']:g} Hz."
        )
    return None


def _format_uncertainty_error(standing: Standing) -> str | None:
    """Return a message if the height's standard error exceeds a limit, or else None."""
    if standing.noise_height_sd > MAX_NOISE_HEIGHT_SD:
        return (
            f"The plate's noise alone gives a standard error of {standing.noise_height_sd:.3f} m, "
            f"and the limit is {MAX_NOISE_HEIGHT_SD:g} m. Record a longer stand before the jump, "
            "or at a higher rate."
        )
    if standing.height_sd > MAX_HEIGHT_SD:
        return (
            f"The force drifts during standing, which gives a standard error of "
            f"{standing.height_sd:.3f} m, and the limit is {MAX_HEIGHT_SD:g} m. Let the plate warm "
            "up, and record still standing both before the jump and after the landing."
        )
    return None


def _format_ambiguity_error(
    standing: Standing, constants: dict[str, float], takeoff_speed: float
) -> str | None:
    """Return a message if neither the rests nor the flight time exclude a large drift, or None.

    Args:
        standing: The standing that the motion was integrated from.
        constants: The rollout's constants, in `UNITS`.
        takeoff_speed: By impulse, in m/s.
    """
    if standing.widened_height_sd <= MAX_HEIGHT_SD:
        return None
    if "flight_time" in constants:
        # A velocity error that grows linearly until take-off, and then lasts until the apex.
        duration = constants["takeoff"] - constants["weighed_to"] + constants["flight_time"]
        height_mismatch = abs(takeoff_speed - constants["speed_by_flight_time"]) * duration / 2
        if height_mismatch <= MAX_FLIGHT_HEIGHT_MISMATCH:
            return None
    return (
        "Slow movement cannot be distinguished from the plate's drift, and no flight time confirms "
        f"the height. Its standard error is up to {standing.widened_height_sd:.3f} m, and the "
        f"limit is {MAX_HEIGHT_SD:g} m. Record 3 s of still standing before the jump, and 1 s "
        "after the landing."
    )
