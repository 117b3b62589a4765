"""Strings from the text for each label, proposed from its name and from what has been ticked."""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Body, Request

from fewtag.errors import FewtagError
from fewtag.learning.audit import Row
from fewtag.learning.settings import NO_ENCODER
from fewtag.lexicon import Term
from fewtag.project import Project
from fewtag.server.labelling.shapes import Name, Phrase
from fewtag.server.labelling.workplace import OwnersVisit

if TYPE_CHECKING:
    from fewtag.active.proposals import Proposer

router = APIRouter()

_STRINGS_A_LABEL = 5
"""Short rounds find more, since each learns from the last."""
_MOST_SHOWN = 20_000


@dataclass
class Shown:
    text: Phrase
    label: Name


class NameProposals:
    """This keeps the encoded text between rounds, and reads it again once the project's text has changed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._proposer: Proposer | None = None
        self._text: object = None

    def next_round(self, project: Project, shown: list[Term]) -> list[Row]:
        status, encoder = project.status(), project.settings().encoder
        if encoder == NO_ENCODER:
            raise FewtagError("Proposing names needs a pretrained model, and this project is set to use none.")
        if not (labels := project.guidance()):
            raise FewtagError("There are no labels yet. Add some under Project.")
        from fewtag.active.proposals import Proposer  # Imports torch, which the rest of the server does without.

        with self._lock:
            text = (status.documents, status.test_documents, encoder, removals := project.removals)
            if self._proposer is None or text != self._text:
                self._proposer, self._text = Proposer(project.exports.training_records(), encoder), text
                if removals != project.removals:  # Vectors of the removed text may have been cached since.
                    self._proposer.forget()
            return self._proposer.propose(
                labels, _STRINGS_A_LABEL, [term for term, _ in project.terms.entries()], shown
            )


@router.post("/name-proposals")
def name_proposals(
    visit: OwnersVisit, request: Request, shown: Annotated[list[Shown], Body(embed=True, max_length=_MOST_SHOWN)]
) -> list[Row]:
    """A string that was `shown` and is not on the term list counts as wrong for its label."""
    return request.app.state.name_proposals.next_round(visit.project, [Term(each.text, each.label) for each in shown])
