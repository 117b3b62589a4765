"""What the benchmarks share: their options, whole-process timing and tables."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
OUTPUT = ROOT / "benchmarks" / "output"
FEWTAG = [sys.executable, "-m", "fewtag"]
ONE_CORE = dict.fromkeys(("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data", help="the folder of corpora")
    return arguments


def split(corpus: Path, name: str) -> Path:
    return next(corpus.glob(f"{name}.*"))


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    output: str


def timed(*command: object, environment: dict[str, str] | None = None) -> Run:
    """Run a whole process, from its start to its exit."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as messages:
        start = time.perf_counter()
        process = subprocess.Popen(
            [str(part) for part in command], stdout=output, stderr=messages, env=os.environ | (environment or {})
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        messages.seek(0)
        if status:
            raise SystemExit(f"{command} failed:\n{messages.read().decode()}")
        return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read().decode())


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row at a time, so that a long run shows what it has so far."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(f'{cell:.1f}' if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)


def print_with_mean(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows that have a name and then numbers, and a last row of their means."""

    def extended() -> Iterator[Sequence[object]]:
        figures = []
        for row in rows:
            figures.append(row[1:])
            yield row
        yield ["Mean", *map(statistics.fmean, zip(*figures, strict=True))]

    print_table(header, extended())
