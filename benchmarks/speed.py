"""The sparse CRF against python-crfsuite on CoNLL-2003, side by side. Most of the time is the peer's."""

import compileall
import json
import sys
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from pathlib import Path

import numpy as np

import fewtag
from benchmarks import crfsuite_peer as peer
from benchmarks.common import FEWTAG, ONE_CORE, parser, print_table, timed

PEER = [sys.executable, peer.__file__]
PARTS = ("train", "passive-aggressive", "many-tags", "tag", "bulk", "sentence")
Sentence = tuple[list[str], list[str]]
Row = list[object]


def write_columns(sentences: Iterable[Iterable[list[str]]], path: Path) -> Path:
    path.write_text("".join("\n".join(map(" ".join, zip(*columns, strict=True))) + "\n\n" for columns in sentences))
    return path


def copies(sentences: list[Sentence], count: int) -> Iterator[list[str]]:
    """Each copy has its own spelling of the rarest words, so that the vocabulary grows as in real text."""
    counts = Counter(word for words, _ in sentences for word in words)
    for letters in ["", *map("".join, product("aeiou", "lnrstbdgkm"))][:count]:
        for words, _ in sentences:
            yield [word[:2] + letters + word[2:] if counts[word] == 1 else word for word in words]


def with_more_tags(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """Each label split in three by the name's first letter, which makes 25 tags of 9."""
    for words, tags in sentences:
        split, kind = [], 0
        for word, tag in zip(words, tags, strict=True):
            kind = zlib.crc32(word[0].encode()) % 3 if tag.startswith("B-") else kind
            split.append(tag if tag == "O" else f"{tag}{kind}")
        yield words, split


def f1(gold: Path, predicted: Path) -> float:
    return json.loads(timed(*FEWTAG, "score", gold, predicted, "--json").output)["f1"]


def compared(work: str, arguments: list[object], peer_arguments: list[object]) -> Row:
    """The peer can use only one core, so fewtag runs on one as well as on all."""
    alone, ours = timed(*FEWTAG, *arguments, environment=ONE_CORE), timed(*FEWTAG, *arguments)
    theirs = timed(*PEER, *peer_arguments)
    times = [cell for run in (ours, alone) for cell in (f"{run.seconds:.2f}", theirs.seconds / run.seconds)]
    return [work, theirs.seconds, *times, f"{ours.peak_megabytes:.0f}, {theirs.peak_megabytes:.0f}"]


class Benchmark:
    def __init__(self, corpus: Path, folder: Path) -> None:
        self.folder, self.train_file, self.test_file = folder, corpus / "train.conll", corpus / "test.conll"
        self.train, self.test = list(peer.sentences(self.train_file)), list(peer.sentences(self.test_file))
        self.ours, self.theirs = folder / "ours", folder / "theirs"
        small = write_columns(self.train[:500], folder / "small.conll")  # To fill Numba's cache.
        timed(*FEWTAG, "train", small, "--encoder", "none", "-o", self.ours)
        timed(*FEWTAG, "tag", self.ours, small)
        timed(*FEWTAG, "tag", self.ours, small, "--from", "txt", "--lines")  # Raw text has kernels of its own.
        compileall.compile_dir(Path(fewtag.__file__).parent, quiet=1)  # As pip does, except for an editable install.

    def training(self, work: str, train: Path, test: Path, suffix: str = "", algorithm: str = "lbfgs") -> Row:
        ours, theirs = f"{self.ours}{suffix}", f"{self.theirs}{suffix}"
        row = compared(work, ["train", train, "--encoder", "none", "-o", ours], ["train", algorithm, train, theirs])
        tagged, peer_tagged = self.folder / "tagged.jsonl", self.folder / "tagged.conll"
        timed(*FEWTAG, "tag", ours, test, "-o", tagged)
        timed(*PEER, "tag", theirs, test, peer_tagged)
        return [*row, f"{f1(test, tagged):.1f}, {f1(test, peer_tagged):.1f}"]

    def tagging(self, work: str, file: Path, command: str, *options: str) -> Row:
        output = self.folder / "large.jsonl"
        return [
            *compared(work, ["tag", self.ours, file, *options, "-o", output], [command, self.theirs, file, output]),
            "",
        ]

    def processes(self, parts: list[str]) -> Iterator[Row]:
        if {"train", "tag", "bulk", "sentence"} & set(parts):
            yield self.training("`train --encoder none`", self.train_file, self.test_file)
        if "passive-aggressive" in parts:
            yield self.training(
                "The same, the peer by passive-aggressive", self.train_file, self.test_file, "-pa", "pa"
            )
        if "many-tags" in parts:
            train = write_columns(with_more_tags(self.train), self.folder / "many-train.conll")
            test = write_columns(with_more_tags(self.test), self.folder / "many-test.conll")
            yield self.training("The same with 25 tags", train, test, "-many")
        if "tag" in parts:
            columns = write_columns(([words] for words in copies(self.train, 10)), self.folder / "large.conll")
            yield self.tagging("`tag`, 2 million words from a column file", columns, "tag")
        if "bulk" in parts:
            lines = self.folder / "large.txt"
            lines.write_text("".join(" ".join(words) + "\n" for words in copies(self.train, 50)))
            yield self.tagging("`tag`, 10 million words of raw text", lines, "tag-lines", "--lines")

    def sentence(self) -> Row:
        """The peer's time includes splitting the string with one regular expression. Only ours gives scores."""
        texts = [" ".join(words) for words, _ in self.test]
        tagger = peer.opened(self.theirs)
        calls = fewtag.load(self.ours).tag, lambda text: tagger.tag(peer.features(peer.WORD.findall(text)))
        rounds = [[seconds(lambda call=call: list(map(call, texts))) for call in calls] for _ in range(5)]
        ours, theirs = (np.min(rounds, axis=0) / len(texts) * 1e6).tolist()
        return ["One sentence through the Python API", ours, theirs, theirs / ours]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(arguments.data / "conll2003-en", Path(folder))
        header = [
            "Work",
            "Peer, s",
            "fewtag, s",
            "Ratio",
            "On one core, s",
            "Ratio",
            "MB, ours and theirs",
            "F1, likewise",
        ]
        print_table(header, benchmark.processes(arguments.parts))
        if "sentence" in arguments.parts:
            print_table(["Model loaded", "fewtag, µs", "Peer, µs", "Ratio"], [benchmark.sentence()])


if __name__ == "__main__":
    main()
