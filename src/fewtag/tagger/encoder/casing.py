"""Capitals for sentences that have lost them: headlines in upper case, chat in lower case.

A cased encoder reads such text badly. Its own vocabulary shows how each word is usually written.
"""

from collections.abc import Callable

import numpy as np

from fewtag.text.corpus import Corpus

PieceIds = Callable[[list[str]], list[list[int]]]


def in_caseless_sentence(corpus: Corpus) -> np.ndarray:
    """Mask the tokens in whose sentence all the letters have the same case."""
    has_upper = corpus.capitalised()
    has_lower = corpus.spelt(lambda word: word != word.upper())
    firsts = corpus.sentence_bounds[:-1]
    caseless = np.logical_or.reduceat(has_upper, firsts) != np.logical_or.reduceat(has_lower, firsts)
    return np.repeat(caseless, np.diff(corpus.sentence_bounds))


def recased(corpus: Corpus, piece_ids: PieceIds) -> tuple[list[str], np.ndarray]:
    """Return a vocabulary and word ids in which each word of a caseless sentence has its usual case."""
    caseless = in_caseless_sentence(corpus)
    distinct, inverse = np.unique(corpus.word_ids[caseless], return_inverse=True)
    word_ids = corpus.word_ids.copy()
    word_ids[caseless] = len(corpus.vocabulary) + inverse
    return corpus.vocabulary + usual_forms([corpus.vocabulary[word] for word in distinct], piece_ids), word_ids


def usual_forms(words: list[str], piece_ids: PieceIds) -> list[str]:
    """Return the spelling of each word that takes the fewest pieces.

    Between whole words the commoner wins, and vocabularies list common words first. A word that is split either way
    is rare, and so more likely a name.
    """
    forms = [form for word in words for form in (word.capitalize(), word.lower(), word.upper())]
    pieces = piece_ids([f" {form}" for form in forms])
    costs = [(len(ids), ids[0] if len(ids) == 1 else 0) for ids in pieces]
    usual = []
    for index, word in enumerate(words):
        title, lower, upper = 3 * index, 3 * index + 1, 3 * index + 2
        uncased_encoder = pieces[title] == pieces[lower]
        usual.append(word if uncased_encoder else forms[min(title, lower, upper, key=costs.__getitem__)])
    return usual
