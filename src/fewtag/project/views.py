"""What a project hands to the interfaces: plain data, which `dataclasses.asdict` and orjson turn into JSON.

Offsets count code points from the start of the document, never from the start of an excerpt.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from fewtag.text.records import Range, Span

OWNER = "owner"
"""Who is at work when nobody is named."""
IDENTITY = "fewtag_document"
"""The field in which a question carries its document's id."""
OFFSET = "fewtag_offset"
"""The field that says where a question's text begins, if that is only a part of its document."""
CONTEXT_CHARACTERS = 300
_NAMES_SHOWN = 8
_UPLOADS_SHOWN = 10


@dataclass(slots=True)
class Excerpt:
    """The range `start:end` of a document, in its context. A question is an excerpt with suggested spans."""

    document: int
    start: int
    end: int
    spans: list[Span]
    offset: int
    text: str
    """The context: the document's text from `offset` on, at least to the end of the range and its spans."""
    length: int
    """This is the length of the whole document."""
    test: bool = False
    """It belongs to the test sample, and so comes with no suggestion. An answer to it is `blind`."""
    second_opinion: bool = False
    """It is a question that goes to two people, who must not see each other's answers."""
    inside: str | None = None
    """It is an occurrence of a string that lies in this other listed term, such as a longer one."""


@dataclass(slots=True)
class Action:
    """Something that a person did, which `Project.undo` takes back whole."""

    id: int
    kind: str
    """One of: answer, skip, settlement, import, term list, term decision, rename, merge, removal, model (test)."""
    person: str
    time: float
    answers: int
    terms: int
    key: str | None
    note: str
    """For a rename, merge or removal, this says what it did."""

    def __str__(self) -> str:
        held = self.note or _counts(answer=self.answers, term=self.terms)
        return f"{self.id}: {self.kind} by {self.person}, {datetime.fromtimestamp(self.time):%Y-%m-%d %H:%M} ({held})"


@dataclass(slots=True)
class Stored:
    """What came of giving the project a file."""

    documents: int = 0
    answers: int = 0
    skips: int = 0
    terms: int = 0
    repeated: int = 0
    """Records that the project already had."""
    unanswered: int = 0
    labels: int = 0
    test_documents: int = 0
    """The size of the test sample, if one was asked for."""
    out_of_training: int = 0
    """This many answers lie in the text that was drawn for it."""
    not_blind: int = 0
    """This many of the new answers lie in the test sample and do not label it."""
    blank: int = 0
    other_names: dict[str, str] = field(default_factory=dict)
    """The input's labels that the project knows by another name."""

    def __str__(self) -> str:
        new = _counts(document=self.documents, answer=self.answers, skip=self.skips, term=self.terms, label=self.labels)
        sentences = [
            (new or not self.test_documents) and f"Stored {new or 'nothing new'}.",
            self.repeated and f"Already there: {_counts(record=self.repeated)}.",
            self.unanswered and f"Left open, having no spans field: {_counts(record=self.unanswered)}.",
            self.blank and f"Left out, having no text: {_counts(record=self.blank)}.",
            *(f"Took the label {given} as {own}." for given, own in self.other_names.items()),
            self.test_documents and f"The test sample has {_counts(document=self.test_documents)}.",
            self.out_of_training and f"Training loses the {_counts(answer=self.out_of_training)} given on them.",
            self.not_blind
            and f"Not counted as test labels, as they come from suggestions or repeat a program's output: "
            f"{_counts(answer=self.not_blind)}. Label the test sample through its own questions.",
        ]
        return " ".join(sentence for sentence in sentences if sentence)


@dataclass(slots=True)
class Upload:
    """Text or a term list that was added in one step."""

    id: int
    name: str
    person: str
    time: float
    documents: int
    terms: int
    answers: int

    def __str__(self) -> str:
        return f"{self.id}: {self.name} ({_counts(document=self.documents, term=self.terms, answer=self.answers)})"


@dataclass(slots=True)
class Removal:
    """What a removal takes, or would take."""

    documents: int
    test_documents: int
    answers: int
    spans: int
    """This counts the names that people marked, also in answers that otherwise stay."""
    terms: int
    labels: int

    @property
    def contents(self) -> str:
        marked = {"marked name": self.spans, "test document": self.test_documents}
        counts = _counts(document=self.documents, label=self.labels, term=self.terms, answer=self.answers, **marked)
        return counts or "nothing that is in use"

    def __str__(self) -> str:
        return f"This removes {self.contents}, for good."


