"""A vector for each token of a corpus, from the cache where it can be and from the network where it must."""

from __future__ import annotations

import hashlib
import json
import os
import platform
import time
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from fewtag import progress
from fewtag.digests import program_digest
from fewtag.tagger.encoder import casing
from fewtag.tagger.encoder.cache import VectorCache, source_digest
from fewtag.tagger.encoder.passages import passage_bounds, spaced_words
from fewtag.tagger.encoder.source import Source, locate
from fewtag.text.corpus import Corpus, bounds_of, ranges

if TYPE_CHECKING:
    from fewtag.tagger.encoder.network import Network

# The source of these files is part of every key in the cache, so any edit to them empties it.
_MAKERS = tuple(
    f"tagger/encoder/{name}.py"
    for name in ("bert", "casing", "integers", "layers", "network", "passages", "pretrained")
)
_TOKENS_PER_STEP = 8_000
_TOKENS_FOR_A_PACE = 200


@lru_cache(maxsize=1)
def _network(source: Source) -> Network:
    """Return the one shared network, so that a server does not load the weights again for each new model."""
    from fewtag.tagger.encoder.network import Network

    return Network(source)


class Encoder:
    """An encoder is a Hugging Face model, by name or folder. Cached text needs neither torch nor the weights."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        self.source = locate(name, revision)
        self.cache = VectorCache()
        self._pace = 0.0

    def __reduce__(self) -> tuple[type[Encoder], tuple[str, str]]:
        return Encoder, (self.source.name, self.source.revision)

    @cached_property
    def network(self) -> Network:
        return _network(self.source)

    @cached_property
    def width(self) -> int:
        try:
            config = json.loads((self.source.folder / "config.json").read_bytes())
            return int(config.get("hidden_size") or config.get("dim") or config.get("n_embd") or config["d_model"])
        except (OSError, ValueError, KeyError, AttributeError, TypeError) as error:
            raise self.source.unusable(error) from error

    def encode(self, corpus: Corpus) -> np.ndarray:
        """Return a float16 vector for each token, (tokens, width)."""
        vectors = np.empty((len(corpus), self.width), np.float16)
        if not len(corpus):
            return vectors
        bounds = corpus.sentence_bounds[passage_bounds(corpus)]
        extents = [slice(first, stop) for first, stop in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True)]
        words = spaced_words(corpus, corpus.vocabulary, corpus.word_ids, bounds[:-1])
        salt = f"{program_digest(*_MAKERS)} {self.source.revision}"
        keys = [
            hashlib.sha256("\n".join([salt, *words[extent]]).encode(errors="replace")).digest()[:16]
            for extent in extents
        ]
        first_with: dict[bytes, int] = {}
        originals = [first_with.setdefault(key, passage) for passage, key in enumerate(keys)]
        distinct = list(first_with.values())
        missing = set(distinct)
        for position, value in self.cache.get(list(first_with)):
            vectors[extents[distinct[position]]] = np.frombuffer(value, np.float16).reshape(-1, self.width)
            missing.remove(distinct[position])
        if missing:
            self._compute(corpus, bounds, np.array(sorted(missing)), keys, vectors)
        for passage, original in enumerate(originals):
            if passage != original:
                vectors[extents[passage]] = vectors[extents[original]]
        return vectors

    def _compute(
        self, corpus: Corpus, bounds: np.ndarray, passages: np.ndarray, keys: list[bytes], vectors: np.ndarray
    ) -> None:
        lengths = np.diff(bounds)
        # Passages of like length share a step, so that its batches need little padding.
        passages = passages[np.argsort(lengths[passages], kind="stable")]
        totals = np.cumsum(lengths[passages])
        records = corpus.record_of(bounds[:-1])
        sources = {record: source_digest(corpus.records[record].text) for record in set(records[passages].tolist())}
        with progress.task("Encoding", int(totals[-1])) as advance:
            words = spaced_words(corpus, *casing.recased(corpus, self.network.piece_ids), bounds[:-1])
            for step in np.split(passages, np.flatnonzero(np.diff(totals // _TOKENS_PER_STEP)) + 1):
                extents = [slice(bounds[passage], bounds[passage + 1]) for passage in step]
                computed = self._timed([words[extent] for extent in extents])
                vectors[ranges(bounds[step], bounds[step + 1])] = computed
                items = [(keys[p], vectors[extent].tobytes()) for p, extent in zip(step, extents, strict=True)]
                self.cache.put(items, [sources[record] for record in records[step].tolist()])
                advance(len(computed))

    def static_vectors(self, words: list[str]) -> np.ndarray:
        """Return float32 (words, width): the mean input vector of each word's pieces, which knows no context."""
        import scipy.sparse

        table = self.network.input_vectors()
        pieces = self.network.piece_ids([f" {word}" for word in words])
        counts = np.array([len(ids) for ids in pieces], np.int64)
        shares = np.repeat(1 / np.maximum(counts, 1), counts).astype(np.float32)
        columns = np.array([piece for ids in pieces for piece in ids], np.int64)
        return scipy.sparse.csr_array((shares, columns, bounds_of(counts)), (len(words), len(table))) @ table

    def words_per_second(self) -> float:
        """Return the pace of the last work on this machine. The cache keeps it, so that asking loads no network."""
        kept = [float(value) for _, value in self.cache.get([self._pace_key])]
        if kept:
            return kept[0]
        passages = [[" Readers", " in", " Tarnwick", " like", " short", " words", "."] * 4] * 16
        self._timed(passages)
        return self._pace

    @property
    def _pace_key(self) -> bytes:
        setup = [platform.node(), os.cpu_count(), *map(os.environ.get, ("OMP_NUM_THREADS", "CUDA_VISIBLE_DEVICES"))]
        return f"pace {self.source.revision} {setup}".encode()

    def _timed(self, passages: list[list[str]]) -> np.ndarray:
        self.network.load()
        start = time.perf_counter()
        vectors = self.network.word_vectors(passages)
        self._pace = len(vectors) / (time.perf_counter() - start)
        if len(vectors) >= _TOKENS_FOR_A_PACE:
            self.cache.put([(self._pace_key, str(self._pace).encode())])
        return vectors
