"""The project as a whole: its state, its labels and its scores."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import APIRouter, Body

from fewtag.errors import FewtagError
from fewtag.project.evaluation import Evaluation
from fewtag.project.status import Status
from fewtag.server.labelling import uploads
from fewtag.server.labelling.language_model import RunState
from fewtag.server.labelling.shapes import Number
from fewtag.server.labelling.workplace import AnyVisit, OwnersVisit
from fewtag.server.trainer import TrainerStatus

router = APIRouter()


@dataclass
class Label:
    name: str
    guidance: str


@dataclass
class State:
    name: str
    guest: str | None
    shared: bool
    upload_limit: int = uploads.LIMIT
    trainer: TrainerStatus | None = None
    language_model: RunState | None = None
    project: str | None = None
    revision: int = 0
    labels: list[Label] = field(default_factory=list)
    former_labels: list[tuple[str, str]] = field(default_factory=list)
    answers: int = 0
    words_judged: int = 0


@router.get("/state")
def state(visit: AnyVisit) -> State:
    """Every open page polls this, so it holds only what is cheap to find."""
    workplace = visit.workplace
    found = State(workplace.folder.absolute().name, visit.guest, workplace.shared)
    if workplace.language_model is not None and visit.guest is None:
        found.language_model = workplace.language_model.state
    if (project := workplace.project) is not None and workplace.trainer is not None:
        found.trainer = workplace.trainer.status()
        found.project, found.revision = project.identity, project.revision
        found.labels = [Label(*each) for each in project.guidance().items()]
        found.former_labels = list(project.former_labels().items())
        found.answers = sum(person.answers for person in project.team.people())
        found.words_judged = project.words_judged()
    return found


@router.get("/status")
def status(visit: AnyVisit) -> Status:
    return visit.project.status()


@router.get("/evaluation")
def evaluation(visit: AnyVisit) -> Evaluation:
    return visit.project.sample.evaluation()


@router.get("/test-sample")
def room_in_test_sample(visit: AnyVisit) -> int:
    """Say how many more documents can be set aside."""
    return max(visit.project.sample.limit() - visit.project.sample.size(), 0)


@router.post("/test-sample")
def grow_test_sample(visit: OwnersVisit, more: Annotated[Number, Body()], preview: Annotated[bool, Body()]) -> int:
    """Say how many answers leave training."""
    return visit.project.sample.grow(visit.project.sample.size() + more, preview=preview)


@router.post("/language-model/runs")
def run_language_model(
    visit: OwnersVisit, preview: Annotated[bool, Body()], words: Annotated[int | None, Body(ge=1, lt=2**53)] = None
) -> str:
    """Say what is sent, and unless it is a `preview` begin. With no `words`, the model reads the test sample."""
    if (runs := visit.workplace.language_model) is None:
        raise FewtagError("This server was started without a language model.")
    notice = runs.notice(visit.project, words)
    if not preview:
        runs.start(visit.project.path, words)
    return notice


@router.post("/language-model/stops")
def stop_language_model(visit: OwnersVisit) -> None:
    if visit.workplace.language_model is not None:
        visit.workplace.language_model.stop()
