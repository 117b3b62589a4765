"""What a tagger needs from a model of the words, and the kinds of model that a saved tagger may name."""

import pkgutil
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from fewtag.errors import FewtagError
from fewtag.text.corpus import Corpus

State = tuple[dict[str, Any], dict[str, np.ndarray]]

# A saved model names a kind, never a module, so loading one can only run the classes listed here.
_KINDS = {
    "sparse": "fewtag.tagger.features.sparse:SparseScorer",
    "static": "fewtag.tagger.features.first_static:FirstStaticScorer",
    "static-2": "fewtag.tagger.features.static:StaticScorer",
    "terms": "fewtag.tagger.features.terms:TermScorer",
    "dense": "fewtag.tagger.encoder.scorer:DenseScorer",
    "paper": "fewtag.learning.peng.scorer:PaperScorer",
}


class Scorer(Protocol):
    """A scorer scores each tag of each token. A slow one uses all cores itself, and has `words_per_second()`."""

    kind: ClassVar[str]

    def emissions(self, corpus: Corpus) -> np.ndarray:
        """Return float32 (tokens, tags). A document's rows must not depend on the other documents."""

    def state(self) -> State: ...

    @classmethod
    def from_state(cls, config: dict[str, Any], tensors: dict[str, np.ndarray]) -> Self: ...


def scorer_class(kind: str) -> type[Scorer]:
    if kind not in _KINDS:
        raise FewtagError(
            f"This version of fewtag has no {kind!r} scorer. Upgrade in your clone of fewtag: git pull && pip install ."
        )
    return pkgutil.resolve_name(_KINDS[kind])
