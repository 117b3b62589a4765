"""The tagger: scorers of words, transitions between tags, and the term list's own rules."""

from __future__ import annotations

import math
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from fewtag import crf
from fewtag.errors import FewtagError
from fewtag.kernels import kernel
from fewtag.tagger import compounds
from fewtag.tagger import folder as saved
from fewtag.tagger.results import Tagged, TaggedTexts
from fewtag.tagger.scorers import Scorer, State, scorer_class
from fewtag.text import tokenize
from fewtag.text.abbreviations import mended
from fewtag.text.bio import TagSet, character_spans
from fewtag.text.corpus import Corpus, TokenSpans
from fewtag.text.records import Record, Span

if TYPE_CHECKING:
    from fewtag.lexicon import Lexicon

_UNCALIBRATED = (1.0, 0.0)
_SCORES_AT_ONCE = 4_000_000
_TRANSITIONS = ("start", "matrix", "end")


class Tagger:
    """A tagger finds entities. Get one from `fewtag.load` or `fewtag.train`."""

    def __init__(
        self,
        tagset: TagSet,
        scorers: Sequence[Scorer],
        transitions: crf.Transitions,
        rules: Lexicon | None = None,
        card: dict[str, Any] | None = None,
        calibration: tuple[float, float] = _UNCALIBRATED,
        abbreviations: Collection[str] = (),
        joins_compounds: bool = False,
    ) -> None:
        """The scorers' emissions are summed. With `calibration` (a, b), a span scores sigmoid(a * logit(p) + b)."""
        self.tagset = tagset
        self.scorers = list(scorers)
        self.transitions = transitions
        self.rules = rules if rules is not None and rules.terms else None
        self.card: dict[str, Any] = {"labels": self.labels, **(card or {})}
        self.calibration = calibration
        self.abbreviations = frozenset(abbreviations)
        self.joins_compounds = joins_compounds

    @property
    def labels(self) -> list[str]:
        """This has every label that a result can have."""
        return list(dict.fromkeys([*self.tagset.labels, *(() if self.rules is None else self.rules.labels)]))

    def __repr__(self) -> str:
        return f"<Tagger for {', '.join(self.labels)}>"

    @overload
    def tag(self, texts: str, min_score: float = 0.0) -> Tagged: ...  # type: ignore[overload-overlap]
    @overload
    def tag(self, texts: Iterable[str | None], min_score: float = 0.0) -> TaggedTexts: ...
    def tag(self, texts: str | Iterable[str | None], min_score: float = 0.0) -> Tagged | TaggedTexts:
        """Tag one text, or each text of a list or a pandas column. A missing value counts as an empty text.

        Spans that score less than `min_score` are dropped.
        """
        check_min_score(min_score)
        if isinstance(texts, str):
            spans = self.annotate(self.tokenize([Record(texts)]))[0]
            return Tagged(texts, spans, origin="model").scoring_at_least(min_score)
        results = self.tag_records(map(Record, _strings(texts)), min_score)
        return TaggedTexts(
            (Tagged(result.text, result.spans, origin="model") for result in results),
            texts.index if hasattr(texts, "iloc") else None,  # type: ignore[attr-defined]
        )

    def tag_records(self, records: Iterable[Record], min_score: float = 0.0) -> Iterator[Record]:
        """Stream tagged copies of the records, in order."""
        for batch in tokenize.batches(records):
            yield from self.tag_batch(batch, min_score)

    def tag_batch(self, records: Sequence[Record], min_score: float = 0.0) -> list[Record]:
        """Return tagged copies. The records' own spans are dropped, or they would split tokens and join sentences."""
        copies = [record.unlabelled("model") for record in records]
        for record, spans in zip(copies, self.annotate(self.tokenize(copies)), strict=True):
            record.spans = spans
        return [record.scoring_at_least(min_score) for record in copies] if min_score else copies

    def tokenize(self, records: Sequence[Record]) -> Corpus:
        """Return the records' tokens, in sentences that cut no name like those that the tagger learnt from."""
        corpus = mended(tokenize.tokenize(records), self.abbreviations)
        for scorer in self.scorers:
            if hasattr(scorer, "lexicon"):
                corpus = scorer.lexicon.mend_lines(corpus)
        return corpus

    def lattice(self, corpus: Corpus) -> crf.Lattice:
        if self.scorers and len(corpus):
            parts = [scorer.emissions(corpus) for scorer in self.scorers]
            if self.joins_compounds and len(hyphens := compounds.joints(corpus)):
                for scorer, part in zip(self.scorers, parts, strict=True):
                    if scorer.kind != "terms":
                        compounds.join(part, hyphens)
            emissions = sum(parts[1:], parts[0])
        else:
            emissions = np.zeros((len(corpus), len(self.tagset)), np.float32)
        return crf.Lattice(emissions, corpus.sentence_bounds, self.transitions)

    def annotate(self, corpus: Corpus, lattice: crf.Lattice | None = None) -> list[list[Span]]:
        """Return the best spans of each record, with their scores."""
        found, probabilities = self._best_spans(corpus) if lattice is None else lattice.best_spans()
        spans = character_spans(corpus, found, self.tagset.labels, "model", self.calibrated(probabilities))
        return spans if self.rules is None else self.rules.enforce(corpus, spans)

    def _best_spans(self, corpus: Corpus) -> tuple[TokenSpans, np.ndarray]:
        """Much text is scored in runs of whole passages, so that memory does not grow as tokens times tags."""
        tokens = _SCORES_AT_ONCE // len(self.tagset)
        if len(corpus) <= tokens:
            return self.lattice(corpus).best_spans()
        from fewtag.tagger.encoder.passages import passage_bounds

        shift, rows, probabilities = 0, [], []
        for part in corpus.parts(tokens, passage_bounds(corpus)):
            spans, own = self.lattice(part.compacted()).best_spans()
            rows.append(np.array([spans.firsts + shift, spans.stops + shift, spans.labels]))
            probabilities.append(own)
            shift += len(part)
        return TokenSpans(*np.hstack(rows)), np.concatenate(probabilities)

    def calibrated(self, probabilities: np.ndarray) -> np.ndarray:
        if self.calibration == _UNCALIBRATED:
            return probabilities
        return _recalibrate(probabilities, *self.calibration)

    @property
    def slow(self) -> bool:
        """This says whether the tagger runs a network, which uses all cores by itself."""
        return any(hasattr(scorer, "words_per_second") for scorer in self.scorers)

    def seconds_per_word(self) -> float:
        """Return the time that the slow scorers take on this machine."""
        return sum(1 / scorer.words_per_second() for scorer in self.scorers if hasattr(scorer, "words_per_second"))

    def save(self, folder: str | Path) -> None:
        """Write a model folder, replacing a model that is there in one step and leaving other files alone."""
        saved.write(Path(folder), self.state(), self.card)

    def state(self) -> State:
        tensors = {f"transitions.{name}": getattr(self.transitions, name) for name in _TRANSITIONS}
        scorers = []
        for index, scorer in enumerate(self.scorers):
            config, own = scorer.state()
            scorers.append({"kind": scorer.kind, "config": config})
            tensors |= {f"{index}.{name}": np.asarray(tensor) for name, tensor in own.items()}
        return {
            "labels": list(self.tagset.labels),
            "scorers": scorers,
            "rules": None if self.rules is None else self.rules.to_json(),
            "calibration": [float(value) for value in self.calibration],
            "abbreviations": sorted(self.abbreviations),
            "joins_compounds": self.joins_compounds,
        }, tensors

    @classmethod
    def from_state(cls, state: State, card: dict[str, Any]) -> Tagger:
        config, tensors = state
        tagset = TagSet(tuple(config["labels"]))
        transitions = [tensors[f"transitions.{name}"] for name in _TRANSITIONS]
        if [part.shape for part in transitions] != [(len(tagset),), (len(tagset), len(tagset)), (len(tagset),)]:
            raise ValueError("the transitions do not fit the labels")
        scorers = []
        for index, scorer in enumerate(config["scorers"]):
            prefix = f"{index}."
            own = {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
            scorers.append(scorer_class(scorer["kind"]).from_state(scorer["config"], own))
        rules = None
        if config["rules"] is not None:
            from fewtag.lexicon import Lexicon

            rules = Lexicon.from_json(config["rules"])
        slope, shift = config["calibration"]
        spelling = config.get("abbreviations", ()), config.get("joins_compounds", False)
        return cls(tagset, scorers, crf.Transitions(*transitions), rules, card, (float(slope), float(shift)), *spelling)

    def __reduce__(self) -> tuple[Any, ...]:
        # Worker processes get the saved form, without the open encoders and caches that scorers gather in use.
        return type(self).from_state, (self.state(), self.card)


def check_min_score(min_score: float) -> None:
    if not 0 <= min_score <= 1:
        raise FewtagError(f"Scores run from 0 to 1, so the least score cannot be {min_score}. Try 0.8.")


def load(folder: str | Path) -> Tagger:
    """Open a model folder. It holds only data, and no code in it is run."""
    folder = Path(folder)
    state, card = saved.read(folder)
    try:
        return Tagger.from_state(state, card)
    except (LookupError, TypeError, ValueError) as error:
        raise saved.damaged(folder, f"its parts do not fit together ({error})") from error


@kernel
def _recalibrate(probabilities: np.ndarray, slope: float, shift: float) -> np.ndarray:
    """Apply Platt scaling. This is compiled, since on one sentence each NumPy call would cost more than all of it."""
    scores = np.empty(len(probabilities))
    for index, probability in enumerate(probabilities):
        clipped = min(max(probability, 1e-7), 1 - 1e-7)
        scores[index] = 1 / (1 + math.exp(-slope * math.log(clipped / (1 - clipped)) - shift))
    return scores


def _strings(texts: Iterable[Any]) -> Iterator[str]:
    if isinstance(texts, bytes | Mapping) or not isinstance(texts, Iterable) or getattr(texts, "ndim", 1) != 1:
        raise FewtagError(
            f"`tag` takes a string, a list of strings or one column of a table, not {type(texts).__name__}. "
            "For files and records, use `fewtag.tag(model, inputs)`."
        )
    pandas_missing = getattr(sys.modules.get("pandas"), "NA", None)
    for position, text in enumerate(texts):
        if isinstance(text, str):
            yield text
        elif text is None or text is pandas_missing or (isinstance(text, float) and np.isnan(text)):
            yield ""
        else:
            raise FewtagError(f"Text {position} is {type(text).__name__}, not a string. Convert it with `str` first.")
