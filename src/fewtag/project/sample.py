"""The test sample: random passages that are labelled without suggestions and never trained on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fewtag.errors import FewtagError
from fewtag.project.evaluation import Evaluation
from fewtag.project.scores import evaluate, matches_in, repeats
from fewtag.project.store import Store, log
from fewtag.project.store.models import Predictions
from fewtag.text.judgement import Judgement
from fewtag.text.metrics import score_records
from fewtag.text.pieces import Piece, Place
from fewtag.text.records import Record
from fewtag.text.tokenize import tokenize

if TYPE_CHECKING:
    from fewtag.tagger import Tagger

_TOKENS_IN_A_TEST_QUESTION = 100
_ADVISED_WORDS = 3000
_SMALLEST_ADVISED = 10


@dataclass(slots=True)
class SampledPassage:
    id: int
    piece: Piece
    judgement: Judgement
    """Its offsets count from the passage's start."""

    @property
    def labelled(self) -> bool:
        return self.judgement.review(self.piece.record.text) is None

    @property
    def gold(self) -> Record:
        return self.judgement.onto(self.piece.record.unlabelled())


@dataclass
class Sample:
    _store: Store

    def size(self) -> int:
        return len(self._store.sample.passages())

    def limit(self) -> int:
        """Return the largest size that the sample may have: half of the different documents."""
        return self._store.sample.distinct_passages() // 2

    def advised_size(self) -> int:
        """Return a size that gives a rough score for little work, or 0 if the project has too little text to spare."""
        available, (_, words) = self._store.sample.distinct_passages(), self._store.documents.counts()
        size = min(available // 10, max(_SMALLEST_ADVISED, _ADVISED_WORDS * available // max(words, 1)))
        return size if size >= _SMALLEST_ADVISED else 0

    def grow(self, count: int, preview: bool = False) -> int:
        """Grow the sample to `count` random documents, unless `preview`. Returns how many answers leave training.

        A long document is drawn in parts. Neither they nor their copies are trained on from now on. They are drawn
        from all documents, since leaving out those already asked about would bias the score; what was said about
        them with suggestions is ignored.
        """
        store = self._store
        with store.rehearsing() if preview else store.writing():
            had, limit, trained_on = self.size(), self.limit(), set(store.log.in_training())
            if not had < count <= limit:
                room = f"It can take {limit - had:,} more." if limit > had else "Add text to make room for more."
                raise FewtagError(
                    f"The test sample has {had:,} documents, and may have {limit:,}: half of the different ones. {room}"
                )
            store.sample.draw(count - had)
            return len({answer for answer, _ in trained_on - set(store.log.in_training())})

    def holds(self, text: str) -> bool:
        """Say whether any of a text that comes from elsewhere is in the sample. Show no suggestions on it."""
        return self._store.sample.holds(text)

    def records(self) -> list[Record]:
        """Return the sample in the project's order, with what has been labelled of it."""
        return [passage.gold for passage in self.passages()]

    def passages(self) -> list[SampledPassage]:
        with self._store.reading():
            ids = sorted(self._store.sample.passages())
            pieces = list(self._store.documents.pieces(ids))
            entries = self._store.log.entries(piece.document for piece in pieces)
        blind = log.in_force(entry for entry in entries if entry.blind)
        return [
            SampledPassage(passage, piece, blind[piece.document].within(piece.start, piece.end))
            for passage, piece in zip(ids, pieces, strict=True)
        ]

    def evaluation(self) -> Evaluation:
        """Score the models, and plain term matching, on the test documents that are labelled in full."""
        with self._store.reading():
            sample = self.passages()
            done = [passage for passage in sample if passage.labelled]
            finished = {
                name: {passage.id: said[passage.id].spans for passage in done}
                for name, said in self.language_models(done).items()
                if all(said[passage.id].review(passage.piece.record.text) is None for passage in done)
            }
            gold = {passage.id: passage.gold for passage in done}
            from_files = sum(self._is_from_a_file(passage.piece) for passage in done)
            return evaluate(self._store, len(sample), gold, from_files, self._store.terms.lexicon(), finished)

    def _is_from_a_file(self, piece: Piece) -> bool:
        """The page and Label Studio, which know what they showed, give each answer a key."""
        entries = self._store.log.entries_at(piece.document, piece.start, piece.end)
        return any(entry.blind and not entry.skipped and entry.key is None for entry in entries)

    def score(self, tagger: Tagger) -> Predictions:
        """Tag the sample, and put the scores on what is labelled in full on the tagger's card."""
        sample = self.passages()
        tagged = dict(zip((each.id for each in sample), tagger.tag_batch([each.gold for each in sample]), strict=True))
        done = [each for each in sample if each.labelled]
        if (scores := score_records([each.gold for each in done], [tagged[each.id] for each in done])).gold:
            tagger.card["scores"] = scores.to_dict()
        return {passage: own.spans or [] for passage, own in tagged.items()}

    def remember(self, predictions: Predictions) -> None:
        """Keep the output of a tagger that is not published, so that it is never taken for labels."""
        if predictions:
            with suppress(FewtagError), self._store.writing():  # It may be read-only, or lack one of the labels.
                self._store.models.note_trained(predictions)

    def is_a_programs_output(self, said: Mapping[int, Judgement], asked: bool) -> bool:
        """Say whether these documents' labels, where they lie in the sample, only repeat the terms or a model.

        Answers to questions that were `asked` may repeat the terms, as a person's do when the list is complete.
        """
        passages = [
            replace(each, judgement=said[each.piece.document].within(each.piece.start, each.piece.end))
            for each in (self.passages() if said else ())
            if each.piece.document in said
        ]
        if not (labelled := {each.id: each.gold for each in passages if each.labelled}):
            return False
        if (lexicon := self._store.terms.lexicon()) and repeats(labelled, matches_in(labelled, lexicon)):
            return not asked
        return any(repeats(labelled, predictions) for predictions in self._store.models.all_predictions())

    def language_models(self, passages: list[SampledPassage]) -> dict[str, dict[int, Judgement]]:
        """Return what each language model that was put to the test has said of these passages, by their ids."""
        entries, found = self._store.log.of_language_models("model test"), {}
        for name in dict.fromkeys(entry.person for entry in entries):
            said = log.in_force(entry for entry in entries if entry.person == name)
            found[name] = {p.id: said[p.piece.document].within(p.piece.start, p.piece.end) for p in passages}
        return found

    def questions(self, person: str | None = None) -> Iterator[Place]:
        """Yield what is unlabelled, a few sentences at a time, less what `person`, or else anybody, skipped blind."""
        passages = {each.id: each for each in self.passages() if not each.labelled}
        # Random order keeps a half-labelled sample fair.
        for passage in filter(None, map(passages.get, self._store.sample.passages())):
            for place in unlabelled_parts(passage.piece, passage.judgement, _TOKENS_IN_A_TEST_QUESTION):
                entries = self._store.log.entries_at(*place)
                if not any(entry.skipped and entry.blind and person in (None, entry.person) for entry in entries):
                    yield place


def unlabelled_parts(piece: Piece, judgement: Judgement, least_tokens: int) -> Iterator[Place]:
    """Cut a piece into runs of sentences, and yield those that the judgement does not cover."""
    text = piece.record.text
    corpus = tokenize([piece.record.unlabelled()])
    cuts, first = [0], 0
    for bound in corpus.sentence_bounds[1:-1].tolist():
        if bound - first >= least_tokens:
            cuts.append(int(corpus.starts[bound]))
            first = bound
    for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True):
        judged = Judgement(judgement.ranges).within(start, end)
        if text[start:end].strip() and judged.review(text[start:end]) is not None:
            yield piece.document, piece.start + start, piece.start + start + len(text[start:end].rstrip())