@dataclass(slots=True)
class Exported:
    """An export's records, and the marked names that it has and that its format could not take."""

    documents: int = 0
    spans: int = 0
    spans_left_out: int = 0


@dataclass(slots=True)
class DocumentSummary:
    id: int
    name: str | None
    """This is the document's `id` field."""
    opening: str
    """It is empty if the document opens with test text."""
    length: int


@dataclass(slots=True)
class PastAnswer:
    id: int
    action: int
    kind: str
    """One of: answer, skip, settlement, import, term decision, model."""
    person: str
    time: float
    excerpt: Excerpt
    """Its spans are those now in force over the answer's range; in one person's history, that person's own.

    A language model's answer has its spans, except where a person has judged the text.
    """
    review: list[Range]
    """The ranges that were judged. The excerpt runs from the first to the last."""
    doubt: float
    """From 0 to 1: how strongly the latest model disagrees."""
    model_spans: list[Span] | None
    """What the model would say instead, if it is in doubt."""


@dataclass(slots=True)
class TermProposal:
    """A string that the model wants to add to the term list."""

    text: str
    label: str
    score: float
    count: int


@dataclass(slots=True)
class TermDecision:
    action: int
    person: str
    time: float
    text: str
    label: str
    """`lexicon.NOT_ENTITY` if it was rejected."""
    listed: bool
    """It joined the term list, because no occurrence was struck out."""
    held_back: bool
    """It was decided on text that is all in the test sample, and so has no effect on the list."""


@dataclass(slots=True)
class Person:
    name: str
    invited: bool
    """They hold a secret that has not been revoked."""
    answers: int
    words: int
    last_seen: float | None


@dataclass(slots=True)
class Agreement:
    """Two people, compared on the text that both judged."""

    first: str
    second: str
    words: int
    f1: float | None
    """Exact-span F1 of one against the other, 0 to 100. None if neither marked a span."""
    kappa: float | None
    """Cohen's kappa on the words' labels. None if both gave every word the same one."""


@dataclass(slots=True)
class Disagreement:
    excerpt: Excerpt
    """Its spans are those in force, which are the later person's."""
    versions: dict[str, list[Span]]
    """This has each person's spans, and under "settlement" those of a settlement that was overturned."""


@dataclass(slots=True)
class Document:
    """A stretch of a document, with what people have judged in it."""

    id: int
    offset: int
    text: str
    length: int
    spans: list[Span]
    judged: list[Range]
    meta: dict


@dataclass(slots=True)
class Model:
    """A saved tagger. Its folder never changes, and stays until a few newer ones have been published."""

    version: int
    path: Path
    revision: int
    """The `Project.revision` that it learnt from."""
    draft: bool
    """A quick sparse model on a small sample, standing in until the real one is ready."""
    time: float


@dataclass(slots=True)
class Figures:
    """Exact-span scores from 0 to 100, with a 95% interval on F1."""

    precision: float
    recall: float
    f1: float
    low: float
    high: float
    by_label: dict[str, dict[str, float]]
    """For each label: precision, recall, f1, and the counts gold, predicted, correct."""

    def __str__(self) -> str:
        return (
            f"F1 {self.f1:.1f} (95% interval {self.low:.1f} to {self.high:.1f}), "
            f"precision {self.precision:.1f}, recall {self.recall:.1f}"
        )


@dataclass(slots=True)
class CurvePoint:
    words: int
    f1: float
    low: float
    high: float


@dataclass(slots=True)
class Threshold:
    """The scores if spans below `min_score` are dropped."""

    min_score: float
    precision: float
    recall: float


@dataclass(slots=True)
class Comparison:
    """The model before the latest, on the same test sample."""

    version: int
    words: int
    figures: Figures
    gained: list[str]
    """The latest model finds these names, which that one missed."""
    lost: list[str]

    def __str__(self) -> str:
        lines = [f"The model before, after {self.words:,} words: {self.figures}"]
        for heading, names in (("gained", self.gained), ("lost", self.lost)):
            shown = ", ".join(map(repr, list(dict.fromkeys(names))[:_NAMES_SHOWN]))
            lines.append(f"  Names {heading} since: {len(names):,}" + f", such as {shown}" * bool(names))
        return "\n".join(lines)


