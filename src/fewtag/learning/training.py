"""From records and terms to a finished tagger, by any method."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from fewtag.errors import FewtagError
from fewtag.kernels import one_blas_thread
from fewtag.learning.learner import Learner
from fewtag.learning.sampling import sample_words
from fewtag.learning.settings import NO_ENCODER, PAPER_METHODS, Settings
from fewtag.tagger import Tagger
from fewtag.text.bio import Evidence, TagSet, judgements, labels_in
from fewtag.text.corpus import Corpus
from fewtag.text.records import Record
from fewtag.text.tokenize import tokenize

if TYPE_CHECKING:
    from fewtag.lexicon import Lexicon

logger = logging.getLogger(__name__)

MOST_LABELS = 100


@one_blas_thread()
def train_tagger(
    records: Sequence[Record], lexicon: Lexicon | None, settings: Settings, labels: Sequence[str] = ()
) -> Tagger:
    """Learn a tagger, in which `labels` come before any others of the records or the terms."""
    if settings.noisy:
        records = [_as_a_program_gave_it(record) for record in records]
    corpus = tokenize(records)
    if not len(corpus):
        raise FewtagError("The input has no text to learn from. Check the files, and --text-column for a table.")
    if settings.method in PAPER_METHODS:
        return _by_the_paper(corpus, lexicon, settings)

    tagset = tagset_of(records, lexicon, labels)
    if lexicon and not any(record.spans for record in records) and _has_only_rules(lexicon):
        settings = replace(settings, encoder=NO_ENCODER)  # No name is learnt, so no encoder need be downloaded.
    evidence = judgements(corpus, tagset)
    sampled = sample_words(corpus, evidence.known, lexicon, settings.sample_words, settings.seed)
    if sampled is not corpus:
        evidence = judgements(sampled, tagset)
    learner = Learner(sampled, tagset.labels, lexicon, settings)
    learner.check(evidence)
    fit = learner.fit(evidence)
    is_lookup = all(scorer.kind == "terms" for scorer in fit.tagger.scorers)
    if not settings.fast or is_lookup or (embeddings := learner.embeddings()) is None:
        return fit.tagger
    from fewtag.learning.distil import distil

    return distil(fit, evidence, embeddings, settings.seed)


def tagset_of(records: Sequence[Record], lexicon: Lexicon | None, labels: Sequence[str] = ()) -> TagSet:
    names = tuple(dict.fromkeys([*labels, *sorted({*labels_in(records), *(lexicon.labels if lexicon else ())})]))
    if not names:
        raise FewtagError("There is nothing to learn from: the input has no entities. Give --terms, or labelled text.")
    if len(names) > MOST_LABELS:
        raise FewtagError(
            f"There are {len(names):,} labels ({', '.join(names[:3])}, ...), and the limit is {MOST_LABELS}. "
            "Check that the label column holds labels and not ids, or merge some."
        )
    return TagSet(names)


def warn_of_weak_evidence(learner: Learner, evidence: Evidence) -> None:
    """Warn of what `train` would refuse, where answers are still to come."""
    try:
        learner.check(evidence)
    except FewtagError as error:
        logger.warning("%s", error)


def _has_only_rules(lexicon: Lexicon) -> bool:
    return all(term.regex or term.label not in lexicon.labels for term in lexicon.terms)


def _as_a_program_gave_it(record: Record) -> Record:
    spans = record.spans and [replace(span, origin="model") for span in record.spans]
    return replace(record, spans=spans, origin="model")


def _by_the_paper(corpus: Corpus, lexicon: Lexicon | None, settings: Settings) -> Tagger:
    from fewtag.learning.peng.paper import train_paper

    if lexicon is None:
        raise FewtagError(f"--method {settings.method} learns from a term list. Give one with --terms.")
    if any(record.spans for record in corpus.records):
        corpus = tokenize([record.unlabelled() for record in corpus.records])
        logger.info("--method %s learns from the terms alone, and leaves the input's labels unread.", settings.method)
    return train_paper(lexicon.mend(corpus), lexicon, settings)
