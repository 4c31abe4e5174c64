"""Estimate a force plate's drift and noise from the blocks in which the jumper is at rest.

At rest the true velocity is 0, so the integrated acceleration there measures the accumulated
error. That error is modelled as a Gaussian process: the plate's gain is a constant plus a random
walk plus a slowly varying trend, and every sample has white noise. Their scales are unknown, so
the posterior is averaged over a grid of them, weighted by marginal likelihood.
"""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from evo import Array, Flags

GRAVITY = 9.81  # m/s²
GAIN_SD = 0.05  # prior error of the reference weight, as a fraction
WALK_SCALES = (0.0, 7e-4, 2e-3, 6e-3, 1.8e-2)  # BW/√s
TREND_SCALES = (0.0, 7e-4, 3e-3, 1.2e-2)  # BW/s
TREND_TIME_CONSTANT = 3.0  # s
SWAY_SCALES = (2e-4, 1e-3, 3e-3, 8e-3)  # m/s of true velocity at rest
# Standard deviations of true velocity (m/s) and acceleration (m/s²) in steady force after the
# landing. The jumper may still be rising, and the plate may have misread the impact.
LANDING_SCALES = ((0.005, 0.0), (2.0, 0.5))
# A drift in offset looks like one in gain, but scales the descent differently.
OFFSET_SD = 0.25  # m of height error per BW of drift during the movement
DRIFT_PENALTY = 2.5  # decrease in log prior per step along WALK_SCALES or TREND_SCALES
OBSERVATION_STRIDE = 4  # blocks; sway is correlated over shorter intervals
COVERAGE_FACTOR = 4.0  # standard errors that must cover every plausible height
BISECTION_STEPS = 16
MIN_APEX_VARIANCE = 1e-12  # m²; rounding could otherwise give zero or less


@dataclass(frozen=True)
class Blocks:
    """A recording as means over consecutive blocks of equal duration."""

    force: Array  # (blocks,) N
    duration: float  # s per block
    noise: float  # N: the standard deviation of a block's mean
    takeoff_time: float  # s from the start of the first block
    apex_time: float  # s, likewise


@dataclass(frozen=True)
class DriftEstimate:
    """The posterior of a recording's error. Arrays have one element per block."""

    weight: Array  # N that the plate would read at rest
    velocity: Array  # m/s at the end of each block, corrected
    apex_correction: float  # m subtracted from the uncorrected apex
    height_sd: float  # m: the standard error of the apex, from noise, sway and drift
    tail_height_sd: float  # m: that of a normal distribution with equally distant tails
    noise_height_sd: float  # m: the same on a plate without drift


def estimate_drift(
    blocks: Blocks, reference_weight: float, is_rest: Flags, standing_stop: int
) -> DriftEstimate:
    """Return the posterior error of `blocks`, given zero velocity wherever `is_rest`.

    Args:
        blocks: The recording, with zero force in flight.
        reference_weight: The approximate weight, in N.
        is_rest: Shape (blocks,). It may include blocks after the landing.
        standing_stop: The index of the block at whose start the height is 0.
    """
    load = blocks.force / reference_weight
    step = blocks.duration
    time = (np.arange(len(load)) + 0.5) * step
    measured_velocity = np.cumsum(load - 1) * GRAVITY * step

    # Each row maps the blocks' acceleration errors to one quantity: the velocity error at an
    # observed block edge or, in the last row, the error of the apex.
    edges = _select_observed_edges(is_rest)
    in_movement = (time > standing_stop * step) & (time < blocks.takeoff_time)
    lever = (blocks.apex_time - time) * in_movement
    initial_lever = blocks.apex_time - standing_stop * step
    lever[:standing_stop] = initial_lever
    operator = step * np.vstack([np.arange(len(load)) < edges[:, None], lever])
    gain_operator = operator * GRAVITY * load
    observed = np.concatenate([[0.0], measured_velocity])[edges]

    noise_variance = (GRAVITY * blocks.noise / reference_weight) ** 2 * (load != 0)
    initial_velocity = np.append(np.ones(len(edges)), initial_lever)  # prior SD of 1 m/s
    gain_kernels = _build_gain_kernels(time - standing_stop * step)
    is_landed = np.append(edges * step > blocks.takeoff_time, False)
    landed_time = np.append(edges * step, 0) * is_landed
    landed_time -= is_landed * landed_time.sum() / max(1, is_landed.sum())
    components = np.array(
        [
            *(gain_operator @ gain_kernels @ gain_operator.T),
            (operator * noise_variance) @ operator.T + np.outer(initial_velocity, initial_velocity),
            np.diag(np.append(np.ones(len(edges)), 0)),
            np.outer(is_landed, is_landed),
            np.outer(landed_time, landed_time) + np.diag(is_landed) * 1e-3,
        ]
    )
    variances, log_prior = _build_scale_grid()
    coefficients, log_likelihood, apex_mean, apex_variance = _condition_gaussians(
        np.tensordot(variances, components, 1), observed
    )
    probability = _compute_softmax(log_prior + log_likelihood)
    apex_correction = float(probability @ apex_mean)
    apex_offset = apex_mean - apex_correction
    has_no_drift = ~variances[:, 1:3].any(axis=1)
    noise_variance_of_apex = apex_variance[has_no_drift].min()

    mean_coefficients = (probability[:, None] * variances).T @ coefficients
    gain_error = np.einsum("kij,kj->i", gain_kernels, mean_coefficients[:3] @ gain_operator[:-1])
    noise_error = noise_variance * (mean_coefficients[3] @ operator[:-1])
    velocity_error = np.cumsum(GRAVITY * load * gain_error + noise_error) * step
    velocity_error += mean_coefficients[3].sum()
    gain_change = np.ptp(gain_error[in_movement])
    apex_variance = apex_variance + (OFFSET_SD * gain_change) ** 2
    return DriftEstimate(
        weight=reference_weight / (1 - gain_error),
        velocity=measured_velocity - velocity_error,
        apex_correction=apex_correction,
        height_sd=float(np.sqrt(probability @ (apex_variance + apex_offset**2))),
        tail_height_sd=_compute_tail_sd(probability, apex_offset, np.sqrt(apex_variance)),
        noise_height_sd=float(np.sqrt(noise_variance_of_apex)),
    )


