"""Gold labels that answer questions."""

from collections.abc import Sequence

from fewtag.active import cost
from fewtag.text.judgement import Judgement, overlapping
from fewtag.text.pieces import Place
from fewtag.text.records import Record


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
        return gold.within(start, end).shifted(start), cost(self._texts[document][start:end])


def unlabelled(record: Record) -> Record:
    """Return the record without its spans, which would split tokens and join sentences at the right places."""
    return Record(record.text, tokens=record.tokens, sentence_ends=record.sentence_ends)
