"""Ask, answer, train and score, round after round, by the calls that a project makes."""

import logging
import time
from collections.abc import Container, Sequence
from functools import cached_property

import numpy as np

from fewtag import active
from fewtag.active.pool import Pool
from fewtag.active.simulation.curves import Point, Run
from fewtag.errors import FewtagError
from fewtag.learning.learner import Learner
from fewtag.learning.sampling import sample_words
from fewtag.learning.settings import Settings
from fewtag.learning.training import tagset_of, warn_of_weak_evidence
from fewtag.lexicon import Lexicon
from fewtag.text.bio import Evidence
from fewtag.text.judgement import Judgement, overlapping
from fewtag.text.metrics import score_records, token_accuracy
from fewtag.text.pieces import Piece, Place, passage_digest
from fewtag.text.records import Record

logger = logging.getLogger(__name__)


def equal_rounds(budget: int, rounds: int) -> list[int]:
    """Return the words judged by the end of each round."""
    return [budget * done // rounds for done in range(1, rounds + 1)]


def without_test_text(records: Sequence[Record], test: Sequence[Record]) -> Sequence[Record]:
    """As in a project, a copy of a test document is neither learnt from nor asked about."""
    held_out = {passage_digest(record.text) for record in test}
    kept = [record for record in records if passage_digest(record.text) not in held_out]
    if not kept:
        logger.warning("All the labelled text is also test text, so the scores are higher than new text would give.")
    elif len(kept) < len(records):
        logger.info("Left out the labelled documents that are also test documents: %d.", len(records) - len(kept))
    return kept or records


class Oracle:
    """The oracle knows what people judged in the records, and nothing of the rest."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._texts = [record.text for record in records]
        self._gold = [Judgement.by_people(record) for record in records]

    def knows(self) -> list[Place]:
        return [(document, *each) for document, gold in enumerate(self._gold) for each in gold.ranges]

    def answer(self, document: int, start: int, end: int) -> tuple[Judgement, int]:
        """Return the answer and its cost. The range grows to cover the entities that it cuts."""
        gold = self._gold[document]
        if spans := gold.spans[overlapping(gold.spans, start, end)]:
            start, end = min(start, spans[0].start), max(end, spans[-1].end)
        return gold.within(start, end).shifted(start), active.cost(self._texts[document][start:end])


class Simulation:
    """A simulation holds one seed's pool and learner, which any number of runs share."""

    def __init__(
        self, records: Sequence[Record], test: Sequence[Record], lexicon: Lexicon | None, settings: Settings
    ) -> None:
        self._seed, self._oracle, self._test = settings.seed, Oracle(records), test
        self._pool, self._is_sample = _pool_of(records, lexicon, settings)
        self._unanswerable = ~self._pool.covering(self._oracle.knows())
        if self._unanswerable.all():
            raise FewtagError("The text to ask about has no labels by a person. Give text with gold labels.")
        self._learner = Learner(self._pool.corpus, tagset_of(records, lexicon).labels, lexicon, settings)
        if lexicon:
            warn_of_weak_evidence(self._learner, self._evidence({}))

    def run(self, strategy: str, totals: Sequence[int], nbest: int = 10, scored: Container[int] | None = None) -> Run:
        """Ask a round up to each of the rising `totals` of words. Only those in `scored` are scored, or else all."""
        if self._is_sample and totals[-1] > len(self._pool.corpus):
            raise FewtagError(f"The budget of {totals[-1]:,} words is larger than the pool. Raise --sample-words.")
        pool, learner = self._pool, self._learner
        known: dict[int, Judgement] = {}
        evidence, blocked = self._evidence(known), self._unanswerable.copy()
        points, spent, questions, seconds = [self._start], 0, 0, []
        for total in totals:
            fit, embeddings = learner.fit(evidence, quick=True), learner.embeddings()
            clock = time.process_time()
            chosen = active.select(
                fit.corpus,
                fit.lattice,
                learner.tagset,
                blocked=blocked,
                evidence=evidence,
                words=total - spent,
                strategy=strategy,
                seed=self._seed,
                nbest=nbest,
                embeddings=embeddings,
            )
            seconds.append(time.process_time() - clock)
            for question in chosen:
                document, start, end = pool.place(question.first, question.stop)
                answer, price = self._oracle.answer(document, start, end)
                if spent + price > total:
                    break
                known[document] = Judgement.merged([known.get(document, Judgement()), answer])
                spent, questions = spent + price, questions + 1
            evidence = self._evidence(known)
            blocked |= pool.covering((document, *each) for document, own in known.items() for each in own.ranges)
            if scored is None or total in scored:
                points.append(self._point(evidence, spent, questions))
        # The median, since a first call also loads compiled code.
        return Run(strategy, self._seed, points, float(np.median(seconds)))

    @cached_property
    def _start(self) -> Point:
        return self._point(self._evidence({}), 0, 0)

    def _evidence(self, known: dict[int, Judgement]) -> Evidence:
        return self._pool.evidence(known, self._learner.tagset)

    def _point(self, evidence: Evidence, words: int, questions: int) -> Point:
        tagged = self._learner.fit(evidence).tagger.tag_batch(self._test)
        scores, accuracy = score_records(self._test, tagged), token_accuracy(self._test, tagged)
        return Point(words, questions, scores.precision, scores.recall, scores.f1, accuracy)


def _pool_of(records: Sequence[Record], lexicon: Lexicon | None, settings: Settings) -> tuple[Pool, bool]:
    """Return the text that `train` would learn from without its labels, and whether that is only a sample."""
    pieces = [Piece(document, 0, record.unlabelled()) for document, record in enumerate(records)]
    whole = Pool(pieces, [True] * len(pieces), ())
    nothing = np.zeros(len(whole.corpus), bool)
    part = sample_words(whole.corpus, nothing, lexicon, settings.sample_words, settings.seed)
    if part is whole.corpus:
        return whole, False
    firsts, lasts = part.sentence_bounds[:-1], part.sentence_bounds[1:] - 1
    documents = part.record_of(firsts)
    drawn = [pieces[document] for document in np.unique(documents)]
    return Pool(drawn, [False] * len(drawn), zip(documents, part.starts[firsts], part.ends[lasts], strict=True)), True
