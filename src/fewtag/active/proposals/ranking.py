"""Ranking a text's phrases for each label: first by the label's name, then by what a person ticks."""

import heapq
import random
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import scipy.optimize
from scipy.special import expit, softmax

from fewtag.active.proposals.phrases import find_phrases
from fewtag.active.proposals.priors import Priors
from fewtag.errors import FewtagError
from fewtag.learning.audit.rows import PROPOSED, Row, example
from fewtag.learning.sampling import sample
from fewtag.learning.settings import NO_ENCODER
from fewtag.lexicon import Term, fold_all
from fewtag.tagger.encoder import Encoder, choice
from fewtag.tagger.encoder.cache import VectorCache
from fewtag.tagger.encoder.inputs import unit
from fewtag.tagger.encoder.meanings import SentenceEncoder
from fewtag.text.corpus import Corpus
from fewtag.text.records import Record
from fewtag.text.tokenize import tokenize

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SAMPLE_TOKENS = 30_000
_SAMPLE_CHARACTERS = 8 * _SAMPLE_TOKENS
_PHRASES = 4_000
_TERMS_A_LABEL = 100
_SHARPNESS = 20

# These say how far ticks may move the prior: each is the standard deviation of some weights.
_CONTEXT_SCALE, _MEANING_SCALE, _TRAIT_SCALE = 2.5, 2.0, 0.5
# A tagger takes a list for a fair sample of the names, and from a list of near twins it learns only that narrow kind.
# So once a label has ticks, odds above these count for little, and a string gains by being common and unlike them.
_ENOUGH_ODDS, _FREQUENCY = -0.7, 0.3
_LIKE_A_TICK, _LIKE_A_PROPOSAL, _MOST_FOR_SAMENESS = 2.0, 2.5, 4.0


