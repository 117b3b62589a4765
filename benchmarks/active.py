"""Active learning, with gold labels as the oracle.

budgets: the default's F1 from terms plus answers on 1% of the words.
savings: the default against random windows and random sentences, and the words that it needs to match each.
paper:   the measures of Lee et al. on CoNLL-2003, on the sparse CRF and on maximum entropy, with no terms.
"""

from argparse import Namespace
from collections.abc import Callable

import numpy as np

from benchmarks import common
from benchmarks.labeller import held_out_weights
from fewtag import formats
from fewtag.active.simulation import Curves, Run, Simulation, equal_rounds
from fewtag.active.simulation.loop import without_test_text
from fewtag.learning.labeller import passes
from fewtag.learning.settings import NO_ENCODER, Settings
from fewtag.lexicon import read_terms
from fewtag.text.tokenize import count_words

CONTROLS = {"random-windows": "Random windows", "random": "Random sentences"}
MEASURES = ("prob", "entropy", "kl", "entropy-normalised", "random")
"""`kl-normalised` is left out, since it ranks sentences as `entropy-normalised` does."""


class Task:
    def __init__(self, corpus: str, arguments: Namespace, terms: str | None) -> None:
        folder = arguments.data / corpus
        train, self.test = (list(formats.read(common.split(folder, name))) for name in ("train", arguments.split))
        self.words = sum(count_words(record.text) for record in train)
        self.train = without_test_text(train, self.test)
        self.lexicon = read_terms(folder / terms) if terms else None
        self.weights, self.seeds = held_out_weights(corpus), arguments.seeds

    def curves(self, runs_of: Callable[[Simulation], list[Run]], budget: int, **settings: object) -> Curves:
        """Make the runs for each seed. Those of one seed share its learner and its start."""
        passes.WEIGHTS_FILE, runs = self.weights, []
        for seed in range(self.seeds):
            runs += runs_of(Simulation(self.train, self.test, self.lexicon, Settings(seed=seed, **settings)))
        return Curves(self.words, budget, runs)


def mean_and_spread(values: np.ndarray) -> str:
    return f"{values.mean():.1f}" + (f" ± {values.std(ddof=1):.1f}" if len(values) > 1 else "")


