"""The one path from evidence to a tagger, which `train`, projects and simulations all take."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fewtag.crf import Lattice, Transitions
from fewtag.errors import FewtagError
from fewtag.kernels import one_blas_thread
from fewtag.learning import defaults, summary
from fewtag.learning.calibration import for_best_f1, platt_scaling
from fewtag.learning.dataset import Dataset
from fewtag.learning.fitting import Fitter
from fewtag.learning.pseudo_labels import PseudoLabels
from fewtag.learning.settings import Settings
from fewtag.learning.workspace import Workspace
from fewtag.lexicon.terms import NOT_ENTITY
from fewtag.tagger import Tagger, compounds
from fewtag.tagger.scorers import Scorer
from fewtag.text.abbreviations import abbreviations_in, mended
from fewtag.text.bio import OUTSIDE, Evidence, TagSet
from fewtag.text.corpus import Corpus, overlaps

if TYPE_CHECKING:
    from fewtag.lexicon import Lexicon

logger = logging.getLogger(__name__)


@dataclass
class Fit:
    tagger: Tagger
    corpus: Corpus
    """The training text, in the sentences that the tagger would give it."""
    _emissions: Callable[[], np.ndarray]

    @cached_property
    def lattice(self) -> Lattice:
        """Return the tagger's lattice over the training text, which the evidence does not restrict."""
        return Lattice(self._emissions(), self.corpus.sentence_bounds, self.tagger.transitions)


