"""The one rule by which `train`, projects and simulations choose what to learn from in a large text."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from fewtag.errors import FewtagError
from fewtag.tagger.encoder.passages import passage_bounds
from fewtag.text.corpus import Corpus, ranges
from fewtag.text.tokenize import count_words

if TYPE_CHECKING:
    from fewtag.lexicon import Lexicon

logger = logging.getLogger(__name__)

_SHARE_FOR_TERMS = 0.3
_MOST_TOKENS_A_WORD = 4
"""Without this, a Thai sentence would count as one word, since it has no space."""


def sample_words(corpus: Corpus, judged: np.ndarray, lexicon: Lexicon | None, words: int, seed: int) -> Corpus:
    """Return the passages that have a `judged` token, and at most `words` words of the others."""
    if judged.all():
        return corpus
    edges = corpus.sentence_bounds[passage_bounds(corpus)]
    rows = zip(corpus.record_of(edges[:-1]), corpus.starts[edges[:-1]], corpus.ends[edges[1:] - 1], strict=True)
    counts = [count_words(corpus.records[record].text[start:end]) for record, start, end in rows]
    sizes = np.maximum(counts, np.diff(edges) // _MOST_TOKENS_A_WORD)
    chosen = _draw_from(corpus, edges, sizes, judged, lexicon, words, seed)
    if chosen.all():
        return corpus
    if not chosen.any():
        raise FewtagError(f"No passage fits in a sample of {words:,} words. Raise --sample-words.")
    logger.info(
        f"Learning from a sample of {sizes[chosen].sum():,} of the {sizes.sum():,} words, with all judged text and "
        "good cover of the terms. --sample-words sets its size."
    )
    return corpus.take(_sentences(corpus, edges, chosen)).compacted()


def sample(corpus: Corpus, judged: np.ndarray, lexicon: Lexicon | None, tokens: int, seed: int) -> np.ndarray:
    """Return the sentences of a sample for a step whose cost is in tokens, by the same rule."""
    edges = corpus.sentence_bounds[passage_bounds(corpus)]
    return _sentences(corpus, edges, _draw_from(corpus, edges, np.diff(edges), judged, lexicon, tokens, seed))


def draw(
    sizes: np.ndarray,
    order: np.ndarray,
    room: int,
    lexicon: Lexicon | None,
    read: Callable[[], tuple[Corpus, np.ndarray]],
) -> np.ndarray:
    """Mask the passages that are not in the random `order`, and as many of those in it as fit the `room`.

    Most come from the front of the order, since the learner counts on seeing the text as it is. The rest show terms
    that those miss, the labels taking turns so that none is starved. Only then is the text `read`: as a corpus, and
    the token at which each passage begins.
    """
    chosen = ~np.isin(np.arange(len(sizes)), order)

    def add(passages: np.ndarray, room: float) -> int:
        passages = passages[~chosen[passages]]
        passages = passages[np.cumsum(sizes[passages]) <= room]
        chosen[passages] = True
        return int(sizes[passages].sum())

    if lexicon is not None and sizes[order].sum() > room:
        room -= add(order, (1 - _SHARE_FOR_TERMS) * room)
        corpus, edges = read()
        matches = lexicon.find(corpus)
        homes = np.searchsorted(edges, matches.spans.firsts, side="right") - 1
        rank = np.zeros(len(sizes), np.int64)
        rank[order] = np.arange(len(order))
        missed = np.flatnonzero(~np.isin(matches.terms, matches.terms[chosen[homes]]))
        missed = missed[np.argsort(rank[homes[missed]], kind="stable")]
        missed = missed[_first_of_each(matches.terms[missed])]
        turns = np.zeros(len(missed), np.int64)
        for label in np.unique(labels := matches.spans.labels[missed]):
            turns[labels == label] = np.arange((labels == label).sum())
        wanted = homes[missed[np.argsort(turns, kind="stable")]]
        room -= add(wanted[_first_of_each(wanted)], room)
    add(order, room)
    return chosen


def _draw_from(
    corpus: Corpus,
    edges: np.ndarray,
    sizes: np.ndarray,
    judged: np.ndarray,
    lexicon: Lexicon | None,
    room: int,
    seed: int,
) -> np.ndarray:
    unjudged = np.flatnonzero(~np.logical_or.reduceat(judged, edges[:-1]))
    return draw(sizes, np.random.default_rng(seed).permutation(unjudged), room, lexicon, lambda: (corpus, edges))


def _sentences(corpus: Corpus, edges: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    bounds = corpus.sentence_bounds.searchsorted(edges)
    return ranges(bounds[:-1][chosen], bounds[1:][chosen])


def _first_of_each(values: np.ndarray) -> np.ndarray:
    return np.sort(np.unique(values, return_index=True)[1])
