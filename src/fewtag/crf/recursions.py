"""Forward-backward on one sentence.

A sentence is worked in scaled probabilities (Rabiner 1989). If any of them comes near underflow, it is worked again in
logarithms, which is slower and cannot fail. Loops that index by a range from 0, or by unsigned numbers, are vectorised.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from fewtag.crf.tables import END, SMALL, START, Tables
from fewtag.kernels import inner, kernel

FORBIDDEN = -1e9
"""This stands for an emission of -inf in logarithms, so that restrictions which no legal path meets leave a path."""
_LOWEST_EXPONENT = -240.0
_TAYLOR = tuple(1 / math.factorial(power) for power in range(7, -1, -1))
_arithmetic = partial(inner, fastmath={"reassoc", "contract"})


class Work(NamedTuple):
    """These are buffers for one sentence at a time. All but `counts` have the shape (tokens, tags)."""

    scores: np.ndarray
    reach: np.ndarray
    """reach[t, j] = sum_i alpha[t - 1, i] factors[j, i]"""
    alpha: np.ndarray
    gamma: np.ndarray
    """These are the marginals."""
    flat_alpha: np.ndarray
    counts: np.ndarray
    """These are the expected counts of the transitions, laid out like `Tables.logs`."""

    @classmethod
    def of(cls, longest: int, tags: int) -> "Work":
        rows = np.empty((4, longest, tags))
        return cls(rows[0], rows[1], rows[2], rows[3], rows[2].ravel(), np.zeros((tags + 2, tags)))


@kernel
def longest_sentence(bounds: np.ndarray) -> int:
    """Return the greatest length, or -1 unless the bounds rise from 0."""
    longest = 0
    for index in range(1, len(bounds)):
        length = bounds[index] - bounds[index - 1]
        if length <= 0:
            return -1
        longest = length if length > longest else longest
    return -1 if bounds[0] else longest


@_arithmetic
def _exponentiate(values: np.ndarray, count: int) -> None:
    """Apply exp(x) = exp(x / 1024) ** 1024 for x <= 0, which unlike `math.exp` is vectorised. Only -inf gives 0."""
    for index in range(count):
        value, series = values[index], 0.0
        small = (value if value > _LOWEST_EXPONENT else _LOWEST_EXPONENT) / 1024
        for coefficient in _TAYLOR:
            series = series * small + coefficient
        for _ in range(10):
            series *= series
        values[index] = series if value > -math.inf else 0.0


@inner
def _below_top(scores: np.ndarray, out: np.ndarray, length: int) -> float:
    """Write each score less the top one of its token, and return the sum of those."""
    total = 0.0
    for t in range(length):
        top = FORBIDDEN
        for j in range(scores.shape[1]):
            top = scores[t, j] if scores[t, j] > top else top
        for j in range(scores.shape[1]):
            out[t, j] = scores[t, j] - top
        total += top
    return total


@_arithmetic
def _forward_scaled(tables: Tables, work: Work, length: int) -> float:
    """Turn `alpha` from the tokens' own factors into forward sums. Return log Z, or NaN if that needs logarithms."""
    factors, sources, reach, alpha, gamma = tables.factors, tables.sources, work.reach, work.alpha, work.gamma
    shared = tables.shared
    log_z, mass, product, underflows = tables.top * (length + 1), 1.0, 1.0, False
    for t in range(length):
        product *= mass
        if not SMALL < product < 1 / SMALL:
            log_z, product = log_z + math.log(product), 1.0
        # Each row is divided by the mass of the row before it, which is ready by then.
        scale, before, mass = 1 / mass, mass, 0.0
        for j in range(alpha.shape[1]):
            arriving = 0.0
            if t == 0:
                arriving = factors[START, j]
            elif len(shared) and j & 1:
                outside, begun, continued = alpha[t - 1, 0], alpha[t - 1, j], alpha[t - 1, j + 1]
                arriving = factors[j, 0] * outside + factors[j, j] * begun + factors[j, j + 1] * continued
                arriving += shared[j >> 1] * (before - outside - begun - continued)
            elif alpha[t, j] > 0:
                for i in range(sources[j, 0], sources[j, 1]):
                    arriving += factors[j, i] * alpha[t - 1, i]
            value = arriving * scale * alpha[t, j]
            reach[t, j], alpha[t, j], gamma[t, j] = arriving, value, 0.0
            mass += value
            underflows |= (value > 0) & (value < SMALL)
    closing = 0.0
    for i in range(alpha.shape[1]):
        closing += alpha[length - 1, i] * factors[END, i]
    for i in range(alpha.shape[1]):
        gamma[length - 1, i] = alpha[length - 1, i] * factors[END, i] / closing
    return log_z + math.log(product * closing) if closing > 0 and not underflows else math.nan


