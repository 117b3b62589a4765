"""The audit's table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fewtag.text.corpus import Corpus

TWO_LABELS, MISLABELLED, ORDINARY = "two labels", "mislabelled", "ordinary word"
NEW, HIDDEN, ABSENT, FINE = "new", "hidden", "never occurs", "ok"
FINDINGS = (TWO_LABELS, MISLABELLED, ORDINARY, NEW, HIDDEN, ABSENT, FINE)
"""In the order of the table."""
PROPOSED = "proposed"
"""This marks a string that was found from a label's name, and not by an audit."""

_CONTEXT_TOKENS = 6
_LONGEST_EXAMPLE_PART = 80


@dataclass
class Row:
    term: str
    label: str
    finding: str
    count: int
    score: float | None = None
    """The model's probability of the label, averaged over the occurrences."""
    detail: str = ""
    example: str = ""
    id: str | None = None
    regex: bool = False
    always: bool = False
    cased: bool = False


def table(rows: Sequence[Row]) -> Iterator[list[object]]:
    """Return a header and cells that read back as a term list, with its ids and rules."""
    columns = ["term", "label", "finding", "count", "score", "detail", "example"]
    columns += [name for name in ("id", "regex", "always", "cased") if any(getattr(row, name) for row in rows)]
    yield [*columns]
    for row in rows:
        values = (getattr(row, name) for name in columns)
        yield ["yes" if value is True else "" if value is None or value is False else value for value in values]


def example(corpus: Corpus, first: int, stop: int) -> str:
    record = int(corpus.record_of(np.asarray(first)))
    left = max(first - _CONTEXT_TOKENS, corpus.record_bounds[record])
    right = min(stop + _CONTEXT_TOKENS, corpus.record_bounds[record + 1])
    text, start, end = corpus.records[record].text, int(corpus.starts[first]), int(corpus.ends[stop - 1])
    before = text[max(corpus.starts[left], start - _LONGEST_EXAMPLE_PART) : start]
    after = text[end : min(corpus.ends[right - 1], end + _LONGEST_EXAMPLE_PART)]
    return " ".join(f"{before}[{text[start:end]}]{after}".split())
