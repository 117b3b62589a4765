"""`fewtag simulate`."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from fewtag import formats
from fewtag.active.questions import check_strategy
from fewtag.active.simulation import Curves, Simulation, equal_rounds
from fewtag.active.simulation.loop import without_test_text
from fewtag.active.windows import LEAST_COST
from fewtag.errors import FewtagError
from fewtag.learning.settings import PAPER_METHODS, Settings
from fewtag.lexicon import TermSource, read_terms
from fewtag.outputs import opened
from fewtag.text.bio import labels_in
from fewtag.text.tokenize import count_words

logger = logging.getLogger(__name__)

_PICTURES = (".png", ".svg", ".pdf")


def simulate(
    labelled: formats.Inputs,
    test: formats.Inputs,
    *,
    terms: TermSource | None = None,
    strategies: str | Iterable[str] = ("default", "random-windows", "random"),
    budget: int | str = "2%",
    rounds: int = 10,
    seed: int = 0,
    seeds: int = 3,
    encoder: str | Path | None = None,
    method: str = "default",
    nbest: int = 10,
    sample_words: int = Settings.sample_words,
    plot: str | Path | None = None,
    options: formats.ReadOptions | None = None,
) -> Curves:
    """Run the labelling loop on `labelled`, whose labels answer the questions, and score each round on `test`.

    `budget` is a number of words, or a share of the labelled words such as "2%". Each strategy runs once for each
    of `seeds` seeds, counted up from `seed`. `plot` names a .png, .svg or .pdf file to draw the curves in.
    """
    names = [strategies] if isinstance(strategies, str) else list(dict.fromkeys(strategies))
    for name in names:
        check_strategy(name, nbest)
    if min(len(names), rounds, seeds) < 1:
        raise FewtagError("A simulation needs at least one strategy, one round and one seed.")
    if method in PAPER_METHODS:
        raise FewtagError(f"--method {method} learns from terms alone, never from answers. Use default or maxent.")
    settings = Settings(str(encoder) if encoder else None, method, seed=seed, sample_words=sample_words)
    if plot is not None and (Path(plot).suffix.lower() not in _PICTURES or Path(plot).is_dir()):
        raise FewtagError(f"Cannot draw the plot in {plot}. Name a file that ends in {', '.join(_PICTURES)}.")

    records, gold = (list(formats.read(source, options)) for source in (labelled, test))
    for role, source, own in (("labelled", labelled, records), ("test", test, gold)):
        if not any(span.origin == "person" for record in own for span in record.spans or ()):
            place = f"{source}: the" if isinstance(source, str | Path) else "The"
            raise FewtagError(f"{place} {role} text has no entity marked by a person. Give text with gold labels.")
    words = sum(count_words(record.text) for record in records)
    total = _budget_in_words(budget, words)
    if rounds > total // LEAST_COST:
        rounds = total // LEAST_COST
        logger.info("Using --rounds %d, since %d words pay for no more questions than that.", rounds, total)
    lexicon = None if terms is None else read_terms(terms, options)
    if unseen := sorted(set(labels_in(gold)).difference(labels_in(records), lexicon.labels if lexicon else ())):
        logger.warning("Only the test text has the labels %s, so they are always missed.", ", ".join(unseen))

    pool, runs = without_test_text(records, gold), []
    for each in range(seed, seed + seeds):
        simulation = Simulation(pool, gold, lexicon, replace(settings, seed=each))
        for name in names:
            runs.append(simulation.run(name, equal_rounds(total, rounds), nbest))
            last = runs[-1].points[-1]
            logger.info("%s, seed %d: F1 %.2f after %s words.", name, each, last.f1, f"{last.words:,}")
        del simulation  # Its encoded text need not share the memory with the next seed's.
    curves = Curves(words, total, runs)
    if plot is not None:
        with opened(plot) as file:
            curves.figure().savefig(file, format=Path(plot).suffix[1:].lower(), dpi=130)
    return curves


def _budget_in_words(budget: int | str, words: int) -> int:
    given = re.fullmatch(r"(\d{0,3}\.?\d{1,9}) ?%|(\d{1,12})", str(budget).strip())
    if given is None:
        raise FewtagError(f"The budget {budget!r} should be a share such as 2%, or a whole number of words.")
    total = int(given[2] or Fraction(given[1]) * words / 100)
    if total > words:
        raise FewtagError(f"The budget {budget} is more than the {words:,} words of labelled text. Give at most 100%.")
    if total < LEAST_COST:
        raise FewtagError(
            f"The budget {budget} is less than one question's {LEAST_COST} words. Raise it; a share needs its % sign."
        )
    return total
