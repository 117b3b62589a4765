"""Taggers from the names that `fewtag terms --labels` proposes, with gold labels playing the person who ticks.

A string is ticked if it is a whole name of the label in at least half of its occurrences, leaving aside those inside
a longer name. With moves, one that was proposed under a wrong label is put under its right one.
Labels have no guidance. `READABLE` spells out the few names that nobody would type.
"""

import logging
from collections import Counter
from collections.abc import Sequence

import fewtag
from benchmarks import suite
from benchmarks.common import parser, print_with_mean, split
from benchmarks.labeller import held_out_weights
from fewtag import formats
from fewtag.active.proposals import Proposer
from fewtag.learning.labeller import passes
from fewtag.lexicon import Lexicon, Term, TermSource, fold
from fewtag.text.metrics import score_records
from fewtag.text.records import Record
from fewtag.text.tokenize import tokenize

ENGLISH = [name for name in suite.CORPORA if name not in ("german-legal", "japanese-wikipedia")]
READABLE = {
    "misc": "miscellaneous",
    "MISC": "miscellaneous",
    "programlang": "programming language",
    "politicalparty": "political party",
}


class StringOracle:
    def __init__(self, gold: list[Record]) -> None:
        self._corpus = tokenize(gold)
        self.labels = sorted({span.label for record in gold for span in record.spans})
        self._verdicts: dict[str, set[str]] = {}

    def labels_of(self, text: str) -> set[str]:
        """Return the labels under which the string would be ticked."""
        if (key := fold(text)) not in self._verdicts:
            corpus, votes = self._corpus, Counter()
            found = Lexicon([Term(text.lower(), "any")]).find(corpus).spans
            for home, start, end in zip(
                corpus.record_of(found.firsts), corpus.starts[found.firsts], corpus.ends[found.stops - 1], strict=True
            ):
                around = next(
                    (each for each in corpus.records[home].spans if each.start <= start < end <= each.end), None
                )
                if around is None or (around.start, around.end) == (start, end):
                    votes[around and around.label] += 1
            self._verdicts[key] = {label for label, count in votes.items() if label and 2 * count >= votes.total()}
        return self._verdicts[key]


def ticked(proposer: Proposer, oracle: StringOracle, rounds: Sequence[int], moving: bool) -> dict[str, list[str]]:
    """Judge so many strings for each label in each round, and return those that were right."""
    names = {label: READABLE.get(label, label) for label in oracle.labels}
    listed: list[Term] = []
    shown: list[Term] = []
    for count in rounds:
        for row in proposer.propose(dict.fromkeys(names.values(), ""), count, listed, shown):
            shown.append(Term(row.term, row.label))
            right = {names[label] for label in oracle.labels_of(row.term)}
            if row.label in right or (right and moving):
                listed.append(Term(row.term, row.label if row.label in right else min(right)))
    return {label: [term.text for term in listed if term.label == name] for label, name in names.items()}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--corpora", nargs="+", default=ENGLISH)
    arguments.add_argument("--split", default="test", choices=["dev", "test"])
    arguments.add_argument("--rounds", type=int, nargs="+", default=[5] * 6, help="strings judged for each label")
    given = arguments.parse_args()
    logging.disable(logging.WARNING)

    def row(name: str) -> list[object]:
        folder, passes.WEIGHTS_FILE = given.data / name, held_out_weights(name)
        text, gold, held_out = (list(formats.read(split(folder, own))) for own in ("unlabelled", "train", given.split))

        def f1(terms: TermSource) -> float:
            return score_records(held_out, fewtag.train(text, terms=terms).tag_batch(held_out)).f1

        oracle, proposer = StringOracle(gold), Proposer(text)
        ticks, moves = (ticked(proposer, oracle, given.rounds, moving) for moving in (False, True))
        counts = [len(own) for own in ticks.values()]
        lists = [{label: own for label, own in each.items() if own} for each in (ticks, moves)]
        return [name, len(counts), counts.count(0), sum(counts) / len(counts), *map(f1, [*lists, folder / "terms-ten"])]

    header = ["Corpus", "Labels", "With no tick", "Ticks a label", "F1 from ticks", "With moves", "From ten names"]
    print_with_mean(header, map(row, given.corpora))


if __name__ == "__main__":
    main()
