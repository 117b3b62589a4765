"""The commands that work on a project. Each takes its folder; `Project` has everything else."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import Literal

from fewtag import formats
from fewtag.errors import FewtagError
from fewtag.integrations.llm import Labeller, LanguageModel, Report
from fewtag.learning.settings import Settings
from fewtag.lexicon import TermSource
from fewtag.project import OWNER, Project
from fewtag.project.evaluation import Evaluation
from fewtag.project.imports import Stored
from fewtag.project.removal import Removal
from fewtag.project.status import Status
from fewtag.project.store.labels import label_names
from fewtag.project.store.log import Action
from fewtag.text.records import Record

Folder = str | Path | Project

logger = logging.getLogger(__name__)


def _open(project: Folder) -> AbstractContextManager[Project]:
    """A project that the caller opened stays open."""
    return nullcontext(project) if isinstance(project, Project) else Project.open(project)


def new(
    project: str | Path,
    inputs: formats.Inputs,
    terms: TermSource | None = None,
    labels: Iterable[str] = (),
    *,
    encoder: str | None = None,
    method: str = "default",
    seed: int = 0,
    test: int = 0,
    pool_words: int = Settings.sample_words,
    options: formats.ReadOptions | None = None,
) -> Project:
    """Start a labelling project in a new folder. `test` sets that many random documents aside for scoring."""
    settings = Settings(encoder=encoder, method=method, seed=seed, sample_words=pool_words)
    made = Project.create(
        project, inputs, terms=terms, labels=label_names(labels), settings=settings, test=test, options=options
    )
    with made:
        state = made.status()
    logger.info("Started %s with %s documents and %s terms.", project, f"{state.documents:,}", f"{state.terms:,}")
    if not state.words:
        logger.info("It has no text yet. Add some with: fewtag add %s INPUT...", project)
    if not state.labels:
        logger.info("It has no labels yet. Give some with: fewtag add %s --labels A,B", project)
    return made


def add(
    project: Folder,
    inputs: formats.Inputs = (),
    terms: TermSource | None = None,
    labels: Iterable[str] = (),
    *,
    test: int = 0,
    person: str = OWNER,
    options: formats.ReadOptions | None = None,
) -> Stored:
    """Add text, labelled files, terms or labels, or grow the test sample to `test` documents."""
    with _open(project) as opened:
        stored = opened.add(inputs, terms=terms, labels=label_names(labels), test=test, options=options, person=person)
    logger.info("%s", stored)
    return stored


def ask(
    project: Folder,
    words: int,
    strategy: str = "default",
    *,
    about: Literal["ranges", "terms", "test"] = "ranges",
    seed: int | None = None,
    nbest: int = 10,
) -> list[Record]:
    """Return the next questions, about `words` words to judge in all, from a model that has seen every answer."""
    if words < 1:
        raise FewtagError(f"Ask for at least 1 word, not {words}.")
    if about not in ("ranges", "terms", "test"):
        raise FewtagError(f"Cannot ask about {about!r}. Choose ranges, terms or test.")
    with _open(project) as opened:
        if about == "ranges":
            questions = opened.questions.ranges(words, strategy, seed=seed, nbest=nbest)
        else:
            questions = opened.questions.terms(words) if about == "terms" else opened.questions.test(words)
    if not questions:
        logger.info("Nothing is left to ask.")
    return questions


def answer(
    project: Folder,
    answers: formats.Inputs | None = None,
    *,
    person: str = OWNER,
    options: formats.ReadOptions | None = None,
    llm: str | None = None,
    model: str | None = None,
    words: int | None = None,
    parallel: int = 4,
) -> Stored | Report:
    """Store answers: all of them or, if one is bad, none.

    In their place, the language model `model` at the address `llm` labels up to `words` words, as a program.
    """
    with _open(project) as opened:
        if answers is not None and (llm, model, words) == (None, None, None):
            result: Stored | Report = opened.imports.answers(answers, person=person, options=options)
        elif answers is None and llm and model and words is not None:
            with closing(LanguageModel(llm, model)) as client:
                result = Labeller(opened, client, parallel).label(words)
        else:
            raise FewtagError("Give either a file of answers, or all of --llm URL, --model NAME and --words N.")
    logger.info("%s", result)
    return result


def export(
    project: Folder,
    output: str | Path | None = None,
    to: str | None = None,
    *,
    fill: str | None = None,
    test: bool = False,
) -> None:
    """Write the training data, or the `test` sample. `fill` adds the "terms" or the "model" where nobody judged."""
    with _open(project) as opened:
        opened.exports.write(output, to, fill=fill, test=test)


def status(
    project: Folder, score: bool = False, *, llm: str | None = None, model: str | None = None, parallel: int = 4
) -> tuple[Status, Evaluation]:
    """Say how far the work has come. With `score`, the tagger is first brought up to date.

    With `llm` and `model`, that language model is sent the labelled test documents, and is scored on them too.
    """
    with _open(project) as opened:
        if llm or model:
            with closing(LanguageModel(llm or "", model or "")) as client:
                logger.info("%s", Labeller(opened, client, parallel).test())
        if score and opened.models.needs_training():
            opened.models.train()
        return opened.status(), opened.sample.evaluation()


def undo(project: Folder, action: int | None = None) -> Action:
    """Take back the latest action, such as one file of answers, or the one with this id."""
    with _open(project) as opened:
        undone = opened.undo(action)
    if undone is None:
        what = "nothing" if action is None else f"no action {action}"
        raise FewtagError(f"There is {what} to undo. See what stands with: fewtag status {Path(project)}")
    logger.info("Undid %s.", undone)
    return undone


def rename(project: Folder, old: str, new: str) -> None:
    """Rename a label, or merge it into another."""
    with _open(project) as opened, opened.writing():
        opened.rename_label(old, new)
        [action] = opened.actions(1)
    logger.info("%s %s.", "Merged" if action.kind == "merge" else "Renamed", action.note)


def remove(
    project: Folder,
    documents: Iterable[str | int] = (),
    labels: Iterable[str] = (),
    terms: Iterable[str] = (),
    uploads: Iterable[str | int] = (),
    *,
    preview: bool = False,
) -> Removal:
    """Take things out for good, with the answers that rest on them; or with `preview` only count what would go.

    A document is named by its `id` field, or as "#7" by its number. An upload is named by its name or its number.
    """
    given = documents, labels, terms, uploads
    documents, labels, terms, uploads = ([each] if isinstance(each, str | int) else list(each) for each in given)  # type: ignore[assignment]
    with _open(project) as opened:
        removal = opened.remove(
            documents=_numbers(documents, opened.documents.names(), "#", "document with the id"),
            uploads=_numbers(uploads, {each.id: each.name for each in opened.uploads()}, "", "upload"),
            labels=labels,
            terms=terms,
            preview=preview,
        )
    if not preview:
        logger.info("Removed %s.", removal.contents)
    return removal


def _numbers(wanted: Iterable[str | int], names: Mapping[int, str | None], prefix: str, what: str) -> list[int]:
    """Find all that bear each name, or else the one that has it as its number."""
    bearers = defaultdict(list)
    for number, name in names.items():
        bearers[name].append(number)
    found = {f"{prefix}{number}": [number] for number in names} | bearers
    for missing in set(map(str, wanted)) - found.keys():
        raise FewtagError(f"The project has no {what} {missing!r}. Nothing was removed.")
    return [number for each in wanted for number in found[str(each)]]


def configure(
    project: Folder,
    *,
    encoder: str | None = None,
    method: str | None = None,
    pool_words: int | None = None,
    overlap: float | None = None,
    guidance: Mapping[str, str] | None = None,
) -> None:
    """Change the settings that are given. `guidance` maps labels to a line that says what each means."""
    with _open(project) as opened, opened.writing():
        for label, line in (guidance or {}).items():
            opened.set_guidance(label, line)
        opened.configure(encoder=encoder, method=method, sample_words=pool_words, overlap=overlap)


def backup(project: Folder, folder: str | Path) -> None:
    """Copy a project, which may be in use, into a new folder that is itself a project."""
    with _open(project) as opened:
        opened.backup(folder)
    logger.info("Backed up to %s.", folder)
