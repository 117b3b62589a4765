"""Exact-span precision, recall and F1, from 0 to 100, over the text that the gold records judge."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fewtag.errors import FewtagError
from fewtag.text.records import Range, Record, merged
from fewtag.text.tokenize import tokenize

_RESAMPLES = 1000
_Entity = tuple[int, int, str]


@dataclass(frozen=True)
class Scores:
    """These count spans, and give the figures that follow. A figure with nothing to count is 0."""

    gold: int
    predicted: int
    correct: int
    labels: dict[str, Scores] = field(default_factory=dict)

    @property
    def precision(self) -> float:
        return 100 * self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return 100 * self.correct / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 200 * self.correct / max(self.gold + self.predicted, 1)

    def to_dict(self) -> dict[str, Any]:
        figures = {name: getattr(self, name) for name in ("precision", "recall", "f1", "gold", "predicted", "correct")}
        by_label = {label: scores.to_dict() for label, scores in self.labels.items()}
        return figures | {"labels": by_label} if by_label else figures

    def __str__(self) -> str:
        rows = [*self.labels.items(), ("overall", self)]
        width = max(len(label) for label, _ in rows)
        lines = [
            f"{label:{width}}  {row.precision:9.2f}  {row.recall:6.2f}  {row.f1:6.2f}  {row.gold:7}  {row.predicted:9}"
            for label, row in rows
        ]
        return "\n".join([f"{'':{width}}  precision  recall      F1     gold  predicted", *lines])

    def __repr__(self) -> str:
        return f"<Scores precision={self.precision:.2f} recall={self.recall:.2f} f1={self.f1:.2f}>"


def score_records(gold: Iterable[Record], predicted: Iterable[Record]) -> Scores:
    """Score the predicted spans that touch judged text. Both sides must hold the same text, or this raises."""
    truth, found = _compare(list(gold), list(predicted))
    wanted, given, right = (
        Counter(label for _, _, label in spans) for spans in (truth.spans, found, truth.spans & found)
    )
    labels = {label: Scores(wanted[label], given[label], right[label]) for label in sorted(wanted | given)}
    return Scores(wanted.total(), given.total(), right.total(), labels)


def interval(gold: Iterable[Record], predicted: Iterable[Record]) -> tuple[float, float]:
    """Return a 95% interval for F1, by the Bayesian bootstrap (Rubin, 1981) over the judged documents or ranges."""
    truth, found = _compare(list(gold), list(predicted))
    units = len(truth.judged)
    ends = np.array([end for _, end in truth.judged])
    correct, spans = (
        np.bincount(np.searchsorted(ends, [start for start, _, _ in group], side="right"), minlength=units)
        for group in (truth.spans & found, [*truth.spans, *found])
    )
    if np.count_nonzero(spans) < 2:
        return 0.0, 100.0
    # Half a made-up hit and half a miss are added, since a few lucky units must not give 100 to 100.
    random = np.random.default_rng(0)
    correct, spans = correct[spans > 0], spans[spans > 0]
    draws = []
    for _ in range(_RESAMPLES):
        weights, (hit, miss) = random.exponential(size=len(spans)), random.gamma(0.5, size=2)
        draws.append(100 * (weights @ correct + hit) / (weights @ spans / 2 + hit + miss))
    low, high = np.percentile(draws, [2.5, 97.5])
    f1 = 200 * correct.sum() / spans.sum()
    return float(min(low, f1)), float(max(high, f1))


def token_accuracy(gold: Iterable[Record], predicted: Iterable[Record]) -> float:
    """Return the share of judged tokens, from 0 to 100, whose BIO tag is right."""
    records = list(gold)
    truth, found = _compare(records, list(predicted))
    corpus = tokenize(records)
    starts, shift = [], 0
    for index, record in enumerate(records):
        own = corpus.starts[corpus.record_bounds[index] : corpus.record_bounds[index + 1]].tolist()
        places = _places(record.text, own, shift)
        starts += [places[start] for start in own]
        shift = places[len(record.text)]

    def tokens(start: int, end: int) -> range:
        return range(bisect_left(starts, start), bisect_left(starts, end))

    right, given = (
        {token: (label, starts[token] == start) for start, end, label in spans for token in tokens(start, end)}
        for spans in (truth.spans, found)
    )
    hits = [right.get(token) == given.get(token) for start, end in truth.judged for token in tokens(start, end)]
    return 100 * sum(hits) / max(len(hits), 1)


class _Layout:
    """A layout lays records end to end with no white space, so that spacing and document breaks do not matter."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.spans: set[_Entity] = set()
        self.judged: list[Range] = []
        """These rise, and do not overlap."""
        self.record_ends: list[int] = []
        shift = 0
        for record in records:
            spans = record.spans or []
            judged = [*record.judged(), *((span.start, span.end) for span in spans)]
            places = _places(record.text, [offset for pair in judged for offset in pair], shift)
            self.spans.update((places[span.start], places[span.end], span.label) for span in spans)
            self.judged += merged((places[start], places[end]) for start, end in judged if places[start] < places[end])
            shift = places[len(record.text)]
            self.record_ends.append(shift)

    def next_judged(self, place: int) -> Range | None:
        """Return the first judged range that ends after `place`."""
        index = bisect_right(self.judged, place, key=lambda pair: pair[1])
        return self.judged[index] if index < len(self.judged) else None


