"""The `fewtag` command."""

import atexit
import gc
import os
import signal
import sys
from typing import Annotated

import typer

from fewtag import progress
from fewtag.cli import projects, taggers, terminal
from fewtag.errors import FewtagError

app = typer.Typer(
    help="Learn a named-entity tagger from raw text, a partial list of names and a few questions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(taggers.app)
app.add_typer(projects.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"fewtag {version('fewtag')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Spans and records hold no cycles, and sweeping them and Numba's objects for some takes a quarter of a run.
    gc.set_threshold(500_000, 50, 100)
    atexit.register(gc.freeze)
    # OpenBLAS would start a thread for each core as NumPy loads, and they spin. Ours share out the work instead.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")  # torch's threads would spin 30 times as long before they sleep.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # So that drafts are removed.
    terminal.show_messages()
    try:
        with progress.shown_by(terminal.progress_bar if sys.stderr.isatty() else terminal.progress_lines):
            app()
    except FewtagError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
    except MemoryError:
        sys.exit("Error: Out of memory. Close other programs, or give less text.")
