"""`fewtag tag`."""

import logging
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, overload

from fewtag import changes, formats, outputs, progress
from fewtag.errors import FewtagError
from fewtag.formats import Inputs
from fewtag.integrations import parallel
from fewtag.tagger import Tagger, load
from fewtag.tagger.model import check_min_score
from fewtag.text import tokenize
from fewtag.text.records import Record

logger = logging.getLogger(__name__)


@overload
def tag(model: str | Path | Tagger, inputs: Inputs, output: None = None, **settings: Any) -> Iterator[Record]: ...
@overload
def tag(model: str | Path | Tagger, inputs: Inputs, output: str | Path, **settings: Any) -> None: ...
def tag(  # type: ignore[misc]
    model: str | Path | Tagger,
    inputs: Inputs,
    output: str | Path | None = None,
    *,
    to: str | None = None,
    options: formats.ReadOptions | None = None,
    min_score: float = 0.0,
    engine: str = "local",
    address: str | None = None,
) -> Iterator[Record] | None:
    """Tag files, folders or records, in order. Write them to `output` ("-" prints them), or else return an iterator.

    One string is a path; for a text, use `fewtag.load(model).tag`. Spans that score less than `min_score` are dropped.
    With `engine="ray"` the work goes to the cluster at `address`, and an `output` with no file ending is a folder that
    the workers fill.
    """
    if engine not in ("local", "ray"):
        raise FewtagError(f"There is no engine {engine!r}. Choose local or ray.")
    if address is not None and engine != "ray":
        raise FewtagError("An address names a Ray cluster. Add --engine ray.")
    check_min_score(min_score)
    inputs = formats.check_output(output, inputs)
    name = formats.format_for(output, to)
    tagger = model if isinstance(model, Tagger) else load(model)
    options = formats.text_only(options)
    tag_batch = partial(tagger.tag_batch, min_score=min_score)
    if name == "redacted":
        logger.warning("%s", _recall(tagger, min_score))

    if engine == "ray":
        from fewtag.integrations import ray_engine

        job = ray_engine.Job(tagger, inputs, formats.paths_in(inputs), options, address, min_score)
        if output is not None and ray_engine.is_folder(output, name):
            job.write_folder(Path(output), name)
            return None
        records = job.records(printing=output is not None and outputs.is_standard_output(output))
    elif tagger.slow:
        records = _slowly_tagged(tagger, min_score, inputs, options)
    elif output is not None and name == "jsonl" and parallel.can_fork():
        lines = parallel.tagged_lines(tag_batch, _read_with_progress(inputs, options))
        with outputs.opened(output) as file, closing(lines):
            file.writelines(lines)
        return None
    else:
        records = parallel.tagged_records(tag_batch, _read_with_progress(inputs, options))
    if output is None:
        return records
    with closing(records):
        formats.write(records, output, name)
    return None


def _recall(tagger: Tagger, min_score: float) -> str:
    match tagger.card.get("scores"):
        case {"recall": float() | int() as recall, "gold": int(names)}:
            fewer = " With --min-score it finds fewer." * (min_score > 0)
            return f"This model's recall is {recall:.1f}% on the {names:,} names that it was tested on.{fewer}"
    return "This model's recall has not been measured. Training from a project with a test sample measures it."


def _read_with_progress(inputs: Inputs, options: formats.ReadOptions) -> Generator[Record, None, None]:
    with progress.task("Tagging", formats.size_of(inputs)) as advance:
        yield from formats.read(inputs, options, advance)


def _slowly_tagged(
    tagger: Tagger, min_score: float, inputs: Inputs, options: formats.ReadOptions
) -> Generator[Record, None, None]:
    """Beside an encoder, reading is free: a first pass gives the expected time, and finds bad input before the wait."""
    words = None if formats.paths_in(inputs) is None else _count_words(inputs, options)
    pace = tagger.seconds_per_word()
    if words is None:
        logger.info("Tagging at about %s words a second.", f"{1 / pace:,.0f}")
    else:
        expected = f"Tagging {words:,} words. Expected time: {_duration(words * pace)}."
        logger.info("%s Text that was encoded before takes far less.", expected)
        if words * pace > 600:
            logger.info("A model from `fewtag train --fast` is far quicker, and a little less accurate.")
    with progress.task("Tagging", words) as advance:
        for batch in tokenize.batches(formats.read(inputs, options), parallel.SLOW_BATCH_CHARACTERS):
            size = sum(tokenize.count_words(record.text) for record in batch)
            with _within(advance, size):
                tagged = tagger.tag_batch(batch, min_score)
            yield from tagged


@contextmanager
def _within(advance: progress.Advance, size: int) -> Iterator[None]:
    """Show the encoder's own progress as a share of the whole job's, so that one long document still moves the bar."""
    left = float(size)

    def step(amount: float) -> None:
        nonlocal left
        advance(min(amount, left))
        left = max(left - amount, 0)

    with progress.shown_by(lambda description, total: nullcontext(step)):
        yield
    step(left)


def _count_words(inputs: Inputs, options: formats.ReadOptions) -> int:
    with changes.collected_messages(mute=True):  # The second reading reports the same changes.
        return sum(tokenize.count_words(record.text) for record in formats.read(inputs, options))


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60), ("seconds", 1)):
        if seconds >= 2 * length:
            return f"about {seconds / length:,.0f} {unit}"
    return "a moment"
