"""Putting the service together for a model or a project, and taking it down again."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from fastapi import FastAPI

from fewtag.errors import FewtagError, InputError
from fewtag.project import Project
from fewtag.server.guard import Check
from fewtag.server.service.answers import Answers
from fewtag.server.service.app import create_app
from fewtag.server.service.live import LiveModel, Location
from fewtag.server.trainer import BackgroundTrainer
from fewtag.tagger import is_model

logger = logging.getLogger(__name__)


@contextmanager
def open_service(source: Path, check: Check | None = None) -> Iterator[FastAPI]:
    with ExitStack() as stack:
        if Project.is_project(source):
            live, answers = _open_project(source, stack)
        elif is_model(source):
            live, answers = LiveModel(lambda: Location(source)), None
            live.refresh()
            stack.enter_context(live.watching())
        else:
            raise InputError(
                "this is no model or project. Give a folder made by `fewtag train` or `fewtag new`.", source
            )
        yield create_app(live, answers, check)


def _open_project(path: Path, stack: ExitStack) -> tuple[LiveModel, Answers]:
    project = stack.enter_context(Project.open(path))
    live = LiveModel(lambda: Location(model.path, model.draft) if (model := project.model()) else None)
    try:
        live.refresh()
    except FewtagError:
        project.tagger()  # Trains again if the published model is damaged.
        live.refresh()
    if live.model is None:
        if not project.models.needs_training():
            raise InputError("the project needs text and labels to learn from. Give them with `fewtag add`.", path)
        logger.info("Training the project's first model. Requests for tags wait for it.")
    trainer = stack.enter_context(BackgroundTrainer(path))
    stack.enter_context(live.watching(lambda: trainer.status().error))
    return live, Answers(project, trainer.wake)
