"""Many kinds of text from each labelled corpus: other sizes, cases, densities, tokens and encoders."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
import regex

from benchmarks.common import split
from fewtag import formats
from fewtag.learning.dataset import Dataset
from fewtag.learning.labeller.space import Space
from fewtag.learning.settings import Settings
from fewtag.learning.workspace import Workspace
from fewtag.tagger.encoder import choice
from fewtag.text.bio import TagSet, judgements, labels_in
from fewtag.text.corpus import Corpus, TokenSpans, bounds_of
from fewtag.text.records import Record, Span
from fewtag.text.tokenize import tokenize

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_LABELS_OF_PEOPLE = ("PER", "person", "politician", "researcher")
_SPACE_OF_A_TOKENISER = regex.compile(r" (?=[,.;:!?)\]%]( |$)|'s |- \w)|(?<=[(\[]|\w -) ")


@dataclass
class Text:
    space: Space
    gold: TokenSpans
    tagset: TagSet
    people: np.ndarray
    """For each token, whether it is in a person's name."""

    @classmethod
    def of(cls, records: list[Record], encoder: str) -> "Text":
        corpus, tagset = tokenize(records), TagSet(tuple(labels_in(records)))
        gold = tagset.spans(judgements(corpus, tagset).tags())
        corpus = replace(corpus, records=[replace(record, spans=None) for record in records])
        people = tagset.tags(gold[np.isin(tagset.labels, _LABELS_OF_PEOPLE)[gold.labels]], len(corpus)) > 0
        return cls(Dataset(corpus, tagset, None, Settings(encoder), Workspace(None)).space, gold, tagset, people)


def texts(folder: Path) -> Iterator[tuple[Text, int]]:
    """Each kind of text, and how many episodes to draw from it."""
    random = np.random.default_rng(zlib.crc32(folder.name.encode()))
    records = list(formats.read(split(folder, "train")))
    corpus = tokenize(records)
    usual = choice.choose(corpus)
    other = {choice.ENGLISH: [choice.MULTILINGUAL, SMALL_ENCODER]}.get(usual, [choice.OTHER_SCRIPTS])

    def part(tokens: int) -> list[Record]:
        first = int(random.integers(max(1, len(corpus) - tokens)))
        low, high = corpus.record_of(np.array([first, min(first + tokens, len(corpus) - 1)]))
        return records[low : high + 1]

    kinds = [
        (part(40_000), usual, 8),
        (part(15_000), usual, 16),
        (part(7000), usual, 14),
        (part(2500), usual, 8),
        *((part(size), str(random.choice([usual, "none"])), 3) for size in (30, 100, 300, 1000)),
        (part(10_000), str(random.choice(other)), 10),
        (part(15_000), "none", 7),
        (part(3000), "none", 6),
        (_pieces(part(5000), int(random.integers(2, 4)), random), usual, 8),
        (_thinned(part(30_000), random), usual, 14),
        (_recased(_fragments(part(20_000), random), "lower", random), usual, 12),
        (_recased(part(9000), str(random.choice(["title", "upper", "nouns", "nouns"])), random), usual, 10),
        (_raw(part(10_000)), usual, 16),
        (_lists(part(4000), random), usual, 6),
        (_recased(part(9000), "nouns", random), choice.MULTILINGUAL, 12),
        (_pieces(part(2500), 1, random), usual, 6),
        (_recased(part(12_000), "lower", random), usual, 10),
    ]
    for chosen, encoder, count in kinds:
        if any(record.spans for record in chosen):
            yield Text.of(chosen, encoder), count


def _recased(records: list[Record], style: str, random: np.random.Generator) -> list[Record]:
    """The style "nouns" does much as German does. It takes a word for a noun if it ever closes a phrase."""
    corpus = tokenize(records)
    shortest = random.integers(4, 6)
    closing = np.roll(corpus.spelt(lambda word: len(word) < 3 or not word.isalpha()), -1)
    nouns = {corpus.vocabulary[word] for word in corpus.word_ids[closing]}
    styles = {
        "lower": str.lower,
        "upper": str.upper,
        "title": lambda word: word[0].upper() + word[1:],
        "nouns": lambda word: word[0].upper() + word[1:] if len(word) >= shortest and word in nouns else word,
    }
    recased = []
    for record, first, stop in zip(records, corpus.record_bounds, corpus.record_bounds[1:], strict=False):
        letters = list(record.text)
        for start, end in zip(corpus.starts[first:stop], corpus.ends[first:stop], strict=True):
            if len(word := styles[style](record.text[start:end])) == end - start:
                letters[start:end] = word
        recased.append(replace(record, text="".join(letters)))
    return recased


