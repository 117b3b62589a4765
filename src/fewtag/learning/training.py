"""From records and terms to a finished tagger, by any method."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from fewtag.errors import FewtagError
from fewtag.kernels import one_blas_thread
from fewtag.learning.learner import Learner
from fewtag.learning.settings import PAPER_METHODS, Settings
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
    """`labels` come first in the tagger; any others in the records or the terms follow."""
    if settings.noisy:
        records = [_as_a_program_gave_it(record) for record in records]
    corpus = tokenize(records)
    if not len(corpus):
        raise FewtagError("The input has no text to learn from. Check the files, and --text-column for a table.")
    if settings.method in PAPER_METHODS:
        return _by_the_paper(corpus, lexicon, settings)

    tagset = tagset_of(records, lexicon, labels)
    sampled, evidence = _sampled(corpus, judgements(corpus, tagset), lexicon, settings)
    learner = Learner(sampled, tagset.labels, lexicon, settings)
    learner.check(evidence)
    fit = learner.fit(evidence)
    fit.tagger.card["evidence"]["input_tokens"] = len(corpus)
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


def _sampled(
    corpus: Corpus, evidence: Evidence, lexicon: Lexicon | None, settings: Settings
) -> tuple[Corpus, Evidence]:
    if (~evidence.known).sum() <= settings.sample_words:
        return corpus, evidence
    from fewtag.learning.sampling import sample

    sentences = sample(corpus, evidence.known, lexicon, settings.sample_words, settings.seed)
    tokens = corpus.tokens_of(sentences)
    if not len(tokens):
        raise FewtagError(f"--sample-words {settings.sample_words} is too few to hold one passage. Raise it.")
    if len(tokens) < len(corpus):
        logger.info(
            f"Learning from a sample of {len(tokens):,} of the {len(corpus):,} words, with all labelled text and good "
            "cover of the terms. --sample-words sets its size."
        )
    return corpus.take(sentences).compacted(), evidence[tokens]
