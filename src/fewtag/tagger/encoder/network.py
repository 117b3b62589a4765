"""The pretrained model itself. Only this part of the encoder imports torch."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch.nn import functional

from fewtag.tagger.encoder import hardware
from fewtag.tagger.encoder.bert import Bert
from fewtag.tagger.encoder.source import Source
from fewtag.text.corpus import bounds_of, ranges

if TYPE_CHECKING:
    from fewtag.tagger.encoder.pretrained import Pretrained

_LONGEST_WINDOW = 512
_TRIAL_PIECES = 48
_FLOAT16_MAX = 65_000


@dataclass
class _Window:
    """Pieces `first:stop` are read together, and the vectors of `keep_first:keep_stop` are taken from that reading."""

    first: int
    stop: int
    keep_first: int
    keep_stop: int


def windows(first: int, stop: int, size: int) -> Iterator[_Window]:
    """Cover a run of pieces so that each has an eighth of a window on either side, where the text has that much."""
    margin, kept = size // 8, first
    while kept < stop:
        start = max(first, min(kept - margin, stop - size))
        end = min(start + size, stop)
        keep_stop = stop if end == stop else end - margin
        yield _Window(start, end, kept, keep_stop)
        kept = keep_stop


def _kind(folder: Path) -> type[Bert | Pretrained]:
    if Bert.reads(folder):
        return Bert
    from fewtag.tagger.encoder.pretrained import Pretrained

    return Pretrained


def _encodable(texts: list[str]) -> list[str]:
    """The tokenizer refuses lone surrogates. Each becomes a question mark, as it does in the cache's keys."""
    return [text.encode(errors="replace").decode() for text in texts]


class Network:
    def __init__(
        self, source: Source, device: str | None = None, dtype: torch.dtype | None = None, *, top_layer: bool = False
    ) -> None:
        self.source = source
        self._top_layer = top_layer
        self.device = device or hardware.best_device()
        self._dtype = dtype
        self._lock = threading.Lock()  # One reading uses all cores, and transformers hooks into the shared model.
        try:
            self._kind = _kind(source.folder)
            self.tokenizer, self._longest = self._kind.tokenizer(source.folder)
        except Exception as error:  # Each file format and model family fails in its own way.
            raise source.unusable(error) from error
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a document is text.
        probe = self.tokenizer.encode("a")
        inner = [index for index, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self._opening, _, self._closing = np.split(np.array(probe.ids, np.int64), [inner[0], inner[-1] + 1])

    @cached_property
    def _model(self) -> Bert | Pretrained:
        try:
            model = self._kind(self.source.folder, self.device, self._dtype, self._top_layer)
            vocabulary = self.tokenizer.get_vocab_size(with_added_tokens=False)
            if vocabulary > len(model.input_vectors):
                raise ValueError("its tokenizer has more pieces than its weights do")
            # A model that needs more than text, or does not give a vector for each piece, fails here.
            count = min(_TRIAL_PIECES, self._window(model))
            trial = self._framed(np.geomspace(vocabulary / 200, vocabulary - 1, count).astype(np.int64))
            model.read([trial]).reshape(len(trial), model.width)
        except Exception as error:
            raise self.source.unusable(error) from error
        return model

    def _window(self, model: Bert | Pretrained) -> int:
        """Return the most pieces of text to read at once. RoBERTa and its kin spend two positions on padding."""
        limits = _LONGEST_WINDOW, self._longest, model.positions and model.positions - 2
        return int(min(filter(None, limits))) // 4 * 4 - len(self._opening) - len(self._closing)

    def _framed(self, ids: np.ndarray) -> np.ndarray:
        return np.concatenate([self._opening, ids, self._closing])

    def load(self) -> None:
        """Read the weights now. Otherwise that waits for their first use."""
        _ = self._model

    def piece_ids(self, texts: list[str]) -> list[list[int]]:
        encodings = self.tokenizer.encode_batch_fast(_encodable(texts), add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def input_vectors(self) -> np.ndarray:
        return self._model.input_vectors.to("cpu", torch.float32, copy=True).numpy()

    def word_vectors(self, passages: list[list[str]]) -> np.ndarray:
        """Return float16 (words, width): the mean vector of the pieces that overlap each word of each passage."""
        texts = _encodable(["".join(words) for words in passages])
        encodings = self.tokenizer.encode_batch(texts, add_special_tokens=False)
        piece_bounds = bounds_of([len(encoding) for encoding in encodings])
        ids = np.array([piece for encoding in encodings for piece in encoding.ids], np.int64)
        offsets = np.array([pair for encoding in encodings for pair in encoding.offsets], np.int64).reshape(-1, 2)
        offsets += np.repeat(bounds_of([len(text) for text in texts])[:-1], np.diff(piece_bounds))[:, None]

        words = [word for passage in passages for word in passage]
        edges = bounds_of([len(word) for word in words])
        starts = edges[:-1] + np.array([word[0] == " " for word in words])
        firsts = np.searchsorted(offsets[:, 1], starts, side="right")
        stops = np.maximum(firsts, np.searchsorted(offsets[:, 0], edges[1:]))
        vectors, rows = self._piece_vectors(ids, piece_bounds.tolist())
        means = functional.embedding_bag(
            torch.from_numpy(rows[ranges(firsts, stops)]),
            torch.from_numpy(vectors),
            torch.from_numpy(bounds_of(stops - firsts)[:-1]),
            mode="mean",
        )
        return means.clamp_(-_FLOAT16_MAX, _FLOAT16_MAX).half().numpy()

    def _piece_vectors(self, ids: np.ndarray, bounds: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Return the vectors of all that was read, and each piece's row among them."""
        model, rows = self._model, np.empty(len(ids), np.int64)
        size = self._window(model)
        queue = [window for first, stop in pairwise(bounds) for window in windows(first, stop, size)]
        if not queue:
            return np.zeros((1, model.width), np.float32), rows
        queue.sort(key=lambda window: window.first - window.stop)
        texts = [self._framed(ids[window.first : window.stop]) for window in queue]
        for window, start in zip(queue, bounds_of([len(text) for text in texts]) + len(self._opening), strict=False):
            kept = np.arange(window.keep_first, window.keep_stop)
            rows[kept] = kept - window.first + start
        with self._lock:
            return model.read(texts), rows