def _pieces(records: list[Record], size: int, random: np.random.Generator) -> list[Record]:
    """Words cut into tokens of so many letters, as scripts with a token for each syllable are."""
    corpus, cut = tokenize(records), []
    for record, first, stop in zip(records, corpus.record_bounds, corpus.record_bounds[1:], strict=False):
        words = zip(corpus.starts[first:stop].tolist(), corpus.ends[first:stop].tolist(), strict=True)
        tokens = [(at, min(at + size, end)) for start, end in words for at in range(start, end, size)]
        cut.append(Record(record.text, record.spans, tokens=np.array(tokens, np.int32).reshape(-1, 2)))
    return _recased(cut, "lower", random)


def _thinned(records: list[Record], random: np.random.Generator) -> list[Record]:
    """Text that is nearly all entities, as titles and lists are."""
    corpus, tagset, tags = _tagged(records)
    kept = (tags > 0) | (random.random(len(tags)) < random.uniform(0.2, 0.8) * (tags > 0).mean())
    tokens = np.flatnonzero(kept)
    cuts = np.flatnonzero((tags[tokens] % 2 == 1) & (random.random(len(tokens)) < 0.15))
    thinned = _records(corpus, tagset, tags, np.split(tokens, cuts))
    return _recased(thinned, "title", random) if random.random() < 0.4 else thinned


def _fragments(records: list[Record], random: np.random.Generator) -> list[Record]:
    """A few words about each entity, with no punctuation, as queries are."""
    corpus, tagset, tags = _tagged(records)
    tokens = np.flatnonzero((tags > 0) | corpus.spelt(lambda word: any(map(str.isalnum, word))))
    opens = np.diff(corpus.sentence_of(tokens), prepend=-1) > 0
    cuts = np.flatnonzero(opens | ((tags[tokens] == 0) & (random.random(len(tokens)) < 0.07)))
    runs = [run for run in np.split(tokens, cuts) if tags[run].any() or random.random() < 0.15]
    return _records(corpus, tagset, tags, runs)


def _raw(records: list[Record]) -> list[Record]:
    """As people type it, with no given tokens: punctuation touches its word, and hyphens part tokens."""
    raw = []
    for record in records:
        kept = np.ones(len(record.text) + 1, bool)
        kept[[space.start() for space in _SPACE_OF_A_TOKENISER.finditer(record.text)]] = False
        places = bounds_of(kept).tolist()
        spans = [Span(places[span.start], places[span.end], span.label) for span in record.spans or ()]
        raw.append(Record("".join(compress(record.text, kept)), spans))
    return raw


def _lists(records: list[Record], random: np.random.Generator) -> list[Record]:
    """Prose, and among it names that are parted only by commas or line ends."""
    names = [(record.text[span.start : span.end], span.label) for record in records for span in record.spans or ()]
    names.sort(key=lambda name: name[1] if random.random() < 0.8 else "")
    lists = []
    for group in np.array_split(np.arange(len(names)), len(names) // 5 + 1)[::2]:
        text, spans, separator = "", [], str(random.choice([", ", ", ", "\n", "\n- ", " / ", "; "]))
        for name, label in (names[index] for index in group):
            spans.append(Span(len(text), len(text) + len(name), label))
            text += name + separator
        lists.append(Record(text.removesuffix(separator), spans))
    return [*_raw(records), *lists]


def _tagged(records: list[Record]) -> tuple[Corpus, TagSet, np.ndarray]:
    corpus, tagset = tokenize(records), TagSet(tuple(labels_in(records)))
    return corpus, tagset, judgements(corpus, tagset).tags()


def _records(corpus: Corpus, tagset: TagSet, tags: np.ndarray, runs: list[np.ndarray]) -> list[Record]:
    """A record for each run of tokens. Tokens that touched still do."""
    records = []
    for run in filter(len, runs):
        text, edges = "", []
        for token, step in zip(run.tolist(), np.diff(run, prepend=0).tolist(), strict=True):
            text += " " if text and (step > 1 or corpus.starts[token] != corpus.ends[token - 1]) else ""
            edges.append((len(text), len(text := text + corpus.vocabulary[corpus.word_ids[token]])))
        found = tagset.spans(tags[run])
        spans = [Span(edges[first][0], edges[stop - 1][1], tagset.labels[label]) for first, stop, label in found]
        records.append(Record(text, spans, tokens=np.array(edges, np.int32), sentence_ends=np.array([len(edges)])))
    return records
