"""Handing stored questions to people. Nothing here trains, so each call takes milliseconds."""

import itertools
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from fewtag.project.documents import Documents, Excerpt
from fewtag.project.sample import Sample
from fewtag.project.store import Store
from fewtag.project.store.people import OWNER
from fewtag.project.store.queue import Question, TermProposal


@dataclass
class Queue:
    _store: Store
    _documents: Documents
    _sample: Sample

    def next_questions(self, person: str = OWNER, count: int = 1, *, test: bool = False) -> list[Excerpt]:
        """Return the questions that this person holds, oldest first, topped up to `count` from the queue.

        They are the person's until answered, or until `ASSIGNMENT_SECONDS` pass without another call. Fewer come
        back while the queue is empty; training fills it. With `test`, they are unlabelled parts of the test sample.
        """
        table = self._store.queue
        with self._store.writing(durable=False):
            held = table.renew(person, test)[:count]
            for question in itertools.islice(self._free(person, test), count - len(held)):
                table.assign(person, test, question)
                held.append(question)
            excerpts = [self._documents.excerpt(*place, spans, test) for place, spans in held]
            for excerpt, (place, _) in zip(excerpts, held, strict=True):
                excerpt.second_opinion = not test and table.wants_second_opinion(place)
            return excerpts

    def proposed_terms(self, limit: int = 20) -> list[TermProposal]:
        """Return the undecided strings that the published model wants to add, best first."""
        return self._store.terms.undecided(self._store.queue.proposals())[:limit]

    def _free(self, person: str, test: bool) -> Iterator[Question]:
        store, table = self._store, self._store.queue
        if test:
            yield from ((place, []) for place in self._sample.questions(person) if not table.holders(place))
            return
        for number, place, spans, second_opinion in table.waiting():
            answered = {entry.person for entry in store.log.entries_at(*place)}
            involved, wanted = answered | table.holders(place), 1 + second_opinion
            if len(answered) >= wanted:
                table.drop(number)
            elif len(involved) < wanted and person not in involved:
                if zlib.crc32(repr(place).encode()) < store.get("overlap") * 2**32:
                    table.want_second_opinion(number)
                yield place, store.labels.unpack(spans)
