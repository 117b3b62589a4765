"""Taking things out for good, so that nothing of them stays in the folder or in the encoder's cache."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from fewtag.changes import counted
from fewtag.errors import FewtagError
from fewtag.lexicon import Term, fold
from fewtag.lexicon.terms import REGEX_PREFIX
from fewtag.project import derived
from fewtag.project.search import find_anywhere, strings_in
from fewtag.project.store import Store, deleting, log
from fewtag.project.store.people import OWNER
from fewtag.project.store.terms import spelt_as
from fewtag.text.judgement import keys_of


@dataclass(slots=True)
class Removal:
    """This counts what a removal takes, or would take."""

    documents: int
    test_documents: int
    answers: int
    spans: int
    """This counts the names that people marked, also in answers that otherwise stay."""
    terms: int
    labels: int

    @property
    def contents(self) -> str:
        marked = {"marked name": self.spans, "test document": self.test_documents}
        counts = counted(document=self.documents, label=self.labels, term=self.terms, answer=self.answers, **marked)
        return counts or "nothing that is in use"

    def __str__(self) -> str:
        return f"This removes {self.contents}, for good."


@dataclass
class Remover:
    _store: Store

    def remove(
        self,
        *,
        documents: Iterable[int] = (),
        uploads: Iterable[int] = (),
        terms: Iterable[str | tuple[str, str]] = (),
        labels: Iterable[str] = (),
        preview: bool = False,
        person: str = OWNER,
    ) -> Removal:
        """Remove these for good, with the answers that rest on them; or with `preview` only count what would go.

        A term is a string, or a string and its label. Every model goes too, as it holds words of the text. Unlike
        other changes, this cannot be made inside `Project.writing`.
        """
        store, documents, uploads, terms, labels = self._store, set(documents), set(uploads), list(terms), list(labels)
        if not (documents or uploads or terms or labels):
            raise FewtagError("Name a document, an upload, a term or a label to remove.")
        with store.rehearsing() if preview else store.writing():
            for unknown in documents - set(store.documents.names()):
                raise FewtagError(f"The project has no document number {unknown}.")
            for unknown in uploads - {upload.id for upload in store.uploads.all()}:
                raise FewtagError(f"The project has no upload number {unknown}.")
            documents.update(*map(store.documents.names, uploads))
            before = self._contents()
            rows, label_ids = self._term_rows(terms), [store.labels.ids_of(label) for label in labels]
            deleting.begin(store)
            deleting.terms(store, rows)
            for ids in label_ids:
                deleting.label(store, ids)
            deleting.uploads(store, uploads)
            if documents and not preview:
                self._forget_vectors(documents)
            self._delete_documents(documents)
            deleting.emptied_actions(store)
            store.uploads.drop_empty()
            removal = Removal(*(len(old - new) for old, new in zip(before, self._contents(), strict=True)))
            store.log.begin("removal", person, note=removal.contents)
        if preview:
            return removal
        try:
            self.erase()
        except (FewtagError, OSError) as error:
            raise FewtagError(f"Removed, but traces stay on disk until the project is next opened: {error}") from error
        return removal

    def erase(self) -> None:
        """Clear the traces of any removal that has not been seen through, as after a crash."""
        store = self._store
        if store.get("erased") < (removals := store.get("removals")):
            with derived.lock(store):
                if store.get("erased") < removals:
                    derived.sweep(store)
                    store.erase_deleted()
                    with store.writing():
                        store.set("erased", removals)

    def _forget_vectors(self, documents: set[int]) -> None:
        """Forget the text in each form that is encoded: as passages, as an export's runs of them, and whole."""
        table = self._store.documents
        passages = set(table.passages_of(documents))
        exported = table.pieces(passages & table.training_sizes().keys(), join=True)
        derived.forget_vectors(chain(table.pieces(passages), exported, table.pieces(passages, join=True)))

    def _delete_documents(self, documents: set[int]) -> None:
        """A decision about a string goes too, if these were the only documents to hold it."""
        store = self._store
        decided = [row for row in store.terms.rows() if row.decided]
        quoted = strings_in(store, store.documents.passages_of(documents), {row.term.text for row in decided})
        store.uploads.forget_files(
            {Path(name).name for at, name in store.documents.names().items() if name and at in documents}
        )
        deleting.documents(store, documents)
        gone = {text for text in quoted if not any(find_anywhere(store, text))}
        deleting.terms(store, [row.id for row in decided if row.term.text in gone])

    def _term_rows(self, wanted: list[str | tuple[str, str]]) -> list[int]:
        """Find every row that spells these terms, except those that are listed under a label that stays."""
        rows, listed, doomed = self._store.terms.rows(), self._store.terms.entries(), set[Term]()
        terms = [row.term for row in rows]
        for each in wanted:
            text, label = (each, None) if isinstance(each, str) else each
            alike = {term for term in spelt_as(text, terms) if not term.regex}
            alike |= {term for term in terms if term.regex and text in (term.text, REGEX_PREFIX + term.text)}
            if not any(label in (None, term.label) for term in alike):
                near = next((f" It has {term.text!r}." for term in terms if fold(term.text) == fold(text)), "")
                raise FewtagError(f"The term list has no {text!r}{f' as {label}' if label else ''}.{near}")
            doomed |= {term for term in alike if label in (None, term.label) or term not in listed}
        return [row.id for row in rows if row.term in doomed]

    def _contents(self) -> tuple[set, ...]:
        """Return a set for each field of `Removal`."""
        store, entries = self._store, self._store.log.entries()
        known = log.in_force(entries)
        return (
            set(store.documents.names()),
            set(store.sample.passages()),
            {entry.id for entry in [*entries, *store.log.of_language_models()] if not entry.skipped},
            {(document, *key) for document in known for key in keys_of(known[document].spans)},
            set(store.terms.entries()),
            set(store.labels.names),
        )
