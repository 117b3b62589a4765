"""What the routes work on: a folder that is or will be a project, its trainer, and the person asking."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from fewtag.errors import FewtagError
from fewtag.learning.settings import Settings
from fewtag.project import OWNER, Project
from fewtag.server import access
from fewtag.server.labelling.language_model import LanguageModelRuns
from fewtag.server.trainer import BackgroundTrainer


class Workplace:
    def __init__(
        self,
        folder: Path,
        *,
        encoder: str | None = None,
        shared_urls: Sequence[str] = (),
        language_model: LanguageModelRuns | None = None,
    ) -> None:
        """`shared_urls` are where other machines reach the page. With any, everybody needs a secret."""
        self.folder = folder
        self.shared = bool(shared_urls)
        self.owner_secret = access.new_secret()
        self.project: Project | None = None
        self.trainer: BackgroundTrainer | None = None
        self.language_model = language_model
        self._urls = shared_urls
        self._encoder = encoder
        if Project.is_project(folder):
            project = Project.open(folder)
            if encoder is not None:
                project.configure(encoder=encoder)
            self._adopt(project)
        elif folder.exists() and (folder.is_file() or any(folder.glob("[!.]*"))):
            raise FewtagError(f"{folder} is not a project. Give a project, or a new folder to start one in.")

    @contextmanager
    def creating(self) -> Iterator[Project]:
        """Yield a project to fill. It takes its place in the folder only if that goes well."""
        with Project.drafting(self.folder, Settings(encoder=self._encoder)) as draft:
            yield draft
        self._adopt(Project.open(self.folder))

    def _adopt(self, project: Project) -> None:
        self.trainer = BackgroundTrainer(self.folder)
        self.trainer.start()
        self.project = project

    def close(self) -> None:
        if self.language_model is not None:
            self.language_model.stop()
        if self.trainer is not None:
            self.trainer.stop()
        if self.project is not None:
            self.project.close()

    def holder_of(self, secret: str) -> str | None:
        if access.single_secret(self.owner_secret)(secret):
            return OWNER
        return None if self.project is None else self.project.team.person_for(secret)

    def links(self, secret: str, known_url: str | None = None) -> list[str]:
        """Return a link for each of this machine's addresses, beginning with one that is known to work."""
        return [f"{url}/?secret={secret}" for url in dict.fromkeys(filter(None, [known_url, *self._urls]))]


@dataclass
class Visit:
    """A visit is one request."""

    workplace: Workplace
    guest: str | None
    """This is the name on the secret link, or None for the owner, who may work under any name."""

    @property
    def project(self) -> Project:
        if self.workplace.project is None:
            raise HTTPException(409, "There is no project yet. Reload the page to start one.")
        return self.workplace.project


async def _visit(request: Request) -> AsyncIterator[Visit]:
    workplace, holder = request.app.state.workplace, request.state.person
    yield Visit(workplace, None if holder == OWNER else holder)
    if request.method == "POST" and workplace.trainer is not None:
        workplace.trainer.wake()


AnyVisit = Annotated[Visit, Depends(_visit)]


async def _owners_visit(visit: AnyVisit) -> Visit:
    if visit.guest is not None:
        raise HTTPException(403, "Only the project's owner can do this.")
    return visit


OwnersVisit = Annotated[Visit, Depends(_owners_visit)]
