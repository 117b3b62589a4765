"""A fixed vector for any word, from the vectors of its pieces in an encoder's vocabulary."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

import numpy as np
import regex
import tokenizers

from fewtag.text.corpus import Corpus, bounds_of
from fewtag.text.tokenize.characters import UNSPACED_SCRIPTS

TRAITS = 14
"""A vector begins with this many facts of spelling. Then come its pieces' sum, its last piece and its lower case."""
BRIEF = 48
"""Each of the last two takes this many columns."""
EDGES = 4
"""A token may touch the one before it, touch the one after it, begin a piece and end one."""
_MOST_PIECES = 6
_LONGEST_WORD = 60
_REMEMBERED_WORDS = 200_000
_UNSPACED_CHARACTER = regex.compile(rf"[{UNSPACED_SCRIPTS}\p{{Hangul}}]\p{{M}}*")


class PieceVectors:
    def __init__(self, tokenizer: str, table: np.ndarray, unit: int) -> None:
        """`tokenizer` is JSON for the tokenizers library. `table` is int8 in steps of 1 / `unit`, with a row for each
        piece and then one of zeros, and its most telling columns first."""
        try:
            self._tokenizer = tokenizers.Tokenizer.from_str(tokenizer)
        except Exception as error:  # The library raises nothing more specific.
            raise ValueError(f"the tokeniser cannot be read: {error}") from error
        self._tokenizer.encode_special_tokens = True
        self.tokenizer, self.table, self.unit = tokenizer, table, unit
        self._rows: dict[str, bytes] = {}

    @staticmethod
    def _spellings(word: str) -> tuple[str, ...]:
        """Return the ways of writing a word from which its usual one is chosen. A tie goes to the first."""
        if word.isupper():
            return word.capitalize(), word.lower(), word
        return word, word.capitalize() if word.islower() else word.lower()

    @staticmethod
    def _rarity(word: str, pieces: list[int]) -> tuple[int, int]:
        """Rank a spelling of the word: the usual one takes the fewest pieces, so "kevin" is read as "Kevin".

        Vocabularies list common words first, which settles a tie for a word whose own case says nothing.
        """
        return len(pieces), pieces[0] if len(pieces) == 1 and word.islower() else 0

    def _pieces(self, words: list[str]) -> dict[str, list[int]]:
        # As one text in parts: encoding a batch would start threads, which a forked process cannot use.
        parts = [" " + word[:_LONGEST_WORD].encode(errors="replace").decode() for word in words]
        encoding = self._tokenizer.encode(parts, is_pretokenized=True, add_special_tokens=False)
        pieces: list[list[int]] = [[] for _ in words]
        for piece, word in zip(np.minimum(encoding.ids, len(self.table) - 1).tolist(), encoding.word_ids, strict=True):
            pieces[word or 0].append(piece)
        return dict(zip(words, pieces, strict=True))

    def _described(self, words: list[str]) -> dict[str, bytes]:
        """Return each word's int32 traits, last piece, lower case's only piece, and first pieces. -1 is none."""
        forms = list(map(self._spellings, words))
        pieces = self._pieces(list({*chain.from_iterable(forms), *map(str.lower, words)}))
        rows = []
        for word, spellings in zip(words, forms, strict=True):
            usual = min(spellings, key=lambda form: self._rarity(word, pieces[form]))
            own, lower = pieces[usual], pieces[word.lower()]
            rows.append(
                (
                    *(True, word[:1].isupper(), word.isupper(), word.islower(), word.istitle(), usual[:1].isupper()),
                    *(word.isalpha(), word.isdigit(), word.isalnum(), len(word) == 1),
                    *(len(own) == 1, len(own) > 2, len(lower) < len(own), len(lower) > len(own)),
                    own[-1] if len(own) > 1 else -1,
                    lower[0] if len(lower) == 1 else -1,
                    *(own + [-1] * _MOST_PIECES)[:_MOST_PIECES],
                )
            )
        return dict(zip(words, map(bytes, np.array(rows, np.int32)), strict=True))

    def of_tokens(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the distinct vectors, each token's row among them, and its bool `EDGES`.

        A character of an unspaced script has the vector of the piece that it lies in, and its own as the last piece.
        """
        corpus = corpus.compacted()
        words, rows = corpus.vocabulary, corpus.word_ids.astype(np.int64)
        described = self._descriptions(words)
        edges = np.zeros((len(corpus), EDGES), bool)
        edges[:, 0] = corpus.touches_previous()
        edges[:, 1] = np.roll(edges[:, 0], -1)
        partial = np.array([not word.isascii() and bool(_UNSPACED_CHARACTER.fullmatch(word)) for word in words])[rows]
        if partial.any():
            joined = (edges[:, 0] & np.roll(partial, 1))[partial]
            pieces, edges[partial, 2:] = self._pieces_under([words[row] for row in rows[partial].tolist()], joined)
            pairs, inverse = np.unique(rows[partial] * len(self.table) + pieces, return_inverse=True)
            within = described[pairs // len(self.table)]
            within[:, TRAITS] = np.where(within[:, TRAITS] < 0, within[:, TRAITS + 2], within[:, TRAITS])
            within[:, TRAITS + 2], within[:, TRAITS + 3 :] = pairs % len(self.table), -1
            described, rows[partial] = np.vstack([described, within]), len(words) + inverse
        return self._vectors(described), rows, edges

    def _pieces_under(self, tokens: list[str], joined: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the piece in which each token begins, and whether the two begin together and end together."""
        text = "".join([token if glued else " " + token for token, glued in zip(tokens, joined.tolist(), strict=True)])
        encoding = self._tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False)
        lengths = np.fromiter(map(len, tokens), np.int64)
        ends = bounds_of(lengths + ~joined)[1:]
        starts, none = ends - lengths, len(self.table) - 1
        offsets = np.fromiter(chain(*encoding.offsets, (len(text), len(text))), np.int64).reshape(-1, 2)
        under = np.searchsorted(offsets[:, 1], starts, side="right")
        covered = offsets[under, 0] <= starts
        pieces = np.where(covered, np.minimum([*encoding.ids, none], none)[under], none)
        begins = ~joined | (offsets[under, 0] == starts)
        return pieces, np.column_stack([begins, offsets[under, 1] <= ends])

    def of(self, words: Sequence[str]) -> np.ndarray:
        return self._vectors(self._descriptions(words))

    def _descriptions(self, words: Sequence[str]) -> np.ndarray:
        if len(self._rows) > _REMEMBERED_WORDS:
            self._rows = {}
        known = self._rows  # Another thread may replace it meanwhile.
        if new := [word for word in words if word not in known]:
            known.update(self._described(new))
        return np.frombuffer(b"".join([known[word] for word in words]), np.int32).reshape(len(words), -1)

    def _vectors(self, rows: np.ndarray) -> np.ndarray:
        """Return float32 in the table's steps: a row for each word, and one of zeros for beyond a sentence's edges."""
        last, lower, pieces = rows[:, TRAITS], rows[:, TRAITS + 1], rows[:, TRAITS + 2 :]
        counts, sums = (pieces >= 0).sum(axis=1), self.table[pieces[:, 0]].astype(np.int16)
        for place in range(1, counts.max()):
            longer = np.flatnonzero(counts > place)
            sums[longer] += self.table[pieces[longer, place]]
        width, brief = self.table.shape[1], self.table[:, :BRIEF]
        vectors = np.zeros((len(rows) + 1, TRAITS + width + 2 * brief.shape[1]), np.float32)
        vectors[:-1, :TRAITS] = rows[:, :TRAITS] * 2 * self.unit
        np.divide(sums, np.sqrt(np.maximum(counts, 1), dtype=np.float32)[:, None], out=vectors[:-1, TRAITS:][:, :width])
        vectors[:-1, TRAITS + width :] = np.hstack([brief[last], brief[lower]])
        return vectors
