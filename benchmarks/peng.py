"""Peng et al.'s table on CoNLL-2003, the steps from our figure to theirs, and their studies.

Each run is scored by exact spans and by the paper's more lenient measure. Results are kept in benchmarks/output/peng
and not computed again; delete one to have it run again.
"""

import json
import re
import time
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.common import OUTPUT, parser, print_table, split
from fewtag import formats
from fewtag.atomic import replacing
from fewtag.learning.peng.dictionary import WINDOW
from fewtag.learning.peng.paper import train_paper
from fewtag.learning.peng.scorer import decoded
from fewtag.learning.settings import PAPER_METHODS, Settings
from fewtag.learning.training import train_tagger
from fewtag.lexicon import Lexicon, Term, read_terms
from fewtag.text.bio import TagSet, character_spans
from fewtag.text.corpus import TokenSpans
from fewtag.text.metrics import Scores, score_records
from fewtag.text.records import Record, Span
from fewtag.text.tokenize import tokenize

PUBLISHED = {"matching": 44.90, "upu": 72.32, "bupu": 79.20, "bnpu": 80.74, "adapu": 82.94}
PUBLISHED_MATCHING = {"LOC": 67.16, "MISC": 53.98, "ORG": 46.65, "PER": 6.70}
LABELS = TagSet(tuple(PUBLISHED_MATCHING))
MEASURES = {"exact": "Exact spans", "paper": "The paper's measure"}
STUDIES = {"text": (0.1, 0.25, 0.5), "size": (0.1, 0.5), "wrong": (0.25, 1), "names": (0.1, 1), "prior": (0.5, 2)}


@dataclass(frozen=True)
class Trial:
    method: str
    seed: int
    text: float = 1
    """This is the share of the training sentences."""
    size: float = 1
    """This is the share of each label's terms."""
    wrong: float = 0
    """For each term that occurs, so many wrong ones are added."""
    names: float = 0
    """If set, the list is this share of the names in the gold training labels, drawn at random."""
    prior: float = 0
    """If set, the priors are fixed at this multiple of the true ones."""


def sentences(path: Path, share: float) -> list[Record]:
    """Smaller shares are parts of larger ones."""
    records = list(formats.read(path))
    chosen = np.random.default_rng(0).permutation(len(records))[: round(share * len(records))]
    return [records[index] for index in sorted(chosen)]


def drawn(terms: list[Term], share: float) -> list[Term]:
    random, kept = np.random.default_rng(0), []
    for label in sorted({term.label for term in terms}):
        own = [term for term in terms if term.label == label]
        kept += [own[index] for index in sorted(random.permutation(len(own))[: max(1, round(share * len(own)))])]
    return kept


def gold_names(gold: list[Record]) -> list[Term]:
    """Each name under its commonest label."""
    counts = Counter((record.text[span.start : span.end], span.label) for record in gold for span in record.spans)
    return [Term(*pair) for pair in dict(pair for pair, _ in reversed(counts.most_common())).items()]


def term_list(trial: Trial, folder: Path, gold: list[Record]) -> Lexicon:
    """Gold labels only make the lists that the studies call for. No learner sees them."""
    if trial.names:
        return Lexicon(drawn(gold_names(gold), trial.names))
    lexicon = Lexicon(drawn(read_terms(folder / "terms").terms, trial.size))
    if not trial.wrong:
        return lexicon
    corpus, random = tokenize(gold), np.random.default_rng(0)
    labels = [lexicon.terms[index].label for index in np.unique(lexicon.find(corpus).terms)]
    in_names = {word.lower() for term in gold_names(gold) for word in term.text.split()}
    ordinary = sorted({word for word in corpus.vocabulary if word.isalpha() and word.lower() not in in_names})
    count = round(trial.wrong * len(labels))
    wrong = zip(random.permutation(ordinary)[:count].tolist(), random.permutation(labels).tolist(), strict=False)
    return Lexicon([*lexicon.terms, *(Term(*pair) for pair in wrong)])


def true_priors(gold: list[Record], multiple: float) -> dict[str, float]:
    words = Counter(
        span.label for record in gold for span in record.spans for _ in record.text[span.start : span.end].split()
    )
    total = sum(len(record.text.split()) for record in gold)
    return {label: multiple * count / total for label, count in words.items()}


