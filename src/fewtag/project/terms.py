"""The term list, and people's decisions about strings."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from fewtag import formats
from fewtag.errors import FewtagError
from fewtag.lexicon import NOT_ENTITY, Lexicon, Term, TermSource, fold, read_terms
from fewtag.lexicon.casing import capitals_of
from fewtag.project.answers import Answers
from fewtag.project.documents import Documents
from fewtag.project.search import checked, find_anywhere
from fewtag.project.store import Store
from fewtag.project.store.people import OWNER
from fewtag.project.store.terms import TermDecision, spelling, spelt_as
from fewtag.text.pieces import Place
from fewtag.text.records import IDENTITY, Record, Span

_PLACES_NOTED = 3


def name_of(sources: object, otherwise: str) -> str:
    """Name an upload after its files."""
    given = sources if isinstance(sources, list | tuple) else [sources]
    return ", ".join(Path(each).name for each in given if isinstance(each, str | os.PathLike)) or otherwise


@dataclass
class Terms:
    _store: Store
    _documents: Documents
    _answers: Answers

    def lexicon(self) -> Lexicon | None:
        return self._store.terms.lexicon()

    def entries(self) -> list[tuple[Term, str]]:
        """Return each term with its origin, "list" or "person"."""
        return list(self._store.terms.entries().items())

    def listed(self, text: str) -> list[Term]:
        """Return the listed terms that are this string, capitals included."""
        return spelt_as(text, [term for term in self._store.terms.entries() if not term.regex])

    def write(self, output: str | Path | None) -> None:
        """Write the list as a table that reads back the same."""
        rows = [["term", "label", "id", "regex", "always", "cased", "origin"]]
        for term, origin in self.entries():
            ticks = "yes" if term.regex else "no", "yes" * term.always, "yes" * term.cased
            rows.append([term.text, term.label, term.id or "", *ticks, origin])
        formats.tables.write_rows(rows, output)

    def add(self, terms: TermSource, *, person: str = OWNER, name: str | None = None) -> int:
        """Add the terms that are new, and their labels, as one upload. Returns how many there were."""
        lexicon, store = read_terms(terms), self._store
        with store.writing():
            (labels := store.labels).add(lexicon.labels)
            given = dict.fromkeys(replace(term, label=labels.present(term.label)) for term in lexicon.terms)
            had = store.terms.entries()
            if new := [term for term in given if term not in had]:
                upload = store.uploads.add(name or name_of(terms, "typed terms"), person)
                store.terms.insert(store.log.begin("term list", person, upload=upload), new)
            return len(new)

    def under_other_labels(self, given: Lexicon) -> dict[str, list[str]]:
        """Map each of these terms that the list also has under a label that they do not give it, to all its labels."""
        if not (groups := (self.lexicon() or Lexicon([])).conflicts()):
            return {}
        own, present = defaultdict(set), self._store.labels.present
        for key, term in zip(given.keys, given.terms, strict=True):
            own[key, capitals_of(term.text)].add(present(term.label))
        labels = {group[0].text: [term.label for term in group] for group in groups}
        return {text: listed for text, listed in labels.items() if set() < own[spelling(text)] < set(listed)}

    def edit(self, old: Term, new: Term, *, person: str = OWNER) -> int:
        """Give the listed term with `old`'s text and label those of `new`, and return the action's id."""
        store = self._store
        with store.writing():
            found = [term for term in store.terms.entries() if (term.text, term.label) == (old.text, old.label)]
            if not found:
                raise FewtagError(f"The list no longer has {old.text!r} as {old.label}.")
            edited = read_terms(replace(term, text=checked(new.text), label=new.label) for term in found)
            action = store.log.begin("term list", person, note=f"edited a term of {old.label}")
            store.terms.insert(action, found, listed=False)
            store.terms.insert(action, edited.terms)
            return action

    def decide(
        self,
        text: str,
        label: str,
        *,
        accepted: Iterable[Place] = (),
        struck: Iterable[Place] = (),
        relabel: bool = False,
        person: str = OWNER,
        key: str | None = None,
    ) -> int:
        """Decide a string once, and return the action's id. `key` is as for `Answers.add`.

        `accepted` are the (document, start, end) of occurrences that the person saw and agreed with; each becomes an
        answer. `struck` ones stay unknown, since they may be part of a longer name or have another label. If none is
        struck, the string joins the term list; the label `NOT_ENTITY` lists it as no entity. A listed term changes
        only with `relabel`. An earlier decision on the string that says otherwise is withdrawn, with its answers.
        """
        with self._store.writing():
            if known := self._store.log.action_with(key):
                return known
            accepted, struck = _places(accepted), _places(struck)
            store, text, label = self._store, checked(text), self._store.labels.present(label)
            action = store.log.begin("term decision", person, key)
            for earlier in self.decisions_on(text):
                marked = {entry.place for entry in store.log.entries_of(earlier.action)}
                if earlier.label != label or not marked.isdisjoint(struck):
                    store.log.replace(earlier.action, action)
                    accepted = _places([*accepted, *sorted(marked)]) if earlier.label == label else accepted
            listed = self.listed(text)
            if listed and not (struck or relabel or any(term.label == label for term in listed)):
                raise FewtagError(f"{text!r} is listed as {listed[0].label}. For another label, change the list.")
            term = replace(listed[0], label=label) if listed else Term(text, label)
            places = [*accepted, *struck] or list(islice(find_anywhere(store, text), _PLACES_NOTED))
            store.terms.insert(action, [term], not struck, places)
            for document, start, end in accepted if label != NOT_ENTITY else ():
                longer = any(
                    span.start <= start and end <= span.end and span.end - span.start > end - start
                    for span in self._documents.judgement(document, start, end).spans
                )
                if (document, start, end) not in struck and not longer:
                    answer = self._answers.checked(document, [], [Span(start, end, label)])
                    store.log.append(action, document, answer)
            return action

    def answer_question(self, record: Record, person: str) -> bool:
        """Store the answer to a question about a string, as it came in a file, and say whether it was new."""
        try:
            question = record.meta["term_question"]
            label = str(question["label"])
            places = [
                ((int(each[IDENTITY]), int(each["start"]), int(each["end"])), each["accept"] is True)
                for each in question["occurrences"]
            ]
        except (KeyError, TypeError, ValueError):
            raise FewtagError('In a term question, change only "label" and each "accept".') from None
        for (document, start, end), _ in places:
            if fold(self._documents.get(document, start, end).text) != fold(record.text):
                raise FewtagError(f"Document {document} does not have {record.text!r} at [{start}, {end}].")
        key = f"term question: {(person, record.text, label, places)}"
        if self._store.log.actions(1, key=key):
            return False
        self._store.log.forget_key(key)  # An answer that was undone may be given again.
        accepted, struck = ([place for place, accept in places if accept == wanted] for wanted in (True, False))
        # The question did not show what people have said there since, so it must not overrule that.
        unjudged = [place for place in accepted if not self._judged_already(place, record.text)]
        self.decide(record.text, label, accepted=unjudged, struck=struck, person=person, key=key)
        return True

    def _judged_already(self, place: Place, text: str) -> bool:
        own = {each.action for each in self.decisions_on(text)}
        return any(not entry.skipped and entry.action not in own for entry in self._answers.at(*place))

    def decisions_on(self, text: str) -> list[TermDecision]:
        wanted = spelling(text)
        return [each for each in self._store.terms.decisions() if spelling(each.text) == wanted]


def _places(given: Iterable[Place]) -> list[Place]:
    return list(dict.fromkeys((document, start, end) for document, start, end in given))
