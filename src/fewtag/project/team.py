"""People, their secrets, and how well they agree."""

import itertools
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from fewtag.project.documents import Documents, Excerpt
from fewtag.project.store import Store
from fewtag.project.store.people import Person
from fewtag.text.judgement import Judgement, keys_of, spans_in
from fewtag.text.records import Range, Record, Span
from fewtag.text.tokenize import tokenize


@dataclass(slots=True)
class Agreement:
    """Two people are compared on the text that both judged."""

    first: str
    second: str
    words: int
    f1: float | None
    """This is the exact-span F1 of one against the other, from 0 to 100, or None if neither marked a span."""
    kappa: float | None
    """This is Cohen's kappa on the words' labels, or None if both gave every word the same one."""


@dataclass(slots=True)
class Disagreement:
    excerpt: Excerpt
    """Its spans are those in force, which are the later person's."""
    versions: dict[str, list[Span]]
    """This has each person's spans, and under "settlement" those of a settlement that was overturned."""


@dataclass
class Team:
    _store: Store
    _documents: Documents

    def people(self) -> list[Person]:
        return self._store.people.all()

    def invite(self, name: str) -> str:
        """Return a new secret for this person, in place of any earlier one. Only its hash is kept."""
        secret = secrets.token_urlsafe(24)
        with self._store.writing():
            self._store.people.add(name)
            self._store.people.set_secret(name, secret)
        return secret

    def revoke(self, name: str) -> None:
        """End a person's secret and free their questions. Their answers stay."""
        with self._store.writing():
            self._store.people.set_secret(name, None)
            self._store.queue.release(name)

    def person_for(self, secret: str) -> str | None:
        return self._store.people.holder_of(secret)

    def agreement(self) -> list[Agreement]:
        """Compare each pair of people who judged the same text. Settlements do not improve the figures."""
        words: dict[tuple[str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
        same, marked = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        with self._store.reading():
            for document, opinions, _ in self._opinions():
                for pair, (start, end) in _shared(opinions):
                    ours, theirs = (spans_in(opinions[person].spans, start, end) for person in pair)
                    same[pair] += len(keys_of(ours) & keys_of(theirs))
                    marked[pair] += len(ours) + len(theirs)
                    text = self._store.documents.text(document, start, end)
                    for at in (start + tokenize([Record(text)]).starts).tolist():
                        words[pair][_label_at(ours, at), _label_at(theirs, at)] += 1
        return [
            Agreement(*pair, words[pair].total(), 200 * same[pair] / total if total else None, _kappa(words[pair]))
            for pair, total in sorted(marked.items())
        ]

    def disagreements(self) -> list[Disagreement]:
        """Find where people differ from each other or from a settlement. The later answer is in force."""
        found = []
        with self._store.reading():
            for document, opinions, settled in self._opinions():
                disputed = []
                for pair, (start, end) in _shared(opinions):
                    ours, theirs = (keys_of(spans_in(opinions[person].spans, start, end)) for person in pair)
                    unsettled = [(a, b) for a, b, _ in ours ^ theirs if not settled.overlaps(a, b)]
                    disputed += [(start, end), *unsettled] if unsettled else []
                for start, end in settled.ranges:
                    now = self._documents.judgement(document, start, end)
                    overturned = keys_of(spans_in(now.spans, start, end)) ^ keys_of(spans_in(settled.spans, start, end))
                    disputed += [(start, end), *((a, b) for a, b, _ in overturned)] if overturned else []
                for start, end in Judgement.of(disputed, []).ranges:
                    sides = {**opinions, "settlement": settled}
                    versions = {
                        who: spans_in(own.spans, start, end) for who, own in sides.items() if own.overlaps(start, end)
                    }
                    there = self._store.log.entries_at(document, start, end)
                    test = self._store.sample.overlaps(document, start, end) and all(entry.blind for entry in there)
                    found.append(Disagreement(self._documents.excerpt(document, start, end, test=test), versions))
        return found

    def _opinions(self) -> Iterator[tuple[int, dict[str, Judgement], Judgement]]:
        """Yield each contested document, what each person said, and what the settlements say."""
        entries = sorted(self._store.log.contested(), key=lambda entry: entry.document)
        for document, own in itertools.groupby(entries, key=lambda entry: entry.document):
            said, settlements = defaultdict[str, list[Judgement]](list), list[Judgement]()
            for entry in own:
                (settlements if entry.kind == "settlement" else said[entry.person]).append(entry.judgement)
            opinions = {person: Judgement.merged(said[person]) for person in sorted(said)}
            yield document, opinions, Judgement.merged(settlements)


def _shared(opinions: dict[str, Judgement]) -> Iterator[tuple[tuple[str, str], Range]]:
    for first, second in itertools.combinations(opinions, 2):
        theirs = Judgement(opinions[second].ranges)
        for start, end in opinions[first].ranges:
            for both in theirs.within(start, end).shifted(start).ranges:
                yield (first, second), both


def _label_at(spans: list[Span], at: int) -> str:
    return next((span.label for span in spans_in(spans, at, at + 1)), "")


def _kappa(pairs: Counter[tuple[str, str]]) -> float | None:
    """Kappa is (observed - chance) / (1 - chance), here with both agreements multiplied by the total squared."""
    total, ours, theirs = pairs.total(), Counter[str](), Counter[str]()
    for (first, second), count in pairs.items():
        ours[first] += count
        theirs[second] += count
    observed = total * sum(pairs[label, label] for label in ours)
    chance = sum(ours[label] * theirs[label] for label in ours)
    return (observed - chance) / (total**2 - chance) if chance < total**2 else None
