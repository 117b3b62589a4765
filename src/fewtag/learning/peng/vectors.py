"""Word vectors, from a spaCy pipeline, a GloVe or word2vec text file, or an encoder's vocabulary."""

from __future__ import annotations

import logging
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fewtag.errors import FewtagError, InputError, import_extra
from fewtag.learning.settings import NO_ENCODER, Settings
from fewtag.tagger.encoder import Encoder, choice
from fewtag.tagger.encoder.inputs import principal_components
from fewtag.text.corpus import Corpus

if TYPE_CHECKING:
    from fewtag.tagger.scorers import State

logger = logging.getLogger(__name__)

ENGLISH_PIPELINE = "en_core_web_lg"
WIDTH = 100
COMMON_WORDS = 400_000
"""Files list frequent words first. Past this many, a model keeps only the words of its training text."""
_SPREAD = 0.5
_HUB = "hf:"
_VOCAB_FILES = ("strings.json", "vectors", "key2row")
_SOURCES = (
    f"Give --vectors a GloVe or word2vec text file, a spaCy pipeline's package or folder, or {_HUB}OWNER/NAME for a "
    f"pipeline on Hugging Face. For English, run: pip install spacy && python -m spacy download {ENGLISH_PIPELINE}"
)
_EXPECTED = "Give a GloVe or word2vec text file, with a word and its numbers on each line."


@dataclass
class TableVectors:
    words: list[str]
    table: np.ndarray

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @property
    def width(self) -> int:
        return self.table.shape[1]

    def of(self, words: list[str]) -> np.ndarray:
        """A word that is missing as written is looked up in lower case, and failing that is all zeros."""
        rows = np.array([self._rows.get(word, self._rows.get(word.lower(), -1)) for word in words], np.int64)
        vectors = np.zeros((len(words), self.width), np.float32)
        vectors[rows >= 0] = self.table[rows[rows >= 0]]
        return vectors

    def state(self) -> State:
        return {"words": self.words}, {"table": self.table}


@dataclass
class EncoderVectors:
    """The top principal components of the encoder's input vectors, which it has for any word."""

    encoder: Encoder
    mean: np.ndarray
    projection: np.ndarray

    @classmethod
    def fit(cls, encoder: Encoder, words: list[str]) -> EncoderVectors:
        vectors = encoder.static_vectors(words)
        mean = vectors.mean(axis=0)
        vectors -= mean
        axes = principal_components(vectors, WIDTH)[0]
        return cls(encoder, mean, axes * _scale(vectors @ axes))

    @property
    def width(self) -> int:
        return self.projection.shape[1]

    def of(self, words: list[str]) -> np.ndarray:
        return (self.encoder.static_vectors(words) - self.mean) @ self.projection

    def state(self) -> State:
        source = self.encoder.source
        return {"encoder": source.name, "revision": source.revision}, {"mean": self.mean, "projection": self.projection}


WordVectors = TableVectors | EncoderVectors


def chosen(corpus: Corpus, settings: Settings) -> tuple[WordVectors, str]:
    """Return the vectors to start from, and their name."""
    if settings.vectors is not None:
        return read_vectors(Path(settings.vectors), corpus.vocabulary), Path(settings.vectors).name
    if settings.encoder == NO_ENCODER:
        return TableVectors([], np.zeros((0, 0), np.float16)), NO_ENCODER
    encoder = settings.encoder or choice.choose(corpus)
    if not settings.encoder:
        if encoder == choice.ENGLISH and find_spec(ENGLISH_PIPELINE):
            return read_vectors(Path(ENGLISH_PIPELINE), corpus.vocabulary), ENGLISH_PIPELINE
        logger.warning("There are no vectors of whole words, so %s's word pieces stand in. %s", encoder, _SOURCES)
    return EncoderVectors.fit(Encoder(encoder), corpus.vocabulary), f"the word pieces of {encoder}"


def from_state(config: dict[str, Any], tensors: dict[str, np.ndarray]) -> WordVectors:
    if "encoder" in config:
        return EncoderVectors(Encoder(config["encoder"], config["revision"]), tensors["mean"], tensors["projection"])
    if len(config["words"]) != len(tensors["table"]):
        raise ValueError("the word vectors do not fit their words")
    return TableVectors(config["words"], tensors["table"])