@_arithmetic
def _backward_scaled(tables: Tables, work: Work, length: int, weight: float) -> None:
    """P(i at t - 1, j at t) = gamma[t, j] alpha[t - 1, i] factors[j, i] / reach[t, j], which stays within [0, 1]."""
    factors, sources, reach, alpha, gamma = tables.factors, tables.sources, work.reach, work.alpha, work.gamma
    shared, counts = tables.shared, work.counts
    for t in range(length - 1, 0, -1):
        before, to_all = np.uintp(t - 1), 0.0
        for j in range(alpha.shape[1]):
            if not gamma[t, j] > 0:
                continue
            ratio = gamma[t, j] / reach[t, j]
            if len(shared) and j & 1:
                share = shared[j >> 1] * ratio
                to_all += share
                for i in (0, j, j + 1):
                    both = alpha[before, i] * factors[j, i] * ratio
                    gamma[before, i] += both - alpha[before, i] * share
                    counts[j, i] += weight * both
                continue
            for source in range(sources[j, 0], sources[j, 1]):
                both = alpha[before, source] * factors[j, source] * ratio
                gamma[before, source] += both
                if weight:
                    counts[j, source] += weight * both
        for i in range(alpha.shape[1] if to_all else 0):
            total = gamma[before, i] + alpha[before, i] * to_all
            gamma[before, i] = total if total > 0 else 0.0


@inner
def _log_sum(alpha: np.ndarray, t: int, logs: np.ndarray, j: int) -> float:
    """Return log sum_i exp(alpha[t, i] + logs[j, i])."""
    peak, mass = -math.inf, 0.0
    for i in range(logs.shape[1]):
        score = alpha[t, i] + logs[j, i]
        if score > peak:
            peak, mass = score, mass * math.exp(peak - score) + 1
        elif score > -math.inf:
            mass += math.exp(score - peak)
    return peak + math.log(mass)


@inner
def came_from(tables: Tables, work: Work, in_logs: bool, t: int, i: int, j: int) -> float:
    """Return P(tag i at t - 1 | tag j at t)."""
    alpha, reach = work.alpha[t - 1, i], work.reach[t, j]
    if in_logs:
        return math.exp(alpha + tables.logs[j, i] - reach) if reach > -math.inf else 0.0
    return alpha * tables.factors[j, i] / reach if reach > 0 else 0.0


@inner
def _in_logs(tables: Tables, work: Work, length: int, weight: float) -> float:
    logs, reach, alpha, gamma = tables.logs, work.reach, work.alpha, work.gamma
    tags, log_z = logs.shape[1], _below_top(work.scores, alpha, length)
    for t in range(length):
        peak = -math.inf
        for j in range(tags):
            reach[t, j] = _log_sum(alpha, t - 1, logs, j) if t else logs[START, j]
            alpha[t, j] = score = reach[t, j] + (alpha[t, j] if alpha[t, j] > FORBIDDEN else FORBIDDEN)
            peak = score if score > peak else peak
        log_z += peak
        for j in range(tags):
            alpha[t, j] -= peak
    closing = _log_sum(alpha, length - 1, logs, tags + 1)
    for i in range(tags):
        gamma[length - 1, i] = math.exp(alpha[length - 1, i] + logs[END, i] - closing)
    for t in range(length - 1, 0, -1):
        for i in range(tags):
            gamma[t - 1, i] = 0.0
            for j in range(tags):
                both = gamma[t, j] * came_from(tables, work, True, t, i, j)
                gamma[t - 1, i] += both
                work.counts[j, i] += weight * both
    return log_z + closing


@inner
def solve(tables: Tables, work: Work, length: int, weight: float) -> tuple[float, bool]:
    """Fill `gamma` from `scores` and count the transitions `weight` times. Return log Z, and whether logs were used."""
    tags, log_z = work.alpha.shape[1], _below_top(work.scores, work.alpha, length)
    _exponentiate(work.flat_alpha, length * tags)
    log_z += _forward_scaled(tables, work, length)
    in_logs = math.isnan(log_z)
    if in_logs:
        log_z = _in_logs(tables, work, length, weight)
    else:
        _backward_scaled(tables, work, length, weight)
    for j in range(tags):
        work.counts[START, j] += weight * work.gamma[0, j]
        work.counts[END, j] += weight * work.gamma[length - 1, j]
    return log_z, in_logs


@inner
def read_scores(scores: np.ndarray, emissions: np.ndarray, start: int, length: int) -> None:
    for t in range(length):
        for j in range(emissions.shape[1]):
            scores[t, j] = emissions[start + t, j]
