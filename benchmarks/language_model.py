"""What a tagger learns from a language model's answers, alone and with a person's, on the suite's corpora.

The model is simulated from the gold labels. Its replies go through `answer --llm`'s own rounds, parsing and storing.
The suite's `no-list` task gives the score from the person's answers alone.
"""

import json
import logging
import random
import tempfile
from bisect import bisect_left
from pathlib import Path

import numpy as np

from benchmarks import common
from benchmarks.labeller import held_out_weights
from benchmarks.suite import CORPORA
from fewtag import Project, Record, formats
from fewtag.active.simulation.loop import Oracle
from fewtag.integrations.llm import Labeller
from fewtag.integrations.llm.client import Reply
from fewtag.integrations.llm.prompts import located
from fewtag.learning.labeller import passes
from fewtag.text.metrics import score_records
from fewtag.text.tokenize import tokenize

TARGET_F1 = 65
MISSED, MISTYPED = 0.45, 0.25
"""These are shares of the strings that the model gets wrong. The rest get a wrong edge."""
PERSON_WORDS, PERSON_ROUNDS = 1000, 5


class SimulatedModel:
    """It treats a string the same way each time: it misses it, gives it a wrong label or edge, or gets it right."""

    name, host = "simulated", "no address"

    def __init__(self, gold: list[Record]) -> None:
        self.labels = sorted({span.label for record in gold for span in record.spans})
        self._sentences = {each.text: each for each in sentences_of(gold)}
        self._error_rate = 0.0
        rates, known = np.arange(0.2, 0.7, 0.005).tolist(), list(self._sentences.values())

        def is_too_poor(rate: float) -> bool:
            self._error_rate = rate
            found = {(each.text, *quote) for each in known for quote in self.quotes(each)}
            right = {(each.text, each.text[s.start : s.end], s.label) for each in known for s in each.spans}
            return 200 * len(found & right) / (len(found) + len(right)) < TARGET_F1

        self._error_rate = rates[min(bisect_left(rates, True, key=is_too_poor), len(rates) - 1)]

    def chat(self, messages: list[dict[str, str]], schema: dict) -> Reply:
        quotes = self.quotes(self._sentences[messages[-1]["content"]])
        return Reply(json.dumps({"entities": [{"text": text, "label": label} for text, label in quotes]}))

    def f1(self, gold: list[Record]) -> float:
        said = [Record(each.text, located(each.text, self.quotes(each), self.labels)[0]) for each in sentences_of(gold)]
        return score_records(gold, said).f1

    def quotes(self, sentence: Record) -> list[tuple[str, str]]:
        found = []
        for span in sentence.spans:
            name, label = sentence.text[span.start : span.end], span.label
            draw = random.Random(name.lower()).random
            is_wrong, fault, side = draw() < self._error_rate, draw(), draw()
            others = [other for other in self.labels if other != label]
            if not is_wrong:
                found.append((name, label))
            elif fault >= MISSED + MISTYPED:
                found.append((with_wrong_edge(sentence, span.start, span.end, side < 0.5), label))
            elif fault >= MISSED and others:
                # Most of a label's mistakes go to one other label.
                found.append((name, random.Random(label if side < 0.6 else name.lower()).choice(others)))
        return found


def with_wrong_edge(sentence: Record, start: int, end: int, at_start: bool) -> str:
    """A name of several tokens loses one, and a name of one token gains its neighbour."""
    starts, ends = sentence.tokens.T.tolist()
    first, last = bisect_left(ends, start + 1), bisect_left(starts, end) - 1
    step = 1 if first < last else -1
    first, last = (max(first + step, 0), last) if at_start else (first, min(last - step, len(ends) - 1))
    return sentence.text[starts[first] : ends[last]]


def sentences_of(gold: list[Record]) -> list[Record]:
    """Cut the records where a project would, which is without regard to their spans."""
    corpus, oracle, found = tokenize([record.unlabelled() for record in gold]), Oracle(gold), []
    for first, stop in zip(corpus.sentence_bounds, corpus.sentence_bounds[1:], strict=False):
        start, end = int(corpus.starts[first]), int(corpus.ends[stop - 1])
        spans = oracle.answer(int(corpus.record_of(first)), start, end)[0]
        tokens = np.column_stack([corpus.starts[first:stop], corpus.ends[first:stop]]) - start
        found.append(Record(corpus.text_of(first, stop), spans.within(start, end).spans, tokens=tokens))
    return found


def answer_as_a_person(project: Project, gold: list[Record]) -> None:
    oracle, paid = Oracle(gold), 0
    for done in range(1, PERSON_ROUNDS + 1):
        for place, _ in project.models.round().questions(PERSON_WORDS * done // PERSON_ROUNDS - paid, "default", 0):
            document, start, end = place
            judgement, cost = oracle.answer(document - 1, start, end)
            if paid + cost <= PERSON_WORDS:
                project.answers.add(document, judgement.ranges, judgement.spans)
                paid += cost


def measured(folder: Path, split: str, words: int) -> list[float]:
    passes.WEIGHTS_FILE = held_out_weights(folder.name)
    gold, held_out = (list(formats.read(common.split(folder, name))) for name in ("train", split))
    model = SimulatedModel(gold)

    def tagger_f1() -> float:
        return score_records(held_out, project.models.round().fit.tagger.tag_batch(held_out)).f1

    with (
        tempfile.TemporaryDirectory() as temporary,
        Project.create(Path(temporary) / "project", common.split(folder, "unlabelled"), labels=model.labels) as project,
    ):
        Labeller(project, model, parallel=1).label(words)
        from_the_model = tagger_f1()
        answer_as_a_person(project, gold)
        return [model.f1(held_out), from_the_model, tagger_f1()]


def main() -> None:
    arguments = common.parser(__doc__)
    arguments.add_argument("--corpora", nargs="+", default=CORPORA)
    arguments.add_argument("--split", default="test", choices=["dev", "test"])
    arguments.add_argument("--words", type=int, default=10_000, help="words that the language model reads")
    given = arguments.parse_args()
    logging.disable(logging.WARNING)
    header = ["Corpus", "The language model", "Tagger from its answers", "With a person's too"]
    common.print_with_mean(
        header, ([name, *measured(given.data / name, given.split, given.words)] for name in given.corpora)
    )


if __name__ == "__main__":
    main()
