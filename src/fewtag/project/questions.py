"""Questions as records, for answering in a file. Asking stores nothing, so an unanswered question may come again."""

from dataclasses import dataclass, replace

from fewtag.errors import FewtagError
from fewtag.project.documents import Documents
from fewtag.project.models import Models
from fewtag.project.sample import Sample
from fewtag.project.store import Store
from fewtag.text.judgement import Judgement
from fewtag.text.pieces import Place
from fewtag.text.records import BLIND, IDENTITY, OFFSET, Record, Span

LONGEST_WHOLE_TEXT = 20_000
_CHARACTERS_AROUND_A_RANGE = 1000
_CHARACTERS_AROUND_A_TERM = 60
_TERMS_CONSIDERED = 1000


@dataclass
class Questions:
    _store: Store
    _documents: Documents
    _sample: Sample
    _models: Models

    def ranges(
        self, words: int, strategy: str = "default", *, seed: int | None = None, nbest: int = 10
    ) -> list[Record]:
        """Return about `words` words' worth of questions, best first, from a model that has seen every answer."""
        from fewtag.active.questions import check_strategy

        check_strategy(strategy)
        with self._models.learning() as this:
            chosen = replace(this, assigned=self._store.queue.assigned()).questions(words, strategy, seed, nbest)
        return [self._as_record(*question) for question in chosen]

    def test(self, words: int) -> list[Record]:
        """Return about `words` words of the test sample that are still unlabelled.

        They have no `spans` at all, so that one which comes back untouched is not taken to hold no entity.
        """
        from fewtag.active import cost

        if not self._sample.size():
            folder = self._store.path.parent
            raise FewtagError(f"The project has no test sample. Set one aside with: fewtag add {folder} --test 50")
        records = []
        for place in self._sample.questions():
            if words <= 0:
                break
            records.append(replace(self._as_record(place, []), spans=None))
            records[-1].meta[BLIND] = True
            words -= cost(self._store.documents.text(*place))
        return records

    def terms(self, words: int) -> list[Record]:
        """Return questions of the form "are these all ORG?". Each occurrence shown costs five words."""
        from fewtag.active import cost

        with self._models.learning() as this:
            proposals, records = this.term_questions(_TERMS_CONSIDERED), []
        for each in self._store.terms.undecided(proposals):
            if words > 0:
                shown = [self._occurrence(*place) for place in each.places]
                question = {"label": each.label, "score": each.score, "count": each.count, "occurrences": shown}
                records.append(Record(each.text, meta={"term_question": question}))
                words -= cost("") * len(shown)
        return records

    def _occurrence(self, document: int, start: int, end: int) -> dict[str, object]:
        around = self._documents.around(document, start, _CHARACTERS_AROUND_A_TERM, end)
        return {"accept": True, "context": around.text, IDENTITY: document, "start": start, "end": end}

    def _as_record(self, place: Place, spans: list[Span]) -> Record:
        document, start, end = place
        if is_long := self._store.documents.length(document) > LONGEST_WHOLE_TEXT:
            [(first, last)] = Judgement.of([(start, end)], spans).ranges
            shown = self._documents.around(document, first, _CHARACTERS_AROUND_A_RANGE, last)
        else:
            shown = self._documents.get(document)
        # An input's own field of this name would make every answer look like a skip.
        meta = {name: value for name, value in shown.meta.items() if (name, value) != ("skip", True)}
        meta |= {IDENTITY: document, OFFSET: shown.offset} if is_long else {IDENTITY: document}
        question = Judgement([(start, end)], spans).shifted(-shown.offset)
        return Record(shown.text, question.spans, question.ranges, meta=meta)
