"""An episode is a text, evidence such as a user might bring for it, and its true tags."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from benchmarks.labeller.tasks import varied
from benchmarks.labeller.texts import Text
from fewtag.learning.labeller.examples import Clues, Examples, tags_of
from fewtag.learning.labeller.passes import Labelling
from fewtag.lexicon import Lexicon, Term
from fewtag.text.bio import Evidence
from fewtag.text.corpus import TokenSpans, overlaps


@dataclass
class Episode:
    labelling: Labelling
    tags: np.ndarray
    """The true tags, among those of the labels that have examples."""

    @classmethod
    def of(cls, text: Text, clues: Clues, known: np.ndarray) -> "Episode | None":
        space, tags = text.space, text.tagset.tags(text.gold, len(known))
        answers = Evidence.from_tags(tags, known, len(text.tagset))
        examples = Examples.of(space.corpus, space.words, text.tagset, clues, answers)
        if not len(examples.labels):
            return None
        numbers = np.zeros(len(text.tagset), np.int64)
        numbers[tags_of(examples.labels)] = np.arange(len(examples.tagset))
        return cls(Labelling(space, examples), numbers[tags])


def drawn(text: Text, count: int, random: Generator) -> list[Episode]:
    """Few texts have many full names of people, so those give as many episodes again, with lists of first names."""
    episodes = [_episode(varied(text, random), random) for _ in range(count)]
    full_names = text.people[text.gold.firsts] & (text.gold.stops - text.gold.firsts > _word_lengths(text, text.gold))
    if full_names.sum() > 20:
        for task in (varied(text, random) for _ in range(count)):
            if task.people[task.gold.firsts].any():
                clues = Clues.of(task.space.corpus, task.tagset, _list(task, random, first_names=True))
                nothing = np.zeros(len(task.people), bool)
                episodes.append(
                    Episode.of(task, clues, answered(task, clues, random) if random.random() < 0.1 else nothing)
                )
    return [episode for episode in episodes if episode]


def _episode(text: Text, random: Generator) -> Episode | None:
    corpus, kind = text.space.corpus, random.choice(["list", "program", "both", "answers"], p=[0.58, 0.12, 0.2, 0.1])
    if kind == "program":
        clues = _program(text, random)
    else:
        clues = Clues.of(corpus, text.tagset, None if kind == "answers" else _list(text, random))
    asked = kind in ("both", "answers") or (kind == "program" and random.random() < 0.3)
    return Episode.of(text, clues, answered(text, clues, random) if asked else np.zeros(len(corpus), bool))


def _strings(text: Text, spans: TokenSpans) -> list[str]:
    return [text.space.corpus.text_of(first, stop) for first, stop, _ in spans]


def _list(text: Text, random: Generator, first_names: bool = False) -> Lexicon:
    styles = ["few", "share", "frequent", "narrow", "first words"]
    style = random.choice([*styles[:3], "mixed"], p=[0.15, 0.15, 0.1, 0.6] if first_names else [0.38, 0.3, 0.07, 0.25])
    few, share = random.choice([2, 3, 5, 10, 10, 10, 10, 20, 40]), random.choice([0.1, 0.25, 0.25, 0.25, 0.5, 0.8])
    wrong = random.choice([0, 0.05, 0.15, 0.4], p=[0.75, 0.12, 0.09, 0.04])
    case = random.choice([str, str.lower, str.title], p=[0.85, 0.11, 0.04])
    terms = []
    for label in np.unique(text.gold.labels):
        spans = text.gold[text.gold.labels == label]
        own = random.choice(styles, p=[0.15, 0.12, 0.33, 0.35, 0.05]) if style == "mixed" else style
        if first_names and text.people[spans.firsts].mean() > 0.7:
            own = "first words"
        names = _names(text, spans, own, few, random.uniform(0.05, 0.6) if style == "mixed" else share, random)
        # Wrong terms are ordinary words, and other labels' names.
        tokens = random.integers(len(text.space.corpus), size=random.binomial(len(names), wrong))
        tokens = tokens[random.random(len(tokens)) < text.space.weights[tokens]]
        others = text.gold[random.integers(len(text.gold), size=random.binomial(len(names), wrong / 2))]
        names += _strings(text, TokenSpans(tokens, tokens + 1, tokens)) + _strings(text, others)
        terms += [Term(case(name), text.tagset.labels[label]) for name in names if any(map(str.isalnum, name))]
    lexicon = Lexicon(terms)
    if random.random() < 0.6:  # Most people leave out the names that mostly mean something else.
        found = lexicon.find(text.space.corpus)
        inside = text.tagset.tags(text.gold, len(text.space.corpus)) > 0
        votes = np.bincount(found.terms, (2 * overlaps(found.spans, inside) - 1) * found.same_case, len(terms))
        lexicon = Lexicon(term for term, vote in zip(terms, votes, strict=True) if vote >= 0)
    return lexicon


def _names(text: Text, spans: TokenSpans, style: str, few: int, share: float, random: Generator) -> list[str]:
    if style == "first words":
        longer = spans.stops - spans.firsts > _word_lengths(text, spans)
        spans, share = spans[longer | (random.random(len(spans)) < (0.05 if longer.any() else 1))], share**0.5
        spans = replace(spans, stops=np.minimum(spans.stops, spans.firsts + _word_lengths(text, spans)))
    names, firsts, counts = np.unique(_strings(text, spans), return_index=True, return_counts=True)
    noise = random.gumbel(size=len(names))
    if style == "narrow":  # One kind of name, such as countries among places, and mostly its well-known members.
        directions = text.space.directions[spans.firsts[firsts]]
        centre = directions[random.choice(len(names), p=counts / counts.sum())]
        ranks = 20 * directions @ centre + random.uniform(0, 2) * np.log(counts)
    else:
        ranks = (
            np.log(counts) * {"few": random.choice([0.5, 1, 1]), "share": 0, "frequent": 3, "first words": 0.5}[style]
        )
    size = few if style == "few" else max(1, round(share * len(names) / (2 if style == "narrow" else 1)))
    return names[np.argsort(-ranks - noise)[:size]].tolist()


def _word_lengths(text: Text, spans: TokenSpans) -> np.ndarray:
    """The tokens from each span's start to the next space."""
    corpus = text.space.corpus
    spaces = np.append(np.flatnonzero(corpus.starts != np.roll(corpus.ends, 1)), len(corpus))
    return spaces[spaces.searchsorted(spans.firsts, "right")] - spans.firsts


