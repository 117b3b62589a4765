"""Many tasks from one labelled text. The few real label sets alone would teach too narrow an idea of a label."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from sklearn.cluster import KMeans

from benchmarks.labeller.texts import Text
from fewtag.learning.labeller.space import one_hot
from fewtag.tagger.encoder.inputs import unit
from fewtag.text.bio import TagSet
from fewtag.text.corpus import TokenSpans

_MOST_CELLS = 200_000


def varied(text: Text, random: Generator) -> Text:
    changes = {_with_finer_labels: 0.12, _with_word_classes: 0.2, _with_other_edges: 0.1, _with_longer_spans: 0.1}
    for change, chance in changes.items():
        if random.random() < chance:
            text = change(text, random)
    return _relabelled(text, random)


def _with_finer_labels(text: Text, random: Generator) -> Text:
    """With one label cut into clusters of its names, as organisations are into courts, firms and clubs."""
    gold, count = text.gold, len(text.tagset.labels)
    own = gold.labels == random.choice(gold.labels)
    names = [text.space.corpus.text_of(*edges) for edges in zip(gold.firsts[own], gold.stops[own], strict=True)]
    distinct, strings = np.unique(names, return_inverse=True)
    if len(distinct) < 30:
        return text
    owners = np.repeat(strings, (gold.stops - gold.firsts)[own])
    vectors = _blurred(one_hot(owners).T @ text.space.directions[gold[own].tokens()], random)
    # Some clusters stay together under the old label, so that sizes are as uneven as real labels' are.
    clusters, finer = _clusters(12, random).fit_predict(vectors)[strings], int(random.integers(2, 7))
    labels = gold.labels.copy()
    labels[own] = np.where(clusters < finer, count + clusters, labels[own])
    tagset = TagSet((*text.tagset.labels, *(f"part {number}" for number in range(finer))))
    return replace(text, gold=replace(gold, labels=labels), tagset=tagset)


def _with_other_edges(text: Text, random: Generator) -> Text:
    """Under other guidelines: some labels' entities take in a frequent word before them, or keep only their last."""
    corpus, gold = text.space.corpus, text.gold
    styles = random.integers(3, size=len(text.tagset.labels))[gold.labels]
    free = (gold.firsts > np.append(0, gold.stops[:-1])) & ~np.isin(gold.firsts, corpus.sentence_bounds)
    leading = corpus.spelt(str.isalpha) & (text.space.weights < 0.6)
    firsts = gold.firsts - ((styles == 1) & free & leading[gold.firsts - 1])
    spaced = corpus.starts[gold.stops - 1] != corpus.ends[gold.stops - 2]
    firsts = np.where((styles == 2) & spaced & ~corpus.capitalised()[gold.stops - 1], gold.stops - 1, firsts)
    return replace(text, gold=TokenSpans(firsts, gold.stops, gold.labels))


def _with_longer_spans(text: Text, random: Generator) -> Text:
    """As citations and addresses are: some labels' entities run on, to the phrase's end or through the next entity."""
    corpus, gold = text.space.corpus, text.gold
    styles = random.integers(3, size=len(text.tagset.labels))[gold.labels]
    limits = corpus.sentence_bounds[corpus.sentence_of(gold.firsts) + 1]
    following = np.append(gold.firsts[1:], len(corpus))
    pauses = np.flatnonzero(np.append(corpus.spelt(lambda word: len(word) < 4 and not word.isdigit()), True))
    ends = np.minimum(pauses[pauses.searchsorted(gold.stops)], np.minimum(limits, following))
    stops = np.where(styles == 1, ends, gold.stops)
    joins = (styles == 2) & (following < limits) & (following - gold.stops <= random.integers(1, 4))
    opens = ~np.append(False, joins[:-1])
    return replace(text, gold=TokenSpans(gold.firsts[opens], stops[~joins], gold.labels[opens]))


def _with_word_classes(text: Text, random: Generator) -> Text:
    """With more labels, for clusters of the other words. Units, numbers and colours are such labels."""
    space, count = text.space, len(text.tagset.labels)
    corpus, tags = space.corpus, text.tagset.tags(text.gold, len(space.corpus))
    free = (tags == 0) & corpus.spelt(lambda word: any(map(str.isalnum, word)))
    words, counts = np.unique(space.words[free], return_counts=True)
    if len(words) < 100:
        return text
    vectors = _blurred((space.groups["word"].T @ space.directions)[words], random)
    kept = int(random.integers(2, 9))
    # From a few classes that cover most of the text, to rare ones.
    clusters = _clusters(min(int(kept * 40 ** random.random() ** 2), len(words) // 3), random)
    classes = np.full(space.words.max() + 1, kept)
    classes[words] = clusters.fit_predict(vectors, sample_weight=np.minimum(counts, 10))
    tokens = np.flatnonzero(free & (classes[space.words] < kept))
    labels = count + classes[space.words[tokens]]
    joins = (np.diff(tokens, prepend=-2) == 1) & (np.diff(labels, prepend=-1) == 0) & (labels % 3 > 0)
    tags[tokens] = 2 * labels + 1 + (joins & ~np.isin(tokens, corpus.sentence_bounds))
    tagset = TagSet((*text.tagset.labels, *(f"class {number}" for number in range(kept))))
    return replace(text, gold=tagset.spans(tags), tagset=tagset)


def _relabelled(text: Text, random: Generator) -> Text:
    """With some labels merged, and some not wanted."""
    gold, count = text.gold, len(text.tagset.labels)
    if count > 2 and random.random() < 0.2:
        gold = replace(gold, labels=random.integers(random.integers(2, count), size=count)[gold.labels])
    sizes = np.bincount(gold.labels, minlength=count)
    if np.count_nonzero(sizes) > 3 and random.random() < 0.2:  # Rare labels, among many names of no label.
        sizes[np.argsort(-sizes)[: random.integers(1, np.count_nonzero(sizes) // 2 + 1)]] = 0
    chances = sizes**0.7
    wanted = random.choice([1, 2, 3, 5, 100], p=[0.27, 0.05, 0.05, 0.08, 0.55])
    wanted = min(wanted, np.count_nonzero(chances), _MOST_CELLS // len(text.space.corpus))
    kept = random.choice(count, wanted, replace=False, p=chances / chances.sum())
    return replace(text, gold=gold[np.isin(gold.labels, kept)])


def _blurred(vectors: np.ndarray, random: Generator) -> np.ndarray:
    """In a random part of the space, so that clusters are not just what the labeller's features see."""
    return unit(vectors[:, random.random(vectors.shape[1]) < 0.4])


def _clusters(count: int, random: Generator) -> KMeans:
    return KMeans(count, init="random", n_init=1, max_iter=8, random_state=random.integers(2**31))
