"""A corpus's words as arrays of folded characters and their shapes, which is what the feature kernels read."""

import unicodedata

import numpy as np

from fewtag.text.corpus import Corpus
from fewtag.text.tokenize.characters import code_points

CASELESS, SCRIPTS = 0xE000, 0x1000
_characters = np.zeros((0x110000, 2), np.int32)
"""This has the folded form and the shape of each character met so far."""


def _fold(character: str) -> str:
    return "0" if character.isdecimal() else unicodedata.normalize("NFKC", character).lower()[0]


def _shape(character: str) -> str:
    """Return X, x or 0; for a script without case, a letter that stands for it; otherwise the character."""
    if character.isalpha() and not (character.isupper() or character.islower()):
        script = unicodedata.name(character, "CJK").split()[0]
        return chr(CASELESS + sum(place * code for place, code in enumerate(script.encode(), 1)) % SCRIPTS)
    is_mark = unicodedata.category(character)[0] == "M"
    return "X" if character.isupper() else "x" if character.islower() or is_mark else _fold(character)


def spelt(corpus: Corpus) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the vocabulary's characters (characters, 2), each word's length, and each token's word."""
    if len(corpus.vocabulary) > len(corpus):  # A few sentences taken from a large corpus.
        corpus = corpus.compacted()
    vocabulary, codes = corpus.vocabulary, code_points("".join(corpus.vocabulary))
    text = _characters.take(codes, axis=0)
    if np.count_nonzero(text) < text.size:
        for code in np.flatnonzero(np.bincount(codes[text[:, 0] == 0])).tolist():
            _characters[code] = ord(_fold(chr(code))) or 1, ord(_shape(chr(code))) or 1
        text = _characters.take(codes, axis=0)
    # One more word, the empty one, stands beyond a sentence's edges.
    lengths = np.fromiter(map(len, [*vocabulary, ""]), np.int64, len(vocabulary) + 1)
    return text, lengths, corpus.word_ids.astype(np.int32, copy=False)
