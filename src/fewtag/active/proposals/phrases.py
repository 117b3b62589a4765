"""The strings of a text that could be whole names, found with no list and no label."""

from dataclasses import dataclass

import numpy as np
import regex
import scipy.sparse

from fewtag.errors import FewtagError
from fewtag.learning.labeller.space import line_starts
from fewtag.lexicon import fold_all
from fewtag.tagger.encoder.inputs import principal_components, unit
from fewtag.text.corpus import Corpus, TokenSpans, bounds_of, overlaps, ranges
from fewtag.text.tokenize import count_words

_MOST_TOKENS = 7
_MOST_CHARACTERS = 100
_COMPONENTS = 128
ENGLISH_FUNCTION_WORDS = frozenset(
    """a about after all also am an and another any are as at be because been before being between both but by can
    could did do does during each either for from had has have he her here him his how however i if in into is it its
    many may me more most much must my no nor not of on only onto or other our over per shall she should since so some
    such than that the their them then there these they this those through to under until upon us very via was we were
    what when where whether which while who whose why will with within without would you your""".split()
)
_COMMONEST_WORDS = 60
_SHORT_WORD = regex.compile(r"\p{Ll}{1,4}")
_HIRAGANA = regex.compile(r"\p{Hiragana}+")
_KATAKANA = regex.compile(r"[\p{Katakana}ー]+")
_JOINERS = frozenset("-‐/&'’+_・")
_UNIT_SIGNS = frozenset("\"'%″°")

# Each trait's weight in the log-odds that a phrase which touches a name is the whole of it: a logistic regression.
_WEIGHTS = {
    "log count": 0.6,
    "one token": -1.2,
    "further words": -0.7,
    "capitalised": 1.7,
    "has a number": -0.6,
    "function word between capitals": -0.8,
    "other function word": -1.0,
    "cuts a run of capitals": -2.9,
    "cuts a compound": -0.3,
    "cuts a word": -1.4,
    "content word before": -0.3,
    "same word before": -1.3,
    "same word after": -1.0,
    "cosine across its start": -3.4,
    "cosine across its end": -4.1,
    "least cosine inside": 7.6,
}
_INTERCEPT = -2.0
_USUAL_COSINE_INSIDE = 0.7


@dataclass
class Phrases:
    """A phrase stands for all the runs of tokens that spell it, in any capitals."""

    firsts: np.ndarray
    stops: np.ndarray
    """These bound the occurrence that looks most like a whole name, of those in the commonest capitals."""
    counts: np.ndarray
    traits: np.ndarray
    """This has shape (phrases, traits), and is the mean over the occurrences."""
    wholeness: np.ndarray
    """These are the log-odds of having a name's edges, whether or not the phrase is of any kind that is wanted."""
    contexts: np.ndarray
    """These are unit vectors, from the mean of the tokens' vectors over the occurrences."""

    @property
    def capitalised(self) -> np.ndarray:
        return self.traits[:, list(_WEIGHTS).index("capitalised")]


def find_phrases(corpus: Corpus, vectors: np.ndarray, english: bool, limit: int) -> Phrases:
    """Return the `limit` phrases that are likeliest to be whole names. `vectors` has shape (tokens, width)."""
    vectors = _directions(vectors)
    tokens = _Tokens(corpus, vectors, english)
    firsts, stops, phrases = tokens.runs()
    if not len(firsts):
        raise FewtagError("The text has no words that could be names. Give more of it.")
    traits, weights = tokens.traits(firsts, stops, phrases), np.array(list(_WEIGHTS.values()))
    counts = np.bincount(phrases)
    # Within one phrase, the sum of the word ids tells its spellings apart.
    totals = bounds_of(corpus.word_ids)
    spellings = _group_sizes((totals[stops] - totals[firsts]) * len(counts) + phrases)
    by_phrase = np.lexsort((-traits @ weights, -spellings, phrases))
    best, shares = by_phrase[bounds_of(counts)[:-1]], 1 / counts[phrases]
    means = scipy.sparse.csr_array((shares[by_phrase], by_phrase, bounds_of(counts)), (len(counts), len(firsts)))
    traits = means @ traits
    kept = np.argsort(-traits @ weights, kind="stable")[:limit]
    lengths = stops - firsts
    pooling = scipy.sparse.csr_array(
        (np.repeat(1 / lengths, lengths), ranges(firsts, stops), bounds_of(lengths)), (len(firsts), len(corpus))
    )
    pooled = (means[kept] @ pooling).astype(np.float32) @ vectors
    best, wholeness = best[kept], traits[kept] @ weights + _INTERCEPT
    return Phrases(firsts[best], stops[best], counts[kept], traits[kept], wholeness, unit(pooled - pooled.mean(0)))