def budgets(arguments: Namespace) -> None:
    def row(corpus: str) -> list[str]:
        task = Task(corpus, arguments, None if arguments.no_terms else "terms")
        totals = equal_rounds(task.words // 100, 10)
        curves = task.curves(
            lambda each: [each.run("default", totals, scored=totals[-1:])], totals[-1], encoder=arguments.encoder
        )
        return [corpus, *map(mean_and_spread, curves.values("default", "f1").T)]

    common.print_table(["Corpus", "No answers", "1% of the words, in ten rounds"], map(row, arguments.corpora))


def savings(arguments: Namespace) -> None:
    totals = equal_rounds(arguments.words, 8)
    scored = [totals[index] for index in (1, 3, 7)]

    def runs_of(simulation: Simulation) -> list[Run]:
        # A random order does not depend on the model, so one round asks what many would.
        controls = [simulation.run(name, totals[-1:]) for name in CONTROLS]
        return [simulation.run("default", totals, scored=scored), *controls]

    def row(corpus: str) -> list[str]:
        task = Task(corpus, arguments, None if arguments.no_terms else "terms")
        curves = task.curves(runs_of, arguments.words, encoder=arguments.encoder, sample_words=arguments.pool)
        words, f1 = (curves.values("default", name) for name in ("words", "f1"))
        cells = [corpus, mean_and_spread(f1[:, 0]), mean_and_spread(f1[:, -1])]
        for control in (curves.values(name, "f1")[:, -1] for name in CONTROLS):
            cells += [mean_and_spread(control), words_to_reach(control.mean(), words.mean(axis=0), f1.mean(axis=0))]
        return cells

    print(f"\nF1 after {arguments.words:,} words from a pool of at most {arguments.pool:,}.")
    controls = (cell for title in CONTROLS.values() for cell in (title, "Default's words for that F1"))
    common.print_table(["Corpus", "No answers", "Default", *controls], map(row, arguments.corpora))


def words_to_reach(target: float, words: np.ndarray, f1: np.ndarray) -> str:
    """Say where the curve reaches the target for good, so that one lucky round does not count."""
    below = np.flatnonzero(f1 < target)
    if not len(below):
        return "0"
    last = slice(below[-1], below[-1] + 2)
    return f"{np.interp(target, f1[last], words[last]):,.0f}" if f1[-1] >= target else f"over {words[-1]:,.0f}"


def paper(arguments: Namespace) -> None:
    from matplotlib.figure import Figure

    task = Task("conll2003-en", arguments, None)
    totals = equal_rounds(arguments.paper_words, 10)

    def runs_of(simulation: Simulation) -> list[Run]:
        scored = totals[1::2]
        return [simulation.run(name, scored if name == "random" else totals, scored=scored) for name in MEASURES]

    figure = Figure(figsize=(11, 7.5), layout="constrained")
    panels = figure.subplots(2, 2, sharey=True).T
    for (method, title), column in zip({"default": "CRF", "maxent": "Maximum entropy"}.items(), panels, strict=True):
        curves = task.curves(runs_of, totals[-1], encoder=NO_ENCODER, method=method, sample_words=arguments.pool)
        print_measures(title, curves)
        curves.draw(column[0], cost="questions")
        curves.draw(column[1], cost="words")
        column[0].set(title=title, xlabel="Sentences labelled")
    figure.axes[0].legend(loc="lower right")
    common.OUTPUT.mkdir(exist_ok=True)
    figure.savefig(picture := common.OUTPUT / "measures.png", dpi=100)
    print(f"\nSelection is the CPU time of one round. The plot is in {picture}.")


def print_measures(title: str, curves: Curves) -> None:
    """Print F1 at equal words, and at equal sentences as far as every run got, read between its scored rounds."""
    most = min(run.points[-1].questions for run in curves.runs)
    columns = [("questions", most // 2), ("questions", most), ("words", curves.budget // 2), ("words", curves.budget)]

    def row(strategy: str) -> list[object]:
        f1, cells = curves.values(strategy, "f1"), []
        for cost, at in columns:
            by_seed = zip(curves.values(strategy, cost), f1, strict=True)
            cells.append(mean_and_spread(np.array([np.interp(at, spent, own) for spent, own in by_seed])))
        accuracy = curves.values(strategy, "token_accuracy")[:, -1].mean()
        return [f"`{strategy}`", *cells, accuracy, f"{1000 * curves.selection_seconds(strategy):.0f} ms"]

    headings = [f"{at:,} {'words' if cost == 'words' else 'sentences'}" for cost, at in columns]
    common.print_table([title, *headings, "Token accuracy", "Selection"], map(row, curves.strategies))


def main() -> None:
    parts = {part.__name__: part for part in (budgets, savings, paper)}
    parser = common.parser(__doc__)
    parser.add_argument("--part", action="append", choices=parts, help="may be repeated; default: all")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--corpora", nargs="+", default=["conll2003-en", "bc5cdr"], help="for budgets and savings")
    parser.add_argument("--encoder", help="for budgets and savings")
    parser.add_argument("--no-terms", action="store_true", help="for budgets and savings")
    parser.add_argument("--pool", type=int, default=40_000, help="the words to ask from, for savings and paper")
    parser.add_argument("--words", type=int, default=2000, help="the words to judge, for savings")
    parser.add_argument("--paper-words", type=int, default=10_000, help="the words to judge, for paper")
    arguments = parser.parse_args()
    for name in arguments.part or parts:
        print(f"\n{name}: {arguments.split} F1, mean ± standard deviation of {arguments.seeds} seed(s)")
        parts[name](arguments)


if __name__ == "__main__":
    main()
