"""The model being served, replaced by each newer one between requests."""

import asyncio
import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from fastapi import HTTPException

from fewtag.errors import FewtagError
from fewtag.server.service.batching import BATCH_CHARACTERS, Batcher, Work
from fewtag.tagger import Tagger, load, revision
from fewtag.tagger.encoder.scorer import DenseScorer
from fewtag.text import tokenize
from fewtag.text.records import Record, Span

logger = logging.getLogger(__name__)

INLINE_CHARACTERS = 5_000
"""Up to here, a tagger with no encoder takes about as long as handing the texts to a thread would."""
POLL_SECONDS = 0.5
FIRST_MODEL_SECONDS = 60


class Location(NamedTuple):
    folder: Path
    draft: bool = False
    """This is a project's stopgap while its real model trains."""

    def version(self) -> str:
        return revision(self.folder) + ("-draft" if self.draft else "")


@dataclass(frozen=True, eq=False)
class Model:
    version: str
    tagger: Tagger

    def tag_with_confidence(self, records: list[Record]) -> list[tuple[list[Span], float]]:
        """Confidence is the probability of a sentence's best tagging, averaged over the text's words.

        Unlike an average of span scores, it is also low where the model may have missed an entity.
        """
        corpus = self.tagger.tokenize(records)
        lattice = self.tagger.lattice(corpus)
        by_token = np.repeat(lattice.best_probabilities(), np.diff(corpus.sentence_bounds))
        by_record = np.split(np.clip(by_token, 0, 1), corpus.record_bounds[1:-1])
        confidences = [float(part.mean()) if len(part) else 1.0 for part in by_record]
        return list(zip(self.tagger.annotate(corpus, lattice), confidences, strict=True))


class LiveModel:
    """`locate` gives the newest model's location, or None before there is one."""

    def __init__(self, locate: Callable[[], Location | None]) -> None:
        self.model: Model | None = None
        self._problem: str | None = None
        self._locate = locate
        self._batcher = Batcher()

    def refresh(self) -> None:
        if (location := self._locate()) is None:
            return
        version = location.version()
        if self.model is not None and self.model.version == version:
            return
        model = Model(version, load(location.folder))
        for scorer in model.tagger.scorers:
            if isinstance(scorer, DenseScorer):
                scorer.encoder.cache.read_only = True  # The vectors would give away what clients send.
        if location.version() != version:
            return self.refresh()
        # A trial loads the kernels and the encoder, and keeps a model that cannot run from replacing one that can.
        # Its text is new each time, or the encoder's cache would answer.
        self._batcher.submit(model.tag_with_confidence, [Record(f"Mira left Tarnwick at {time.time_ns()}.")]).result()
        self.model = model
        logger.info("Now serving model %s.", version)

    @contextmanager
    def watching(self, training_error: Callable[[], str | None] = lambda: None) -> Iterator[None]:
        stopping = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(stopping, training_error), name="fewtag-watcher")
        watcher.start()
        try:
            yield
        finally:
            stopping.set()
            watcher.join()
            self._batcher.close()

    def _watch(self, stopping: threading.Event, training_error: Callable[[], str | None]) -> None:
        while not stopping.wait(POLL_SECONDS):
            try:
                self.refresh()
                if failure := training_error():
                    raise FewtagError(f"Training failed. {failure}")
                self._problem = None
            except Exception as error:
                if str(error) != self._problem:
                    unexpected = not isinstance(error, FewtagError | OSError)
                    logger.warning("No new model can be served. %s", error, exc_info=unexpected)
                self._problem = str(error)

    async def current(self) -> Model:
        """Return the model that a request keeps to its end, whatever is published meanwhile."""
        deadline = time.monotonic() + FIRST_MODEL_SECONDS
        while self.model is None:
            if self._problem:
                raise HTTPException(503, f"There is no model to serve. {self._problem}")
            if time.monotonic() > deadline:
                raise HTTPException(503, "The project's first model is still training.", {"retry-after": "10"})
            await asyncio.sleep(0.1)
        return self.model

    async def run(self, model: Model, work: Work, texts: list[str], deadline: float = math.inf) -> list[Any]:
        """Apply `work`, a method of the model or its tagger. Past the `deadline`, the rest get no result."""
        quick = not model.tagger.slow and 0 < len(texts) + sum(map(len, texts)) <= INLINE_CHARACTERS
        if quick and (done := self._batcher.run_if_idle(work, list(map(Record, texts)))) is not None:
            return done
        results = []
        # A batch at a time, so that small requests get their turn during a large one.
        for batch in tokenize.batches(map(Record, texts), characters=BATCH_CHARACTERS):
            results += await asyncio.wrap_future(self._batcher.submit(work, batch))
            if time.monotonic() > deadline:
                break
        return results
