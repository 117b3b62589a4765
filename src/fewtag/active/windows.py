"""The default strategy: a few words around the uncertain tokens that speak for the most text."""

from __future__ import annotations

import heapq
from collections.abc import Iterator

import numpy as np

from fewtag.crf import Lattice
from fewtag.tagger.encoder.inputs import folded_words
from fewtag.text.bio import TagSet
from fewtag.text.corpus import Corpus, ranges
from fewtag.text.tokenize import count_words

LEAST_COST = 5
_CANDIDATES_PER_WORD = 4
_FEWEST_CANDIDATES, _MOST_CANDIDATES = 2000, 4000
_LONGEST_SNAP = 12
_SAME_WORD = 0.6
_ASKED_BEFORE = 0.15
_RARITY = 0.15


def windows(
    corpus: Corpus,
    lattice: Lattice,
    tagset: TagSet,
    blocked: np.ndarray,
    judged: np.ndarray,
    budget: int,
    random: np.random.Generator,
    embeddings: np.ndarray | None,
) -> Iterator[tuple[int, int]]:
    """Yield token ranges, best first, until no open token is left."""
    _, words = folded_words(corpus)
    tags = lattice.viterbi()
    uncertainty = _uncertainty(lattice.marginals(), judged, words) * (1 + 0.02 * random.random(len(corpus))) + 1e-9
    frame = _Frame(corpus, tags, blocked)
    count = int(np.clip(_CANDIDATES_PER_WORD * budget, _FEWEST_CANDIDATES, _MOST_CANDIDATES))
    while (left := np.flatnonzero(~frame.taken)).size:
        candidates = left[np.argsort(-uncertainty[left], kind="stable")[:count]]
        likeness = _likeness(words[candidates], None if embeddings is None else embeddings[candidates])
        yield from _cover(candidates, uncertainty, likeness, frame)


def _uncertainty(marginals: np.ndarray, judged: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Return one less the margin between a token's two likeliest tags: more for rare labels, less for known words."""
    if marginals.shape[1] < 2:
        return np.ones(len(marginals))
    top = np.partition(marginals, -2, axis=1)[:, -2:]
    by_label = marginals[:, 1::2] + marginals[:, 2::2]
    seen = marginals[judged, 1::2].sum(axis=0) + 3
    rarity = (by_label @ (seen.mean() / seen) ** _RARITY) / (by_label.sum(axis=1) + 1e-9)
    asked = np.bincount(words[judged], minlength=words.max() + 1)[words]
    return (1 - top[:, 1] + top[:, 0]) * rarity / (1 + asked) ** _ASKED_BEFORE


def _likeness(words: np.ndarray, embeddings: np.ndarray | None) -> np.ndarray:
    """Return how far an answer about one token settles another, from 0 to 1."""
    likeness = (words[:, None] == words[None, :]) * np.float32(_SAME_WORD)
    if embeddings is not None:
        unit = embeddings.astype(np.float32)
        unit -= unit.mean(axis=0)
        unit /= np.linalg.norm(unit, axis=1, keepdims=True) + 1e-6
        cosines = np.maximum(unit @ unit.T, 0)
        np.maximum(likeness, cosines * cosines * cosines, out=likeness)
    np.fill_diagonal(likeness, 1)
    return likeness


def _cover(
    candidates: np.ndarray, uncertainty: np.ndarray, likeness: np.ndarray, frame: _Frame
) -> Iterator[tuple[int, int]]:
    """Yield windows by greedy facility location: each settles the most remaining uncertainty for its cost.

    Gains only fall as windows are taken, so one worked out earlier is an upper bound and few need working out
    again. The first are doubled, since a window reaches further than its one token.
    """
    weights = uncertainty[candidates].astype(np.float32)
    settled = np.zeros(len(candidates), np.float32)
    place = np.full(len(uncertainty), -1)
    place[candidates] = np.arange(len(candidates))
    queue = [(-2 * gain, row) for row, gain in enumerate((weights * (likeness @ weights)).tolist())]
    heapq.heapify(queue)
    while queue:
        _, row = heapq.heappop(queue)
        if frame.taken[candidates[row]]:
            continue
        first, stop, price = frame.around(int(candidates[row]), uncertainty)
        rows = place[first:stop]
        reach = likeness[rows[rows >= 0]].max(axis=0)
        gain = weights[row] * (np.maximum(reach - settled, 0) @ weights) * (LEAST_COST / price) ** 0.5
        if queue and gain < -queue[0][0]:
            heapq.heappush(queue, (-float(gain), row))
            continue
        np.maximum(settled, reach, out=settled)
        frame.taken[first:stop] = True
        yield first, stop


class _Frame:
    """Draws a window round a token: whole words, whole suggested entities, and nothing that is taken."""

    def __init__(self, corpus: Corpus, tags: np.ndarray, blocked: np.ndarray) -> None:
        self.taken = blocked.copy()
        self.boundaries = np.zeros(len(corpus) + 1, bool)
        self.boundaries[corpus.sentence_bounds] = True
        stands_alone = np.array([count_words(f"a{word[0]}") > 1 for word in corpus.vocabulary])[corpus.word_ids]
        opens_word = ~corpus.touches_previous() | stands_alone | np.roll(stands_alone, 1)
        self.word_numbers = np.cumsum(opens_word)
        self.edges = np.append(opens_word & ((tags == 0) | (tags % 2 == 1)), True)
        # A run with no edge in it for long, such as a link or a line of dashes, may be cut between any two words.
        places = np.flatnonzero(self.edges)
        long = np.diff(self.word_numbers[np.minimum(places, len(corpus) - 1)]) > 2 * _LONGEST_SNAP
        inside = ranges(places[:-1][long], places[1:][long])
        self.edges[inside] = opens_word[inside]

    def around(self, token: int, uncertainty: np.ndarray) -> tuple[int, int, int]:
        """Return the window and its cost. It grows toward the greater uncertainty while that costs nothing more."""
        first, stop = self._back(token + 1), self._forward(token)
        while True:
            options = []
            if not self.boundaries[first] and not self.taken[first - 1]:
                wider = self._back(first)
                options.append((uncertainty[wider:first].sum() + 0.01 / (token - wider + 1), wider, stop))
            if not self.boundaries[stop] and not self.taken[stop]:
                wider = self._forward(stop)
                options.append((uncertainty[stop:wider].sum() + 0.01 / (wider - token), first, wider))
            options = [option for option in options if self._words(*option[1:]) <= LEAST_COST]
            if not options:
                return first, stop, max(LEAST_COST, self._words(first, stop))
            _, first, stop = max(options)

    def _words(self, first: int, stop: int) -> int:
        return int(self.word_numbers[stop - 1] - self.word_numbers[first]) + 1

    def _back(self, place: int) -> int:
        place -= 1
        while not (self.edges[place] or self.boundaries[place] or self.taken[place - 1]):
            place -= 1
        return place

    def _forward(self, place: int) -> int:
        place += 1
        while not (self.edges[place] or self.boundaries[place] or self.taken[place]):
            place += 1
        return place


def random_windows(corpus: Corpus, blocked: np.ndarray, random: np.random.Generator) -> Iterator[tuple[int, int]]:
    """Yield windows of the same size around random tokens. They are the control that the default has to beat."""
    no_model = np.zeros(len(corpus), np.int32)
    frame = _Frame(corpus, no_model, blocked)
    for token in random.permutation(len(corpus)).tolist():
        if not frame.taken[token]:
            first, stop, _ = frame.around(token, no_model)
            frame.taken[first:stop] = True
            yield first, stop
