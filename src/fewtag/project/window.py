"""The passages that a project learns from and asks about, which in a large project move on as people work."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fewtag import active
from fewtag.learning.sampling import draw
from fewtag.lexicon import Lexicon
from fewtag.project.store import Store
from fewtag.text.corpus import Corpus, bounds_of
from fewtag.text.tokenize import tokenize

# Each time that people have dealt with the first share of the window, the second share of it is replaced by new text.
_WORK_FOR_A_MOVE = 0.02
_SHARE_MOVED = 0.25
_WINDOWS_SEARCHED = 4
"""Terms are sought in this many windows' worth of text, so that the cost does not grow with the project."""


@dataclass
class Window:
    start: int
    """It begins this many words into the passages' random order."""
    passages: set[int]

    @classmethod
    def of(cls, store: Store, words: int, lexicon: Lexicon | None, earlier: Self | None) -> Self:
        """Draw `words` words as `train` would. An `earlier` window on the same text and terms serves until it moves."""
        start = int(store.log.effort(active.cost("")) // (_WORK_FOR_A_MOVE * words) * _SHARE_MOVED * words)
        if earlier and earlier.start == start:
            return earlier
        available = store.documents.training_sizes()
        if sum(available.values()) <= words:
            return cls(start, set(available))
        for passage in store.documents.imported_whole():
            available.pop(passage, None)
        passages, sizes = np.array(list(available.items()), np.int64).reshape(-1, 2).T
        firsts = bounds_of(sizes)
        turn = np.roll(np.arange(len(sizes)), -firsts.searchsorted(start % max(firsts[-1], 1)))
        near = turn[bounds_of(sizes[turn])[:-1] < _WINDOWS_SEARCHED * words]
        by_id = near[np.argsort(passages[near])]  # The store reads passages in this order.

        def read() -> tuple[Corpus, np.ndarray]:
            corpus = tokenize([piece.record for piece in store.documents.pieces(passages[near].tolist())])
            return corpus, corpus.record_bounds

        chosen = draw(sizes[by_id], passages[by_id].searchsorted(passages[near]), words, lexicon, read)
        return cls(start, set(passages[by_id[chosen] if chosen.any() else near[:1]].tolist()))