class Proposer:
    """This reads a sample of the text once. Each call of `propose` is then quick, and remembers no ticks."""

    def __init__(self, records: Iterable[Record], encoder: str | None = None) -> None:
        """`encoder` reads the text, as in training. If it is RoBERTa, it is also asked to fill in blanks."""
        if encoder == NO_ENCODER:
            raise FewtagError("Proposing terms needs a pretrained encoder, and not none. Name one with --encoder.")
        corpus = self._corpus = _sampled(records)
        usual = choice.choose(corpus)
        encoder, english = encoder or usual, usual == choice.ENGLISH
        phrases = self._phrases = find_phrases(corpus, Encoder(encoder).encode(corpus), english, _PHRASES)
        self._texts = [" ".join(text.split()) for text in map(corpus.text_of, phrases.firsts, phrases.stops)]
        self._keys = fold_all(self._texts)
        self._rows = {key: row for row, key in reversed(list(enumerate(self._keys)))}
        sentence_encoder = SentenceEncoder(ENGLISH if english else MULTILINGUAL)
        self._priors = Priors(phrases, self._texts, sentence_encoder, encoder if encoder == choice.ENGLISH else None)

    def forget(self) -> None:
        """Delete the text's vectors from the encoder's cache."""
        VectorCache().forget(record.text for record in self._corpus.records)

    def propose(
        self, labels: Mapping[str, str], count: int, listed: Iterable[Term] = (), shown: Iterable[Term] = ()
    ) -> list[Row]:
        """Return up to `count` new strings for each label, best first. `labels` maps names to lines of guidance.

        `listed` terms are right for their label and wrong for the others. A string that was `shown` for a label and
        is not listed is wrong for it. A logistic regression for each label learns from these how to amend the prior.
        """
        terms, seen, size = [term for term in listed if not term.regex], list(shown), len(self._texts)
        known = dict(zip(fold_all([term.text for term in terms]), terms, strict=True))
        passed = list(zip(fold_all([term.text for term in seen]), seen, strict=True))
        examples = self._examples(known)
        absent = [key for key in examples if key not in self._rows]
        rows = self._rows | {key: size + index for index, key in enumerate(absent)}
        features, positions, nearest = self._described([known[key].text for key in absent])

        scores, sameness = {}, {}
        for label, prior in zip(labels, self._priors.odds(labels), strict=True):
            verdicts = {key: False for key, term in passed if term.label == label and key in self._rows}
            verdicts |= {key: known[key].label == label for key in examples}
            judged, right = np.array([rows[key] for key in verdicts], int), np.array(list(verdicts.values()), bool)
            weights = _amendment(features[judged], np.append(prior, nearest @ prior)[judged], right)
            score = prior + features[:size] @ weights
            if right.any():
                score = _FREQUENCY * np.log(self._phrases.counts) - np.logaddexp(0, _ENOUGH_ODDS - score)
            sameness[label] = _LIKE_A_TICK * (np.maximum(positions[:size] @ positions[judged[right]].T, 0) ** 4).sum(1)
            closed = [key in known or key in verdicts or self._rows[key] != row for row, key in enumerate(self._keys)]
            scores[label] = np.where(closed, -np.inf, score)
        return self._in_turns(scores, sameness, count)

    def _examples(self, known: dict[str, Term]) -> list[str]:
        """Choose the terms to learn from. Of a long list, those that are in the text come first."""
        by_label = defaultdict(list)
        for key in sorted(known, key=lambda key: key not in self._rows):
            by_label[known[key].label].append(key)
        return [key for keys in by_label.values() for key in keys[:_TERMS_A_LABEL]]

    def _described(self, absent: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the features and positions of the phrases and then of these terms, and the terms' nearest phrases.

        A term that is not among the phrases has only its meaning, and takes the rest from those that mean the like.
        """
        priors, phrases = self._priors, self._phrases
        meanings = priors.meanings_of(absent)
        nearest = softmax(_SHARPNESS * meanings @ priors.meanings.T, axis=1)
        contexts, traits, positions = (
            np.vstack([own, nearest @ own]) for own in (phrases.contexts, phrases.traits, priors.positions)
        )
        features = [
            _CONTEXT_SCALE * unit(contexts),
            _MEANING_SCALE * np.vstack([priors.meanings, meanings]),
            _TRAIT_SCALE * (traits - traits.mean(0)),
            np.ones(len(traits)),
        ]
        return np.column_stack(features), positions, nearest

    def _in_turns(self, scores: dict[str, np.ndarray], sameness: dict[str, np.ndarray], count: int) -> list[Row]:
        """The labels take turns, so that no string stands under two. Each choice makes its like less attractive."""
        chosen: dict[str, list[Row]] = {label: [] for label in scores}
        taken, positions = np.zeros(len(self._texts), bool), self._priors.positions
        for _ in range(min(count, len(self._texts))):
            for label, own in scores.items():
                own[taken] = -np.inf
                row = int((own - _MOST_FOR_SAMENESS * np.tanh(sameness[label] / _MOST_FOR_SAMENESS)).argmax())
                if np.isfinite(own[row]):
                    taken[row] = True
                    sameness[label] += _LIKE_A_PROPOSAL * np.maximum(positions @ positions[row], 0) ** 2
                    context = example(self._corpus, self._phrases.firsts[row], self._phrases.stops[row])
                    occurrences = int(self._phrases.counts[row])
                    chosen[label].append(Row(self._texts[row], label, PROPOSED, occurrences, example=context))
        return [row for rows in chosen.values() for row in rows]


def _amendment(features: np.ndarray, offsets: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Fit a logistic regression with these offsets, and a standard normal prior on each weight."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = offsets + features @ weights
        value = (np.logaddexp(0, odds) - right * odds).sum() + weights @ weights / 2
        return value, (expit(odds) - right) @ features + weights

    return scipy.optimize.minimize(loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B", tol=1e-5).x


def _sampled(records: Iterable[Record]) -> Corpus:
    """Draw the same sample each time, holding little more than it in memory."""
    draw, size = random.Random(0).random, 0
    kept: list[tuple[float, int, Record]] = []
    for position, record in enumerate(records):
        if record.text.strip():
            heapq.heappush(kept, (draw(), position, replace(record, spans=None, review=None)))
            size += len(record.text)
            while size - len(kept[0][2].text) > _SAMPLE_CHARACTERS:
                size -= len(heapq.heappop(kept)[2].text)
    corpus = tokenize([record for _, _, record in sorted(kept, key=lambda each: each[1])])
    if not len(corpus):
        raise FewtagError("The input has no text to look for terms in.")
    return corpus.take(sample(corpus, np.zeros(len(corpus), bool), None, _SAMPLE_TOKENS, 0))
