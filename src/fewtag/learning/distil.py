"""The student is two models, a sparse CRF and a network over fixed word vectors, whose scores are averaged.

They learn apart. Together, the sparse features would memorise the training text and leave the network nothing to
learn about the words that the text lacks.
"""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fewtag.crf import Lattice
from fewtag.learning.calibration import biased, platt_scaling
from fewtag.learning.defaults import Schedule
from fewtag.learning.fitting import blended
from fewtag.learning.head import train_head
from fewtag.tagger import Tagger
from fewtag.tagger.encoder import Encoder
from fewtag.tagger.encoder.inputs import STEPS_PER_UNIT, chunks, principal_components, quantised, unit
from fewtag.tagger.encoder.scorer import Head
from fewtag.tagger.features.pieces import TRAITS, PieceVectors
from fewtag.tagger.features.sparse import train_sparse
from fewtag.tagger.features.static import NEIGHBOURS, StaticScorer, blocks_of
from fewtag.text.bio import Evidence
from fewtag.text.corpus import Corpus
from fewtag.text.metrics import Scores

if TYPE_CHECKING:
    from fewtag.learning.learner import Fit

_SPARSE_SHARE = 0.4
_SCHEDULE = Schedule(units=128, epochs=20, decay=0.3, rate=5e-3, input_dropout=0.35, unit_dropout=0.1)
_TEACHER_WEIGHT = 0.5
_UNSURE = 0.6
_HINTS, _HINT_WEIGHT = 96, 1.5
_FITTING_ROWS = 20_000
_BLOCKS, _HELD_OUT = 50, slice(5, None, 10)
"""Whole stretches of the text are held out, since neighbouring sentences share their names."""
_BIASES = np.arange(0, 3.1, 0.25)


def distil(fit: Fit, evidence: Evidence, embeddings: np.ndarray, seed: int) -> Tagger:
    """`evidence` is what people judged in the fit's text, and `embeddings` are the encoder's int8 vectors of it.

    A second student learns from nine tenths of the text, so that the last tenth shows how one fares on new text.
    """
    teacher, corpus = fit.tagger, fit.corpus
    lattice = fit.lattice.restricted(evidence.allowed) if evidence.known.any() else fit.lattice
    vectors = piece_vectors(Encoder(teacher.card["encoder"]["name"]))
    course = _Course(teacher, corpus, targets_of(lattice, evidence), _hints(embeddings), vectors, seed)
    sentences = np.arange(corpus.sentence_count)
    held_out = np.concatenate(np.array_split(sentences, _BLOCKS)[_HELD_OUT])
    student = course.student(sentences)
    student.card = teacher.card | {"agreement": None}
    tokens, unseen = corpus.tokens_of(held_out), corpus.take(held_out)
    tags = lattice.viterbi()[tokens]
    if tags.any():
        trial = course.student(np.delete(sentences, held_out)).lattice(unseen)
        bias = _bias(trial, int((tags % 2).sum()))
        trial = biased(trial, bias)
        found = trial.best_spans()[0]
        right = int(teacher.tagset.are_whole(found, tags).sum())
        student.card["agreement"] = Scores(int((tags % 2).sum()), len(found), right).to_dict()
        student.transitions = biased(Lattice(lattice.emissions, lattice.bounds, student.transitions), bias).transitions
        if evidence.known.all():
            truth = Lattice(lattice.emissions[tokens], unseen.sentence_bounds, lattice.transitions)
            student.calibration = platt_scaling(trial, truth, evidence.known[tokens], teacher.calibration)
    return student


def targets_of(lattice: Lattice, evidence: Evidence) -> Evidence:
    """Return what people said, and the tags of the teacher's lattice elsewhere. Its close calls are left unknown."""
    tags = lattice.viterbi()
    sure = lattice.marginals()[np.arange(len(tags)), tags] > _UNSURE
    targets = Evidence.from_tags(tags, sure, evidence.allowed.shape[1])
    targets.allowed &= evidence.allowed
    if evidence.known.any():
        targets.weights = np.where(evidence.known, evidence.weights, targets.weights * _TEACHER_WEIGHT)
    return targets


