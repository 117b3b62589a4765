"""Taking in whole records: files of text or answers, and answers that another tool keeps."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from fewtag import formats
from fewtag.changes import counted, shown
from fewtag.errors import FewtagError, InputError
from fewtag.lexicon import TermSource, read_terms
from fewtag.progress import task
from fewtag.project.answers import Answers
from fewtag.project.sample import Sample
from fewtag.project.store import Store, log
from fewtag.project.store.documents import Finder
from fewtag.project.store.people import OWNER
from fewtag.project.terms import Terms, name_of
from fewtag.text.judgement import Judgement
from fewtag.text.records import BLIND, IDENTITY, OFFSET, Record

_TERMS_SHOWN = 5


@dataclass(slots=True)
class Stored:
    """This is what came of giving the project a file."""

    documents: int = 0
    answers: int = 0
    skips: int = 0
    terms: int = 0
    repeated: int = 0
    """This counts the records that the project already had."""
    unanswered: int = 0
    labels: int = 0
    test_documents: int = 0
    """This is the size of the test sample, if one was asked for."""
    out_of_training: int = 0
    """This many answers lie in the text that was drawn for it."""
    not_blind: int = 0
    """This many of the new answers lie in the test sample and do not label it."""
    blank: int = 0
    other_names: dict[str, str] = field(default_factory=dict)
    """These are the input's labels that the project knows by another name."""
    doubly_listed: dict[str, list[str]] = field(default_factory=dict)
    """These are the input's terms that the list had under another label, with all the labels that they now have."""

    def __str__(self) -> str:
        new = counted(document=self.documents, answer=self.answers, skip=self.skips, term=self.terms, label=self.labels)
        sentences = [
            (new or not self.test_documents) and f"Stored {new or 'nothing new'}.",
            self.repeated and f"Already there: {counted(record=self.repeated)}.",
            self.unanswered and f"Left open, having no spans field: {counted(record=self.unanswered)}.",
            self.blank and f"Left out, having no text: {counted(record=self.blank)}.",
            *(f"Took the label {given} as {own}." for given, own in self.other_names.items()),
            self.doubly_listed and _doubly_listed(self.doubly_listed),
            self.test_documents and f"The test sample has {counted(document=self.test_documents)}.",
            self.out_of_training and f"Training loses the {counted(answer=self.out_of_training)} given on them.",
            self.not_blind
            and f"Not counted as test labels, as they come from suggestions or repeat a program's output: "
            f"{counted(answer=self.not_blind)}. Label the test sample on the page, or through its own questions.",
        ]
        return " ".join(sentence for sentence in sentences if sentence)


def _doubly_listed(labels: dict[str, list[str]]) -> str:
    examples = ", ".join(f"{shown(text)} ({', '.join(own)})" for text, own in islice(labels.items(), _TERMS_SHOWN))
    return (
        f"Still listed under an earlier label too: {counted(term=len(labels))}, such as {examples}. To keep only the "
        "new label, remove the old row on the page, or run `fewtag remove PROJECT --term TERM` and add the list again."
    )


class _Said(NamedTuple):
    judgement: Judgement
    skipped: bool
    blind: bool


@dataclass
class _Batch:
    """A batch holds what one file says about each document, in order, and whether it was said blind."""

    stored: Stored = field(default_factory=Stored)
    said: dict[int, list[tuple[_Said, bool]]] = field(default_factory=lambda: defaultdict(list))
    """With each comes whether it answers one of our questions."""
    from_program: set[bool] = field(default_factory=set)

    def note(self, document: int, record: Record, judgement: Judgement, skipped: bool = False) -> None:
        """Keep a judgement. It claims to be blind if it answers a test question or no question, whenever it comes."""
        asked = IDENTITY in record.meta
        blind = not asked or record.meta.get(BLIND) is True
        # Only a program gives a score, which stays when its `origin` is taken off.
        signs = {span.origin != "person" or span.score is not None for span in record.spans or ()}
        self.from_program |= signs if blind else set()
        if judgement.ranges:
            self.said[document].append((_Said(judgement, skipped, blind and not any(signs)), asked))

    def is_a_programs_output(self, sample: Sample) -> bool:
        """Say whether the labels that claim to be blind show by their content that a program made them."""
        claimed, all_asked = defaultdict(list), True
        for document, own in self.said.items():
            for said, asked in own:
                if not said.skipped and (said.blind or not asked):
                    claimed[document].append(said.judgement)
                    all_asked &= asked
        return sample.is_a_programs_output({at: Judgement.merged(own) for at, own in claimed.items()}, all_asked)

    def about(self, document: int, earlier: list[log.Entry], store: Store) -> Iterator[_Said]:
        sighted = log.in_force(entry for entry in earlier if not entry.blind)[document]
        text = store.documents.text(document, 0, store.documents.length(document)) if sighted.ranges else ""
        for said, asked in self.said[document]:
            # An export of answers to suggestions may come back as a file of labels, and then adds nothing to them.
            both = Judgement.merged([sighted, said.judgement]) if text and said.blind and not asked else None
            echoed = both and (both.spans, both.review(text)) == (sighted.spans, sighted.review(text))
            # If a program marked every name in the file, it also judged the records that have none.
            yield said._replace(blind=False) if echoed or self.from_program == {True} else said


