"""Lists of tokens, features and tags as the arrays that the CRF takes."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from fewtag.crf import Transitions
from fewtag.crf.linear import Matrix
from fewtag.errors import FewtagError
from fewtag.text.bio import Evidence
from fewtag.text.corpus import Corpus, bounds_of, numbered

Features = Mapping[str, Any] | Iterable[str]
Sentence = Sequence[str] | Sequence[Features]
FeatureFunction = Callable[[Sequence[Any], int], Features]
Tag = str | Collection[str] | None
Tags = Sequence[Tag] | None


@dataclass
class Batch:
    """A batch lays sentences end to end. The lattice takes no empty ones, so they count only in `edges`."""

    sentences: list[Sentence]
    edges: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> Batch:
        listed = list(sentences)
        for index, sentence in enumerate(listed):
            if isinstance(sentence, str | Mapping) or not isinstance(sentence, Collection):
                raise FewtagError(f"Sentence {index} is {type(sentence).__name__}. Give a list of tokens for each.")
        edges = bounds_of([len(sentence) for sentence in listed])
        return cls(listed, edges, np.unique(edges))

    def tokens(self) -> list[Any]:
        return [token for sentence in self.sentences for token in sentence]

    def split(self, values: list[Any]) -> list[list[Any]]:
        """Turn a value for each token into a list for each sentence."""
        return [values[first:stop] for first, stop in pairwise(self.edges.tolist())]

    def corpus(self) -> Corpus | None:
        """Return the words, if that is what the tokens are."""
        tokens = self.tokens()
        if not all(isinstance(token, str) for token in tokens):
            if any(isinstance(token, str) for token in tokens):
                raise FewtagError("Some tokens are words and some are features. Give all of one kind.")
            return None
        nowhere = np.zeros(len(tokens), np.int32)
        return Corpus([], *numbered(tokens, np.int32), nowhere, nowhere, self.bounds, np.zeros(1, np.int64))

    def matrix(self, function: FeatureFunction | None, numbers: dict[str, int], grow: bool) -> Matrix:
        """Return the caller's own features. With `grow`, new ones are added to `numbers`, and otherwise ignored."""
        columns, values, bounds = [], [], [0]
        for sentence in self.sentences:
            for position, token in enumerate(sentence):
                own = function(sentence, position) if function else () if isinstance(token, str) else token
                for name, value in _named(own):
                    if value and (grow or name in numbers):
                        columns.append(numbers.setdefault(name, len(numbers)))
                        values.append(value)
                bounds.append(len(columns))
        return Matrix(np.array(bounds, np.int64), np.array(columns, np.int32), len(numbers), np.array(values, "f"))

    def tags(self, given: Iterable[Tags]) -> list[tuple[str, ...]]:
        """Return the tags that each token may have; none where nothing is known."""
        rows = list(given)
        if len(rows) != len(self.sentences):
            raise FewtagError(f"There are {len(self.sentences)} sentences but {len(rows)} lists of tags.")
        tags: list[tuple[str, ...]] = []
        for index, (sentence, row) in enumerate(zip(self.sentences, rows, strict=True)):
            if row is not None and (isinstance(row, str) or len(row) != len(sentence)):
                raise FewtagError(f"Sentence {index} needs a list of {len(sentence)} tags, with None for unknown ones.")
            tags += [()] * len(sentence) if row is None else [_choices(tag, index) for tag in row]
        return tags


def _choices(tag: Tag, sentence: int) -> tuple[str, ...]:
    choices = () if tag is None else tuple(tag) if isinstance(tag, list | tuple | set | frozenset) else (tag,)
    if not all(isinstance(choice, str) for choice in choices):
        raise FewtagError(f"Sentence {sentence} has the tag {tag!r}. A tag is a string, a set of strings, or None.")
    return tuple(map(str, choices))


def _named(features: Features, prefix: str = "") -> Iterator[tuple[str, float]]:
    """Yield names and values, by the rules of python-crfsuite."""
    if not isinstance(features, Mapping):
        if isinstance(features, str) or not isinstance(features, Iterable):
            raise FewtagError(f"A token's features are a dict or a list of strings, not {features!r}.")
        yield from ((f"{prefix}{name}", 1.0) for name in features)
        return
    for key, value in features.items():
        if isinstance(value, str):
            yield f"{prefix}{key}:{value}", 1.0
        elif isinstance(value, bool | float | Real | np.bool_) and math.fabs(value) < 1e15:
            yield f"{prefix}{key}", float(value)
        elif isinstance(value, Mapping | list | tuple | set | frozenset):
            yield from _named(sorted(value) if isinstance(value, set | frozenset) else value, f"{prefix}{key}:")
        else:
            raise FewtagError(f"The feature {key!r} is {value!r}. Give a string, a finite number, a list or a dict.")


def evidence_of(tags: list[tuple[str, ...]], classes: list[str]) -> Evidence:
    """Tags that are not among `classes` say nothing."""
    columns = {name: column for column, name in enumerate(classes)}
    pairs = [(token, columns[name]) for token, names in enumerate(tags) for name in names if name in columns]
    allowed = np.zeros((len(tags), len(classes)), bool)
    allowed[tuple(np.array(pairs, np.int64).reshape(-1, 2).T)] = True
    known = allowed.any(axis=1)
    allowed[~known] = True
    return Evidence(allowed, np.asarray(known, np.float32))


def legal_transitions(classes: list[str], evidence: Evidence, bounds: np.ndarray) -> Transitions:
    """`I-X` may follow only `B-X` and `I-X`, unless the training data itself does otherwise. All else is free."""
    opens = np.array([not (name.startswith("I-") and f"B-{name[2:]}" in classes) for name in classes])
    follows = opens | np.array([[old[:2] in ("B-", "I-") and old[2:] == new[2:] for new in classes] for old in classes])
    reachable = np.roll(evidence.allowed, 1, axis=0).astype(np.float32) @ follows > 0
    reachable[bounds[:-1]] = opens
    if not (reachable & evidence.allowed).any(axis=1).all():
        opens[:], follows[:] = True, True
    return Transitions.flat(opens, follows)
