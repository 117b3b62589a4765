"""A tiny training, which compiles the CRF's kernels in the order that a real one, and then tagging, needs them."""

import numpy as np

from fewtag.crf import Lattice, Transitions
from fewtag.tagger.features.sparse import train_sparse
from fewtag.tagger.model import Tagger
from fewtag.text.bio import Evidence, TagSet
from fewtag.text.corpus import Corpus


def rehearse() -> None:
    """The corpus is made by hand, since the real training is compiling the tokeniser meanwhile."""
    tagset, bounds, tokens = TagSet(("A",)), np.array([0, 2], np.int64), np.arange(2, dtype=np.int32)
    lattice = Lattice(np.zeros((2, 3)), bounds, Transitions.flat(*tagset.legal()))
    lattice.marginals()
    lattice.best_spans()
    corpus = Corpus([], ["a", "b"], tokens, tokens, tokens + 1, bounds, bounds)
    evidence = Evidence.from_tags(tokens, np.ones(2, bool), len(tagset))
    scorer, transitions = train_sparse(corpus, evidence, tagset, iterations=1)
    Tagger(tagset, [scorer], transitions, calibration=(1.0, 1.0)).calibrated(np.full(1, 0.5))


if __name__ == "__main__":
    rehearse()
