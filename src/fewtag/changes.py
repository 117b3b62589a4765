"""The account of what had to be changed in an input or an output, and where."""

import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fewtag.errors import InputError

logger = logging.getLogger(__name__)

_PLACES_SHOWN = 5


class Changes:
    """The owner keeps `source` and `position` at the record in hand, so that nobody else passes places around."""

    def __init__(self) -> None:
        self.source: str | None = None
        self.unit = "record"
        self.position: int | None = None
        self.chosen: dict[str, Any] = {}
        """The readers note here a table's `sheets` and `columns`, and the `sheet` and `text_column` that they took."""
        self.counts: Counter[str] = Counter()
        self._places: defaultdict[str, list[str]] = defaultdict(list)

    def enter(self, source: str | None, unit: str = "line") -> None:
        self.source, self.unit, self.position = source, unit, None

    @property
    def place(self) -> str:
        position = None if self.position is None else f"{self.unit} {self.position}"
        return ", ".join(filter(None, [self.source, position]))

    def error(self, problem: str) -> InputError:
        return InputError(problem, self.place or None)

    def note(self, change: str, count: int = 1) -> None:
        self.counts[change] += count
        places = self._places[change]
        if len(places) <= _PLACES_SHOWN and self.place not in places:
            places.append(self.place)

    def report(self) -> None:
        for change, count in self.counts.items():
            places = self._places[change]
            where = "; ".join(places[:_PLACES_SHOWN]) + ("; ..." if len(places) > _PLACES_SHOWN else "")
            logger.warning("%s: %s%s", change, f"{count:,}", f" ({where})" if where else "")


def shown(value: object) -> str:
    """Return a user's value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def counted(**counts: int) -> str:
    """Put the counts that are not zero into words: "1 document, 2,500 terms"."""
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if count)


@contextmanager
def collected_messages(mute: bool = False) -> Iterator[list[str]]:
    """Yield a list that gathers what the library logs in this thread. With `mute`, no change is reported."""
    messages: list[str] = []
    heard, thread, root = logging.Handler(), threading.get_ident(), logging.getLogger("fewtag")
    heard.emit = lambda record: messages.append(record.getMessage()) if record.thread == thread else None  # type: ignore[method-assign]
    root.addHandler(heard)
    logger.addFilter(audible := lambda record: not mute or record.thread != thread)
    try:
        yield messages
    finally:
        root.removeHandler(heard)
        logger.removeFilter(audible)
