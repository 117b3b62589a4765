"""Training by the four methods of Peng et al. No step of it sees a gold label."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from fewtag import progress
from fewtag.errors import FewtagError
from fewtag.learning.peng import vectors
from fewtag.learning.peng.dictionary import WINDOW, Dictionary, by_label
from fewtag.learning.peng.network import Batch, Network, best_device, logits
from fewtag.learning.peng.risks import risk
from fewtag.learning.peng.scorer import PaperScorer, decoded, joining_runs
from fewtag.learning.settings import Settings
from fewtag.lexicon import Lexicon
from fewtag.tagger import Tagger
from fewtag.tagger.encoder import hardware
from fewtag.text.bio import TagSet
from fewtag.text.corpus import Corpus

logger = logging.getLogger(__name__)

_FIRST_COVERAGE = 0.5
"""At first, the list is taken to match this share of each label's words."""
_LARGEST_PRIOR = 0.9
_TUNED_FROM = 3
"""The vector of a word that occurs less often would hardly move, so no room is kept for its adjustment."""
_AVERAGED_STEPS = 20


@dataclass(frozen=True)
class Schedule:
    first_steps: int = 150
    later_steps: int = 50
    """Each later round goes on from the same weights."""
    most_rounds: int = 8
    """This is for AdaPU. The other methods have two: one on the first priors and one on their estimates."""
    naive_share: float = 0.5
    """Each round opens on the naive risk, since |y - f| has no slope where a sigmoid is sure and wrong."""
    learning_rates: tuple[float, float] = (2e-3, 3e-4)
    """These are for the naive risk and for the method's own."""
    batch_words: int = 1024
    positive_weight: float = 0.5
    """This is γπ, unless γ is given."""
    units: int = 200


def train_paper(
    corpus: Corpus,
    lexicon: Lexicon,
    settings: Settings,
    schedule: Schedule | None = None,
    after_round: Callable[[PaperScorer], object] = lambda scorer: None,
) -> Tagger:
    schedule = schedule or Schedule()
    tagset = TagSet(tuple(lexicon.labels))
    _check(settings, tagset.labels)
    corpus = _sample(corpus, settings)
    given = np.array([(settings.priors or {}).get(label, np.nan) for label in tagset.labels])
    dictionary = Dictionary(corpus, lexicon)
    positives = dictionary.positives()
    _report_unmatched(positives, tagset.labels)
    estimates = positives.mean(axis=0) / _FIRST_COVERAGE
    word_vectors, source = vectors.chosen(corpus, settings)

    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(settings.seed)
        trainer = _Trainer(corpus, tagset.labels, word_vectors, settings, schedule)
        last = schedule.most_rounds if settings.method == "adapu" else 2
        for number in range(1, last + 1):
            priors = np.where(np.isnan(given), np.maximum(estimates, positives.mean(axis=0)), given)
            priors = priors.clip(1 / len(corpus), _LARGEST_PRIOR)
            trainer.train(number, positives, priors)
            after_round(trainer.scorer)
            if number == last:
                break
            # Smoothed names run a little long, and the list would keep those mistakes.
            predicted = decoded(trainer.logits(), corpus, tagset, smoothed=False)
            estimates = by_label(predicted, *positives.shape).mean(axis=0)
            if settings.method == "adapu":
                if dictionary.grow(predicted):
                    logger.info("The list has grown by %d terms.", len(dictionary.added))
                    positives = dictionary.positives()
                elif number > 1:
                    break
    card = {
        "priors": dict(zip(tagset.labels, priors.round(4).tolist(), strict=True)),
        "rounds": number,
        "terms_added": len(dictionary.added),
        "vectors": source,
    }
    return Tagger(tagset, [trainer.scorer], joining_runs(tagset), lexicon.rules(), card)


class _Classifier:
    """One label's network in training, and the running average of its weights, which is what predicts."""

    def __init__(self, *sizes: int) -> None:
        self.network, self.average = (Network(*sizes).to(best_device()) for _ in range(2))
        self.average.eval().silence()  # The first step replaces it, and a label with no match takes none.
        dense = [weights for name, weights in self.network.named_parameters() if not name.startswith("adjustments")]
        self.optimisers = torch.optim.Adam(dense, fused=True), torch.optim.SparseAdam([self.network.adjustments.weight])
        self.steps = 0

    def step(self, objective: torch.Tensor, learning_rate: float) -> None:
        self.network.zero_grad()
        objective.backward()
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate
            optimiser.step()
        self.steps += 1
        for mean, weights in zip(self.average.parameters(), self.network.parameters(), strict=True):
            mean.detach().lerp_(weights.detach(), 1 / min(self.steps, _AVERAGED_STEPS))