def _program(text: Text, random: Generator) -> Clues:
    """A labeller that errs steadily, by string: it misses names, mistakes their labels and edges, and invents some."""
    corpus, gold = text.space.corpus, text.gold
    _, strings, counts = np.unique(_strings(text, gold), return_inverse=True, return_counts=True)
    draws, labels = random.random((4, len(counts)))[:, strings], np.unique(gold.labels)
    recalls = random.uniform(0.35, 1.1) + random.normal(0, 0.15, len(text.tagset.labels))
    mistaken = random.choice(labels, len(text.tagset.labels))[gold.labels]
    mistaken = np.where(draws[3] < 0.6, mistaken, random.choice(labels, len(counts))[strings])
    # A name of several tokens loses one, and a name of one token gains its neighbour if that is free.
    has_room = (gold.firsts > np.append(0, gold.stops[:-1]) + 1) & (gold.stops < np.append(gold.firsts[1:], 0) - 1)
    has_room &= ~np.isin(gold.firsts, corpus.sentence_bounds) & ~np.isin(gold.stops, corpus.sentence_bounds)
    moves = np.where(gold.stops - gold.firsts > 1, 1, has_room * -random.integers(2))
    moves *= draws[2] < random.uniform(0, 0.25)
    spans = TokenSpans(
        gold.firsts + moves * (draws[3] < 0.5),
        gold.stops - moves * (draws[3] >= 0.5),
        np.where(draws[1] < random.uniform(0, 0.2), mistaken, gold.labels),
    )[draws[0] ** (counts[strings] ** random.uniform(0, 0.5)) < recalls[gold.labels]]
    words, tags = text.space.words, text.tagset.tags(gold, len(corpus))
    likeness = text.space.directions @ text.space.directions[gold.firsts].mean(axis=0)
    likely = np.argsort(-(likeness + 0.05 * random.gumbel(size=len(corpus))) * (tags == 0))
    tokens = np.flatnonzero(np.isin(words, words[likely[: int(random.uniform(0, 0.05) * len(counts))]]) & (tags == 0))
    tokens = tokens[(text.space.weights[tokens] > 0.3) & (text.tagset.tags(spans, len(corpus))[tokens] == 0)]
    spans, _ = spans.joined(TokenSpans(tokens, tokens + 1, labels[words[tokens] % len(labels)]))
    # A language model reads a part of the text, and that is chosen for its likely entities.
    interest = np.where(np.add.reduceat(tags, corpus.sentence_bounds[:-1]) > 0, random.uniform(1, 3), 1)
    read = random.random(corpus.sentence_count) < interest * random.choice([1, 1, 1, 0.4, 0.2, 0.1, 0.03])
    read = np.repeat(read, np.diff(corpus.sentence_bounds))
    spans = spans[overlaps(spans, read)]
    return Clues(spans, np.ones(len(spans), bool), np.zeros(len(spans), bool), read, np.zeros(len(corpus), bool))


