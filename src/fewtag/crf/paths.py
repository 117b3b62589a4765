"""The best paths."""

import math

import numpy as np

from fewtag.crf.recursions import FORBIDDEN, Work
from fewtag.crf.tables import END, START, Tables
from fewtag.kernels import inner, kernel


@inner
def _best_source(tables: Tables, best: np.ndarray, t: int, j: int) -> tuple[int, float]:
    """Return the tag at `t` that leads best to tag `j` or the END, and the score."""
    source, top = 0, -math.inf
    for i in range(best.shape[1]):
        if best[t, i] + tables.logs[j, i] > top:
            source, top = i, best[t, i] + tables.logs[j, i]
    return source, top


@kernel
def viterbi(
    first: int, stop: int, emissions: np.ndarray, bounds: np.ndarray, tables: Tables, work: Work, path: np.ndarray,
    scores: np.ndarray,
) -> None:  # fmt: skip
    """Fill in the tags and the score of the best path of each of these sentences."""
    logs, sources, best, tags = tables.logs, tables.sources, work.alpha, emissions.shape[1]
    rivals = np.empty(tags, np.int64)
    for sentence in range(first, stop):
        start, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        count = 0
        for t in range(length):
            leader = -math.inf
            for j in range(tags):
                top = -math.inf if t else logs[START, j]
                if t and tables.follows_all[j]:
                    for rival in range(count):
                        score = best[t - 1, rivals[rival]] + logs[j, rivals[rival]]
                        top = score if score > top else top
                elif t:
                    for i in range(sources[j, 0], sources[j, 1]):
                        score = best[t - 1, i] + logs[j, i]
                        top = score if score > top else top
                emission = emissions[start + t, j]
                best[t, j] = top = top + (emission if emission > FORBIDDEN else FORBIDDEN)
                leader = top if top > leader else leader
            # A tag that is further behind the leader than any transition can make up leads to no tag that follows all.
            count = 0
            for i in range(tags):
                rivals[count] = i
                count += best[t, i] >= leader - tables.spread
        # Finding each step again on the way back is cheaper than keeping a pointer for every tag.
        tag, scores[sentence] = _best_source(tables, best, length - 1, END)
        path[start + length - 1] = tag
        for t in range(length - 2, -1, -1):
            path[start + t] = tag = _best_source(tables, best, t, tag)[0]


@kernel
def spans_of(path: np.ndarray) -> np.ndarray:
    """Return rows of firsts, stops and labels for BIO tags. On one sentence NumPy's calls would cost far more."""
    count = 0
    for token in range(len(path)):
        count += path[token] & 1
    spans, span = np.empty((3, count), np.int64), -1
    for token in range(len(path)):
        if path[token] & 1:
            span += 1
            spans[0, span], spans[2, span] = token, path[token] >> 1
        if path[token] and span >= 0:
            spans[1, span] = token + 1
    return spans


@inner
def _merge(lists: np.ndarray, logs: np.ndarray, heads: np.ndarray, out: np.ndarray, back: np.ndarray) -> None:
    """Find the best ways on by the transitions `logs`, from each tag's falling list of scores."""
    tags, n = lists.shape
    for i in range(tags):
        heads[i] = 0
    for rank in range(n):
        top, source = -math.inf, 0
        for i in range(tags):
            score = lists[i, heads[i]] + logs[i]
            if score > top:
                top, source = score, i
        out[rank], back[rank] = top, source * n + heads[source]
        heads[source] += 1


@kernel
def nbest(
    first: int, stop: int, emissions: np.ndarray, bounds: np.ndarray, tables: Tables, work: Work, paths: np.ndarray,
    scores: np.ndarray,
) -> None:  # fmt: skip
    """Fill in the best paths and their scores. Past the last that exists, they score -inf and repeat the best."""
    logs, tags, n = tables.logs, emissions.shape[1], len(paths)
    lists, heads = np.empty((2, tags, n)), np.empty(tags, np.int64)
    back = np.empty((len(work.scores) + 1, tags, n), np.int32)
    for sentence in range(first, stop):
        start, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        for t in range(length):
            for j in range(tags):
                into, emission = lists[t % 2, j], emissions[start + t, j]
                if t:
                    low, high = np.intp(tables.sources[j, 0]), np.intp(tables.sources[j, 1])
                    _merge(lists[1 - t % 2, low:high], logs[j, low:high], heads, into, back[t, j])
                    for rank in range(n):
                        back[t, j, rank] += low * n
                else:
                    for rank in range(n):
                        into[rank] = -math.inf if rank else logs[START, j]
                for rank in range(n):
                    into[rank] += emission if emission > FORBIDDEN else FORBIDDEN
        _merge(lists[1 - length % 2], logs[END], heads, scores[sentence], back[length, 0])
        for rank in range(n):
            possible = scores[sentence, rank] > scores[sentence, 0] + FORBIDDEN / 2
            pointer = back[length, 0, rank if possible else 0]
            for t in range(length - 1, -1, -1):
                paths[rank, start + t] = pointer // n
                pointer = back[t, pointer // n, pointer % n]
