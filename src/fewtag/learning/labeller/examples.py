"""The entities that the labeller is shown: term matches, a program's spans and a person's answers."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fewtag.lexicon import Lexicon
from fewtag.tagger.features.terms import relabelled
from fewtag.text.bio import OUTSIDE, Evidence, TagSet, judgements
from fewtag.text.corpus import Corpus, TokenSpans, numbered, overlaps


@dataclass
class Clues:
    """What term lists and programs say of a text. It is incomplete, and some of it is wrong."""

    spans: TokenSpans
    same_case: np.ndarray
    """For each span, whether it has the list's own capitals."""
    ambiguous: np.ndarray
    """For each span, whether the list has its text under another label too."""
    read: np.ndarray
    """For each token, whether a program labelled the text that it is in."""
    excluded: np.ndarray
    """For each token, whether the list says that it is no entity."""

    @classmethod
    def of(cls, corpus: Corpus, tagset: TagSet, lexicon: Lexicon | None) -> Clues:
        """Where a program's span and a match overlap, the span stands."""
        said = judgements(corpus, tagset, by_person=False)
        tags = said.tags()
        spans, excluded = tagset.spans(tags), np.zeros(len(corpus), bool)
        if not lexicon:
            return cls(spans, np.ones(len(spans), bool), np.zeros(len(spans), bool), said.known, excluded)
        matches = lexicon.find(corpus)
        excluded[matches.spans[matches.spans.labels < 0].tokens()] = True
        spans = spans[~overlaps(spans, excluded)]
        matches = matches[(matches.spans.labels >= 0) & ~overlaps(matches.spans, tags != OUTSIDE)]
        both, order = spans.joined(relabelled(matches.spans, lexicon, tagset))
        same_case = np.concatenate([np.ones(len(spans), bool), matches.same_case])[order]
        ambiguous = np.concatenate([np.zeros(len(spans), bool), matches.ambiguous])[order]
        return cls(both, same_case, ambiguous, said.known, excluded)

    def __getitem__(self, which: np.ndarray) -> Clues:
        return replace(self, spans=self.spans[which], same_case=self.same_case[which], ambiguous=self.ambiguous[which])


@dataclass
class Examples:
    """Clues and answers together. Labels are numbered among those that have any example."""

    labels: np.ndarray
    """Each label's number in the tagger's tag set."""
    clues: Clues
    answers: Evidence
    positives: TokenSpans
    """The answers' entities, and the clues that no answer touches."""
    strings: np.ndarray
    """For each positive, a number that it shares with those of the same words and label."""
    weights: np.ndarray
    """For each positive. A string counts about once, however often it occurs."""

    @classmethod
    def of(cls, corpus: Corpus, words: np.ndarray, tagset: TagSet, clues: Clues, answers: Evidence) -> Examples:
        judged = tagset.spans(answers.tags())
        open_clues = clues[~overlaps(clues.spans, answers.known)]
        positives, order = judged.joined(open_clues.spans)
        # "will" for the listed "Will" is a far weaker example than "Will" is.
        trust = np.where(open_clues.same_case, 1, 0.2) * np.where(open_clues.ambiguous, 0.5, 1)
        forms = string_numbers(positives, corpus.word_ids)
        weights = np.concatenate([np.ones(len(judged)), trust])[order] / np.bincount(forms)[forms] ** 0.75
        labels, numbers = np.unique(positives.labels, return_inverse=True)
        clues = clues[np.isin(clues.spans.labels, labels)]
        clues.spans.labels = labels.searchsorted(clues.spans.labels)
        answers = Evidence(answers.allowed[:, tags_of(labels)], answers.weights)
        strings = string_numbers(positives, words)
        return cls(labels, clues, answers, replace(positives, labels=numbers), strings, weights.astype(np.float32))

    @property
    def tagset(self) -> TagSet:
        return TagSet(tuple(map(str, self.labels)))

    @property
    def string_labels(self) -> np.ndarray:
        return self.positives.labels[np.unique(self.strings, return_index=True)[1]]

    @property
    def programs_answers(self) -> Evidence:
        """Return the clues' tags where a program read the text, with a person's answers laid over them."""
        read = self.clues.read
        return Evidence.from_tags(self.tagset.tags(self.positives, len(read)), read, len(self.tagset))


def tags_of(labels: np.ndarray) -> np.ndarray:
    """Return the outside tag, and the two tags of each of these labels."""
    return np.concatenate([[OUTSIDE], (2 * labels[:, None] + [1, 2]).ravel()])


def string_numbers(spans: TokenSpans, words: np.ndarray) -> np.ndarray:
    """Return for each span a number that it shares with those of the same words and label."""
    return numbered((words[first:stop].tobytes(), label) for first, stop, label in spans)[1]