def word_ranges(record: Record) -> list[tuple[int, int]]:
    return [word.span() for word in re.finditer(r"\S+", record.text)]


def paper_scores(gold: list[Record], predicted: list[Record]) -> Scores:
    """Score by the paper's measure, whose units come from the gold labels: each name, and each word outside the names.

    A unit is predicted to have a label if all of its words are. So a name that is half found is a miss but no false
    positive, and one that is found with a word too many is a hit, beside a false positive for that word.
    """
    wanted, given, right = Counter(), Counter(), Counter()
    for truth, guess in zip(gold, predicted, strict=True):
        names, guesses = (
            {at: span for span in record.spans for at in range(span.start, span.end)} for record in (truth, guess)
        )
        starts = [start for start, _ in word_ranges(truth)]
        for _, words in groupby(starts, key=lambda at, names=names: names[at].start if at in names else at):
            unit = list(words)
            label = names[unit[0]].label if unit[0] in names else None
            claimed, *others = {guesses[at].label if at in guesses else None for at in unit}
            wanted[label] += 1
            if not others:
                given[claimed] += 1
                right[claimed] += claimed == label
    del wanted[None], given[None], right[None]
    labels = {label: Scores(wanted[label], given[label], right[label]) for label in sorted(wanted | given)}
    return Scores(wanted.total(), given.total(), right.total(), labels)


def both_scores(gold: list[Record], predicted: list[Record]) -> dict[str, dict]:
    return {"exact": score_records(gold, predicted).to_dict(), "paper": paper_scores(gold, predicted).to_dict()}


def matched_as_published(record: Record, lists: dict[str, set[str]]) -> Record:
    """Match as the paper's authors did: each label by itself, in exact capitals, and never at the word after a match.

    A word that two labels match gets neither, and a run of words with one label is a name.
    """
    ranges = word_ranges(record)
    words, claims = [record.text[start:end] for start, end in ranges], [[] for _ in ranges]
    for label, terms in lists.items():
        first = 0
        while first < len(words):
            stops = range(min(first + WINDOW, len(words)), first, -1)
            stop = next((stop for stop in stops if " ".join(words[first:stop]) in terms), first)
            for own in claims[first:stop]:
                own.append(label)
            first = stop + 1
    runs = [(own, list(run)) for own, run in groupby(range(len(words)), key=claims.__getitem__)]
    return replace(
        record, spans=[Span(ranges[run[0]][0], ranges[run[-1]][1], own[0]) for own, run in runs if len(own) == 1]
    )


def print_published_matching(folder: Path) -> None:
    """Check `paper_scores` against the one row of the paper's table that needs no training."""
    test, terms = list(formats.read(split(folder, "test"))), read_terms(folder / "terms").terms
    lists = {label: {term.text for term in terms if term.label == label} for label in PUBLISHED_MATCHING}
    together = both_scores(test, [matched_as_published(record, lists) for record in test])
    # The figure for a label comes from its list alone.
    alone = {
        label: both_scores(test, [matched_as_published(record, {label: own}) for record in test])
        for label, own in lists.items()
    }
    rows = {"Published": [*PUBLISHED_MATCHING.values(), PUBLISHED["matching"]]}
    for measure, name in MEASURES.items():
        rows[name] = [*(alone[label][measure]["labels"][label]["f1"] for label in lists), together[measure]["f1"]]
    cells = ([name, *(f"{figure:.2f}" for figure in figures)] for name, figures in rows.items())
    print_table(["The authors' matching", *lists, "Overall"], cells)


class Split:
    def __init__(self, path: Path) -> None:
        self.gold = list(formats.read(path))
        self.corpus = tokenize([replace(record, spans=None) for record in self.gold])

    def scores(self, spans: TokenSpans, labels: tuple[str, ...] = LABELS.labels) -> dict[str, dict]:
        found = character_spans(self.corpus, spans, labels, "model")
        return both_scores(self.gold, [replace(old, spans=new) for old, new in zip(self.gold, found, strict=True)])

    def alone(self, logits: np.ndarray, label: str) -> float:
        """Return the F1 of one label's classifier by the paper's measure, on which its authors stop."""
        spans = decoded(logits[:, None], self.corpus, TagSet((label,)), smoothed=False)
        return self.scores(spans, (label,))["paper"]["labels"][label]["f1"]