def _places(text: str, offsets: Iterable[int], shift: int) -> dict[int, int]:
    """Map these offsets and the text's end to `shift` plus the characters before each that are not white space."""
    places, previous = {}, 0
    for offset in sorted({*offsets, len(text)}):
        shift += len(_squeezed(text[previous:offset]))
        places[offset], previous = shift, offset
    return places


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _compare(gold: list[Record], predicted: list[Record]) -> tuple[_Layout, set[_Entity]]:
    """Return the gold layout, and the predicted spans that it can judge."""
    truth, output = _Layout(gold), _Layout(_in_gold_order(gold, predicted))
    for start, end in truth.judged:
        while start < end:
            covering = output.next_judged(start)
            if covering is None or covering[0] > start:
                index = bisect_right(truth.record_ends, start)
                raise FewtagError(
                    f"The predictions leave all or part of document {index + 1} ({_quoted(gold[index].text)}) "
                    "unlabelled, though the gold judges it. Give the output of `fewtag tag` as the predictions."
                )
            start = covering[1]
    # A span that only partly lies in judged text counts: were it right, the judge would have marked all of it.
    return truth, {span for span in output.spans if (near := truth.next_judged(span[0])) and near[0] < span[1]}


def _in_gold_order(gold: list[Record], predicted: list[Record]) -> list[Record]:
    wanted, given = ([_squeezed(record.text) for record in side] for side in (gold, predicted))
    wanted_counts, given_counts = Counter(filter(None, wanted)), Counter(filter(None, given))
    if wanted_counts != given_counts:
        if "".join(wanted) == "".join(given):
            return predicted
        raise FewtagError(_mismatch(gold, predicted, wanted_counts - given_counts, given_counts - wanted_counts))
    # Texts repeat, so ids settle which copy is which where both sides have the same ones.
    wanted_keys, given_keys = (
        [(text, str(record.meta.get("id"))) for text, record in zip(texts, side, strict=True)]
        for texts, side in ((wanted, gold), (given, predicted))
    )
    if Counter(wanted_keys) != Counter(given_keys):
        wanted_keys, given_keys = [(text, "") for text in wanted], [(text, "") for text in given]
    waiting: dict[tuple[str, str], deque[Record]] = defaultdict(deque)
    for key, record in zip(given_keys, predicted, strict=True):
        waiting[key].append(record)
    return [waiting[key].popleft() for key in wanted_keys if key[0]]


def _mismatch(gold: list[Record], predicted: list[Record], missing: Counter[str], extra: Counter[str]) -> str:
    side, records, odd = ("Gold", gold, missing) if missing else ("Predicted", predicted, extra)
    number, text = next((n, record.text) for n, record in enumerate(records, 1) if _squeezed(record.text) in odd)
    return (
        f"The gold and the predictions are not of the same text (documents: {len(gold):,} and {len(predicted):,}). "
        f"{side} document {number} ({_quoted(text)}) has no counterpart. Tag the gold file itself and score that."
    )


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "…")
