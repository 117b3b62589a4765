"""`train` and `tag` in hard conditions: on a first run, on a busy machine, and with many labels.

The encoder's output is cached, except on the first run.
"""

import json
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.common import FEWTAG, Run, parser, print_table, timed
from fewtag.api.example import EXAMPLE_FOLDER

PARTS = ("first-run", "busy", "labels")
BUSY_PROCESSES = 4
Rows = Iterator[tuple[str, Run]]


class Version:
    def __init__(self, data: Path, folder: Path, source: Path | None) -> None:
        self.data, self.folder, self.model = data, folder, folder / "model"
        self.environment = {} if source is None else {"PYTHONPATH": str(source)}

    def run(self, *arguments: object, **variables: str) -> Run:
        return timed(*FEWTAG, *arguments, environment=self.environment | variables)

    def train(self, text: Path, terms: Path, **variables: str) -> Run:
        return self.run("train", text, "--terms", terms, "-o", self.model, **variables)

    def first_run(self) -> Rows:
        empty = {name: tempfile.mkdtemp(dir=self.folder) for name in ("NUMBA_CACHE_DIR", "FEWTAG_CACHE")}
        files = EXAMPLE_FOLDER / "news.jsonl", EXAMPLE_FOLDER / "terms.csv"
        yield "The README's example, nothing compiled or cached", self.train(*files, **empty)

    def busy(self) -> Rows:
        files = [self.data / "restaurant-queries" / name for name in ("unlabelled.conll", "terms")]
        self.train(*files)  # Fills the caches.
        yield "`train` from terms on 40,000 words", self.train(*files)
        with ExitStack() as others:
            for _ in range(BUSY_PROCESSES):
                others.callback(others.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"])).kill)
            yield f"The same beside {BUSY_PROCESSES} busy processes", self.train(*files)

    def labels(self) -> Rows:
        """The two labels of BC5CDR are split at random into more."""
        corpus, terms, document = self.data / "bc5cdr-abstracts", self.folder / "terms.tsv", self.folder / "one.txt"
        text, output = corpus / "unlabelled.jsonl", self.folder / "tagged.jsonl"
        document.write_text("\n\n".join(json.loads(line)["text"] for line in text.read_text().splitlines() * 3))
        self.train(text, corpus / "terms")  # Fills the caches.
        for count in (10, 100):
            rows = [
                f"{term}\t{file.stem}{zlib.crc32(term.encode()) % (count // 2)}"
                for file in sorted((corpus / "terms").iterdir())
                for term in file.read_text().splitlines()
            ]
            terms.write_text("\n".join(["term\tlabel", *rows]))
            yield f"`train` from terms on 94,000 words, {count} labels", self.train(text, terms)
            self.run("train", text, "--terms", terms, "--encoder", "none", "--sample-words", 5000, "-o", self.model)
            tagging = self.run("tag", self.model, document, "-o", output)
            yield f"`tag`, one document of 280,000 words, {count} labels, no encoder", tagging


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options.add_argument("--source", type=Path, help="the src folder of another version, to measure in place of this")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        version = Version(arguments.data, Path(folder), arguments.source)
        runs = (row for part in arguments.parts for row in getattr(version, part.replace("-", "_"))())
        rows = ([work, run.seconds, run.cpu_seconds, round(run.peak_megabytes)] for work, run in runs)
        print_table(["Work", "Seconds", "CPU seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main()
