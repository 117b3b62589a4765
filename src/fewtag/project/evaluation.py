"""Scores on the test sample, as plain data and as `fewtag status` prints them."""

from dataclasses import dataclass, field

_NAMES_SHOWN = 8


@dataclass(slots=True)
class Figures:
    """These are exact-span scores from 0 to 100, with a 95% interval on F1."""

    precision: float
    recall: float
    f1: float
    low: float
    high: float
    by_label: dict[str, dict[str, float]]
    """Each label has precision, recall and f1, and the counts gold, predicted and correct."""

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
    """These are the scores if spans below `min_score` are dropped."""

    min_score: float
    precision: float
    recall: float


@dataclass(slots=True)
class Comparison:
    """This scores the model before the latest on the same test sample."""

    words: int
    words_read: int
    figures: Figures
    gained: list[str]
    """The latest model finds these names, which that one missed."""
    lost: list[str]

    def __str__(self) -> str:
        lines = [f"The model before, after {_work(self.words, self.words_read)}: {self.figures}"]
        for heading, names in (("gained", self.gained), ("lost", self.lost)):
            shown = ", ".join(map(repr, list(dict.fromkeys(names))[:_NAMES_SHOWN]))
            lines.append(f"  Names {heading} since: {len(names):,}" + f", such as {shown}" * bool(names))
        return "\n".join(lines)


@dataclass(slots=True)
class Evaluation:
    """These are the scores on the labelled part of the test sample. They are None until there is something to score."""

    documents: int
    labelled: int
    from_files: int
    """This many have labels that were not given on the page, and so are blind only on the giver's word."""
    entities: int
    model: Figures | None = None
    words_read: int = 0
    """Language models had labelled this many words for the model, beside those that people had judged."""
    terms: Figures | None = None
    """This scores plain term matching, to compare with."""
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
            lines.append(f"Model after {_work(self.curve[-1].words, self.words_read)}: {self.model}")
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


def _work(judged: int, read: int) -> str:
    by_people = f" and {judged:,} judged by people" if judged else ""
    return f"{read:,} words labelled by a language model{by_people}" if read else f"{judged:,} words"
