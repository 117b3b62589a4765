"""`fewtag match`."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from fewtag import formats, progress
from fewtag.lexicon import Lexicon, TermSource, read_terms
from fewtag.text import tokenize
from fewtag.text.records import Record

logger = logging.getLogger(__name__)


def match(
    inputs: formats.Inputs,
    terms: TermSource,
    output: str | Path | None = None,
    *,
    to: str | None = None,
    options: formats.ReadOptions | None = None,
) -> Iterator[Record] | None:
    """Look the terms up, with no learning. The records are written to `output`, or streamed back if there is none."""
    inputs = formats.check_output(output, inputs, terms)
    formats.format_for(output, to)
    lexicon = read_terms(terms, options)
    records = _matched(lexicon, formats.read(inputs, formats.text_only(options)))
    if output is None:
        return records
    formats.write(records, output, to)
    return None


def _matched(lexicon: Lexicon, records: Iterable[Record]) -> Iterator[Record]:
    documents = 0
    counts: Counter[str] = Counter()
    with progress.task("Matching documents") as advance:
        for batch in tokenize.batches(records):
            copies = [record.unlabelled("term") for record in batch]
            for record, spans in zip(copies, lexicon.annotate(tokenize.tokenize(copies)), strict=True):
                record.spans = spans
            counts.update(span.label for record in copies for span in record.spans or ())
            documents += len(copies)
            yield from copies
            advance(len(copies))
    logger.info("Found %s match(es) in %s document(s).", f"{counts.total():,}", f"{documents:,}")
    if absent := [label for label in lexicon.labels if label not in counts]:
        logger.warning("No match for %s%s.", ", ".join(absent[:20]), ", ..." * (len(absent) > 20))
