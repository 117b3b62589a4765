"""AdaSampling: a predicted entity joins the list if it occurs often and is predicted everywhere it occurs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fewtag.text.corpus import Corpus, TokenSpans

MIN_OCCURRENCES = 3


@dataclass(frozen=True)
class Candidates:
    """The distinct pairs of words and label among predicted spans."""

    of_span: np.ndarray
    """For each predicted span, its candidate."""
    examples: np.ndarray
    """For each candidate, the index of its first predicted span."""
    occurrences: np.ndarray
    """How often its words stand together in a sentence."""
    agreements: np.ndarray
    """How many of those are predicted with its label, alone or as part of a longer entity."""

    def accepted(self, min_occurrences: int = MIN_OCCURRENCES, min_agreement: float = 1.0) -> np.ndarray:
        return (self.occurrences >= min_occurrences) & (self.agreements >= min_agreement * self.occurrences)


def grow(corpus: Corpus, predicted: TokenSpans) -> TokenSpans:
    """Return the predicted spans whose words join the list."""
    found = candidates(corpus, predicted)
    return predicted[found.accepted()[found.of_span]]


def candidates(corpus: Corpus, predicted: TokenSpans) -> Candidates:
    phrase_of_span, seen = _occurrences(corpus, predicted)
    label_count = int(predicted.labels.max(initial=0)) + 1
    pairs, examples, of_span = np.unique(
        phrase_of_span * label_count + predicted.labels, return_index=True, return_inverse=True
    )
    holder = np.searchsorted(predicted.firsts, seen.firsts, side="right") - 1
    inside = (holder >= 0) & (seen.stops <= predicted.stops[holder])
    agreeing, is_candidate = _find(pairs, seen.labels[inside] * label_count + predicted.labels[holder[inside]])
    occurrences = np.bincount(seen.labels)[pairs // label_count]
    return Candidates(of_span, examples, occurrences, np.bincount(agreeing[is_candidate], minlength=len(pairs)))


def _occurrences(corpus: Corpus, spans: TokenSpans) -> tuple[np.ndarray, TokenSpans]:
    """Number the spans' distinct phrases, and find each everywhere, with its number for a label.

    All tokens walk down the phrases' trie together, one level at a time, and drop out where it has no branch for them.
    """
    lengths = spans.stops - spans.firsts
    sentence_stops = np.repeat(corpus.sentence_bounds[1:], np.diff(corpus.sentence_bounds))
    word_count = len(corpus.vocabulary)
    span_nodes = np.zeros(len(spans), np.int64)
    firsts, nodes = np.arange(len(corpus)), np.zeros(len(corpus), np.int64)
    found = [np.zeros((3, 0), np.int64)]
    node_count = 1
    for depth in range(int(lengths.max(initial=0))):
        longer = lengths > depth
        branches, taken = np.unique(
            span_nodes[longer] * word_count + corpus.word_ids[spans.firsts[longer] + depth], return_inverse=True
        )
        span_nodes[longer] = node_count + taken
        room = firsts + depth < sentence_stops[firsts]
        firsts, nodes = firsts[room], nodes[room]
        taken, exists = _find(branches, nodes * word_count + corpus.word_ids[firsts + depth])
        firsts, nodes = firsts[exists], node_count + taken[exists]
        whole = np.isin(nodes, span_nodes[lengths == depth + 1])
        found.append(np.stack([firsts[whole], firsts[whole] + depth + 1, nodes[whole]]))
        node_count += len(branches)
    return span_nodes, TokenSpans(*np.concatenate(found, axis=1))


def _find(ordered: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each wanted value stands in `ordered`, and whether it is there at all."""
    places = np.searchsorted(ordered, wanted).clip(max=len(ordered) - 1)
    return places, ordered[places] == wanted
