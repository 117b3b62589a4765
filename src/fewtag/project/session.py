"""One round of learning: a snapshot of the project, the model fitted to it, and what that model wants to know."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from fewtag import active
from fewtag.active.pool import Pool
from fewtag.crf import Lattice
from fewtag.errors import FewtagError
from fewtag.learning.learner import Fit, Learner
from fewtag.learning.settings import NO_ENCODER, Settings
from fewtag.lexicon import Lexicon
from fewtag.project import derived
from fewtag.project.store import Store, log
from fewtag.project.store.queue import Question, TermProposal
from fewtag.project.window import Window
from fewtag.text.bio import Evidence
from fewtag.text.corpus import Corpus, ranges
from fewtag.text.judgement import Judgement, keys_of, overlapping
from fewtag.text.pieces import Place
from fewtag.text.records import Span
from fewtag.text.tokenize import count_words

_DRAFT_WORDS = 20_000
_LEAST_DOUBT = 0.05


@dataclass
class Material:
    """This is costly to prepare, and stays the same from one answer to the next."""

    version: int
    window: Window
    outside: set[tuple[int, int]]
    """These are the answers beyond the window, each with a passage that it reaches into."""
    pool: Pool
    labels: list[str]
    lexicon: Lexicon | None
    settings: Settings
    workspace: Path | None

    @classmethod
    def of(
        cls, store: Store, draft: bool, entries: list[log.Entry], judged: list[tuple[int, int]], earlier: Self | None
    ) -> Self:
        """Prepare the material, unless the `earlier` one still holds. `judged` pairs entries with their passages."""
        labels, settings, version, folder = (
            store.labels.names,
            store.settings(),
            store.get("material"),
            store.path.parent,
        )
        if not labels:
            raise FewtagError(f"The project has no labels. Give some with: fewtag add {folder} --labels A,B")
        if draft:
            settings = replace(settings, encoder=NO_ENCODER, sample_words=min(settings.sample_words, _DRAFT_WORDS))
        if earlier and (earlier.version, earlier.settings) != (version, settings):
            earlier = None
        lexicon = earlier.lexicon if earlier else store.terms.lexicon()
        window = Window.of(store, settings.sample_words, lexicon, earlier.window if earlier else None)
        answers = {entry.id: entry for entry in entries if not entry.skipped}
        outside = {(answer, at) for answer, at in judged if answer in answers and at not in window.passages}
        if earlier and (earlier.window.passages, earlier.outside) == (window.passages, outside):
            earlier.window = window
            return earlier
        passages = sorted(window.passages | {at for _, at in outside})
        in_window = [passage in window.passages for passage in passages]
        pool = Pool(list(store.documents.pieces(passages)), in_window, log.places_of(answers.values()))
        if not len(pool.corpus):
            raise FewtagError(f"The project has no text. Add some with: fewtag add {folder} INPUT...")
        workspace = derived.workspace(store) / ("draft" if draft else "learner") if store.writable else None
        return cls(version, window, outside, pool, labels, lexicon, settings, workspace)

    @cached_property
    def learner(self) -> Learner:
        return Learner(self.pool.corpus, self.labels, self.lexicon, self.settings, self.workspace)

    def matches(self, corpus: Corpus) -> list[list[Span]]:
        return self.lexicon.annotate(corpus) if self.lexicon else [[] for _ in corpus.records]


@dataclass
class Round:
    material: Material
    revision: int
    removals: int
    entries: list[log.Entry]
    """These are the answers and skips outside the test sample."""
    llm_entries: list[log.Entry]
    """A language model's answers reach the learner in the pool's records, as a program's spans."""
    words_judged: int
    assigned: Sequence[Place] = ()

    @cached_property
    def evidence(self) -> Evidence:
        return self.material.pool.evidence(log.in_force(self.entries), self.material.learner.tagset)

    @cached_property
    def fit(self) -> Fit:
        """This fit is published, downloaded and scored."""
        return self.material.learner.fit(self.evidence)

    @cached_property
    def quick_fit(self) -> Fit:
        """This fit is enough to choose questions with, while a person waits."""
        return self.material.learner.fit(self.evidence, quick=True)

    @cached_property
    def blocked(self) -> np.ndarray:
        judged = [(d, *each) for d, known in log.in_force(self.entries).items() for each in known.ranges]
        skipped = log.places_of(entry for entry in self.entries if entry.skipped)
        return self.material.pool.covering([*judged, *skipped, *self.assigned])

    def questions(
        self, words: int, strategy: str = "default", seed: int | None = None, nbest: int = 10, fit: Fit | None = None
    ) -> list[Question]:
        """Choose questions, by the quick fit unless given another. Suggestions agree with the answers so far."""
        learner, fit = self.material.learner, fit or self.quick_fit
        chosen = active.select(
            fit.corpus,
            fit.lattice,
            learner.tagset,
            blocked=self.blocked,
            evidence=self.evidence,
            words=words,
            strategy=strategy,
            seed=self.material.settings.seed if seed is None else seed,
            nbest=nbest,
            embeddings=learner.embeddings(),
        )
        firsts, stops = np.array([(each.first, each.stop) for each in chosen], np.int64).reshape(-1, 2).T
        return self._tagged(firsts, stops, fit, fit.lattice.restricted(self.evidence.allowed))

    def sentences(self, words: int, avoided: Iterable[Place]) -> list[Place]:
        """Choose at most `words` words for a language model: the sentences of the best questions that none has read."""
        pool = self.material.pool
        asked = replace(self, assigned=[*log.places_of(self.llm_entries), *avoided]).questions(words)
        firsts, _ = pool.tokens_at(place for place, _ in asked)
        chosen = []
        for sentence in dict.fromkeys(pool.corpus.sentence_of(firsts).tolist()):
            first, stop = pool.corpus.sentence_bounds[sentence : sentence + 2].tolist()
            if (price := count_words(pool.corpus.text_of(first, stop))) <= words:
                chosen.append(pool.place(first, stop))
                words -= price
        return chosen

    def opening_questions(self, count: int) -> list[Question]:
        """Choose sentences to start on before there is any model, those with a term in them first."""
        pool = self.material.pool
        matches = self.material.matches(pool.corpus)
        matched = pool.covering(
            (piece.document, piece.start + span.start, piece.start + span.end)
            for piece, spans in zip(pool.pieces, matches, strict=True)
            for span in spans
        )
        bounds = pool.corpus.sentence_bounds
        blocked, has_term = (np.logical_or.reduceat(mask, bounds[:-1]) for mask in (self.blocked, matched))
        free = np.random.default_rng(self.material.settings.seed).permutation(np.flatnonzero(~blocked))
        chosen = free[np.argsort(~has_term[free], kind="stable")][:count]
        return [self._with_spans(bounds[each], bounds[each + 1], matches, matches) for each in chosen]

    def term_questions(self, limit: int, fit: Fit | None = None) -> list[TermProposal]:
        material, fit = self.material, fit or self.quick_fit
        found = active.term_questions(
            fit.corpus, fit.lattice, fit.tagger.tagset, blocked=self.blocked, lexicon=material.lexicon, limit=limit
        )
        return [
            TermProposal(each.text, each.label, each.score, each.count, material.pool.places(each.occurrences))
            for each in found
        ]

    def doubts(self) -> list[tuple[int, float, list[Span]]]:
        """Return each answer that the model doubts, the most probability that it denies a tag, and its spans."""
        found = self._doubts([entry for entry in self.entries if not entry.skipped], self.evidence)
        if self.llm_entries:
            said = self.material.pool.evidence(log.in_force(self.llm_entries), self.material.learner.tagset)
            found += self._doubts(self.llm_entries, said)
        return found

    def _doubts(self, answers: list[log.Entry], evidence: Evidence) -> list[tuple[int, float, list[Span]]]:
        pool, denied = self.material.pool, 1 - (self.fit.lattice.marginals() * evidence.allowed).sum(axis=1)
        denied[~evidence.known] = 0
        firsts, stops = pool.tokens_at(entry.place for entry in answers)
        doubts = np.array([denied[first:stop].max(initial=0) for first, stop in zip(firsts, stops, strict=True)])
        doubted = np.flatnonzero(doubts >= _LEAST_DOUBT)
        own = self._tagged(firsts[doubted], stops[doubted], self.fit, self.fit.lattice)
        return [(answers[at].id, float(doubts[at]), spans) for at, (_, spans) in zip(doubted, own, strict=True)]

    def _tagged(self, firsts: np.ndarray, stops: np.ndarray, fit: Fit, lattice: Lattice) -> list[Question]:
        """Return runs of tokens with the model's spans. Only their own sentences are decoded."""
        if not len(firsts):
            return []
        corpus = fit.corpus
        sentences = np.unique(corpus.sentence_of(ranges(firsts, stops)))
        part = corpus.take(sentences)
        emissions = lattice.emissions[corpus.tokens_of(sentences)]
        spans = fit.tagger.annotate(part, Lattice(emissions, part.sentence_bounds, lattice.transitions))
        matches = self.material.matches(part)
        return [self._with_spans(first, stop, spans, matches) for first, stop in zip(firsts, stops, strict=True)]

    def _with_spans(self, first: int, stop: int, spans: list[list[Span]], matches: list[list[Span]]) -> Question:
        """Return a run of tokens as a question. A span that the term list has too is shown as coming from there."""
        pool = self.material.pool
        index, place = int(pool.corpus.record_of(np.asarray(first))), pool.place(first, stop)
        shift = pool.pieces[index].start
        listed = keys_of(matches[index])
        own = spans[index][overlapping(spans[index], place[1] - shift, place[2] - shift)]
        own = [replace(span, origin="term") if keys_of([span]) <= listed else span for span in own]
        return place, Judgement([], own).shifted(shift).spans
