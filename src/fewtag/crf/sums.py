"""What follows from forward-backward, for sentences `first` up to `stop`: marginals, spans and the loss."""

import math

import numpy as np

from fewtag.crf.recursions import FORBIDDEN, Work, came_from, read_scores, solve
from fewtag.crf.tables import END, START, Tables
from fewtag.kernels import inner, kernel


@inner
def _span_probability(
    tables: Tables, work: Work, in_logs: bool, length: int, head: int, last: int, label: int
) -> float:
    inside = 2 * label + 2
    if not (head <= last < length and 0 < inside < work.gamma.shape[1]):
        return 0.0
    tag = inside - (last == head)
    probability = work.gamma[last, tag]
    if last + 1 < length:
        probability -= work.gamma[last + 1, inside] * came_from(tables, work, in_logs, last + 1, tag, inside)
    for t in range(last, head, -1):
        probability *= came_from(tables, work, in_logs, t, inside - (t - 1 == head), inside)
    return 0.0 if probability < 0 else 1.0 if probability > 1 else probability


@kernel
def posteriors(
    first: int, stop: int, emissions: np.ndarray, bounds: np.ndarray, tables: Tables, work: Work, log_z: np.ndarray,
    marginals: np.ndarray, spans: np.ndarray, probabilities: np.ndarray,
) -> None:  # fmt: skip
    """Fill those of `log_z`, `marginals` and `probabilities` that are not empty.

    `spans` has rows of firsts, which rise, and of stops and labels.
    """
    span, beyond = 0, len(probabilities)
    while span < beyond:
        middle = (span + beyond) // 2
        span, beyond = (middle + 1, beyond) if spans[0, middle] < bounds[first] else (span, middle)
    for sentence in range(first, stop):
        start, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        has_span = span < len(probabilities) and spans[0, span] < start + length
        if not (has_span or len(log_z) or len(marginals)):
            continue
        read_scores(work.scores, emissions, start, length)
        value, in_logs = solve(tables, work, length, 0.0)
        if len(log_z):
            log_z[sentence] = value
        for t in range(length if len(marginals) else 0):
            for j in range(marginals.shape[1]):
                marginals[start + t, j] = work.gamma[t, j]
        while span < len(probabilities) and spans[0, span] < start + length:
            head, last = spans[0, span] - start, spans[1, span] - start - 1
            probabilities[span] = _span_probability(tables, work, in_logs, length, head, last, spans[2, span])
            span += 1


@inner
def _restrict(
    logs: np.ndarray, scores: np.ndarray, allowed: np.ndarray, weights: np.ndarray, start: int, length: int,
    level: float,
) -> None:  # fmt: skip
    """Apply the evidence of the tokens that weigh `level`."""
    tags = allowed.shape[1]
    for t in range(length):
        token = start + t
        closes = t > 0 and not weights[token] > 0 and weights[token - 1] == level
        if closes:
            for j in range(tags):
                closes &= allowed[token, j] or logs[START, j] == -math.inf
        if closes or weights[token] == level:
            for j in range(tags):
                scores[t, j] = scores[t, j] if allowed[token, j] else -math.inf


@inner
def _only_path(
    logs: np.ndarray, scores: np.ndarray, allowed: np.ndarray, weights: np.ndarray, start: int, length: int,
    path: np.ndarray,
) -> float:  # fmt: skip
    """Return the score of the path, if tokens of one weight allow just one, and otherwise -inf."""
    score = 0.0
    for t in range(length):
        count = tag = 0
        for j in range(allowed.shape[1]):
            count, tag = count + allowed[start + t, j], tag + j * allowed[start + t, j]
        if count != 1 or weights[start + t] != weights[start]:
            return -math.inf
        score += (logs[tag, path[t - 1]] if t else logs[START, tag]) + scores[t, tag]
        path[t] = tag
    return score + logs[END, path[length - 1]]


@inner
def _next_level(weights: np.ndarray, start: int, length: int, above: float) -> float:
    level = 0.0
    for token in range(start, start + length):
        if level < weights[token] < above:
            level = weights[token]
    return level


@kernel
def loss(
    first: int, stop: int, emissions: np.ndarray, bounds: np.ndarray, tables: Tables, work: Work, allowed: np.ndarray,
    weights: np.ndarray, gradient: np.ndarray,
) -> tuple[float, np.ndarray]:  # fmt: skip
    """Return what `Lattice.loss` describes, and the transitions' gradient. `gradient` may be `emissions` itself."""
    value, tags, path = 0.0, emissions.shape[1], np.empty(len(work.scores), np.int64)
    for sentence in range(first, stop):
        start, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        above, level, score = 0.0, _next_level(weights, start, length, math.inf), -math.inf
        if level:
            read_scores(work.scores, emissions, start, length)
            score = _only_path(tables.logs, work.scores, allowed, weights, start, length, path)
        for token in range(start, start + length):
            for j in range(tags):
                gradient[token, j] = 0.0
        while level or above:
            log_z, weight = solve(tables, work, length, level - above)[0], level - above
            # Evidence that no legal path meets pulls towards the paths that break the least of it.
            broken = np.rint(log_z / FORBIDDEN) if above and log_z < 0 else 0.0
            value += weight * (log_z - FORBIDDEN * broken)
            for t in range(length):
                for j in range(tags):
                    gradient[start + t, j] += weight * work.gamma[t, j]
            if score > -math.inf or not level:
                break
            _restrict(tables.logs, work.scores, allowed, weights, start, length, level)
            above, level = level, _next_level(weights, start, length, level)
        if score > -math.inf:
            value -= level * score
            for t in range(length):
                gradient[start + t, path[t]] -= level
                work.counts[path[t] if t else START, path[t - 1] if t else path[0]] -= level
            work.counts[END, path[length - 1]] -= level
    return value, work.counts
