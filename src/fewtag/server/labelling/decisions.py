"""Questions out and decisions in. A decision is on disk before its reply, and its key makes it safe to send again."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, Field

from fewtag.project import OWNER
from fewtag.project.store import log
from fewtag.server.labelling.shapes import Name, Number, Passage, Phrase, Stretch, shown_answers
from fewtag.server.labelling.workplace import AnyVisit, Visit
from fewtag.text.judgement import Judgement, keys_of
from fewtag.text.records import Range, Span

router = APIRouter()

Places = list[tuple[Number, Number, Number]]


class Decision(BaseModel):
    project: Name
    person: Name
    key: Name


class MarkedSpan(BaseModel):
    start: Number
    end: Number
    label: Name


class Review(BaseModel):
    review: list[Stretch]

    def ranges(self) -> list[Range]:
        return [(each.start, each.end) for each in self.review]


class Marking(Review):
    spans: list[MarkedSpan]

    def marked(self) -> list[Span]:
        return [Span(span.start, span.end, span.label) for span in self.spans]


class Skip(Decision, Review):
    document: Number
    blind: bool = False
    """This is what the passage said when the page fetched it, which may be before the test sample was drawn."""


class Answer(Skip, Marking):
    seen: Marking = Marking(review=[], spans=[])
    """The page showed this as stored there. The answer replaces nothing else."""
    independent: bool = False
    settles: bool = False


class TermDecision(Decision):
    text: Phrase
    label: Name
    accepted: Places
    struck: Places
    overwrite: Places = Field(default=[], description="Accepted although the page showed another answer there.")
    relabel: bool = Field(default=False, description="The page said that a listed term would change.")


class Guidance(Decision):
    name: Name
    guidance: Annotated[str, Field(max_length=2000)]


class Undo(Decision):
    target: Name | Number
    """This is a decision's key, or an action's id."""


@dataclass
class Receipt:
    revision: int = 0
    """A reply from this revision on takes the decision into account."""
    action: int | None = None
    kept: list[Passage] = field(default_factory=list)
    """Here the decision was left out, since it would have replaced an answer that the page had not shown."""


@router.get("/questions")
def questions(
    visit: AnyVisit, person: Name = OWNER, count: Annotated[int, Query(ge=1, le=20)] = 1, test: bool = False
) -> list[Passage]:
    person = visit.guest or person
    held = visit.project.next_questions(person, count, test=test)
    return [Passage.of(visit.project, excerpt, asked_of=person) for excerpt in held]


@router.post("/answers")
def answer(visit: AnyVisit, body: Answer) -> Receipt:
    """Only the owner settles a disagreement."""
    if body.settles and visit.guest is not None:
        raise HTTPException(403, "Only the project's owner can settle a disagreement.")
    project, document = visit.project, body.document
    with _deciding(visit, body) as receipt:
        said = project.answers.checked(document, body.ranges(), body.marked())
        reach, only = (said.ranges[0][0], said.ranges[-1][1]), body.person if body.independent else None
        stored = log.in_force(shown_answers(project, document, *reach, body.blind, only))[document]
        contested = _contested(said, Judgement.of(body.seen.ranges(), body.seen.marked()), stored)
        for start, end in contested:
            said.forget(start, end)
        if said.ranges:
            receipt.action = project.answers.add(
                document,
                said.ranges,
                said.spans,
                person=body.person,
                key=body.key,
                settles=body.settles,
                blind=body.blind,
            )
    excerpts = [project.documents.excerpt(document, *each, test=body.blind) for each in contested]
    receipt.kept = [Passage.of(project, excerpt) for excerpt in excerpts]
    return receipt


@router.post("/skips")
def skip(visit: AnyVisit, body: Skip) -> Receipt:
    with _deciding(visit, body) as receipt:
        receipt.action = visit.project.answers.add(
            body.document, body.ranges(), None, person=body.person, key=body.key, blind=body.blind
        )
    return receipt


@router.post("/terms")
def decide_term(visit: AnyVisit, body: TermDecision) -> Receipt:
    project = visit.project
    with _deciding(visit, body) as receipt:
        replaced = {each.action for each in project.terms.decisions_on(body.text)}

        def answered_otherwise(document: int, start: int, end: int) -> bool:
            entries = project.answers.at(document, start, end)
            stored = log.in_force(entry for entry in entries if entry.action not in replaced)[document]
            return stored.overlaps(start, end) and (start, end, body.label) not in keys_of(stored.spans)

        contested = [place for place in body.accepted if place not in body.overwrite and answered_otherwise(*place)]
        accepted = [place for place in body.accepted if place not in contested]
        given = body.model_dump(include={"text", "label", "struck", "relabel", "person", "key"})
        receipt.action = project.decide_term(accepted=accepted, **given)
    receipt.kept = [Passage.of(project, project.documents.excerpt(*place)) for place in contested]
    return receipt


@router.post("/guidance")
def set_guidance(visit: AnyVisit, body: Guidance) -> Receipt:
    with _deciding(visit, body) as receipt:
        visit.project.set_guidance(body.name, body.guidance)
    return receipt


@router.post("/undo")
def undo(visit: AnyVisit, body: Undo) -> Receipt:
    """A guest can undo only their own work."""
    with _deciding(visit, body) as receipt:
        if isinstance(body.target, int):
            visit.project.undo(body.target, person=visit.guest)
        else:
            visit.project.undo(key=body.target, person=visit.guest)
    return receipt


@contextmanager
def _deciding(visit: Visit, decision: Decision) -> Iterator[Receipt]:
    """Store a decision in one transaction, if it was meant for this project and comes with its maker's link."""
    # A browser may hold unsent answers from a project that was served on this port before.
    if decision.project != visit.project.identity:
        raise HTTPException(409, "Another project is open at this address. Start the first one again.")
    if visit.guest not in (None, decision.person):
        raise HTTPException(403, f"This link is {visit.guest}'s, and cannot store the work of {decision.person}.")
    receipt = Receipt()
    with visit.project.writing():
        yield receipt
        receipt.revision = visit.project.revision


def _contested(said: Judgement, seen: Judgement, stored: Judgement) -> list[Range]:
    """Return where an answer differs from something that was stored without the page's showing it."""
    ours, shown, theirs = (keys_of(each.spans) for each in (said, seen, stored))
    erased = [(start, end) for start, end, _ in theirs - ours - shown if said.overlaps(start, end)]
    revived = [
        (start, end)
        for start, end, label in ours - theirs
        if stored.overlaps(start, end) and ((start, end, label) in shown or not seen.overlaps(start, end))
    ]
    return Judgement.of(erased + revived, []).ranges
