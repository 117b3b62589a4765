"""The names that a finished tagger goes on looking up: the list's, and beside pseudo-labels the answered ones."""

from __future__ import annotations

import numpy as np

from fewtag.learning import defaults
from fewtag.learning.dataset import Dataset
from fewtag.learning.pseudo_labels import PseudoLabels
from fewtag.lexicon import NOT_ENTITY, Lexicon, Term
from fewtag.tagger.features.terms import TermScorer, relabelled
from fewtag.text.bio import Evidence
from fewtag.text.corpus import numbered, overlaps

_JUDGED_VOTES = 1000.0


def term_scorer(
    dataset: Dataset, answers: Evidence, pseudo_labels: PseudoLabels | None, alone: bool = False
) -> TermScorer | None:
    """Return a bias toward the matches of every name that the training text does not speak against.

    A name is dropped if most of its matches are not whole entities with its label. A person's word on any of them
    outranks the pseudo-labels. A scorer that is `alone` in its tagger decides every label.
    """
    corpus, tagset, count = dataset.corpus, dataset.tagset, len(dataset.tagset.labels)
    terms = [term for term in (dataset.lexicon.terms if dataset.lexicon else ()) if not term.regex]
    tags, known = answers.tags(), answers.known
    if pseudo_labels is not None:
        judged = tagset.spans(tags)
        terms += dict.fromkeys(Term(corpus.text_of(first, stop), tagset.labels[label]) for first, stop, label in judged)
        tags, known = np.where(known, tags, pseudo_labels.tags), known | pseudo_labels.covered
    if not terms:
        return None
    lexicon = Lexicon(terms)
    matches = lexicon.find(corpus)
    matches = matches[(matches.spans.labels >= 0) & overlaps(matches.spans, known)]
    spans = relabelled(matches.spans, lexicon, tagset)
    capitalised, right = overlaps(spans, corpus.capitalised()), tagset.are_whole(spans, tags)
    # Where the text writes a label's names with capitals, "will" does not count against "Will", and gets no bias.
    proper = np.bincount(spans.labels, right & capitalised, count) >= defaults.CAPITALISED_SHARE * np.bincount(
        spans.labels, right, count
    )
    votes = (capitalised | matches.same_case | ~proper[spans.labels]) * (2 * right - 1)
    votes = votes * np.where(overlaps(spans, answers.known), _JUDGED_VOTES, 1)
    # A match goes to one row, but counts for all that are spelt alike.
    _, names = numbered((key, term.label) for key, term in zip(lexicon.keys, terms, strict=True))
    balance = np.bincount(names[matches.terms], votes, len(terms))[names]
    kept = [term for term, own in zip(terms, balance, strict=True) if own >= 0 or term.label == NOT_ENTITY]
    met = np.bincount(tags, minlength=len(tagset))[1::2] >= defaults.FEWEST_EXAMPLES
    biases = np.where(
        met & (not alone), defaults.TERM_BIAS["dense" if dataset.encoder else "sparse"], defaults.OVERRULING_BIAS
    )
    return TermScorer(Lexicon(kept), tagset, biases.astype(np.float32), proper) if kept else None
