"""A CRF over lists of tokens, with the method names of sklearn-crfsuite."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
import orjson
import safetensors.numpy

from fewtag.atomic import replacing
from fewtag.crf import Lattice, Transitions, fitting
from fewtag.crf.linear import Design
from fewtag.errors import FewtagError, InputError
from fewtag.sequences.inputs import Batch, FeatureFunction, Sentence, Tags, evidence_of, legal_transitions
from fewtag.tagger.features.sparse import SparseScorer, designed

_FORMAT = "fewtag-sequences-1"


@dataclass(eq=False)
class CRF:
    """A sentence is a list of words, or a list with each token's features.

    Words get fewtag's own features unless `word_features` is off, and those of `features(sentence, position)`.
    `c2` weighs the sum of squared weights against the likelihood. Training stops when five steps together gain less
    than `tolerance` of the objective.
    """

    features: FeatureFunction | None = None
    _: KW_ONLY
    word_features: bool = True
    c2: float = fitting.L2 / 2
    max_iterations: int = fitting.ITERATIONS
    tolerance: float = fitting.TOLERANCE

    def fit(self, X: Iterable[Sentence], y: Iterable[Tags]) -> Self:
        """A tag may be None (unknown) or a set (one of these), and a whole sentence's tags may be None."""
        if not self.c2 >= 0:
            raise FewtagError(f"c2 must be 0 or more, not {self.c2}.")
        batch = Batch.of(X)
        rows = zip(batch.sentences, batch.split(batch.tags(y)), strict=True)
        labelled = [(sentence, tags) for sentence, tags in rows if any(tags)]
        if not labelled:
            raise FewtagError("No token has a tag, so there is nothing to learn from.")
        batch, tags = Batch.of(sentence for sentence, _ in labelled), [tag for _, row in labelled for tag in row]
        classes = sorted({name for names in tags for name in names})
        evidence, corpus = evidence_of(tags, classes), batch.corpus()
        numbers: dict[str, int] = {}
        blocks, tables = [[batch.matrix(self.features, numbers, grow=True)]], None
        if corpus is not None and self.word_features:
            ours, tables = designed(corpus)
            blocks += map(list, ours.blocks)
        design = Design(blocks)
        if not design.width:
            raise FewtagError("The tokens have no features. Give `features`, or leave `word_features` on.")
        legal = legal_transitions(classes, evidence, batch.bounds)
        settings: dict[str, Any] = {"l2": 2 * self.c2, "iterations": self.max_iterations, "tolerance": self.tolerance}
        weights, self._transitions = fitting.fit(design, batch.bounds, evidence, legal, **settings)
        self.classes_, self._numbers, self._weights = classes, numbers, weights[: len(numbers)]
        self._words = None if tables is None else SparseScorer(*tables, weights[len(numbers) :])
        self._takes_words = corpus is not None
        return self

    def lattice(self, batch: Batch) -> Lattice:
        """Return the scores of all paths through the sentences that are not empty."""
        self._check_fitted()
        corpus = batch.corpus()
        if batch.edges[-1] and (corpus is not None) != self._takes_words:
            kind = "words" if self._takes_words else "features"
            raise FewtagError(f"This model was fitted on lists of {kind}. Give it the same.")
        emissions = batch.matrix(self.features, self._numbers, grow=False).times(self._weights)
        if self._words is not None and corpus is not None:
            emissions += self._words.emissions(corpus)
        return Lattice(emissions, batch.bounds, self._transitions)

    def predict(self, X: Iterable[Sentence]) -> list[list[str]]:
        batch = Batch.of(X)
        return batch.split([self.classes_[tag] for tag in self.lattice(batch).viterbi().tolist()])

    def predict_marginals(self, X: Iterable[Sentence]) -> list[list[dict[str, float]]]:
        """Return the probability of each tag at each token."""
        batch = Batch.of(X)
        rows = self.lattice(batch).marginals().tolist()
        return batch.split([dict(zip(self.classes_, row, strict=True)) for row in rows])

    def predict_nbest(self, X: Iterable[Sentence], n: int = 5) -> list[list[tuple[list[str], float]]]:
        """Return up to `n` tag sequences for each sentence, best first, with their probabilities."""
        if n < 1:
            raise FewtagError(f"n must be 1 or more, not {n}.")
        batch = Batch.of(X)
        probabilities, tags = self.lattice(batch).nbest(n)
        ranks = [batch.split([self.classes_[tag] for tag in row]) for row in tags.tolist()]
        rows = iter(probabilities.tolist())
        return [
            [(path, p) for path, p in zip(paths, next(rows), strict=True) if p > 0] if paths[0] else [([], 1.0)]
            for paths in zip(*ranks, strict=True)
        ]

    def predict_single(self, sentence: Sentence) -> list[str]:
        return self.predict([sentence])[0]

    def predict_marginals_single(self, sentence: Sentence) -> list[dict[str, float]]:
        return self.predict_marginals([sentence])[0]

    def score(self, X: Iterable[Sentence], y: Iterable[Tags]) -> float:
        """Return the share of tokens with known tags that get one of them."""
        batch = Batch.of(X)
        best = self.lattice(batch).viterbi().tolist()
        right = [self.classes_[tag] in names for tag, names in zip(best, batch.tags(y), strict=True) if names]
        if not right:
            raise FewtagError("No token has a tag, so there is nothing to score.")
        return sum(right) / len(right)

    @property
    def transition_features_(self) -> dict[tuple[str, str], float]:
        """This has the weight of each legal transition."""
        self._check_fitted()
        matrix = self._transitions.matrix
        return {(self.classes_[i], self.classes_[j]): float(matrix[i, j]) for i, j in np.argwhere(np.isfinite(matrix))}

    @property
    def state_features_(self) -> dict[tuple[str, str], float]:
        """This has the weight of each of the caller's features for each tag."""
        self._check_fitted()
        names = list(self._numbers)
        return {(names[i], self.classes_[j]): float(self._weights[i, j]) for i, j in np.argwhere(self._weights)}

    def _check_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            raise FewtagError("This model has learnt nothing yet. Call `fit` first.")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **parameters: Any) -> Self:
        if unknown := parameters.keys() - (known := self.get_params()).keys():
            raise FewtagError(f"There is no parameter {min(unknown)!r}. The parameters are {', '.join(known)}.")
        vars(self).update(parameters)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags  # Only scikit-learn calls this.

        return Tags(estimator_type=None, target_tags=TargetTags(required=True))

    def save(self, path: str | Path) -> None:
        """Write one safetensors file. It holds no code, so `features` must be given again to `load`."""
        self._check_fitted()
        config = {
            "parameters": self.get_params() | {"features": self.features is not None},
            "classes": self.classes_,
            "names": list(self._numbers),
            "takes_words": self._takes_words,
        }
        tensors = {"own": self._weights, "moves": self._transitions.stacked()}  # The format fixes these names.
        tensors |= self._words.state()[1] if self._words else {}
        # In a tensor, because safetensors limits the size of its header.
        tensors[_FORMAT] = np.frombuffer(orjson.dumps(config, option=orjson.OPT_SERIALIZE_NUMPY), np.uint8)
        with replacing(Path(path)) as draft:
            draft.write_bytes(safetensors.numpy.save(tensors))

    @classmethod
    def load(cls, path: str | Path, features: FeatureFunction | None = None) -> Self:
        try:
            tensors = safetensors.numpy.load(Path(path).read_bytes())
            config = orjson.loads(tensors[_FORMAT].tobytes())
            model = cls(**config["parameters"] | {"features": features})
            model.classes_, model._takes_words = config["classes"], config["takes_words"]
            model._numbers = {name: number for number, name in enumerate(config["names"])}
            model._weights, model._transitions = tensors["own"], Transitions.unstacked(tensors["moves"])
            model._words = SparseScorer.from_state({}, tensors) if "weights" in tensors else None
        except (safetensors.SafetensorError, LookupError, TypeError, ValueError) as error:
            raise InputError("This file is damaged, or was not written by `CRF.save`.", path) from error
        if config["parameters"]["features"] and features is None:
            raise InputError("This model was fitted with a feature function. Give it as `features`.", path)
        return model
