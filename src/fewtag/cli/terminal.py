"""Messages and progress bars on standard error."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from fewtag.progress import Advance

_SECONDS_BETWEEN_LINES = 15


def show_messages() -> None:
    logger = logging.getLogger("fewtag")
    logger.handlers = [logging.StreamHandler(sys.stderr)]
    logger.setLevel(logging.INFO)


@contextmanager
def progress_bar(description: str, total: float | None) -> Iterator[Advance]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)


@contextmanager
def progress_lines(description: str, total: float | None) -> Iterator[Advance]:
    """Print a line now and then, for logs and pipes, where a bar cannot redraw itself."""
    done, shown = 0.0, time.monotonic()

    def advance(amount: float) -> None:
        nonlocal done, shown
        done += amount
        if time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
            shown = time.monotonic()
            print(f"{description}: {done / total:.0%}" if total else f"{description}: {done:,.0f}", file=sys.stderr)

    yield advance
