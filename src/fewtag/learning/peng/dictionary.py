"""The paper's dictionary: the user's terms and those that AdaPU adds, as positive tokens."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fewtag.learning.peng import growth
from fewtag.lexicon import Lexicon, Term, fold
from fewtag.text.corpus import Corpus, TokenSpans, overlaps

WINDOW = 4
_CAPITALISED_SHARE = 0.9


class Dictionary:
    def __init__(self, corpus: Corpus, lexicon: Lexicon) -> None:
        self._corpus, self._lexicon = corpus, lexicon
        self._listed = set(lexicon.keys)
        self.added: dict[str, Term] = {}
        words, ids = np.unique(np.array([word.lower() for word in corpus.vocabulary], object), return_inverse=True)
        self._lower_case = replace(corpus, vocabulary=words.tolist(), word_ids=ids[corpus.word_ids])
        self._capitals = corpus.capitalised()
        listed = self.positives()
        self._needs_capitals = listed[self._capitals].sum(axis=0) > _CAPITALISED_SHARE * listed.sum(axis=0)

    def positives(self) -> np.ndarray:
        """Return bool (tokens, labels), by forward maximum matching.

        A term under two labels is a positive of neither.
        """
        found = Lexicon([*self._lexicon.terms, *self.added.values()]).find(self._corpus, WINDOW)
        # An added term matches only as it was written where it was predicted.
        checked = found.same_case | (found.terms < len(self._lexicon))
        found = found[checked & ~found.ambiguous & (found.spans.labels >= 0)]
        # "Rose" says nothing of "rose", unless the text mostly writes that label's names without their capitals.
        lowered = ~found.same_case & ~overlaps(found.spans, self._capitals)
        labels = found.spans.labels
        usual = np.bincount(labels, lowered) >= np.bincount(labels) / 2
        return by_label(found.spans[~lowered | usual[labels]], len(self._corpus), len(self._lexicon.labels))

    def grow(self, predicted: TokenSpans) -> int:
        """Add the entities that AdaSampling accepts, and return how many were new."""
        before = len(self.added)
        # Every spelling has a say, which keeps out the common words of headlines.
        spans = growth.grow(self._lower_case, predicted)
        # Among capitalised names, one ordinary word would draw in its whole topic.
        spans = spans[overlaps(spans, self._capitals) | ~self._needs_capitals[spans.labels]]
        for first, stop, label in zip(spans.firsts.tolist(), spans.stops.tolist(), spans.labels.tolist(), strict=True):
            text = self._corpus.text_of(first, stop)
            if stop - first <= WINDOW and fold(text) not in self._listed:
                self.added.setdefault(text, Term(text, self._lexicon.labels[label]))
        return len(self.added) - before


def by_label(spans: TokenSpans, token_count: int, label_count: int) -> np.ndarray:
    """Return bool (tokens, labels): whether the token lies in a span with that label."""
    inside = np.zeros((token_count, label_count), bool)
    inside[spans.tokens(), spans.labels.repeat(spans.stops - spans.firsts)] = True
    return inside
