"""Questions about a string: "are these all ORG?", for names that the model sees often and is unsure of."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fewtag.crf import Lattice
from fewtag.text.bio import TagSet
from fewtag.text.corpus import Corpus, TokenSpans, overlaps

if TYPE_CHECKING:
    from fewtag.lexicon import Lexicon

SHOWN = 3
"""Occurrences shown with a question. Each costs as much as the shortest range question."""


@dataclass(frozen=True)
class TermQuestion:
    text: str
    label: str
    score: float
    """The model's mean belief that the open occurrences have this label."""
    count: int
    occurrences: TokenSpans
    """The few to show, from the likeliest to the least likely."""


def term_questions(
    corpus: Corpus,
    lattice: Lattice,
    tagset: TagSet,
    *,
    blocked: np.ndarray,
    lexicon: Lexicon | None = None,
    limit: int = 10,
) -> list[TermQuestion]:
    """Return unlisted strings that the model tags.

    First come those that pay, having more open occurrences than are shown, by the errors that an answer should mend.
    An answer on a rarer string mends only what it shows, so those follow by how surely they belong in the list.
    """
    from fewtag.lexicon import fold

    found, beliefs = lattice.best_spans()
    is_open = ~overlaps(found, blocked)
    found, beliefs = found[is_open], beliefs[is_open]
    groups: dict[tuple[bytes, int], list[int]] = {}
    for index, (first, stop, label) in enumerate(found):
        groups.setdefault((corpus.word_ids[first:stop].tobytes(), label), []).append(index)

    def worth(members: list[int]) -> tuple[bool, float]:
        right = float(beliefs[members].sum())
        return (True, len(members) - right) if len(members) > SHOWN else (False, right)

    listed = set(() if lexicon is None else lexicon.keys)
    questions: list[TermQuestion] = []
    for members in map(np.array, sorted(groups.values(), key=worth, reverse=True)):
        if len(questions) >= limit:
            break
        text = corpus.text_of(found.firsts[members[0]], found.stops[members[0]])
        if fold(text) not in listed:
            listed.add(fold(text))
            ranked = members[np.argsort(-beliefs[members], kind="stable")]
            shown = found[ranked[np.linspace(0, len(ranked) - 1, min(SHOWN, len(ranked))).round().astype(int)]]
            label = tagset.labels[found.labels[members[0]]]
            questions.append(TermQuestion(text, label, float(beliefs[members].mean()), len(members), shown))
    return questions
