"""The project as a whole: its folder, settings and labels, and the parts that do its other jobs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from fewtag import formats
from fewtag.errors import FewtagError
from fewtag.learning.settings import NO_ENCODER, Settings
from fewtag.project.answers import Answers
from fewtag.project.documents import Documents
from fewtag.project.exports import Exports
from fewtag.project.folder import database_in, drafting
from fewtag.project.imports import Imports
from fewtag.project.llm import LlmAnswers
from fewtag.project.models import Models
from fewtag.project.questions import Questions
from fewtag.project.queue import Queue
from fewtag.project.removal import Remover
from fewtag.project.sample import Sample
from fewtag.project.status import Status, Tally
from fewtag.project.store import Store
from fewtag.project.store.log import Action
from fewtag.project.store.people import OWNER
from fewtag.project.team import Team
from fewtag.project.terms import Terms

METHODS = ("default", "maxent")


class Project:
    """A project is one folder. `project.db` holds the text and everything that people typed; `derived/` can be rebuilt.

    One object may be shared by threads, and any number of processes may open the same folder. A method that stores
    something returns once it is on disk, or raises `FewtagError` having stored nothing. Only `models`, `questions`,
    `llm` and exporting with the model's tags ever train.
    """

    def __init__(self, store: Store) -> None:
        """Use `open` or `create`."""
        self.path = store.path.parent
        self._store, self._tally, self._remover = store, Tally(store), Remover(store)
        self.documents = Documents(store)
        self.answers = Answers(store, self.documents)
        self.terms = Terms(store, self.documents, self.answers)
        self.team = Team(store, self.documents)
        self.sample = Sample(store)
        self.imports = Imports(store, self.answers, self.terms, self.sample)
        self.queue = Queue(store, self.documents, self.sample)
        self.models = Models(store, self.sample, self._tally)
        self.questions = Questions(store, self.documents, self.sample, self.models)
        self.llm = LlmAnswers(store, self.sample, self.models)
        self.exports = Exports(store, self.sample, self.models)
        # The manual's short names for the commonest calls.
        self.add, self.undo, self.writing = self.imports.add, self.answers.undo, store.writing
        self.tagger, self.model, self.settings = self.models.tagger, self.models.latest, store.settings
        self.search, self.next_questions = self.documents.search, self.queue.next_questions
        self.decide_term, self.term_decisions = self.terms.decide, store.terms.decisions
        self.remove, self.uploads = self._remover.remove, store.uploads.all
        self.agreement, self.words_judged = self.team.agreement, self._tally.words

    @staticmethod
    def is_project(path: str | Path) -> bool:
        return database_in(path).is_file()

    @classmethod
    def open(cls, path: str | Path) -> Self:
        if not cls.is_project(path):
            raise FewtagError(f"{path} is not a project. Start one with: fewtag new {path} INPUT...")
        project = cls(Store(database_in(path)))
        with suppress(FewtagError, OSError):  # It is tried again at the next opening.
            project._remover.erase()
        return project

    @classmethod
    def create(
        cls, path: str | Path, inputs: formats.Inputs = (), *, settings: Settings | None = None, **contents: Any
    ) -> Self:
        """Make a project in a new or empty folder, with `contents` as for `add`. Bad input leaves no project behind."""
        with cls.drafting(path, settings or Settings()) as new:
            new.add(inputs, **contents)
        return cls.open(path)

    @classmethod
    @contextmanager
    def drafting(cls, path: str | Path, settings: Settings) -> Iterator[Self]:
        """Yield an empty project to fill, which takes its place in the folder only if that goes well."""
        with drafting(path) as draft, cls(Store(draft, create=True)) as new:
            new.configure(**{name: getattr(settings, name) for name in ("encoder", "method", "seed", "sample_words")})
            yield new
            new._store.checkpoint()  # Only the main file is kept, so a failure here must not go unseen.

    def backup(self, folder: str | Path) -> None:
        """Copy the project, as it is at one moment, into a new folder. Others may go on working meanwhile."""
        with drafting(folder) as draft:
            self._store.copy_to(draft)

    @property
    def identity(self) -> str:
        """This tells the project from others, wherever its folder is moved."""
        return self._store.get("identity")

    @property
    def revision(self) -> int:
        """This rises with every change, made in any process, that a model should learn from."""
        return self._store.get("revision")

    @property
    def removals(self) -> int:
        """This counts the removals. A model whose training began before the latest is never published."""
        return self._store.get("removals")

    def configure(
        self,
        *,
        encoder: str | None = None,
        method: str | None = None,
        seed: int | None = None,
        sample_words: int | None = None,
        overlap: float | None = None,
    ) -> None:
        """Change the settings that are given. `overlap` is the share of questions, 0 to 1, put to a second person."""
        if method not in (None, *METHODS):
            raise FewtagError(f"A project cannot learn by the method {method!r}. Use {' or '.join(METHODS)}.")
        if overlap is not None and not 0 <= overlap <= 1:
            raise FewtagError(f"The overlap is a share of the questions. Give a number from 0 to 1, not {overlap}.")
        if sample_words is not None and sample_words < 1:
            raise FewtagError("The pool must hold some words. Give a number above 0.")
        if encoder and encoder != NO_ENCODER and Path(encoder).is_dir():
            encoder = str(Path(encoder).resolve())
        store, given = self._store, {"encoder": encoder, "method": method, "seed": seed, "sample_words": sample_words}
        with store.writing():
            if overlap is not None:
                store.set("overlap", overlap)
            old = json.loads(store.get("settings"))
            if (new := old | {name: value for name, value in given.items() if value is not None}) != old:
                store.set("settings", json.dumps(new))
                store.clear("curve")
                store.touch(material=True)

    @property
    def labels(self) -> list[str]:
        """The labels stand in the order in which they were added."""
        return self._store.labels.names

    def former_labels(self) -> dict[str, str]:
        """Map each name that was renamed or merged to the label that it stands for."""
        return self._store.labels.former_names()

    def rename_label(self, old: str, new: str, *, person: str = OWNER) -> int:
        """Rename a label, or merge it into the one called `new`, and return the action's id.

        Answers that still use the old name are understood. Undoing a merge leaves later answers as they are.
        """
        with self.writing():
            labels = self._store.labels
            old, target = labels.present(old), labels.merge_target(old, new)
            note = f"{old} into {target}" if target else f"{old} to {new}"
            labels.rename(old, new, action := self._store.log.begin("merge" if target else "rename", person, note=note))
            return action

    def guidance(self) -> dict[str, str]:
        """Return each label's line of guidance, which may be empty."""
        return self._store.labels.guidance()

    def set_guidance(self, label: str, guidance: str) -> None:
        with self.writing():
            self._store.labels.set_guidance(label, guidance)

    def actions(self, limit: int = 20) -> list[Action]:
        """Return what can be undone, latest first."""
        return self._store.log.actions(limit)

    def status(self) -> Status:
        store = self._store
        with store.reading():
            marked, (answers, skipped) = self._tally.spans(), store.log.counts()
            settings, model, sample = store.settings(), self.model(), self.sample.passages()
            return Status(
                *store.documents.counts(),
                labels={label: marked[label] for label in self.labels},
                terms=len({(term.text, term.label) for term in store.terms.entries()}),
                answers=answers,
                words_judged=self.words_judged(),
                skipped=skipped,
                test_documents=len(sample),
                test_labelled=sum(each.labelled for each in sample),
                people=self.team.people(),
                encoder=settings.encoder,
                seed=settings.seed,
                overlap=store.get("overlap"),
                queued=store.queue.count(),
                stale=self.models.needs_training(),
                latest=self.actions(5),
                uploads=self.uploads(),
                words_read=store.log.words_read(),
                model=model.version if model else None,
            )

    def close(self) -> None:
        """Leave everything in `project.db` itself. A closed project opens again if it is used."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Project({str(self.path)!r})"