def run(trial: Trial, folder: Path, vectors: Path) -> dict:
    gold, test = sentences(split(folder, "train"), trial.text), Split(split(folder, "test"))
    lexicon, records = term_list(trial, folder, gold), [replace(record, spans=None) for record in gold]
    if trial.method == "matching":
        return test.scores(lexicon.find(test.corpus, WINDOW).spans)
    if trial.method == "default":
        return both_scores(test.gold, train_tagger(records, lexicon, Settings(seed=trial.seed)).tag_batch(test.gold))

    dev, rounds = Split(split(folder, "dev")), []
    priors = true_priors(gold, trial.prior) if trial.prior else None
    settings, start = (
        Settings(method=trial.method, seed=trial.seed, priors=priors, vectors=vectors),
        time.process_time(),
    )
    tagger = train_paper(
        tokenize(records), lexicon, settings, after_round=lambda now: rounds.append(deepcopy(now.networks))
    )
    seconds, scorer = time.process_time() - start, tagger.scorers[0]
    on_dev = [replace(scorer, networks=networks).logits(dev.corpus) for networks in rounds]
    best = np.argmax([[dev.alone(*each) for each in zip(logits.T, LABELS.labels, strict=True)] for logits in on_dev], 0)
    stopped = replace(scorer, networks=[rounds[number][label] for label, number in enumerate(best)])
    return both_scores(test.gold, tagger.tag_batch(test.gold)) | {
        "word_by_word": test.scores(decoded(scorer.logits(test.corpus), test.corpus, LABELS, smoothed=False)),
        "stopped": test.scores(decoded(stopped.logits(test.corpus), test.corpus, LABELS)),
        "best_rounds": (best + 1).tolist(),
        "dev_by_round": [dev.scores(decoded(logits, dev.corpus, LABELS))["exact"] for logits in on_dev],
        "card": tagger.card,
        "cpu_seconds": seconds,
    }


def main() -> None:
    arguments = parser(__doc__)
    methods = ["matching", *PAPER_METHODS]
    arguments.add_argument("--methods", nargs="+", choices=[*methods, "default"], default=methods)
    arguments.add_argument("--steps", action="store_true", help="lead from our AdaPU to theirs, with gold labels")
    arguments.add_argument("--studies", nargs="+", choices=STUDIES, default=[], help="what to vary, for each method")
    arguments.add_argument("--vectors", type=Path, default="en_core_web_lg", help="as for fewtag train")
    arguments.add_argument("--seed", type=int, default=0)
    options = arguments.parse_args()
    folder = options.data / "conll2003-en"

    def result(method: str, **changes: float) -> dict:
        trial = Trial(method, options.seed, **changes)
        path = OUTPUT / "peng" / options.vectors.name / f"{'_'.join(map(str, vars(trial).values()))}.json"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            figures = run(trial, folder, options.vectors)
            with replacing(path) as draft:
                draft.write_text(json.dumps(figures, indent=1))
        return json.loads(path.read_text())

    def f1s(scores: dict) -> list[float]:
        return [
            *(scores["exact"]["labels"][label]["f1"] for label in LABELS.labels),
            *(scores[m]["f1"] for m in MEASURES),
        ]

    columns = [*LABELS.labels, *MEASURES.values()]
    print_published_matching(folder)
    rows = ([method, *f1s(result(method)), str(PUBLISHED.get(method, ""))] for method in options.methods)
    print_table(["Method", *columns, "Published"], rows)
    if options.steps:
        ours, true = result("adapu"), result("adapu", prior=1)
        steps = {
            "Each word decided by itself": ours["word_by_word"],
            "Ours": ours,
            "Stopped on gold dev labels": ours["stopped"],
            "True priors": true,
            "Both": true["stopped"],
        }
        print_table(["AdaPU", *columns], ([name, *f1s(scores)] for name, scores in steps.items()))
    for study in options.studies:
        varied = [method for method in options.methods if study != "prior" or method in PAPER_METHODS]
        rows = ([m, f"{value:g}", *f1s(result(m, **{study: value}))] for m in varied for value in STUDIES[study])
        print_table(["Method", study, *columns], rows)


if __name__ == "__main__":
    main()