@dataclass(slots=True)
class Evaluation:
    """Scores on the labelled part of the test sample. They are None until there is something to score."""

    documents: int
    labelled: int
    entities: int
    model: Figures | None = None
    terms: Figures | None = None
    """Plain term matching, to compare with."""
    curve: list[CurvePoint] = field(default_factory=list)
    flattened: bool = False
    advice: str = ""
    thresholds: list[Threshold] = field(default_factory=list)
    previous: Comparison | None = None
    language_models: dict[str, Figures] = field(default_factory=dict)
    """This has those that have read all of the labelled sample."""
    notes: list[str] = field(default_factory=list)
    """These sentences must be shown with the scores."""

    def __str__(self) -> str:
        if not self.documents:
            return "No score: there is no test sample. Set one aside with: fewtag add PROJECT --test 50"
        lines = [f"Test sample: {self.labelled:,} of {self.documents:,} documents labelled, {self.entities:,} entities"]
        if self.labelled < self.documents:
            lines.append("Label the rest on the page, or with: fewtag ask PROJECT --about test")
        if self.terms:
            lines.append(f"Term matching: {self.terms}")
        lines += [f"Language model {name}: {figures}" for name, figures in self.language_models.items()]
        if self.model:
            lines.append(f"Model after {self.curve[-1].words:,} words: {self.model}")
            by_label = "  {}: F1 {f1:.1f}, precision {precision:.1f}, recall {recall:.1f} on {gold:,}"
            lines += [by_label.format(label, **own) for label, own in self.model.by_label.items()]
            lines += [str(self.previous)] if self.previous else []
            lines += ["", "Lowest score  Precision  Recall"]
            lines += [f"{each.min_score:12.2f}  {each.precision:9.1f}  {each.recall:6.1f}" for each in self.thresholds]
            lines += ["", "Words judged     F1  95% interval"]
            lines += [f"{each.words:12,}  {each.f1:5.1f}  {each.low:.1f} to {each.high:.1f}" for each in self.curve]
            lines += ["", self.advice]
        elif self.entities:
            lines.append("No model has been scored yet. Train one with: fewtag status PROJECT --score")
        return "\n".join([*lines, *self.notes])


@dataclass(slots=True)
class Status:
    documents: int
    words: int
    labels: dict[str, int]
    """How many spans people have marked under each."""
    terms: int
    answers: int
    words_judged: int
    """This counts each judged word once, and leaves out the test sample."""
    skipped: int
    test_documents: int
    test_labelled: int
    people: list[Person]
    encoder: str | None
    seed: int
    overlap: float
    queued: int
    model: int | None
    """The version of the published model."""
    stale: bool
    """That model has not seen everything."""
    latest: list[Action]
    uploads: list[Upload]
    words_read: dict[str, int]
    """This counts the words that each language model has labelled."""

    def __str__(self) -> str:
        model = "none published" if self.model is None else f"version {self.model}"
        rows = [
            ("Text", _counts(document=self.documents, word=self.words) or "none"),
            ("Terms", f"{self.terms:,}"),
            ("Judged", _counts(answer=self.answers, word=self.words_judged, skip=self.skipped) or "nothing"),
            *(("LLM", f"{name}, {_counts(word=words)}") for name, words in self.words_read.items()),
            ("Spans", ", ".join(f"{label} {count:,}" for label, count in self.labels.items()) or "no labels"),
            ("People", ", ".join(f"{person.name} {person.answers:,}" for person in self.people) or "none"),
            ("Settings", f"encoder {self.encoder or 'by language'}, seed {self.seed}, overlap {self.overlap:g}"),
            ("Model", model + ("; --score trains it on the latest answers" if self.stale else "")),
            *(("" if index else "Uploads", str(each)) for index, each in enumerate(self.uploads[-_UPLOADS_SHOWN:])),
            *(("" if index else "Latest", str(action)) for index, action in enumerate(self.latest)),
        ]
        return "\n".join(f"{name:10}{value}" for name, value in rows)


def _counts(**counts: int) -> str:
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if count)
