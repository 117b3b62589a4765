"""How far a project has come: counts that are cheap enough to poll, and what `fewtag status` prints."""

import threading
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from fewtag.changes import counted
from fewtag.project.store import Store, log
from fewtag.project.store.log import Action
from fewtag.project.store.people import Person
from fewtag.project.store.uploads import Upload
from fewtag.text.judgement import Judgement
from fewtag.text.tokenize import count_words

_UPLOADS_SHOWN = 10


@dataclass(slots=True)
class Status:
    documents: int
    words: int
    labels: dict[str, int]
    """This counts the spans that people have marked under each."""
    terms: int
    answers: int
    words_judged: int
    """This counts each judged word once, and leaves out the test sample."""
    skipped: int
    test_documents: int
    test_labelled: int
    people: list[Person]
    encoder: str | None
    seed: int
    overlap: float
    queued: int
    model: int | None
    """This is the version of the published model."""
    stale: bool
    """That model has not seen everything."""
    latest: list[Action]
    uploads: list[Upload]
    words_read: dict[str, int]
    """This counts the words that each language model has labelled."""

    def __str__(self) -> str:
        model = "none published" if self.model is None else f"version {self.model}"
        rows = [
            ("Text", counted(document=self.documents, word=self.words) or "none"),
            ("Terms", f"{self.terms:,}"),
            ("Judged", counted(answer=self.answers, word=self.words_judged, skip=self.skipped) or "nothing"),
            *(("LLM", f"{name}, {counted(word=words)}") for name, words in self.words_read.items()),
            ("Spans", ", ".join(f"{label} {count:,}" for label, count in self.labels.items()) or "no labels"),
            ("People", ", ".join(f"{person.name} {person.answers:,}" for person in self.people) or "none"),
            ("Settings", f"encoder {self.encoder or 'by language'}, seed {self.seed}, overlap {self.overlap:g}"),
            ("Model", model + ("; --score trains it on the latest answers" if self.stale else "")),
            *(("" if index else "Uploads", str(each)) for index, each in enumerate(self.uploads[-_UPLOADS_SHOWN:])),
            *(("" if index else "Latest", str(action)) for index, action in enumerate(self.latest)),
        ]
        return "\n".join(f"{name:10}{value}" for name, value in rows)


def words_judged(store: Store, known: Mapping[int, Judgement]) -> int:
    """Count the judged words outside the test sample. Text that was judged twice counts once."""
    words = 0
    for document, judgement in known.items():
        training = Judgement(list(judgement.ranges))
        for start, end in store.sample.ranges(document):
            training.forget(start, end)
        words += sum(count_words(store.documents.text(document, *each)) for each in training.ranges)
    return words


class Tally:
    """A tally counts a document again only when its answers have changed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._counts: dict[tuple[int, int, str], tuple[int, list[str]]] = {}

    def words(self) -> int:
        return sum(words for words, _ in self._by_document())

    def spans(self) -> Counter[str]:
        return Counter(label for _, labels in self._by_document() for label in labels)

    def _by_document(self) -> list[tuple[int, list[str]]]:
        store = self._store
        with self._lock, store.reading():
            material, counts = store.get("material"), self._counts
            keys = {document: (material, document, ids) for document, ids in store.log.ids_by_document().items()}
            changed = [document for document, key in keys.items() if key not in counts]
            known = log.in_force(store.log.entries(changed))
            for document in changed:
                own = known[document]
                counts[keys[document]] = words_judged(store, {document: own}), [span.label for span in own.spans]
            self._counts = {key: counts[key] for key in keys.values()}
            return list(self._counts.values())