def _select_observed_edges(is_rest: Flags) -> NDArray[np.intp]:
    """Return the indices of the block edges that bound each rest, and a subsample of the others."""
    padded = np.pad(is_rest, 1)
    is_boundary = padded[1:] != padded[:-1]
    is_sampled = np.arange(len(is_boundary)) % OBSERVATION_STRIDE == 0
    return np.flatnonzero(is_boundary | (padded[1:] & is_sampled))


def _build_gain_kernels(time: Array) -> Array:
    """Return the (3, blocks, blocks) covariances of a unit constant, random walk and trend."""
    lag = np.abs(time[:, None] - time)
    distance = np.abs(time)[:, None] + np.abs(time)
    walk = (distance - lag) / 2

    def compute_variogram(interval: Array) -> Array:
        """Half the variance of an Ornstein-Uhlenbeck slope's integral over `interval`."""
        scaled = np.abs(interval) / TREND_TIME_CONSTANT
        return TREND_TIME_CONSTANT**2 * (scaled + np.expm1(-scaled))

    trend = compute_variogram(time)[:, None] + compute_variogram(time) - compute_variogram(lag)
    return np.array([np.ones_like(lag), walk, trend])


def _build_scale_grid() -> tuple[Array, Array]:
    """Return each hypothesis's variances, shape (hypotheses, components), and its log prior."""
    scales, log_prior = [], []
    for (walk_index, walk), (trend_index, trend), sway, landing in product(
        enumerate(WALK_SCALES), enumerate(TREND_SCALES), SWAY_SCALES, LANDING_SCALES
    ):
        scales.append([GAIN_SD, walk, trend, 1.0, sway, *landing])
        log_prior.append(-DRIFT_PENALTY * (walk_index + trend_index))
    return np.square(scales), np.array(log_prior)


def _condition_gaussians(covariance: Array, observed: Array) -> tuple[Array, Array, Array, Array]:
    """Condition zero-mean Gaussians on all their variables but the last.

    For `covariance` of shape (hypotheses, n + 1, n + 1) and `observed` of shape (n,), return the
    regression coefficients, the log likelihood, and the last variable's mean and variance.
    """
    observed_covariance, cross = covariance[:, :-1, :-1], covariance[:, :-1, -1]
    right_sides = np.stack([np.broadcast_to(observed, cross.shape), cross], axis=-1)
    coefficients, gains = np.linalg.solve(observed_covariance, right_sides).transpose(2, 0, 1)
    log_determinant = np.linalg.slogdet(observed_covariance)[1]
    log_likelihood = -(coefficients @ observed + log_determinant) / 2
    variance = covariance[:, -1, -1] - (gains * cross).sum(axis=1)
    return coefficients, log_likelihood, gains @ observed, variance.clip(MIN_APEX_VARIANCE)


def _compute_tail_sd(probability: Array, mean: Array, sd: Array) -> float:
    """Return the standard deviation of a normal distribution with a Gaussian mixture's tails.

    Both have the same probability beyond `COVERAGE_FACTOR` times the result. The mixture's own
    standard deviation hides a component that is improbable but wide, such as a drift that a short
    stand cannot exclude. The arguments have shape (hypotheses,).
    """
    tail_probability = math.erfc(COVERAGE_FACTOR / math.sqrt(2))
    lower, upper = 0.0, float((np.abs(mean) + COVERAGE_FACTOR * sd).max())
    for _ in range(BISECTION_STEPS):
        bound = (lower + upper) / 2
        scores = np.array([bound - mean, bound + mean]) / (sd * math.sqrt(2))
        exceedance = np.vectorize(math.erfc)(scores).mean(axis=0) @ probability
        lower, upper = (bound, upper) if exceedance > tail_probability else (lower, bound)
    return upper / COVERAGE_FACTOR


def _compute_softmax(log_probability: Array) -> Array:
    probability = np.exp(log_probability - log_probability.max())
    return probability / probability.sum()
