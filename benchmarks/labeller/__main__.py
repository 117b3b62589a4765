"""Fit the labeller on the open corpora, and replace the weights in the package.

With --fold, some corpora are left out and the weights go under benchmarks/output, for `benchmarks.suite`. Episodes are
kept there too (25 GB), so that folds can share them: delete them after changing a feature or the way they are drawn.
"""

import pickle
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import safetensors.numpy
from filelock import FileLock

from benchmarks import common
from benchmarks.labeller import FOLDER, FOLDS, OPEN_CORPORA, weights_file
from benchmarks.labeller.episodes import Episode, drawn
from benchmarks.labeller.fitting import Excerpt, fitted
from benchmarks.labeller.texts import texts
from fewtag.atomic import replacing
from fewtag.learning.calibration import biased
from fewtag.learning.labeller.features import Features
from fewtag.learning.labeller.passes import Labelling, Weights


def stored_episodes(corpus: Path) -> Path:
    path = FOLDER / f"{corpus.name}.episodes"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            random = np.random.default_rng(zlib.crc32(corpus.name.encode()))
            with replacing(path) as draft, draft.open("wb") as file:
                for text, count in texts(corpus):
                    pickle.dump(drawn(text, 2 * count, random), file, pickle.HIGHEST_PROTOCOL)
    return path


def episodes(paths: list[Path]) -> Iterator[Episode]:
    for path in paths:
        with path.open("rb") as file:
            while file.peek(1):
                yield from pickle.load(file)


def second_features(labelling: Labelling, first: Weights, random: np.random.Generator) -> list[Features]:
    """The first pass knows this text. Elsewhere it misjudges how broad labels are, so here it is made to."""
    biases = random.normal(size=len(labelling.examples.labels)) + 0.7 * random.normal()
    return labelling.features_after(biased(labelling.lattice(first, labelling.first_features), biases))


def main() -> None:
    arguments = common.parser(__doc__)
    arguments.add_argument("--fold", choices=FOLDS)
    given = arguments.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    paths = [stored_episodes(given.data / name) for name in OPEN_CORPORA if name not in FOLDS.get(given.fold, ())]
    random = np.random.default_rng(0)
    first = fitted([Excerpt.of(each, each.labelling.first_features, random) for each in episodes(paths)], None, random)
    excerpts = [Excerpt.of(each, second_features(each.labelling, first, random), random) for each in episodes(paths)]
    passes = enumerate([first, fitted(excerpts, first, random)])
    tensors = {f"{number}.{name}": array.astype(np.float16) for number, own in passes for name, array in own.items()}
    weights_file(given.fold).write_bytes(safetensors.numpy.save(tensors))


if __name__ == "__main__":
    main()
