"""Records to a corpus. The texts are laid end to end, so that many short records cost no more than one long one."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from fewtag.errors import InputError
from fewtag.kernels import kernel
from fewtag.text.corpus import Corpus, numbered, ranges
from fewtag.text.records import Record
from fewtag.text.tokenize import artefacts
from fewtag.text.tokenize.characters import classify, code_points
from fewtag.text.tokenize.sentences import capped_bounds, openings
from fewtag.text.tokenize.words import intern, scan


def build(records: Sequence[Record]) -> Corpus:
    """Cut the records into tokens and sentences."""
    texts = [record.text for record in records]
    text = "".join(texts)
    shifts = np.array([0, *accumulate(map(len, texts))], np.int64)
    points = code_points(text)
    found = _artefacts(records, shifts) if any(artefacts.find(text)) else None
    if found is not None:
        points, escapes = points.copy(), found[found[:, 2] > 0]
        points[escapes[:, 0]] = escapes[:, 2]  # So that &quot; can close a sentence.
    classes = classify(points)

    given = [index for index, record in enumerate(records) if record.tokens is not None]
    if given:
        edges, opens = _keeping_given(records, np.array(given), points, classes, shifts, found)
    else:
        edges = _scan_over(found, points, classes, shifts[:-1], shifts[1:])
        opens = openings(points, classes, edges, edges[0].searchsorted(shifts))

    inside = np.zeros(len(opens), bool)
    if any(record.spans for record in records):
        spans = np.array(
            [
                (shift + span.start, shift + span.end)
                for shift, record in zip(shifts.tolist(), records, strict=False)
                for span in record.spans or ()
            ],
            np.int64,
        )
        edges, opens = _split_at(np.unique(spans), edges, opens)
        firsts, stops = edges[0].searchsorted(spans.T)
        inside = np.zeros(len(opens), bool)
        inside[ranges(firsts + 1, np.maximum(stops, firsts + 1))] = True
    word_ids, first_seen = intern(points, edges)
    vocabulary = [text[start:end] for start, end in zip(*first_seen.T.tolist(), strict=True)]
    starts, ends, record_bounds = _within_records(edges, shifts)
    sentence_bounds = capped_bounds(points, edges, opens, inside).copy()
    corpus = Corpus(records, vocabulary, word_ids, starts, ends, sentence_bounds, record_bounds)
    return corpus if found is None else _respelt(corpus)


def _artefacts(records: Sequence[Record], shifts: np.ndarray) -> np.ndarray:
    """Return rows of start, end and the code point meant, or 0. A line-end hyphen at a span's edge is a real one."""
    rows = []
    for shift, record in zip(shifts.tolist(), records, strict=False):
        if found := list(artefacts.find(record.text)):
            edges = {edge for span in record.spans or () for edge in (span.start, span.end)}
            rows += [
                (shift + start, shift + end, ord(meant or "\0"))
                for start, end, meant in found
                if edges.isdisjoint(range(start + 1, end) if meant else range(start, end + 1))
            ]
    return np.array(rows, np.int64).reshape(-1, 3)


def _scan_over(
    found: np.ndarray | None, points: np.ndarray, classes: np.ndarray, firsts: np.ndarray, limits: np.ndarray
) -> np.ndarray:
    """Scan the text with its artefacts cut out, and return the edges that those tokens have in the whole text."""
    if found is None:
        return scan(points, classes, firsts, limits).copy()
    starts, ends, is_escape = found[:, 0], found[:, 1], found[:, 2] > 0
    kept = np.delete(np.arange(len(points)), ranges(starts + is_escape, ends))
    kept_ends = kept + 1
    kept_ends[kept.searchsorted(starts[is_escape])] = ends[is_escape]
    edges = scan(points[kept], classes[kept], kept.searchsorted(firsts), kept.searchsorted(limits))
    return np.stack([kept[edges[0]], kept_ends[edges[1] - 1]])


def _respelt(corpus: Corpus) -> Corpus:
    """Return the corpus with its words spelt as in clean text."""
    vocabulary, word_ids = numbered((artefacts.removed(word).strip() or word for word in corpus.vocabulary), np.int32)
    return replace(corpus, vocabulary=vocabulary, word_ids=word_ids[corpus.word_ids])


def _keeping_given(
    records: Sequence[Record],
    given: np.ndarray,
    points: np.ndarray,
    classes: np.ndarray,
    shifts: np.ndarray,
    found: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return token edges and sentence openings where the records at `given` came with tokens, and perhaps sentences."""
    tables = [record.tokens for record in records if record.tokens is not None]
    counts = np.zeros(len(records), np.int64)
    counts[given] = [len(table) for table in tables]
    edges = np.ascontiguousarray(np.concatenate(tables).T, np.int64) + np.repeat(shifts[:-1], counts)
    # Kernels do not check their indices.
    if (np.diff(edges.T.ravel(), prepend=0) < 0).any() or (edges[1] > np.repeat(shifts[1:], counts)).any():
        raise InputError("A record's tokens overlap, are out of order or reach past its text. Correct their offsets.")
    unfiltered_starts = edges[0]
    if not (filled := edges[0] < edges[1]).all():
        edges = np.ascontiguousarray(edges[:, filled])
    if len(given) < len(records):
        raw = np.setdiff1d(np.arange(len(records)), given)
        edges = np.hstack([edges, _scan_over(found, points, classes, shifts[raw], shifts[raw + 1])])
        edges = edges.take(edges[0].argsort(kind="stable"), axis=1)

    record_bounds = edges[0].searchsorted(shifts)
    split = {
        index: record.sentence_ends
        for index, record in enumerate(records)
        if record.sentence_ends is not None and record.tokens is not None
    }
    if len(split) == len(records):
        opens = np.zeros(edges.shape[1], bool)
    else:
        opens = openings(points, classes, edges, record_bounds)
    if split:
        owners = np.fromiter(split, np.int64)
        if len(split) < len(records):
            opens[ranges(record_bounds[owners], record_bounds[owners + 1])] = False
        ends = np.concatenate(list(split.values())).astype(np.int64)
        ends += np.repeat((counts.cumsum() - counts)[owners], [len(each) for each in split.values()])
        breaks = edges[0].searchsorted(unfiltered_starts[ends[ends < len(unfiltered_starts)]])
        breaks = np.concatenate([breaks, record_bounds])
        opens[breaks[breaks < len(opens)]] = True
    return edges, opens


def _split_at(offsets: np.ndarray, edges: np.ndarray, opens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split each token that has one of the rising `offsets` inside it."""
    tokens = edges[1].searchsorted(offsets, side="right")
    cutting = np.append(edges[0], offsets[-1])[tokens] < offsets
    if not cutting.any():
        return edges, opens
    offsets, tokens = offsets[cutting], tokens[cutting]
    edges = np.stack([np.insert(edges[0], tokens + 1, offsets), np.insert(edges[1], tokens, offsets)])
    return edges, np.insert(opens, tokens + 1, False)


@kernel
def _within_records(edges: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return starts and ends counted from each record's own beginning, and the records' bounds in tokens."""
    count = edges.shape[1]
    starts, ends = np.empty(count, np.int32), np.empty(count, np.int32)
    bounds = np.empty(len(shifts), np.int64)
    bounds[0] = token = 0
    for record in range(len(shifts) - 1):
        while token < count and edges[0, token] < shifts[record + 1]:
            starts[token], ends[token] = edges[0, token] - shifts[record], edges[1, token] - shifts[record]
            token += 1
        bounds[record + 1] = token
    return starts, ends, bounds
