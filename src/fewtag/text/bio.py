"""Spans to tags and back, and judgements as sets of allowed tags."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewtag.errors import FewtagError
from fewtag.text.corpus import Corpus, TokenSpans, overlaps, ranges
from fewtag.text.records import Origin, Record, Span

OUTSIDE = 0


@dataclass(frozen=True)
class TagSet:
    """Among these BIO tags 0 is outside, `2k + 1` begins label `k` and `2k + 2` continues it."""

    labels: tuple[str, ...]

    def __len__(self) -> int:
        return 2 * len(self.labels) + 1

    @property
    def names(self) -> list[str]:
        return ["O", *(f"{prefix}-{label}" for label in self.labels for prefix in "BI")]

    def legal(self) -> tuple[np.ndarray, np.ndarray]:
        """Return which tags may open a sentence, (tags,), and which transitions are legal, (previous, next)."""
        tags = np.arange(len(self))
        opens = (tags == OUTSIDE) | (tags % 2 == 1)
        label = (tags + 1) // 2
        return opens, opens[None, :] | (label[:, None] == label[None, :])

    def tags(self, spans: TokenSpans, length: int) -> np.ndarray:
        tags = np.zeros(length, np.int32)
        tags[spans.tokens()] = np.repeat(2 * spans.labels + 2, spans.stops - spans.firsts)
        tags[spans.firsts] -= 1
        return tags

    def spans(self, tags: np.ndarray) -> TokenSpans:
        """Return the spans of a legal tag sequence."""
        firsts = np.flatnonzero(tags & 1)
        breaks = np.append(np.flatnonzero((tags == OUTSIDE) | (tags & 1).astype(bool)), len(tags))
        return TokenSpans(firsts, breaks[np.searchsorted(breaks, firsts, side="right")], tags[firsts] // 2)

    def are_whole(self, spans: TokenSpans, tags: np.ndarray) -> np.ndarray:
        """Say whether each of some disjoint spans is exactly an entity of the tags, with its label."""
        differs = self.tags(spans, len(tags)) != tags
        return ~overlaps(spans, differs) & (np.append(tags, OUTSIDE)[spans.stops] != 2 * spans.labels + 2)


@dataclass
class Evidence:
    """Evidence gives each token the tags that it may have, and how much that counts."""

    allowed: np.ndarray
    """This is bool (tokens, tags). A row that is all true says nothing."""
    weights: np.ndarray
    """This is float32 (tokens,), and zero where nothing is known."""

    @property
    def known(self) -> np.ndarray:
        return self.weights > 0

    def tags(self) -> np.ndarray:
        """Return each known token's tag, and "outside" for the others."""
        return np.where(self.known, self.allowed.argmax(axis=1), OUTSIDE)

    def __getitem__(self, tokens: np.ndarray) -> Evidence:
        return Evidence(self.allowed[tokens], self.weights[tokens])

    @classmethod
    def from_tags(cls, tags: np.ndarray, known: np.ndarray, tag_count: int) -> Evidence:
        allowed = np.eye(tag_count, dtype=bool)[tags]
        allowed[~known] = True
        return cls(allowed, known.astype(np.float32))


def labels_in(records: Sequence[Record]) -> list[str]:
    return sorted({span.label for record in records for span in record.spans or ()})


def judgements(corpus: Corpus, tagset: TagSet, by_person: bool = True) -> Evidence:
    """Return what the records say of their tokens: either what people judged or what programs did.

    Span edges must be token edges and spans must lie within sentences, as `tokenize` arranges.
    """
    label_ids = {label: index for index, label in enumerate(tagset.labels)}
    shifts, starts, ends = corpus.joined_offsets()
    spans, judged = [], []
    for shift, record in zip(shifts.tolist(), corpus.records, strict=True):
        if (record.origin == "person") == by_person:
            judged += [(shift + start, shift + end) for start, end in record.judged()]
        for span in record.spans or ():
            if span.label not in label_ids:
                raise FewtagError(f"Unknown label {span.label!r}. The labels are {', '.join(tagset.labels)}.")
            row = (shift + span.start, shift + span.end)
            if (span.origin == "person") == by_person:
                spans.append((*row, label_ids[span.label]))
            elif (record.origin == "person") == by_person:
                spans.append((*row, -1))  # The other party's span: this party did not call it "no entity".

    def covered(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        firsts = np.searchsorted(starts, rows[:, 0])
        return firsts, np.maximum(firsts, np.searchsorted(ends, rows[:, 1], side="right"))

    table = np.array(spans, np.int64).reshape(-1, 3)
    found = TokenSpans(*covered(table), table[:, 2])
    own = found[(found.stops > found.firsts) & (found.labels >= 0)]
    in_range = np.zeros(len(corpus), bool)
    in_range[ranges(*covered(np.array(judged, np.int64).reshape(-1, 2)))] = True
    in_range[found[found.labels < 0].tokens()] = False
    in_range[own.tokens()] = True
    evidence = Evidence.from_tags(tagset.tags(own, len(corpus)), in_range, len(tagset))
    # A judged span is whole, so the unjudged token after it cannot continue it.
    after = own.stops[own.stops < len(corpus)]
    evidence.allowed[after[~in_range[after]], 2::2] = False
    return evidence


def character_spans(
    corpus: Corpus, spans: TokenSpans, labels: Sequence[str], origin: Origin, scores: np.ndarray | None = None
) -> list[list[Span]]:
    """Return each record's share of `spans`, with offsets into its text."""
    values = [None] * len(spans) if scores is None else scores.astype(np.float64, copy=False).round(4).tolist()
    starts, ends = corpus.starts[spans.firsts].tolist(), corpus.ends[spans.stops - 1].tolist()
    flat = [
        Span(start, end, labels[label], score, origin)
        for start, end, label, score in zip(starts, ends, spans.labels.tolist(), values, strict=True)
    ]
    cuts = spans.firsts.searchsorted(corpus.record_bounds).tolist()
    return [flat[cuts[index] : cuts[index + 1]] for index in range(len(corpus.records))]