def answered(text: Text, clues: Clues, random: Generator, words: int | None = None) -> np.ndarray:
    """The judged tokens: mostly windows about what a regression doubts, and at times sentences or entities alone."""
    space, gold = text.space, text.gold
    corpus, size = space.corpus, len(space.corpus)
    style = "windows" if words else random.choice(["windows", "sentences", "entities"], p=[0.8, 0.13, 0.07])
    words = words or min(random.choice([40, 200, 200, 400, 600, 1000, 1000, 2500]), size // 3)
    if style == "sentences":
        return np.repeat(random.random(corpus.sentence_count) < words / size, np.diff(corpus.sentence_bounds))
    known = np.zeros(size, bool)
    if style == "entities":
        known[gold[random.random(len(gold)) < min(0.7, words / 5 / len(gold))].tokens()] = True
        return known
    truth = np.eye(len(text.tagset), dtype=np.float32)[text.tagset.tags(gold, size)]
    targets = np.eye(len(text.tagset), dtype=np.float32)[text.tagset.tags(clues.spans, size)]
    weights = np.where(targets[:, 0] > 0, 0.1 * (random.random(size) < 1500 / size), 0.3 * space.weights**2)
    rows, sentences = space.directions, corpus.sentence_of(np.arange(size))
    width = 5 if (corpus.ends - corpus.starts).mean() > 2.5 else random.choice([5, 10])
    for _ in range(4):
        used = weights > 0
        weighted = (rows[used] * weights[used, None]).astype(np.float32)
        predicted = rows @ np.linalg.solve(
            weighted.T @ rows[used] + np.eye(rows.shape[1]) / 2, weighted.T @ targets[used, 1:]
        )
        ranked = np.sort(predicted, axis=1)
        doubt = -np.abs(ranked[:, -1] - np.maximum(ranked[:, -2], 0.15)) + 0.02 * random.gumbel(size=size)
        asked: Counter[int] = Counter()
        for token in np.argsort(-doubt)[: 20 * words].tolist():
            if len(asked) >= words / 20:
                break
            if not known[token] and space.words[token] not in asked:
                asked[space.words[token]] += 1
                window = np.clip(token - random.integers(1, width - 1) + np.arange(width), 0, size - 1)
                known[window[sentences[window] == sentences[token]]] = True
        known[gold[overlaps(gold, known)].tokens()] = True
        targets[known], weights[known] = truth[known], 1
    return known
