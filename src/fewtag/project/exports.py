"""The training data built so far."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from fewtag import formats
from fewtag.errors import FewtagError
from fewtag.project.models import Models
from fewtag.project.sample import Sample
from fewtag.project.store import Store, log
from fewtag.text.bio import judgements
from fewtag.text.judgement import Judgement
from fewtag.text.records import Record
from fewtag.text.tokenize import batches, tokenize

FILLS = ("terms", "model")
logger = logging.getLogger(__name__)


@dataclass(slots=True)
class Exported:
    """This counts an export's records, the marked names in them, and those that its format could not take."""

    documents: int = 0
    spans: int = 0
    spans_left_out: int = 0


@dataclass
class Exports:
    _store: Store
    _sample: Sample
    _models: Models

    def training_records(self) -> Iterator[Record]:
        """Yield every document in order, with what people judged. The test sample and copies of it are left out."""
        with self._store.reading():
            known, passages = log.in_force(self._store.log.entries()), self._store.documents.training_sizes()
        for piece in self._store.documents.pieces(passages, join=True):
            yield known.get(piece.document, Judgement()).within(piece.start, piece.end).onto(piece.record)

    def write(
        self, output: str | Path | None, to: str | None = None, *, fill: str | None = None, test: bool = False
    ) -> Exported:
        """Write `records`, to standard output if `output` is None, and count what was written.

        A format that cannot say "unknown" gets only the fully judged sentences, unless `fill` is "model".
        """
        formats.check_output(output, self._store.path)
        name = formats.format_for(output, to)
        return self._counted(name, fill, test, lambda records: formats.write(records, output, name, origins=True))

    def count(self, to: str) -> Exported:
        """Count what an export in this format would hold."""
        return self._counted(formats.format_for(None, to), None, False, lambda records: deque(records, maxlen=0))

    def _counted(self, name: str, fill: str | None, test: bool, use: Callable[[Iterator[Record]], object]) -> Exported:
        offered, written = Exported(), Exported()
        records = _counting(self.records(fill=fill, test=test), offered)
        if not formats.can_say_unknown(name):
            if fill == "terms":
                raise FewtagError(
                    f'{name} would call all that the terms miss "no entity". Use --fill model, or export to jsonl.'
                )
            records = _all_judged(records, name) if fill else _judged_sentences(records, name)
        use(_counting(records, written))
        return replace(written, spans_left_out=offered.spans - written.spans)

    def records(self, *, fill: str | None = None, test: bool = False) -> Iterator[Record]:
        """Yield the training records, or the test sample's.

        `fill` adds the spans of the "terms" or the "model", marked as theirs, in text that nobody judged. That text
        stays outside `review`.
        """
        if fill not in (None, *FILLS):
            raise FewtagError(f"Cannot fill with {fill!r}. Choose {' or '.join(FILLS)}.")
        if test and fill:
            raise FewtagError("The test sample holds only what people judged. Export it without filling.")
        if test:
            return iter(self._sample.records())
        return self.training_records() if fill is None else self._filled(self.training_records(), fill)

    def _filled(self, records: Iterable[Record], fill: str) -> Iterator[Record]:
        lexicon, tagger = self._store.terms.lexicon(), self._models.tagger() if fill == "model" else None
        for batch in batches(map(_persons_only, records)):
            corpus = tokenize(batch)
            if tagger is not None:
                # Held to the answers, so that a name which runs into a judged range is continued and not dropped.
                lattice = tagger.lattice(corpus).restricted(judgements(corpus, tagger.tagset).allowed)
                found = tagger.annotate(corpus, lattice)
            else:
                found = lexicon.annotate(corpus) if lexicon else [[] for _ in batch]
            for record, spans in zip(batch, found, strict=True):
                yield Judgement.by_people(record).onto(replace(record, spans=spans, review=[]))


def _all_judged(records: Iterable[Record], name: str) -> Iterator[Record]:
    for record in records:
        yield record if record.review is None else replace(record, review=None, origin="model")
    logger.info("Filled in the model's tags wherever nobody had judged the text, as %s cannot say unknown.", name)


def _judged_sentences(records: Iterable[Record], name: str) -> Iterator[Record]:
    """Cut the judged ranges back to whole sentences."""
    sentences = 0
    for batch in batches(record for record in map(_persons_only, records) if record.judged()):
        corpus = tokenize(batch)
        firsts, lasts = corpus.sentence_bounds[:-1], corpus.sentence_bounds[1:] - 1
        places = list(zip(corpus.starts[firsts].tolist(), corpus.ends[lasts].tolist(), strict=True))
        cuts = firsts.searchsorted(corpus.record_bounds).tolist()
        for record, first, stop in zip(batch, cuts, cuts[1:], strict=False):
            judged = Judgement(record.judged())
            whole = Judgement([(a, b) for a, b in places[first:stop] if judged.within(a, b).ranges == [(0, b - a)]])
            whole.spans = [span for span in record.spans or () if whole.overlaps(span.start, span.end)]
            sentences += len(whole.ranges)
            if whole.ranges:
                yield whole.onto(replace(record, spans=None))
    logger.info(
        "Exported only the %s fully judged sentences, as %s cannot say unknown. "
        "--fill model gives all the text, and jsonl gives every answer.",
        *(f"{sentences:,}", name),
    )


def _counting(records: Iterable[Record], counts: Exported) -> Iterator[Record]:
    for record in records:
        counts.documents += 1
        counts.spans += sum(span.origin == "person" for span in record.spans or ())
        yield record


def _persons_only(record: Record) -> Record:
    if record.origin != "person" or record.spans is None:
        return record.unlabelled()
    return replace(record, spans=[span for span in record.spans if span.origin == "person"])
