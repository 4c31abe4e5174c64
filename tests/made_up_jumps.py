"""Jumps whose answers are known: the centre of mass follows a path, and Newton gives the force."""

from dataclasses import dataclass, replace

import numpy as np

GRAVITY = 9.81
FINE = 20_000  # Hz at which the path is laid out
MAX_DRIFT = 0.015  # of body weight


@dataclass(frozen=True)
class Jump:
    force: np.ndarray
    rate: float
    mass: float
    apex: float
    speed: float
    depth: float
    max_mass_error: float = 0.0  # kg by which drift can change the reading


def wait(seconds):
    return np.zeros(round(seconds * FINE))


def pulse(seconds, speed, smooth):
    """The acceleration that changes the speed by this much, as a step or as a half sine."""
    count = round(seconds * FINE)
    shape = np.sin(np.pi * (np.arange(count) + 0.5) / count) if smooth else np.ones(count)
    return shape * speed * FINE / shape.sum()


def made_up(
    rng=None, mass=70.0, rate=1000.0, speed=2.4, depth=0.3, rise=0.1,
    stand=1.0, ramp=0.3, cruise=0.0, hold=0.0, smooth=True, noise=0.0, zero=0.0,
):  # fmt: skip
    """Stand, speed up downward for `ramp` s, `cruise`, slow down, `hold`, push, fly and land."""
    sinking, push = depth / (ramp + cruise), 2 * (depth + rise) / speed
    down = [pulse(ramp, -sinking, smooth), wait(cruise), pulse(ramp, sinking, smooth)]
    up = [wait(hold), pulse(push, speed, smooth)]
    flight = np.full(round(2 * speed / GRAVITY * FINE), -GRAVITY)
    landing = [pulse(0.25, speed, smooth), wait(0.5)]
    force = mass * (GRAVITY + np.concatenate([wait(stand), *down, *up, flight, *landing]))
    edges = np.arange(0, len(force) / FINE, 1 / rate)
    impulse = np.interp(edges, np.arange(len(force) + 1) / FINE, np.cumsum([0, *force]) / FINE)
    sampled = np.diff(impulse) * rate + zero
    sampled += rng.normal(0, noise, len(sampled)) if noise else 0
    return Jump(sampled, rate, mass, rise + speed**2 / (2 * GRAVITY), speed, depth)


def add_drift(jump, profile, is_gain=True):
    """Return `jump` with its gain or offset changed by `profile(time)`, a fraction of weight."""
    drift = profile(np.arange(len(jump.force)) / jump.rate)
    force = jump.force + drift * (jump.force if is_gain else jump.mass * GRAVITY)
    return replace(jump, force=force, max_mass_error=jump.mass * np.ptp([0, *drift]))


def sample_drift_profile(rng, stand):
    """Return a function of time (s) that changes by up to `MAX_DRIFT` during `stand` seconds."""
    amplitude = rng.uniform(-MAX_DRIFT, MAX_DRIFT)
    span = max(stand, 3.0)  # s; a shorter stand sees part of the change
    ramp_start = rng.uniform(0, max(0, stand - 1))
    ramp_stop = rng.uniform(ramp_start + 1, max(stand, ramp_start + 1))
    time_constant, period, phase = rng.uniform([1, 6, 0], [5, 20, 2 * np.pi])
    shapes = [
        lambda time: time / span,  # continues through the jump
        lambda time: np.minimum(time, stand) / span,  # stops at the first movement
        lambda time: np.interp(time, [ramp_start, ramp_stop], [0, 1]),
        lambda time: -np.expm1(-time / time_constant),  # creep
        lambda time: np.sin(2 * np.pi * time / period + phase) / 2,
    ]
    shape = shapes[rng.integers(len(shapes))]
    return lambda time: amplitude * shape(time)


def sample_drifting_jump(rng):
    """Return `any_jump` after a stand of up to 10 s, on a plate whose gain or offset drifts."""
    stand = rng.uniform(0.5, 10)
    jump = any_jump(rng, stand)
    return add_drift(jump, sample_drift_profile(rng, stand), is_gain=rng.random() < 0.5)


def remove_final_rest(jump):
    """Return `jump` without its 0.5 s of rest after the landing."""
    return replace(jump, force=jump.force[: -round(0.5 * jump.rate)])


def sample_truncated_jump(rng):
    """Return `sample_drifting_jump` with no rest after the landing."""
    return remove_final_rest(sample_drifting_jump(rng))


def any_jump(rng, stand=None):
    """Quick or slow, shallow or deep, perhaps held, on a plate with some noise and offset."""
    depth, rate = rng.uniform(0.15, 0.6), float(np.exp(rng.uniform(np.log(100), np.log(5000))))
    quickest = np.sqrt(depth * np.pi / 2 / (0.9 * GRAVITY))  # the feet stay loaded
    return made_up(
        rng,
        mass=rng.uniform(40, 130),
        rate=rate,
        speed=rng.uniform(1.3, 3.3),
        depth=depth,
        rise=rng.uniform(0.02, 0.16),
        stand=stand or rng.uniform(0.5, 3),
        ramp=rng.uniform(quickest, 0.9),
        cruise=rng.choice([0, rng.uniform(0.1, 1)]),
        hold=rng.choice([0, rng.uniform(0.1, 3)]),
        smooth=rng.random() < 0.7,
        noise=rng.choice([0, rng.uniform(0, 3)]),
        zero=rng.choice([0, rng.uniform(-100, 100)]),
    )