def read_vectors(source: Path, vocabulary: Collection[str]) -> TableVectors:
    """Vectors wider than `WIDTH` are cut down to the principal components of the text's own words."""
    wanted = {*vocabulary, *(word.lower() for word in vocabulary)}
    is_file = source.exists() and not source.is_dir()
    rows = _read_text(source, wanted) if is_file else _read_pipeline(source, wanted)
    if wanted.isdisjoint(rows):
        raise InputError(f"It has a vector for no word of the text. {_SOURCES}", source)
    table = np.stack(list(rows.values()))
    own = [word in wanted for word in rows]
    if table.shape[1] > WIDTH:
        table -= table[own].mean(axis=0)
        table = table @ principal_components(table[own], WIDTH)[0]
    return TableVectors(list(rows), (table * _scale(table[own])).astype(np.float16))


def _read_pipeline(source: Path, wanted: Collection[str]) -> dict[str, np.ndarray]:
    """Only the pipeline's vocabulary is read, so none of its code runs."""
    spacy = import_extra("spacy", "spacy")
    folder = _vocab_folder(source)
    try:
        vocab = spacy.Vocab().from_disk(folder, exclude=["lookups"])
        known = {vocab.strings[key]: row for key, row in vocab.vectors.key2row.items()}
    except (OSError, ValueError, EOFError, KeyError) as error:
        raise InputError(f"Its vectors cannot be read ({error}). Get the pipeline again.", source) from error
    # A word that shares the vector of its lower case is found through that.
    words = [word for word, row in known.items() if word == word.lower() or known.get(word.lower()) != row]
    table = vocab.vectors.data
    return {word: table[known[word]] for rank, word in enumerate(words) if rank < COMMON_WORDS or word in wanted}


def _vocab_folder(source: Path) -> Path:
    name = source.as_posix()
    if name.startswith(_HUB):
        from huggingface_hub import hf_hub_download

        try:
            files = [hf_hub_download(name.removeprefix(_HUB).lstrip("/"), f"vocab/{file}") for file in _VOCAB_FILES]
        except Exception as error:  # The hub client raises its HTTP library's errors as well as its own.
            raise FewtagError(f"{name} could not be downloaded. Check the name and the network. {_SOURCES}") from error
        return Path(files[-1]).parent
    folder = source
    if not source.exists():
        package = find_spec(name) if name.isidentifier() else None
        if not (package and package.submodule_search_locations):
            raise InputError(f"There is no such file, folder or installed package. {_SOURCES}", source)
        folder = Path(next(iter(package.submodule_search_locations)))
    for found in [*folder.glob("vocab/key2row"), *folder.glob("*/vocab/key2row")]:
        return found.parent
    raise InputError(f"This is not a spaCy pipeline. {_SOURCES}", source)


def _read_text(path: Path, wanted: Collection[str]) -> dict[str, np.ndarray]:
    """The file is streamed, since it may hold gigabytes. Both formats are UTF-8."""
    rows: dict[str, np.ndarray] = {}
    width = 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            line = line.rstrip().replace("\t", " ")
            if not line or (number == 1 and _is_header(line)):
                continue
            width = width or line.count(" ")
            if len(rows) >= COMMON_WORDS and line.partition(" ")[0] not in wanted:
                continue
            word, *numbers = line.rsplit(" ", width)  # A few of GloVe's words hold spaces.
            try:
                vector = np.array(numbers, np.float32)
                if not width or len(vector) < width or not np.isfinite(vector).all():
                    raise ValueError
            except ValueError:
                raise InputError(f"This is not a whole word vector. {_EXPECTED}", path, number) from None
            rows.setdefault(word, vector)
    return rows


def _is_header(line: str) -> bool:
    """word2vec opens with its count of words and their width."""
    fields = line.split()
    return len(fields) == 2 and all(field.isdigit() for field in fields)


def _scale(vectors: np.ndarray) -> float:
    """Return what brings vectors from any source to one spread, so that one learning rate suits them all."""
    return _SPREAD / (float(vectors.std()) or 1)
