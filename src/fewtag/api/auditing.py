"""`fewtag terms`."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from fewtag import formats, outputs
from fewtag.errors import FewtagError
from fewtag.learning import audit
from fewtag.learning.peng.growth import MIN_OCCURRENCES
from fewtag.lexicon import TermSource, read_terms
from fewtag.project import Project
from fewtag.project.store.labels import MAX_LABELS, checked_label, label_names
from fewtag.tagger import Tagger, load
from fewtag.text.tokenize import tokenize

logger = logging.getLogger(__name__)


def terms(
    inputs: formats.Inputs,
    terms: TermSource | None = None,
    output: str | Path | None = None,
    *,
    model: str | Path | Tagger | None = None,
    min_count: int = MIN_OCCURRENCES,
    labels: Iterable[str] | Mapping[str, str] = (),
    count: int = 20,
    shown: Iterable[TermSource] = (),
    encoder: str | None = None,
    options: formats.ReadOptions | None = None,
) -> list[audit.Row]:
    """Audit a term list against a text, and add the terms that a `model` finds or that the names of `labels` suggest.

    `labels` may map each name to a line of guidance; each gets `count` proposals. `shown` are lists of earlier
    proposals, of which those that `terms` lacks were wrong. `encoder` reads the text for them, as in `train`.
    A project as `inputs` brings its own terms, model, encoder and guidance.
    `output` is a CSV, TSV or xlsx file, or "-" to print.
    """
    if outputs.suffix_of(output) not in ("", ".csv", ".tsv", ".xlsx"):
        raise FewtagError(f"{output}: the result is a table. End its name in .csv, .tsv or .xlsx.")
    wanted, shown = _with_guidance(labels), [shown] if isinstance(shown, str | Path) else list(shown)
    if not wanted and (shown or encoder):
        raise FewtagError("--shown and --encoder are for proposing terms. Name the labels with --labels A,B.")
    inputs = formats.check_output(output, inputs, terms, *shown)
    lexicon = None if terms is None else read_terms(terms, options)
    earlier = [term for source in shown for term in read_terms(source).terms]
    tagger = model if model is None or isinstance(model, Tagger) else load(model)
    guidance: dict[str, str] = {}
    only = inputs[0] if isinstance(inputs, list | tuple) and len(inputs) == 1 else inputs
    if isinstance(only, str | Path | Project) and Project.is_project(Path(only)):
        with Project.open(Path(only)) as project:
            records, guidance = list(project.exports.training_records()), project.guidance()
            encoder = encoder or project.settings().encoder
            lexicon, tagger = lexicon or project.terms.lexicon(), tagger or (None if wanted else project.tagger())
    elif lexicon is None and tagger is None and not wanted:
        raise FewtagError(
            "Give a list to audit with --terms, a model to find new terms with --model, or --labels to propose some."
        )
    else:
        records = list(formats.read(inputs, formats.text_only(options)))

    rows = []
    if lexicon is not None or tagger is not None:
        corpus = (tagger.tokenize if tagger else tokenize)([record.unlabelled() for record in records])
        if not len(corpus):
            raise FewtagError("The input has no text to look for terms in.")
        rows = audit.audit(corpus, lexicon, tagger, min_count=min_count)
    if wanted:
        from fewtag.active.proposals import Proposer  # Imports torch, which an audit may not need.

        spelt = {name.casefold(): name for name in [*(lexicon.labels if lexicon else ()), *guidance]}
        named = {
            (own := spelt.get(name.casefold(), name)): line or guidance.get(own, "") for name, line in wanted.items()
        }
        rows = Proposer(records, encoder).propose(named, count, lexicon.terms if lexicon else (), earlier) + rows
    if output is not None:
        formats.tables.write_rows(audit.table(rows), None if outputs.is_standard_output(output) else output)
    counts = Counter(row.finding for row in rows)
    logger.info("%s.", "; ".join(f"{finding}: {number:,}" for finding, number in counts.items()) or "No new terms")
    if wanted:
        logger.info("Delete the wrong rows from a copy. For more, give that copy as --terms and this table as --shown.")
    elif tagger is None:
        logger.info("With --model, the table also shows mislabelled terms and new ones.")
    return rows


def _with_guidance(labels: Iterable[str] | Mapping[str, str]) -> dict[str, str]:
    given = labels if isinstance(labels, Mapping) else dict.fromkeys(label_names(labels), "")
    if len(given) > MAX_LABELS:
        raise FewtagError(f"Terms can be proposed for at most {MAX_LABELS} labels, not {len(given):,}.")
    return {checked_label(name.strip()): (line or "").strip() for name, line in given.items()}
