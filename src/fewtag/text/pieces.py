"""Places in documents, and stretches of documents that stand as records of their own."""

import hashlib
from dataclasses import dataclass

import numpy as np

from fewtag.text.records import Record

Place = tuple[int, int, int]
"""A place is a document's id, and a start and end in it."""


@dataclass(slots=True)
class Piece:
    """A piece is a stretch of a document as a record of its own, with a program's spans if the input had any."""

    document: int
    start: int
    record: Record

    @property
    def end(self) -> int:
        return self.start + len(self.record.text)


def digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def passage_digest(text: str) -> bytes:
    return digest("".join(text.casefold().split()))


def part_of(record: Record, start: int, end: int) -> Record:
    """Return a stretch of a record with its share of any given tokens and sentences, and no spans."""
    part = Record(record.text[start:end], origin=record.origin, meta=record.meta)
    if record.tokens is not None:
        first, stop = record.tokens[:, 1].searchsorted(start, "right"), record.tokens[:, 0].searchsorted(end)
        part.tokens = (record.tokens[first:stop].clip(start, end) - start).astype(np.int32)
        if (ends := record.sentence_ends) is not None:
            inner = ends[ends.searchsorted(first, "right") : ends.searchsorted(stop)]
            part.sentence_ends = np.append(inner, stop)[: stop - first] - first
    return part