def _directions(vectors: np.ndarray) -> np.ndarray:
    """Return unit vectors of partly whitened principal components, whose cosines no few dimensions can dominate."""
    values = vectors.astype(np.float32)
    values -= values.mean(0)
    values /= np.maximum(values.std(0), 0.02)
    axes, spreads = principal_components(values, _COMPONENTS)
    return unit(values @ (axes / spreads**0.25))


class _Tokens:
    def __init__(self, corpus: Corpus, vectors: np.ndarray, english: bool) -> None:
        self.corpus = corpus
        self.words = np.unique(np.array(fold_all(corpus.vocabulary), object), return_inverse=True)[1][corpus.word_ids]
        self.boundary = np.append(line_starts(corpus), True)
        self.boundary[corpus.sentence_bounds] = True
        # Whether a token continues the word before it. A Chinese or Japanese character is a word by itself.
        alone = corpus.spelt(lambda word: count_words(f"a{word[0]}") > 1)
        self.glued = (corpus.starts == np.roll(corpus.ends, 1)) & ~(self.boundary[:-1] | alone | np.roll(alone, 1))
        mark = corpus.spelt(lambda word: not any(map(str.isalnum, word)))
        after_number = np.roll(corpus.spelt(lambda word: word[-1].isnumeric()), 1)
        self.sign = corpus.spelt(_UNIT_SIGNS.__contains__) & self.glued & after_number
        self.mark = mark & ~self.sign
        self.infix = mark & self.glued & np.roll(self.glued & ~mark, -1) & ~np.roll(mark, 1)
        self.joiner = corpus.spelt(_JOINERS.__contains__) | self.infix
        self.function = _function_words(corpus, english)
        self.content = ~self.function & ~self.mark
        # A capital that opens a sentence counts if the word mostly has one inside sentences, or else leads to another.
        upper, inner = corpus.capitalised(), ~self.boundary[:-1]
        leads = np.roll(upper & inner, -1)
        usual = np.bincount(self.words, inner * (2 * upper - 1))[self.words] + leads > 0
        katakana = corpus.spelt(lambda word: bool(_KATAKANA.fullmatch(word)))
        self.capital = upper & (inner | usual) & self.content | katakana
        # Capitals say nothing in a text that has them on most words, as titles do.
        share = (upper & inner & self.content).sum() / max(1, (inner & self.content).sum())
        self.worth_of_capitals = np.clip(2 - 3 * share, 0, 1)
        self.cosines = np.pad(np.einsum("ij,ij->i", vectors[1:], vectors[:-1]), 1) * ~self.boundary

    def runs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the first token, the stop and the phrase of each run that begins and ends with a content word."""
        corpus, breaks, boundaries = self.corpus, self.mark & ~self.joiner, bounds_of(self.boundary)
        found, spellings = [], np.zeros(len(corpus), np.int64)
        for length in range(1, min(_MOST_TOKENS, len(corpus)) + 1):
            firsts = np.arange(len(corpus) - length + 1)
            stops = firsts + length
            longer = spellings[firsts] * len(corpus.vocabulary) + self.words[stops - 1]
            spellings = np.unique(longer, return_inverse=True)[1]
            kept = (self.content & ~self.sign)[firsts] & self.content[stops - 1] & ~_holds(breaks, firsts, stops)
            kept &= boundaries[stops] == boundaries[firsts + 1]
            kept &= corpus.ends[stops - 1] - corpus.starts[firsts] <= _MOST_CHARACTERS
            found.append(np.stack([firsts, stops, spellings + length * len(corpus)])[:, kept])
        firsts, stops, keys = np.concatenate(found, axis=1)
        return firsts, stops, np.unique(keys, return_inverse=True)[1]

    def traits(self, firsts: np.ndarray, stops: np.ndarray, phrases: np.ndarray) -> np.ndarray:
        """Describe each run, in shape (runs, traits)."""
        lasts, after = stops - 1, stops % len(self.corpus)
        counts, words = np.bincount(phrases)[phrases], np.cumsum(~self.glued)

        def beside(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return mask[firsts - 1] & ~self.boundary[firsts], mask[after] & ~self.boundary[stops]

        def shared(neighbours: np.ndarray, counted: np.ndarray) -> np.ndarray:
            """Find the share of the phrase's occurrences that have this same neighbour, besides this one."""
            keys = np.where(counted, phrases * len(self.corpus.vocabulary) + self.words[neighbours], -1)
            return counted * (_group_sizes(keys) - 1) / counts

        capital_before, capital_after = beside(self.capital)
        content_before, content_after = beside(self.content)
        letters_before, letters_after = beside(~self.mark | self.infix)
        cuts_capitals = capital_before & self.capital[firsts] | capital_after & self.capital[lasts]
        capitalised, has_function = self.capital[firsts] & self.capital[lasts], _holds(self.function, firsts, stops)
        inside = np.min([self.cosines[np.minimum(firsts + step, lasts)] for step in range(1, _MOST_TOKENS)], axis=0)
        traits = {
            "log count": np.log(counts),
            "one token": firsts == lasts,
            "further words": words[lasts] - words[firsts],
            "capitalised": self.worth_of_capitals * capitalised,
            "has a number": _holds(self.corpus.spelt(lambda word: word[0].isnumeric()), firsts, stops),
            "function word between capitals": has_function & capitalised,
            "other function word": has_function & ~capitalised,
            "cuts a run of capitals": self.worth_of_capitals * cuts_capitals,
            "cuts a word": letters_before & self.glued[firsts] | letters_after & self.glued[after],
            "cuts a compound": np.logical_or(*beside(self.joiner)),
            "content word before": content_before,
            "same word before": shared(firsts - 1, content_before),
            "same word after": shared(after, content_after),
            "cosine across its start": self.cosines[firsts],
            "cosine across its end": self.cosines[stops],
            "least cosine inside": np.where(firsts == lasts, _USUAL_COSINE_INSIDE, inside),
        }
        return np.column_stack([traits[name] for name in _WEIGHTS])


def _group_sizes(keys: np.ndarray) -> np.ndarray:
    _, inverse, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    return sizes[inverse]


def _holds(mask: np.ndarray, firsts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    return overlaps(TokenSpans(firsts, stops, firsts), mask)


def _function_words(corpus: Corpus, english: bool) -> np.ndarray:
    """Outside English, these are taken to be hiragana and the commonest short words in lower case."""
    if english:
        # "US" and "IT" are names.
        return corpus.spelt(lambda word: word[0].lower() + word[1:] in ENGLISH_FUNCTION_WORDS)
    commonest = np.argsort(-np.bincount(corpus.word_ids), kind="stable")[:_COMMONEST_WORDS]
    short = {word for word in map(corpus.vocabulary.__getitem__, commonest) if _SHORT_WORD.fullmatch(word)}
    return corpus.spelt(lambda word: word.lower() in short or bool(_HIRAGANA.fullmatch(word)))