class Learner:
    """Fits again and again to one corpus, and keeps the costly parts."""

    def __init__(
        self,
        corpus: Corpus,
        labels: Sequence[str],
        lexicon: Lexicon | None,
        settings: Settings,
        workspace: Path | None = None,
    ) -> None:
        """`workspace` is a folder in which those parts outlive the process."""
        self.tagset = TagSet(tuple(labels))
        self._corpus = corpus if lexicon is None else lexicon.mend(corpus)
        self._lexicon = lexicon
        self._listed_abbreviations = (
            abbreviations_in(term.text for term in lexicon.terms if not term.regex) if lexicon else frozenset()
        )
        self._dataset = Dataset(self._corpus, self.tagset, lexicon, settings, Workspace(workspace))
        self._fitter = Fitter(self._dataset)

    def embeddings(self) -> np.ndarray | None:
        """Return a vector for each token, where there is an encoder."""
        encoder = self._dataset.encoder
        return None if encoder is None else self._dataset.encoded[1][:, : encoder.width]

    def check(self, evidence: Evidence) -> None:
        """Refuse evidence that gives nothing to learn, and say which labels have no example."""
        self._prepare(evidence)
        clues, judged = self._dataset.clues.spans, self.tagset.spans(evidence.tags())
        denied = overlaps(clues, evidence.known)
        if len(clues) and denied.all() and not len(judged):
            raise FewtagError(
                f"The input says that it has no entity at all, yet the terms match {len(clues):,} times in it. "
                'An empty "spans" list, or a column of O tags, means that a person found none. If the text is '
                "unlabelled, remove that field, or give --noisy."
            )
        shown = {self.tagset.labels[label] for label in {*clues.labels.tolist(), *judged.labels.tolist()}}
        rules = {term.label for term in self._lexicon.terms if term.regex} if self._lexicon else set()
        if not shown | rules:
            raise FewtagError(
                "There is nothing to learn from: no term occurs in the text, and no entity is labelled. "
                "Check that the list is for this text, or add terms that occur in it."
            )
        for label in self.tagset.labels:
            if label not in shown | rules:
                logger.warning("The text has no example of %s, so only its listed terms can be found.", label)

    @one_blas_thread()
    def fit(self, evidence: Evidence, quick: bool = False) -> Fit:
        """`evidence` is what people judged. A `quick` fit is only good enough to choose the next questions."""
        abbreviations = self._prepare(evidence)
        dataset, fitter, judged = self._dataset, self._fitter, evidence.known
        pseudo_labels = self._pseudo_labels(evidence, quick)
        scorers: list[Scorer] = []
        transitions = Transitions.flat(*self.tagset.legal())
        # A text that has hardly anything but names would teach that every word is one.
        lookup_only = (
            pseudo_labels is not None
            and not pseudo_labels.judged
            and (pseudo_labels.tags == OUTSIDE).sum() < defaults.FEWEST_OUTSIDE
        )
        if (pseudo_labels is not None or judged.any()) and not lookup_only:
            scorers, transitions = (fitter.quick if quick else fitter.full)(evidence, pseudo_labels)

        from fewtag.learning.trust import term_scorer

        if (terms := term_scorer(dataset, evidence, pseudo_labels, lookup_only)) is not None:
            scorers.append(terms)
        rules = self._lexicon and self._lexicon.rules()
        calibration = defaults.CALIBRATION["dense" if dataset.encoder else "sparse"]
        joins_compounds = len(compounds.joints(dataset.corpus)) < defaults.FEWEST_EXAMPLES
        tagger = Tagger(self.tagset, scorers, transitions, rules, None, calibration, abbreviations, joins_compounds)
        shape = len(dataset.corpus), len(self.tagset)
        fit = Fit(tagger, dataset.corpus, lambda: sum(map(fitter.emissions, scorers), np.zeros(shape, np.float32)))
        if pseudo_labels is not None and not (quick or lookup_only):
            counted = pseudo_labels.covered & ~judged
            usual = defaults.USUAL_BIAS * pseudo_labels.bias_share * pseudo_labels.novelty
            fit.lattice = for_best_f1(fit.lattice, pseudo_labels.leaning(0.5), counted, usual)
            tagger.transitions = fit.lattice.transitions
            tagger.calibration = platt_scaling(fit.lattice, pseudo_labels.leaning(), counted, calibration)
        tagger.card |= summary.card(dataset, evidence, fit, None if quick else pseudo_labels)
        return fit

    def _pseudo_labels(self, evidence: Evidence, quick: bool) -> PseudoLabels | None:
        """Return None if there is no example to go by, or no need.

        A quick fit makes do with those from before any answer.
        """
        tags, judged = evidence.tags(), evidence.known
        clues, outside = self._dataset.clues.spans, int((tags[judged] == OUTSIDE).sum())
        # Entities alone are never enough, since they do not show what is no entity.
        if judged.all() or (outside >= defaults.ENOUGH_JUDGED and np.isin(2 * clues.labels + 1, tags).all()):
            return None
        if len(clues) and (quick or not judged.any()):
            return self._fitter.from_clues
        if not len(clues) and (not tags.any() or (quick and outside > defaults.LEAST_OUTSIDE_SHARE * judged.sum())):
            return None
        return PseudoLabels.of(self._dataset, evidence)

    def _prepare(self, evidence: Evidence) -> frozenset[str]:
        """Make the dataset anew if the answers change its sentences or its rules, and give the abbreviations."""
        corpus, lexicon, old = self._corpus, self._lexicon, self._dataset
        judged = self.tagset.spans(evidence.tags())
        marks = corpus.spelt(lambda word: not word[-1].isalnum())
        marked = judged[overlaps(judged, marks)]
        names = [corpus.text_of(first, stop) for first, stop, _ in marked]
        abbreviations = abbreviations_in(names) | self._listed_abbreviations
        corpus = mended(corpus, abbreviations).without_breaks_in(judged)
        lexicon = lexicon and self._without_rules(lexicon, {self.tagset.labels[label] for label in set(judged.labels)})
        same_terms = getattr(lexicon, "terms", None) == getattr(old.lexicon, "terms", None)
        if not (same_terms and np.array_equal(corpus.sentence_bounds, old.corpus.sentence_bounds)):
            self._dataset = replace(old, corpus=corpus, lexicon=lexicon)
            self._fitter = Fitter(self._dataset)
        return abbreviations

    def _without_rules(self, lexicon: Lexicon, answered: set[str]) -> Lexicon:
        """A label that has only expressions is a rule. A tagger that learnt it could only make it worse."""
        learnt = answered | {term.label for term in lexicon.terms if not term.regex} | {NOT_ENTITY}
        kept = [term for term in lexicon.terms if term.label in learnt]
        return lexicon if len(kept) == len(lexicon) else type(lexicon)(kept)