@dataclass
class Imports:
    _store: Store
    _answers: Answers
    _terms: Terms
    _sample: Sample

    def add(
        self,
        inputs: formats.Inputs = (),
        *,
        terms: TermSource | None = None,
        labels: Iterable[str] = (),
        test: int = 0,
        options: formats.ReadOptions | None = None,
        person: str = OWNER,
        name: str | None = None,
        terms_name: str | None = None,
    ) -> Stored:
        """Add text, labelled or not, terms and labels: all of it or nothing. What is already there is not repeated.

        The text is one upload and the terms are another, named after their files unless names are given. `test` is
        the least size of the test sample.
        """
        store, batch, named = self._store, _Batch(), set(labels := list(labels))
        stored = batch.stored
        with store.writing(), task("Reading documents") as advance:
            had = len(store.labels.names)
            store.labels.add(labels, revive=True)
            if terms is not None:
                named.update((lexicon := read_terms(terms, options)).labels)
                terms_name = terms_name or name_of(terms, "typed terms")
                stored.terms = self._terms.add(lexicon, person=person, name=terms_name)
                stored.doubly_listed = self._terms.under_other_labels(lexicon)
            known, seed, finder = store.labels, store.settings().seed, Finder(store)
            upload = store.uploads.add(name or name_of(inputs, "records"), person)
            for place, given in formats.read_with_places(inputs, options):
                advance(1)
                if not given.text.strip():
                    stored.blank += 1
                    continue
                with _blamed(place):
                    if OFFSET in given.meta:
                        raise FewtagError("This is a question on a part of a document. Give it to `fewtag answer`.")
                    known.add(own := sorted({span.label for span in given.spans or ()}))
                    named.update(own)
                    record = replace(given, meta={k: v for k, v in given.meta.items() if k not in (IDENTITY, BLIND)})
                    document = finder.find(record, any_id=record.spans is not None, again=False)
                    if document is None:
                        document = store.documents.insert(record, seed, upload)
                        stored.documents += 1
                    elif store.documents.set_program(document, record):
                        stored.documents += 1
                    elif record.spans is None or record.origin != "person":
                        stored.repeated += 1
                    batch.note(document, given, self._persons_part(document, record))
            if stored.documents:
                store.touch(material=True)
            if test > self._sample.size():
                stored.out_of_training = self._sample.grow(test)
            self._append(batch, "import", person, upload)
            store.uploads.drop_empty()
            stored.labels = len(known.names) - had
            stored.other_names = {each: known.present(each) for each in sorted(named) if each not in known.names}
            stored.test_documents = test and self._sample.size()
        return stored

    def answers(
        self,
        answers: formats.Inputs,
        *,
        options: formats.ReadOptions | None = None,
        person: str = OWNER,
    ) -> Stored:
        """Store answered questions, or any labelled records whose text the project has. One bad line refuses all."""
        batch, texts = _Batch(), dict[str, str]()
        stored = batch.stored
        # Read before locking, since a pipe may be slow. Answers about one document share one copy of its text.
        records = [
            (place, replace(record, text=texts.setdefault(record.text, record.text)))
            for place, record in formats.read_with_places(answers, options)
        ]
        with self._store.writing():
            finder = Finder(self._store)
            for place, record in records:
                with _blamed(place):
                    if record.origin != "person":
                        raise FewtagError(
                            f"This is a program's output (its origin is {record.origin!r}), not a person's answer. "
                            'Once it is checked, remove its "origin" fields. Keep it out of the test sample.'
                        )
                    if record.spans is None and isinstance(record.meta.get("term_question"), dict):
                        if record.meta.get("skip") is True:
                            stored.unanswered += 1
                        elif self._terms.answer_question(record, person):
                            stored.terms += 1
                        else:
                            stored.repeated += 1
                        continue
                    if not record.text.strip():
                        stored.blank += 1
                        continue
                    (document, offset), skipped = self._identify(record, finder), record.meta.get("skip") is True
                    if skipped and record.spans is None and record.review is None:
                        raise FewtagError('A skipped question must keep its "review" field.')
                    said = replace(record, spans=[]) if skipped else _accepted(record)
                    batch.note(document, record, judgement := self._persons_part(document, said, offset), skipped)
                    stored.unanswered += not judgement.ranges
            self._append(batch, "answer", person)
        return stored

    def put_answer(self, key: str, record: Record, *, person: str = OWNER, blind: bool = False) -> None:
        """Store an answer under another tool's key, in place of any that has the key.

        The document is found by its text, and added if it is new. So are new labels. `blind` is as for `Answers.add`.
        """
        store = self._store
        with store.writing():
            store.labels.add(sorted({span.label for span in record.spans or ()}))
            if (document := Finder(store).find(record)) is None:
                document = store.documents.insert(replace(record, spans=None), store.settings().seed)
                store.touch(material=True)
            judgement, old = self._persons_part(document, record), store.log.entries_with(key)
            if [(entry.document, entry.judgement, entry.blind) for entry in old] != [(document, judgement, blind)]:
                self._answers.undo(key=key)
                if judgement.ranges:
                    store.log.append(store.log.begin("answer", person, key), document, judgement, blind=blind)

    def _identify(self, record: Record, finder: Finder) -> tuple[int, int]:
        """Return the record's document, and where in it the record's text begins."""
        if IDENTITY not in record.meta:
            if (found := finder.find(record)) is None:
                raise FewtagError(
                    f"Unknown document: the project has no text {record.text[:40]!r}. Add new text with `fewtag add`."
                )
            return found, 0
        document, offset = record.meta[IDENTITY], record.meta.get(OFFSET, 0)
        if type(document) is not int or type(offset) is not int:
            raise FewtagError(f"Unknown document {document!r}. Leave {IDENTITY} and {OFFSET} as they were.")
        length = self._store.documents.length(document)
        end = offset + len(record.text) if OFFSET in record.meta else length
        if offset < 0 or self._store.documents.text(document, offset, end) != record.text:
            raise FewtagError(
                f"Unknown document: the text is not that of document {document}. "
                "Leave the text as it was, and answer questions that came from this project."
            )
        return document, offset

    def _persons_part(self, document: int, record: Record, offset: int = 0) -> Judgement:
        said = Judgement.by_people(record).shifted(offset)
        return self._answers.checked(document, said.ranges, said.spans) if said.ranges else said

    def _append(self, batch: _Batch, kind: log.Kind, person: str, upload: int | None = None) -> None:
        """Append what the person has not said before, and what they have if saying it again changes something."""
        action, stored = None, batch.stored
        if batch.is_a_programs_output(self._sample):
            batch.from_program = {True}
        for document in batch.said:
            old = self._store.log.entries([document])
            new = list(batch.about(document, old, self._store))
            said = {repr(_Said(entry.judgement, entry.skipped, entry.blind)) for entry in old if entry.person == person}
            unsaid = [each for each in new if repr(each) not in said]
            if len(unsaid) < len(new):
                before = log.in_force(old)[document]
                short, full = (
                    Judgement.merged([before, *(j for j, skip, _ in each if not skip)]) for each in (unsaid, new)
                )
                if short == full:
                    stored.repeated += len(new) - len(unsaid)
                    new = unsaid
            for each in new:
                action = action or self._store.log.begin(kind, person, upload=upload)
                self._store.log.append(action, document, *each)
                stored.skips += each.skipped
                stored.answers += not each.skipped
                if not (each.blind or each.skipped):
                    stored.not_blind += self._store.sample.overlaps(document, *each.judgement.ranges[0])


def _accepted(record: Record) -> Record:
    """Credit the person with the suggestions that they left standing in a question or a review range."""
    if record.spans is None:
        return record
    judged = Judgement.of(record.review or [], [])
    spans = [
        replace(span, origin="person") if IDENTITY in record.meta or judged.overlaps(span.start, span.end) else span
        for span in record.spans
    ]
    return replace(record, spans=spans)


@contextmanager
def _blamed(place: str) -> Iterator[None]:
    try:
        yield
    except FewtagError as error:
        if error.__cause__ is not None:  # The disk's fault, and not the line's.
            raise
        raise InputError(f"{error} Nothing was stored.", place) from None