def _bias(lattice: Lattice, entities: int) -> float:
    """Return the bias under which a student finds about that many entities in new text.

    A student knows the names of its training text by heart, and so takes too few new words for names.
    """
    return min(_BIASES.tolist(), key=lambda bias: abs(len(biased(lattice, bias).best_spans()[0]) - entities))


@dataclass
class _Course:
    """What a student learns from."""

    teacher: Tagger
    corpus: Corpus
    targets: Evidence
    hints: np.ndarray
    vectors: PieceVectors
    seed: int

    def student(self, sentences: np.ndarray) -> Tagger:
        corpus, tokens, tagset = self.corpus.take(sentences), self.corpus.tokens_of(sentences), self.teacher.tagset
        targets, hints = self.targets[tokens], self.hints[tokens]
        sparse = train_sparse(corpus, targets, tagset)
        network = train_head(corpus, self._inputs(corpus), targets, tagset, _SCHEDULE, self.seed, hints=hints)
        head, transitions = blended(network, sparse, _SPARSE_SHARE)
        student = copy(self.teacher)
        # The teacher's term list stays, so that listed names which the text lacks are still found.
        terms = [scorer for scorer in student.scorers if scorer.kind == "terms"]
        student.scorers, student.transitions = [sparse[0], compacted(self.vectors, head), *terms], transitions
        return student

    def _inputs(self, corpus: Corpus) -> np.ndarray:
        blocks = [(quantised(rows / STEPS_PER_UNIT), taken) for rows, taken in blocks_of(corpus, self.vectors)]
        inputs = np.empty((len(corpus), sum(rows.shape[1] for rows, _ in blocks)), np.int8)
        for chunk in chunks(len(corpus)):
            inputs[chunk] = np.hstack([rows[taken[chunk]] for rows, taken in blocks])
        return inputs


def _components(rows: np.ndarray, count: int) -> np.ndarray:
    """Return the rows' leading principal components as int8, scaled halfway to equal spreads of about 1."""
    sample = rows[:: max(1, len(rows) // _FITTING_ROWS)].astype(np.float32)
    mean = sample.mean(axis=0)
    axes, spreads = principal_components(sample - mean, count)
    axes /= np.sqrt(spreads * spreads[:200].mean())
    return np.vstack([quantised((rows[chunk] - mean) @ axes) for chunk in chunks(len(rows))])


def _hints(embeddings: np.ndarray) -> np.ndarray:
    """Most words are no entity, so their tags say little. Their vectors still show what kind of word each is."""
    return _components(embeddings, _HINTS) * np.float32((_HINT_WEIGHT / _HINTS) ** 0.5 / STEPS_PER_UNIT)


def piece_vectors(encoder: Encoder) -> PieceVectors:
    vectors = encoder.network.input_vectors()
    vectors -= vectors.mean(axis=0)
    for chunk in chunks(len(vectors)):
        vectors[chunk] = unit(vectors[chunk]) * vectors.shape[1] ** 0.5
    table = np.pad(_components(vectors, vectors.shape[1]), ((0, 1), (0, 0)))
    return PieceVectors(encoder.network.tokenizer.to_str(), table, STEPS_PER_UNIT)


def compacted(vectors: PieceVectors, head: Head) -> StaticScorer:
    """Return the head as a scorer with a narrower table, which is smaller and quicker.

    Only a token's own sum of pieces reads the table's later columns, so they give way to what they add to each unit.
    """
    table, hidden, kept = vectors.table, head.hidden / np.float32(vectors.unit), max(NEIGHBOURS.values())
    if table.shape[1] > kept + hidden.shape[1]:
        first, stop = TRAITS + kept, TRAITS + table.shape[1]
        added = np.vstack([table[chunk, kept:] @ hidden[first:stop] for chunk in chunks(len(table))])
        steps = np.abs(added).max(axis=0) / 127 + np.float32(1e-12)
        table = np.hstack([table[:, :kept], np.rint(added / steps).astype(np.int8)])
        hidden = np.vstack([hidden[:first], np.diag(steps), hidden[stop:]])
    vectors = PieceVectors(vectors.tokenizer, table, vectors.unit)
    return StaticScorer(vectors, hidden, head.hidden_bias, head.output, head.output_bias)
