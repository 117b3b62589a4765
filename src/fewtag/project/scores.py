"""Scores on the test sample, and what must be said with them."""

from collections.abc import Iterator

from fewtag.lexicon import Lexicon
from fewtag.project.evaluation import Comparison, CurvePoint, Evaluation, Figures, Threshold
from fewtag.project.store import Store
from fewtag.project.store.models import Predictions
from fewtag.text import metrics
from fewtag.text.judgement import keys_of
from fewtag.text.records import Record
from fewtag.text.tokenize import tokenize

Gold = dict[int, Record]
"""This holds the fully labelled passages of the test sample, by id."""

_THRESHOLDS = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95)
_WIDEST_INTERVAL_TO_STOP_ON = 6.0
"""This is in points of F1. The gains worth labelling for are lost in the noise of a smaller sample."""
_TOO_MANY_TO_AGREE_ON = 15
"""A person and a program may agree on fewer names than this by chance."""


def evaluate(
    store: Store, size: int, gold: Gold, from_files: int, lexicon: Lexicon | None, llms: dict[str, Predictions]
) -> Evaluation:
    result = Evaluation(size, len(gold), from_files, sum(len(record.spans or ()) for record in gold.values()))
    result.language_models = {name: _figures(gold, own) for name, own in llms.items() if result.entities}
    if result.entities and lexicon is not None:
        result.terms = _figures(gold, matches_in(gold, lexicon))
    if result.entities and (curve := store.models.curve()):
        for words, latest in curve.items():
            result.model = _figures(gold, latest)
            result.curve.append(CurvePoint(words, result.model.f1, result.model.low, result.model.high))
        result.flattened, result.advice = _advice(result.curve, sum(store.documents.training_sizes().values()))
        for least in _THRESHOLDS:
            scores = metrics.score_records(gold.values(), _records(gold, latest, least))
            if scores.predicted:
                result.thresholds.append(Threshold(least, scores.precision, scores.recall))
        scored = store.models.scored()
        result.words_read = scored[0][1] if scored else 0
        # Labelling the sample publishes the same model again, and comparing with that would say nothing.
        if other := next((each for each in scored if each != scored[0]), None):
            words, words_read, before = other
            gained, lost = _found_only_by(gold, latest, before), _found_only_by(gold, before, latest)
            result.previous = Comparison(words, words_read, _figures(gold, before), gained, lost)
    result.notes = list(_notes(store, result))
    return result


def repeats(labelled: Gold, predictions: Predictions) -> bool:
    """Say whether the labels are just the predictions above some score, and too many for that to be chance."""
    given = {(passage, key) for passage, record in labelled.items() for key in keys_of(record.spans or ())}
    scores = {
        (passage, (span.start, span.end, span.label)): span.score or 0.0
        for passage in labelled
        for span in predictions.get(passage, ())
    }
    if len(given) < _TOO_MANY_TO_AGREE_ON or not given <= scores.keys():
        return False
    least = min(scores[key] for key in given)
    return all(score < least for key, score in scores.items() if key not in given)


def matches_in(gold: Gold, lexicon: Lexicon) -> Predictions:
    corpus = tokenize([record.unlabelled() for record in gold.values()])
    return dict(zip(gold, lexicon.annotate(corpus), strict=True))


def _records(gold: Gold, predictions: Predictions, min_score: float = 0.0) -> list[Record]:
    return [Record(own.text, predictions[passage]).scoring_at_least(min_score) for passage, own in gold.items()]


def _figures(gold: Gold, predictions: Predictions) -> Figures:
    sides = gold.values(), _records(gold, predictions)
    scores = metrics.score_records(*sides)
    by_label = {label: own.to_dict() for label, own in scores.labels.items()}
    return Figures(scores.precision, scores.recall, scores.f1, *metrics.interval(*sides), by_label)


def _found_only_by(gold: Gold, one: Predictions, other: Predictions) -> list[str]:
    names = []
    for passage, record in gold.items():
        right, ours, theirs = map(keys_of, (record.spans or [], one[passage], other[passage]))
        names += [record.text[start:end] for start, end, _ in sorted((right & ours) - theirs)]
    return names


def _advice(curve: list[CurvePoint], words: int) -> tuple[bool, str]:
    from fewtag.active import stopping_advice

    advice = stopping_advice([(point.words, point.f1) for point in curve], words - curve[-1].words)
    if advice.stop and words > curve[-1].words and curve[-1].high - curve[-1].low > _WIDEST_INTERVAL_TO_STOP_ON:
        return False, (
            "The curve has flattened on this test sample, but the sample is too small to show a gain of a few "
            "points. Label more test documents before you decide to stop."
        )
    return advice.stop, advice.message


def _notes(store: Store, result: Evaluation) -> Iterator[str]:
    if result.model and result.terms and result.model.f1 < result.terms.f1:
        yield (
            f"The tagger scores below plain term matching on this sample: F1 {result.model.f1:.1f} against "
            f"{result.terms.f1:.1f}. Until more answers lift it, the term list alone serves you better."
        )
    for name, figures in (("term matching", result.terms), ("the tagger", result.model)):
        if figures and figures.f1 == 100 and result.entities >= _TOO_MANY_TO_AGREE_ON:
            yield f"The test labels are exactly what {name} finds. If they were made with it, the score means nothing."
    if result.from_files:
        yield (
            f"The labels of {result.from_files:,} of the {result.labelled:,} scored documents came in a file, and are "
            "taken at their word. If they began as a program's output, even corrected, the scores are too high."
        )
    added, due = store.sample.not_covered()
    if result.documents and added:
        yield (
            f"The scores do not cover the text added since the test sample was drawn (documents: {added:,}). "
            f"Grow the sample to {result.documents + max(due, 1):,} to draw from all of the text."
        )
