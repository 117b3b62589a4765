"""People, their links, and where they differ."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, Request

from fewtag.errors import FewtagError
from fewtag.project import OWNER
from fewtag.project.team import Agreement
from fewtag.server.guard import is_loopback
from fewtag.server.labelling.shapes import PAGE_SIZE, Name, Number, Page, Passage
from fewtag.server.labelling.workplace import AnyVisit, OwnersVisit
from fewtag.text.records import Span

router = APIRouter()


@dataclass
class Dispute:
    passage: Passage
    versions: dict[str, list[Span]]


@router.get("/agreement")
def agreement(visit: AnyVisit) -> list[Agreement]:
    return visit.project.agreement()


@router.get("/disagreements")
def disagreements(visit: AnyVisit, offset: Number = 0) -> Page[Dispute]:
    found = visit.project.team.disagreements()
    disputes = []
    for each in found[offset : offset + PAGE_SIZE]:
        passage = Passage.of(visit.project, each.excerpt)
        versions = {who: [span for span in spans if span.start < passage.end] for who, spans in each.versions.items()}
        disputes.append(Dispute(passage, versions))
    return Page(len(found), disputes)


@router.post("/overlap")
def set_overlap(visit: OwnersVisit, share: Annotated[float, Body(embed=True, ge=0, le=1)]) -> None:
    visit.project.configure(overlap=share)


@router.post("/invitations")
def invite(request: Request, visit: OwnersVisit, name: Annotated[Name, Body(embed=True)]) -> list[str]:
    if not visit.workplace.shared:
        raise FewtagError("Only this machine can reach the page. To invite others, start it with --host.")
    if name == OWNER:
        raise FewtagError(f"The name {OWNER!r} is yours. Choose another.")
    # The owner may have come through a proxy, or by a name that the whole network knows.
    owners = None if is_loopback(request.url.hostname or "") else str(request.base_url).rstrip("/")
    return visit.workplace.links(visit.project.team.invite(name), owners)


@router.post("/revocations")
def revoke(visit: OwnersVisit, name: Annotated[Name, Body(embed=True)]) -> None:
    visit.project.team.revoke(name)
