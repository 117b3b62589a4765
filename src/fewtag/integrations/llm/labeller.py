"""Runs of requests. Each reply is stored as it arrives, so a run that stops loses nothing."""

from __future__ import annotations

import logging
import threading
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass

from fewtag import progress
from fewtag.errors import FewtagError
from fewtag.integrations.llm.client import LanguageModel, Reply
from fewtag.integrations.llm.prompts import Prompt, located, quotes_in
from fewtag.project import Project
from fewtag.project.store.labels import checked_name
from fewtag.text.judgement import Judgement
from fewtag.text.pieces import Place
from fewtag.text.tokenize import count_words

logger = logging.getLogger(__name__)

_FIRST_ROUND_WORDS, _ROUND_GROWTH = 250, 3
"""A later round is so many times all that went before, since the model stands idle while the tagger is trained."""
_MOST_FAILURES_IN_A_ROW = 10


@dataclass
class Report:
    """A report counts what one call sent and stored."""

    sentences: int = 0
    words: int = 0
    spans: int = 0
    dropped: int = 0
    """This many quotes had no place of their own in the text, or a label that the project lacks."""
    unusable: int = 0
    """This many replies were refusals, malformed or cut off. What they did not mark stays unknown."""
    tokens_sent: int = 0
    tokens_received: int = 0

    def __str__(self) -> str:
        return (
            f"Sent {self.words:,} words in {self.sentences:,} requests, and stored {self.spans:,} spans. "
            f"Quotes dropped: {self.dropped:,}. Unusable replies: {self.unusable:,}. "
            f"Tokens: {self.tokens_sent:,} sent, {self.tokens_received:,} received."
        )


class Labeller:
    """A labeller serves one call of `label` or `test`. Another thread may read its `report`, and set `stopping`."""

    def __init__(self, project: Project, model: LanguageModel, parallel: int = 4) -> None:
        if parallel < 1:
            raise FewtagError(f"At least 1 request must run at a time, not {parallel}.")
        checked_name(model.name, "language model")
        self.report, self.stopping = Report(), threading.Event()
        self._project, self._model, self._parallel = project, model, parallel
        self._prompt = Prompt(project.guidance(), project.llm.examples())
        self._failed: list[Place] = []
        self._failures_in_a_row = 0

    def notice(self, words: int) -> str:
        """Say what a run of this size sends, and where."""
        examples = self._prompt.examples
        return (
            f"Up to {words:,} words of the text go to {self._model.name} at {self._model.host}. "
            f"Each request has one sentence, the labels, their guidance, and {len(examples)} of your answers "
            f"({sum(count_words(each.text) for each in examples):,} words)."
        )

    def label(self, words: int) -> Report:
        """Have the model label up to `words` words, in growing rounds. A run that stopped is continued."""
        if words < 1:
            raise FewtagError(f"Ask for at least 1 word, not {words}.")
        answers, run = self._project.llm, f"model run: {self._model.name}, {words}"
        if done := answers.words_read(run):
            logger.info("Going on with a run that stopped after %s words.", f"{done:,}")
        # A warning, so that a Python caller who has set up no logging sees it too.
        logger.warning("%s", self.notice(words - done))
        with progress.task(f"Asking {self._model.name}", words - done) as advance:
            while (left := words - done - self.report.words) > 0 and not self.stopping.is_set():
                size = max(_FIRST_ROUND_WORDS, _ROUND_GROWTH * answers.words_read())
                places = answers.sentences(left if left < 1.5 * size else size, self._failed)
                self._read(places, run, False, advance)
                if not places or left < 1.5 * size:
                    break
        if not self.stopping.is_set():
            answers.finish(run)
            if not (done or self.report.words):
                logger.warning("Nothing was sent: no sentence of up to %s words is left unread.", f"{words:,}")
        return self.report

    def test(self) -> Report:
        """Have the model read the labelled test documents that it has not read, so that it can be scored on them."""
        if not any(passage.labelled for passage in self._project.sample.passages()):
            raise FewtagError("No test document is labelled, so there is nothing to score the language model on.")
        places = self._project.llm.test_sentences(self._model.name)
        if words := sum(count_words(self._project.documents.get(*place).text) for place in places):
            logger.warning("%s", self.notice(words))
            with progress.task(f"Testing {self._model.name}", words) as advance:
                self._read(places, f"model test: {self._model.name}", True, advance)
        return self.report

    def _read(self, places: list[Place], run: str, test: bool, advance: progress.Advance) -> None:
        def ask(text: str) -> Reply | None:
            try:
                return None if self.stopping.is_set() else self._model.chat(self._prompt.messages(text), schema)
            except FewtagError:
                self.stopping.set()
                raise

        def store(future: Future[Reply | None]) -> None:
            place, text = waiting.pop(future)
            if reply := future.result():
                self._store(place, text, reply, run, test)
                advance(count_words(text))

        schema, texts = self._prompt.schema(), [self._project.documents.get(*place).text for place in places]
        waiting: dict[Future[Reply | None], tuple[Place, str]] = {}
        with ThreadPoolExecutor(self._parallel) as threads:
            try:
                for place, text in zip(places, texts, strict=True):
                    waiting[threads.submit(ask, text)] = place, text
                for future in as_completed(waiting):
                    store(future)
            except BaseException as error:
                # The requests that are under way are paid for, so they are awaited, even after Ctrl-C.
                self.stopping.set()
                for future in [each for each in waiting if each.exception() is None]:
                    with suppress(FewtagError):
                        store(future)
                if isinstance(error, FewtagError) and self.report.sentences:
                    raise FewtagError(f"{error} {self.report} Run it again to go on from there.") from None
                raise

    def _store(self, place: Place, text: str, reply: Reply, run: str, test: bool) -> None:
        (document, start, _), report = place, self.report
        quotes = quotes_in(reply.text, reply.cut_off)
        spans, dropped = located(text, quotes or [], list(self._prompt.guidance))
        usable = quotes is not None and not reply.cut_off
        # In a test, what the model fails to answer is what it misses. A server that fails says nothing of the model.
        judgement = Judgement.of([(0, len(text))] if usable or (test and reply.problem is None) else [], spans)
        if judgement.ranges:
            self._project.llm.add(self._model.name, run, document, judgement.shifted(start), test)
        report.sentences += 1
        report.words += count_words(text)
        report.spans += len(spans)
        report.dropped += dropped
        report.unusable += not usable
        report.tokens_sent += reply.tokens_sent
        report.tokens_received += reply.tokens_received
        self._failed += [] if usable else [place]
        self._failures_in_a_row = 0 if usable else self._failures_in_a_row + 1
        if self._failures_in_a_row == _MOST_FAILURES_IN_A_ROW:
            why = reply.problem or ("It was cut off." if reply.cut_off else "It was not the JSON that was asked for.")
            raise FewtagError(
                f"{self._model.name} gave {_MOST_FAILURES_IN_A_ROW} unusable replies in a row. The last: {why}"
            )