class _Trainer:
    def __init__(
        self,
        corpus: Corpus,
        labels: tuple[str, ...],
        word_vectors: vectors.WordVectors,
        settings: Settings,
        schedule: Schedule,
    ) -> None:
        self.corpus, self.labels, self.settings, self.schedule = corpus, labels, settings, schedule
        alphabet = "".join(sorted({character for word in corpus.vocabulary for character in word}))
        counts = np.bincount(corpus.word_ids)
        tuned = sorted({corpus.vocabulary[word].lower() for word in np.flatnonzero(counts >= _TUNED_FROM)})
        self.classifiers = [_Classifier(len(alphabet), word_vectors.width, len(tuned), schedule.units) for _ in labels]
        self.scorer = PaperScorer(alphabet, word_vectors, tuned, [each.average for each in self.classifiers])
        self.words = self.scorer.words(corpus.vocabulary)
        # The names that a list lacks are mostly rare, so its rare words say most about them.
        self.rarity = counts[corpus.word_ids] ** -0.5
        self.precision = hardware.precision("cpu") if best_device().type == "cpu" else torch.float32
        self.random = np.random.default_rng(settings.seed)

    def train(self, number: int, positives: np.ndarray, priors: np.ndarray) -> None:
        schedule = self.schedule
        steps = schedule.first_steps if number == 1 else schedule.later_steps
        variant = "bnpu" if self.settings.method == "adapu" else self.settings.method
        parts = np.zeros((len(priors), 2))
        negative_risks: list[list[float]] = [[] for _ in priors]
        with progress.task(f"Training, round {number}", steps) as advance:
            for step in range(steps):
                sentences = self._drawn()
                batch, tokens = Batch.of(self.words, self.corpus, sentences), self.corpus.tokens_of(sentences)
                marked, own = positives[tokens], step >= schedule.naive_share * steps
                for label in np.flatnonzero(marked.any(axis=0)):
                    classifier, prior = self.classifiers[label], priors[label]
                    scores = classifier.network(batch, self.precision)[:, 0]
                    result = risk(
                        scores.detach().cpu().numpy(),
                        marked[:, label] * self.rarity[tokens],
                        prior,
                        self.settings.class_weight or max(1, schedule.positive_weight / prior),
                        variant if own else "naive",
                        negatives=marked.any(axis=1) & ~marked[:, label],
                        recent=negative_risks[label][-_AVERAGED_STEPS:],
                    )
                    if own:
                        negative_risks[label].append(result.negative)
                    classifier.step(scores @ scores.new_tensor(result.gradient), schedule.learning_rates[own])
                    parts[label] = result.positive, result.negative
                advance(1)
        figures = (
            f"{label} {a:.3f}, {b:.3f}, {c:.3f}" for label, a, (b, c) in zip(self.labels, priors, parts, strict=True)
        )
        logger.info("Round %d (prior, last positive and negative risks): %s.", number, "; ".join(figures))

    def _drawn(self) -> np.ndarray:
        """Draw sentences at random until a batch is full. Those of one length would be no fair sample."""
        bounds, count, room = self.corpus.sentence_bounds, self.corpus.sentence_count, self.schedule.batch_words
        sentences = self.random.choice(count, min(count, room), replace=False)
        cells = np.cumsum(bounds[sentences + 1] - bounds[sentences] + 1)
        return sentences[: max(1, int(np.searchsorted(cells, room, side="right")))]

    def logits(self) -> np.ndarray:
        return logits(self.scorer.networks, self.words, self.corpus, self.precision)


def _sample(corpus: Corpus, settings: Settings) -> Corpus:
    """Sentences are drawn evenly, as the priors require."""
    if len(corpus) <= settings.sample_words:
        return corpus
    order = np.random.default_rng(settings.seed).permutation(corpus.sentence_count)
    totals = np.cumsum(np.diff(corpus.sentence_bounds)[order])
    part = corpus.take(np.sort(order[: np.searchsorted(totals, settings.sample_words) + 1]))
    logger.info("Learning from a sample of %s of the %s tokens.", f"{len(part):,}", f"{len(corpus):,}")
    return part.compacted()


def _check(settings: Settings, labels: tuple[str, ...]) -> None:
    for label, prior in (settings.priors or {}).items():
        if label not in labels:
            raise FewtagError(f"--priors names {label!r}, but the terms' labels are {', '.join(labels)}.")
        if not 0 < prior <= _LARGEST_PRIOR:
            raise FewtagError(f"A prior is a share of the words, above 0 and up to {_LARGEST_PRIOR}, not {prior:g}.")
    if sum((settings.priors or {}).values()) > 1:
        raise FewtagError("The priors are shares of the words, so their sum must be at most 1.")
    if settings.class_weight is not None and not 0 < settings.class_weight <= 1e6:
        raise FewtagError(f"--class-weight must be above 0 and at most a million, not {settings.class_weight:g}.")


def _report_unmatched(positives: np.ndarray, labels: tuple[str, ...]) -> None:
    if not positives.any():
        raise FewtagError(f"No term of up to {WINDOW} words occurs in the text. Add terms that do, or more text.")
    if unmatched := [label for label, matched in zip(labels, positives.T, strict=True) if not matched.any()]:
        logger.warning("No term of %s occurs in the text, so the model cannot learn to find it.", ", ".join(unmatched))
