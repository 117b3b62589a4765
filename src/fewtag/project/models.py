"""Training on a snapshot of the project, and publishing the model with its questions."""

from __future__ import annotations

import itertools
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fewtag.errors import FewtagError
from fewtag.progress import task
from fewtag.project import derived
from fewtag.project.sample import Sample
from fewtag.project.status import Tally, words_judged
from fewtag.project.store import Store, log
from fewtag.project.store.models import Model, Predictions
from fewtag.project.store.queue import Question
from fewtag.text.corpus import bounds_of

if TYPE_CHECKING:
    from fewtag.project.session import Material, Round
    from fewtag.tagger import Tagger

_QUEUED_WORDS = 2000
_OPENING_QUESTIONS = 20
_PROPOSED_TERMS = 100
_REPLAYED_SHARES = (3 / 4, 1 / 2, 1 / 4, 1 / 8, 0)


@dataclass
class Models:
    _store: Store
    _sample: Sample
    _tally: Tally
    _material: Material | None = None

    def latest(self) -> Model | None:
        """Return the latest published model, which may not have seen the latest answers. This is cheap to poll."""
        return next((model for model in self._store.models.kept()[:1] if model.path.is_dir()), None)

    def tagger(self) -> Tagger:
        """Return a tagger that has seen every answer. It is trained now, unless the published one has."""
        from fewtag.tagger import load

        if not self.needs_training() and (model := self.latest()):
            with suppress(FewtagError):  # A damaged copy of something that can be made again.
                return load(model.path)
        with self.learning() as this:
            if self._store.writable:
                self._publish(this, draft=False)
            return this.fit.tagger

    def needs_training(self, draft: bool = False) -> bool:
        """Say whether the model is behind. A draft is wanted only while there is no real model, or no question left."""
        store, model = self._store, self.latest()
        if not store.labels.names or not store.documents.has_training_text():
            return False
        if model is None:
            return True
        behind = model.revision != store.get("revision")
        return behind and (model.draft or not store.queue.count()) if draft else behind or model.draft

    def train(self, draft: bool = False) -> None:
        """Learn from every answer so far, then publish the model, its questions and its point on the curve.

        A `draft` is a sparse model on a small sample. It never replaces a real model, only an empty queue.
        """
        with self.learning(draft) as this:
            if draft and not self._store.queue.count():
                self._enqueue(this, this.opening_questions(_OPENING_QUESTIONS), if_empty=True)
            self._publish(this, draft)

    @contextmanager
    def learning(self, draft: bool = False) -> Iterator[Round]:
        """Yield a `round`. If text is removed meanwhile, what the round has kept of it is deleted afterwards."""
        from fewtag.learning.training import warn_of_weak_evidence

        store, before, this = self._store, self._material, self.round(draft)
        pieces = [*this.material.pool.pieces, *store.documents.pieces(store.sample.passages())]
        try:
            if this.material.lexicon and this.material is not before and not draft:
                warn_of_weak_evidence(this.material.learner, this.evidence)
            yield this
        finally:
            if this.removals != store.get("removals"):
                present = store.documents.names()
                derived.forget_vectors(piece for piece in pieces if piece.document not in present)
                with derived.lock(store):
                    derived.sweep(store)

    def round(self, draft: bool = False) -> Round:
        """Take a snapshot to learn from. What is costly to prepare is kept from the last one, if it still holds."""
        from fewtag.project.session import Material, Round

        store = self._store
        with store.reading():
            judged = store.log.in_training()
            usable = {answer for answer, _ in judged}
            entries = [entry for entry in store.log.entries() if entry.id in usable]
            read = [entry for entry in store.log.of_language_models() if entry.id in usable]
            self._material = material = Material.of(store, draft, entries + read, judged, self._material)
            return Round(material, store.get("revision"), store.get("removals"), entries, read, self._tally.words())

    def _publish(self, this: Round, draft: bool) -> None:
        store, name = self._store, uuid.uuid4().hex
        questions = this.questions(_QUEUED_WORDS, fit=this.fit)
        terms, doubts = this.term_questions(_PROPOSED_TERMS, this.fit), this.doubts()
        points = {} if draft else self._curve_points(this)
        with derived.lock(store):
            latest = self.latest()
            if latest and not latest.draft and (draft or latest.revision > this.revision):
                self._enqueue(this, questions, if_empty=True)
                return
            if this.removals == store.get("removals"):  # Otherwise it may hold words that were removed.
                this.fit.tagger.save(store.models.folder / name)
            with store.writing(durable=False):
                if this.removals == store.get("removals"):
                    store.models.add(name, this.revision, draft, doubts)
                    self._enqueue(this, questions)
                    store.queue.propose(t for t in terms if not any(store.sample.overlaps(*at) for at in t.places))
                if points and this.material.version == store.get("material"):
                    store.models.extend_curve(points, this.words_judged)
                    words_read = sum(entry.words for entry in this.llm_entries)
                    store.models.set_predictions(name, this.words_judged, words_read, points[this.words_judged])
            derived.sweep(store)

    def _enqueue(self, this: Round, questions: list[Question], if_empty: bool = False) -> None:
        store = self._store
        with store.writing(durable=False):
            # Text may have been removed, or drawn for the test sample, during training.
            if this.removals == store.get("removals") and not (if_empty and store.queue.count()):
                store.queue.refill(each for each in questions if not store.sample.overlaps(*each[0]))

    def _curve_points(self, this: Round) -> dict[int, Predictions]:
        """Tag the test sample with this model, and, where the curve has gaps, with models from fewer answers."""
        if not self._sample.size():
            return {}
        points = {}
        with task("Drawing the learning curve") as advance:
            for each in itertools.chain([this], self._replays(this)):
                points[each.words_judged] = self._sample.score(each.fit.tagger)
                advance(1)
        return points

    def _replays(self, this: Round) -> Iterator[Round]:
        """Yield earlier states of the project, each with the term list of its time."""
        had, material = [*self._store.models.curve_words(), this.words_judged], this.material
        totals = bounds_of([entry.words for entry in this.entries])
        for share in _REPLAYED_SHARES:
            count, gap = int(totals.searchsorted(share * totals[-1])), share / 4 * this.words_judged
            if count == len(this.entries) or any(abs(each - share * this.words_judged) <= gap for each in had):
                continue
            words = words_judged(self._store, log.in_force(this.entries[:count]))
            if all(abs(each - words) > gap for each in had):
                lexicon = self._store.terms.lexicon(before=this.entries[count].action)
                if (lexicon and lexicon.terms) != (material.lexicon and material.lexicon.terms):
                    material = replace(material, lexicon=lexicon, workspace=None)
                had.append(words)
                yield replace(this, material=material, entries=this.entries[:count], words_judged=words)
