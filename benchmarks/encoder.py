"""Tagging CoNLL-2003 with an encoder against a transformers pipeline, and the F1 of the default precision.

The part `avx2` holds both to the instructions of a processor that has neither bfloat16 nor VNNI.
"""

import os
import random
import sys
import tempfile
from itertools import accumulate
from pathlib import Path

import fewtag
from benchmarks.common import FEWTAG, parser, print_table, timed
from benchmarks.crfsuite_peer import sentences
from fewtag import formats
from fewtag.text import metrics

PARTS = ("tag", "avx2", "precision")
PEER = [sys.executable, "-m", "benchmarks.transformers_peer"]
AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "MKL_ENABLE_INSTRUCTIONS": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
SWEEP_LINES = 32


def sample(source: Path, words: int) -> list[str]:
    """Return random sentences with about that many words."""
    texts = list(dict.fromkeys(" ".join(tokens) for tokens, _ in sentences(source)))  # fewtag reads a repeat once.
    random.Random(0).shuffle(texts)
    return texts[: sum(total <= words for total in accumulate(len(text.split()) for text in texts))]


def encoder_of(model: Path) -> str:
    return str(fewtag.load(model).scorers[0].encoder.source.folder)


def tagging(corpus: Path, folder: Path, words: int, model: Path, limits: dict[str, str], dtype: str) -> None:
    def written(lines: list[str]) -> Path:
        (folder / "text.txt").write_text("\n".join(lines), encoding="utf-8")
        return folder / "text.txt"

    lines, encoder = sample(corpus / "test.conll", words), encoder_of(model)
    empty_cache = {"FEWTAG_CACHE": tempfile.mkdtemp(dir=folder)}
    ours = timed(*FEWTAG, "tag", model, written(lines), "--lines", environment=limits | empty_cache)
    runs = {"`fewtag tag`, empty cache": ours}
    for order, ordered in {"in order": lines, "sorted by length": sorted(lines, key=len)}.items():
        middle = written(ordered[len(lines) // 2 :][:SWEEP_LINES])
        size = int(timed(*PEER, "sweep", encoder, middle, dtype, environment=limits).output)
        run = timed(*PEER, "tag", encoder, written(ordered), dtype, size, environment=limits)
        runs[f"Pipeline, {dtype}, {order}, batches of {size}"] = run
    print_table(
        [f"{words:,} words{', AVX2 only' if limits else ''}", "Seconds", "Times ours", "Peak MB"],
        ([name, run.seconds, run.seconds / ours.seconds, round(run.peak_megabytes)] for name, run in runs.items()),
    )


def precision(corpus: Path, model: Path, count: int | None) -> None:
    import torch

    from fewtag.tagger.encoder.network import Network

    os.environ["FEWTAG_CACHE_GB"] = "0"
    gold, tagger, rows = list(formats.read(corpus / "test.conll"))[:count], fewtag.load(model), []
    encoder = tagger.scorers[0].encoder
    for name, dtype in {"Default": None, "float32": torch.float32}.items():
        encoder.network = Network(encoder.source, dtype=dtype)
        f1 = metrics.score_records(gold, list(tagger.tag_records(gold))).f1
        rows.append([name, f"{f1:.2f}"])
    print_table(["Precision", f"F1 on {len(gold):,} test sentences"], rows)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options.add_argument("--model", type=Path, help="a CoNLL-2003 model; by default one is trained from its terms")
    options.add_argument("--words", type=int, default=12_000, help="how many to tag")
    options.add_argument("--sentences", type=int, help="how many test sentences `precision` scores; by default all")
    arguments = options.parse_args()
    corpus = arguments.data / "conll2003-en"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = arguments.model or folder / "model"
        if arguments.model is None:
            fewtag.train(corpus / "unlabelled.conll", model, terms=corpus / "terms")
        if "tag" in arguments.parts:
            tagging(corpus, folder, arguments.words, model, {}, "bfloat16")
        if "avx2" in arguments.parts:
            tagging(corpus, folder, arguments.words, model, AVX2, "float32")
        if "precision" in arguments.parts:
            precision(corpus, model, arguments.sentences)


if __name__ == "__main__":
    main()
