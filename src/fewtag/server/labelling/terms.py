"""The term list, the strings that the model proposes for it, and what has been decided about strings."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body

from fewtag.lexicon import Term, fold, fold_all
from fewtag.project.store.queue import TermProposal
from fewtag.project.store.terms import TermDecision
from fewtag.server.labelling.shapes import PAGE_SIZE, Filter, Name, Number, Page, Passage, Phrase
from fewtag.server.labelling.workplace import AnyVisit, OwnersVisit

router = APIRouter()

_PROPOSALS = 50


@dataclass
class Occurrence:
    passage: Passage
    inside: str | None
    """This is a longer listed term that holds it."""


@dataclass
class ListedTerm:
    text: str
    label: str
    id: str | None = None
    regex: bool = False
    origin: str = "list"


@dataclass
class Precedents:
    """A decision on a string would change these."""

    listed: list[Term]
    decisions: list[TermDecision]


@router.get("/terms")
def proposed_terms(visit: AnyVisit) -> list[TermProposal]:
    return visit.project.queue.proposed_terms(_PROPOSALS)


@router.get("/occurrences")
def occurrences(visit: AnyVisit, text: Phrase, offset: Number = 0) -> Page[Occurrence]:
    total, hits = visit.project.documents.occurrences(text, PAGE_SIZE, offset)
    return Page(total, [Occurrence(Passage.of(visit.project, hit), hit.inside) for hit in hits])


@router.get("/precedents")
def precedents(visit: AnyVisit, text: Phrase) -> Precedents:
    terms = visit.project.terms
    return Precedents(terms.listed(text), terms.decisions_on(text))


@router.get("/term-decisions")
def term_decisions(
    visit: AnyVisit, person: Name | None = None, text: Filter = "", label: Name | None = None, offset: Number = 0
) -> Page[TermDecision]:
    decisions = [
        each
        for each in visit.project.term_decisions()
        if person in (None, each.person) and label in (None, each.label) and fold(text) in fold(each.text)
    ]
    return Page.of(decisions, offset)


@router.get("/term-list")
def term_list(visit: AnyVisit, text: Filter = "", label: Name | None = None, offset: Number = 0) -> Page[ListedTerm]:
    entries = [(term, origin) for term, origin in visit.project.terms.entries() if label in (None, term.label)]
    if key := fold(text):
        keys = fold_all([term.text for term, _ in entries])
        entries = [entry for entry, own in zip(entries, keys, strict=True) if key in own]
    return Page.of([ListedTerm(term.text, term.label, term.id, term.regex, origin) for term, origin in entries], offset)


@router.post("/term-list")
def put_term(
    visit: OwnersVisit,
    text: Annotated[Phrase, Body()],
    label: Annotated[Name, Body()],
    replaces: Annotated[ListedTerm | None, Body()] = None,
) -> None:
    terms = visit.project.terms
    if replaces is None:
        terms.add([Term(text, label)], name=f"The term {text}")
    else:
        terms.edit(Term(replaces.text, replaces.label), Term(text, label))
