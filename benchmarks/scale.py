"""Memory as the input grows, words a second on one core, and from that the cost of a billion words."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import FEWTAG, ONE_CORE, Run, parser, print_table, split, timed
from fewtag import Record, formats
from fewtag.text.tokenize import count_words

DOLLARS_PER_CORE_HOUR = 0.04


def write_words(texts: list[str], words: int, path: Path) -> int:
    chosen, total = [], 0
    while total < words:
        chosen.append(Record(texts[len(chosen) % len(texts)]))
        total += count_words(chosen[-1].text)
    formats.write(chosen, path)
    return total


def main() -> None:
    options = parser(__doc__)
    options.add_argument("models", nargs="*", type=Path, help="more model folders to measure, beside a sparse one")
    options.add_argument("--ray", action="store_true", help="also run on a one-machine Ray cluster")
    arguments = options.parse_args()
    labelled = split(arguments.data / "bc5cdr-abstracts", "train")
    texts = [record.text for record in formats.read(labelled)]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        sparse, text = scratch / "sparse", scratch / "text.jsonl"
        timed(*FEWTAG, "train", labelled, "--encoder", "none", "-o", sparse)

        def tag(model: Path, words: int, *extra: str, environment: dict[str, str] | None = None) -> tuple[int, Run]:
            total = write_words(texts, words, text)
            with tempfile.TemporaryDirectory() as fresh:  # An empty cache, so that an encoder does its work.
                settings = {"FEWTAG_CACHE": fresh, **(environment or {})}
                return total, timed(*FEWTAG, "tag", model, text, "-o", Path(fresh, "out"), *extra, environment=settings)

        def growth() -> Iterator[list[object]]:
            for engine in ["local", "ray"] if arguments.ray else ["local"]:
                for words in (2_000_000, 20_000_000):
                    total, run = tag(sparse, words, "--engine", engine)
                    yield [engine, f"{total:,}", run.seconds, round(run.peak_megabytes)]

        def costs() -> Iterator[list[object]]:
            for model in [sparse, *arguments.models]:
                # The difference between two sizes leaves start-up out.
                slow = timed(*FEWTAG[:1], "-c", f"import fewtag; print(fewtag.load({str(model)!r}).slow)").output
                sizes = (500, 8000) if slow.strip() == "True" else (500_000, 5_000_000)
                (few, short), (many, long) = (tag(model, words, environment=ONE_CORE) for words in sizes)
                rate = (many - few) / (long.seconds - short.seconds)
                hours = 1e9 / rate / 3600
                yield [model.name, f"{rate:,.0f}", f"{hours:,.2f}", f"{hours * DOLLARS_PER_CORE_HOUR:,.3f}"]

        tag(sparse, 1000)  # Fills Numba's cache.
        print_table(["Engine", "Words", "Seconds", "Largest process, MB"], growth())
        price = f"Dollars, if a core-hour is {DOLLARS_PER_CORE_HOUR}"
        print_table(["Model", "Words a second on one core", "Core-hours for a billion words", price], costs())


if __name__ == "__main__":
    main()
