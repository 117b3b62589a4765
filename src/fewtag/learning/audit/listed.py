"""Findings about the terms that a list has."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fewtag.learning.audit.peers import odd_terms
from fewtag.learning.audit.rows import ABSENT, FINE, HIDDEN, MISLABELLED, ORDINARY, TWO_LABELS, Row, example
from fewtag.lexicon import NOT_ENTITY, Lexicon, Term, fold_all
from fewtag.text.corpus import Corpus, TokenSpans, bounds_of

if TYPE_CHECKING:
    from fewtag.tagger.encoder import Encoder

# A model misses some real names, and this finding advises deleting a row.
_SURELY_ORDINARY, _FEWEST_USES = 0.8, 3


@dataclass
class _Uses:
    """Where one spelling of the list occurs."""

    spans: TokenSpans
    hidden: bool
    """Another term takes each of these places."""
    in_lower_case: float
    """The share of them."""


def listed_terms(
    corpus: Corpus, lexicon: Lexicon, labels: Sequence[str], probabilities: np.ndarray, encoder: Encoder | None
) -> list[Row]:
    """`probabilities` are (tokens, 1 + labels), outside first."""
    terms = list(dict.fromkeys(lexicon.terms))
    uses = _uses(corpus, terms)
    capitalised = _capitalised_labels(terms, uses)
    rivals = {
        (term.label, key): [other.label for other in group if other is not term]
        for group in lexicon.conflicts()
        for term, key in zip(group, fold_all([term.text for term in group]), strict=True)
    }
    names = [NOT_ENTITY, *labels]
    places = {term: use.spans for term in terms if (use := uses.get((term.text, term.regex))) and not use.hidden}
    odd = {} if encoder is None else odd_terms(corpus, places, encoder)
    rows, vocabulary = [], set(corpus.vocabulary)
    for term, key in zip(terms, fold_all([term.text for term in terms]), strict=True):
        row = Row(term.text, term.label, ABSENT, 0, id=term.id, regex=term.regex, always=term.always, cased=term.cased)
        if use := uses.get((term.text, term.regex)):
            row.finding, row.count = HIDDEN if use.hidden else FINE, len(use.spans)
            shown = 0
            if labels and term.label in names and not use.hidden:
                shown = _ask_model(row, use.spans, names, probabilities)
            if (
                row.finding == FINE
                and term.label in capitalised
                and not term.text.islower()
                and use.in_lower_case > 0.5
                and (row.score is None or row.score < 0.5)
            ):
                row.finding, row.detail = ORDINARY, f"in lower case {use.in_lower_case:.0%} of the time"
                shown = int(
                    np.argmax([corpus.vocabulary[word].islower() for word in corpus.word_ids[use.spans.firsts]])
                )
            if row.finding == FINE and term in odd:
                row.finding = ORDINARY if odd[term] == NOT_ENTITY else MISLABELLED
                row.detail = f"used like the terms of {odd[term]}"
            row.example = example(corpus, int(use.spans.firsts[shown]), int(use.spans.stops[shown]))
        elif term.text.isupper() and term.text.lower() in vocabulary:
            row.detail = f"the text has {term.text.lower()!r}; list that too if it is the same name"
        if others := rivals.get((term.label, key)):
            row.finding, row.detail = TWO_LABELS, f"also listed as {', '.join(others)}"
        rows.append(row)
    return rows


def _uses(corpus: Corpus, terms: list[Term]) -> dict[tuple[str, bool], _Uses]:
    """Terms that find nothing look again without the others, until they truly find nothing."""
    lower = np.array([word.islower() for word in corpus.vocabulary], bool)[corpus.word_ids]
    waiting = {(term.text, term.regex): term for term in reversed(terms)}
    uses: dict[tuple[str, bool], _Uses] = {}
    while waiting and len(corpus):
        lexicon, hidden = Lexicon(reversed(waiting.values())), bool(uses)
        found = lexicon.find(lexicon.mend(corpus))
        if not len(found):
            break
        order = np.argsort(found.terms, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(found.terms[order])) + 1):
            term, spans = lexicon.terms[found.terms[own[0]]], found.spans[own]
            lowered = lower[spans.firsts] & ~found.same_case[own]
            uses[term.text, term.regex] = _Uses(spans, hidden, float(lowered.mean()))
            del waiting[term.text, term.regex]
    return uses


def _capitalised_labels(terms: list[Term], uses: dict[tuple[str, bool], _Uses]) -> set[str]:
    """Lower case marks an ordinary word only where the text capitalises most of the label's terms, acronyms aside."""
    votes: dict[str, int] = {}
    for term in terms:
        if (use := uses.get((term.text, term.regex))) and term.label != NOT_ENTITY and not term.text.isupper():
            lower = term.text.islower() or use.in_lower_case > 0.5
            votes[term.label] = votes.get(term.label, 0) + (-1 if lower else 1)
    return {label for label, balance in votes.items() if balance > 0}


def _ask_model(row: Row, spans: TokenSpans, names: list[str], probabilities: np.ndarray) -> int:
    """Fill in the model's view of a listed term, and return the occurrence that shows that view best."""
    lengths = spans.stops - spans.firsts
    each = np.add.reduceat(probabilities[spans.tokens()], bounds_of(lengths)[:-1]) / lengths[:, None]
    means = each.mean(axis=0)
    likeliest = int(means.argmax())
    row.score = round(float(means[names.index(row.label)]), 3)
    ordinary = means[0] > _SURELY_ORDINARY and len(spans) >= _FEWEST_USES
    if names[likeliest] != row.label and (means[likeliest] > 0.5 if likeliest else ordinary):
        row.finding = MISLABELLED if likeliest else ORDINARY
        row.detail = f"the model says {names[likeliest] if likeliest else 'no entity'} ({means[likeliest]:.2f})"
    return int(each[:, likeliest].argmax())
